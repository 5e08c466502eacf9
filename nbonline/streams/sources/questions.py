"""Rows to predict on, in any form that a stream takes, or as one bare row."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nbonline.core.errors import DataError
from nbonline.streams.sources.arrays import is_sparse
from nbonline.streams.sources.base import Column, Options, Source
from nbonline.streams.sources.batched import BatchedSource
from nbonline.streams.sources.iterables import rows_of
from nbonline.streams.sources.opening import is_table, open_source


def open_questions(
    X: Any, options: Options, kinds: Callable[[], Mapping[str, str] | None], d: int
) -> Source:
    """`X` as a finite source. `kinds` gives the kind of each column that the run reads."""
    if not isinstance(X, Mapping) and not is_table(X) and hasattr(X, "to_dict"):
        X = X.to_dict() if X.index.dtype.kind in "OU" else np.asarray(X)  # a pandas Series
    if isinstance(X, Mapping) and not all(np.ndim(value) for value in X.values()):
        X = [X]
    spelled = options.decimal == "," or options.dates  # which only a table's reader knows
    records = isinstance(X, list) and X and all(isinstance(row, Mapping) for row in X)
    if records and not spelled:
        options = replace(options, known=kinds())
        rows = rows_of([(row, None) for row in X], 0, Source(options=options, records=True))
        source: Source = BatchedSource(lambda: iter([rows]), options)
        source.columns = {name: Column("number") for name in rows.x}
        return source
    table = records or is_table(X)
    if (
        not (table or is_sparse(X))
        and np.asarray(X, object if isinstance(X, list) else None).ndim == 1
    ):
        X = np.reshape(X, (-1, 1) if d == 1 else (1, -1))
    source = open_source(X, None, replace(options, known=kinds() if table else None))
    if not source.length:
        raise DataError("There are no rows to predict on. Pass an array, a table or dicts.")
    return source
