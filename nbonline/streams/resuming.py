"""Which rows of a finite source are new to a run.

With an index, the ledger decides. Without one, cursors find a sequence that has grown; for a table,
the ledger then finds rows that were put in, taken out or moved.
"""

from typing import NamedTuple

import numpy as np

from nbonline.streams import cursors
from nbonline.streams.cursors import Cursor
from nbonline.streams.ledger import LEDGER, Ledger, Mask, Match
from nbonline.streams.sources.arranged import selected
from nbonline.streams.sources.base import Source

_NONE = np.empty(0, np.uint64)


class Resumed(NamedTuple):
    source: Source
    """All of it, or only its new rows."""
    cursor: Cursor | None
    """Where to go on in `source`; None for its start, with the ledger alone keeping count."""
    shelf: tuple[Cursor, ...]
    ledger: Ledger
    changed: list[str]
    """The first few places where learned rows have changed."""


def in_ledger(source: Source) -> bool:
    """Whether its rows are remembered one by one."""
    return source.length is not None and (source.index is not None or source.names is None)


def resume(source: Source, shelf: tuple[Cursor, ...], book: Ledger) -> Resumed:
    if source.index is not None and source.epochs == 1:
        return _by_index(source, shelf, book)
    cursor, others, changed = cursors.resume(source, shelf)
    found = Resumed(source, cursor, others, book, changed)
    start, length = cursor.rows, source.length
    if not (book and in_ledger(source) and length and length <= LEDGER):
        return found
    latest = shelf[-1].rows if shelf and source.path and shelf[-1].path == source.path else 0
    first = 0 if changed else start  # rows that the cursor vouches for may not need a look
    match = _match(source, book, first)
    if first and not match.met.any():
        return found
    match = _match(source, book, 0) if first else match
    if not match.telling(source.epochs, same_file=bool(latest)):
        if start or not latest or not match.same_labels(latest):
            return found
        # The same file saved with other digits, or with a column reworked.
        known, rows = min(latest, len(match.old), length), np.arange(length)
        book = match.revised(np.where(rows < known, len(match.old) - known + rows, -1))
        return Resumed(source, Cursor.over(source, 0, known), shelf[:-1], book, ["every row"])
    places = match.replacing(length if latest else start, latest)
    new, book = ~match.met & (places < 0), match.revised(places)
    changed = _places(source, places >= 0) or (changed if match.has_holes else [])
    if new[start:].all() and not new[:start].any():
        return Resumed(source, cursor, others, book, changed)
    source = selected(source, np.flatnonzero(new))
    return Resumed(source, Cursor(path=source.path), shelf, book, changed)


def _by_index(source: Source, shelf: tuple[Cursor, ...], book: Ledger) -> Resumed:
    if not book or not source.length:
        return Resumed(source, None, shelf, book, [])
    match = _match(source, book, 0)
    edited = match.edited_by_index()
    new = ~match.met & ~edited
    new[match.forgotten] = False
    changed = _places(source, edited)
    return Resumed(selected(source, np.flatnonzero(new)), None, shelf, book, changed)


def _match(source: Source, book: Ledger, start: int) -> Match:
    scanned = [(rows.keys(), rows.hashes()) for rows in source.blocks(start, source.length or 0)]
    return book.beside(*map(np.concatenate, zip(*scanned, (_NONE, _NONE), strict=True)))


def _places(source: Source, edited: Mask) -> list[str]:
    places = []
    for at in np.flatnonzero(edited)[:4].tolist():
        row = source.rows(at, at + 1)
        stamp = "" if row.index is None else f" ({source.index} {row.index[0]})"
        places.append(row.place(0) + stamp.replace("T00:00:00.000000", ""))
    return places
