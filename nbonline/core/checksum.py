"""A 64-bit hash of each row, by which rows are recognised and later changes to them are caught.

Hashes are saved with a run, so they must not vary between processes or versions.
"""

from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nbonline.core.arrays import Matrix, constant, flattened
from nbonline.core.compiling import compiled
from nbonline.core.routines import Pointer, inlined, pointer, to_bits

Hashes: TypeAlias = NDArray[np.uint64]

ODD, HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
_LOW = np.uint64(0xFFFFFFFF)


class Checksum:
    """The hashes of some rows, taken once: by a loop that reads them anyway, or else on demand.

    >>> X = np.array([[1.0, 2.0], [np.nan, 3.0]])
    >>> checksum = Checksum(X)
    >>> checksum.first_bad, checksum.holds()
    (1, True)
    >>> X[0, 1] = 5
    >>> checksum.holds()
    False
    """

    def __init__(self, X: Matrix) -> None:
        self.X = X

    @property
    def taken(self) -> bool:
        return "_scanned" in vars(self)

    def accept(self, hashes: Hashes) -> None:
        """From a loop that found every row finite."""
        self._scanned = hashes, -1

    @cached_property
    def _scanned(self) -> tuple[Hashes, int]:
        hashes = np.empty(self.X.shape[0], np.uint64)
        return hashes, _scan(flattened(self.X), keys(self.X), hashes)

    @property
    def hashes(self) -> Hashes:
        return self._scanned[0]

    @property
    def first_bad(self) -> int:
        """The first row that is not finite, or -1."""
        return self._scanned[1]

    def holds(self) -> bool:
        """Whether the rows are still as they were."""
        return np.array_equal(Checksum(self.X).hashes, self.hashes)


def keys(X: Matrix) -> Hashes:
    """A random number for each column of dense rows; none for sparse ones."""
    return _keys(X.shape[1] if isinstance(X, np.ndarray) else 0)


@lru_cache(maxsize=8)
def _keys(d: int) -> Hashes:
    found: Hashes = constant(np.random.PCG64(0).random_raw(d), np.uint64)
    return found


@inlined
def row_hash(x: Pointer, at: Pointer, n: int, keys: Pointer, sparse: bool) -> Any:
    """The NH hash of UMAC, whose 32-bit products vectorise on every processor."""
    total = np.uint64(0)
    for j in range(n):
        keyed = to_bits(x[j]) ^ (np.uint64(at[j] + 1) * ODD if sparse else keys[j])
        total += (keyed & _LOW) * (keyed >> HALF)
    return total


@compiled
def _scan(rows: tuple[Any, Any, Any], keys: Hashes, hashes: Hashes) -> int:
    (values, coordinates, starts), d, bad = rows, len(keys), -1
    for t in range(len(hashes)):
        first, n = (t * d, d) if d else (starts[t], starts[t + 1] - starts[t])
        x, zero = pointer(values, first), 0.0
        hashes[t] = row_hash(x, pointer(coordinates, first), n, pointer(keys, 0), not d)
        for j in range(n):
            zero += 0.0 * x[j]  # NaN once a value is not finite
        if zero != 0.0 and bad < 0:
            bad = t
    return bad
