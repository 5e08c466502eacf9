"""Data to learn from."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from nbonline.core.chunk import Schema
from nbonline.core.errors import DataError
from nbonline.streams.sources.arranged import Arranged, Shuffles
from nbonline.streams.sources.arrays import ArraySource, is_sparse
from nbonline.streams.sources.base import Options, Source


class Stream:
    """Rows to learn from. One stream can feed any number of runs.

    >>> Stream(np.eye(3), [1.0, 2.5, 4.0]).rows
    3
    """

    def __init__(
        self,
        data: Any,
        y: Any = None,
        *,
        loss: Any = None,
        shuffle: bool | int | None = False,
        epochs: int = 1,
        delay: int = 0,
        target: str | None = None,
        drop: str | Sequence[str] = (),
        text: str | Sequence[str] = (),
        categories: str | Sequence[str] = (),
        missing: Any = (),
        features: Sequence[str] | None = None,
        index: Any = None,
        sample_weight: Any = None,
        prepare: bool | None = None,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> None:
        self.loss = loss
        self.epochs, self.delay = _count("epochs", epochs, 1), _count("delay", delay, 0)
        unshuffled = shuffle is None or shuffle is False
        self.seed = None if unshuffled else 0 if shuffle is True else _count("shuffle", shuffle, 0)
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal= is '.' or ',', not {decimal!r}.")
        self.options = Options(
            target, _several(drop), _several(text), _several(categories), _several(missing),
            features, index, sample_weight, prepare, decimal, dates,
        )  # fmt: skip
        self._source = self._arranged(self._open(data, y))

    @property
    def source(self) -> Source:
        return self._source

    @property
    def rows(self) -> int | None:
        """The number of rows over all epochs, or None on a one-shot source."""
        return self.source.length

    def _open(self, data: Any, y: Any) -> Source:
        """The source of the rows. A subclass may supply its own."""
        return ArraySource(data, y, self.options)

    def _arranged(self, source: Source) -> Source:
        size = source.length
        if size == 0 and not source.waiting:
            raise DataError("The data is empty. Pass at least one row.")
        if self.seed is None and self.epochs == 1:
            return source
        if size is None:
            raise DataError(
                "shuffle= and epochs= need all the rows, but an iterator gives each just once. "
                "Pass list(rows) instead."
            )
        order = None if self.seed is None else Shuffles(size, self.seed)
        return Arranged(source, size, order, self.epochs)


def source_to_predict(X: Any, schema: Schema, current: Source | None) -> Source:
    """`X` as a finite source. A flat array is one row, unless the run has just one feature."""
    if isinstance(X, Stream):
        return X.source
    if not is_sparse(X) and np.ndim(X) == 1:
        X = np.reshape(X, (-1, 1) if len(schema.raw_features) == 1 else (1, -1))
    return Stream(X, missing=current.options.missing if current else ()).source


def _several(value: Any) -> tuple[Any, ...]:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _count(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name}= must be a whole number, {least} or more, not {value!r}.")
    return int(value)
