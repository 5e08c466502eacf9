"""What stands in for the rows once they are no longer kept."""

from dataclasses import dataclass, replace

import numpy as np

from nbonline.batch.comparators import Comparison, Fit
from nbonline.core.arrays import Floats, Ints, padded
from nbonline.core.rows import Rows
from nbonline.learners.evidence import Snapshots

WIDEST_MOMENTS = 512


def sums_at(values: Floats, marks: Ints) -> Floats:
    """The sum of the first m values, for each m in the rising positive `marks`, and of them all."""
    starts = np.append(0, marks[marks < len(values)])
    sums = np.cumsum(np.add.reduceat(values, starts))
    return sums if len(sums) > len(marks) else np.append(sums, sums[-1])


def payments(
    comparison: Comparison, weights: Floats, rows: Rows, scores: Floats | None, marks: Ints
) -> Floats:
    """The comparator's loss and the linearised regret, summed as `sums_at` does: two columns.

    The second is zero unless the learner's `scores` are given.
    """
    if scores is None:
        paid = sums_at(rows.weighted(comparison.losses(weights, rows)), marks)
        return np.column_stack([paid, np.zeros_like(paid)])
    theirs, loss = rows.X @ np.atleast_2d(weights).T, comparison.loss
    linearised = np.einsum("ij,ij->i", loss.slopes(scores, rows.Y), scores - theirs)
    both = comparison.values(theirs, rows), linearised
    return np.column_stack([sums_at(rows.weighted(each), marks) for each in both])


@dataclass(frozen=True)
class Tally:
    """Either the moments that keep regret exact, or a frozen comparator and its payments."""

    frozen: Fit
    total: Floats
    """Σvvᵀ over the rows v = (score, y, x), or the two sums of `payments`."""

    @staticmethod
    def begin(frozen: Fit, comparison: Comparison, sample: Rows) -> "Tally":
        d = frozen.weights.size
        exact = isinstance(sample.X, np.ndarray) and comparison.loss.name == "square"
        exact = exact and d <= WIDEST_MOMENTS and comparison.fit_moments(np.eye(d + 1)) is not None
        return Tally(frozen, np.zeros((d + 2, d + 2) if exact else 2))

    @property
    def exact(self) -> bool:
        return self.total.ndim == 2

    def after(self, sums: Floats) -> tuple["Tally", Snapshots]:
        """With more rows, given their sums at some checkpoints and at their end."""
        totals = padded(self.total, sums.shape[1:]) + sums
        return replace(self, total=totals[-1].copy()), {"tally": totals[:-1]}

    def best(self, comparison: Comparison, total: Floats) -> Fit:
        """The comparator, given the tally's `total` at some checkpoint."""
        exact = self.exact and comparison.fit_moments(np.roll(total[1:, 1:], -1, axis=(0, 1)))
        return exact or self.frozen

    def payments(self, weights: Floats, totals: Floats) -> Floats:
        """Those of the comparator at checkpoints with these totals."""
        if not self.exact:
            return totals
        size = totals.shape[1]
        residual, lead = np.r_[0, -1, weights][:size], np.r_[1, 0, -weights][:size]
        paid = np.maximum(0.5 * (totals @ residual) @ residual, 0.0)
        return np.column_stack([paid, (totals[:, 0] - totals[:, 1]) @ lead])


def moments(rows: Rows, scores: Floats, marks: Ints) -> Floats:
    """Σvvᵀ over v = (score, y, x), summed as `sums_at` does."""
    X = rows.X if isinstance(rows.X, np.ndarray) else rows.X.toarray()
    V = np.hstack([scores, rows.Y, X])
    if rows.weight is not None:
        V *= np.sqrt(rows.weight)[:, None]
    return np.cumsum([part.T @ part for part in np.split(V, marks)], axis=0)
