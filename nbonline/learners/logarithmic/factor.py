"""Least squares, one row at a time, by rotations that need no square root (Gentleman, 1973).

The matrix A = ridge + Σxxᵀ is kept as UᵀDU with U unit upper triangular, and the weights as Uw.
The textbook update of A⁻¹ subtracts nearly equal numbers when columns differ in scale or lie far
from zero, and can turn indefinite. Here D only ever grows.
"""

from typing import NamedTuple

from nbonline.core.arrays import Floats
from nbonline.core.compiling import compiled


class Factor(NamedTuple):
    upper: Floats
    """U above its diagonal."""
    diagonal: Floats
    rotated: Floats
    """Uw."""
    ridge: Floats
    """Each column's; zero until it is set by the column's first value that is not zero."""


@compiled
def rotate_in(factor: Factor, x: Floats, y: float, weight: float) -> tuple[float, float]:
    """Learn a row, overwriting x. Gives w·x as it was before, and 1/(1 + weight·xᵀA⁻¹x).

    A row with no weight changes nothing.
    """
    upper, diagonal, rotated, ridge = factor
    for i in range(len(x) if weight else 0):
        if ridge[i] == 0.0:  # earlier rows were zero here, so it might have been there all along
            ridge[i] = diagonal[i] = x[i] * x[i]
    score, shrink = 0.0, 1.0
    for i in range(len(x)):
        if x[i] == 0.0 or diagonal[i] == 0.0:
            continue
        lead, grown = x[i], diagonal[i] + weight * shrink * x[i] * x[i]
        keep, take = diagonal[i] / grown if weight else 1.0, weight * shrink * lead / grown
        row, rest = upper[i, i + 1 :], x[i + 1 :]
        for j in range(len(rest)):
            row[j], rest[j] = keep * row[j] + take * rest[j], rest[j] - lead * row[j]
        rotated[i], score = keep * rotated[i] + take * (y - score), score + lead * rotated[i]
        diagonal[i], shrink = grown, shrink * keep
    return score, shrink


@compiled
def solve(factor: Factor, w: Floats) -> None:
    """Fill `w` with the weights."""
    for i in range(len(w) - 1, -1, -1):
        total = factor.rotated[i]
        for j in range(i + 1, len(w)):
            total -= factor.upper[i, j] * w[j]
        w[i] = total
