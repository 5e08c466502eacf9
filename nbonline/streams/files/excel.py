"""Excel and OpenDocument workbooks: the first sheet that names the target."""

import logging
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from nbonline.core.errors import DataError
from nbonline.streams.files import header
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.tables.reader import table_source
from nbonline.streams.tables.sheet import Sheet, unique_names

# It would print a line for each empty column.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)


def open_source(path: Path, options: Options) -> Source:
    try:
        book = fastexcel.read_excel(path.read_bytes())
        grids = {name: _first_rows(book, name) for name in book.sheet_names}
    except fastexcel.FastExcelError:
        raise DataError(
            f"{path.name} is not a whole, unlocked workbook. If it is a zip archive, unpack it."
        ) from None

    def merit(name: str) -> tuple[bool, bool]:
        return header.naming(grids[name], options.target) is not None, header.width(grids[name]) > 1

    name = max(grids, key=merit)
    if not header.width(grids[name]):
        raise DataError(f"{path.name} has no rows of data.")
    at = header.find_header(grids[name], options, path.name)
    cells = book.load_sheet(name, header_row=None, skip_rows=at + 1, schema_sample_rows=None)
    frame = pl.DataFrame(cells)
    columns = dict(zip(unique_names(grids[name][at]), frame, strict=False))
    where = f"row {{}} of sheet {name!r} in {path.name}"
    sheet = Sheet(columns, at + 2 + np.arange(len(frame)), where, typed=False)
    source = table_source(lambda: [sheet], options)
    source.remarks = [*source.remarks, *[f"read from sheet {name!r}"] * (len(grids) > 1)]
    return source


def _first_rows(book: fastexcel.ExcelReader, name: str) -> header.Grid:
    cells = book.load_sheet(
        name, header_row=None, skip_rows=0, n_rows=header.SEARCHED, dtypes="string"
    )
    return pl.DataFrame(cells).fill_null("").rows()
