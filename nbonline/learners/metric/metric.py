"""A learned metric, to use after the learning."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.errors import DataError
from nbonline.learners.evidence import State
from nbonline.learners.metric import packed
from nbonline.learners.metric.forms import Form, checked_points
from nbonline.learners.metric.projections import ROUNDING, THRESHOLD


@dataclass(frozen=True, repr=False, eq=False)
class Metric:
    """Two points are similar if their squared distance after `transform` is at most `threshold`."""

    form: Form
    state: State
    losses: tuple[float, ...] = ()
    """The mean hinge loss in each pass that made it."""
    converged: bool = False
    """Whether no pair's loss passed the tolerance in the last of them."""

    @property
    def matrix(self) -> Floats:
        """A: over the features, or with a kernel over an orthonormal basis of the kept pairs."""
        return packed.symmetric(self.state["matrix"])

    @property
    def threshold(self) -> float:
        return float(self.state["figures"][THRESHOLD])

    def transform(self, X: Any, dimensions: int | None = None) -> Floats:
        """Points in the learned space, most stretched direction first.

        By default there is a column for each direction that the metric does not ignore.
        """
        X = checked_points(X)
        d = self.state["points"].shape[1] if "points" in self.state else self._order
        if X.shape[1] != d:
            raise DataError(f"These points have {X.shape[1]:,} features but the metric has {d:,}.")
        return self.form.embedded(self.state, X, self.factor(dimensions))

    def factor(self, dimensions: int | None = None) -> Floats:
        """The leading columns of B, where A = BBᵀ; zeros past A's order."""
        if dimensions is None:
            return self._whole_factor
        if not isinstance(dimensions, Integral) or dimensions < 1:
            raise ValueError(f"dimensions must be a whole number from 1 up, not {dimensions!r}.")
        factor = self._leading(dimensions)
        return np.pad(factor, ((0, 0), (0, dimensions - factor.shape[1])))

    @cached_property
    def _whole_factor(self) -> Floats:
        factor = self._leading(self._order)
        values = (factor**2).sum(axis=0)
        rank = np.count_nonzero(values > ROUNDING * values.max(initial=0))
        return factor[:, :rank] if rank else np.zeros((self._order, 1))

    def _leading(self, count: int) -> Floats:
        values, vectors = packed.leading(self.state["matrix"], count)
        return np.asarray(oriented(vectors) * np.sqrt(values))

    @property
    def _order(self) -> int:
        return packed.order(self.state["matrix"])

    def __repr__(self) -> str:
        return f"<Metric with threshold {self.threshold:.4g}, after {len(self.losses)} passes>"


def oriented(columns: Floats) -> Floats:
    """With signs that seldom flip as the columns change, so that a live picture holds still."""
    return np.where(np.cos(np.arange(len(columns))) @ columns < 0, -columns, columns)
