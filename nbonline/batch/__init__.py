"""Learning from all the rows at once: optimisers, regularised fits and hindsight comparators."""

from nbonline.batch.descent import Descent, minimise
from nbonline.batch.objective import Objective, quadratic, ravine
from nbonline.batch.optimisers import (
    ConjugateGradient,
    GradientDescent,
    LineSearch,
    Momentum,
    Newton,
    Optimiser,
    Quickprop,
)

__all__ = [
    "ConjugateGradient",
    "Descent",
    "GradientDescent",
    "LineSearch",
    "Momentum",
    "Newton",
    "Objective",
    "Optimiser",
    "Quickprop",
    "minimise",
    "quadratic",
    "ravine",
]
