"""Our learners as scikit-learn estimators."""

from nbonline.sklearn.predictors import OnlineClassifier, OnlineRegressor

__all__ = ["OnlineClassifier", "OnlineRegressor"]
