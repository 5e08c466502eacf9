"""A dropped column as numbers that tell its rows apart. No cell of it can fail a read."""

import polars as pl

from nbonline.streams.hashing import hash_words
from nbonline.streams.rows import Values
from nbonline.streams.tables import dates
from nbonline.streams.values import MISSING


def fingerprints(series: pl.Series) -> Values:
    """The same for a number or an ISO date, whether a frame holds it or a file spells it."""
    if series.dtype in (pl.Date, pl.Datetime):
        return series.cast(pl.Datetime("us")).to_numpy()
    if series.dtype.is_numeric():
        numbers = series.cast(pl.Float64)
        if series.dtype.is_float() or (numbers.abs() < 2**53).all():
            return numbers.to_numpy()
    if not (series.dtype.is_numeric() or series.dtype == pl.String):
        series = pl.Series(
            [None if c is None else str(c) for c in series.to_list()], dtype=pl.String
        )
    words = series.cast(pl.String).str.strip_chars().replace("", None)
    if words.drop_nulls().head(1).str.contains(r"^\d{4}-\d\d-\d\d").any():
        times = dates.parse(words, "%Y-%m-%d")
        if times.count() == words.count():
            return times.to_numpy()
    words = words.str.to_lowercase()
    numbers = words.cast(pl.Float64, strict=False)
    values = numbers.to_numpy(writable=True)
    spelled = ((numbers.abs() >= 2**53).fill_null(True) & ~words.is_in(MISSING)).fill_null(False)
    values[spelled.to_numpy()] = hash_words(words.filter(spelled).to_list()) >> 11
    return values
