"""What regret is against: the learner's own class, any linear predictor, or given weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from nbonline.batch.comparators import Comparison, Fit, Free
from nbonline.core.arrays import Floats, padded
from nbonline.core.errors import DataError
from nbonline.core.losses import LOSSES
from nbonline.core.rows import Rows
from nbonline.learners.additive import GD
from nbonline.tracks.view import View

Against: TypeAlias = Floats | Literal["linear"] | None


def checked(against: ArrayLike | str | None) -> Against:
    """The user's `against=`."""
    if against is None or (isinstance(against, str) and against == "linear"):
        return against and "linear"  # type: ignore[return-value]
    if not isinstance(against, str):
        weights = np.array(against, float)
        if weights.ndim and np.isfinite(weights).all():
            return weights
    raise ValueError("against= takes finite weights, one set of them for each row, or 'linear'.")


@dataclass(frozen=True, eq=False)
class Given(Comparison):
    """One member of `within`, chosen by the user."""

    within: Comparison
    weights: Floats
    __hash__, __eq__ = object.__hash__, object.__eq__

    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        return Fit(self.weights, "the given weights")

    def losses(self, weights: Floats, rows: Rows) -> Floats:
        return _finite(self.within.losses(weights, rows), rows)

    def values(self, scores: Floats, rows: Rows) -> Floats:
        return _finite(super().values(scores, rows), rows)


@dataclass(frozen=True, eq=False)
class Moving(Comparison):
    """A linear predictor for each row, chosen by the user."""

    within: Comparison
    path: Floats
    __hash__, __eq__ = object.__hash__, object.__eq__

    def at(self, rows_before: ArrayLike) -> Floats:
        return np.asarray(self.path[np.clip(rows_before, 0, len(self.path) - 1)])

    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        return Fit(self.at(sum(map(len, blocks)) - 1), "the given moving weights")

    def losses(self, weights: Floats, rows: Rows) -> Floats:
        if rows.start + len(rows) > len(self.path):
            raise DataError(
                f"against= has weights for {len(self.path):,} rows, and the run has more. "
                "Give one set for each row, in every epoch."
            )
        path = self.at(rows.start + np.arange(len(rows)))
        return _finite(self.within.moving_losses(path, rows), rows)


def _finite(losses: Floats, rows: Rows) -> Floats:
    for at in np.flatnonzero(~np.isfinite(losses))[:1]:
        raise DataError(
            f"The weights in against= have no finite loss on row {rows.start + at + 1:,}. "
            "Choose others."
        )
    return losses


def reference(view: View, against: Against) -> tuple[View, Comparison]:
    """How the comparator sees the rows, and the class that it is chosen from."""
    task = view.task
    if isinstance(against, str):
        if not view.learner.has_linear_rivals:
            raise DataError(
                f"No linear predictor does the job of {view.learner!r}. Leave against= out."
            )
        loss = LOSSES["hinge"] if task.loss.name == "zero_one" else task.loss
        return View.of(GD(), task.schema, loss), Free(loss)
    own = view.learner.comparison(task)
    if against is None:
        return view, own
    if (given := view.learner.given(against, task)) is not None:
        return view, given
    linear = view.shape if task.loss.joint else view.shape[1:]
    if against.shape == linear or against.shape == view.learner.comparator_shape(task):
        return view, Given(own.loss, own, against)
    if against.shape[1:] == linear and not task.loss.joint:
        return view, Moving(own.loss, own, against)
    raise DataError(
        f"against= has shape {against.shape}, but the weights of {view.learner!r} have "
        f"{view.learner.comparator_shape(task) or linear}. Give one for each feature."
    )


def widened(weights: Floats, view: View) -> Floats:
    """Linear weights with zeros for the features and classes that joined after they were fit."""
    shape = view.shape if view.task.loss.joint else view.shape[1:]
    linear = view.learner.comparator_shape(view.task) is None and weights.ndim == len(shape)
    return np.asarray(padded(weights, shape)) if linear else weights
