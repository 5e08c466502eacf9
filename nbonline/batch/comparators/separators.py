"""The classifiers that Winnow's mistake bounds are stated against."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbonline.batch.comparators.base import Comparison, Fit
from nbonline.core.arrays import Floats
from nbonline.core.rows import Rows


@dataclass(frozen=True)
class Disjunctions(Comparison):
    """ORs of inputs: each has weight d, enough alone to reach Winnow's threshold.

    The shortest is hard to find, so this covers the positive rows greedily.
    """

    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        on = [1.0 * (block.X > 0) for block in blocks]
        signs = [block.Y[:, 0] for block in blocks]
        innocent = sum(X.T @ (y < 0) for X, y in zip(on, signs, strict=True)) == 0
        u = np.zeros(on[0].shape[1])
        # Inputs that are never on for a negative row come first, so that a perfect OR is found
        # whenever there is one. Others join only where they save more mistakes than they add.
        for allowed in (innocent, ~innocent):
            while True:
                saved = sum(X.T @ (y * (X @ u == 0)) for X, y in zip(on, signs, strict=True))
                saved = np.where(allowed, saved, 0)
                if saved.max() <= 0:
                    break
                u[saved.argmax()] = len(u)
        return Fit(u, "an OR of inputs, chosen greedily")

    def losses(self, weights: Floats, rows: Rows) -> Floats:
        return self.loss.values(((rows.X > 0) @ weights - 0.5)[:, None], rows.Y)

    def contains(self, weights: Floats) -> bool:
        return bool(np.isin(weights, (0, len(weights))).all())


@dataclass(frozen=True)
class WidestMargin(Comparison):
    """Weights in the simplex, of which the best has the largest least margin."""

    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        from scipy import optimize, sparse

        d = blocks[0].X.shape[1]
        u, level = np.full(d, 1 / d), np.inf
        size = max(abs(block.X).max() for block in blocks) or 1.0
        tight: list[Any] = []
        # Few rows touch the margin, so the linear program gets only those that break it.
        while margin(u, blocks) < level - 1e-6 * size:
            for block in blocks:
                worst = np.argsort(block.Y[:, 0] * (block.X @ u))[: 10 + min(d, 500)]
                tight.append(sparse.csr_array(block.X[worst]).multiply(block.Y[worst] / size))
            signed = sparse.vstack(tight)
            solved = optimize.linprog(
                np.append(np.zeros(d), -1.0),
                sparse.hstack([-signed, np.ones((signed.shape[0], 1))]),
                np.zeros(signed.shape[0]),
                np.append(np.ones(d), 0.0)[None],
                [1.0],
                bounds=[(0, None)] * d + [(None, None)],
            )
            u = np.maximum(solved.x[:d], 0)
            u, level = u / u.sum(), solved.x[d] * size
        return Fit(u, "the weights in the simplex with the widest margin")

    def contains(self, weights: Floats) -> bool:
        return bool(weights.min() >= 0 and np.isclose(weights.sum(), 1))


def margin(weights: Floats, blocks: Sequence[Rows]) -> float:
    """The least y·w·x over the rows."""
    return float(min((block.Y[:, 0] * (block.X @ weights)).min() for block in blocks))
