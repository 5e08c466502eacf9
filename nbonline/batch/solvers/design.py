"""The rows of a fit as one matrix, which is never assembled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from nbonline.core.arrays import Floats, Ints, Matrix, joined
from nbonline.core.rows import Rows

TILE = 2**18
"""Entries in a dense tile, which bounds the temporary arrays made from it."""

WORK = 1.5e9
"""Entries that a solver may read before it stops short, though it is given 100 to 4,000 passes."""


@dataclass
class Design:
    """Inputs in tiles of rows. Weights are (outputs, columns); scores are (rows, outputs)."""

    tiles: Sequence[Matrix]
    Y: Floats
    weight: Floats
    """Of each row, as a column."""
    passes: int = 0
    """How often the rows have been scored."""

    @property
    def n(self) -> int:
        return len(self.Y)

    @property
    def shape(self) -> tuple[int, int]:
        """Of the weights."""
        return self.Y.shape[1], self.tiles[0].shape[1]

    @cached_property
    def dense(self) -> bool:
        return all(isinstance(X, np.ndarray) for X in self.tiles)

    @cached_property
    def entries(self) -> int:
        """How many numbers one pass over the rows reads."""
        return sum(X.size for X in self.tiles)

    @property
    def large(self) -> bool:
        """Whether a pass costs more than the calls that make it."""
        return self.entries > TILE

    def budget(self) -> int:
        """The count of passes at which a solver that starts now should give up."""
        return self.passes + int(np.clip(WORK / max(self.entries, 1), 100, 4000))

    def __iter__(self) -> Iterator[tuple[Matrix, slice]]:
        """Each tile, with the rows that it holds."""
        for X, stop in zip(self.tiles, accumulate(X.shape[0] for X in self.tiles), strict=True):
            yield X, slice(stop - X.shape[0], stop)

    def scores(self, weights: Floats) -> Floats:
        self.passes += 1
        return np.concatenate([X @ weights.T for X in self.tiles])

    def gradient(self, slopes: Floats) -> Floats:
        """From slopes in the scores to the gradient in the weights."""
        slopes = slopes * self.weight
        return np.asarray(sum(slopes[rows].T @ X for X, rows in self))

    def total(self, values: Floats) -> float:
        """The sum of `values`, each row counted by its weight."""
        return float((self.weight[:, 0] @ values).sum())

    def squares(self, factors: Floats | None = None) -> Floats:
        """The weighted sum of squares of each column; with `factors`, one such row an output."""
        weight = self.weight[:, 0] if factors is None else factors * self.weight
        return np.asarray(sum(weight[rows].T @ _squared(X) for X, rows in self))

    @cached_property
    def sizes(self) -> Floats:
        """The largest size of an entry in each column; 1 for a column of zeros."""
        largest = np.zeros(self.shape[1])
        for X in self.tiles:
            if isinstance(X, np.ndarray):
                np.maximum(largest, np.abs(X).max(axis=0), out=largest)
            else:
                np.maximum.at(largest, X.indices, np.abs(X.data))
        return np.where(largest > 0, largest, 1.0)

    def sample(self, stride: int) -> tuple["Design", Ints]:
        """The head of each tile, one row in `stride`, weighted to stand for all; and which rows."""
        heads = [(X[: -(-X.shape[0] // stride)], rows.start) for X, rows in self]
        rows = np.concatenate([first + np.arange(X.shape[0]) for X, first in heads])
        weight = self.weight[rows] * (self.n / len(rows))
        return Design([X for X, _ in heads], self.Y[rows], weight), rows

    def in_row_space(self) -> tuple["Design", Floats]:
        """The rows in an orthonormal basis of their span, and that basis, one vector a row."""
        X = np.concatenate([as_dense(X) for X in self.tiles])
        # Householder's method keeps the digits of small columns only if the large come first.
        order = np.argsort(-np.abs(X).max(axis=0), kind="stable")
        Q, R = np.linalg.qr(X[:, order].T)
        reduced = np.ascontiguousarray(R.T)
        # Where a row repeats earlier ones, rounding still leaves it a direction of its own.
        noise = 1e-13 * (np.abs(X[:, order]) @ np.abs(Q))
        reduced[np.abs(reduced) < noise] = 0.0
        return replace(self, tiles=tiled([reduced])), Q[np.argsort(order)].T


def _squared(X: Matrix) -> Matrix:
    if isinstance(X, np.ndarray):
        return X * X
    return type(X)((X.data**2, X.indices, X.indptr), X.shape)  # four times as fast as X * X


def as_dense(X: Matrix) -> Floats:
    return X if isinstance(X, np.ndarray) else X.toarray()


def design_of(blocks: Sequence[Rows]) -> tuple[Design, Ints] | None:
    """The rows that count, and which columns they keep. None if there are no such rows.

    Sparse rows keep the columns that occur and, as the last, one to stand for all that do not.
    """
    blocks = [block for block in map(_counted, blocks) if len(block)]
    if not blocks:
        return None
    tiles, columns = [block.X for block in blocks], np.arange(blocks[0].X.shape[1])
    if not any(isinstance(X, np.ndarray) for X in tiles):
        tiles, columns = _narrowed(tiles)
    weight = np.concatenate([block.sample_weights() for block in blocks])
    return Design(tiled(tiles), joined([block.Y for block in blocks]), weight[:, None]), columns


def _counted(block: Rows) -> Rows:
    if block.weight is None or block.weight.all():
        return block
    kept = np.flatnonzero(block.weight)
    return Rows(block.X[kept], block.Y[kept], block.weight[kept])


def _narrowed(tiles: list[Matrix]) -> tuple[list[Matrix], Ints]:
    occurs = np.zeros(tiles[0].shape[1], bool)
    for X in tiles:
        occurs[X.indices] = True
    columns = np.arange(len(occurs))
    if not occurs.all():
        columns = np.append(np.flatnonzero(occurs), occurs.argmin())
        place = np.cumsum(occurs, dtype=np.int32) - 1
        d = len(columns)
        tiles = [type(X)((X.data, place[X.indices], X.indptr), (X.shape[0], d)) for X in tiles]
    if sum(X.shape[0] for X in tiles) * len(columns) <= TILE:
        tiles = [X.toarray() for X in tiles]
    return tiles, columns


def tiled(blocks: Sequence[Matrix]) -> list[Matrix]:
    """Large dense blocks cut into views, and small blocks joined."""
    d = blocks[0].shape[1]
    height = max(TILE // max(d, 1), 512)
    groups: list[list[Matrix]] = []
    room = 0
    for X in blocks:
        dense = isinstance(X, np.ndarray)
        for part in [X[i : i + height] for i in range(0, len(X), height)] if dense else [X]:
            if part.size > room or type(part) is not type(groups[-1][0] if groups else None):
                groups.append([])
                # Each product with a sparse tile also costs a whole vector of weights.
                room = height * d if dense else 8 * TILE
            groups[-1].append(part)
            room -= part.size
    return [_stacked(group) for group in groups]


def _stacked(group: list[Matrix]) -> Matrix:
    if isinstance(group[0], np.ndarray):
        return np.ascontiguousarray(group[0]) if len(group) == 1 else np.concatenate(group)
    from scipy.sparse import vstack

    return group[0] if len(group) == 1 else vstack(group, format="csr")
