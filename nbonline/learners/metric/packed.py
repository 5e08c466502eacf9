"""Symmetric and triangular matrices, stored as the rows of their lower triangle end to end.

That halves the memory that each product reads, and a matrix grows by appending to it.
"""

import math

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.compiling import compiled


def length(order: int) -> int:
    """How many numbers a matrix with this many rows takes."""
    return order * (order + 1) // 2


def order(packed: Floats) -> int:
    return math.isqrt(2 * packed.shape[-1])


def row(packed: Floats, i: int) -> Floats:
    """A view of row i, as far as the diagonal."""
    return packed[length(i) : length(i + 1)]


def extended(packed: Floats, new: Floats) -> Floats:
    """With one more row. The result has spare room behind it, and takes over that of `packed`."""
    used, room = len(packed), packed.base
    if room is None or len(room) < used + len(new):
        room = np.empty(used + 64 * len(new))
        room[:used] = packed
    room[used : used + len(new)] = new
    return room[: used + len(new)]


def lower(packed: Floats) -> Floats:
    """The triangular matrix."""
    n = order(packed)
    matrix = np.zeros((n, n))
    matrix[np.tri(n, dtype=bool)] = packed
    return matrix


def symmetric(packed: Floats) -> Floats:
    """The symmetric matrix, or a stack of them."""
    n = order(packed)
    matrix, below = np.empty((*packed.shape[:-1], n, n)), np.tri(n, dtype=bool)
    for at in np.ndindex(packed.shape[:-1]):
        matrix[at][below] = matrix[at].T[below] = packed[at]
    return matrix


def square(packed: Floats) -> float:
    """The squared Frobenius norm of the symmetric matrix."""
    i = np.arange(order(packed))
    diagonal = packed[i * (i + 3) // 2]
    return float(2 * (packed @ packed) - diagonal @ diagonal)


@compiled
def dot(a: Floats, b: Floats) -> float:
    """Over the length of `a`."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled
def quadratic(A: Floats, v: Floats) -> float:
    """vᵀAv."""
    total = 0.0
    for i in range(len(v)):
        if v[i] != 0.0:
            at = i * (i + 1) // 2
            total += v[i] * (2.0 * dot(A[at : at + i], v) + A[at + i] * v[i])
    return total


@compiled
def multiply(A: Floats, v: Floats, product: Floats) -> None:
    """product ← Av."""
    for i in range(len(v)):
        entries, weight, total = A[i * (i + 1) // 2 :], v[i], 0.0
        for j in range(i):
            total += entries[j] * v[j]
            product[j] += entries[j] * weight
        product[i] = total + entries[i] * weight


@compiled
def multiply_sparse(A: Floats, v: Floats) -> Floats:
    """Av, reading only the columns where v is not zero."""
    product, present = np.zeros(len(v)), np.flatnonzero(v)
    for i in range(len(v)):
        entries = A[i * (i + 1) // 2 :]
        for column in present:
            if column >= i:
                break
            product[i] += entries[column] * v[column]
        if v[i] != 0.0:
            for j in range(i + 1):
                product[j] += entries[j] * v[i]
    return product


@compiled
def add_outer(A: Floats, factor: float, v: Floats) -> None:
    """A ← A + factor·vvᵀ."""
    for i in range(len(v)):
        if v[i] != 0.0:
            entries, weight = A[i * (i + 1) // 2 :], factor * v[i]
            for j in range(i + 1):
                entries[j] += weight * v[j]


@compiled
def solve(L: Floats, k: Floats) -> Floats:
    """L⁻¹k for a triangular L."""
    z = np.empty(len(k))
    for i in range(len(k)):
        at = i * (i + 1) // 2
        z[i] = (k[i] - dot(L[at : at + i], z)) / L[at + i]
    return z


def leading(packed: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues of a positive semidefinite matrix, falling, and their vectors."""
    n = order(packed)
    if n > max(200, 10 * count) and packed.any():
        from scipy.sparse.linalg import LinearOperator, eigsh

        def times(v: Floats) -> Floats:
            multiply(packed, np.ascontiguousarray(v.ravel()), product := np.empty(n))
            return product

        start = np.random.default_rng(0).normal(size=n)
        values, vectors = eigsh(
            LinearOperator((n, n), times, dtype=float), count, v0=start, tol=1e-10
        )
    elif packed.any():
        values, vectors = np.linalg.eigh(symmetric(packed))
    else:
        values, vectors = np.zeros(min(n, count)), np.eye(n, min(n, count))
    falling = np.argsort(-values, kind="stable")[:count]
    return np.maximum(values[falling], 0.0), vectors[:, falling]
