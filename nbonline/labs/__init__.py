"""Small interactive lessons."""

from nbonline.labs.hidden_layer import hidden_layer
from nbonline.labs.lab import Choice, Lab, Number, Whole, lab
from nbonline.labs.optimisation import line_search, ravine
from nbonline.labs.race import optimise
from nbonline.labs.regularisation import losses, overfitting

__all__ = [
    "Choice",
    "Lab",
    "Number",
    "Whole",
    "hidden_layer",
    "lab",
    "line_search",
    "losses",
    "optimise",
    "overfitting",
    "ravine",
]
