"""Inner products in a space that is never written down."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nbonline.core.arrays import Floats, Matrix

NAMES = ("linear", "polynomial", "rbf")


@dataclass(frozen=True)
class Kernel:
    """Called on two sets of points, dense or sparse, it gives a row for each of the first."""

    kind: str | Callable[[Matrix, Matrix], Floats]
    gamma: float | None
    degree: int

    def __call__(self, X: Matrix, Y: Matrix) -> Floats:
        shape = X.shape[0], Y.shape[0]
        if 0 in shape:
            return np.zeros(shape)
        if callable(self.kind):
            values = np.asarray(dense(self.kind(X, Y)), float)
            if values.shape != shape:
                raise ValueError(
                    f"kernel(X, Y) must give a row for each of X and a column for each of Y: "
                    f"shape {shape}, not {values.shape}."
                )
            return values
        gamma = self.gamma or 1 / X.shape[1]
        if self.kind == "rbf" and isinstance(X, np.ndarray) and isinstance(Y, np.ndarray):
            from scipy.spatial.distance import cdist

            # Far from the origin, ‖x‖² + ‖y‖² − 2x·y would lose the digits that matter.
            return np.asarray(np.exp(-gamma * cdist(X, Y, "sqeuclidean")))
        products = _products(X, Y)
        if self.kind == "linear":
            return products
        if self.kind == "polynomial":
            return np.asarray((gamma * products + 1) ** self.degree)
        return np.asarray(np.exp(gamma * (2 * products - _squares(X)[:, None] - _squares(Y))))


def dense(X: Matrix) -> Floats:
    return np.asarray(X.toarray() if hasattr(X, "toarray") else X)


def _products(X: Matrix, Y: Matrix) -> Floats:
    if Y.shape[0] <= 2:  # a product of two sparse matrices has too much to set up for one pair
        return np.column_stack([X @ y for y in dense(Y)])
    return dense(X @ Y.T)


def _squares(X: Matrix) -> Floats:
    return np.asarray((X * X).sum(axis=1))
