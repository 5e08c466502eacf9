"""Our learners as scikit-learn estimators."""

from nbonline.sklearn.metric import OnlineMetric
from nbonline.sklearn.predictors import OnlineClassifier, OnlineRegressor

__all__ = ["OnlineClassifier", "OnlineMetric", "OnlineRegressor"]
