from functools import cache, partial

import numpy as np

import nbonline as nb
from tests.learners.cases import (
    Case,
    disjunction,
    numbers,
    price_ratios,
    three_classes,
    two_classes,
    unit_interval,
)


def sinh(theta):
    return np.sinh(theta)


def sinh_potential(w):
    return np.sum(w * np.arcsinh(w) - np.sqrt(1 + w * w))


CASES = {
    "GD": Case(nb.GD, numbers),
    "GD rate": Case(partial(nb.GD, rate=0.02), numbers),
    "GD logistic": Case(nb.GD, two_classes),
    "GD softmax": Case(nb.GD, three_classes),
    "GD hinge": Case(partial(nb.GD, loss="hinge"), two_classes),
    "GD absolute in a ball": Case(partial(nb.GD, loss="absolute", radius=0.4), numbers),
    "GD tube": Case(partial(nb.GD, loss="epsilon_insensitive"), numbers),
    "GD momentum and decay": Case(partial(nb.GD, rate=0.02, momentum=0.5, decay=0.01), numbers),
    "EG": Case(nb.EG, numbers),
    "EG floor": Case(partial(nb.EG, rate=0.2, floor=0.5), unit_interval),
    "EG portfolio": Case(partial(nb.EG, rate=0.1, loss="log_wealth"), price_ratios, labelled=False),
    "EGU": Case(nb.EGU, unit_interval),
    "EGU clipped": Case(partial(nb.EGU, rate=0.5, clip=1), unit_interval),
    "EGPM": Case(partial(nb.EGPM, radius=2), numbers),
    "EGPM tanh": Case(partial(nb.EGPM, radius=2, rate=0.01, loss="tanh"), two_classes),
    "EGPM softmax": Case(partial(nb.EGPM, radius=2, rate=0.02), three_classes),
    "PNorm": Case(partial(nb.PNorm, p=4), numbers),
    "Perceptron": Case(nb.Perceptron, two_classes),
    "Perceptron p-norm": Case(partial(nb.Perceptron, p=4), two_classes),
    "PAUM": Case(nb.PAUM, two_classes),
    "PA-I": Case(nb.PassiveAggressive, two_classes),
    "PA-II": Case(partial(nb.PassiveAggressive, variant="PA-II"), two_classes),
    "Winnow": Case(nb.Winnow, disjunction),
    "Winnow normalised": Case(partial(nb.Winnow, normalised=True, rate=0.1), two_classes),
    "MirrorDescent": Case(cache(partial(nb.MirrorDescent, sinh, sinh_potential)), numbers),
}
