"""The best predictor in hindsight, for each class that a learner is compared with."""

from nbonline.batch.comparators.balls import L1Ball, L2Ball
from nbonline.batch.comparators.base import Comparison, Fit
from nbonline.batch.comparators.linear import Free, Positive, Ridge, Simplex
from nbonline.batch.solvers.problem import TOLERANCE

__all__ = [
    "TOLERANCE",
    "Comparison",
    "Fit",
    "Free",
    "L1Ball",
    "L2Ball",
    "Positive",
    "Ridge",
    "Simplex",
]
