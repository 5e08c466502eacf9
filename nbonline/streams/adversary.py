"""A stream that answers the learner."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.errors import DataError
from nbonline.core.names import Names
from nbonline.streams.encoding import labels
from nbonline.streams.rows import Rows, Values
from nbonline.streams.values import as_column


class Adversary:
    """A stream whose row t (from 0) is `fn(t, weights)`: either `x` or `(x, y)`.

    It is asked row by row, and separately for each learner. `weights` is None on the first row
    unless `d`, the number of features, is given. `rows` ends the stream, and `loss` is its own.
    Labels are taken as a generator's are.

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

    def row(self, t: int, weights: Floats | None, schema: Schema | None = None) -> Chunk:
        """Row `t`, checked, for a learner with these weights and, after its first row, a schema."""
        given = self.fn(t, None if weights is None else weights.copy())
        row = f"Row {t + 1} (t={t})"
        labelled = isinstance(given, tuple) and len(given) == 2 and np.ndim(given[0]) > 0
        try:
            x = np.array(given[0] if labelled else given, np.float64)
            y = as_column([given[1]], "y").reshape(1) if labelled else None
        except (TypeError, ValueError):
            raise DataError(
                f"{row}: the adversary gave {given!r}. Return numbers, as x or (x, y)."
            ) from None
        d = len(schema.features) if schema else self.d or x.size
        if x.shape != (d,):
            raise DataError(f"{row}: the adversary's x has shape {x.shape}. Return {d} numbers.")
        if not (finite := np.isfinite(x)).all():
            j = int(finite.argmin())
            raise DataError(f"{row}: column 'x{j}' is {x[j]}. Return finite numbers.")
        if y is not None and y.dtype.kind == "f" and not np.isfinite(y[0]):
            raise DataError(f"{row}: the label is {y[0]}. Return a finite number.")
        if schema and labelled != bool(schema.target):
            raise DataError(f"{row}: return a label with every row, or with none.")
        schema, X = schema or self.schema(d, y), x[None]
        if y is not None:
            y, schema = labels.encode(Rows(X, range(t, t + 1), y=y), schema)
        return Chunk(schema, X, X, y)

    def schema(self, d: int, y: Values | None) -> Schema:
        """That of rows with `d` features whose first label is `y`."""
        names = Names([("x", 0, d)])
        if y is None:
            return Schema(names, names, loss=self.loss)
        found = labels.survey(y, "y", finite=False)
        return Schema(names, names, "y", **found | {"loss": self.loss or found["loss"]})

    def __repr__(self) -> str:
        return f"Adversary({getattr(self.fn, '__name__', 'fn')}, d={self.d}, rows={self.rows})"
