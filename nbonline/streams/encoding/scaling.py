"""Standardising, and filling gaps, by the rows so far."""

from dataclasses import dataclass

import numpy as np

from nbonline.core.arrays import Floats, Tree
from nbonline.core.compiling import compiled

CLIP = 5.0
LARGEST = 1e150
"""Beyond this a square overflows."""


@dataclass(frozen=True)
class Moments:
    """Welford's running mean and spread of each column."""

    rows: int
    count: Floats
    mean: Floats
    squares: Floats
    centred: Floats
    """1, or 0 for a sparse column, which keeps its zero."""

    @classmethod
    def empty(cls) -> "Moments":
        return cls(0, *np.zeros((4, 0)))

    def widened(self, centred: list[bool]) -> "Moments":
        """With more columns, each centred or not."""
        zeros = np.zeros(len(centred))
        count, mean, squares = (np.append(a, zeros) for a in (self.count, self.mean, self.squares))
        return Moments(self.rows, count, mean, squares, np.append(self.centred, centred))

    def standardise(self, raw: Floats, out: Floats, learn: bool) -> "Moments":
        """Fill the gaps of `raw`, and write it standardised to the first columns of `out`.

        Each row counts towards its own statistics. Unless `learn`, it counts for no other, so a
        forecast sees a row just as the stream will.
        """
        count, mean, squares = self.count.copy(), self.mean.copy(), self.squares.copy()
        _standardise(raw, out, self.rows, count, mean, squares, self.centred, learn)
        return Moments(self.rows + learn * len(raw), count, mean, squares, self.centred)

    def dump(self) -> Tree:
        return dict(vars(self))

    @classmethod
    def restore(cls, tree: Tree) -> "Moments":
        arrays = {name: np.array(values) for name, values in tree.items() if name != "rows"}
        return cls(rows=tree["rows"], **arrays)


@compiled
def _standardise(
    raw: Floats,
    out: Floats,
    rows: int,
    count: Floats,
    mean: Floats,
    squares: Floats,
    centred: Floats,
    learn: bool,
) -> None:
    for i in range(raw.shape[0]):
        rows_before = rows + i if learn else rows
        for j in range(raw.shape[1]):
            x, old = raw[i, j], mean[j]
            present = x == x
            x = x if present else old * centred[j]
            n = count[j] + 1.0
            new = old + centred[j] * (x - old) / n
            spread = squares[j] + (x - old) * (x - new)
            # A column that never varies can still tell something by being there or not.
            flat = 1.0 if count[j] < rows_before and x != 0 else 0.0
            z = (x - new) * np.sqrt(n / spread) if spread > 1e-290 else flat
            out[i, j] = min(max(z, -CLIP), CLIP) if present else 0.0
            raw[i, j] = x
            keep = learn and present
            count[j] = n if keep else count[j]
            mean[j] = new if keep else old
            squares[j] = spread if keep else squares[j]
