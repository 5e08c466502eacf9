"""Rows as one learner and its comparator see them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbonline.core.arrays import Floats, Matrix
from nbonline.core.checksum import Checksum
from nbonline.core.chunk import slice_rows


@dataclass(frozen=True)
class Rows:
    """Inputs, and labels encoded for one loss."""

    X: Matrix
    Y: Floats
    """One column an output; zeros on a stream with no labels."""
    weight: Floats | None = None
    start: int = 0
    """How many rows of the run came before these."""
    place: NDArray[Any] | None = None
    """Each row's number in its source, which is the same in every epoch."""
    checksum: Checksum | None = None
    """For a loop that reads `X` anyway to hand its rows' hashes to; None if they are known."""
    promised: Floats | None = None
    """Under late labels, the scores that a mixture's members gave each row when it came."""

    def __len__(self) -> int:
        return len(self.Y)

    def part(self, start: int, stop: int) -> "Rows":
        if start == 0 and stop >= len(self):
            return self
        weight = None if self.weight is None else self.weight[start:stop]
        place = None if self.place is None else self.place[start:stop]
        promised = None if self.promised is None else self.promised[start:stop]
        X = slice_rows(self.X, start, stop)
        return Rows(X, self.Y[start:stop], weight, self.start + start, place, promised=promised)

    def scored_from(self, first: int) -> "Rows":
        """With no weight on the rows that come before row `first` of the run, counted from 0."""
        if self.start >= first:
            return self
        counted = np.arange(self.start, self.start + len(self)) >= first
        return replace(self, weight=self.weighted(counted.astype(np.float64)))

    def sample_weights(self) -> Floats:
        """Each row's sample weight, which is 1 if none was given."""
        return self.weighted(np.ones(len(self)))

    def weighted(self, values: Floats) -> Floats:
        """One value a row, times that row's sample weight."""
        return values if self.weight is None else values * self.weight
