"""The test of whether a stretch of rows could equal earlier ones by chance."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nbonline.core.arrays import Floats, Ints
from nbonline.core.checksum import ODD, Hashes
from nbonline.streams.hashing import as_floats
from nbonline.streams.rows import Rows
from nbonline.streams.sources.base import Source

TELLING = 6
"""So many dated rows, IDs or fine numbers are too particular for chance."""
TURNS = 300
"""So many cells that the two above them do not foretell make a stretch too long for chance."""


def seldom_repeat(hashes: Hashes, together: int = 1) -> bool:
    """Whether under a tenth of these rows, or of their runs of so many, are copies of another."""
    if together > 1 and len(hashes) >= together:
        factors = np.asarray(np.cumprod(np.full(together, ODD)), np.uint64)
        hashes = np.asarray(sliding_window_view(hashes, together) @ factors, np.uint64)
    return len(np.unique(hashes)) > 0.9 * len(hashes)


def beyond_chance(source: Source, positions: Ints, learned: Hashes, variant: bool = False) -> bool:
    """Whether these rows cannot equal earlier ones by chance, given a sample of those `learned`.

    In a `variant`, most later rows are the same too, so this may be another day's list of the same
    sites or hours. Then only dates or labels can tell.
    """
    varied = seldom_repeat(learned)
    for count in 16, 2**8, 2**12, 2**16:  # the first few rows nearly always decide
        rows = source.gather(positions[: min(count, source.block_rows)])
        cells, dated = _cells(rows, source)
        if varied and dated and len({row.tobytes() for row in cells}) >= TELLING:
            return True
        if varied and not variant and _fine_values(cells) >= TELLING:
            return True
        if _turns(cells) >= TURNS and (
            (rows.y is not None and _turns(cells[:, -1]) >= TURNS / 10)
            or (not variant and seldom_repeat(learned, together=16))
        ):
            return True
        if count >= len(positions):
            break
    return False


def _turns(cells: Floats) -> int:
    """A column that stands still, or counts on as the hours of any day do, has none."""
    steps = np.diff(cells, axis=0)
    return int(np.count_nonzero(~np.isclose(steps[1:], steps[:-1], 1e-6, 0)))


def _fine_values(cells: Floats) -> int:
    """How many different values the columns that vary have, less whole numbers below 100."""
    varying = cells[:, (cells != cells[0]).any(axis=0)]
    return len(np.unique(varying[(varying % 1 != 0) | (np.abs(varying) >= 100)]))


def _cells(rows: Rows, source: Source) -> tuple[Floats, bool]:
    """All of the rows' columns as numbers, the label last, and whether one of them holds dates."""
    columns, blocks = dict(rows.dropped or {}), list[Any]()
    for X in rows.x, rows.partner:
        if isinstance(X, dict):
            columns |= X
        elif X is not None:
            blocks.append(X if isinstance(X, np.ndarray) else X[:, np.unique(X.indices)].toarray())
    kinds = {name: source.columns[name].kind for name in columns.keys() & source.columns.keys()}
    for name, values in columns.items():
        coarse = kinds.get(name) in ("category", "time")
        blocks.append(_codes(as_floats(values)) if coarse else as_floats(values))
    if rows.y is not None:
        blocks.append(_codes(as_floats(rows.y)) if rows.y.dtype.kind in "OU" else rows.y)
    dated = any(v.dtype.kind == "M" and kinds.get(name) != "time" for name, v in columns.items())
    return np.nan_to_num(np.column_stack([np.zeros(len(rows)), *blocks])), dated


def _codes(values: Floats) -> Ints:
    """Small numbers in place of categories, which tell no more than those would."""
    return np.unique(values, return_inverse=True)[1] % 100
