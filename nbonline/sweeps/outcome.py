"""What is kept of one member's run."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from nbonline.core.arrays import Floats, Ints
from nbonline.learners import labels
from nbonline.learners.evidence import Task

Status = Literal["done", "unstable", "failed", "unfinished"]


@dataclass(frozen=True)
class Outcome:
    """Only a member that is done has figures and curves, so no part of a run passes for a whole."""

    status: Status = "unfinished"
    note: str | None = None
    rows: int | None = None
    loss: str | None = None
    figures: dict[str, float] = field(default_factory=dict)
    curves: dict[str, Floats] = field(default_factory=dict)
    yardstick: bytes = b""
    """That of its loss, since two losses may share a name."""

    @staticmethod
    def done(
        task: Task, t: Ints, loss: Floats, regret: Floats, errors: float, weight: float
    ) -> "Outcome":
        """From curves at the checkpoints `t`, the total error and the total sample weight."""
        total, weight = float(loss[-1]), weight or 1.0
        figures = {"total loss": total, "mean loss": total / weight, "regret": float(regret[-1])}
        if labels.counts_mistakes(task):
            figures["error rate"] = errors / weight
        elif task.loss.labels != "none":
            figures["RMSE"] = math.sqrt(errors / weight)
        curves: dict[str, Any] = {"t": t, "loss": loss, "regret": regret}
        return Outcome(
            "done", None, int(t[-1]), task.loss.name, figures, curves, task.loss.yardstick
        )

    @staticmethod
    def failed(error: Exception) -> "Outcome":
        return Outcome("failed", f"{type(error).__name__}: {error}")
