"""Totals for the summary: a learner's errors, and the loss and errors of simple rivals."""

from dataclasses import dataclass, field

import numpy as np

from nbonline.core.arrays import Floats, joined, padded
from nbonline.core.rows import Rows
from nbonline.learners import labels
from nbonline.tracks.history import History
from nbonline.tracks.view import View

LEARNER, RUNNING_MEAN = "", "running mean"


@dataclass(frozen=True)
class Scorecard:
    """Brought up to date when it is read, so that streaming does not pay for it."""

    t: int = 0
    weight: float = 0.0
    """That of the rows that were scored."""
    arrived: Floats = field(default_factory=lambda: np.zeros(3))
    """Over the rows whose labels have arrived: their number, weight, and weighted labels."""
    waiting: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    """The same for each row whose label is on its way."""
    totals: dict[str, Floats] = field(default_factory=dict)
    """Total loss and total error, by name."""

    def after(self, rows: Rows, scores: Floats, view: View, history: History) -> "Scorecard":
        task, weights = view.task, rows.sample_weights()
        queue = joined([self.waiting, np.c_[weights > 0, weights, weights[:, None] * rows.Y]])
        sums = np.cumsum(joined([self.arrived[None], queue]), axis=0)
        # For each row and the next to come, how many labels of the queue have arrived by then.
        known = np.maximum(np.arange(len(self.waiting), len(queue) + 1) - history.delay, 0)
        scored = {LEARNER: scores}
        if task.loss.labels != "none":
            # Like the learner, it knows nothing of a class that has not joined yet.
            mean = _mean_scores(sums[known[:-1]], task.loss.labels)
            scored[RUNNING_MEAN] = mean[:, : scores.shape[1]]
        rows, totals = rows.scored_from(history.unscored), dict(self.totals)
        for name, z in (scored | view.learner.baselines(rows, task)).items():
            z = padded(z, rows.Y.shape, -1e300)
            each = task.loss.values(z, rows.Y), labels.errors(z, rows.Y, task)
            totals[name] = totals.get(name, 0.0) + np.array([rows.weighted(e).sum() for e in each])
        weight, last = self.weight + float(rows.sample_weights().sum()), known[-1]
        return Scorecard(self.t + len(rows), weight, sums[last].copy(), queue[last:].copy(), totals)


def _mean_scores(arrived: Floats, kind: str) -> Floats:
    """The scores that predict the weighted mean of the labels, with half a row for each class."""
    count, weight = arrived[:, :1], arrived[:, 1:2]
    sums = arrived[:, 2:] * (count / np.where(weight > 0, weight, 1.0))  # at a mean weight of 1
    if kind == "classes":
        return np.asarray(np.log(sums + 0.5))
    if kind == "probabilities":
        return np.asarray(np.log((sums + 0.5) / (count - sums + 0.5)))
    if kind == "spins":
        return np.asarray(np.arctanh(sums / (count + 1)))
    return np.asarray(sums / np.maximum(count, 1))
