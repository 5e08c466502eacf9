"""Other libraries' models as learners."""

import sys

from nbonline.learners.base import Learner
from nbonline.learners.foreign.from_river import RiverModel
from nbonline.learners.foreign.from_sklearn import SklearnModel


def as_learner(value: object) -> Learner | None:
    """`value` as a learner that can join a run, or None if it is no learner.

    Besides ours, that is a River regressor, classifier or pipeline that ends in one, or a
    scikit-learn regressor or classifier with `partial_fit`. A run teaches a copy of it.

    >>> from sklearn.linear_model import SGDRegressor
    >>> from sklearn.preprocessing import StandardScaler
    >>> as_learner(SGDRegressor(eta0=0.1)), as_learner(StandardScaler())
    (SGDRegressor(eta0=0.1), None)
    """
    if isinstance(value, Learner):
        return value
    # Nobody holds a model of a library that is not imported, so we need never import one.
    if "river.base" in sys.modules and RiverModel.takes(value):
        return RiverModel(value)
    if "sklearn.base" in sys.modules and SklearnModel.takes(value):
        return SklearnModel(value)
    return None


def why_no_learner(value: object) -> str:
    """Why something that looks like a learner is none; empty if it does not look like one."""
    if "sklearn.base" in sys.modules and SklearnModel.predicts(value):
        return (
            f"A {type(value).__name__} has no partial_fit, so it cannot learn row by row. "
            "Use a model that has one; a table's columns are standardised for it."
        )
    return ""
