"""A batch of a table's cells, before anyone has decided what they mean."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from nbonline.core.arrays import Ints
from nbonline.core.errors import DataError
from nbonline.core.names import numbered_apart
from nbonline.streams.values import are_numbers, columns_of, has_lists, plain


@dataclass(frozen=True)
class Sheet:
    columns: Mapping[str, pl.Series]
    places: Ints
    where: str = "row {+} (position {})"
    faults: Mapping[int, str] = field(default_factory=dict)
    """What is wrong with a row, by its position."""
    typed: bool = True
    """False for a text file or spreadsheet, which may hold titles, totals and blank rows."""
    decimal: str | None = "."
    """How to read 1.234 when nothing else in the table tells; None if that is unsafe."""


def unique_names(names: Iterable[Any]) -> list[str]:
    """Column names with their padding gone, and no two alike."""
    tidy = (" ".join(str(name).split()) for name in names)
    return numbered_apart(name or unnamed(position) for position, name in enumerate(tidy, 1))


def unnamed(position: int) -> str:
    return f"(column {position})"


def series_of(values: Sequence[Any]) -> pl.Series:
    """Python values as a column of one type, or else of text."""
    if has_lists(values):
        return pl.Series(list(values), dtype=pl.Object)
    items = values if are_numbers(values) else [plain(value) for value in values]
    types = set(map(type, items)) - {type(None)}
    if types == {int, float}:
        return pl.Series(items, dtype=pl.Float64, strict=False)
    if len(types) == 1:
        return pl.Series(items)
    return pl.Series([None if item is None else str(item) for item in items], dtype=pl.String)


def from_records(records: Sequence[Mapping[Any, Any]]) -> dict[str, pl.Series]:
    return {name: series_of(values) for name, values in columns_of(records).items()}


def from_frame(frame: Any) -> dict[str, pl.Series]:
    """The columns of a dict of columns, a record array, or any data frame that narwhals knows."""
    if isinstance(frame, np.ndarray):
        frame = {name: frame[name] for name in frame.dtype.names or ()}
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        while structs := [name for name, kind in frame.schema.items() if kind == pl.Struct]:
            frame = frame.unnest(structs, separator=".")
        columns = frame.to_dict()
    elif isinstance(frame, Mapping):
        columns = {name: from_values(values, name) for name, values in frame.items()}
    else:
        columns = _through_narwhals(frame)
    if len({len(series) for series in columns.values()}) > 1:
        raise DataError("The columns differ in length. Give each one value per row.")
    return dict(zip(unique_names(columns), columns.values(), strict=True))


def from_values(values: Any, name: str) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if isinstance(values, list | tuple) and has_lists(values) and np.size(values[0]) != 1:
        return series_of(values)
    # A copy, since the user may refill a frame while the run still needs its rows.
    array = np.array(values, object if isinstance(values, list | tuple) else None)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise DataError(f"{name!r} has shape {array.shape}. Give one value per row.")
    if array.dtype.kind in "mM":
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    return pl.Series(array) if array.dtype.kind in "biuf" else series_of(array.tolist())


def declared_categories(frame: Any, columns: Mapping[str, pl.Series]) -> list[str]:
    """The columns that a data frame holds as categories."""
    if isinstance(frame, list | Mapping | np.ndarray | pl.DataFrame | pl.LazyFrame):
        return [name for name, one in columns.items() if one.dtype in (pl.Categorical, pl.Enum)]
    import narwhals as nw

    kinds = nw.from_native(frame).collect_schema().dtypes()
    declared = (kind in (nw.Categorical, nw.Enum) for kind in kinds)
    pairs = zip(columns.items(), declared, strict=True)
    return [name for (name, series), is_so in pairs if is_so and series.dtype != pl.Boolean]


def _through_narwhals(native: Any) -> dict[str, pl.Series]:
    import narwhals as nw

    try:
        frame = nw.from_native(native).lazy().collect()
    except (TypeError, nw.exceptions.DuplicateError) as error:
        raise DataError(f"This table cannot be read: {error}") from None
    columns = {}
    # Column by column, since a whole pandas frame converts only if pyarrow is installed.
    for series in frame.iter_columns():
        quick = series.dtype.is_numeric() or series.dtype.is_temporal()
        # NumPy has no gap among whole numbers, and as floats long IDs would lose digits.
        quick = quick and not (series.dtype.is_integer() and series.null_count())
        column = from_values(series.to_numpy() if quick else series.to_list(), series.name)
        if series.dtype in (nw.Categorical, nw.Enum) and column.dtype == pl.String:
            column = column.cast(pl.Categorical)
        columns[series.name] = column
    return columns
