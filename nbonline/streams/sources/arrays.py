"""NumPy arrays and SciPy sparse matrices, held by reference."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nbonline.core.arrays import Ints, Matrix
from nbonline.core.chunk import slice_rows
from nbonline.core.errors import DataError
from nbonline.core.names import Names
from nbonline.streams import limits
from nbonline.streams.rows import Rows, Values, gaps
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.values import as_column, as_index


def is_sparse(data: Any) -> bool:
    return hasattr(data, "tocsr")


def as_matrix(data: Any, name: str = "X") -> Matrix:
    """`data` as a two-dimensional array or CSR array of real numbers, copied only if need be."""
    try:
        X = data if is_sparse(data) else np.asarray(data)
        if X.dtype.kind in "OUS":
            X = X.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(
            f"{name} is not a rectangle of numbers ({error}). Give every row the same length, "
            "and pass text or dates in a data frame."
        ) from None
    if X.dtype.kind not in "biuf":
        raise DataError(f"{name} holds {X.dtype}. Convert it to real numbers.")
    if X.ndim != 2 or X.shape[1] == 0:
        raise DataError(
            f"{name} has shape {X.shape}, but needs one row per example and one column per "
            f"feature. For a single feature, pass {name}.reshape(-1, 1)."
        )
    if X.shape[1] > limits.FEATURES:
        raise DataError(
            f"{name} has {X.shape[1]:,} features, and the limit is {limits.FEATURES:,}. "
            "Hash them into fewer, as scikit-learn's FeatureHasher does."
        )
    if np.ma.is_masked(data):
        return np.ma.filled(data.astype(np.float64), np.nan)
    return _canonical(X) if is_sparse(X) else X


def _canonical(X: Matrix) -> Matrix:
    from scipy import sparse

    X = X.tocsr()
    tidy = X.has_canonical_format  # SciPy remembers the answer
    X = sparse.csr_array(X, dtype=np.float64, copy=not tidy)
    if not tidy:
        X.sum_duplicates()
    X.indices = X.indices.astype(np.int32, copy=False)
    return X


def feature_names(given: Sequence[str] | None, d: int) -> Sequence[str]:
    if given is None:
        return Names([("x", 0, d)])
    if len(given) != d:
        raise DataError(f"features= has {len(given)} names for {d} columns. Give one for each.")
    return given if isinstance(given, Names) else Names(map(str, given))


def per_row(values: Any, n: int, name: str) -> Values:
    """One of the arrays that run alongside the rows."""
    column = as_column(values, name)
    if len(column) != n:
        raise DataError(f"There are {n:,} rows but {name} has {len(column):,}. Give one per row.")
    return column


def count_waiting(y: Values | None) -> int:
    """The number of trailing rows with no label."""
    if y is None or y.ndim > 1 or not gaps(y[-1:]).any():
        return 0
    labelled = np.flatnonzero(~gaps(y))
    return len(y) - (int(labelled[-1]) + 1 if len(labelled) else 0)


class ArraySource(Source):
    """Rows of `X`, with their labels and, on a stream of pairs, their partners."""

    def __init__(self, X: Any, y: Any, options: Options, partner: Any = None) -> None:
        self.X = as_matrix(X)
        n, d = self.X.shape
        for name in ("target", "drop", "text", "categories", "index", "sample_weight"):
            if isinstance(value := getattr(options, name), str) or (
                name in ("drop", "text", "categories") and value
            ):
                raise DataError(f"{name}= names a column of a table, but this data is an array.")
        self.y = None if y is None else per_row(y, n, "y")
        self.weight = self.stamps = self.partner = None
        if options.sample_weight is not None:
            self.weight = per_row(options.sample_weight, n, "sample_weight")
        if options.index is not None:
            self.stamps = as_index(per_row(options.index, n, "index"))
        if partner is not None:
            self.partner = as_matrix(partner, "X2")
            if self.partner.shape != (n, d):
                raise DataError(f"X1 has shape {(n, d)} but X2 {self.partner.shape}. Match them.")
        self.markers = [m for m in options.missing if not isinstance(m, str) and m == m]
        waiting = count_waiting(self._blanked(self.y)) if options.missing else 0
        super().__init__(
            options=options,
            length=n - waiting,
            waiting=waiting,
            target=None if y is None else str(getattr(y, "name", None) or "y"),
            index=None if self.stamps is None else "index",
            names=feature_names(options.features, d),
            has_gaps=bool(options.missing),
            row_bytes=12 * self.X.nnz // max(n, 1) + 8 if is_sparse(self.X) else 8 * d,
        )

    def rows(self, start: int, stop: int) -> Rows:
        X = slice_rows(self.X, start, stop)
        return self._rows(X, slice(start, stop), range(start, start + X.shape[0]))

    @property
    def block_rows(self) -> int:
        borrowed = is_sparse(self.X) or (self.X.dtype == np.float64 and self.X.flags.c_contiguous)
        return super().block_rows * (8 if borrowed else 1)  # nothing is copied

    def gather(self, positions: Ints) -> Rows:
        return self._rows(self.X[positions], positions, positions)

    def labels(self) -> Values | None:
        return self._blanked(self.y)  # type: ignore[no-any-return]

    def _rows(self, X: Matrix, at: slice | Ints, places: range | Ints) -> Rows:
        x = X if is_sparse(X) else self._blanked(np.require(X, np.float64, ("C", "A")))
        return Rows(
            x,
            places,
            "row {+} (X[{}])",
            y=None if self.y is None else self._blanked(self.y[at]),
            weight=None if self.weight is None else self.weight[at],
            index=None if self.stamps is None else self.stamps[at].copy(),
            partner=None if self.partner is None else _owned(self.partner[at]),
            borrowed=x is X and isinstance(at, slice),
        )

    def _blanked(self, values: Any) -> Any:
        if values is None or not self.markers or values.dtype.kind not in "iuf":
            return values
        return np.where(np.isin(values, self.markers), np.nan, values)


def _owned(X: Matrix) -> Matrix:
    return X if is_sparse(X) else np.array(X, np.float64, order="C")
