"""What a learner is compared with: a class of predictors, and its best member in hindsight."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.losses import Loss
from nbonline.core.rows import Rows


@dataclass(frozen=True)
class Fit:
    """A comparator."""

    weights: Floats
    """Shaped like the learner's own."""
    label: str
    """What it is, for captions: "the best weights in the simplex"."""
    note: str = ""
    """What the summary should add: that a radius binds, or that a solver stopped short."""


@dataclass(frozen=True)
class Comparison(ABC):
    """A class of predictors under a loss. Tracks with equal comparisons share one solve."""

    loss: Loss

    @abstractmethod
    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        """The best member on these rows. `warm` is the best on fewer of them."""

    def losses(self, weights: Floats, rows: Rows) -> Floats:
        """What the member `weights` pays on each row, before sample weights.

        While a run is watched, and past its memory budget, the rows may be later than the fit.
        """
        return self.values(rows.X @ np.atleast_2d(weights).T, rows)

    def values(self, scores: Floats, rows: Rows) -> Floats:
        """The same, for a linear member whose scores are at hand."""
        return self.loss.values(scores, rows.Y)

    def moving_losses(self, path: Floats, rows: Rows) -> Floats:
        """What is paid by one member a row."""
        return self.loss.values(np.asarray((rows.X * path).sum(axis=1))[:, None], rows.Y)

    def contains(self, weights: Floats) -> bool:
        """Whether `weights` is a member, so that the learner's bounds hold against it."""
        return True

    def fit_moments(self, moments: Floats) -> Fit | None:
        """The best member under square loss, given only Σvvᵀ over the rows v = (x, y).

        None where that is not enough to find it.
        """
        return None
