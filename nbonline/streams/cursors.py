"""Which rows a run has met, so that none is learned twice by accident.

Data is known by its content. A cursor says how far the run got in one sequence of rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nbonline.core.arrays import Tree
from nbonline.core.checksum import Hashes
from nbonline.streams.hashing import digest, numbered, repeats
from nbonline.streams.sources.base import Source

CURSORS = 10_000
"""The data sets that a run recognises when they come again."""
DETAILED = 8
RECENT = 2**16
"""Of the last few data sets, this many rows are remembered one by one."""
EVIDENCE = 8
"""Fewer different rows than this can agree by chance."""


@dataclass(frozen=True)
class Trail:
    """The latest hashes of a sequence, cheap to extend and to share."""

    pieces: tuple[Hashes, ...] = ()

    def plus(self, hashes: Hashes, keep: int) -> "Trail":
        longer = Trail((*self.pieces, hashes) if len(hashes) < keep else (hashes[-keep:].copy(),))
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
    # The source may join up data that came in parts. Each part counts once, or epochs would not.
    unused = [cursor for cursor in shelf if cursor is not same]
    while part := _next_part(source, start, unused):
        start, unused = start + part[1], [cursor for cursor in unused if cursor is not part[0]]
    for cursor in unused[-DETAILED:]:
        if (end := _edited_end(source, cursor)) > start:
            same, start, changed = cursor, end, _edits(source, cursor, end)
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


def _next_part(source: Source, start: int, shelf: Sequence[Cursor]) -> tuple[Cursor, int] | None:
    """The cursor that has met most of the source's rows from `start` on, and how many."""
    parts = [(cursor, _overlap(source, start, cursor)) for cursor in shelf[-DETAILED:]]
    if start and (whole := _continued(source, start, shelf, EVIDENCE)):
        parts.append((whole, whole.rows))
    return max((part for part in parts if part[1]), key=lambda part: part[1], default=None)


def _overlap(source: Source, first: int, cursor: Cursor) -> int:
    """How many of the source's rows from `first` are a stretch of the cursor's, to either's end."""
    old, same_file = cursor.recent.last(RECENT), source.path and source.path == cursor.path
    starts = np.flatnonzero(np.isin(old, _hashes(source, first, first + 1)))
    if not len(starts):
        return 0
    new = _hashes(source, first, first + len(old) - starts[0])
    for start in starts:
        shared = new[: len(old) - start]
        if np.array_equal(shared[:64], old[start : start + len(shared)][:64]):
            # Where no row ever repeats, even one that does is no accident.
            telling = (same_file or len(old) >= 100) and len(np.unique(old)) == len(old)
            if not telling and len(np.unique(shared)) < EVIDENCE:
                break
            if np.array_equal(shared, old[start : start + len(shared)]):
                return len(shared)
    return 0


def _edited_end(source: Source, cursor: Cursor) -> int:
    """Where the cursor's rows end in the source, if it is those with a few changes; else 0."""
    same_file, last = bool(source.path and source.path == cursor.path), cursor.recent.last(64)
    # Where rows repeat a lot, unrelated data agrees in most places too.
    enough = len(last) / 2 if same_file else max(len(last) / 2, EVIDENCE)
    there = _hashes(source, cursor.rows - len(last), cursor.rows)
    kept = last[there == last] if len(there) == len(last) else last[:0]
    in_place = len(kept) >= enough > 0 if same_file else len(np.unique(kept)) > enough
    settled = in_place and there[-1] == last[-1]
    if not settled and len(last) and (same_file or digest(_hashes(source, 0, 1)) == cursor.head):
        # Rows may have been put in or taken out, so look for the last few elsewhere.
        new = _hashes(source, 0, source.length or 0)
        varied = repeats(new) < 0.1
        for back, anchor in enumerate(last[:-4:-1], 1):
            ends = np.flatnonzero(new[: len(new) + 1 - back] == anchor) + back
            for end in ends[np.argsort(np.abs(ends - cursor.rows))[:20]].tolist():
                near = new[max(0, end - 2 * len(last)) : end]
                # Rows that repeat a lot turn up anywhere, so those must also be in order.
                in_order = varied or np.array_equal(near[-32:], last[-32:])
                if in_order and len(np.intersect1d(near, last)) > enough:
                    return int(end)
    return cursor.rows if in_place else 0


def _edits(source: Source, cursor: Cursor, end: int) -> list[str]:
    """The first few places before `end` where the source differs from what was learned."""
    old = cursor.recent.last(RECENT)
    first = 0 if len(old) == cursor.rows else max(0, end - len(old))
    new = _hashes(source, first, end)
    edited = np.flatnonzero(~np.isin(numbered(new), numbered(old)))
    if not len(edited):  # rows were only taken out or moved
        shared = min(len(new), len(old))
        edited = np.flatnonzero(new[:shared] != old[:shared])[:1]
    places = [source.rows(at, at + 1).place(0) for at in (first + edited[:4]).tolist()]
    return places or ["an earlier row"]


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
