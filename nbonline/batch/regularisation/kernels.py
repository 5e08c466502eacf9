"""Kernels, and explicit features that turn a kernel fit into a linear one."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from nbonline.batch.checks import require_count, require_number
from nbonline.core.arrays import Floats
from nbonline.core.errors import DataError

Kernel = Callable[[Floats, Floats], Floats]
"""From two sets of rows to the matrix of K(a, b)."""

Features = Callable[[Floats], Floats]

MAX_ROWS = 2000
"""For a kernel matrix, whose factoring takes time cubic in the rows."""


@dataclass(frozen=True)
class Gaussian:
    """K(a, b) = exp(−‖a − b‖²/(2·width²)).

    >>> Gaussian(width=2)(np.array([[0.0]]), np.array([[0.0], [2.0]])).round(3)
    array([[1.   , 0.607]])
    """

    width: float = 1.0

    def __post_init__(self) -> None:
        require_number("width", self.width)

    def __call__(self, A: Floats, B: Floats) -> Floats:
        from scipy.spatial.distance import cdist

        return np.asarray(np.exp(cdist(A, B, "sqeuclidean") / (-2 * self.width**2)))


@dataclass(frozen=True)
class Polynomial:
    """K(a, b) = (1 + a·b)^degree: all polynomials of at most that degree.

    >>> Polynomial(2)(np.array([[1.0]]), np.array([[2.0]]))
    array([[9.]])
    """

    degree: int

    def __post_init__(self) -> None:
        require_count("degree", self.degree, 0)

    def __call__(self, A: Floats, B: Floats) -> Floats:
        return (1 + A @ B.T) ** self.degree

    def monomials(self, X: Floats) -> Floats:
        """Features whose dot products are the kernel, by the multinomial theorem."""
        X, columns = np.c_[np.ones(len(X)), X], []
        for factors in combinations_with_replacement(range(X.shape[1]), self.degree):
            repeats = math.prod(map(math.factorial, Counter(factors).values()))
            ways = math.factorial(self.degree) / repeats
            columns.append(math.sqrt(ways) * X[:, list(factors)].prod(axis=1))
        return np.column_stack(columns)


def features_for(kernel: Kernel | None, X: Floats) -> Features:
    """A map φ such that every fit to rows of `X` is f(x) = w·φ(x), with ‖f‖ = ‖w‖."""
    if kernel is None:
        return np.asarray
    if isinstance(kernel, Polynomial) and math.comb(X.shape[1] + kernel.degree, X.shape[1]) <= 500:
        return kernel.monomials  # they keep twice the digits that their kernel matrix does
    X = np.unique(X, axis=0)
    if len(X) > MAX_ROWS:
        raise DataError(
            f"A kernel fit takes at most {MAX_ROWS:,} distinct rows, not {len(X):,}. Pass a sample."
        )
    K = np.asarray(kernel(X, X), float)
    if K.shape != (len(X), len(X)) or not np.isfinite(K).all() or not np.allclose(K, K.T):
        raise ValueError("kernel(A, B) must give a finite, symmetric matrix, len(A) by len(B).")
    values, vectors = np.linalg.eigh(K)
    if values[0] < -1e-8 * np.abs(values).max():
        raise ValueError("This is not a kernel: its matrix has a negative eigenvalue.")
    kept = values > 1e-14 * values[-1]
    mixing = vectors[:, kept] / np.sqrt(values[kept])
    return lambda rows: kernel(rows, X) @ mixing
