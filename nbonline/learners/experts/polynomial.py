"""Polynomial weights with one rate an expert."""

from dataclasses import dataclass, field

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.learners.base import require_positive
from nbonline.learners.evidence import Evidence, State, Task
from nbonline.learners.experts import loop
from nbonline.learners.experts.base import Combiner, first_mix


@dataclass(repr=False, eq=False)
class MLPoly(Combiner):
    """ML-Poly, wᵢ ∝ max(Rᵢ, 0)/(B² + Vᵢ) (Gaillard, Stoltz and van Erven, 2014).

    Rᵢ and Vᵢ sum the regrets to expert i and their squares. B is the widest range of losses in a
    row so far, so units cancel; `scale=1` fixes it as the paper does. By default experts pay the
    tangent of the loss, which competes with their best mix, except under log loss, whose tangent
    has no limit. It takes the settings of `Hedge` that need no rate.

    >>> import nbonline as nb
    >>> run = nb.Run({"poly": nb.MLPoly()})
    >>> run.stream(nb.Stream([[1050.0, 940.0]] * 200, [1000.0] * 200, loss="square"))
    >>> run["poly"].predictions[-1].round()
    np.float64(1000.0)
    """

    scale: float | None = None
    gradient: bool | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scale is not None:
            require_positive("scale", self.scale)

    def uses_gradient(self, task: Task) -> bool:
        helps = task.loss.name not in ("logistic", "linear")
        return helps if self.gradient is None else bool(self.gradient)

    def rule(self, task: Task) -> loop.Rule:
        return super().rule(task)._replace(weighting=loop.POLYNOMIAL, tuned=self.scale is None)

    def prepare(self, state: State) -> None:
        state["totals"][loop.SQUARED_SCALE] = (self.scale or 0.0) ** 2

    def account(self, evidence: Evidence) -> Floats:
        """Rᵢ ≤ √(Φ(B² + Vᵢ)), where Φ is the potential that it has reached."""
        totals, squares = evidence.snapshots["totals"], evidence.snapshots["squares"]
        size = np.sqrt(totals[:, [loop.SQUARED_SCALE]] + squares) @ first_mix(evidence)
        return np.asarray(np.sqrt(totals[:, loop.POTENTIAL]) * size)

    def theorem(self, evidence: Evidence) -> Floats | str:
        """The same at its worst: for a given B, Φ ≤ n(1 + ln(1 + T)) and Vᵢ ≤ TB²."""
        totals, scale = evidence.state["totals"], self.scale or 0.0
        if (spread := totals[loop.SPREAD]) > scale:
            if self.uses_gradient(evidence.task) and evidence.task.loss.name == "square":
                spread = (totals[loop.HIGHEST] - totals[loop.LOWEST]) ** 2  # whatever it forecasts
            return f"the theorem needs the range of the losses, such as scale={1.01 * spread:.3g}"
        potential = len(evidence.task.features) * (1 + np.log1p(evidence.t))
        return np.asarray(scale * np.sqrt(potential * (1 + evidence.t)))
