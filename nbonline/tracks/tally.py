"""What stands in for the rows once they are no longer kept."""

from dataclasses import dataclass, replace

import numpy as np

from nbonline.batch.comparators import Comparison, Fit
from nbonline.core.arrays import Floats, Ints, padded
from nbonline.core.rows import Rows
from nbonline.learners.base import Snapshots

WIDEST_MOMENTS = 512


def sums_at(values: Floats, marks: Ints) -> Floats:
    """The sum of the first m values, for each m in the rising positive `marks`, and of them all."""
    starts = np.append(0, marks[marks < len(values)])
    sums = np.cumsum(np.add.reduceat(values, starts))
    return sums if len(sums) > len(marks) else np.append(sums, sums[-1])


@dataclass(frozen=True)
class Tally:
    """Either the moments that keep regret exact, or a frozen comparator and what it has paid."""

    frozen: Fit
    total: Floats
    """Σvvᵀ over the rows v = (y, x), or the frozen comparator's loss."""

    @staticmethod
    def begin(frozen: Fit, comparison: Comparison, sample: Rows | None) -> "Tally":
        dense = sample is not None and isinstance(sample.X, np.ndarray)
        exact = dense and comparison.loss.name == "square" and frozen.weights.size <= WIDEST_MOMENTS
        size = frozen.weights.size + 1
        exact = exact and comparison.fit_moments(np.eye(size)) is not None
        return Tally(frozen, np.zeros((size, size) if exact else ()))

    @property
    def exact(self) -> bool:
        return self.total.ndim == 2

    def after(self, rows: Rows, marks: Ints, paying: Floats | None) -> tuple["Tally", Snapshots]:
        """With these rows added, and its total after each number of them in `marks`.

        `paying` is what the frozen comparator pays on them, unless the tally is exact.
        """
        if paying is not None:
            totals = self.total + sums_at(rows.weighted(paying), marks)
        else:
            X = rows.X if isinstance(rows.X, np.ndarray) else rows.X.toarray()
            V = np.hstack([rows.Y, X])
            if rows.weight is not None:
                V *= np.sqrt(rows.weight)[:, None]
            parts = np.cumsum([part.T @ part for part in np.split(V, marks)], axis=0)
            totals = padded(self.total, parts.shape[1:]) + parts
        return replace(self, total=np.array(totals[-1])), {"tally": totals[:-1]}

    def best(self, comparison: Comparison, total: Floats) -> Fit:
        """The comparator, given the tally's `total` at some checkpoint."""
        exact = self.exact and comparison.fit_moments(np.roll(total, -1, axis=(0, 1)))
        return exact or self.frozen

    def paid(self, weights: Floats, totals: Floats) -> Floats:
        """What the comparator had paid at checkpoints with these totals."""
        if not self.exact:
            return totals
        residual = np.append(-1.0, weights)[: totals.shape[1]]
        return np.asarray(np.maximum(0.5 * (totals @ residual) @ residual, 0.0))
