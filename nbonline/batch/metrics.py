"""Metrics to compare a metric learner with: a batch fit, or a user's matrix.

A row holds both points of a pair side by side. A member is a NumPy record of a "threshold", the
"squared_norm" of its matrix, and a "factor" that takes points into its space. With a kernel, the
factor acts on a point's kernel values with some landmarks, which the record holds as CSR arrays.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from nbonline.batch.comparators.base import Comparison, Fit
from nbonline.core.arrays import Floats, Matrix
from nbonline.core.chunk import stack_rows
from nbonline.core.errors import DataError
from nbonline.core.losses import Loss
from nbonline.core.rows import Rows

Kernel = Callable[[Matrix, Matrix], Floats]
Member: TypeAlias = Any

PAIRS, LANDMARKS, RANK = 10_000, 200, 32
"""The most pairs that a fit reads, points that span it under a kernel, and directions it keeps."""
WORK = 5e9
"""Roughly the multiplications that a fit may take."""
RIDGE = 1e-4


def halves(pairs: Matrix) -> tuple[Matrix, Matrix]:
    d = pairs.shape[1] // 2
    return pairs[:, :d], pairs[:, d : 2 * d]


def embedding(member: Member, X: Matrix, kernel: Kernel | None) -> Floats:
    """Points in the member's space."""
    if kernel is None:
        return np.asarray(X @ member["factor"])
    from scipy import sparse

    parts = member["data"], member["indices"], member["indptr"]
    landmarks = sparse.csr_array(parts, shape=(len(member["factor"]), X.shape[1]), copy=True)
    landmarks = landmarks.toarray() if isinstance(X, np.ndarray) else landmarks
    return np.asarray(kernel(X, landmarks) @ member["factor"])


def squared_distances(member: Member, pairs: Matrix, kernel: Kernel | None) -> Floats:
    first, second = halves(pairs)
    if kernel is None:
        moved = embedding(member, first - second, None)
    else:
        moved = embedding(member, first, kernel) - embedding(member, second, kernel)
    return np.asarray(np.vecdot(moved, moved))


@dataclass(frozen=True)
class Metrics(Comparison):
    """Positive semidefinite matrices, each with a threshold of 1 or more."""

    kernel: Kernel | None = None

    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        # A warm start would make an unfinished descent depend on when the run was looked at.
        total = sum(map(len, blocks))
        stride = -(-total // PAIRS)
        pairs = stack_rows([rows.X[-rows.start % stride :: stride] for rows in blocks])
        y = np.concatenate([rows.Y[:, 0] for rows in blocks])[::stride]
        first, second = halves(pairs)
        limits = [f"to {len(y):,} of the pairs"] if stride > 1 else []
        if self.kernel is None:
            V = first - second
            factor = _descend(V, y, self.loss)
            member = _member(factor, factor)
        else:
            from scipy import sparse

            landmarks = stack_rows([first[: LANDMARKS // 2], second[: LANDMARKS // 2]])
            values, vectors = np.linalg.eigh(self.kernel(landmarks, landmarks))
            kept = values > 1e-9 * max(values[-1], 0)
            basis = vectors[:, kept] / np.sqrt(values[kept])
            V = (self.kernel(first, landmarks) - self.kernel(second, landmarks)) @ basis
            factor, held = _descend(V, y, self.loss), sparse.csr_array(landmarks)
            parts = {name: getattr(held, name) for name in ("data", "indices", "indptr")}
            member = _member(basis @ factor, factor, **parts)
            limits += [f"in the span of {LANDMARKS} points"] if 2 * total > LANDMARKS else []
        limits = [f"of rank {RANK} at most", *limits] if V.shape[1] > RANK else limits
        name = " ".join(["a batch fit", *limits])
        return self._with_threshold(member, blocks, name, stretch=True)

    def _with_threshold(
        self, member: Member, blocks: Sequence[Rows], name: str, stretch: bool = False
    ) -> Fit:
        distances = np.concatenate([squared_distances(member, r.X, self.kernel) for r in blocks])
        y = np.concatenate([rows.Y[:, 0] for rows in blocks])
        b = _best_threshold(distances, y, self.loss)
        margin = (y * (b - distances)).min()
        if stretch and 0.5 < margin < 1:  # it separates the pairs, and so can pay nothing
            by = (1 + 1e-9) / margin
            member["factor"] *= np.sqrt(by)
            member["squared_norm"] *= by**2
            b *= by
        member["threshold"] = b
        return Fit(member, f"{name}, with threshold {b:.3g}")

    def losses(self, weights: Member, rows: Rows) -> Floats:
        scores = weights["threshold"] - squared_distances(weights, rows.X, self.kernel)
        return self.loss.values(scores[:, None], rows.Y)


@dataclass(frozen=True, eq=False, kw_only=True)
class GivenMetric(Metrics):
    """One matrix, with whichever threshold suits it best."""

    matrix: Floats
    __hash__, __eq__ = object.__hash__, object.__eq__

    @staticmethod
    def checked(loss: Loss, matrix: Floats, d: int) -> "GivenMetric":
        if matrix.shape != (d, d):
            raise DataError(f"against= has shape {matrix.shape}, but the metric needs {(d, d)}.")
        rounding = 1e-9 * np.abs(matrix).max() or 1.0
        try:
            np.linalg.cholesky(matrix + rounding * np.eye(d))
            sound = np.abs(matrix - matrix.T).max() <= rounding
        except np.linalg.LinAlgError:
            sound = False
        if not sound:
            raise DataError("against= must be symmetric and positive semidefinite, as B @ B.T is.")
        return GivenMetric(loss, matrix=matrix)

    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        values, vectors = np.linalg.eigh(self.matrix)
        factor = vectors[:, values > 0] * np.sqrt(values[values > 0])
        return self._with_threshold(_member(factor, factor), blocks, "the given matrix")


def _member(factor: Floats, orthonormal: Floats, **landmarks: Any) -> Member:
    """`orthonormal` is the factor in an orthonormal basis."""
    squared_norm = ((orthonormal.T @ orthonormal) ** 2).sum()
    fields = {"factor": factor, "threshold": np.ones(()), "squared_norm": squared_norm} | landmarks
    return np.array(tuple(fields.values()), [(k, v.dtype, v.shape) for k, v in fields.items()])


def _best_threshold(distances: Floats, y: Floats, loss: Loss) -> float:
    """The lowest of the best, by bisection on the slope of a convex function."""
    low, high = 1.0, float(distances.max()) + 1
    for _ in range(60):
        short = np.maximum(1 - y * ((middle := (low + high) / 2) - distances), 0)
        falling = y @ (np.sign(short) if loss.name == "hinge" else short) > 0
        low, high = (middle, high) if falling else (low, middle)
    return high


def _descend(V: Matrix, y: Floats, loss: Loss) -> Floats:
    """B, for a matrix BBᵀ with little loss on the differences V: L-BFGS with a slight ridge."""
    from scipy.optimize import minimize

    (n, d), scale = V.shape, float(np.sqrt((V * V).sum() / len(y)))
    if not 0 < scale < np.inf:
        return np.zeros((d, 1))
    V, rank = V / scale, min(d, RANK)

    def objective(x: Floats, corner: float) -> tuple[float, Floats]:
        B, root = x[1:].reshape(d, rank), x[0]  # b = 1 + root²
        moved, gram = V @ B, B.T @ B
        short = np.maximum(1 - y * (1 + root**2 - np.vecdot(moved, moved)), 0)
        # The hinge with its corner rounded; a corner of any width is half the squared hinge.
        slope = np.minimum(short / corner, 1) if loss.name == "hinge" else short / corner
        value = slope @ (short - corner * slope / 2) + RIDGE * ((gram**2).sum() + root**4)
        in_B = V.T @ (2 * (slope * y)[:, None] * moved) + 4 * RIDGE * B @ gram
        return value / n, np.append(4 * RIDGE * root**3 - 2 * root * (slope @ y), in_B) / n

    start = np.linalg.qr(np.random.default_rng(0).normal(size=(d, rank)))[0] * np.sqrt(2 * d / rank)
    x, corners = np.append(1.0, start), (0.5, 0.05) if loss.name == "hinge" else (0.5,)
    steps = int(np.clip(WORK / (2 * n * d * rank), 40, 300)) // len(corners)
    for corner in corners:
        x[0] = max(abs(x[0]), 0.1)  # zero is a stationary point
        options = {"maxiter": steps, "ftol": 1e-10, "gtol": 1e-9}
        x = minimize(objective, x, (corner,), "L-BFGS-B", jac=True, options=options).x
    return np.asarray(x[1:].reshape(d, rank) / scale)
