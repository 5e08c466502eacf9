"""Exponential weights, wᵢ ∝ exp(−η Lᵢ), with the bound and certificate that all variants share."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from nbonline.batch.comparators.experts import shifts_by
from nbonline.core.arrays import Floats, Ints, Matrix
from nbonline.core.errors import DataError
from nbonline.core.losses import log_softmax, x_log_x
from nbonline.core.rows import Rows
from nbonline.learners.base import why_rate_varies
from nbonline.learners.evidence import Evidence, Snapshots, State, Task
from nbonline.learners.experts import loop
from nbonline.learners.experts.base import Combiner, first_mix

CHARGES = {"square": loop.SQUARE, "logistic": loop.LOGARITHMIC, "zero_one": loop.MISTAKE}


@dataclass(repr=False, eq=False)
class Exponential(Combiner):
    """The mix loss, −ln(Σ wᵢ exp(−ηℓᵢ))/η, totals at most the comparator's loss + complexity/η.

    What the learner pays beyond it is the gap. With no rate, η = complexity/gap so far: AdaHedge's
    rule, in which units cancel, and which stops falling once the loss is mixable at η.
    """

    shown: ClassVar[tuple[str, ...]] = ("divergence", "regret", "weights")

    def given_rate(self) -> float | None:
        """The η that its settings fix."""
        return getattr(self, "rate", None)

    def rule(self, task: Task) -> loop.Rule:
        rule = super().rule(task)
        known = not (rule.gradient or task.loss.custom)
        charge = CHARGES.get(task.loss.name, loop.EXPECTED) if known else loop.EXPECTED
        return rule._replace(tuned=self.given_rate() is None, charge=charge)

    def prepare(self, state: State) -> None:
        state["totals"][loop.RATE] = self.given_rate() or math.inf

    def learn(self, state: State, rows: Rows, task: Task, marks: Ints) -> tuple[Floats, Snapshots]:
        return super().learn(self._at_given_rate(state), rows, task, marks)

    def scores(self, state: State, X: Matrix, task: Task) -> Floats:
        return super().scores(self._at_given_rate(self.copy(state)), X, task)

    def _at_given_rate(self, state: State) -> State:
        rate, totals = self.given_rate(), state["totals"]
        if rate is not None and rate != totals[loop.RATE]:
            if math.isfinite(totals[loop.RATE]):  # a rate changed by hand leaves the weights be
                state["theta"] *= totals[loop.RATE] / rate
            totals[loop.RATE] = rate
        return state

    def rate_in_use(self, state: State) -> float | None:
        rate = self.given_rate() or float(state["totals"][loop.RATE])
        return rate if math.isfinite(rate) else None

    def divergence(self, evidence: Evidence) -> Floats | None:
        """KL(u, w), with a break where an infinite rate has left u no weight."""
        u, snapshots = evidence.comparator, evidence.snapshots
        if u.ndim == 2:
            followed = u[shifts_by(u, evidence.t), 1]
            u = 1.0 * (np.arange(len(evidence.task.features)) == followed[:, None])
        behind = snapshots["theta"] - snapshots["theta"].min(axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):
            exponents = np.where(behind > 0, -snapshots["totals"][:, [loop.RATE]] * behind, 0.0)
            kl = (x_log_x(u) - np.where(u > 0, u * log_softmax(exponents), 0.0)).sum(axis=1)
        known = np.isfinite(kl[-1]) and behind.shape[1] == len(evidence.task.features)
        return np.where(np.isfinite(kl), np.maximum(kl, 0.0), np.nan) if known else None

    def complexity(self, evidence: Evidence) -> Floats:
        """−ln of the prior weight of the comparator, up to each checkpoint."""
        first = np.log(np.maximum(evidence.snapshots["weights"][0], 1e-300))
        return np.full(len(evidence.t), -first_mix(evidence) @ first)

    def mixable_up_to(self, evidence: Evidence) -> float:
        """The largest rate at which the learner pays no more than the mix loss on these rows."""
        charge, worst = self.rule(evidence.task).charge, evidence.state["totals"][loop.MOST_LOSS]
        if charge == loop.SQUARE:  # exp(−η·½e²) is concave in the error e while ηe² ≤ 1
            return float(0.5 / worst) if worst else math.inf
        return 1.0 if charge == loop.LOGARITHMIC else 0.0

    def outside_theorems(self, evidence: Evidence) -> str:
        changed = why_rate_varies(self, evidence) if evidence.rate_changed else ""
        return changed or super().outside_theorems(evidence)

    def account(self, evidence: Evidence) -> Floats:
        totals = evidence.snapshots["totals"]
        gap = np.maximum(totals[:, loop.GAP], 0.0)
        return np.asarray(gap + self.complexity(evidence) / totals[:, loop.RATE])

    def why_range_is_its_own(self, evidence: Evidence) -> str:
        """The tangent of a loss is taken at the learner's forecast, so its range is no promise."""
        own = self.uses_gradient(evidence.task) and evidence.task.loss.name != "linear"
        return "the theorem needs the losses themselves, without gradient=True" if own else ""

    def theorem(self, evidence: Evidence) -> Floats | str:
        """complexity/η, and unless the loss is mixable at η, ηTR²/8 for losses within R."""
        if reason := self.why_range_is_its_own(evidence) or why_rate_varies(self, evidence):
            return reason
        totals = evidence.snapshots["totals"]
        rate, spread = totals[:, loop.RATE], totals[:, loop.SPREAD]
        mixable = rate[-1] <= self.mixable_up_to(evidence) * (1 + 1e-12)
        gap = 0.0 if mixable else rate * evidence.t * spread**2 / 8
        return np.asarray(self.complexity(evidence) / rate + gap)

    def prescribed_rate(self, evidence: Evidence) -> float:
        complexity, spread = self.complexity(evidence)[-1], evidence.state["totals"][loop.SPREAD]
        if not spread or not complexity or not hasattr(self, "rate"):
            return super().prescribed_rate(evidence)
        # Hoeffding's bound at its best rate is twice complexity/η.
        hoeffding = math.sqrt(8 * complexity / max(evidence.t[-1], 1)) / spread
        mixable = self.mixable_up_to(evidence)
        return float(mixable if hoeffding / 2 <= mixable < math.inf else hoeffding)


@dataclass(repr=False, eq=False)
class Rated(Exponential):
    """With the settings of the papers."""

    rate: float | None = None
    start: ArrayLike | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_number()
        if self.start is not None:
            start = np.asarray(self.start, float)
            if start.ndim != 1 or not (start > 0).all() or not math.isclose(start.sum(), 1):
                raise ValueError("start= must be positive weights that sum to one.")
            if self.rate is None:
                raise ValueError("start= needs a rate=.")

    def _require_number(self) -> None:
        if callable(self.rate):
            raise ValueError("The rate of an expert learner is a number, or None to tune itself.")

    def given_rate(self) -> float | None:
        self._require_number()
        return self.rate

    def prepare(self, state: State) -> None:
        super().prepare(state)
        if self.start is not None:
            start, n = np.asarray(self.start, float), len(state["theta"])
            if len(start) != n:
                raise DataError(f"start= has {len(start)} weights for {n} experts. Give one each.")
            state["theta"][:] = -np.log(n * start) / state["totals"][loop.RATE]


@dataclass(repr=False, eq=False)
class Averaging(Rated):
    """Predicts the weighted average, under any convex loss."""

    gradient: bool = field(default=False, kw_only=True)
    mix_loss: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mix_loss and (self.loss != "linear" or self.rate is None or self.gradient):
            raise ValueError("mix_loss=True needs loss='linear' and a rate=, and no gradient=.")

    def rule(self, task: Task) -> loop.Rule:
        prediction = loop.MIX_LOSS if self.mix_loss else loop.AVERAGE
        return super().rule(task)._replace(prediction=prediction)

    def mixable_up_to(self, evidence: Evidence) -> float:
        return math.inf if self.mix_loss else super().mixable_up_to(evidence)

    def notes(self, state: State, task: Task) -> list[str]:
        return ["Its loss is the mix loss."] if self.mix_loss else []
