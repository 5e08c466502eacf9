"""Totals for the summary: a learner's errors, and the loss and errors of simple rivals."""

from dataclasses import dataclass, field

import numpy as np

from nbonline.core.arrays import Floats, padded
from nbonline.core.rows import Rows
from nbonline.learners import labels
from nbonline.tracks.view import View

LEARNER, RUNNING_MEAN = "", "running mean"


@dataclass(frozen=True)
class Scorecard:
    """Brought up to date when it is read, so that streaming does not pay for it."""

    t: int = 0
    weight: float = 0.0
    label_sum: Floats = field(default_factory=lambda: np.zeros(1))
    totals: dict[str, Floats] = field(default_factory=dict)
    """Total loss and total error, by name."""

    def after(self, rows: Rows, scores: Floats, view: View) -> "Scorecard":
        task, label_sum = view.task, padded(self.label_sum, rows.Y.shape[1:])
        scored = {LEARNER: scores}
        if task.loss.labels != "none":
            sums = label_sum + np.cumsum(rows.Y, axis=0) - rows.Y
            count = np.arange(self.t, self.t + len(rows), dtype=float)[:, None]
            scored[RUNNING_MEAN] = _mean_scores(sums, count, task.loss.labels)
        totals = dict(self.totals)
        for name, z in (scored | view.learner.baselines(rows, task)).items():
            each = task.loss.values(z, rows.Y), labels.errors(z, rows.Y, task)
            totals[name] = totals.get(name, 0.0) + np.array([rows.weighted(e).sum() for e in each])
        weight = self.weight + (len(rows) if rows.weight is None else float(rows.weight.sum()))
        return Scorecard(self.t + len(rows), weight, label_sum + rows.Y.sum(axis=0), totals)


def _mean_scores(sums: Floats, count: Floats, kind: str) -> Floats:
    """The scores that predict the mean of the earlier labels, with half a count a class."""
    if kind == "classes":
        return np.log(sums + 0.5)
    if kind == "probabilities":
        return np.log((sums + 0.5) / (count - sums + 0.5))
    if kind == "spins":
        return np.arctanh(sums / (count + 1))
    return sums / np.maximum(count, 1)
