"""Density estimation by a shrunken mean (Azoury and Warmuth, 2001).

The rows are the observations and there are no labels. The estimate is `.weights`. A row's score,
and its loss, is its negative log-likelihood, which also says how surprising it is.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nbonline.batch.comparators import Comparison, Fit
from nbonline.core.arrays import Floats, Ints, Matrix
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.errors import DataError
from nbonline.core.losses import SLOPE, Loss, x_log_x
from nbonline.core.routines import Routine
from nbonline.core.rows import Rows
from nbonline.learners.base import Learner, require_positive
from nbonline.learners.evidence import Bound, Evidence, Snapshots, State, Task
from nbonline.learners.experts.base import refuse_first

Surprise = Callable[[Floats, Floats], Floats]
"""From observations and means to each row's negative log-likelihood, less its least value."""


def _itself(z: Floats, *_: object) -> Floats:
    return z


def _one(z: float, y: float, a: float, b: float) -> float:
    return 1.0


LIKELIHOOD = Loss("neg_log_likelihood", "none", _itself, Routine(_one, SLOPE))


def _bernoulli(X: Floats, mean: Floats) -> Floats:
    on, off = (np.log(np.maximum(p, 1e-300)) for p in (mean, 1 - mean))
    return np.asarray((x_log_x(X) + x_log_x(1 - X) - X * on - (1 - X) * off).sum(axis=-1))


def _gaussian(X: Floats, mean: Floats) -> Floats:
    return np.asarray(0.5 * ((X - mean) ** 2).sum(axis=-1))


@dataclass(frozen=True)
class Mean(Comparison):
    """Any mean; the most likely is that of the rows."""

    surprise: Surprise

    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        total = np.sum([rows.weighted(rows.X.T).sum(axis=1) for rows in blocks], axis=0)
        count = sum(rows.sample_weights().sum() for rows in blocks)
        return Fit(total / (count or 1), "the maximum-likelihood mean")

    def losses(self, weights: Floats, rows: Rows) -> Floats:
        return self.surprise(rows.X, weights)

    def moving_losses(self, path: Floats, rows: Rows) -> Floats:
        return self.surprise(rows.X, path)


@dataclass(repr=False, eq=False)
class Density(Learner):
    """Estimates the mean of each column from its sum."""

    traced = ("weights", "totals")
    advice = "A square overflowed. Divide the rows by a large number."
    has_linear_rivals = False
    surprise: ClassVar[Surprise]

    @abstractmethod
    def estimate(self, sums: Floats, seen: Floats) -> Floats:
        """The mean to predict after `seen` rows with these sums."""

    def costs(self, X: Floats, surprises: Floats, t: Floats) -> Floats:
        """What row t adds to the certificate."""
        return np.zeros(len(X))

    def choose_loss(self, schema: Schema) -> Loss:
        return LIKELIHOOD

    def features(self, schema: Schema) -> Sequence[str]:
        return schema.raw_features

    def read(self, chunk: Chunk) -> Matrix:
        X = chunk.raw if isinstance(chunk.raw, np.ndarray) else chunk.raw.toarray()
        if chunk.missing is not None:
            remedy = "a density needs every value. Give it, or leave the row out."
            gapped = np.where(chunk.missing, math.nan, X)
            refuse_first(chunk.missing, gapped, chunk.schema.raw_features, remedy)
        return X

    def initial(self, task: Task) -> State:
        if not task.features:
            raise DataError(f"{self!r} models numeric columns, and these rows have none.")
        sums = np.zeros(len(task.features))
        # The totals are the rows seen, their costs, and the largest ‖x‖².
        return {"sums": sums, "weights": self.estimate(sums, np.zeros(1)), "totals": np.zeros(3)}

    def learn(self, state: State, rows: Rows, task: Task, marks: Ints) -> tuple[Floats, Snapshots]:
        X, (seen, cost, largest) = rows.X, state["totals"]
        seen = seen + np.arange(len(X) + 1)
        with np.errstate(over="ignore", invalid="ignore"):
            sums = np.cumsum(np.vstack([state["sums"], X]), axis=0)
            means = self.estimate(sums, seen[:, None])
            scores = type(self).surprise(X, means[:-1])
            cost = np.cumsum(np.append(cost, self.costs(X, scores, seen[1:])))
            largest = np.maximum.accumulate(np.append(largest, np.vecdot(X, X)))
        totals = np.column_stack([seen, cost, largest])
        state.update(sums=sums[-1].copy(), weights=means[-1].copy(), totals=totals[-1].copy())
        return scores[:, None], {"weights": means[marks], "totals": totals[marks]}

    def scores(self, state: State, X: Matrix, task: Task) -> Floats:
        return type(self).surprise(X, state["weights"])[:, None]

    def comparison(self, task: Task) -> Comparison:
        return Mean(task.loss, type(self).surprise)

    def divergence(self, evidence: Evidence) -> Floats:
        each = type(self).surprise(evidence.comparator, evidence.snapshots["weights"])
        return np.maximum(each, 0.0)


@dataclass(repr=False, eq=False)
class Bernoulli(Density):
    """The chance of a 1 in each column, estimated as (ones + prior)/(rows + 2·prior).

    A `prior` of ½ is the Krichevsky-Trofimov estimate, and 1 is Laplace's rule.

    >>> import nbonline as nb
    >>> run = nb.Run({"coin": nb.Bernoulli()})
    >>> run.stream(nb.Stream([[1], [1], [0], [1]]))
    >>> run["coin"].weights, run["coin"].comparator
    (array([0.7]), array([0.75]))
    """

    prior: float = 0.5

    surprise = _bernoulli

    def __post_init__(self) -> None:
        require_positive("prior", self.prior)

    def read(self, chunk: Chunk) -> Matrix:
        X, remedy = super().read(chunk), "Bernoulli takes 0 or 1. Correct it, or use Gaussian()."
        refuse_first((X != 0) & (X != 1), X, chunk.schema.raw_features, remedy)
        return X

    def estimate(self, sums: Floats, seen: Floats) -> Floats:
        return (sums + self.prior) / (seen + 2 * self.prior)

    def bounds(self, evidence: Evidence) -> list[Bound]:
        """For each column, ½ ln T + ln 2 with a prior of ½, and ln(T + 1) with a prior of 1."""
        if self.prior not in (0.5, 1):
            return [Bound("a-priori", reason="the theorems are for a prior of ½ or 1")]
        t = evidence.t
        each = np.log1p(t) if self.prior == 1 else 0.5 * np.log(np.maximum(4 * t, 1))
        return [Bound("a-priori", len(evidence.comparator) * each + 1e-11 * evidence.loss)]


@dataclass(repr=False, eq=False)
class Gaussian(Density):
    """The mean of a Gaussian of unit variance, under the loss ½‖x − μ‖².

    The forward estimate is sum/(rows + 1); `forward=False` takes the plain mean of the rows so far.

    >>> import nbonline as nb
    >>> run = nb.Run({"forward": nb.Gaussian(), "mean": nb.Gaussian(forward=False)})
    >>> run.stream(nb.Stream([[1.0], [2.0], [3.0]]))
    >>> run["forward"].weights, run["mean"].weights
    (array([1.5]), array([2.]))
    """

    forward: bool = True

    surprise = _gaussian

    def estimate(self, sums: Floats, seen: Floats) -> Floats:
        return sums / (seen + 1 if self.forward else np.maximum(seen, 1))

    def costs(self, X: Floats, surprises: Floats, t: Floats) -> Floats:
        return np.asarray((0.5 * np.vecdot(X, X) if self.forward else surprises) / t)

    def bounds(self, evidence: Evidence) -> list[Bound]:
        """½X²(1 + ln T) for the forward estimate, and four times that for the plain mean."""
        t, _, largest = evidence.snapshots["totals"].T
        a_priori = (0.5 if self.forward else 2.0) * largest * (1 + np.log(np.maximum(t, 1)))
        return [Bound("a-priori", a_priori + 1e-11 * evidence.loss)]

    def certificate(self, evidence: Evidence) -> Floats:
        _, cost, _ = evidence.snapshots["totals"].T
        return np.asarray(cost + 1e-11 * evidence.loss)
