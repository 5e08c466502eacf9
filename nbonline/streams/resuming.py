"""Which rows of a finite source are new to a run.

With an index, the ledger decides. Without one, cursors find a sequence that has grown; for a table,
the ledger then finds rows that were put in, taken out or moved.
"""

from typing import NamedTuple

import numpy as np

from nbonline.streams import cursors, ledger
from nbonline.streams.cursors import Cursor
from nbonline.streams.ledger import Ledger, Mask, Match
from nbonline.streams.sources.arranged import selected
from nbonline.streams.sources.base import Source

_NONE = np.empty(0, np.uint64)


class Resumed(NamedTuple):
    source: Source
    """All of it, or only its new rows."""
    cursor: Cursor | None
    """Where to go on in `source`; None for its start, with the ledger alone keeping count."""
    shelf: tuple[Cursor, ...]
    changed: list[str]
    """The first few places where learned rows have changed."""


def in_ledger(source: Source) -> bool:
    """Whether its rows are remembered one by one."""
    return source.length is not None and (source.index is not None or source.names is None)


def resume(source: Source, shelf: tuple[Cursor, ...], book: Ledger) -> Resumed:
    if source.index is not None and source.epochs == 1:
        return _by_index(source, shelf, book)
    found = Resumed(source, *cursors.resume(source, shelf))
    if not (book and in_ledger(source) and 0 < (source.length or 0) <= ledger.LEDGER):
        return found
    assert found.cursor is not None
    start = found.cursor.rows
    if not found.changed and not (rest := _match(source, book, start)).met.any():
        last = shelf[-1] if shelf else Cursor()
        if start or not (source.path and last.path == source.path and rest.same_labels(last.rows)):
            return found
        # The same file saved with other digits, or with a column reworked.
        cursor = Cursor.over(source, 0, min(last.rows, source.length or 0))
        return Resumed(source, cursor, shelf[:-1], ["every row"])
    match = _match(source, book, 0)
    if not match.telling(source.epochs):
        return found
    edited = match.edited_in_place(start)
    new = ~match.met & ~edited
    changed = _places(source, edited) or (found.changed if match.has_holes else [])
    if new[start:].all() and not new[:start].any():
        return found._replace(changed=changed)
    return Resumed(selected(source, np.flatnonzero(new)), Cursor(), shelf, changed)


def _by_index(source: Source, shelf: tuple[Cursor, ...], book: Ledger) -> Resumed:
    if not book or not source.length:
        return Resumed(source, None, shelf, [])
    match = _match(source, book, 0)
    edited = match.edited_by_index()
    new = ~match.met & ~edited
    if match.full:
        new[: match.met.argmax()] = False  # older than the ledger reaches
    return Resumed(selected(source, np.flatnonzero(new)), None, shelf, _places(source, edited))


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
