"""A learner and what it has learned, driven without the trace and comparator of a run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbonline.core.arrays import NO_MARKS, Floats, Matrix, constant, flattened
from nbonline.core.checksum import Checksum
from nbonline.core.chunk import Chunk, Schema, slice_rows
from nbonline.core.compiling import compiled
from nbonline.core.routines import pointer
from nbonline.learners.base import BadRow, Learner
from nbonline.learners.evidence import State
from nbonline.tracks.view import View

BLOCK_VALUES = 1 << 19
"""Rows are checked and given their constant a block at a time, while they are in the cache."""


@dataclass(frozen=True)
class Fitted:
    """A value: learning gives a new one, so a call that fails changes nothing."""

    view: View
    state: State
    t: int = 0

    @staticmethod
    def begin(learner: Learner, schema: Schema) -> "Fitted":
        view = View.of(learner, schema)
        return Fitted(view, learner.initial(view.task))

    def after(self, learner: Learner, X: Matrix, y: Floats, weight: Floats | None) -> "Fitted":
        """Having learned these rows in order. `learner` may differ from its own in the rate."""
        view = self.view.with_learner(learner)
        state, first = learner.copy(self.state), 0
        for chunk in self._chunks(X):
            here = slice(first, first + len(chunk))
            chunk = replace(chunk, y=y[here], weight=None if weight is None else weight[here])
            try:
                scores, _ = learner.learn(
                    state, view.rows(chunk, self.t + first), view.task, NO_MARKS
                )
            except BadRow as bad:
                raise ValueError(f"Row {first + bad.position}: {bad.problem}") from None
            if len(scores) < len(chunk) or not np.isfinite(scores).all():
                row = first + np.append(np.isfinite(scores).all(axis=1), False).argmin()
                remedy = learner.remedy(view.task)
                raise ValueError(f"{learner!r} became unstable at row {row}. {remedy}")
            first = here.stop
        return Fitted(view, state, self.t + first)

    def scores(self, X: Matrix) -> Floats:
        learner, task = self.view.learner, self.view.task
        each = [learner.scores(self.state, learner.read(c), task) for c in self._chunks(X)]
        return np.concatenate(each)

    def linear(self) -> tuple[Floats, Floats] | None:
        """The coefficients, one row an output, and the intercepts; None if it has no such form."""
        learner, task = self.view.learner, self.view.task
        weights = np.atleast_2d(learner.current_weights(self.state, task))
        if weights.shape != self.view.shape:
            return None
        d = len(task.schema.raw_features)
        last = len(task.features) - (task.features[-1] == "constant")
        return weights[:, last - d : last], self.scores(np.zeros((1, d)))[0]

    def _chunks(self, X: Matrix) -> Iterator[Chunk]:
        """Checked rows. As in a table, only the prepared ones have the constant."""
        schema, (n, d) = self.view.task.schema, X.shape
        width = len(schema.features)
        size = max(BLOCK_VALUES * n // (X.size + n), 1)
        # Reused, as fresh memory costs more than the copy into it.
        block = np.ones((min(size, n), width)) if isinstance(X, np.ndarray) else None
        for first in range(0, n, size):
            raw = slice_rows(X, first, first + size)
            if block is None:
                finite = np.isfinite(raw.data).all()
                prepared = raw if width == d else _with_constant(raw)
            else:
                raw = np.ascontiguousarray(raw, np.float64)
                finite, prepared = _copied_finite(constant(raw), d, block), block[: len(raw)]
            if not finite:
                row = first + Checksum(raw).first_bad
                raise ValueError(f"Row {row} of X contains NaN or infinity. Impute it, or drop it.")
            yield Chunk(schema, prepared, raw)


def _with_constant(X: Matrix) -> Matrix:
    n, d = X.shape
    parts = _appended(*flattened(X), d)
    return type(X)((*parts, X.indptr + np.arange(n + 1, dtype=X.indptr.dtype)), (n, d + 1))


@compiled
def _appended(values: Floats, columns: Any, starts: Any, d: int) -> tuple[Floats, Any]:
    """The values and columns of sparse rows, each with a 1 in column d at its end."""
    n = len(starts) - 1
    longer, wider = np.empty(starts[n] + n), np.empty(starts[n] + n, np.int32)
    for t in range(n):
        x, at, end = pointer(longer, t), pointer(wider, t), starts[t + 1]
        for j in range(starts[t], end):
            x[j], at[j] = pointer(values, 0)[j], pointer(columns, 0)[j]
        x[end], at[end] = 1.0, d
    return longer, wider


@compiled
def _copied_finite(values: Floats, d: int, block: Floats) -> bool:
    """Copy rows of d values to the start of the rows of `block`, and say if all are finite."""
    zero = 0.0
    for i in range(len(values) // d):
        row, copy = pointer(values, i * d), pointer(block, i * block.shape[1])
        for j in range(d):
            copy[j] = row[j]
            zero += 0.0 * row[j]  # NaN once a value is not finite
    return zero == 0.0
