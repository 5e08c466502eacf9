"""Tracking the best expert (Herbster and Warmuth, 1998): weight is shared after each update."""

import math
from copy import copy
from dataclasses import dataclass

import numpy as np

from nbonline.batch.comparators.experts import shifts_by
from nbonline.core.arrays import Floats
from nbonline.learners.base import require_positive
from nbonline.learners.evidence import Evidence, Task
from nbonline.learners.experts import loop
from nbonline.learners.experts.exponential import Averaging


@dataclass(repr=False, eq=False)
class FixedShare(Averaging):
    """Each row, every expert gives a share `alpha` of its weight to the others, so it can return.

    For k shifts in T rows the best `alpha` is k/(T − 1); with none, row t shares 1/(t + 1). The
    comparator is the best sequence with `shifts` changes: by default as many as `alpha` expects,
    up to 100. It takes the other settings of `Hedge`.

    >>> import nbonline as nb
    >>> run = nb.Run({"share": nb.FixedShare(loss="linear", shifts=1)})
    >>> run.stream(nb.Stream([[0.0, 1.0]] * 100 + [[1.0, 0.0]] * 100))
    >>> run["share"].comparator  # from which row, which expert
    array([[  0.,   0.],
           [100.,   1.]])
    >>> run["share"].regret < 10
    True
    """

    alpha: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha is not None:
            require_positive("alpha", self.alpha, or_zero=True, below=1)

    def rule(self, task: Task) -> loop.Rule:
        alpha = -1.0 if self.alpha is None else float(self.alpha)
        return super().rule(task)._replace(sharing=loop.FIXED_SHARE, alpha=alpha)

    def outside_theorems(self, evidence: Evidence) -> str:
        stuck = self.alpha == 0 and _shifts(evidence)[-1]
        return "with alpha=0 it cannot shift" if stuck else super().outside_theorems(evidence)

    def complexity(self, evidence: Evidence) -> Floats:
        """ln n + k ln((n − 1)/α) − (T − 1 − k) ln(1 − α)."""
        k, t, others = _shifts(evidence), evidence.t, max(len(evidence.task.features) - 1, 1)
        first = super().complexity(evidence)
        if self.alpha is None:
            return np.asarray(first + k * np.log(others * (t + 1)) + np.log(t + 1))
        shifting = k * math.log(others / self.alpha) if self.alpha else 0.0
        return np.asarray(first + shifting - np.maximum(t - 1 - k, 0) * math.log1p(-self.alpha))


@dataclass(repr=False, eq=False)
class VariableShare(FixedShare):
    """An expert gives away 1 − (1 − α)^ℓ of its weight, so one that is right keeps it all.

    Its bound, for losses in [0, 1], does not grow with T. With no rate, losses are measured
    against the largest so far. It takes the settings of `FixedShare`, but for `gradient`.

    >>> import nbonline as nb
    >>> run = nb.Run({"share": nb.VariableShare(rate=4, alpha=0.3, loss="linear", shifts=1)})
    >>> run.stream(nb.Stream([[0.0, 1.0]] * 1000 + [[1.0, 0.0]] * 1000))
    >>> run["share"].regret < 3
    True
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gradient:
            raise ValueError("Variable share needs the losses themselves. Leave gradient= out.")

    def rule(self, task: Task) -> loop.Rule:
        return super().rule(task)._replace(sharing=loop.VARIABLE_SHARE)

    def _outside_its_theorem(self, evidence: Evidence) -> str:
        totals = evidence.state["totals"]
        if self.alpha is None or self.alpha > 0.5 or totals[loop.SLEPT]:
            return "the theorem needs an alpha= of at most ½, and no sleeping expert"
        if totals[loop.LEAST_LOSS] < 0 or totals[loop.MOST_LOSS] > 1:
            return "the theorem needs losses between 0 and 1"
        return ""

    def outside_theorems(self, evidence: Evidence) -> str:
        reason = super().outside_theorems(evidence) or self._outside_its_theorem(evidence)
        return "the theorem needs a constant rate" if self.rate is None else reason

    def complexity(self, evidence: Evidence) -> Floats:
        """ln n − P ln(1 − α) + k(η + ln((n − 1)/(α(1 − α)))), for a comparator with loss P."""
        first, alpha = Averaging.complexity(self, evidence), self.alpha
        if not alpha:
            return first
        others = max(len(evidence.task.features) - 1, 1)
        shift = (self.rate or 0.0) + math.log(others / (alpha * (1 - alpha)))
        staying = -evidence.comparator_loss * math.log1p(-alpha)
        return np.asarray(first + staying + _shifts(evidence) * shift)

    def prescribed_rate(self, evidence: Evidence) -> float:
        if reason := self._outside_its_theorem(evidence):
            raise ValueError(f"No rate is prescribed: {reason}.")
        # The η in the complexity adds k to the bound at any rate, so it has no say.
        rateless = copy(self)
        rateless.rate = None
        return Averaging.prescribed_rate(rateless, evidence)


def _shifts(evidence: Evidence) -> Floats:
    """How often the comparator has shifted by each checkpoint."""
    u, t = evidence.comparator, evidence.t
    return shifts_by(u, t - 1).astype(float) if u.ndim == 2 else np.zeros(len(t))
