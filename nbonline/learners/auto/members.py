"""The linear learners that Auto mixes. Each adds its score to that of the mean label so far.

No setting has units. They were chosen on the sets that `benchmarks/auto.py` lists as tuned on,
scikit-learn's small sets, MNIST, Reuters and synthetic streams.
"""

import math
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.routines import inlined

NAMES = (
    *("AdaGrad, slow", "AdaGrad, medium", "AdaGrad, fast", "normalised steps"),
    *("Kalman, steady", "Kalman, slow drift", "Kalman, fast drift", "Kalman, moving level"),
    *("least squares", "mean"),
)
STEPPERS, FILTERS, EXACT, MEMBERS = 4, 4, 8, 10
STEADY = (0, 1, 4, 5, 9)
"""These start ahead, so that the restless ones have to earn their weight."""

# The steppers cost O(non-zeros) a row. Their rates: AdaGrad's, the normalised one, the intercept's.
ADAGRAD = np.array([0.02, 0.2, 2.0, 0.0])
NORMALISED = np.array([0.0, 0.0, 0.0, 20.0])
LEVEL = np.array([0.0, 0.0, 0.0, 5.0])

# The filters cost O(d²) a row. Their variances, in units of the noise: of each weight at first, and
# what a row adds to the weights together and to the intercept.
PRIOR = np.array([2.0, 0.1, 1.0, 1.0])
DRIFT = np.array([0.0, 1e-3, 0.3, 1e-3])
LEVEL_DRIFT = np.array([0.0, 1e-3, 0.3, 10.0])
VAGUEST = 30.0
"""Drift stops at this variance; rows that a classifier is sure of would never bring it down."""


@inlined
def step(steppers: Floats, c: int, row: Any, fitted: Floats, y: float, scales: Any) -> None:
    """Update the steppers' weights for output c. In `fitted` the mixture's prediction is last.

    The last entry beside each feature's weights is AdaGrad's Σg², which they share. A step is
    implicit, divided by 1 + curvature·reach, so that no rate can overshoot.
    """
    z, at, n, scratch = row
    weight, label_size, typical, classifies = scales
    mixed, reach, length = fitted[c, -1], 0.0, 0.0
    for i in range(n):
        total = steppers[at[i], c, STEPPERS] + (weight * (mixed - y) * z[i]) ** 2
        steppers[at[i], c, STEPPERS] = total
        scratch[i] = z[i] * label_size / math.sqrt(total) if total > 0.0 else 0.0
        reach, length = reach + scratch[i] * z[i], length + z[i] * z[i]
    for m in range(STEPPERS):
        p, rate = fitted[c, m], NORMALISED[m] / typical
        # A classifier that is sure and wrong has no curvature here, but meets it along the step.
        curvature = max(p * (1.0 - p), 0.25 * (p - y) ** 2) if classifies else 1.0
        moved = ADAGRAD[m] * reach + rate * length + LEVEL[m]
        scratch[n + m] = weight * (p - y) / (1.0 + weight * curvature * moved)
        steppers[0, c, m] -= scratch[n + m] * LEVEL[m]
    for i in range(n):
        adapted, plain = scratch[i], z[i] / typical
        for m in range(STEPPERS):
            direction = ADAGRAD[m] * adapted + NORMALISED[m] * plain
            steppers[at[i], c, m] -= scratch[n + m] * direction


@inlined
def filter_step(
    means: Floats, covariances: Floats, f: int, c: int, row: Any, p: float, y: float, scales: Any
) -> None:
    """Update Kalman filter f, extended for a classifier, whose prediction for output c was p."""
    z, at, n, gain = row
    weight, _, typical, classifies = scales
    width, variance = means.shape[2], 0.0
    for j in range(width):
        gain[j] = 0.0
    for i in range(n):
        place, value = at[i], z[i]
        for j in range(width):
            gain[j] += covariances[f, c, place, j] * value
    for i in range(n):
        variance += gain[at[i]] * z[i]
    curvature = weight
    if classifies:  # an uncertain score is a less extreme probability
        logit = math.log(max(p, 1e-16) / max(1.0 - p, 1e-16))
        p = 1.0 / (1.0 + math.exp(-logit / math.sqrt(1.0 + 0.25 * variance)))
        curvature *= p * (1.0 - p)
    damping = 1.0 / (1.0 + curvature * variance)
    for i in range(width):
        means[f, c, i] -= weight * (p - y) * damping * gain[i]
        shrink = curvature * damping * gain[i]
        for j in range(width):
            covariances[f, c, i, j] -= shrink * gain[j]
    for i in range(n):
        drift = DRIFT[f] / typical * min(z[i] * z[i], 1.0) + (LEVEL_DRIFT[f] if i == 0 else 0.0)
        if covariances[f, c, at[i], at[i]] < VAGUEST:
            covariances[f, c, at[i], at[i]] += drift
