"""All the rows that a run has met, and the files and streams that they came from."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from nbonline.core.arrays import Ints, Tree
from nbonline.core.errors import DataError
from nbonline.streams import limits
from nbonline.streams.seen import by_index, by_stretch, format_1
from nbonline.streams.seen.by_stretch import Stretch, Visit
from nbonline.streams.seen.cursor import Cursor, all_entries, unknown
from nbonline.streams.seen.log import PLAIN, UNKNOWN, Entries, Log, Match
from nbonline.streams.sources.arranged import Arranged
from nbonline.streams.sources.base import Source

VISITS = 1000
"""So many of the latest paths and streams are known by name; the rest by their rows alone."""
OUTLINED = 64


class Opened(NamedTuple):
    cursor: Cursor
    passed_over: int = 0
    """How many rows repeat ones that the run has met, unless it is simply going on."""
    changed: Ints = Match().changed


@dataclass(frozen=True)
class Seen:
    log: Log = field(default_factory=Log)
    visits: dict[str, Visit] = field(default_factory=dict)
    """By `Source.origin`, oldest first."""
    overflowed: bool = False
    """Whether the run has met rows that the log had no room for."""
    digests: Ints | None = None
    """Only in a run that began in format 1, whose way of hashing it keeps: see `format_1`."""

    def open(self, data: Arranged, new: bool, anew: bool = False) -> Opened:
        """A cursor over the rows of `data` that are left to learn.

        If they are said to be `new`, only the same object goes on; if `anew`, not even that.
        """
        source, old_hashes = data.inner, self.digests is not None
        outline = Visit(0, 0).outline
        if source.path and source.length and source.index is None:
            outline = source.rows(0, min(OUTLINED, source.length)).outline()
        fresh = Cursor(data, Match().at, np.empty(0, PLAIN), old_hashes, outline)
        visit = self.visits.get(source.origin)
        same_object = bool(visit and visit.token == source.token)
        if anew or (new and not same_object) or not (self.log or self.overflowed):
            return Opened(fresh)
        if self.overflowed:
            raise DataError(
                "The run has met more rows than it can remember, so it cannot tell which of "
                "these are new. Give it only new rows, with new=True."
            )
        given = all_entries(source, source.length or 0, old_hashes)
        earlier = format_1.continued(fresh, self.digests)
        found = self._going_on(given, source, visit)
        going_on = same_object or found is not None
        if found is None and source.index is not None:
            found = by_index.match(self.log, given, source)
        elif found is None and not new:
            file = visit if source.path and not earlier else None
            found = by_stretch.match(self.log, given["hash"], source, file)
        if found is None or (new and len(found.changed)):
            return Opened(fresh)
        cursor = self._cursor(fresh, given, found)
        passed = (data.length or 0) - (cursor.source.length or 0)
        if earlier and earlier.position > passed:
            return Opened(earlier)
        return Opened(cursor, 0 if going_on else passed // data.epochs, found.changed)

    def _going_on(self, given: Entries, source: Source, visit: Visit | None) -> Match | None:
        """The rows met so far, if this is the same stream or the data that the run stopped in."""
        latest = next(reversed(self.visits.values()), None)
        if visit is None or (source.path and visit.token != source.token):
            visit = latest if latest and latest.unfinished == len(given) else None
        if visit is None or source.index is not None:
            return None
        stretch = Stretch(self.log, given["hash"], visit.start)
        return stretch.match() if stretch.covers(visit) else None

    def _cursor(self, fresh: Cursor, given: Entries, found: Match) -> Cursor:
        if not len(met := np.flatnonzero(found.at >= 0)):
            return fresh
        known = unknown(len(found.at), given.dtype)
        known[met] = self.log.at(found.at[met])
        known["hash"][found.changed] = given["hash"][found.changed]  # so that it is reported once
        passes = np.zeros(len(given), np.int64)
        passes[: len(known)] = known["passes"]
        # A row that was skipped or had no label stays out for as long as it stays the same.
        unmended = (known["passes"] == 0) & (known["hash"] == given["hash"][: len(known)])
        left = fresh.source.without(passes, np.flatnonzero(unmended))
        return replace(fresh, source=left, at=found.at, known=known)

    def after(self, cursor: Cursor | None) -> "Seen":
        """With the rows that the cursor has been through."""
        if cursor is None or not len(entries := cursor.entries()):
            return self
        source, at = cursor.source.inner, cursor.at
        met = np.flatnonzero(at >= 0)
        log, extra = self.log.updated(at[met], entries[met]), np.delete(entries, met)
        if self.overflowed or len(log) + len(extra) > limits.REMEMBERED:
            return Seen(overflowed=True)
        visits, start = dict(self.visits), int(at[0]) if len(at) else len(log)
        visits.pop(source.origin, None)
        if source.index is not None:
            log = log.plus(extra[extra["hash"] != UNKNOWN])
        elif (end := start + len(at)) == len(log) or not len(extra):
            log = log.plus(extra)
        elif any(visit.start < end < visit.stop for visit in self.visits.values()):
            log, start = log.plus(entries), len(log)  # it parts ways with other data: keep both
        else:  # other data came in between, and this must stay in one piece
            log = log.inserted(end, extra)
            for origin, one in visits.items():
                shift = len(extra) * (one.start >= end)
                visits[origin] = one._replace(start=one.start + shift, stop=one.stop + shift)
        unfinished = (source.length or 0) * (cursor.position != cursor.source.length)
        stop = start + len(entries)
        visits[source.origin] = Visit(start, stop, source.token, unfinished, cursor.outline)
        if len(visits) > VISITS:
            del visits[next(iter(visits))]
        return replace(self, log=log, visits=visits)

    def dump(self) -> Tree:
        visits = [[origin, *visit] for origin, visit in self.visits.items()]
        return vars(self) | {"log": self.log.part(), "visits": visits}

    @classmethod
    def restore(cls, tree: Tree) -> "Seen":
        visits = {origin: Visit(*visit) for origin, *visit in tree["visits"]}
        return cls(Log().plus(tree["log"]), visits, tree["overflowed"], tree["digests"])
