"""Excel and OpenDocument workbooks: the sheet asked for, or the first to name the target."""

import logging
import re
from functools import partial

import fastexcel
import numpy as np
import polars as pl

from nbonline.core.errors import DataError
from nbonline.streams.files import header
from nbonline.streams.files.file import File
from nbonline.streams.files.table import Table
from nbonline.streams.rows import name_key
from nbonline.streams.sources.base import Options
from nbonline.streams.tables.sheet import Sheet, unique_names, unnamed

# It would print a line for each empty column.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)
_UNTYPED = (fastexcel.CalamineCellError, fastexcel.UnsupportedColumnTypeCombinationError)
"""Raised for a column with a #NAME?, or with durations among other things."""
_COLUMN = "__UNNAMED__"
"""What fastexcel calls a column, before its position among those in use."""


def open_table(file: File, options: Options) -> Table:
    try:
        with file.open() as opened:
            book = fastexcel.read_excel(opened.read())
        grids = {name: _first_rows(book, name) for name in book.sheet_names}
    except fastexcel.FastExcelError as error:
        raise DataError(
            f"{file.name} is not a whole, unlocked workbook ({_reason(error)}). Save it again, "
            "as xlsx or CSV."
        ) from None

    def merit(name: str) -> tuple[bool, bool]:
        return header.naming(grids[name], options.target) is not None, header.width(grids[name]) > 1

    named = [name for name in grids if name_key(name) == name_key(options.sheet or name)]
    if not named:
        raise DataError(f"{file.name} has no sheet {options.sheet!r}. It has {list(grids)}.")
    name = max(named, key=merit)
    if not header.width(grids[name]):
        raise DataError(f"{file.name} has no rows of data.")
    at = header.find_header(grids[name], options, file.name)
    names, dropped = unique_names(grids[name][at]), {unnamed(1), *map(name_key, options.drop)}
    unused = [k for k, column in enumerate(names) if name_key(column) in dropped]
    try:
        frame = _cells(book, name, at + 1, unused)
    except _UNTYPED as error:
        raise _unreadable(error, names, f"sheet {name!r} in {file.name}") from None
    columns = dict(zip(names, frame, strict=False))
    where = f"row {{}} of sheet {name!r} in {file.name}"
    sheet = Sheet(columns, at + 2 + np.arange(len(frame)), where, typed=False)
    remarks = [f"read from sheet {name!r}"] * (len(grids) > 1)
    return Table(file.name, partial(list, [sheet]), remarks=remarks)


def _cells(book: fastexcel.ExcelReader, name: str, skip: int, unused: list[int]) -> pl.DataFrame:
    load = partial(book.load_sheet, name, header_row=None, skip_rows=skip, schema_sample_rows=None)
    try:
        frame = pl.DataFrame(load())
    except _UNTYPED:  # any cell can be read as text, which is good enough for a dropped column
        frame = pl.DataFrame(load(dtypes={f"{_COLUMN}{k}": "string" for k in unused}))
    # In a column that also has words, numbers come as text rounded to nine places.
    words = frame.select(pl.col(pl.String))
    if mixed := [c for c in words if c.cast(pl.Float64, strict=False).count()]:
        exact = pl.DataFrame(load(dtypes="float"))
        for column in mixed:
            rounded = column.str.contains(r"^-?(0|\d+\.\d+)$") & exact[column.name].is_not_null()
            frame = frame.with_columns(exact[column.name].cast(pl.String).zip_with(rounded, column))
    return frame


def _unreadable(error: Exception, names: list[str], where: str) -> DataError:
    position = re.search(rf"{_COLUMN}(\d+)", str(error))
    name = names[int(position[1])] if position else "…"
    return DataError(
        f"Column {name!r} of {where} has cells that cannot be read ({_reason(error)}). "
        f"Mend them, or pass drop={name!r}."
    )


def _reason(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _first_rows(book: fastexcel.ExcelReader, name: str) -> header.Grid:
    cells = book.load_sheet(
        name, header_row=None, skip_rows=0, n_rows=header.SEARCHED, dtypes="string"
    )
    return pl.DataFrame(cells).fill_null("").rows()
