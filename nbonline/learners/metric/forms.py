"""The two ways to hold POLA's matrix: over the features, or over the pairs that it learned from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nbonline.batch.metrics import Member, halves
from nbonline.core.arrays import Floats, Ints, Matrix
from nbonline.core.errors import DataError
from nbonline.core.rows import Rows
from nbonline.learners.evidence import Evidence, State
from nbonline.learners.metric import packed, projections
from nbonline.learners.metric.kernels import dense
from nbonline.learners.metric.projections import THRESHOLD, TINY
from nbonline.streams.sources.arrays import as_matrix, is_sparse

WIDEST = 4096
"""The most features for the primal form, whose matrix then takes 67 MB."""
BLOCK = 512
"""How many points are taken at once where each needs a long dense row."""


class Change(NamedTuple):
    """A pair's score, and its update if it caused one: factors[0]·vvᵀ + factors[1]·eeᵀ."""

    score: float
    v: Floats = np.empty(0)
    e: Floats = np.empty(0)
    factors: Floats = np.empty(0)


@dataclass(frozen=True)
class Form(ABC):
    """A state has the packed "matrix" in the form's own coordinates, and the running "figures"."""

    relaxation: float
    traced: ClassVar[tuple[str, ...]]

    @abstractmethod
    def initial(self, d: int) -> State:
        """All but the figures."""

    def kept(self, updates: int, d: int) -> State:
        """Arrays of the shapes of those that grow with each update."""
        return {}

    @abstractmethod
    def update(self, state: State, rows: Rows) -> Floats:
        """Predict and learn each pair; give the scores."""

    @abstractmethod
    def learn(self, state: State, pair: Matrix, y: float, t: int) -> Change:
        """Predict and learn one pair, given as two rows. It follows t others."""

    def coordinates(self, state: State, X: Matrix) -> Matrix:
        """Points in the coordinates of the matrix."""
        return X

    def followed(self, Z: Matrix, X: Matrix, pair: Matrix, change: Change) -> Matrix:
        """The coordinates of X after learning `pair`, given those before."""
        return Z

    @abstractmethod
    def matrices(self, evidence: Evidence, checkpoints: Ints) -> Iterator[Floats]:
        """The packed matrix at each of these rising checkpoints."""

    @abstractmethod
    def lengths(self, pairs: Matrix) -> Floats:
        """‖v‖² of each pair."""

    @abstractmethod
    def squared_gaps(self, evidence: Evidence, comparator: Member) -> Floats:
        """‖A − A*‖² at each checkpoint."""

    def scores(self, state: State, pairs: Matrix) -> Floats:
        distances = [
            packed.quadratic(state["matrix"], v)
            for first, second in map(halves, blocks(pairs))
            for v in np.ascontiguousarray(
                dense(self.coordinates(state, first) - self.coordinates(state, second))
            )
        ]
        scores = state["figures"][THRESHOLD] - np.array(distances)
        return np.where(scores == 0, TINY, scores)

    def embedded(self, state: State, X: Matrix, factor: Floats) -> Floats:
        """The points' coordinates times `factor`."""
        return np.concatenate([self.coordinates(state, part) @ factor for part in blocks(X)])


def checked_points(X: Any) -> Matrix:
    """Points that come by another way than a stream."""
    X = as_matrix(X).astype(float, copy=False)
    if not np.isfinite(X.data if is_sparse(X) else X).all():
        raise DataError("These points hold NaN or infinite values. Mend them first.")
    return X


def blocks(X: Matrix) -> Iterator[Matrix]:
    return (X[start : start + BLOCK] for start in range(0, X.shape[0], BLOCK))


class Primal(Form):
    traced = ("figures", "matrix")

    def initial(self, d: int) -> State:
        if d > WIDEST:
            raise DataError(
                f"These points have {d:,} features, and POLA's matrix is limited to {WIDEST:,}. "
                "Use POLA(kernel='linear'), which learns the same metric without it."
            )
        return {"matrix": np.zeros(packed.length(d))}

    def update(self, state: State, rows: Rows) -> Floats:
        A, figures, labels = state["matrix"], state["figures"], blocks(rows.Y[:, 0].copy())
        scores = [
            projections.learn(A, figures, dense(pairs), y, self.relaxation)
            for pairs, y in zip(blocks(rows.X), labels, strict=True)
        ]
        return np.concatenate(scores)

    def learn(self, state: State, pair: Matrix, y: float, t: int) -> Change:
        A, figures, v = state["matrix"], state["figures"], np.subtract(*dense(pair))
        z, e = projections.score(figures[THRESHOLD], packed.quadratic(A, v)), np.zeros(len(v))
        step = projections.step_size(figures, z, y, v @ v, self.relaxation)
        return (
            Change(z, v, e, np.array([step, -projections.move(A, step, v, e)]))
            if step
            else Change(z)
        )

    def matrices(self, evidence: Evidence, checkpoints: Ints) -> Iterator[Floats]:
        return (evidence.snapshots["matrix"][i] for i in checkpoints)

    def lengths(self, pairs: Matrix) -> Floats:
        first, second = halves(pairs)
        v = first - second
        return np.asarray((v * v).sum(axis=1))

    def squared_gaps(self, evidence: Evidence, comparator: Member) -> Floats:
        factor = comparator["factor"]
        target = (factor @ factor.T)[np.tri(len(factor), dtype=bool)]
        return np.array([packed.square(A - target) for A in evidence.snapshots["matrix"]])
