"""The test of whether a stretch of rows could equal earlier ones by chance."""

from typing import Any

import numpy as np

from nbonline.core.arrays import Floats, Ints
from nbonline.core.checksum import Hashes
from nbonline.streams.hashing import as_floats
from nbonline.streams.rows import Rows
from nbonline.streams.sources.base import Source

TELLING = 6
"""So many dates, IDs or fine numbers are too particular for chance, where rows seldom repeat."""
TURNS = 300
"""So many cells that the two above them do not foretell make a stretch too long for chance."""


def seldom_repeat(hashes: Hashes) -> bool:
    """Whether fewer than a tenth of these rows are copies of another."""
    return len(np.unique(hashes)) > 0.9 * len(hashes)


def beyond_chance(source: Source, positions: Ints, varied: bool) -> bool:
    """Whether these rows are too long or, if rows are `varied`, too particular a stretch."""
    for count in 16, 2**8, 2**12, 2**16:  # the first few rows nearly always decide
        cells, dated = _cells(source.gather(positions[: min(count, source.block_rows)]), source)
        if _turns(cells) >= TURNS or (varied and _telling(cells, dated) >= TELLING):
            return True
        if count >= len(positions):
            break
    return False


def _turns(cells: Floats) -> int:
    """A column that stands still, or counts on as the hours of any day do, has none."""
    steps = np.diff(cells, axis=0)
    return int(np.count_nonzero(~np.isclose(steps[1:], steps[:-1], 1e-6, 0)))


def _telling(cells: Floats, dated: bool) -> int:
    """Different rows with a date, and different values that are not whole numbers below 100."""
    different = len({row.tobytes() for row in cells})
    varying = cells[:, (cells != cells[0]).any(axis=0)]
    fine = np.unique(varying[(varying % 1 != 0) | (np.abs(varying) >= 100)])
    return max(len(fine), different * dated)


def _cells(rows: Rows, source: Source) -> tuple[Floats, bool]:
    """All of the rows' columns as numbers, and whether one of them holds dates."""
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
