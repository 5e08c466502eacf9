"""The cells of an ARFF attribute as the type that it declares."""

from datetime import datetime

import polars as pl

from nbonline.core.errors import DataError
from nbonline.streams.files.arff_header import Attribute
from nbonline.streams.files.java_dates import strptime_format
from nbonline.streams.values import plain


def as_numbers(cells: pl.Series) -> pl.Series:
    """Null where a cell is no number. Whole numbers stay whole, as labels and IDs should."""
    numbers = cells.cast(pl.Float64, strict=False)
    whole = cells.str.replace(r"\.0*$", "").cast(pl.Int64, strict=False)
    return whole if whole.count() == numbers.count() else numbers


def as_dates(cells: pl.Series, style: str | None) -> pl.Series:
    """In UTC, and null where a cell is not in this format. With none, they are ISO dates."""
    moments = {cell: _moment(cell, style) for cell in cells.drop_nulls().unique()}
    dates = pl.Series([moments.get(cell) for cell in cells], dtype=pl.Datetime("us"))
    dated = style is None or any(f"%{field}" in style for field in "YymbBdj")
    return dates if dated else dates.dt.time()


def date_format(attribute: Attribute, file: str) -> str | None:
    try:
        return strptime_format(attribute.detail) or None
    except ValueError as error:
        raise DataError(
            f"Line {attribute.line} of {file}: {error}. Declare the attribute a string, or pass "
            f"drop={attribute.name!r}."
        ) from None


def _moment(cell: str, style: str | None) -> datetime | None:
    try:
        found = datetime.strptime(cell, style) if style else datetime.fromisoformat(cell)
    except ValueError:
        return datetime(1970, 1, 1) if cell == "0" else None  # what a sparse row leaves out
    moment: datetime = plain(found)
    return moment
