"""Hashes of a table's rows, and of sequences of rows.

Hashes are saved with a run, so they must not vary between processes or versions.
"""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbonline.core.checksum import HALF, ODD, Hashes
from nbonline.core.compiling import compiled

_STIR = np.uint64(0xBF58476D1CE4E5B9)
_EXPONENT, _TOP = np.uint64(0x7FF << 52), np.uint64(1 << 63)


def digest(hashes: Hashes, first: int = 0) -> int:
    """One number for rows in order. Those of consecutive stretches combine with `^`."""
    return int(_digest(frozen(hashes), first))


def add_column(hashes: Hashes, name: str, values: NDArray[Any], exact: bool = False) -> None:
    """Fold a column into its rows' hashes. Neither a gap nor the order of columns counts.

    Unless `exact`, nor does letter case, or a digit beyond those that a float holds.
    """
    if exact and values.dtype.kind in "iu" and (long := np.abs(values) >= 2**53).any():
        add_column(hashes, f"{name}, last digits", np.where(long, values % 4096, np.nan))
    if values.dtype.kind in "OU":
        numbers = each(values, lambda v: np.nan if v is None else _number_for(v, exact), np.float64)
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


def repeats(hashes: Hashes) -> float:
    """The share that are copies of another."""
    return 1 - len(np.unique(hashes)) / len(hashes) if len(hashes) else 0.0


def hash_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=6).digest())


def each(values: NDArray[Any], function: Callable[[Any], Any], dtype: Any) -> NDArray[Any]:
    """`function` of every value, called once for each distinct one."""
    items = values.tolist()
    results = {item: function(item) for item in set(items)}
    return np.fromiter(map(results.__getitem__, items), dtype, len(items))


def _number_for(value: Any, exact: bool) -> float:
    if isinstance(value, int | float):
        return float(value)
    return hash_text(str(value) if exact else str(value).casefold())


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Numba compiles apart for read-only arrays, so make every array one."""
    view = array.view()
    view.flags.writeable = False
    return view


def _bits(array: NDArray[Any]) -> Hashes:
    return frozen(array).view(np.uint64)


@compiled
def _mix(h: Any) -> Any:
    h = (h ^ (h >> HALF)) * _STIR
    return h ^ (h >> HALF)


@compiled
def _add_column(hashes: Hashes, key: Any, bits: Hashes) -> None:
    for i in range(len(hashes)):
        is_nan = (bits[i] & ~_TOP) > _EXPONENT
        hashes[i] += np.uint64(0) if is_nan else _mix(bits[i] ^ key)


@compiled
def _digest(hashes: Hashes, first: int) -> Any:
    total = np.uint64(0)
    for i in range(len(hashes)):
        total ^= _mix(hashes[i] + np.uint64(first + i) * ODD)
    return total >> np.uint64(1)  # fits a signed integer
