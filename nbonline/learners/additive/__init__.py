"""Learners that choose a loss and a mirror map for the additive update."""

from nbonline.learners.additive.classifiers import PAUM, PassiveAggressive, Perceptron, Winnow
from nbonline.learners.additive.custom import MirrorDescent, custom_loss, tube
from nbonline.learners.additive.exponentiated import EG, EGPM, EGU
from nbonline.learners.additive.gradient import GD, PNorm

__all__ = [
    "EG",
    "EGPM",
    "EGU",
    "GD",
    "PAUM",
    "MirrorDescent",
    "PNorm",
    "PassiveAggressive",
    "Perceptron",
    "Winnow",
    "custom_loss",
    "tube",
]
