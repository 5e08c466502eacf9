"""How much a fit depends on any one row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbonline.batch.regularisation.models import ERM, Tikhonov
from nbonline.batch.solvers.problem import is_builtin
from nbonline.core.arrays import Floats
from nbonline.core.errors import DataError
from nbonline.core.panel import Panel, Series

MAX_ROWS = 1000
"""Each row costs a whole fit."""


@dataclass(frozen=True)
class Stability:
    """One entry for each row."""

    empirical: Floats
    """Its loss under the fit to all the rows."""
    left_out: Floats
    """Its loss under the fit to the others."""
    change: Floats
    """The largest change in any row's loss when this one is left out."""
    bound: float | None
    """κ²/(2nλ) with κ² = max K(x, x), for Tikhonov fits under a loss with slopes in [−1, 1]."""

    @property
    def beta(self) -> float:
        """The largest change of all."""
        return float(self.change.max())

    def panels(self) -> list[Panel]:
        rows = np.arange(len(self.change), dtype=float)
        series = [Series("", rows, self.change, "bars")]
        if self.bound is not None:
            level = np.full(len(rows), self.bound)
            near = self.bound < 10 * self.beta
            series += [Series(f"a-priori bound, {self.bound:.3g}", rows, level, "dashed", 1, near)]
        note = (
            f"Mean loss {self.empirical.mean():.3g} on the training rows, "
            f"{self.left_out.mean():.3g} on rows left out."
        )
        title = "Largest change in loss"
        return [Panel(title, series, "row left out", note=note, over_time=False)]


def leave_one_out(model: ERM, X: Any, y: Any) -> Stability:
    """Fit again without each row in turn. The penalty stays that of all n rows.

    >>> found = leave_one_out(Tikhonov(1.0, loss="hinge"), [1, 1, -1, 1], [1, 1, -1, -1])
    >>> round(found.beta, 6), found.bound
    (0.125, 0.125)
    """
    zero, rows = model.prepare(X, y)
    n = len(rows)
    if n > MAX_ROWS:
        raise DataError(f"Leave-one-out takes at most {MAX_ROWS:,} rows, not {n:,}. Pass a sample.")
    comparison = model.comparison(n)
    weights = comparison.fit([rows]).weights
    losses, left_out, change = comparison.losses(weights, rows), np.empty(n), np.empty(n)
    for i in range(n):
        others = replace(rows, weight=1.0 * (np.arange(n) != i))
        without = comparison.losses(comparison.fit([others], weights).weights, rows)
        left_out[i], change[i] = without[i], np.abs(without - losses).max()
    bound = None
    gentle = is_builtin(zero.loss, "absolute", "epsilon_insensitive", "hinge", "logistic")
    if isinstance(model, Tikhonov) and model.lam and gentle:
        bound = float((rows.X**2).sum(axis=1).max() / (2 * n * model.lam))
    return Stability(losses, left_out, change, bound)
