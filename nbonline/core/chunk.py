"""Consecutive rows of a stream, checked and ready to learn from."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nbonline.core.arrays import Floats, Matrix, Tree
from nbonline.core.checksum import Checksum
from nbonline.core.names import Names, dump_names

_PER_ROW = ("X", "raw", "y", "missing", "weight", "partner", "group", "index", "place")


@dataclass(frozen=True)
class Schema:
    """What the columns and labels of a chunk mean. Within a run its sequences only ever grow."""

    features: Sequence[str]
    """Names of the prepared columns."""
    raw_features: Sequence[str]
    """Names of the numeric columns as they came."""
    target: str | None = None
    """The label's name, or None on a stream with no labels."""
    classes: tuple[Any, ...] | None = None
    """The distinct labels, as given. None when they are measurements rather than classes."""
    coded: bool = False
    """Whether `Chunk.y` holds positions in `classes` (text, booleans) or the numbers as given."""
    positive: int = 1
    """With two classes, the position of the one that a positive score stands for."""
    loss: str | None = None
    """The dataset's own loss, or else the one that the type of the labels calls for."""
    index: str | None = None
    """The name of the column that identifies rows."""
    basis: Literal["given", "inferred", "in doubt"] = "given"
    """Where `loss` comes from. In doubt, the labels may be classes as well as counts."""
    scaled: tuple[int, ...] = ()
    """Where each of `raw_features` stands among `features`, if a table's numbers were scaled."""
    origins: tuple[float, ...] = ()
    """What each of those is measured from when unscaled, if any is not measured from zero."""
    constant: int | None = None
    """Where the constant that was added to a table stands among `features`."""

    def dump(self) -> Tree:
        return vars(self) | {
            "features": dump_names(self.features),
            "raw_features": dump_names(self.raw_features),
            "classes": None if self.classes is None else list(self.classes),
        }

    @classmethod
    def restore(cls, tree: Tree) -> "Schema":
        rebuilt = {
            "features": Names(tree["features"]),
            "raw_features": Names(tree["raw_features"]),
            "classes": None if tree["classes"] is None else tuple(tree["classes"]),
        }
        return cls(**(tree | rebuilt))


@dataclass(frozen=True)
class Chunk:
    """Rows that share one schema. Its values are finite, unless it was taken on trust."""

    schema: Schema
    X: Matrix
    """The prepared rows. For arrays, the user's own."""
    raw: Matrix
    """The numeric columns unscaled, gaps filled from the past. For arrays, `X` itself."""
    y: Floats | None = None
    """One label a row, or one distribution over the classes a row."""
    missing: NDArray[Any] | None = None
    """True where `raw` was filled in; None when nothing was."""
    weight: Floats | None = None
    """Sample weights."""
    partner: Matrix | None = None
    """On a stream of pairs, the second point of each."""
    group: Floats | None = None
    """On pairs drawn from labelled rows, the class of the first point."""
    index: NDArray[Any] | None = None
    """Each row's value in the index column."""
    place: NDArray[Any] | None = None
    """On a stream of several epochs, each row's number in its source."""
    checksum: Checksum | None = None
    """Set when `X` is the user's own memory, so that a later change to it can be caught."""

    def __len__(self) -> int:
        return int(self.X.shape[0])

    @property
    def nbytes(self) -> int:
        """The memory that this chunk keeps alive, not counting the user's own."""
        arrays = self._arrays()
        if self.checksum is not None:
            del arrays["X"]
        return sum(map(_nbytes, arrays.values())) + 8 * len(self) * (self.checksum is not None)

    @property
    def unscaled(self) -> Matrix:
        """The prepared rows with their numbers as they came, for learners that take any units."""
        if not (at := list(self.schema.scaled)):
            return self.X
        raw = self.raw - self.schema.origins if self.schema.origins else self.raw
        if self.missing is not None:
            # A mean of 0 is that of no values, and one of 1 that of a key which is merely there.
            raw = np.where(self.missing & ((self.raw == 0) | (self.raw == 1)), 0.0, raw)
        if isinstance(self.X, np.ndarray):
            X = self.X.copy()
            X[:, at] = raw
            return X
        from scipy import sparse

        others, numbers = self.X.copy(), sparse.csr_array(raw)
        others.data[np.isin(others.indices, at)] = 0.0
        columns = np.array(at, np.int32)[numbers.indices]
        return others + sparse.csr_array((numbers.data, columns, numbers.indptr), self.X.shape)

    def part(self, start: int, stop: int) -> "Chunk":
        """A view of some rows, with no checksum."""
        parts = {name: slice_rows(array, start, stop) for name, array in self._arrays().items()}
        return _assemble(self.schema, parts)

    def dump(self) -> Tree:
        return {"schema": self.schema.dump(), "arrays": self._arrays()}

    @classmethod
    def restore(cls, tree: Tree) -> "Chunk":
        return _assemble(Schema.restore(tree["schema"]), tree["arrays"])

    def _arrays(self) -> dict[str, Any]:
        arrays = {name: array for name in _PER_ROW if (array := getattr(self, name)) is not None}
        if self.raw is self.X:
            del arrays["raw"]
        return arrays


def join(chunks: Sequence[Chunk]) -> Chunk:
    """Chunks of one schema as one chunk, which owns its memory."""

    def field(chunk: Chunk, name: str) -> Any:
        if (array := getattr(chunk, name)) is not None:
            return array
        if name == "missing":
            return np.zeros(chunk.raw.shape, bool)
        return np.full(len(chunk), np.nan if name == "group" else 1.0)

    names = {name for chunk in chunks for name in chunk._arrays()}
    stacked = {name: stack_rows([field(chunk, name) for chunk in chunks]) for name in names}
    return _assemble(chunks[0].schema, stacked)


def slice_rows(array: Matrix, start: int, stop: int) -> Matrix:
    """`array[start:stop]` as a view, also of a CSR array, whose own slices are slow copies."""
    if isinstance(array, np.ndarray):
        return array[start:stop]
    pointers = array.indptr[start : stop + 1]
    first, last = pointers[0], pointers[-1]
    view = copy(array)
    view._shape = (len(pointers) - 1, array.shape[1])
    view.data, view.indices = array.data[first:last], array.indices[first:last]
    view.indptr = pointers - first
    return view


def stack_rows(arrays: Sequence[Matrix]) -> Matrix:
    """The rows of several arrays in one, which is sparse if any of them is."""
    if all(isinstance(array, np.ndarray) for array in arrays):
        return np.concatenate(arrays)
    from scipy import sparse

    return sparse.vstack([sparse.csr_array(array) for array in arrays], format="csr")


def _assemble(schema: Schema, arrays: dict[str, Any]) -> Chunk:
    return Chunk(schema, **({"raw": arrays["X"]} | arrays))


def _nbytes(array: Matrix) -> int:
    if isinstance(array, np.ndarray):
        return array.nbytes
    return int(array.data.nbytes + array.indices.nbytes + array.indptr.nbytes)
