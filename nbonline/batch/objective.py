"""A function to minimise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbonline.batch.solvers.derivatives import SMOOTH, Derivatives
from nbonline.batch.solvers.design import Design, tiled
from nbonline.batch.solvers.hessian import Hessian
from nbonline.batch.solvers.problem import is_builtin
from nbonline.core.arrays import Floats
from nbonline.core.losses import Loss
from nbonline.core.rows import Rows


@dataclass(frozen=True)
class Objective:
    """A function of one flat vector of weights.

    >>> bowl = Objective(lambda w: (w @ w, 2 * w), start=[3.0, 4.0])
    >>> bowl.evaluate(bowl.first())
    (np.float64(25.0), array([6., 8.]))
    """

    evaluate: Callable[[Floats], tuple[float, Floats]]
    """Gives the value and the gradient. One call counts as one pass over the data."""
    start: Any
    """A vector or, so that restarts can differ, a function from a NumPy generator to one."""
    hessian: Callable[[Floats], Floats] | None = None
    """Without it, Newton's method differences the gradient."""
    held_out: Callable[[Floats], float] | None = None
    """The loss on other rows, for early stopping and for choosing among restarts."""

    @classmethod
    def of(cls, function: Callable[[Floats], float], start: Any) -> "Objective":
        """From a plain function, whose gradient is taken by central differences.

        >>> Objective.of(lambda w: w[0] * w[1], [2, 3]).evaluate(np.array([2.0, 3.0]))[1].round(6)
        array([3., 2.])
        """
        return cls(lambda w: (function(w), differences(function, w)), start)

    def first(self, seed: int | np.random.Generator = 0) -> Floats:
        """The weights to start from."""
        given = self.start(np.random.default_rng(seed)) if callable(self.start) else self.start
        weights = np.array(given, float, ndmin=1)
        if weights.ndim > 1 or not weights.size or not np.isfinite(weights).all():
            raise ValueError(f"start must be a flat vector of finite numbers, not {given!r}.")
        return weights


def differences(function: Callable[[Floats], Any], weights: Floats) -> Floats:
    """The derivative of `function` in each weight, along the first axis."""
    steps = 6e-6 * np.maximum(np.abs(weights), 1.0)  # the cube root of the rounding error
    slopes = []
    for i, step in enumerate(steps):
        nudge = np.zeros_like(weights)
        nudge[i] = step
        slopes.append((function(weights + nudge) - function(weights - nudge)) / (2 * step))
    return np.array(slopes)


def linear_model(loss: Loss, rows: Rows, held_out: Rows | None = None) -> Objective:
    """The mean loss of a linear predictor, starting from zero.

    >>> from nbonline.core.losses import LOSSES
    >>> rows = Rows(np.eye(2), np.array([[2.0], [4.0]]))
    >>> linear_model(LOSSES["square"], rows).evaluate(np.zeros(2))
    (5.0, array([-1., -2.]))
    """
    design, shape = _averaging(rows), (rows.Y.shape[1], rows.X.shape[1])
    other = _averaging(held_out) if held_out else design

    def evaluate(w: Floats) -> tuple[float, Floats]:
        z = design.scores(w.reshape(shape))
        gradient = design.gradient(loss.slopes(z, design.Y))
        return design.total(loss.values(z, design.Y)), gradient.ravel()

    def hessian(w: Floats) -> Floats:
        z = design.scores(w.reshape(shape))
        curvature = Derivatives(loss).curvature(z, design.Y, loss.slopes(z, design.Y))
        return Hessian(design, curvature, np.zeros(shape[1])).matrix

    def elsewhere(w: Floats) -> float:
        return other.total(loss.values(other.scores(w.reshape(shape)), other.Y))

    start, smooth = np.zeros(shape).ravel(), is_builtin(loss, *SMOOTH)
    return Objective(evaluate, start, hessian if smooth else None, elsewhere if held_out else None)


def _averaging(rows: Rows) -> Design:
    weight = rows.sample_weights()
    return Design(tiled([rows.X]), rows.Y, weight[:, None] / weight.sum())


def quadratic(hessian: Any, start: Any) -> Objective:
    """½wᵀHw, whose minimum is at zero.

    >>> quadratic([[2, 0], [0, 4]], start=[1, 1]).evaluate(np.ones(2))
    (3.0, array([2., 4.]))
    """
    H = np.array(hessian, float)
    return Objective(lambda w: (0.5 * float(w @ H @ w), H @ w), start, lambda w: H)


def ravine(start: Any = (10.0, 1.0)) -> Objective:
    """w₁² + 10w₂²: ten times as curved across as along.

    >>> ravine().evaluate(ravine().first())[0]
    110.0
    """
    return quadratic(np.diag([2.0, 20.0]), start)
