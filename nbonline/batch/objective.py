"""A function to minimise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats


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
