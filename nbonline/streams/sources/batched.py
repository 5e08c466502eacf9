"""A finite source that comes in batches, which are kept if they fit in memory."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nbonline.core.arrays import Ints
from nbonline.core.errors import DataError
from nbonline.streams import limits
from nbonline.streams.encoding.labels import distinct
from nbonline.streams.rows import Rows, Values, gaps
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.values import whole_if_possible


class BatchedSource(Source):
    """Makes one pass to count the rows and find the labels, and more only if it must."""

    def __init__(self, batches: Callable[[], Iterator[Rows]], options: Options) -> None:
        super().__init__(options=options)
        self._batches = batches
        self._starts = [0]
        self._kept: list[Rows] | None = []
        self._labels: Values | None = None
        self._reading: tuple[int, Rows, Iterator[Rows]] | None = None
        self.length = size = 0
        for rows in filter(len, batches()):
            waits = np.zeros(len(rows), bool)
            if rows.y is not None:
                waits = gaps(rows.y)
                self._note_labels(rows.y[~waits] if waits.any() else rows.y)
                waits &= True if rows.faults is None else gaps(rows.faults)
            if not waits.all():
                self.length = self._starts[-1] + len(rows) - int(waits[::-1].argmin())
            self._starts.append(self._starts[-1] + len(rows))
            size += _nbytes(rows)
            if self._kept is not None:
                fits = size <= limits.TABLE_BYTES or not self._kept
                self._kept = [*self._kept, rows] if fits else None
        self.waiting = self._starts[-1] - self.length
        if self._kept is not None:
            del self._batches  # and with it whatever the batches were made from

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_reading": None}

    def rows(self, start: int, stop: int) -> Rows:
        which = bisect_right(self._starts, start) - 1
        return self._batch(which)[start - self._starts[which] : stop - self._starts[which]]

    def gather(self, positions: Ints) -> Rows:
        which = np.searchsorted(self._starts, positions, "right") - 1
        if (which[1:] >= which[:-1]).all():
            at = positions[which == which[0]] - self._starts[which[0]]
            return self._batch(int(which[0]))[at]
        self.hold_whole()
        return self._batch(0)[positions]

    def hold_whole(self) -> None:
        if self._kept is None:
            raise DataError(
                f"shuffle= needs the whole table in memory, and this one is over "
                f"{limits.TABLE_BYTES // 2**20:,} MB. Shuffle the file itself, as `shuf` does."
            )
        if len(self._kept) > 1:
            self._kept, self._starts = [Rows.joined(self._kept)], [0, self._starts[-1]]

    def labels(self) -> Values | None:
        if (y := self._labels) is None:
            return None
        return whole_if_possible(y) if self.waiting and y.dtype.kind == "f" else y

    def _note_labels(self, y: Values) -> None:
        """Keep each label's first appearance, and three rows, to show that there are several."""
        if len(y):
            y = y if self._labels is None else np.concatenate([self._labels, y])
            self._labels = y if len(y) < 3 else np.concatenate([y[:3], distinct(y)])

    def _batch(self, which: int) -> Rows:
        if self._kept is not None:
            return self._kept[which]
        if self._reading is None or self._reading[0] > which:
            batches = filter(len, self._batches())
            self._reading = 0, next(batches), batches
        while self._reading[0] < which:
            # An interrupted generator is finished, so forget it until it has answered.
            (at, _, rest), self._reading = self._reading, None
            if (rows := next(rest, None)) is None:
                raise DataError("The file shrank while it was being streamed. Read it again.")
            self._reading = at + 1, rows, rest
        return self._reading[1]


def _nbytes(rows: Rows) -> int:
    x: Any = rows.x
    if not isinstance(x, dict):
        return int(12 * x.nnz)
    return sum(values.nbytes * (8 if values.dtype == object else 1) for values in x.values())
