"""Which source a piece of data needs."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from typing import Any

import numpy as np

from nbonline.core.errors import DataError
from nbonline.streams.sources.arrays import ArraySource, as_matrix, feature_names, is_sparse
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.sources.iterables import IterableSource, Tap, is_pair, snapshot


def is_table(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    marks = ("collect_schema", "columns", "__narwhals_dataframe__", "__narwhals_lazyframe__")
    return isinstance(data, Mapping) or any(hasattr(data, mark) for mark in marks)


def open_source(data: Any, y: Any, options: Options) -> Source:
    if isinstance(data, str | os.PathLike):
        raise DataError(
            f"Stream takes data, not a path. Use read({os.fspath(data)!r}, target=...)."
        )
    if y is not None and options.target is not None:
        raise DataError("Give the labels either as y or as target=, not both.")
    if is_table(data):
        return _table(data, (y if not isinstance(y, str) else None), _named(y, options))
    if not (is_sparse(data) or hasattr(data, "__array__")):
        if not isinstance(data, Iterable):
            raise DataError(f"A {type(data).__name__} is not data. Pass arrays, a table or rows.")
        if isinstance(data, Iterator) or not isinstance(data, Sized):
            if y is not None:
                raise DataError("A generator brings its own labels. Yield (x, y) pairs.")
            return IterableSource(Tap.on(data), options)
        data, y = _unzipped(data, y)
        if isinstance(data[0], Mapping):
            return _table(data, y, options)
    if options.prepare and not is_sparse(data):
        X = as_matrix(data)
        names = feature_names(options.features, X.shape[1])
        return _table(dict(zip(names, X.T, strict=True)), y, options)
    return ArraySource(data, y, options)


def _named(y: Any, options: Options) -> Options:
    return replace(options, target=y) if isinstance(y, str) else options


def _unzipped(data: Iterable[Any], y: Any) -> tuple[Any, Any]:
    """A collection of rows, or of (x, y) pairs, as its rows and its labels."""
    items = data if isinstance(data, list) else list(data)
    if not items:
        raise DataError("The data is empty. Pass at least one row.")
    if y is not None or not is_pair(items[0]):
        return items, y
    for at, item in enumerate(items):
        if not is_pair(item):
            raise DataError(
                f"Row {at + 1} is not an (x, y) pair like the first. Mend or remove it."
            )
    xs, labels = map(list, zip(*map(snapshot, items), strict=True))
    return xs, labels


def _table(data: Any, y: Any, options: Options) -> Source:
    from nbonline.streams.tables import sheet
    from nbonline.streams.tables.reader import table_source

    records = isinstance(data, list)
    listed = options.index if isinstance(options.index, list | tuple) else [options.index]
    named = [name for name in listed if isinstance(name, str)]
    if set(named) & set(getattr(getattr(data, "index", None), "names", ())):
        data = data.reset_index()  # a pandas index, by its name
    columns = sheet.from_records(data) if records else sheet.from_frame(data)
    n = len(data) if records else len(next(iter(columns.values()), ()))
    declared = sheet.declared_categories(data, columns)
    options = replace(options, categories=(*options.categories, *declared))
    # A list of texts names columns, unless it has one for each row.
    by_name = bool(named) and (len(named) != n or set(named) <= columns.keys())
    # Arrays that run alongside the table become columns of it.
    given = {"target": y, "index": options.index, "sample_weight": options.sample_weight}
    for option, values in given.items():
        if values is None or np.isscalar(values) or (option == "index" and by_name):
            continue
        name = str(getattr(values, "name", None) or {"target": "y"}.get(option, option))
        series = sheet.from_values(values, name)
        # Labels taken from the table itself must not stay among its features.
        if not (name in columns and series.equals(columns[name])):
            name = sheet.unique_names([*columns, name])[-1]
        columns[name] = series
        if len(columns[name]) != n:
            raise DataError(
                f"There are {n:,} rows but {name} has {len(values):,}. Give one per row."
            )
        options = replace(options, **{option: name})  # type: ignore[arg-type]
    return table_source(lambda: [sheet.Sheet(columns, np.arange(n))], options, records)
