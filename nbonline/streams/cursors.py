"""Which rows a run has met, so that none is learned twice by accident.

Data is known by its content. A cursor says how far the run got in one sequence of rows; a ledger
lists the rows that an index identifies, in whatever order they come again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nbonline.core.arrays import Ints, Tree
from nbonline.streams.hashing import Hashes, digest
from nbonline.streams.sources.base import Source

CURSORS = 10_000
"""The data sets that a run recognises when they come again."""
DETAILED = 8
RECENT = 2**16
"""Of the last few data sets, this many rows are remembered one by one."""
LEDGER = 2**20
EVIDENCE = 8
"""Fewer different rows than this can agree by chance."""


@dataclass(frozen=True)
class Trail:
    """The latest hashes of a sequence, cheap to extend and to share."""

    pieces: tuple[Hashes, ...] = ()

    def plus(self, hashes: Hashes, keep: int) -> "Trail":
        longer = Trail((*self.pieces, hashes[-keep:]))
        return longer if len(self.pieces) < 64 else Trail((longer.last(keep),))

    def last(self, keep: int) -> Hashes:
        pieces, count = [np.empty(0, np.uint64)], 0
        for piece in reversed(self.pieces):
            if count < keep:
                pieces.append(piece[count - keep :])
                count += len(piece)
        return np.concatenate(pieces[::-1])


@dataclass(frozen=True)
class Cursor:
    rows: int = 0
    head: int = 0
    """The digest of the first row."""
    digest: int = 0
    path: str | None = None
    recent: Trail = field(default_factory=Trail)

    def plus(self, hashes: Hashes) -> "Cursor":
        return Cursor(
            self.rows + len(hashes),
            self.head if self.rows else digest(hashes[:1]),
            self.digest ^ digest(hashes, self.rows),
            self.path,
            self.recent.plus(hashes, RECENT),
        )

    @classmethod
    def over(cls, source: Source, start: int, stop: int) -> "Cursor":
        cursor = cls(path=source.path)
        for rows in source.blocks(start, stop):
            cursor = cursor.plus(rows.hashes())
        return cursor

    def still_fits(self, source: Source) -> bool:
        """A quick check that the source which this cursor is in has not been refilled."""
        last = self.recent.last(64)
        return np.array_equal(last, _hashes(source, self.rows - len(last), self.rows))


def shelve(cursors: Sequence[Cursor], cursor: Cursor | None) -> tuple[Cursor, ...]:
    """`cursors` with one more, and with the detail of an old one forgotten."""
    shelf = [*cursors, cursor] if cursor and cursor.rows else list(cursors)
    if len(shelf) > DETAILED:
        shelf[-DETAILED - 1] = replace(shelf[-DETAILED - 1], recent=Trail())
    return tuple(shelf[-CURSORS:])


def resume(source: Source, shelf: Sequence[Cursor]) -> tuple[Cursor, tuple[Cursor, ...], list[str]]:
    """The cursor to go on from in `source`, the other cursors, and which past rows changed."""
    same = _continued(source, 0, shelf, 1)
    start, changed = (same.rows if same else 0), list[str]()
    while start and (more := _continued(source, start, shelf, EVIDENCE)):
        start += more.rows  # the source joins up data that came in parts
    for cursor in shelf[-DETAILED:]:
        if cursor is same:
            continue
        start = max(start, _overlap(source, cursor))
        if cursor.rows > start and (places := _edits(source, cursor)):
            same, start, changed = cursor, cursor.rows, places
    others = tuple(cursor for cursor in shelf if cursor is not same)
    if same and same.rows == start and not changed:
        return replace(same, path=source.path), others, []
    return Cursor.over(source, 0, min(start, source.length or 0)), others, changed


def _hashes(source: Source, start: int, stop: int) -> Hashes:
    blocks = source.blocks(start, min(stop, source.length or 0))
    return np.concatenate([np.empty(0, np.uint64), *(rows.hashes() for rows in blocks)])


def _continued(source: Source, start: int, shelf: Sequence[Cursor], least: int) -> Cursor | None:
    """The longest cursor whose rows are exactly those of `source` from `start`."""
    if not shelf:
        return None
    head, room = digest(_hashes(source, start, start + 1)), (source.length or 0) - start
    alike = [cursor for cursor in shelf if cursor.head == head and least <= cursor.rows <= room]
    for cursor in sorted(alike, key=lambda cursor: -cursor.rows):
        if Cursor.over(source, start, start + cursor.rows).digest == cursor.digest:
            return cursor
    return None


def _overlap(source: Source, cursor: Cursor) -> int:
    """How many of the source's first rows are a stretch of the cursor's, up to either's end."""
    old, same_file = cursor.recent.last(RECENT), source.path and source.path == cursor.path
    starts = np.flatnonzero(np.isin(old, _hashes(source, 0, 1)))
    if not len(starts):
        return 0
    new = _hashes(source, 0, len(old) - starts[0])
    for start in starts:
        shared = new[: len(old) - start]
        if np.array_equal(shared[:64], old[start : start + len(shared)][:64]):
            if len(np.unique(shared)) < (2 if same_file else EVIDENCE):
                break
            if np.array_equal(shared, old[start : start + len(shared)]):
                return len(shared)
    return 0


def _edits(source: Source, cursor: Cursor) -> list[str]:
    """Where the source differs, if it is the cursor's data with a few rows changed."""
    same_file = source.path and source.path == cursor.path
    last = cursor.recent.last(64)
    new = _hashes(source, cursor.rows - len(last), cursor.rows)
    if len(new) != len(last) or not len(last):
        return []
    kept = last[new == last]
    # Where rows repeat a lot, unrelated data agrees in most places too.
    if 2 * len(kept if same_file else np.unique(kept)) <= len(last) - bool(same_file):
        return []
    old = cursor.recent.last(RECENT)
    first = cursor.rows - len(old)
    edited = first + np.flatnonzero(_hashes(source, first, cursor.rows) != old)
    return [source.rows(at, at + 1).place(0) for at in edited[:4].tolist()] or ["an early row"]


def dump_cursors(shelf: Sequence[Cursor]) -> Tree:
    return {
        "counts": np.array([(c.rows, c.head, c.digest) for c in shelf], np.int64).reshape(-1, 3),
        "paths": [cursor.path for cursor in shelf[-DETAILED:]],
        "recent": [cursor.recent.last(RECENT) for cursor in shelf[-DETAILED:]],
    }


def restore_cursors(tree: Tree) -> tuple[Cursor, ...]:
    shelf = [Cursor(*counts) for counts in tree["counts"].tolist()]
    details = zip(tree["paths"], tree["recent"], strict=True)
    for k, (path, recent) in enumerate(details, -len(tree["paths"])):
        shelf[k] = replace(shelf[k], path=path, recent=Trail((recent,)))
    return tuple(shelf)


@dataclass(frozen=True)
class Ledger:
    """The index and the content of the latest rows."""

    keys: Trail = field(default_factory=Trail)
    hashes: Trail = field(default_factory=Trail)

    def plus(self, keys: Hashes, hashes: Hashes) -> "Ledger":
        return Ledger(self.keys.plus(keys, LEDGER), self.hashes.plus(hashes, LEDGER))

    def sift(self, source: Source) -> tuple[Ints | None, list[str]]:
        """The positions of the source's new rows (None for all), and which past rows changed."""
        if not self.keys.pieces or not source.length:
            return None, []
        old_keys, old = self.keys.last(LEDGER), self.hashes.last(LEDGER)
        scanned = [(rows.keys(), rows.hashes()) for rows in source.blocks(0, source.length)]
        keys, hashes = map(np.concatenate, zip(*scanned, strict=True))
        met = np.isin(_numbered(hashes), _numbered(old))
        # A row takes the place of an old one if the old one is gone. Where an index repeats, the
        # old one may merely be in an earlier file, so the row must also come before one that stays.
        gone = old_keys[~np.isin(_numbered(old), _numbered(hashes))]
        before_met = np.arange(len(met)) < np.max(np.flatnonzero(met), initial=0)
        unique = all(len(np.unique(k)) == len(k) for k in (keys, old_keys))
        edited = ~met & np.isin(keys, gone) & (unique | before_met)
        new = ~met & ~edited
        if len(old) == LEDGER:
            new[: met.argmax()] = False  # older than the ledger reaches
        changed = []
        for at in np.flatnonzero(edited)[:4].tolist():
            row = source.rows(at, at + 1)
            assert row.index is not None
            changed.append(f"{row.place(0)} ({source.index} {row.index[0]})")
        return np.flatnonzero(new), changed

    def dump(self) -> Tree:
        return {"keys": self.keys.last(LEDGER), "hashes": self.hashes.last(LEDGER)}

    @classmethod
    def restore(cls, tree: Tree) -> "Ledger":
        return cls().plus(tree["keys"], tree["hashes"]) if len(tree["keys"]) else cls()


def _numbered(hashes: Hashes) -> Hashes:
    """Hashes in which the second copy of a row differs from the first."""
    order = np.argsort(hashes, kind="stable")
    ranked = hashes[order]
    numbered = np.empty_like(hashes)
    numbered[order] = ranked + (np.arange(len(ranked)) - ranked.searchsorted(ranked)).astype("u8")
    return numbered
