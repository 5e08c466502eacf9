"""Rows as a source gives them: typed, but not yet checked or prepared."""

from collections import Counter
from collections.abc import Collection, Iterable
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
from nbonline.core.names import numbered_apart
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


def matched(given: Iterable[Any], known: Iterable[str]) -> dict[Any, str]:
    """For each given name the known one that it stands for, if there is one.

    That is the name itself, or else the only one left that differs in letter case or padding.
    """
    given, known = list(given), set(known)
    found = {name: name for name in given if name in known}
    if len(found) < min(len(given), len(known)):
        ours, theirs = _by_key(known - found.keys()), _by_key(set(given) - found.keys())
        found |= {theirs[key]: ours[key] for key in theirs.keys() & ours.keys()}
    return found


def parts_of(name: Any, columns: Collection[str]) -> list[str]:
    """The column of this name, or else those that a nested one became: `meta.a` and `meta.b`."""
    nested = (column for column in columns if name_key(column).startswith(f"{name_key(name)}."))
    return list(matched([name], columns).values() or nested)


def _by_key(names: set[Any]) -> dict[str, Any]:
    """Those of the names whose key no other has."""
    counts = Counter(map(name_key, names))
    return {name_key(name): name for name in names if counts[name_key(name)] == 1}


def keys_for(names: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """A different key for each name, even for two that differ only in letter case."""
    names = list(names)
    return dict(zip(names, numbered_apart(map(name_key, names), taken), strict=True))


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
    where: str | Values = "row {+}"
    """How to say a place: {} stands for it, and {+} for it plus one. One a row if they differ."""
    y: Values | None = None
    weight: Floats | None = None
    index: Values | None = None
    partner: Matrix | None = None
    group: Floats | None = None
    faults: Values | None = None
    """What the source found wrong with each row, or None."""
    dropped: dict[str, Values] | None = None
    """The columns that are not learned from, which still tell one row from another."""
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
        if self.dropped:
            others["dropped"] = {name: values[at] for name, values in self.dropped.items()}
        if not isinstance(self.where, str):
            others["where"] = self.where[at]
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

        def join_columns(tables: list[Any]) -> Any:
            names = dict.fromkeys(name for table in tables for name in table)
            return {name: join([table.get(name) for table in tables]) for name in names}

        xs: list[Any] = [rows.x for rows in blocks]
        if isinstance(xs[0], dict):
            x = join_columns(xs)
        else:
            d = max(x.shape[1] for x in xs)
            x = stack_rows([type(x)((x.data, x.indices, x.indptr), (x.shape[0], d)) for x in xs])
        names = ("places", "y", "weight", "index", "faults")
        others = {name: join([getattr(rows, name) for rows in blocks]) for name in names}
        others["dropped"] = join_columns([rows.dropped or {} for rows in blocks])
        where = blocks[0].where
        if not all(isinstance(b.where, str) and b.where == where for b in blocks):  # several files
            where = join([np.broadcast_to(np.array(b.where, object), len(b)) for b in blocks])
        return Rows(x, where=where, **others)

    def place(self, at: int) -> str:
        place = int(self.places[at])
        where: str = self.where if isinstance(self.where, str) else self.where[at]
        return where.replace("{+}", str(place + 1), 1).replace("{}", str(place), 1)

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

    def labelled(self) -> Ints | None:
        """The positions of the rows that have a label or a fault to report, or None for all."""
        if self.y is None or self.y.ndim > 1:
            return None
        blank = gaps(self.y) if self.faults is None else gaps(self.y) & gaps(self.faults)
        return np.flatnonzero(~blank) if blank.any() else None

    def hashes(self, format_1: bool = False) -> Hashes:
        """What tells each row from others: all its columns but the index.

        Format 1 left out dropped ones and the sample weight, so a run that began in it does too.
        """
        if isinstance(self.x, dict):
            hashes = np.zeros(len(self), np.uint64)
            for name, key in keys_for(self.x if format_1 else sorted(self.x)).items():
                hashing.add_column(hashes, key, self.x[name])
        else:
            hashes = self.checksum.hashes.copy()
        if self.partner is not None:
            hashes += Checksum(self.partner).hashes * np.uint64(3)
        if self.y is not None:
            for k, values in enumerate(self.y.reshape(len(self), -1).T):
                hashing.add_column(hashes, f" label {k}", values)
        others = (self.dropped or {}) | ({} if self.weight is None else {"(weight)": self.weight})
        for name, values in ({} if format_1 else others).items():
            hashing.add_column(hashes, name_key(name), values)
        return hashes

    def outline(self) -> Hashes:
        """Three hashes of each row: of its label, of its dates, and of all but its label."""
        columns = (self.x if isinstance(self.x, dict) else {}) | (self.dropped or {})
        dates = {name: values for name, values in columns.items() if values.dtype.kind == "M"}
        parts = Rows({}, self.places, y=self.y), Rows(dates, self.places), replace(self, y=None)
        return np.array([part.hashes() for part in parts])
