"""Hashes of a table's columns, by which its rows are known again.

Hashes are saved with a run, so they must not vary between processes or versions.
"""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from nbonline.core.arrays import Floats
from nbonline.core.checksum import HALF, Hashes
from nbonline.core.compiling import compiled

_STIR = np.uint64(0xBF58476D1CE4E5B9)
_EXPONENT, _TOP = np.uint64(0x7FF << 52), np.uint64(1 << 63)


def add_column(hashes: Hashes, name: str, values: NDArray[Any]) -> None:
    """Fold a column into its rows' hashes. Gaps, letter case and column order do not count."""
    _add_column(hashes, np.uint64(hash_text(name)), _bits(as_floats(values)))


def as_floats(values: NDArray[Any]) -> Floats:
    """A number for each value of a column: itself, its time, or a hash of its word."""
    if values.dtype.kind in "OU":
        return each(values, _number_for, np.float64)
    if values.dtype.kind == "M":
        return np.asarray((values - np.datetime64(0, "us")) / np.timedelta64(1, "us"))
    return np.ascontiguousarray(values, np.float64)


def index_keys(index: NDArray[Any], format_1: bool) -> Hashes:
    """A hash of each value of an index, in which every digit and letter counts."""
    keys = np.ones(len(index), np.uint64)
    if index.dtype.kind in "OU" and format_1:  # 48 bits, which millions of rows would exhaust
        index = each(index, hash_text, np.float64)
    elif index.dtype.kind in "OU":
        words = list(map(str, index.tolist()))
        keys = hash_words(words)
        # One file may hold as text the IDs that another holds as numbers.
        whole = [at for at, word in enumerate(words) if _is_whole(word)]
        keys[whole] = index_keys(np.array([int(words[at]) for at in whole], np.uint64), False)
        return keys
    if index.dtype.kind in "iu" and (long := np.abs(index) >= 2**53).any():
        add_column(keys, " index, last digits", np.where(long, index % 4096, np.nan))
    add_column(keys, " index", index)
    return keys


def _is_whole(word: str) -> bool:
    return word.isdecimal() and len(word) <= 20 and str(int(word) % 2**64) == word


def hash_words(words: list[str]) -> Hashes:
    """64 bits for each, quickly enough for a column of different words."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, words)), np.uint64, len(words))


def hash_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=6).digest())


def each(values: NDArray[Any], function: Callable[[Any], Any], dtype: Any) -> NDArray[Any]:
    """`function` of every value, called once for each distinct one."""
    items = values.tolist()
    results = {item: function(item) for item in set(items)}
    return np.fromiter(map(results.__getitem__, items), dtype, len(items))


def _number_for(value: Any) -> float:
    if value is None:
        return np.nan
    return float(value) if isinstance(value, int | float) else hash_text(str(value).casefold())


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Numba compiles apart for read-only arrays, so make every array one."""
    view = array.view()
    view.flags.writeable = False
    return view


def _bits(array: NDArray[Any]) -> Hashes:
    return frozen(array).view(np.uint64)


@compiled
def mixed(h: Any) -> Any:
    """A hash, or an array of them, with its bits stirred."""
    h = (h ^ (h >> HALF)) * _STIR
    return h ^ (h >> HALF)


@compiled
def _add_column(hashes: Hashes, key: Any, bits: Hashes) -> None:
    for i in range(len(hashes)):
        is_nan = (bits[i] & ~_TOP) > _EXPONENT
        hashes[i] += np.uint64(0) if is_nan else mixed(bits[i] ^ key)
