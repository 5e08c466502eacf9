"""Rows as a source gives them: typed, but not yet checked or prepared."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, TypeAlias
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from nbonline.core.arrays import Floats, Ints, Matrix
from nbonline.core.checksum import Checksum, Hashes
from nbonline.core.chunk import slice_rows, stack_rows
from nbonline.core.errors import DataError
from nbonline.streams import hashing

Values: TypeAlias = NDArray[Any]
"""A column: numbers with NaN for a gap, datetimes with NaT, or objects with None."""

SKIP = "or pass over the row with run.skip()"


class BadRow(DataError):
    """Row `at` of a block cannot be learned from, though those before it may be."""

    at = 0


@lru_cache(maxsize=2**15, typed=True)
def name_key(name: Any) -> str:
    """What a column is matched by: its name, whatever the case or padding."""
    return " ".join(normalize("NFKC", str(name)).split()).casefold()


def gaps(values: Values) -> NDArray[np.bool_]:
    """Where a column has no value."""
    if values.dtype.kind == "O":
        return np.equal(values, None)  # type: ignore[call-overload, no-any-return]
    return np.isnan(values) if values.dtype.kind in "fM" else np.zeros(len(values), bool)


@dataclass(frozen=True)
class Rows:
    """A block of rows."""

    x: Matrix | dict[str, Values]
    """A matrix, or a table's columns by name."""
    places: range | Ints
    """The number by which the user would find each row."""
    where: str = "row {+}"
    """How to say a place: {} stands for it, and {+} for it plus one."""
    y: Values | None = None
    weight: Floats | None = None
    index: Values | None = None
    partner: Matrix | None = None
    group: Floats | None = None
    faults: Values | None = None
    """What the source found wrong with each row, or None."""
    borrowed: bool = False
    """Whether `x` is the user's own memory."""
    trusted: bool = False
    """Whether whoever takes these rows will check that they are finite."""

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, at: slice | Ints) -> "Rows":
        if isinstance(self.x, dict):
            x = {name: values[at] for name, values in self.x.items()}
        elif isinstance(at, slice):
            x = slice_rows(self.x, *at.indices(len(self))[:2])
        else:
            x = self.x[at]
        others: dict[str, Any] = {
            name: values[at]
            for name in ("y", "weight", "index", "partner", "group", "faults")
            if (values := getattr(self, name)) is not None
        }
        places = self.places[at] if isinstance(at, slice) else np.asarray(self.places)[at]
        borrowed = self.borrowed and isinstance(at, slice)
        return replace(self, x=x, places=places, borrowed=borrowed, **others)

    @staticmethod
    def joined(blocks: list["Rows"]) -> "Rows":
        """Blocks of one source as one."""

        def join(parts: list[Any]) -> Any:
            like = next((part for part in parts if part is not None), None)
            if like is None:
                return None
            blank = {"f": np.nan, "M": "NaT"}.get(like.dtype.kind)
            pairs = zip(parts, blocks, strict=True)
            return np.concatenate(
                [np.full(len(b), blank, like.dtype) if p is None else p for p, b in pairs]
            )

        xs: list[Any] = [rows.x for rows in blocks]
        if isinstance(xs[0], dict):
            x = {name: join([x.get(name) for x in xs]) for name in {n: 0 for x in xs for n in x}}
        else:
            d = max(x.shape[1] for x in xs)
            x = stack_rows([type(x)((x.data, x.indices, x.indptr), (x.shape[0], d)) for x in xs])
        names = ("places", "y", "weight", "index", "faults")
        others = {name: join([getattr(rows, name) for rows in blocks]) for name in names}
        return Rows(x, where=blocks[0].where, **others)

    def place(self, at: int) -> str:
        place = int(self.places[at])
        return self.where.replace("{+}", str(place + 1), 1).replace("{}", str(place), 1)

    def bad(self, at: Any, problem: str) -> BadRow:
        """The error for one row."""
        place = self.place(at)
        error = BadRow(f"{place[0].upper()}{place[1:]}: {problem}")
        error.at = int(at)
        return error

    @cached_property
    def checksum(self) -> Checksum:
        """That of a matrix."""
        return Checksum(self.x)

    def hashes(self) -> Hashes:
        """What tells each row from others: its features, label and index."""
        if isinstance(self.x, dict):
            hashes = np.zeros(len(self), np.uint64)
            for name, values in self.x.items():
                hashing.add_column(hashes, name_key(name), values)
        else:
            hashes = self.checksum.hashes.copy()
        if self.partner is not None:
            hashes += Checksum(self.partner).hashes * np.uint64(3)
        if self.y is not None:
            for k, values in enumerate(self.y.reshape(len(self), -1).T):
                hashing.add_column(hashes, f" label {k}", values)
        return hashes if self.index is None else hashes + self.keys()

    def keys(self) -> Hashes:
        """A hash of each row's index or, with none, of its label to seven digits."""
        keys = np.ones(len(self), np.uint64)
        if self.index is not None:
            hashing.add_column(keys, " index", self.index, exact=True)
        elif self.y is not None:
            with np.errstate(over="ignore"):
                y = self.y.astype(np.float32) if self.y.dtype.kind in "iuf" else self.y
            hashing.add_column(keys, " label", y)
        return keys
