"""The Hessian of a loss of linear scores: as a matrix when that is affordable, else as products."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nbonline.batch.solvers.design import Design, as_dense
from nbonline.core.arrays import Floats, Matrix

# Eigenvalues, once the diagonal is scaled to one. Below BLURRED the matrix has lost too many digits
# and the rows are asked again; below FLAT even they cannot tell a direction from a null one.
BLURRED, FLAT = 1e-7, 1e-21

MAX_WEIGHTS = 2100
"""The largest Hessian that is formed, for dense rows."""


def affordable(design: Design) -> bool:
    """Whether to form the matrix: it must be small, and cost no more than some hundred passes."""
    k, d = design.shape
    work = k * k * design.entries**2 / design.n * (1 if design.dense else 30)
    return k * d <= (MAX_WEIGHTS if design.dense else 800) and (k == 1 or work <= 3e9)


@dataclass
class Hessian:
    """Σ h·xxᵀ + diag(ridge) over flattened weights, for a curvature h in each score."""

    design: Design
    curvature: Floats
    """With several outputs, softmax's probabilities p, which stand for diag(p) − ppᵀ."""
    ridge: Floats
    stride: int = 1
    """The matrix is estimated from one row in `stride`."""
    secants: list[tuple[Floats, Floats]] = field(default_factory=list)
    """Steps taken, each with the change in the gradient that it brought. They correct `solve`."""

    def times(self, weights: Floats) -> Floats:
        h, scores = self.curvature, self.design.scores(weights)
        return self.design.gradient(h * _centred(scores, h)) + self.ridge * weights

    @cached_property
    def diagonal(self) -> Floats:
        h = self.curvature
        return self.design.squares(h if h.shape[1] == 1 else h * (1 - h) + 1e-12) + self.ridge

    @cached_property
    def matrix(self) -> Floats:
        k, d = self.design.shape
        H = np.zeros((k * d, k * d))
        design, kept = self.design.sample(self.stride) if self.stride > 1 else (self.design, ...)
        curvature = self.curvature[kept]
        for X, rows in design:
            h, weight = curvature[rows], design.weight[rows]
            H += _gram(X, np.sqrt(h * weight)) if k == 1 else _softmax_gram(X, h, weight)
        H.flat[:: k * d + 1] += np.tile(self.ridge, k)
        return H

    @cached_property
    def pooled(self) -> "Hessian | None":
        """Under softmax, one small Hessian that is roughly right for every class, if affordable."""
        p, design = self.curvature, replace(self.design, Y=self.design.Y[:, :1])
        if p.shape[1] == 1 or not affordable(design):
            return None
        return Hessian(design, (p * (1 - p)).mean(axis=1, keepdims=True) + 1e-13, self.ridge)

    def solve(self, gradient: Floats) -> Floats:
        """A solution of H·step = gradient, leaving out any part that no step can reach."""
        root, shares = self._inverse[0], []
        for step, change in reversed(self.secants):  # the two loops of BFGS
            shares.append(np.vdot(step, gradient) / np.vdot(step, change))
            gradient = gradient - shares[-1] * change
        answer: Floats = (gradient.reshape(-1, len(root)) @ root @ root.T).reshape(gradient.shape)
        for (step, change), share in zip(self.secants, reversed(shares), strict=True):
            answer += (share - np.vdot(change, answer) / np.vdot(step, change)) * step
        return answer

    def shortest(self, weights: Floats) -> Floats:
        """The shortest weights that give the same predictions."""
        hessian = self if affordable(self.design) else self.pooled
        if hessian and (null := hessian._inverse[1]).size:
            # The cut-off spares directions among huge columns, which add nothing to the length.
            along = np.linalg.lstsq(null, weights.reshape(-1, len(null)).T, rcond=1e-7)[0]
            weights = weights - (null @ along).T.reshape(weights.shape)
        return weights if len(weights) == 1 else weights - weights.mean(axis=0)

    @cached_property
    def _inverse(self) -> tuple[Floats, Floats]:
        """R such that RRᵀ is a generalised inverse, and columns that span the null space.

        The product itself would lose its small eigenvalues, and could turn a step uphill.
        """
        (k, d), H = self.design.shape, self.matrix
        size = H.diagonal()
        scale = 1 / np.sqrt(np.where(size > 0, size, 1.0))[:, None]
        # Softmax ignores what all classes share. Making that stiff spares us a null space.
        shared = np.tile(np.diag(np.sqrt(size.reshape(k, d).min(axis=0))), k)[: d * (k > 1)]
        H = scale * (H + shared.T @ shared) * scale.T
        try:
            root = np.linalg.inv(np.linalg.cholesky(H)).T
            if np.vecdot(root, root).max() < 1 / BLURRED:
                return scale * root, np.empty(0)
        except np.linalg.LinAlgError:
            pass
        values, vectors = np.linalg.eigh(H)
        blurred = values < BLURRED
        V = scale * vectors[:, blurred]
        values[blurred], turn = np.linalg.eigh(self._between(V) + (shared @ V).T @ (shared @ V))
        vectors[:, blurred] = vectors[:, blurred] @ turn
        flat = values < max(FLAT, 1e-14 * values[blurred].max(initial=0.0))
        root = scale * vectors[:, ~flat] / np.sqrt(values[~flat])
        null = vectors[:, flat]
        return root, scale * np.where(np.abs(null) > 1e-13, null, 0.0)

    def _between(self, directions: Floats) -> Floats:
        """VᵀHV from the rows themselves, which keep twice the digits that the matrix does."""
        (k, d), m = self.design.shape, directions.shape[1]
        V = directions.T.reshape(m * k, d)
        product: Floats = directions.T @ (np.tile(self.ridge, k)[:, None] * directions)
        for X, rows in self.design:
            h = self.curvature[rows]
            scores = _centred((X @ V.T).reshape(len(h), m, k).transpose(1, 0, 2), h)
            root = (scores * np.sqrt(h * self.design.weight[rows])).reshape(m, h.size)
            product += root @ root.T
        return product


def _centred(scores: Floats, p: Floats) -> Floats:
    return scores if p.shape[1] == 1 else scores - (scores * p).sum(axis=-1, keepdims=True)


def _gram(X: Matrix, factor: Floats) -> Floats:
    X = X if (factor == 1).all() else X * factor
    return as_dense(X.T @ X)  # NumPy sees the transpose, and does half the work


def _softmax_gram(X: Matrix, p: Floats, weight: Floats) -> Floats:
    k, d = p.shape[1], X.shape[1]
    H = np.zeros((k, d, k, d))
    for a in range(k):
        for b in range(a):
            # Built from differences between classes, so that a sure prediction cancels nothing.
            pair = _gram(X, np.sqrt(p[:, [a]] * p[:, [b]] * weight))
            H[a, :, a] += pair
            H[b, :, b] += pair
            H[a, :, b] = H[b, :, a] = -pair
    return H.reshape(k * d, k * d)
