"""Excel and OpenDocument workbooks: the sheet asked for, or the first to name the target."""

import logging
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
from nbonline.streams.tables.sheet import Sheet, unique_names

# It would print a line for each empty column.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)


def open_table(file: File, options: Options) -> Table:
    try:
        with file.open() as opened:
            book = fastexcel.read_excel(opened.read())
        grids = {name: _first_rows(book, name) for name in book.sheet_names}
    except fastexcel.FastExcelError:
        raise DataError(
            f"{file.name} is not a whole, unlocked workbook. If it is a zip archive, unpack it."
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
    frame = _cells(book, name, at + 1)
    columns = dict(zip(unique_names(grids[name][at]), frame, strict=False))
    where = f"row {{}} of sheet {name!r} in {file.name}"
    sheet = Sheet(columns, at + 2 + np.arange(len(frame)), where, typed=False)
    remarks = [f"read from sheet {name!r}"] * (len(grids) > 1)
    return Table(file.name, partial(list, [sheet]), remarks=remarks)


def _cells(book: fastexcel.ExcelReader, name: str, skip: int) -> pl.DataFrame:
    load = partial(book.load_sheet, name, header_row=None, skip_rows=skip, schema_sample_rows=None)
    frame = pl.DataFrame(load())
    # In a column that also has words, numbers come as text rounded to nine places.
    words = frame.select(pl.col(pl.String))
    if mixed := [c for c in words if c.cast(pl.Float64, strict=False).count()]:
        exact = pl.DataFrame(load(dtypes={column.name: "float" for column in mixed}))
        for column in mixed:
            rounded = column.str.contains(r"^-?(0|\d+\.\d+)$") & exact[column.name].is_not_null()
            frame = frame.with_columns(exact[column.name].cast(pl.String).zip_with(rounded, column))
    return frame


def _first_rows(book: fastexcel.ExcelReader, name: str) -> header.Grid:
    cells = book.load_sheet(
        name, header_row=None, skip_rows=0, n_rows=header.SEARCHED, dtypes="string"
    )
    return pl.DataFrame(cells).fill_null("").rows()
