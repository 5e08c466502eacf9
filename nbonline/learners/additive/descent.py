"""Mirror descent on a convex loss, and the theorems that hold for every mirror map."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nbonline.core import loop
from nbonline.core.arrays import Floats
from nbonline.core.losses import Loss, loss_named
from nbonline.core.panel import Panel, Series
from nbonline.learners.additive.base import Additive, Rate
from nbonline.learners.base import require_positive, why_rate_varies
from nbonline.learners.evidence import Bound, Evidence, Task


@dataclass(repr=False, eq=False)
class Descent(Additive):
    """The settings that GD, EG and their relatives share."""

    _: KW_ONLY
    rate: Rate = None
    loss: str | Loss | None = None
    start: ArrayLike | None = None
    momentum: float = 0.0
    decay: float = 0.0

    own_panels = ("split",)
    linearised = True

    def __post_init__(self) -> None:
        if self.loss is not None and loss_named(self.loss).name == "zero_one":
            raise ValueError("The 0-1 loss has no gradient. Use Perceptron(), or loss='hinge'.")
        for name in ("momentum", "decay"):
            require_positive(name, getattr(self, name), or_zero=True, below=1)
        if self.start is not None:
            self.start_theta()

    def parts(self, task: Task) -> dict[str, Any]:
        return {"momentum": float(self.momentum), "decay": float(self.decay)}

    def bounds(self, evidence: Evidence) -> list[Bound]:
        return [self._a_priori(evidence)]

    def certificate(self, evidence: Evidence) -> Floats | None:
        """regret ≤ Σg·(w − u) + D(u, w)/η, for any convex loss at any rates."""
        linearised = evidence.linearised_regret
        regret = evidence.loss - evidence.comparator_loss
        rounding = 1e-6 * (np.abs(evidence.loss) + np.abs(evidence.comparator_loss)) + 1e-300
        if evidence.task.loss.custom and (regret > linearised + rounding).any():
            return None  # the loss is not convex on these rows
        rates = evidence.snapshots["totals"][:, loop.LAST_RATE]
        # Before the first step there is no rate yet; the inequality holds with any.
        rates = np.where(np.isfinite(rates), rates, rates[np.isfinite(rates).argmax()])
        return np.asarray(linearised + self.divergence(evidence) / rates)

    def _a_priori(self, evidence: Evidence, distance: Floats | None = None) -> Bound:
        """L ≤ L(u)/(1 − κ) + D(u, w₁)/η, for a matching loss while κ = ηBZ is below 1."""
        if reason := self._outside_theorem(evidence) or why_rate_varies(self, evidence):
            return Bound("a-priori", reason=reason)
        rate, paid = self.rate_in_use(evidence.state) or 0.0, evidence.comparator_loss
        kappa = rate * self.largest_curvature(evidence) * (evidence.task.loss.steepness or 0.0)
        drop = (self.divergence(evidence)[0] if distance is None else distance) / rate
        if kappa[-1] < 1 - 1e-12:
            return Bound("a-priori", paid * kappa / (1 - kappa) + drop)
        if kappa[-1] < 1 + 1e-12 and paid[-1] <= 1e-12 * evidence.loss[-1]:
            return Bound("a-priori", np.zeros_like(paid) + drop)
        needed = f"{rate / kappa[-1]:.3g}"
        return Bound("a-priori", reason=f"the theorem needs a rate below {needed} on these rows")

    def _outside_theorem(self, evidence: Evidence) -> str:
        """Why the a-priori theorem does not apply at any rate; empty if it does."""
        if evidence.task.loss.steepness is None or evidence.task.loss.custom:
            return "the theorem needs square, logistic, tanh or softmax loss"
        return self._departure(evidence)

    def _departure(self, evidence: Evidence) -> str:
        """How the run left the plain update that theorems assume; empty if it did not."""
        grown = evidence.state["first_shape"] != evidence.state["theta"].shape
        if self.momentum or self.decay:
            return "the theorem does not cover momentum or decay"
        if grown[0] or (grown[1] and self.mirror.link):
            return "a feature or class joined late"
        return ""

    def largest_curvature(self, evidence: Evidence) -> Floats:
        """The theorem's B, over the rows up to each checkpoint."""
        return np.asarray(evidence.snapshots["totals"][:, loop.LARGEST_CURVATURE])

    def prescribed_rate(self, evidence: Evidence) -> float:
        if reason := self._outside_theorem(evidence):
            raise ValueError(f"No rate is prescribed: {reason}.")
        BZ = self.largest_curvature(evidence)[-1] * (evidence.task.loss.steepness or 0.0)
        C, K = BZ * self.divergence(evidence)[0], evidence.comparator_loss[-1]
        if not C:
            raise ValueError("No rate is prescribed: the learner started at its comparator.")
        noise_free = 1e-12 * evidence.loss[-1] >= K
        return float((1.0 if noise_free else math.sqrt(C) / (math.sqrt(C) + math.sqrt(K))) / BZ)

    def panel(self, name: str, evidence: Evidence) -> Panel:
        """regret = divergence drop + step cost − convexity gap."""
        regret, linearised = evidence.loss - evidence.comparator_loss, evidence.linearised_regret
        parts = {"regret": regret, "− convexity gap": regret - linearised}
        note = why_rate_varies(self, evidence)
        if note or self.momentum or self.decay or "projection" in self.parts(evidence.task):
            parts["divergence drop + step cost"] = linearised
            note = "Only a plain step at a constant rate tells the drop from the cost."
        else:
            divergence = self.divergence(evidence)
            drop = (divergence[0] - divergence) / (self.rate_in_use(evidence.state) or 1.0)
            parts |= {"divergence drop": drop, "step cost": linearised - drop}
        t = evidence.t.astype(float)
        series = [Series(label, t, y, colour=i - 1) for i, (label, y) in enumerate(parts.items())]
        return Panel("Where regret comes from", series, ylabel="total loss", note=note)
