"""Arrays are taken as they are: checked, and filled in only where the user marked gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbonline.core.arrays import Matrix, Tree
from nbonline.core.checksum import Checksum
from nbonline.core.errors import NEW_RUN, DataError
from nbonline.core.names import Names, dump_names
from nbonline.streams.encoding.cells import as_numbers
from nbonline.streams.encoding.scaling import Moments
from nbonline.streams.rows import SKIP, Rows, matched
from nbonline.streams.sources.base import Source

PREPARED = " (prepared)"
"""Ends the name of each column of pairs that were drawn from a table."""


@dataclass(frozen=True)
class MatrixEncoder:
    features: Sequence[str]
    moments: Moments | None = None
    """Kept from the first source that may have gaps."""

    @property
    def described(self) -> dict[str, Any]:
        return {"features": self.features, "raw_features": self.features}

    def fitted_to(self, source: Source, learn: bool) -> "MatrixEncoder":
        """This encoder, ready for another source."""
        d, names = len(self.features), source.names
        if names is None:
            given = matched(self.features, source.columns)
            absent = next((f for f in self.features if f not in given), None)
            if source.columns and absent is not None:
                raise self._misfit(
                    f"The run learns from arrays, and this table has no column {absent!r}. "
                    "Pass an array, or name the first array's columns with features=."
                )
        elif source.first_column is not None:
            shift = self._shift(source)
            if shift < 0:
                raise DataError("This file has an index 0, but the run's features start at 1.")
            if learn and len(names) + shift > d and self.moments is None:
                return MatrixEncoder(
                    Names([("x", source.first_column - shift, len(names) + shift)])
                )
        elif len(names) != d:
            raise self._misfit(
                f"These rows have {len(names):,} features but the run has {d:,}. "
                f"Pass the same columns, or {NEW_RUN}."
            )
        if source.has_gaps and self.moments is None:
            return replace(self, moments=Moments.empty().widened([True] * d))
        return self

    def _misfit(self, message: str) -> DataError:
        """The error for rows with other columns."""
        if self.features[0].endswith(PREPARED):
            message = "These pairs came from a table. Pass pairs.prepared(rows)."
        return DataError(message)

    def encode(
        self, rows: Rows, source: Source, learn: bool
    ) -> tuple[dict[str, Any], "MatrixEncoder"]:
        """The chunk's feature fields, and the encoder after these rows."""
        rows = self._aligned(rows, source)
        X, bad = rows.x, -1 if rows.trusted and self.moments is None else rows.checksum.first_bad
        assert not isinstance(X, dict)
        fields: dict[str, Any] = {}
        after = self
        if self.moments is not None and isinstance(X, np.ndarray):
            filled, missing = X.copy(), np.isnan(X)
            after = replace(self, moments=self.moments.standardise(filled, X.copy(), learn))
            if bad >= 0 and source.has_gaps:
                X, fields["missing"] = filled, missing
                bad = Checksum(np.where(missing, 0.0, X)).first_bad
        self._check(rows, X, bad)
        if rows.partner is not None:
            self._check(rows, rows.partner, Checksum(rows.partner).first_bad, " of X2")
        if rows.borrowed and X is rows.x:
            fields["checksum"] = rows.checksum
        return fields | {"X": X, "raw": X}, after

    def _aligned(self, rows: Rows, source: Source) -> Rows:
        """The rows with this encoder's columns, in its order."""
        X, d = rows.x, len(self.features)
        if isinstance(X, dict):
            given = matched(self.features, X)
            if absent := next((f for f in self.features if f not in given), None):
                raise rows.bad(0, f"there is no {absent!r}. Give every feature of the run.")
            columns = [as_numbers(rows, f, X[given[f]]) for f in self.features]
            return replace(rows, x=np.column_stack(columns))
        if source.first_column is not None and (self._shift(source) or X.shape[1] != d):
            shift = self._shift(source)
            X = type(X)(
                (X.data, X.indices + shift, X.indptr), (len(rows), X.shape[1] + shift), copy=True
            )
            X.resize((len(rows), d))
            return replace(rows, x=X)
        if source.options.features is not None and source.names != self.features:
            at = {name: j for j, name in enumerate(source.names or ())}
            if len(given := matched(self.features, at)) == d:
                X = X[:, [at[given[name]] for name in self.features]]
                X = np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X.sorted_indices()
                return replace(rows, x=X, borrowed=False)
        return rows

    def _shift(self, source: Source) -> int:
        """How far an svmlight file's columns are from the run's: files count from 0 or from 1."""
        return (
            (source.first_column or 0) - (self.features[0] == "x1")
            if self.features[0] in ("x0", "x1")
            else 0
        )

    def _check(self, rows: Rows, X: Matrix, bad: int, of: str = "") -> None:
        if bad < 0:
            return
        row = X[bad] if isinstance(X, np.ndarray) else X[[bad]].toarray()[0]
        j = int(np.argmin(np.isfinite(row)))
        gap = np.isnan(row[j]) and isinstance(X, np.ndarray) and not of
        remedy = "say that it marks a gap with missing=np.nan, " if gap else ""
        value = "NaN" if np.isnan(row[j]) else "infinite"
        raise rows.bad(bad, f"column {self.features[j]!r}{of} is {value}. Mend it, {remedy}{SKIP}.")

    def dump(self) -> Tree:
        moments = self.moments and self.moments.dump()
        return {"kind": "matrix", "features": dump_names(self.features), "moments": moments}

    @classmethod
    def restore(cls, tree: Tree) -> "MatrixEncoder":
        return cls(Names(tree["features"]), tree["moments"] and Moments.restore(tree["moments"]))
