"""Names for the array types that pass between layers."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

# Rows: a C-ordered float64 array, or a float64 SciPy CSR array with sorted, distinct int32 indices.
Matrix: TypeAlias = Any

# What a save can hold: None, booleans, numbers, text, arrays and CSR arrays (never of objects),
# and lists and text-keyed dicts of those.
Tree: TypeAlias = Any


def padded(array: Any, shape: tuple[int, ...], fill: float = 0.0) -> Any:
    """`array`, dense or CSR, grown to `shape` at the far end of each axis; itself if it fits."""
    if array.shape == shape:
        return array
    if not isinstance(array, np.ndarray):
        array = array.copy()
        array.resize(shape)
        return array
    grown = np.full(shape, fill, array.dtype)
    grown[tuple(slice(size) for size in array.shape)] = array
    return grown


def joined(arrays: Sequence[Any]) -> Any:
    """Concatenate along the first axis, padding the other axes with zeros to the largest."""
    shape = tuple(map(max, zip(*{array.shape[1:] for array in arrays}, strict=True)))
    return np.concatenate([padded(array, (len(array), *shape)) for array in arrays])


def stacked(arrays: Sequence[Any]) -> Any:
    """Stack along a new first axis, padding with zeros to the largest."""
    return joined([array[None] for array in arrays])


def constant(array: Any, dtype: Any = np.float64) -> Any:
    """A flat read-only view, so that a compiled loop sees one type. Copies only if it must."""
    flat = np.ascontiguousarray(array, dtype).reshape(-1)
    flat.flags.writeable = False
    return flat


def flattened(X: Matrix) -> tuple[Any, Any, Any]:
    """Values, coordinates and row starts, typed alike for any rows so that loops compile once."""
    if isinstance(X, np.ndarray):
        return constant(X), NO_COORDINATES, _NO_STARTS
    return constant(X.data), constant(X.indices, np.int32), constant(X.indptr, np.int64)


NO_MARKS = np.empty(0, np.int64)
"""For a learner that is to take no snapshots."""
NO_COORDINATES, _NO_STARTS = constant([], np.int32), constant([], np.int64)
