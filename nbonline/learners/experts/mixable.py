"""Learners whose regret under square or log loss does not grow with T."""

import math
from dataclasses import dataclass, field

from nbonline.core.arrays import Floats
from nbonline.learners.evidence import Evidence, Task
from nbonline.learners.experts import loop
from nbonline.learners.experts.exponential import Rated


@dataclass(repr=False, eq=False)
class WeightedAverage(Rated):
    """Hedge's weights and average, with regret ln n / η (Kivinen and Warmuth, 1999).

    That holds for log loss up to η = 1, and for square loss while η·error² ≤ 1 for every expert.
    With no rate it lowers η only as far as the rows force it to.

    >>> import nbonline as nb
    >>> run = nb.Run({"bayes": nb.WeightedAverage(rate=1)})
    >>> run.stream(nb.Stream([[0.9, 0.6], [0.5, 0.5]], [1, 0]))
    >>> run["bayes"].weights.round(2)
    array([0.6, 0.4])
    """

    losses_taken = ("square", "logistic")

    def theorem(self, evidence: Evidence) -> Floats | str:
        limit = self.mixable_up_to(evidence)
        if self.rate is not None and self.rate > limit * (1 + 1e-12):
            return f"the theorem needs a rate of at most {limit:.3g} on these rows"
        return super().theorem(evidence)

    def prescribed_rate(self, evidence: Evidence) -> float:
        if 0 < (limit := self.mixable_up_to(evidence)) < math.inf:
            return limit
        raise ValueError("No rate is prescribed: the rows set no limit, or leave interval=.")


@dataclass(repr=False, eq=False)
class Aggregating(WeightedAverage):
    """The aggregating algorithm (Vovk, 1990). Under log loss it is the weighted average.

    Under square loss it bears four times that one's rate: η = 4/r², for forecasts and labels in an
    `interval` of length r. With a rate the interval is (0, 1) by default. With neither, and on a
    row whose forecasts leave the interval, the range of that row's trusted forecasts serves.

    >>> import nbonline as nb
    >>> run = nb.Run({"vovk": nb.Aggregating(rate=4, loss="square")})
    >>> run.stream(nb.Stream([[0.0, 1.0]] * 100, [1.0] * 100))
    >>> round(run["vovk"].regret, 3), round(run["vovk"].bound, 3)
    (0.14, 0.173)
    """

    interval: tuple[float, float] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        ends = self.interval
        if ends is not None and not (len(ends) == 2 and -math.inf < ends[0] < ends[1] < math.inf):
            raise ValueError(f"interval= must be (low, high), not {ends!r}.")

    def rule(self, task: Task) -> loop.Rule:
        rule = super().rule(task)
        if rule.probabilities:
            return rule
        low, high = self.interval or ((rule.low, rule.high) if rule.tuned else (0, 1))
        return rule._replace(prediction=loop.SUBSTITUTION, low=float(low), high=float(high))

    def _leaves_interval(self, evidence: Evidence) -> bool:
        (low, high), totals = self.interval or (0, 1), evidence.state["totals"]
        inside = low <= totals[loop.LOWEST] and totals[loop.HIGHEST] <= high
        return evidence.task.loss.name == "square" and not inside

    def mixable_up_to(self, evidence: Evidence) -> float:
        if evidence.task.loss.name != "square":
            return super().mixable_up_to(evidence)
        low, high = self.interval or (0, 1)
        return 0.0 if self._leaves_interval(evidence) else 4 / (high - low) ** 2

    def theorem(self, evidence: Evidence) -> Floats | str:
        if self.rate is not None and self._leaves_interval(evidence):
            return "the theorem needs forecasts and labels in interval="
        return super().theorem(evidence)
