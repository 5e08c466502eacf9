"""The rows that several members learn from: prepared once, with each comparator solved once."""

import threading
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.chunk import join
from nbonline.core.errors import DataError
from nbonline.streams import Adversary, Feed, Stream
from nbonline.tracks.history import History
from nbonline.tracks.reference import Against, reference
from nbonline.tracks.view import View


class Course:
    """Data, or a function that makes it where it is first needed, and what its members share."""

    def __init__(self, source: Any, rows: int | None, against: Against) -> None:
        self.source, self.rows, self.against = source, rows, against
        self.stopped = False
        """Set after an interrupt, for members on this process's threads to see."""
        self._prepared = False
        self._history: History | None = None
        self._paid: dict[Any, tuple[Floats, View]] = {}
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_paid": {}, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def data(self) -> Stream | Adversary:
        data = self.source() if callable(self.source) else self.source
        if not isinstance(data, Stream | Adversary):
            raise TypeError(f"The data function gave a {type(data).__name__}, not a Stream.")
        if isinstance(data, Adversary) and data.rows is None and self.rows is None:
            raise ValueError("This Adversary never ends. Give it, or the sweep, rows=.")
        return data

    def history(self) -> History | None:
        """All the rows; None where each member needs a run of its own, from `data()`."""
        with self._lock:
            if not self._prepared:
                data = self.data()
                self._history = self._read(data) if isinstance(data, Stream) else None
                self._prepared = True
                if self._history:
                    self.source = None  # so that only the rows travel to a worker
            return self._history

    def _read(self, stream: Stream) -> History | None:
        feed, history = Feed(), History().delayed(stream.delay)
        feed.attach(stream)
        limit = self.rows or 1 << 62
        while history.t < limit and not self.stopped and (chunk := feed.take(limit - history.t)):
            history = history.after(chunk)
            if history.kept < history.t:
                if stream.rows is not None or callable(self.source):
                    return None
                raise DataError(
                    f"A sweep keeps the rows of a generator, and only {history.kept:,} fit. "
                    "Pass rows=, or give the data as a function that makes the stream anew."
                )
        if not history.t:
            raise DataError("The data has no labelled rows left to learn from.")
        chunks = history.chunks
        if stream.rows is None:  # the clock cuts a generator, and sums would round by the cuts
            chunks = tuple(join(list(alike)) for _, alike in groupby(chunks, lambda c: c.schema))
        # The rows are read only while the user waits, so they need no checks for changes.
        return replace(history, chunks=tuple(replace(c, checksum=None) for c in chunks))

    def paid(self, view: View, history: History) -> Floats:
        """The total loss of this learner's comparator after each number of rows, from zero."""
        view, comparison = reference(view, self.against)
        key = (comparison, view.source(history), view.shape)
        with self._lock:
            if key not in self._paid:
                blocks = view.kept(history, 0, history.t)
                best = comparison.fit(blocks).weights
                losses = [rows.weighted(comparison.losses(best, rows)) for rows in blocks]
                # A key may hold the id of the view's learner, which must then not be reused.
                self._paid[key] = np.cumsum(np.concatenate([[0.0], *losses])), view
            return self._paid[key][0]
