"""What the solvers are asked, and what they answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from nbonline.batch.solvers.design import Design
from nbonline.batch.solvers.hessian import Hessian
from nbonline.batch.solvers.regions import Everywhere, Region
from nbonline.core.arrays import Floats
from nbonline.core.losses import LOSSES, Loss

TOLERANCE = 1e-9
"""A solver stops once it estimates that the objective can fall by less than this share of it."""


@dataclass(frozen=True)
class Solution:
    weights: Floats
    status: Literal["solved", "stopped", "unbounded"] = "solved"
    """When "unbounded", longer weights in this direction are never worse."""


@dataclass(frozen=True)
class Problem:
    """Minimise the total loss plus ½Σ ridge·w² over the region."""

    design: Design
    loss: Loss
    region: Region
    ridge: Floats
    """For each column."""

    def objective(self, weights: Floats, scores: Floats) -> float:
        penalty = 0.5 * float(np.vdot(weights, self.ridge * weights))
        return self.design.total(self.loss.values(scores, self.design.Y)) + penalty

    def negligible(self, objective: float) -> float:
        """A fall too small to work for. A perfect fit is judged against predicting zero."""
        return TOLERANCE * max(abs(objective), 1e-12 * self.loss_of_zero)

    def shortened(self, weights: Floats, hessian: Hessian) -> Floats:
        """Of the weights that are as good as these, the shortest, if all are allowed."""
        if not isinstance(self.region, Everywhere) or self.ridge.any():
            return weights
        short = hessian.shortest(weights)
        if short is weights:
            return weights
        was, now = (self.objective(w, self.design.scores(w)) for w in (weights, short))
        return short if now <= was + self.negligible(was) + self.rounding else weights

    @property
    def rounding(self) -> float:
        """A loss that counts as none."""
        return 1e-13 * self.loss_of_zero

    def runs_away(self, scores: Floats, slopes: Floats) -> bool:
        """Whether every row would gladly have these scores scaled up without end."""
        if self.region.bounded or self.ridge.any() or np.vdot(slopes, scores) > 0:
            return False
        if np.abs(scores[:64]).max() > 1e60:  # some rows gain more than the others lose
            return True
        Y, values = self.design.Y, self.loss.values
        for rows in slice(64), slice(None):  # a few rows usually settle it
            far = values(1e6 * scores[rows], Y[rows])
            if not (far <= values(scores[rows], Y[rows])).all():
                return False
        return self.design.total(far) < 1e-3 * self.loss_of_zero or far.min() < 0

    @cached_property
    def loss_of_zero(self) -> float:
        values = self.loss.values(np.zeros_like(self.design.Y), self.design.Y)
        return self.design.total(np.where(np.isfinite(values), np.abs(values), 1.0))


def is_builtin(loss: Loss, *names: str) -> bool:
    """Whether `loss` is one of these, and not a user's own of the same name."""
    return loss.name in names and loss.slope is LOSSES[loss.name].slope
