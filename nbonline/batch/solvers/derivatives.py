"""Slopes and curvature of a loss in its scores, and the pass over the rows that gathers them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nbonline.batch.solvers.design import Design
from nbonline.core.arrays import Floats
from nbonline.core.compiling import compiled
from nbonline.core.losses import Loss, row_slopes
from nbonline.core.routines import pointer, prefetch

SMOOTH = ("square", "logistic", "tanh", "softmax", "log_wealth")
"""The losses whose curvature is known."""

_NONE = np.zeros(0)


@dataclass(frozen=True)
class Derivatives:
    """Of a smooth loss or, given a width, of any loss averaged over scores within that distance."""

    loss: Loss
    width: float = 0.0

    def slopes(self, z: Floats, Y: Floats) -> Floats:
        if not self.width:
            return self.loss.slopes(z, Y)
        low, high = z - self.width, z + self.width
        chord = (self.loss.values(high, Y) - self.loss.values(low, Y))[:, None] / (high - low)
        # The chord loses digits as it narrows, but convexity pins it between the end slopes.
        inside = np.isfinite(chord)
        chord = np.clip(chord, self.loss.slopes(low, Y), self.loss.slopes(high, Y))
        return chord if inside.all() else np.where(inside, chord, self.loss.slopes(z, Y))

    def curvature(self, z: Floats, Y: Floats, slopes: Floats) -> Floats:
        """Never quite zero, so that only directions which change no score are flat."""
        if self.width:
            rise = self.loss.slopes(z + self.width, Y) - self.loss.slopes(z - self.width, Y)
            h = np.where((rise > 0) & (rise < np.inf), rise, 0.0) / (2 * self.width)
            reach = max(np.abs(z).mean(), self.width)
            return np.asarray(h + (1e-4 * np.abs(slopes).mean() or 1e-12) / reach)
        if self.loss.name == "square":
            return np.ones_like(z)
        if self.loss.name == "log_wealth":
            return slopes**2
        p = slopes + Y
        if self.loss.joint:
            p = np.maximum(p, 1e-13)
            return np.asarray(p / p.sum(axis=1, keepdims=True))
        return np.maximum(1 - p * p if self.loss.name == "tanh" else p * (1 - p), 1e-13)

    def sweep(
        self, design: Design, z: Floats, step: Floats, squares: Floats = _NONE
    ) -> tuple[Floats, Floats, Floats]:
        """The change in the scores `z` after a step, and the slopes and the gradient there.

        If `squares` is given, `design.squares()` is added to it on the way.
        """
        if self.width or len(step) > 1 or not design.dense or not design.large:
            squares += design.squares() if len(squares) else 0.0
            change = design.scores(step)
            slopes = self.slopes(z + change, design.Y)
            return change, slopes, design.gradient(slopes)
        change, slopes, gradient = np.empty_like(z), np.empty_like(z), np.zeros_like(step)
        loss, by_row = self.loss.address_and_settings, (z, design.Y, design.weight, change, slopes)
        for X, rows in design:
            _sweep(loss, X, rows.start, step[0].copy(), gradient[0], squares, *by_row)
        return change, slopes, gradient


@compiled
def _sweep(
    loss: Any,
    X: Floats,
    first: int,
    step: Floats,
    gradient: Floats,
    squares: Floats,
    z: Floats,
    Y: Floats,
    weight: Floats,
    change: Floats,
    slopes: Floats,
) -> None:
    """Reads each row from memory once, where two matrix products would read it twice."""
    n, d = X.shape
    score = np.empty(1)
    for i in range(0, n, 2):  # two rows at a time, so that their slopes overlap
        a, b, at, other = X[i], X[min(i + 1, n - 1)], first + i, first + min(i + 1, n - 1)
        for ahead in range(i * d + 512, min((i + 2) * d + 512, n * d), 8):
            prefetch(pointer(X, 0), ahead)
        along_a = along_b = 0.0
        for j in range(d):
            along_a += a[j] * step[j]
            along_b += b[j] * step[j]
        change[at, 0], change[other, 0] = along_a, along_b
        for row in at, other:
            score[0] = z[row, 0] + change[row, 0]
            row_slopes(loss, pointer(score, 0), pointer(Y, row), 1, pointer(slopes, row))
        weight_a, weight_b = weight[at, 0], weight[other, 0] * (other > at)
        pull_a, pull_b = slopes[at, 0] * weight_a, slopes[other, 0] * weight_b
        for j in range(d):
            gradient[j] += pull_a * a[j] + pull_b * b[j]
        for j in range(len(squares)):
            squares[j] += weight_a * a[j] * a[j] + weight_b * b[j] * b[j]
