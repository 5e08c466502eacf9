"""Parquet."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from nbonline.core.errors import DataError
from nbonline.streams import limits
from nbonline.streams.files.file import File
from nbonline.streams.files.table import Table
from nbonline.streams.sources.base import Options
from nbonline.streams.tables.sheet import Sheet, from_frame


def open_table(file: File, options: Options) -> Table:
    return Table(file.name, partial(_sheets, file))


def _sheets(file: File) -> Iterator[Sheet]:
    try:
        table = pl.scan_parquet(file.whole(), glob=False)
        rows = table.select(pl.len()).collect().item()
        # Large slices, since each decodes the whole of the row groups that it touches.
        size = max(1, limits.PIECE_BYTES // len(table.collect_schema()))
        for start in range(0, rows, size):
            frame = table.slice(start, size).collect()
            places = start + np.arange(len(frame))
            yield Sheet(from_frame(frame), places, f"row {{+}} of {file.name}")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise DataError(
            f"{file.name} is cut off or damaged, or has a type that Polars cannot read "
            f"({error}). If pandas opens it, pass that frame to Stream()."
        ) from None
