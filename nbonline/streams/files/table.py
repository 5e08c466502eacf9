"""What a format makes of one file, and the tables of several files as one source."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from nbonline.core.errors import DataError
from nbonline.streams.rows import name_key
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.tables.reader import table_source
from nbonline.streams.tables.sheet import Sheet, unnamed

_ID_SAMPLE = 100_000
"""How many rows are looked at to see whether a column's words repeat."""


@dataclass(frozen=True)
class Table:
    name: str
    """The file's."""
    sheets: Callable[[], Iterable[Sheet]]
    categories: Sequence[str] = ()
    """The columns that the file declares to be categories."""
    dates: str | None = None
    """The format that it declares for dates."""
    literal: bool = False
    """Whether the format has a mark of its own for a gap, so that words such as NA are values."""
    records: bool = False
    """Whether each row names its own columns."""
    remarks: Sequence[str] = ()


def source_of(tables: list[Table], options: Options) -> Source:
    """The rows of these tables, which are of one format, in turn."""
    first, sheets = tables[0], partial(_sheets, tables, options.target)
    categories = (*options.categories, *first.categories)
    options = replace(options, categories=categories, literal=first.literal)
    source = table_source(sheets, options, first.records)
    if len(tables) > 1 and (more := _recurring_ids(tables, source)):
        options = replace(options, categories=(*categories, *more))
        source = table_source(sheets, options, first.records)
    source.options = replace(source.options, dates=source.options.dates or first.dates)
    remarks = dict.fromkeys(remark for table in tables for remark in table.remarks)
    source.remarks = [*source.remarks, *remarks]
    return source


def _sheets(tables: list[Table], target: str | None) -> Iterator[Sheet]:
    first: tuple[Table, dict[str, str]] | None = None
    for table in tables:
        for position, sheet in enumerate(table.sheets()):
            if len(tables) > 1 and position == 0 and len(sheet.places):
                first = first or (table, _names(sheet))
                _compare(*first, table, _names(sheet), target)
            yield sheet


def _names(sheet: Sheet) -> dict[str, str]:
    """Its columns by key, less row numbers and the empty ones that trailing separators make."""
    return {
        name_key(name): name
        for position, (name, cells) in enumerate(sheet.columns.items(), 1)
        if name != unnamed(position) or (position > 1 and (cells.cast(pl.String) != "").any())
    }


def _compare(
    first: Table, expected: dict[str, str], table: Table, found: dict[str, str], target: str | None
) -> None:
    if table.records and (expected.keys() & found.keys()) - {name_key(target)}:
        return  # keys may come and go between files, as they may between lines
    lacks = [name for key, name in expected.items() if key not in found]
    adds = [name for key, name in found.items() if key not in expected]
    changes = [f"{how} {names[:10]}" for how, names in (("lacks", lacks), ("adds", adds)) if names]
    if changes:
        raise DataError(
            f"{table.name} has other columns than {first.name}: it {' and '.join(changes)}. "
            "Mend its header, or leave the file out."
        )


def _recurring_ids(tables: list[Table], source: Source) -> list[str]:
    """The columns that passed for IDs in the first file, but whose words recur in the others.

    Daily files with one row for each shop are such.
    """
    ids = {name_key(name): name for name, column in source.columns.items() if column.kind == "id"}
    seen: dict[str, Counter[str]] = {key: Counter() for key in ids}
    for sheet in _sheets(tables, source.target) if ids else ():
        for name, cells in sheet.columns.items():
            if name_key(name) in seen:
                seen[name_key(name)].update(filter(None, cells.head(_ID_SAMPLE)))
        if max(words.total() for words in seen.values()) >= _ID_SAMPLE:
            break
    return [ids[key] for key, words in seen.items() if 2 * len(words) <= words.total()]
