"""Learning from all the rows at once: optimisers, regularised fits and hindsight comparators."""

from nbonline.batch.descent import Descent, minimise
from nbonline.batch.objective import Objective, linear_model, quadratic, ravine
from nbonline.batch.optimisers import (
    ConjugateGradient,
    GradientDescent,
    LineSearch,
    Momentum,
    Newton,
    Optimiser,
    Quickprop,
)
from nbonline.batch.regularisation import (
    ERM,
    Distribution,
    Gaussian,
    Ivanov,
    Polynomial,
    Tikhonov,
    lambda_path,
    leave_one_out,
    risk_curves,
)

__all__ = [
    "ERM",
    "ConjugateGradient",
    "Descent",
    "Distribution",
    "Gaussian",
    "GradientDescent",
    "Ivanov",
    "LineSearch",
    "Momentum",
    "Newton",
    "Objective",
    "Optimiser",
    "Polynomial",
    "Quickprop",
    "Tikhonov",
    "lambda_path",
    "leave_one_out",
    "linear_model",
    "minimise",
    "quadratic",
    "ravine",
    "risk_curves",
]
