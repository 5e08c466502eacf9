"""Parquet."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import polars as pl

from nbonline.core.errors import DataError
from nbonline.streams import limits
from nbonline.streams.files.file import File
from nbonline.streams.files.table import Table
from nbonline.streams.sources.base import Options
from nbonline.streams.tables.sheet import Sheet, from_frame

_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"


def open_table(file: File, options: Options) -> Table:
    return Table(file.name, partial(_sheets, file), _declared_categories(file))


def _declared_categories(file: File) -> list[str]:
    """Parquet keeps categories of text only. Of others, pandas leaves a note in the metadata."""
    with _reading(file):
        source = file.whole()
        empty = pl.scan_parquet(source, glob=False).clear().collect()
        notes = json.loads(pl.read_parquet_metadata(source).get("pandas", "{}")).get("columns", [])
        noted = {n.get("field_name") for n in notes if n.get("pandas_type") == "categorical"}
        return [
            name
            for name, one in from_frame(empty).items()
            if one.dtype in (pl.Categorical, pl.Enum)
            or (one.name in noted and one.dtype != pl.Boolean)
        ]


def _sheets(file: File) -> Iterator[Sheet]:
    with _reading(file):
        table = pl.scan_parquet(file.whole(), glob=False)
        rows = table.select(pl.len()).collect().item()
        # Large slices, since each decodes the whole of the row groups that it touches.
        size = max(1, limits.PIECE_BYTES // len(table.collect_schema()))
    for start in range(0, rows, size):
        with _reading(file):
            frame = table.slice(start, size).collect()
            columns = {name: _in_utc(one) for name, one in from_frame(frame).items()}
        yield Sheet(columns, start + np.arange(len(frame)), f"row {{+}} of {file.name}")


def _in_utc(series: pl.Series) -> pl.Series:
    """Times are stored in UTC, so it is enough to forget their zone."""
    kind = series.dtype
    return series.cast(pl.Datetime(kind.time_unit)) if isinstance(kind, pl.Datetime) else series


@contextmanager
def _reading(file: File) -> Iterator[None]:
    """Polars panics at a zone such as +05:30, and only its environment can tell it not to."""
    ours = _ANY_ZONE not in os.environ
    os.environ.setdefault(_ANY_ZONE, "1")
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise DataError(
            f"{file.name} is cut off or damaged, or has a type that Polars cannot read "
            f"({error}). If pandas opens it, pass that frame to Stream()."
        ) from None
    finally:
        if ours:
            os.environ.pop(_ANY_ZONE, None)
