"""Linear predictors of bounded norm, which say when their radius binds."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from nbonline.batch.checks import require_number
from nbonline.batch.comparators.base import Fit
from nbonline.batch.comparators.linear import ROUNDING, Linear
from nbonline.batch.solvers.margin import widest_margin
from nbonline.batch.solvers.problem import Problem, is_builtin
from nbonline.batch.solvers.regions import Ball, Diamond, Everywhere, Region
from nbonline.batch.solvers.solve import solve
from nbonline.core.arrays import Floats, Ints


@dataclass(frozen=True)
class NormBall(Linear):
    """Weights whose norm is at most `radius`."""

    radius: float
    order: ClassVar[int]

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("radius", self.radius)

    @property
    def label(self) -> str:
        return f"the best weights in the L{self.order} ball of radius {self.radius:.4g}"

    def contains(self, weights: Floats) -> bool:
        return bool(self._norms(weights).max() <= self.radius * (1 + ROUNDING))

    def _norms(self, weights: Floats) -> Floats:
        return np.asarray(np.linalg.norm(weights, self.order, axis=-1, keepdims=True))

    def _best(self, problem: Problem, warm: Floats | None) -> Fit:
        free = solve(replace(problem, region=Everywhere()))
        needed = self._norms(free.weights).max()
        if free.status == "solved" and needed <= self.radius:
            return Fit(free.weights, self.label)
        fit = super()._best(problem, warm)
        if fit.note or self._norms(fit.weights).max() < self.radius * (1 - 1e-6):
            return fit
        binds = f"The radius {self.radius:.4g} binds"
        if free.status == "unbounded" and is_builtin(self.loss, "hinge"):
            free = widest_margin(replace(problem, region=Everywhere()), free.weights)
            needed = self._norms(free.weights).max()
        elif free.status == "unbounded":
            return replace(fit, note=f"{binds}, as any would: longer weights always lose less.")
        ours, theirs = (
            problem.objective(w, problem.design.scores(w)) for w in (fit.weights, free.weights)
        )
        if ours - theirs <= 10 * (problem.negligible(ours) + problem.rounding):
            return fit
        unit = 10.0 ** (math.floor(math.log10(needed)) - 2)
        enough = f"; {math.ceil(needed / unit) * unit:.4g} would not" * (free.status == "solved")
        return replace(fit, note=f"{binds}{enough}.")

    def _inside(self, weights: Floats, columns: Ints) -> Floats:
        limit = self.radius * (1 - 1e-14)  # inside, in whatever order the norm is added up
        return weights * (limit / np.maximum(self._norms(weights), limit))


@dataclass(frozen=True)
class L1Ball(NormBall):
    """Weights with ‖u‖₁ ≤ radius.

    >>> from nbonline.core.losses import LOSSES
    >>> from nbonline.core.rows import Rows
    >>> fit = L1Ball(LOSSES["square"], 2).fit([Rows(np.eye(2), np.array([[4.0], [-1.0]]))])
    >>> fit.weights.round(6), fit.note
    (array([2., 0.]), 'The radius 2 binds; 5 would not.')
    """

    order = 1

    def region(self, d: int) -> Region:
        return Diamond(self.radius)


@dataclass(frozen=True)
class L2Ball(NormBall):
    """Weights with ‖u‖₂ ≤ radius.

    >>> from nbonline.core.losses import LOSSES
    >>> from nbonline.core.rows import Rows
    >>> L2Ball(LOSSES["square"], 1).fit([Rows(np.eye(2), np.array([[3.0], [4.0]]))]).weights
    array([0.6, 0.8])
    """

    order = 2

    def region(self, d: int) -> Region:
        return Ball(self.radius)
