"""The χ² update for portfolios and mixtures."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nbonline.batch.comparators import Comparison, Simplex
from nbonline.core.arrays import Floats, Matrix
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.compiling import compiled
from nbonline.core.errors import DataError
from nbonline.core.losses import LOSSES, Loss, x_log_x
from nbonline.core.rows import Rows
from nbonline.learners.base import Learner
from nbonline.learners.evidence import Bound, Evidence, State, Task
from nbonline.learners.experts.base import refuse_first
from nbonline.learners.scale import refuse_off_scale_ratios


@dataclass(repr=False, eq=False)
class ChiSquared(Learner):
    """wᵢ ← wᵢ(1 + η(xᵢ/w·x − 1)) (Helmbold, Schapire, Singer and Warmuth, 1997).

    The columns are price ratios, or the likelihoods of a mixture's components. `rate` is at most
    1, which is the EM step, or buy-and-hold. With none, η = √(ln n / Σ maxᵢ(xᵢ/w·x − 1)²), up to ½.

    >>> import nbonline as nb
    >>> run = nb.Run({"chi": nb.ChiSquared(rate=0.5)})
    >>> run.stream(nb.Stream([[1.0, 3.0]]))
    >>> run["chi"].weights
    array([0.375, 0.625])
    """

    rate: float | None = None

    weights_are_shares = True
    linearised = True
    takes_indicators = False
    advice = "It lost all its wealth. Give it a rate below 1, so that it keeps some of every asset."

    def __post_init__(self) -> None:
        self._given_rate()

    def _given_rate(self) -> float:
        if callable(self.rate) or (self.rate or 0) > 1:
            raise ValueError(f"rate must be a number up to 1, or None, not {self.rate!r}.")
        return float(self.rate or 0)

    def choose_loss(self, schema: Schema) -> Loss:
        return LOSSES["log_wealth"]

    def features(self, schema: Schema) -> Sequence[str]:
        return schema.raw_features

    def read(self, chunk: Chunk) -> Matrix:
        X = chunk.raw if isinstance(chunk.raw, np.ndarray) else chunk.raw.toarray()
        X = X if chunk.missing is None else np.where(chunk.missing, math.nan, X)
        remedy = "a price ratio is zero or more. Correct it; 1 means that the price stood still."
        refuse_first(~(X >= 0), X, chunk.schema.raw_features, remedy)
        return X

    def check_columns(self, sample: Callable[[], Chunk | None]) -> None:
        if (chunk := sample()) is not None:
            refuse_off_scale_ratios(chunk, self)

    def initial(self, task: Task) -> State:
        if not (n := len(task.features)):
            raise DataError(f"{self!r} invests in numeric columns, and these rows have none.")
        return {"weights": np.full(n, 1 / n), "tuning": np.zeros(2)}

    def update(self, state: State, rows: Rows, task: Task) -> Floats:
        X = np.array(rows.X, order="C")
        return _invest(state["weights"], state["tuning"], X, self._given_rate())[:, None]

    def scores(self, state: State, X: Matrix, task: Task) -> Floats:
        return np.asarray(X @ state["weights"][:, None])

    def rate_in_use(self, state: State) -> float | None:
        return self.rate or float(state["tuning"][1]) or None

    def comparison(self, task: Task) -> Comparison:
        return Simplex(task.loss)

    def divergence(self, evidence: Evidence) -> Floats | None:
        u, w = evidence.comparator, evidence.snapshots["weights"]
        if not w[:, u > 0].all():
            return None
        return np.asarray(np.maximum(x_log_x(u).sum() - np.log(w[:, u > 0]) @ u[u > 0], 0.0))

    def bounds(self, evidence: Evidence) -> list[Bound]:
        reason = "none is known for the χ² update; EG at a constant rate has one"
        return [Bound("a-priori", reason=reason)]

    def certificate(self, evidence: Evidence) -> Floats:
        """regret ≤ Σ(u·x/w·x − 1), by convexity alone."""
        return evidence.linearised_regret


@compiled
def _invest(w: Floats, tuning: Floats, X: Floats, given: float) -> Floats:
    """The growth of wealth on each row. `tuning` holds Σ max(ρ − 1)² and the latest rate."""
    growth = np.empty(len(X))
    for t in range(len(X)):
        total = widest = 0.0
        for i in range(len(w)):
            total += w[i] * X[t, i]
        if not total > 0.0:
            return growth[:t]
        for i in range(len(w)):
            widest = max(widest, abs(X[t, i] / total - 1.0))
        tuning[0] += widest**2
        tuning[1] = given or min(0.5, math.sqrt(math.log(max(len(w), 2)) / tuning[0]))
        for i in range(len(w)):  # the sum's rounding error shrinks by 1 − η a row
            w[i] *= 1.0 - tuning[1] + tuning[1] * X[t, i] / total
        growth[t] = total
    return growth
