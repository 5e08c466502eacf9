"""Learners that pay the weighted loss of the experts, or their majority's mistakes."""

import math
from dataclasses import dataclass, field

import numpy as np

from nbonline.core.arrays import Floats, Matrix
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.losses import LOSSES, Loss
from nbonline.learners.base import require_positive
from nbonline.learners.evidence import Evidence, Task
from nbonline.learners.experts import loop
from nbonline.learners.experts.base import refuse_first, require_plain_sides
from nbonline.learners.experts.exponential import Averaging, Exponential


@dataclass(repr=False, eq=False)
class Hedge(Averaging):
    """Hedge, wᵢ ∝ wᵢ exp(−ηℓᵢ) (Freund and Schapire, 1997). With no rate it is `AdaHedge`.

    The columns are forecasts or, with `loss="linear"`, losses; `experts` picks some by name or
    position, and a missing value is an expert asleep. `versus` chooses the comparator: the best
    "expert", convex "mix", or "sequence" with at most `shifts` changes. `gradient=True` charges
    experts the tangent of the loss, which competes with the best mix. `mix_loss=True` makes the
    learner pay the mix loss, as the analyses do.

    >>> import nbonline as nb
    >>> run = nb.Run({"hedge": nb.Hedge(rate=0.7, loss="linear")})
    >>> run.stream(nb.Stream([[0.0, 1.0], [0.0, 1.0]]))
    >>> run["hedge"].weights.round(2)
    array([0.8, 0.2])
    """

    def rule(self, task: Task) -> loop.Rule:
        return super().rule(task)._replace(charge=loop.EXPECTED)

    def theorem(self, evidence: Evidence) -> Floats | str:
        return _adaptive_bound(self, evidence) if self.rate is None else super().theorem(evidence)


@dataclass(repr=False, eq=False)
class AdaHedge(Exponential):
    """Hedge at η = ln n / Σ(w·ℓ − mix loss) (de Rooij, van Erven, Grünwald and Koolen, 2014).

    It takes the settings of `Hedge` that need no rate.

    >>> import nbonline as nb
    >>> run = nb.Run({"ada": nb.AdaHedge()})
    >>> run.stream(nb.Stream([[1050.0, 940.0]] * 20, [1000.0] * 20, loss="square"))
    >>> run["ada"].weights.round(2)
    array([1., 0.])
    """

    gradient: bool = field(default=False, kw_only=True)

    def rule(self, task: Task) -> loop.Rule:
        return super().rule(task)._replace(charge=loop.EXPECTED)

    def theorem(self, evidence: Evidence) -> Floats | str:
        return _adaptive_bound(self, evidence)


def _adaptive_bound(learner: Exponential, evidence: Evidence) -> Floats | str:
    """R(√(T ln n) + (4/3) ln n + 2), for losses within R of each other on every row."""
    log_n = math.log(len(evidence.task.features))
    unit = np.sqrt(evidence.t * log_n) + 4 / 3 * log_n + 2
    spread = evidence.snapshots["totals"][:, loop.SPREAD]
    return learner.why_range_is_its_own(evidence) or np.asarray(spread * unit)


@dataclass(repr=False, eq=False)
class FollowTheLeader(Exponential):
    """All weight on the expert with the least loss so far; on the first, of several.

    An adversary who sees the weights gives it regret T/2, which is why the others hedge.

    >>> import nbonline as nb
    >>> run = nb.Run({"leader": nb.FollowTheLeader(loss="linear")})
    >>> run.stream(nb.Adversary(lambda t, w: w, d=2), rows=100)
    >>> run["leader"].regret
    50.0
    """

    shown = ("regret", "weights")

    def given_rate(self) -> float:
        return math.inf

    def rule(self, task: Task) -> loop.Rule:
        return super().rule(task)._replace(weighting=loop.LEADER, charge=loop.EXPECTED)

    def divergence(self, evidence: Evidence) -> None:
        return None

    def complexity(self, evidence: Evidence) -> Floats:
        return np.zeros(len(evidence.t))

    def theorem(self, evidence: Evidence) -> Floats | str:
        return "its regret can grow as fast as T; that of AdaHedge cannot"


@dataclass(repr=False, eq=False)
class WeightedMajority(Exponential):
    """A weighted vote; wrong experts are multiplied by `beta` (Littlestone and Warmuth, 1994).

    A vote is a label, or a probability of the positive class. A tie counts as a mistake.
    `beta=0` is the halving algorithm.

    >>> import nbonline as nb
    >>> run = nb.Run({"vote": nb.WeightedMajority()})
    >>> run.stream(nb.Stream([[1, 0, 0], [0, 1, 1], [1, 0, 0]], [1, 0, 1]))
    >>> run["vote"].loss, run["vote"].weights
    (2.0, array([0.8, 0.1, 0.1]))
    """

    beta: float = 0.5

    losses_taken = ("zero_one",)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("beta", self.beta, or_zero=True, below=1)
        if self.versus == "mix":
            raise ValueError("No solver finds the mix with the fewest mistakes. Leave versus= out.")

    def choose_loss(self, schema: Schema) -> Loss:
        return LOSSES["zero_one"]

    def read(self, chunk: Chunk) -> Matrix:
        X, schema = self.forecasts(chunk), chunk.schema
        classes = () if schema.coded else schema.classes or ()
        if len(classes) == 2 and set(classes) not in ({0, 1}, {-1, 1}):
            wrong, positive = ~np.isin(X, classes), classes[schema.positive] == X
        else:
            require_plain_sides(LOSSES["zero_one"], schema)
            wrong, positive = (X != -1) & ((X < 0) | (X > 1)), X > 0.5
        remedy = "a vote is a label or a probability. Correct it, or pick columns with experts=."
        refuse_first(wrong & ~np.isnan(X), X, self.features(schema), remedy)
        return np.where(np.isnan(X), X, 2.0 * positive - 1)

    def given_rate(self) -> float:
        return -math.log(self.beta) if self.beta else math.inf

    def theorem(self, evidence: Evidence) -> Floats | str:
        """M ≤ (ln n + L* ln(1/β)) / ln(2/(1 + β))."""
        best = evidence.comparator_loss
        if not self.beta and best[-1]:
            return "halving needs an expert that is never wrong"
        potential = self.complexity(evidence) + (best * self.given_rate() if self.beta else 0.0)
        return np.asarray(potential / math.log(2 / (1 + self.beta)) - best)
