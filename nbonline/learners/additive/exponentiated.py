"""The exponentiated gradient family (Kivinen and Warmuth, 1997)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nbonline.batch.comparators import Comparison, L1Ball, Positive, Simplex
from nbonline.core import links
from nbonline.core.arrays import Floats
from nbonline.core.chunk import Chunk
from nbonline.core.mirrors import Entropic, Exponential, Mirror, SignedEntropic
from nbonline.learners.additive.descent import Descent
from nbonline.learners.base import require_positive, why_rate_varies
from nbonline.learners.evidence import NOT_KEPT, WEIGHTED, Bound, Evidence, Task
from nbonline.learners.scale import refuse_off_scale_ratios


@dataclass(repr=False, eq=False)
class EG(Descent):
    """Exponentiated gradient, wᵢ ∝ wᵢ exp(−ηgᵢ): positive weights that sum to one.

    It takes the settings of `GD`, with `floor` for `radius`: every weight stays at floor/d or
    more, which lets them follow a moving target. With `loss="log_wealth"` on price ratios it is
    the portfolio of Helmbold, Schapire, Singer and Warmuth (1998).

    >>> import nbonline as nb
    >>> run = nb.Run({"eg": nb.EG(rate=0.05, loss="log_wealth")})
    >>> run.stream(nb.Stream([[1.0, 2.0], [1.0, 0.5]] * 10))
    >>> run["eg"].comparator.round(2)
    array([0.5, 0.5])
    """

    floor: float = field(default=0.0, kw_only=True)

    needs_raw_inputs = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("floor", self.floor, or_zero=True, below=1)

    @property
    def mirror(self) -> Mirror:
        return Entropic()

    def parts(self, task: Task) -> dict[str, Any]:
        if not self.floor:
            return super().parts(task)
        floor = {"projection": links.onto_floor.address, "projection_size": float(self.floor)}
        return super().parts(task) | floor

    def check_columns(self, sample: Callable[[], Chunk | None]) -> None:
        chunk = sample()
        if chunk is not None and self.choose_loss(chunk.schema).name == "log_wealth":
            refuse_off_scale_ratios(chunk, self)

    def comparison(self, task: Task) -> Comparison:
        return Simplex(task.loss, self.floor)

    def bounds(self, evidence: Evidence) -> list[Bound]:
        if evidence.task.loss.name != "log_wealth":
            return super().bounds(evidence)
        return [self._portfolio_bound(evidence)]

    def _portfolio_bound(self, evidence: Evidence) -> Bound:
        """regret ≤ D(u, w₁)/η + ηT(1 − r)²/(8r²), where r is the least min x / max x."""
        blocks = evidence.all_rows()
        reason = self._departure(evidence) or why_rate_varies(self, evidence)
        if reason or evidence.weighted or blocks is None:
            return Bound("a-priori", reason=reason or (WEIGHTED if evidence.weighted else NOT_KEPT))
        r = min((_dense(b.X.min(axis=1)) / _dense(b.X.max(axis=1))).min() for b in blocks)
        if r <= 0:
            return Bound("a-priori", reason="the theorem needs every price ratio above zero")
        rate = self.rate_in_use(evidence.state) or 0.0
        cost = rate * evidence.t * ((1 - r) / r) ** 2 / 8
        return Bound("a-priori", self.divergence(evidence)[0] / rate + cost)

    def shifting_bound(self, evidence: Evidence, travelled: Floats) -> Bound:
        if not self.floor or self.start is not None:
            return Bound("a-priori", reason="a moving comparator needs floor= and a uniform start")
        d, path = travelled.shape[1], evidence.summed(np.abs(travelled).sum(-1))
        return self._a_priori(evidence, math.log(d) + 0.5 * math.log(d / self.floor) * path)


@dataclass(repr=False, eq=False)
class EGU(Descent):
    """Unnormalised exponentiated gradient, wᵢ ← wᵢ exp(−ηgᵢ): positive weights of any total.

    It takes the settings of `GD`, but for `radius`. `clip` caps its predictions, as its a-priori
    bound requires.

    >>> import nbonline as nb
    >>> run = nb.Run({"egu": nb.EGU()})
    >>> run.stream(nb.Stream([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]] * 50, [0.3, 2.0, 2.3] * 50))
    >>> run["egu"].weights.round(2)
    array([0.3, 2. ])
    """

    clip: float | None = field(default=None, kw_only=True)

    needs_raw_inputs = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clip is not None:
            require_positive("clip", self.clip)

    @property
    def mirror(self) -> Mirror:
        return Exponential()

    def parts(self, task: Task) -> dict[str, Any]:
        return super().parts(task) | {"ceiling": float(self.clip or math.inf)}

    def comparison(self, task: Task) -> Comparison:
        return Positive(task.loss)

    def _outside_theorem(self, evidence: Evidence) -> str:
        if self.clip is None or evidence.task.loss.name != "square":
            return "the theorem needs square loss and clip="
        if evidence.weighted or (blocks := evidence.all_rows()) is None:
            return WEIGHTED if evidence.weighted else NOT_KEPT
        if any(min(b.X.min(), b.Y.min()) < 0 or b.Y.max() > self.clip for b in blocks):
            return "the theorem needs no negative inputs, and labels between 0 and clip"
        return super()._outside_theorem(evidence)

    def largest_curvature(self, evidence: Evidence) -> Floats:
        largest = max(block.X.max() for block in evidence.rows())
        return np.full(len(evidence.t), largest * self.clip)


@dataclass(repr=False, eq=False)
class EGPM(Descent):
    """EG±: exponentiated gradient for weights of either sign, with ‖w‖₁ at most `radius`.

    Its regret grows with the logarithm of the number of features, so it wins when few matter.
    It takes the settings of `GD`. Labels are never scaled, so `radius` is in their units; the
    summary says when it is too small.

    >>> import nbonline as nb
    >>> run = nb.Run({"gd": nb.GD(), "eg": nb.EGPM(radius=3)})
    >>> run.stream(nb.datasets.sparse_target(d=100, k=3))
    >>> run["eg"].regret < run["gd"].regret / 3
    True
    """

    radius: float = 1.0

    def __post_init__(self) -> None:
        require_positive("radius", self.radius)
        super().__post_init__()

    @property
    def mirror(self) -> Mirror:
        return SignedEntropic(self.radius)

    def comparison(self, task: Task) -> Comparison:
        return L1Ball(task.loss, self.radius)


def _dense(column: Any) -> Floats:
    return column if isinstance(column, np.ndarray) else np.ravel(column.toarray())
