"""Pairs of points that are similar or not, given as such or drawn from labelled rows."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats, Ints, Matrix, padded
from nbonline.core.chunk import stack_rows
from nbonline.core.errors import DataError
from nbonline.core.names import Names
from nbonline.streams.encoding.matrix import PREPARED
from nbonline.streams.feed import Feed
from nbonline.streams.rows import Rows, Values, gaps
from nbonline.streams.sources.arrays import ArraySource, as_matrix
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.stream import Stream

_OPTIONS = ("shuffle", "epochs", "delay", "features", "index")


class Pairs(Stream):
    """Row i of X1 with row i of X2. `y` is +1 or True if they are similar, and else -1, 0 or False.

    The points are arrays, sparse matrices or numeric frames, taken as they are. Leave `y` out for
    pairs to predict on. The options are `shuffle`, `epochs`, `delay`, `features` and `index`.

    >>> Pairs([[0, 0], [0, 0]], [[0, 1], [9, 0]], [1, -1]).rows
    2
    """

    title = "Pairs"

    def __init__(self, X1: Any, X2: Any, y: Any = None, **options: Any) -> None:
        for name in sorted(options.keys() - _OPTIONS):
            raise TypeError(f"Pairs takes no {name}=. Its options are {', '.join(_OPTIONS)}.")
        if hasattr(X1, "columns"):
            names = list(X1.columns)
            options = {"features": [str(name) for name in names]} | options
            # In another order, the same columns are matched by name.
            X2 = X2[names] if set(getattr(X2, "columns", ())) == set(names) else X2
        super().__init__((X1, X2), y, loss="hinge", **options)

    def _open(self, data: Any, y: Any) -> Source:
        source = ArraySource(as_matrix(data[0], "X1"), y, self.options, as_matrix(data[1], "X2"))
        if y is not None:
            labels = np.asarray(y)
            found = set(labels.ravel().tolist())
            if labels.ndim > 1 + (labels.shape[-1] == 1) or not (
                found <= {1, -1} or found <= {1, 0}
            ):
                listed = ", ".join(sorted(map(repr, found))[:5])
                raise DataError(
                    f"y holds {listed}, but must be +1 for a similar pair and -1 for another. "
                    "If these are the points' classes, use Pairs.drawn(Stream(X, y), 1000)."
                )
        return source

    @staticmethod
    def drawn(
        data: Stream, pairs: int, seed: int = 0, similar: float = 0.5, **options: Any
    ) -> "DrawnPairs":
        """Pairs of different rows of `data`, a share `similar` of them from within one class.

        A table is first prepared as a whole. Of a one-shot source, it reads two rows for each pair.

        >>> pairs = Pairs.drawn(Stream(np.eye(4), ["a", "a", "b", "b"]), 100)
        >>> pairs.rows, pairs.points.shape
        (100, (4, 4))
        """
        return DrawnPairs(data, pairs, seed, similar, options)


class DrawnPairs(Pairs):
    """Pair i is `points[first[i]]` with `points[second[i]]`. `classes` numbers each point's."""

    points: Matrix
    classes: Floats
    first: Ints
    second: Ints
    _feed: Feed

    def __init__(
        self, data: Stream, pairs: int, seed: int, similar: float, options: dict[str, Any]
    ) -> None:
        if not isinstance(data, Stream) or isinstance(data, Pairs) or data.source.target is None:
            raise DataError("Pairs are drawn from labelled rows, such as Stream(X, y).")
        if not isinstance(pairs, Integral) or pairs < 1:
            raise ValueError(f"The number of pairs must be a whole number from 1 up: {pairs!r}.")
        if not isinstance(similar, Real) or not 0 <= similar <= 1:
            raise ValueError(f"similar= is a share from 0 to 1, not {similar!r}.")
        if "index" in options:
            raise TypeError("Drawn pairs take no index=.")
        self._feed = Feed()
        self.points, self.classes, names = _pool(self._feed, data, 2 * pairs)
        self.first, self.second = _draw(self.classes, pairs, seed, similar)
        super().__init__(None, None, **({"features": names} | options))

    def _open(self, data: Any, y: Any) -> Source:
        return _Drawn(self.points, self.classes, self.first, self.second, self.options)

    def prepared(self, X: Any) -> Matrix:
        """New rows of the table, prepared like `points`: what `transform` needs."""
        return self._feed.encode(X).X


class _Drawn(Source):
    """Holds positions, so that memory does not grow with the pairs times the features."""

    def __init__(
        self, points: Matrix, classes: Floats, first: Ints, second: Ints, options: Options
    ) -> None:
        self.pool = ArraySource(points, None, options)
        self.classes, self.first, self.second = classes, first, second
        self.y = np.where(classes[first] == classes[second], 1, -1)
        super().__init__(options=options, length=len(first), target="y", names=self.pool.names)
        self.row_bytes, self.seeded = 2 * self.pool.row_bytes, True

    def rows(self, start: int, stop: int) -> Rows:
        return self.gather(np.arange(start, min(stop, len(self.y))))

    def gather(self, positions: Ints) -> Rows:
        first, second = self.first[positions], self.second[positions]
        return replace(
            self.pool.gather(first),
            places=positions,
            y=self.y[positions].astype(float),
            partner=self.pool.gather(second).x,
            group=self.classes[first],
        )

    def labels(self) -> Values:
        return self.y


def _pool(feed: Feed, data: Stream, one_shot_rows: int) -> tuple[Matrix, Floats, Any]:
    """The labelled rows of one epoch, a number for the class of each, and the features' names."""
    feed.attach(data)
    source, chunks = data.source, []
    size = left = one_shot_rows if source.length is None else source.length // data.epochs
    while left and (chunk := feed.take(left)) is not None:
        chunks.append(chunk)
        left -= len(chunk)
    if not chunks:
        raise DataError("There are no labelled rows to draw pairs from.")
    schema, y = chunks[-1].schema, np.concatenate([np.asarray(chunk.y) for chunk in chunks])
    if y.ndim > 1 or (schema.classes is None and (y % 1).any()):
        raise DataError(f"Pairs are drawn by class, but {schema.target!r} holds measurements.")
    names: Any = schema.features
    if source.names is None and source.options.prepare is not False:
        # Other names, so that a run refuses the table's raw columns in place of prepared ones.
        parts = names.parts if isinstance(names, Names) else names
        names = Names(part + PREPARED if isinstance(part, str) else part for part in parts)
        if source.length is not None:
            # Rows that were each scaled by the rows before them would not be in one space.
            labelled = ~gaps(np.concatenate([np.asarray(r.y) for r in source.blocks(0, size)]))
            return feed.encode(data).X[np.flatnonzero(labelled)], y[: labelled.sum()], names
    return stack_rows([padded(c.X, (len(c), len(names))) for c in chunks]), y, names


def _draw(classes: Floats, pairs: int, seed: int, similar: float) -> tuple[Ints, Ints]:
    """Positions of both points. With the same seed, more pairs begin with the same ones."""
    order = np.argsort(classes, kind="stable")
    _, starts, sizes = np.unique(classes[order], return_index=True, return_counts=True)
    start, size = np.repeat(starts, sizes), np.repeat(sizes, sizes)
    accompanied = np.flatnonzero(size > 1)
    if similar > 0 and not len(accompanied):
        raise DataError("No two rows share a class, so there is no similar pair to draw.")
    if similar < 1 and len(sizes) == 1:
        raise DataError("All rows are of one class, so there is no dissimilar pair to draw.")
    kind, one, other = np.random.default_rng(seed).random((pairs, 3)).T
    alike, n = kind < similar, len(order)
    first = (one * n).astype(np.int64)
    first[alike] = accompanied[(one[alike] * len(accompanied)).astype(np.int64)]
    start, size = start[first], size[first]
    within = start + (first - start + 1 + (other * (size - 1)).astype(np.int64)) % size
    outside = (start + size + (other * (n - size)).astype(np.int64)) % n
    return order[first], order[np.where(alike, within, outside)]
