"""A column's values as the kind that the run has settled on for it."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.streams.hashing import each
from nbonline.streams.rows import SKIP, Rows, Values, gaps, matched, name_key
from nbonline.streams.sources.base import Source
from nbonline.streams.values import to_date, to_number, to_word


def stray(name: str, value: object, expected: str) -> str:
    """What to say of a value that does not belong in its column."""
    return (
        f"column {name!r} holds {expected}, but here has {value!r}. Mend it, mark it as a gap with "
        f"missing={value!r}, start a run with categories={name!r}, {SKIP}."
    )


def as_numbers(rows: Rows, name: str, values: Values) -> Floats:
    if values.dtype.kind in "biuf":
        return values.astype(np.float64, copy=False)
    return _converted(rows, name, values, to_number, "numbers", np.float64)


def as_dates(rows: Rows, name: str, values: Values) -> Values:
    if values.dtype.kind == "M":
        return values
    return _converted(rows, name, values, to_date, "dates such as 2024-01-31", "M8[us]")


def as_words(values: Values) -> Values:
    return each(values, to_word, object)


def _converted(
    rows: Rows, name: str, values: Values, convert: Callable[[Any], Any], expected: str, dtype: Any
) -> Values:
    converted = each(values, convert, object)
    if (strays := gaps(converted)).any():
        at = strays.argmax()
        raise rows.bad(at, stray(name, values.tolist()[at], expected))
    return converted.astype(dtype)


def first_kind(name: str, values: Values, source: Source) -> tuple[int, str] | None:
    """The first row on which a new column has a value, and the kind of column that makes it."""
    for at, value in enumerate(values.tolist()):
        number = to_number(value)
        if number == number:
            surveyed = source.columns.get(name) if source.length is not None else None
            return at, surveyed.kind if surveyed else kind_of(name, value, source)
    return None


def kind_of(name: str, value: Any, source: Source) -> str:
    """A one-shot source's column is of the kind of its first value."""
    key, options = name_key(name), source.options
    for kind, named in (("text", options.text), ("category", options.categories)):
        if name in matched(named, {name, *source.columns}).values():
            return kind
    if isinstance(value, str) and key in ("id", "uuid", "guid"):
        return "id"
    if isinstance(value, bool) or str(value).lower() in ("true", "false"):
        return "flag"
    if to_number(value) is not None:
        return "number"
    return "date" if isinstance(value, datetime) or to_date(value) is not None else "category"
