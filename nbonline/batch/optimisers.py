"""Batch optimisers. Each is its settings, and a rule that gives one iterate after another."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from nbonline.batch.checks import require_number
from nbonline.batch.objective import Objective, differences
from nbonline.core.arrays import Floats


class Stuck(Exception):
    """A method cannot go on. The message says why, and what to do."""


class Optimiser(ABC):
    """Base of the optimisers. Subclasses are frozen dataclasses of their settings.

    >>> @dataclass(frozen=True)
    ... class Halving(Optimiser):
    ...     def iterates(self, objective, weights):
    ...         while True:
    ...             yield (weights := weights / 2)
    >>> from nbonline.batch import minimise, ravine
    >>> minimise(ravine(), Halving(), steps=2).values.tolist()
    [110.0, 27.5, 6.875]
    """

    def __post_init__(self) -> None:
        for field in fields(self):  # type: ignore[arg-type]
            below = 1 if field.name in ("momentum", "precision") else math.inf
            zero = field.name in ("momentum", "damping")
            require_number(field.name, getattr(self, field.name), zero=zero, below=below)

    @abstractmethod
    def iterates(self, objective: Objective, weights: Floats) -> Iterator[Floats]:
        """The weights after each step, each a new array. Ends when no step goes lower."""


@dataclass(frozen=True)
class GradientDescent(Optimiser):
    """Δ ← −ηg + μΔ, then w ← w + Δ. On a quadratic it is stable while η·λmax < 2(1 + μ).

    >>> from nbonline.batch import ravine
    >>> next(GradientDescent(rate=0.05).iterates(ravine(), np.array([10.0, 1.0])))
    array([9., 0.])
    """

    rate: float = 0.1
    momentum: float = 0.0

    def iterates(self, objective: Objective, weights: Floats) -> Iterator[Floats]:
        step = np.zeros_like(weights)
        while True:
            step = self.momentum * step - self.rate * objective.evaluate(weights)[1]
            weights = weights + step
            yield weights


@dataclass(frozen=True)
class Momentum(GradientDescent):
    """Gradient descent that keeps a share of its last step (Polyak 1964).

    >>> Momentum()
    Momentum(rate=0.1, momentum=0.9)
    """

    momentum: float = 0.9


@dataclass(frozen=True)
class LineSearch(Optimiser):
    """Steepest descent: go down the gradient to the lowest point on that line.

    >>> from nbonline.batch import ravine
    >>> (11 * next(LineSearch().iterates(ravine(), np.array([10.0, 1.0])))).round(6)
    array([90., -9.])
    """

    precision: float = 0.01
    """A search ends where the slope along the line is this share of what it was."""

    def turn(self, gradient: Floats, previous: Floats) -> float:
        """How much of the last direction to keep."""
        return 0.0

    def iterates(self, objective: Objective, weights: Floats) -> Iterator[Floats]:
        gradient = objective.evaluate(weights)[1]
        direction, length = -gradient, 1 / max(float(np.linalg.norm(gradient)), 1e-300)
        while True:
            found = _line_minimum(objective, weights, direction, length, self.precision)
            if found is None and np.array_equal(direction, -gradient):
                return
            if found is None:
                direction = -gradient
                continue
            weights, length, previous = weights + found * direction, found, gradient
            yield weights
            gradient = objective.evaluate(weights)[1]
            direction = self.turn(gradient, previous) * direction - gradient


@dataclass(frozen=True)
class ConjugateGradient(LineSearch):
    """Line searches in directions that do not undo each other (Polak and Ribière 1969).

    On a quadratic in D dimensions it needs D steps, in exact arithmetic.

    >>> from nbonline.batch import minimise, ravine
    >>> minimise(ravine(), ConjugateGradient()).steps
    2
    """

    def turn(self, gradient: Floats, previous: Floats) -> float:
        return max(0.0, float(gradient @ (gradient - previous) / (previous @ previous)))


@dataclass(frozen=True)
class Newton(Optimiser):
    """w ← w − H⁻¹g, halved until it goes down. One step solves a quadratic.

    It stops where H is not positive definite, unless `damping` is given: then each eigenvalue λ is
    replaced by |λ| + damping.

    >>> from nbonline.batch import minimise, ravine
    >>> minimise(ravine(), Newton()).steps
    1
    """

    damping: float = 0.0

    def iterates(self, objective: Objective, weights: Floats) -> Iterator[Floats]:
        if len(weights) > 2000:
            raise Stuck(
                f"Newton's method takes at most 2,000 weights, not {len(weights):,}. "
                "Use ConjugateGradient()."
            )
        while True:
            value, gradient = objective.evaluate(weights)
            if objective.hessian:
                H = np.asarray(objective.hessian(weights), float)
            else:
                H = differences(lambda w: objective.evaluate(w)[1], weights)
            step = self._step((H + H.T) / 2, gradient, 1e-13 if objective.hessian else 1e-8)
            for _ in range(40):
                if objective.evaluate(weights + step)[0] < value:
                    break
                step = step / 2
            else:
                return
            weights = weights + step
            yield weights

    def _step(self, H: Floats, gradient: Floats, noise: float) -> Floats:
        if not np.isfinite(H).all():
            raise Stuck("The Hessian is not finite here. Start elsewhere.")
        # Undamped, the step does not depend on the weights' units, so neither should the verdict.
        size = np.sqrt(np.abs(H.diagonal()))
        unit = np.where((size > 0) & (self.damping == 0), size, 1.0)
        values, vectors = np.linalg.eigh(H / unit / unit[:, None])
        if not self.damping and values[0] <= noise * values[-1]:
            problem = (
                "is singular: some direction has no curvature, as when a column repeats others"
                if values[0] >= -noise * values[-1]
                else "has a negative eigenvalue: the step would head for a saddle or a maximum"
            )
            raise Stuck(f"The Hessian {problem}. Try Newton(damping=0.01).")
        along = (gradient / unit) @ vectors / (np.abs(values) + self.damping)
        return np.asarray(-(vectors @ along) / unit)


@dataclass(frozen=True)
class Quickprop(Optimiser):
    """Each weight jumps to the bottom of the parabola through its last two slopes (Fahlman 1988).

    A step is at most `growth` times the last, and `rate` adds a gradient step while going downhill.

    >>> from nbonline.batch import minimise, ravine
    >>> minimise(ravine(), Quickprop(rate=0.01)).status
    'converged'
    """

    rate: float = 0.1
    growth: float = 1.75

    def step(self, gradient: Floats, previous: Floats, last: Floats) -> Floats:
        """The next step, from the gradient now, the one before and the last step, in any shape."""
        sign, fall = np.sign(last), previous - gradient
        limited = sign * gradient <= sign * previous * self.growth / (1 + self.growth)
        jump = np.divide(gradient, fall, out=np.zeros_like(fall), where=fall != 0)
        downhill = (sign * gradient < 0) | (last == 0)
        return np.asarray(
            last * np.where(limited, self.growth, jump) - self.rate * gradient * downhill
        )

    def iterates(self, objective: Objective, weights: Floats) -> Iterator[Floats]:
        step = previous = np.zeros_like(weights)
        while True:
            gradient = objective.evaluate(weights)[1]
            step, previous = self.step(gradient, previous, step), gradient
            weights = weights + step
            yield weights


def _line_minimum(
    objective: Objective, weights: Floats, direction: Floats, guess: float, precision: float
) -> float | None:
    """How many times `direction` away the lowest point is; None if nothing lower is found."""
    from scipy.optimize import line_search

    value, gradient = objective.evaluate(weights)
    if not gradient @ direction < 0:
        return None
    # SciPy gives up after ten tries at narrowing, which a kink or a poor guess can use up.
    for unit, c2 in (guess, precision), (guess * 1e-3, 0.5), (guess * 1e-9, 0.9):
        with warnings.catch_warnings(action="ignore"):
            length, _, _, lower, *_ = line_search(
                lambda w: np.nan_to_num(objective.evaluate(w)[0], nan=np.inf, posinf=np.inf),
                lambda w: objective.evaluate(w)[1],
                weights,
                unit * direction,
                gradient,
                value,
                c1=min(1e-4, c2 / 2),
                c2=c2,
                maxiter=60,
            )
        if length and lower < value:
            return float(length * unit)
    return None
