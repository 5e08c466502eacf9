"""Finding the header among a file's first rows."""

from collections.abc import Sequence
from statistics import median_high

from nbonline.core.errors import DataError
from nbonline.streams.rows import name_key
from nbonline.streams.sources.base import Options
from nbonline.streams.tables.reader import find_column
from nbonline.streams.values import to_number

Grid = Sequence[Sequence[str]]
SEARCHED = 200
"""The header is among this many rows."""


def filled(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def width(rows: Grid) -> int:
    """How many cells a typical row fills."""
    return median_high([count for row in rows if (count := filled(row))] or [0])


def naming(rows: Grid, target: str | None) -> int | None:
    """The fullest row that names the target, if any does."""
    named = [k for k, row in enumerate(rows) if target and name_key(target) in map(name_key, row)]
    return max(named, key=lambda k: filled(rows[k]), default=None)


def find_header(rows: Grid, options: Options, file: str) -> int:
    """The header's position: the row that names the target, or else the first full one."""
    if (at := naming(rows, options.target)) is not None:
        return at
    typical = width(rows)
    at = next(
        k
        for k, row in enumerate(rows)
        if filled(row) + (not row or not row[0]) >= typical and filled(row)
    )
    numbers = sum(to_number(cell) is not None for cell in rows[at] if cell.strip())
    if 2 * numbers > filled(rows[at]):
        raise DataError(
            f"{file} seems to have no header, as it begins with numbers. "
            f"Name its {len(rows[at])} columns with features=[...]."
        )
    if options.target is not None:
        try:
            find_column(options.target, [cell.strip() for cell in rows[at]], "target")
        except DataError as error:
            raise DataError(f"In {file}, {error}") from None
    return at
