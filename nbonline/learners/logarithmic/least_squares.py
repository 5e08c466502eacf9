"""Linear regression with logarithmic regret (Azoury and Warmuth, 2001)."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from nbonline.batch.comparators import Comparison, Free
from nbonline.core.arrays import Floats, Ints, Matrix, constant, flattened, padded
from nbonline.core.chunk import Schema
from nbonline.core.compiling import compiled
from nbonline.core.errors import DataError
from nbonline.core.losses import LOSSES, Loss
from nbonline.core.rows import Rows
from nbonline.learners.base import Learner, require_positive
from nbonline.learners.evidence import WEIGHTED, Bound, Evidence, Snapshots, State, Task
from nbonline.learners.logarithmic.factor import Factor, rotate_in, solve

MOST_FEATURES = 2048
"""Time a row and memory both grow like d²."""

# Over the rows so far, with s = xᵀA⁻¹x and ℓ the loss of w·x: Σℓ/(1 + s), which is the least
# ridge-penalised loss; Σ cost·s/(1 + s); the largest cost; the largest label; Σ xᵢ²/ridgeᵢ; and
# the rows with s > 0. A row's cost is ℓ, or ½y² where its score was divided by 1 + s.
OFFLINE, EXCESS, LARGEST_COST, LARGEST_LABEL, SIZE, ROWS = range(6)

WILD = 1e6
"""The s past which an early score is not trusted: some column's first value was all but zero."""
LEVEL_RIDGE = 1e-3
"""The default ridge of a table's constant: next to none, as labels may lie far from zero."""


@dataclass(repr=False, eq=False)
class LeastSquares(Learner):
    """Keeps the ridge regression on the rows so far."""

    ridge: float | None = None

    traced = ("weights", "totals")
    takes_sample_weights = takes_any_units = True
    advice = "A square overflowed. Divide the inputs and labels by a large number."
    looks_forward: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.ridge is not None:
            require_positive("ridge", self.ridge)

    def choose_loss(self, schema: Schema) -> Loss:
        if schema.coded and not all(isinstance(c, bool | np.bool_) for c in schema.classes or ()):
            raise DataError(
                f"{self!r} predicts numbers, but {schema.target!r} is text. Use Auto()."
            )
        return LOSSES["square"]

    def initial(self, task: Task) -> State:
        empty = {name: np.zeros((0, 0) if name == "upper" else 0) for name in Factor._fields}
        empty |= {"weights": np.zeros(0), "totals": np.zeros(ROWS + 1)}
        state = self.grown(empty, task)
        if self.ridge is None and task.schema.scaled:
            # A table's numbers are measured from its first row, or the default ridge would
            # flatten a trend in a column that lies far from zero, such as the year.
            state["origin"] = np.zeros(len(task.features))
            state["ridge"][task.schema.constant] = LEVEL_RIDGE
            state["diagonal"][task.schema.constant] = LEVEL_RIDGE
        return state

    def grown(self, state: State, task: Task) -> State:
        if (d := len(task.features)) > MOST_FEATURES:
            raise DataError(
                f"{self!r} keeps a d×d matrix and takes at most {MOST_FEATURES:,} features, "
                f"not {d:,}. Use Auto() or GD()."
            )
        fills = {"diagonal": self.ridge, "ridge": self.ridge}
        return state | {
            name: padded(state[name], (d,) * state[name].ndim, fills.get(name) or 0.0)
            for name in state.keys() - {"totals"}
        }

    def template(self, state: State, task: Task) -> State:
        # A table whose first numbers joined late was given no origin.
        return {n: a for n, a in self.initial(task).items() if n != "origin" or n in state}

    def learn(self, state: State, rows: Rows, task: Task, marks: Ints) -> tuple[Floats, Snapshots]:
        factor, scores = factor_of(state), np.empty(len(rows))
        taken = {name: np.empty((len(marks), len(state[name]))) for name in self.traced}
        weights = rows.sample_weights()
        if "origin" in state and not state["totals"][ROWS]:
            numbers = list(task.schema.scaled)
            state["origin"][numbers] = rows.X[int((weights > 0).argmax()), numbers]
        data = (*flattened(_shifted(state, rows.X)), constant(rows.Y), constant(weights))
        learn(factor, state["totals"], self.caution(state), data, marks, scores, *taken.values())
        solve(factor, state["weights"])
        if "origin" in state:  # back to weights on the columns as they came
            for each in state["weights"][None], taken["weights"]:
                each[:, task.schema.constant] -= np.vecdot(each, state["origin"])
        return self._finished(scores), taken

    def scores(self, state: State, X: Matrix, task: Task) -> Floats:
        scores, (rows, beyond) = X @ state["weights"], self.caution(state)
        if state["totals"][ROWS] < rows:
            s = _leverage(state, _shifted(state, X))
            scores = np.where(s > beyond, scores / (1 + s), scores)
        return self._finished(scores)

    def caution(self, state: State) -> tuple[float, float]:
        """For how many rows, and beyond which s, it divides a score by 1 + s."""
        if self.looks_forward:
            return math.inf, -1.0
        if "origin" in state:
            # A column may stand still for long, and then move by a rounding error.
            return math.inf, WILD
        return 0.0 if self.ridge else 2.0 * len(state["ridge"]), WILD

    def _finished(self, scores: Floats) -> Floats:
        limit = getattr(self, "clip", None)
        return (scores.clip(-limit, limit) if limit else scores)[:, None]

    def comparison(self, task: Task) -> Comparison:
        return Free(task.loss)

    def _penalty(self, evidence: Evidence) -> float:
        u = evidence.comparator[: len(evidence.state["ridge"])].copy()
        if "origin" in evidence.state:
            u[evidence.task.schema.constant] += u @ evidence.state["origin"]
        return float(0.5 * (evidence.state["ridge"] * u) @ u)

    def divergence(self, evidence: Evidence) -> Floats:
        """½(u − w)ᵀA(u − w): how far u's penalised loss is above the least."""
        least = evidence.snapshots["totals"][:, OFFLINE]
        return np.asarray(np.maximum(evidence.comparator_loss + self._penalty(evidence) - least, 0))

    def bounds(self, evidence: Evidence) -> list[Bound]:
        """The certificate at the largest cost, as Σ s/(1 + s) ≤ d ln(1 + Σ‖x‖²/(ad))."""
        totals, clip = evidence.snapshots["totals"], getattr(self, "clip", None)
        if self.looks_forward:
            cost = totals[:, LARGEST_COST]  # ½y², whatever it predicted
        elif evidence.weighted:
            return [Bound("a-priori", reason=f"{WEIGHTED}; that of Forward does")]
        elif not clip or totals[-1, LARGEST_LABEL] > clip:
            least = math.ceil(totals[-1, LARGEST_LABEL]) or 1
            reason = f"the theorem needs a limit on the labels, such as clip={least}"
            return [Bound("a-priori", reason=reason)]
        else:
            cost = 2 * clip**2
        d = len(evidence.comparator) or 1
        return [
            Bound("a-priori", self._allowance(evidence) + cost * d * np.log1p(totals[:, SIZE] / d))
        ]

    def certificate(self, evidence: Evidence) -> Floats | None:
        """regret ≤ ½a‖u‖² + Σ cost·s/(1 + s), unless clipping took a score away from its label."""
        totals, clip = evidence.snapshots["totals"], getattr(self, "clip", None)
        if clip and totals[-1, LARGEST_LABEL] > clip:
            return None
        return np.asarray(self._allowance(evidence) + totals[:, EXCESS])

    def _allowance(self, evidence: Evidence) -> Floats:
        """½a‖u‖², with room for rounding: RLS meets its certificate at the ridge solution."""
        return self._penalty(evidence) + 1e-11 * evidence.loss


@dataclass(repr=False, eq=False)
class RLS(LeastSquares):
    """Recursive least squares: predict with the ridge regression on the rows so far.

    It minimises L(w) + ½·ridge·‖w‖². With no `ridge`, each column's is the square of its first
    value that is not zero, so units cancel. As that value may be all but zero, it then predicts as
    `Forward` does on any of the first 2d rows whose xᵀA⁻¹x is over a million. A table's numbers
    are measured from its first row. `clip` keeps predictions within ±clip. It takes up to 2,048
    features.

    >>> import nbonline as nb
    >>> run = nb.Run({"rls": nb.RLS(ridge=1.0)})
    >>> run.stream(nb.Stream([[1.0], [1.0], [1.0]], [4.0, 4.0, 4.0]))
    >>> run["rls"].predictions.round(2), run["rls"].weights
    (array([0.  , 2.  , 2.67]), array([3.]))
    """

    clip: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clip is not None:
            require_positive("clip", self.clip)


@dataclass(repr=False, eq=False)
class Forward(LeastSquares):
    """The forward algorithm of Vovk, Azoury and Warmuth: `RLS`, having seen this row with label 0.

    So it shrinks its prediction on an unfamiliar row, and its bound needs no clipping.

    >>> import nbonline as nb
    >>> run = nb.Run({"forward": nb.Forward(ridge=1.0)})
    >>> run.stream(nb.Stream([[1.0], [1.0], [1.0]], [4.0, 4.0, 4.0]))
    >>> run["forward"].predictions.round(2)
    array([0.  , 1.33, 2.  ])
    """

    looks_forward = True


def _shifted(state: State, X: Matrix) -> Matrix:
    return X - state["origin"] if "origin" in state else X


def _leverage(state: State, X: Matrix) -> Floats:
    """xᵀA⁻¹x for each row."""
    from scipy.linalg import solve_triangular

    X, unset = X if isinstance(X, np.ndarray) else X.toarray(), state["ridge"] == 0
    leads = solve_triangular(state["upper"], X.T, trans="T", unit_diagonal=True).T
    s = leads[:, ~unset] ** 2 @ (1 / state["diagonal"][~unset])
    return np.asarray(s + (X[:, unset] != 0).sum(axis=1))


def factor_of(state: State) -> Factor:
    return Factor(*(state[name] for name in Factor._fields))


@compiled
def learn(
    factor: Factor,
    totals: Floats,
    caution: tuple[float, float],
    data: tuple[Floats, Ints, Ints, Floats, Floats],
    marks: Ints,
    scores: Floats,
    taken_weights: Floats,
    taken_totals: Floats,
) -> int:
    values, coordinates, starts, labels, weights = data
    d, mark = len(factor.ridge), 0
    x = np.zeros(d)
    for t in range(len(scores)):
        y, weight = labels[t], weights[t]
        x[:] = 0.0
        for at in range(starts[t], starts[t + 1]) if len(starts) else range(t * d, t * d + d):
            j = coordinates[at] if len(starts) else at - t * d
            x[j], square = values[at], values[at] ** 2
            totals[SIZE] += weight * square / (factor.ridge[j] or square or 1.0)
        score, shrink = rotate_in(factor, x, y, weight)
        forward = totals[ROWS] < caution[0] and shrink * (1.0 + caution[1]) < 1.0
        totals[ROWS] += shrink < 1.0
        scores[t] = (score * shrink if forward else score) if shrink >= 0.0 else math.nan
        loss = 0.5 * weight * (score - y) ** 2
        cost = 0.5 * weight * y * y if forward else loss
        totals[OFFLINE] += loss * shrink
        totals[EXCESS] += cost * (1.0 - shrink)
        totals[LARGEST_COST] = max(totals[LARGEST_COST], cost)
        totals[LARGEST_LABEL] = max(totals[LARGEST_LABEL], abs(y))
        if mark < len(marks) and t + 1 == marks[mark]:
            solve(factor, taken_weights[mark])
            for i in range(len(totals)):
                taken_totals[mark, i] = totals[i]
            mark += 1
    return len(scores)
