"""How far a run has got in the data that it is taking now."""

from dataclasses import dataclass, replace

import numpy as np

from nbonline.core.arrays import Ints
from nbonline.core.checksum import Hashes
from nbonline.streams import limits
from nbonline.streams.hashing import index_keys
from nbonline.streams.rows import Rows
from nbonline.streams.seen.log import INDEXED, PLAIN, UNKNOWN, Entries, Log, concatenated
from nbonline.streams.sources.arranged import Arranged
from nbonline.streams.sources.base import Source


def entries_of(rows: Rows, format_1: bool) -> Entries:
    """The rows as the log holds them, learned once."""
    entries = np.empty(len(rows), PLAIN if rows.index is None else INDEXED)
    entries["hash"], entries["passes"] = rows.hashes(format_1), 1
    if rows.index is not None:
        entries["index"] = index_keys(rows.index, format_1)
        entries["hash"] += entries["index"]
    return entries


def all_entries(source: Source, stop: int, format_1: bool) -> Entries:
    return concatenated([entries_of(rows, format_1) for rows in source.blocks(0, stop)])


@dataclass(frozen=True)
class Cursor:
    source: Arranged
    """The rows that were left to learn when the data was attached."""
    at: Ints
    """For the data's first rows, where each stands in the run's log, or -1."""
    known: Entries
    """For the same rows, what the log is to say if the run takes none of them."""
    format_1: bool
    outline: Hashes
    """Of a file, `Rows.outline` of its first rows."""
    position: int = 0
    taken: Log = Log()  # noqa: RUF009
    """The rows of the first epoch that were consumed, hashed as they were then."""

    def knowing(self, at: Ints, known: Entries, left_out: Ints) -> "Cursor":
        """Over what is left of the data, given what is known of its first rows."""
        passes = np.zeros(self.source.inner.length or 0, np.int64)
        passes[: len(known)], passes[left_out] = known["passes"], self.source.epochs
        source = Arranged(self.source.inner, self.source.seed, self.source.epochs, passes)
        return replace(self, source=source, at=at, known=known)

    def after(self, rows: Rows, learned: Ints | None) -> "Cursor":
        """Past `rows`, of which those at these positions were learned; None for all."""
        taken = self.taken
        if self.position < min(len(self.source.order(0)), limits.REMEMBERED + 1):
            entries = entries_of(rows, self.format_1)
            if learned is not None:
                entries["passes"] = np.isin(np.arange(len(rows)), learned)
            taken = taken.plus(entries)
        return replace(self, position=self.position + len(rows), taken=taken)

    def still_fits(self) -> bool:
        """A quick check that the array which it is in has not been refilled."""
        stop = len(self.taken)
        start = max(stop - 64, 0)
        now = (entries_of(rows, self.format_1)["hash"] for rows in self.source.blocks(start, stop))
        return not stop or np.array_equal(np.hstack([*now]), self.taken.part(start)["hash"])

    def entries(self) -> Entries:
        """An entry for each row of the data, in its own order, as far as the last that was met."""
        taken, rows = self.taken.part(), np.asarray(self.source.order(0)[: len(self.taken)])
        if not len(taken):
            entries = self.known.copy()
        else:
            entries = unknown(max(len(self.known), int(rows.max()) + 1), taken.dtype)
            if len(self.known):
                entries[: len(self.known)] = self.known
            entries[rows] = taken
        # In later epochs it is enough to count.
        epoch, offset = self.source.locate(self.position)
        passes = np.full(len(entries), epoch)
        if epoch and offset:
            passes[self.source.order(epoch)[:offset]] += 1
        entries["passes"] = np.where(entries["passes"], np.maximum(entries["passes"], passes), 0)
        return entries


def unknown(count: int, dtype: np.dtype) -> Entries:
    """Entries that only hold a place."""
    entries = np.zeros(count, dtype)
    entries["hash"] = UNKNOWN
    return entries
