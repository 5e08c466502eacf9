"""A stream that answers the learner."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.errors import DataError
from nbonline.core.names import Names


class Adversary:
    """A stream whose row t (from 0) is `fn(t, weights)`: either `x` or `(x, y)`.

    It is asked row by row, and separately for each learner. `weights` is None on the first row
    unless `d`, the number of features, is given. `rows` ends the stream, and `loss` is its own.
    Labels are numbers: two classes are 0 and 1 for logistic loss, and otherwise ±1.

    >>> spite = Adversary(lambda t, w: ([1.0], -1.0 if w[0] > 0 else 1.0), d=1)
    >>> spite.row(0, np.array([0.5])).y
    array([-1.])
    """

    def __init__(
        self,
        fn: Callable[[int, Any], Any],
        d: int | None = None,
        rows: int | None = None,
        loss: Any = None,
    ) -> None:
        if not callable(fn):
            raise TypeError(f"Adversary takes a function fn(t, weights), not {fn!r}.")
        self.fn, self.d, self.rows, self.loss = fn, d, rows, loss
        self._schemas: dict[tuple[int, bool], Schema] = {}

    def row(self, t: int, weights: Floats | None) -> Chunk:
        """Row `t`, checked, for a learner that has these weights."""
        given = self.fn(t, None if weights is None else weights.copy())
        row = f"Row {t + 1} (t={t})"
        labelled = isinstance(given, tuple) and len(given) == 2 and np.ndim(given[0]) > 0
        try:
            x = np.array(given[0] if labelled else given, np.float64)
            y = np.array(given[1], np.float64).reshape(1) if labelled else None
        except (TypeError, ValueError):
            raise DataError(
                f"{row}: the adversary gave {given!r}. Return numbers, as x or (x, y)."
            ) from None
        d = self.d or (x.size if weights is None else weights.shape[-1])
        if x.shape != (d,):
            raise DataError(f"{row}: the adversary's x has shape {x.shape}. Return {d} numbers.")
        schema = self._schema(d, labelled)
        if not (finite := np.isfinite(x)).all():
            j = int(finite.argmin())
            raise DataError(f"{row}: column 'x{j}' is {x[j]}. Return finite numbers.")
        if y is not None and not np.isfinite(y[0]):
            raise DataError(f"{row}: the label is {y[0]}. Return a finite number.")
        X = x[None]
        return Chunk(schema, X, X, y)

    def _schema(self, d: int, labelled: bool) -> Schema:
        if (d, labelled) not in self._schemas:
            names = Names([("x", 0, d)])
            loss = self.loss or ("square" if labelled else None)
            self._schemas[d, labelled] = Schema(names, names, "y" if labelled else None, loss=loss)
        return self._schemas[d, labelled]

    def __repr__(self) -> str:
        return f"Adversary({getattr(self.fn, '__name__', 'fn')}, d={self.d}, rows={self.rows})"
