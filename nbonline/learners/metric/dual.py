"""POLA's kernel form.

Each update keeps its pair, and adds a row to the Cholesky factor of the kept pairs' Gram matrix.
That gives coordinates in an orthonormal basis of their span, in which the update is the primal one.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbonline.batch.metrics import Member, embedding, halves
from nbonline.core.arrays import Floats, Ints, Matrix, padded
from nbonline.core.chunk import slice_rows, stack_rows
from nbonline.core.rows import Rows
from nbonline.learners.base import BadRow
from nbonline.learners.evidence import Evidence, State
from nbonline.learners.metric import packed, projections
from nbonline.learners.metric.forms import Change, Form
from nbonline.learners.metric.kernels import Kernel
from nbonline.learners.metric.projections import THRESHOLD, UPDATES

JITTER = 1e-13
"""The share of K(x, x) + K(x′, x′) added to the Gram matrix's diagonal, which may be singular."""


@dataclass(frozen=True)
class Dual(Form):
    """Update i adds changes[i, 0]·vvᵀ and changes[i, 1]·eeᵀ, with v and e row i of "basis" and
    of "removed", and leaves ‖A‖² at squares[i]. So earlier matrices can be rebuilt, and the
    trace needs none of them.
    """

    kernel: Kernel
    limit: int
    traced = ("figures",)

    def initial(self, d: int) -> State:
        return self.kept(0, d)

    def kept(self, updates: int, d: int) -> State:
        shapes: dict[str, Any] = dict.fromkeys(
            ("matrix", "basis", "removed"), packed.length(updates)
        )
        shapes |= {"squares": updates, "points": (2 * updates, d), "changes": (updates, 2)}
        return {name: np.empty(shape) for name, shape in shapes.items()}

    def update(self, state: State, rows: Rows) -> Floats:
        points, scores = _interleaved(rows.X), np.empty(len(rows))
        for t, y in enumerate(rows.Y[:, 0].tolist()):
            pair = slice_rows(points, 2 * t, 2 * t + 2)
            scores[t] = self.learn(state, pair, y, rows.start + t).score
            if not math.isfinite(scores[t]):
                return scores[: t + 1]
        return scores

    def learn(self, state: State, pair: Matrix, y: float, t: int) -> Change:
        if self.kernel.kind == "linear":  # far from the origin, the kernel's values would cancel
            first, second = slice_rows(pair, 0, 1), slice_rows(pair, 1, 2)
            pair = stack_rows([first - second, second - second])
        figures, own = state["figures"], self.kernel(pair, pair)
        length, v = _length(own), self._difference(state, pair)
        if not math.isfinite(length * length + v @ v):
            return Change(math.nan)
        z = projections.score(figures[THRESHOLD], packed.quadratic(state["matrix"], v))
        step = projections.step_size(figures, z, y, length, self.relaxation)
        if step == 0:
            return Change(z)
        if len(v) == self.limit:
            raise BadRow(
                t,
                f"the kernel form keeps a pair for each update, and has reached its limit of "
                f"{self.limit:,}. It can still predict and transform. To go further, declare it "
                "with a larger limit= (time and memory grow with its square) or without a kernel.",
            )
        size, outside = abs(own[0, 0]) + abs(own[1, 1]), length - v @ v
        if outside < -1e-4 * max(size, v @ v):
            problem = "the kernel gives a negative squared length. Use a positive semidefinite one."
            raise BadRow(t, problem)
        v = np.append(v, math.sqrt(max(outside, 0.0) + JITTER * size) or 1e-100)
        e = np.zeros(len(v))
        A = state["matrix"] = packed.extended(state["matrix"], e)
        change = Change(z, v, e, np.array([step, -projections.move(A, step, v, e)]))
        state["points"] = stack_rows([state["points"], pair]) if len(v) > 1 else pair.copy()
        state["basis"] = packed.extended(state["basis"], v)
        state["removed"] = packed.extended(state["removed"], e)
        state["changes"] = np.vstack([state["changes"], change.factors])
        state["squares"] = np.append(state["squares"], packed.square(A))
        return change

    def _difference(self, state: State, pair: Matrix) -> Floats:
        products = self._products(state, pair)
        return packed.solve(state["basis"], products[:, 0] - products[:, 1])

    def _products(self, state: State, X: Matrix) -> Floats:
        """Of each kept pair's difference with each point."""
        values = self.kernel(state["points"], X)
        return values[::2] - values[1::2]

    def coordinates(self, state: State, X: Matrix) -> Floats:
        return _solved(state, self._products(state, X)).T.copy()

    def followed(self, Z: Matrix, X: Matrix, pair: Matrix, change: Change) -> Matrix:
        values, v = self.kernel(X, pair), change.v
        return np.c_[Z, (values[:, 0] - values[:, 1] - Z @ v[:-1]) / v[-1]]

    def matrices(self, evidence: Evidence, checkpoints: Ints) -> Iterator[Floats]:
        state, A, done = evidence.state, np.empty(0), 0
        for count in _updates(evidence)[checkpoints].tolist():
            A = padded(A.copy(), (packed.length(count),))
            for i in range(done, count):
                for name, change in zip(("basis", "removed"), state["changes"][i], strict=True):
                    if change:
                        packed.add_outer(A, change, packed.row(state[name], i))
            done = count
            yield A

    def lengths(self, pairs: Matrix) -> Floats:
        lengths = []
        for start in range(0, pairs.shape[0], 32):
            points = _interleaved(pairs[start : start + 32])
            K = self.kernel(points, points)
            lengths += [_length(K[i : i + 2, i : i + 2]) for i in range(0, len(K), 2)]
        return np.array(lengths)

    def squared_gaps(self, evidence: Evidence, comparator: Member) -> Floats:
        state = evidence.state
        placed = embedding(comparator, state["points"], self.kernel)
        products = placed[::2] - placed[1::2]
        removed = packed.lower(state["removed"]) @ _solved(state, products)
        # Adding c·wwᵀ to A adds c·wᵀA*w to its overlap with A*.
        gains = state["changes"] * np.c_[(products**2).sum(axis=1), (removed**2).sum(axis=1)]
        overlaps = np.append(0.0, np.cumsum(gains.sum(axis=1)))
        squares = np.append(0.0, state["squares"])
        gaps = squares - 2 * overlaps + comparator["squared_norm"]
        return np.asarray(np.maximum(gaps[_updates(evidence)], 0.0))


def _updates(evidence: Evidence) -> Ints:
    return np.asarray(evidence.snapshots["figures"][:, UPDATES], np.int64)


def _length(own: Floats) -> float:
    """‖v‖², from the kernel between a pair's points."""
    return float(own[0, 0] - own[0, 1] - own[1, 0] + own[1, 1])


def _solved(state: State, products: Floats) -> Floats:
    from scipy.linalg import solve_triangular

    if products.shape[1] <= 16:  # too few to pay for unpacking the triangle
        return np.column_stack([packed.solve(state["basis"], k.copy()) for k in products.T])
    basis = packed.lower(state["basis"])
    return np.asarray(solve_triangular(basis, products, lower=True, check_finite=False))


def _interleaved(pairs: Matrix) -> Matrix:
    """The points of each pair as two rows."""
    n = pairs.shape[0]
    return stack_rows(halves(pairs))[np.arange(2 * n).reshape(2, n).T.ravel()]
