"""Parquet."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from nbonline.core.errors import DataError
from nbonline.streams import limits
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.tables.reader import table_source
from nbonline.streams.tables.sheet import Sheet, from_frame


def open_source(path: Path, options: Options) -> Source:
    return table_source(partial(_sheets, path), options)


def _sheets(path: Path) -> Iterator[Sheet]:
    try:
        table = pl.scan_parquet(path, glob=False)
        rows = table.select(pl.len()).collect().item()
        # Large slices, since each decodes the whole of the row groups that it touches.
        size = max(1, limits.PIECE_BYTES // len(table.collect_schema()))
        for start in range(0, rows, size):
            frame = table.slice(start, size).collect()
            places = start + np.arange(len(frame))
            yield Sheet(from_frame(frame), places, f"row {{+}} of {path.name}")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise DataError(
            f"{path.name} is cut off or damaged, or has a type that Polars cannot read "
            f"({error}). If pandas opens it, pass that frame to Stream()."
        ) from None
