"""Rows as a source gives them: typed, but not yet checked or prepared."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nbonline.core.arrays import Floats, Ints, Matrix
from nbonline.core.errors import DataError
from nbonline.streams import hashing

Values: TypeAlias = NDArray[Any]
"""A column: numbers with NaN for a gap, datetimes with NaT, or objects with None."""

SKIP = "or pass over the row with run.skip()"


class BadRow(DataError):
    """Row `at` of a block cannot be learned from, though those before it may be."""

    at = 0


def name_key(name: Any) -> str:
    """What a column is matched by: its name, whatever the case or padding."""
    return " ".join(str(name).split()).casefold()


def gaps(values: Values) -> NDArray[np.bool_]:
    """Where a column has no value."""
    if values.dtype.kind == "O":
        return hashing.each(values, lambda value: value is None, bool)
    return np.isnan(values) if values.dtype.kind in "fM" else np.zeros(len(values), bool)


@dataclass(frozen=True)
class Rows:
    """A block of rows."""

    x: Matrix | dict[str, Values]
    """A matrix, or a table's columns by name."""
    places: range | Ints
    """The number by which the user would find each row."""
    where: str = "row {}"
    y: Values | None = None
    weight: Floats | None = None
    index: Values | None = None
    partner: Matrix | None = None
    faults: Values | None = None
    """What the source found wrong with each row, or None."""
    borrowed: bool = False
    """Whether `x` is the user's own memory."""

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, at: slice | Ints) -> "Rows":
        if isinstance(self.x, dict):
            x = {name: values[at] for name, values in self.x.items()}
        else:
            x = self.x[at]
        others: dict[str, Any] = {
            name: values[at]
            for name in ("y", "weight", "index", "partner", "faults")
            if (values := getattr(self, name)) is not None
        }
        sliced = isinstance(at, slice)
        places = self.places[at] if isinstance(at, slice) else np.asarray(self.places)[at]
        borrowed = self.borrowed and sliced and isinstance(x, np.ndarray)
        return replace(self, x=x, places=places, borrowed=borrowed, **others)

    def place(self, at: int) -> str:
        return self.where.replace("{}", str(self.places[at]), 1)

    def bad(self, at: Any, problem: str) -> BadRow:
        """The error for one row."""
        place = self.place(at)
        error = BadRow(f"{place[0].upper()}{place[1:]}: {problem}")
        error.at = int(at)
        return error

    @cached_property
    def scanned(self) -> tuple[hashing.Hashes, int]:
        """A matrix's row hashes, and its first row that is not finite, or -1."""
        return hashing.scan(self.x)

    def hashes(self) -> hashing.Hashes:
        """What tells each row from others: its features, label and index."""
        if isinstance(self.x, dict):
            hashes = np.zeros(len(self), np.uint64)
            for name, values in self.x.items():
                hashing.add_column(hashes, name_key(name), values)
        else:
            hashes = self.scanned[0].copy()
        if self.partner is not None:
            hashes += hashing.scan(self.partner)[0] * np.uint64(3)
        if self.y is not None:
            for k, values in enumerate(self.y.reshape(len(self), -1).T):
                hashing.add_column(hashes, f" label {k}", values)
        return hashes if self.index is None else hashes + self.keys()

    def keys(self) -> hashing.Hashes:
        """A hash of each row's index."""
        assert self.index is not None
        keys = np.zeros(len(self), np.uint64)
        hashing.add_column(keys, " index", self.index)
        return keys
