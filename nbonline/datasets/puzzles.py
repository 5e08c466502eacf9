"""Small problems that no linear classifier solves. Labels are 0 and 1.

Further keywords, such as `epochs=` and `shuffle=`, are those of `Stream`.
"""

from numbers import Integral
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats, Ints
from nbonline.datasets.base import Dataset

MOST_BITS = 20


class Puzzle(Dataset):
    """A stream of `X` and `y`."""

    def __init__(self, X: Floats, y: Ints, **options: Any) -> None:
        super().__init__(X, y, **options)
        self.X, self.y = X, y


def parity(bits: int = 4, **options: Any) -> Puzzle:
    """Every pattern of so many bits, labelled 1 if an odd number of them are on.

    >>> parity(3).y
    array([0, 1, 1, 0, 1, 0, 0, 1])
    """
    if not isinstance(bits, Integral) or not 2 <= bits <= MOST_BITS:
        raise ValueError(f"bits must be a whole number from 2 to {MOST_BITS}, not {bits!r}.")
    X = np.arange(2**bits)[:, None] >> np.arange(bits)[::-1] & 1
    return Puzzle(X.astype(float), X.sum(axis=1) % 2, **options)


def xor(**options: Any) -> Puzzle:
    """Parity of two bits.

    >>> xor(epochs=100).rows
    400
    """
    return parity(2, **options)


def two_spirals(**options: Any) -> Puzzle:
    """Wieland's 194 points on two spirals, which wind three times round each other.

    >>> two_spirals().X[:2]
    array([[ 0. ,  6.5],
           [-0. , -6.5]])
    """
    step = np.arange(97)
    angle, radius = step * np.pi / 16, 6.5 * (104 - step) / 104
    spiral = np.c_[radius * np.sin(angle), radius * np.cos(angle)]
    return Puzzle(np.hstack([spiral, -spiral]).reshape(-1, 2), np.tile([1, 0], 97), **options)
