"""A 64-bit hash of each row, taken in the same pass that checks the row is finite.

Hashes are saved with a run, so they must not vary between processes or versions.
"""

from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nbonline.core.arrays import Matrix
from nbonline.core.chunk import Chunk
from nbonline.core.compiling import compiled

Hashes: TypeAlias = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)
_STIR = np.uint64(0xBF58476D1CE4E5B9)
_LOW = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)
# Adding one to a float's exponent carries into the top bit only for NaN and infinity.
_EXPONENT, _CARRY, _TOP = np.uint64(0x7FF << 52), np.uint64(1 << 52), np.uint64(1 << 63)


def scan(X: Matrix) -> tuple[Hashes, int]:
    """Each row's hash, and the first row that is not finite, or -1."""
    hashes = np.empty(X.shape[0], np.uint64)
    if isinstance(X, np.ndarray):
        return hashes, _scan_dense(_bits(X), _column_keys(X.shape[1]), hashes)
    return hashes, _scan_sparse(_bits(X.data), frozen(X.indices), frozen(X.indptr), hashes)


def digest(hashes: Hashes, first: int = 0) -> int:
    """One number for rows in order. Those of consecutive stretches combine with `^`."""
    return int(_digest(frozen(hashes), first))


def unchanged(chunk: Chunk) -> bool:
    """Whether the user's memory behind a chunk still holds what was learned from it.

    >>> from nbonline.streams import Feed, Stream
    >>> X, feed = np.ones((3, 2)), Feed()
    >>> feed.attach(Stream(X))
    >>> chunk = feed.take(3)
    >>> X[1, 0] = 5
    >>> unchanged(chunk)
    False
    """
    return chunk.checksum is None or digest(scan(chunk.X)[0]) == chunk.checksum


def add_column(hashes: Hashes, name: str, values: NDArray[Any]) -> None:
    """Fold a column into its rows' hashes. Neither a gap nor the order of columns counts."""
    if values.dtype.kind in "OU":
        numbers = each(values, lambda v: np.nan if v is None else _number_for(v), np.float64)
    elif values.dtype.kind == "M":
        numbers = (values - np.datetime64(0, "us")) / np.timedelta64(1, "us")
    else:
        numbers = np.ascontiguousarray(values, np.float64)
    _add_column(hashes, np.uint64(hash_text(name)), _bits(numbers))


def numbered(hashes: Hashes) -> Hashes:
    """Hashes in which the second copy of a row differs from the first."""
    order = np.argsort(hashes, kind="stable")
    ranked = hashes[order]
    result = np.empty_like(hashes)
    result[order] = ranked + (np.arange(len(ranked)) - ranked.searchsorted(ranked)).astype("u8")
    return result


def hash_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=6).digest())


def each(values: NDArray[Any], function: Callable[[Any], Any], dtype: Any) -> NDArray[Any]:
    """`function` of every value, called once for each distinct one."""
    items = values.tolist()
    results = {item: function(item) for item in set(items)}
    return np.fromiter(map(results.__getitem__, items), dtype, len(items))


def _number_for(value: Any) -> float:
    return float(value if isinstance(value, int | float) else hash_text(str(value)))


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Numba compiles apart for read-only arrays, so make every array one."""
    view = array.view()
    view.flags.writeable = False
    return view


def _bits(array: NDArray[Any]) -> Hashes:
    return frozen(array).view(np.uint64)


@lru_cache(maxsize=8)
def _column_keys(d: int) -> Hashes:
    return np.random.PCG64(0).random_raw(d)


@compiled
def _mix(h: Any) -> Any:
    h = (h ^ (h >> _HALF)) * _STIR
    return h ^ (h >> _HALF)


@compiled
def _scan_dense(bits: Hashes, keys: Hashes, hashes: Hashes) -> int:
    bad = -1
    for i in range(bits.shape[0]):
        total = flags = np.uint64(0)
        for j in range(bits.shape[1]):
            # The NH hash of UMAC: its 32-bit products vectorise on every processor.
            keyed = bits[i, j] ^ keys[j]
            total += (keyed & _LOW) * (keyed >> _HALF)
            flags |= (bits[i, j] & _EXPONENT) + _CARRY
        hashes[i] = total
        if flags & _TOP and bad < 0:
            bad = i
    return bad


@compiled
def _scan_sparse(bits: Hashes, columns: Any, pointers: Any, hashes: Hashes) -> int:
    bad = -1
    for i in range(len(hashes)):
        total = flags = np.uint64(0)
        row, at = bits[pointers[i] : pointers[i + 1]], columns[pointers[i] : pointers[i + 1]]
        for k in range(len(row)):
            keyed = row[k] ^ (np.uint64(at[k] + 1) * _ODD)
            total += (keyed & _LOW) * (keyed >> _HALF)
            flags |= (row[k] & _EXPONENT) + _CARRY
        hashes[i] = total
        if flags & _TOP and bad < 0:
            bad = i
    return bad


@compiled
def _add_column(hashes: Hashes, key: Any, bits: Hashes) -> None:
    for i in range(len(hashes)):
        is_nan = (bits[i] & ~_TOP) > _EXPONENT
        hashes[i] += np.uint64(0) if is_nan else _mix(bits[i] ^ key)


@compiled
def _digest(hashes: Hashes, first: int) -> Any:
    total = np.uint64(0)
    for i in range(len(hashes)):
        total ^= _mix(hashes[i] + np.uint64(first + i) * _ODD)
    return total >> np.uint64(1)  # fits a signed integer
