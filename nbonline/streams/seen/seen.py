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
from nbonline.streams.seen.log import INDEXED, PLAIN, UNKNOWN, Entries, Log, Match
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
        if anew or (new and not same_object):
            return Opened(fresh)
        if self.overflowed:
            raise DataError(
                "The run has met more rows than it can remember, so it cannot tell which of "
                "these are new. Give it only new rows, with new=True."
            )
        copies = Match().at if new or source.index is None else by_index.copies(source, old_hashes)
        given = all_entries(source, (source.length or 0) * bool(self.log), old_hashes)
        if old_hashes and (older := format_1.opened(self.log, self.digests, fresh, given, visit)):
            return Opened(older)
        found = self._going_on(given, source, visit) if self.log else Match()
        going_on = bool(self.log) and (same_object or found is not None)
        if found is None and source.index is not None:
            found = by_index.match(self.log, given, source, visit.start if new and visit else 0)
        elif found is None and not new:
            found = by_stretch.match(
                self.log, given["hash"], source, visit if source.path else None
            )
        if found is None or (new and len(found.changed)):  # the same array, refilled
            return Opened(fresh)
        cursor = self._cursor(fresh, given, found, copies)
        passed = ((data.length or 0) - (cursor.source.length or 0)) // data.epochs
        return Opened(cursor, 0 if going_on else passed, found.changed)

    def _going_on(self, given: Entries, source: Source, visit: Visit | None) -> Match | None:
        """The rows met so far, if this is the same stream or the data that the run stopped in."""
        latest = next(reversed(self.visits.values()), None)
        if visit is None or (source.path and visit.token != source.token):
            visit = latest if latest and latest.unfinished == len(given) else None
        if visit is None or source.index is not None:
            return None
        stretch = Stretch(self.log, given["hash"], visit.start)
        return stretch.match() if stretch.covers(visit) else None

    def _cursor(self, fresh: Cursor, given: Entries, found: Match, copies: Ints) -> Cursor:
        if len(met := np.flatnonzero(found.at >= 0)):
            known = unknown(len(found.at), given.dtype)
            known[met] = self.log.at(found.at[met])
            known["hash"][found.changed] = given["hash"][found.changed]  # to be reported once
            # A row that was skipped or had no label stays out for as long as it stays the same.
            unmended = (known["passes"] == 0) & (known["hash"] == given["hash"][: len(known)])
            return fresh.knowing(found.at, known, np.append(np.flatnonzero(unmended), copies))
        return fresh.knowing(fresh.at, fresh.known, copies) if len(copies) else fresh

    def after(self, cursor: Cursor | None) -> "Seen":
        """With the rows that the cursor has been through."""
        if cursor is None or not len(entries := cursor.entries()):
            return self
        source, at = cursor.source.inner, cursor.at
        met = np.flatnonzero(at >= 0)
        log, extra = self.log.updated(at[met], entries[met]), np.delete(entries, met)
        if self.overflowed or len(log) + len(extra) > limits.REMEMBERED:
            return Seen(overflowed=True)
        visits, start = dict(self.visits), int(at[met].min()) if len(met) else len(log)
        visits.pop(source.origin, None)
        if source.index is not None:
            log = log.plus(extra[extra["hash"] != UNKNOWN])
        elif (end := start + len(met)) == len(log) or not len(extra):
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
        return vars(self) | {"log": self.log.part(), "rows": len(self.log), "visits": visits}

    @classmethod
    def restore(cls, tree: Tree) -> "Seen":
        visits = {origin: Visit(*visit) for origin, *visit in tree["visits"]}
        if tree["log"].dtype not in (PLAIN, INDEXED) or tree["rows"] != len(tree["log"]):
            raise ValueError("The log of rows is damaged.")
        return cls(Log().plus(tree["log"]), visits, tree["overflowed"], tree["digests"])
