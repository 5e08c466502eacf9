"""The best expert, convex mix of experts, or sequence of experts, in hindsight.

A column of the rows is one expert's forecasts, and NaN where it sleeps. A comparator has to pay on
every row, so it lets the plain average of the waking experts stand in for a sleeper.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nbonline.batch.comparators.base import Comparison, Fit
from nbonline.batch.comparators.linear import Simplex
from nbonline.core.arrays import Floats, Ints
from nbonline.core.compiling import compiled
from nbonline.core.losses import LOSSES, Loss
from nbonline.core.rows import Rows

MOST_EXPECTED_SHIFTS = 100
"""Each shift allowed costs a pass over the rows, so a number that nobody asked for stops here."""


def with_stand_ins(X: Floats) -> Floats:
    """Forecasts with the average of the waking ones in place of each sleeper's."""
    asleep = np.isnan(X)
    return np.where(asleep, np.nanmean(X, axis=1, keepdims=True), X) if asleep.any() else X


def as_scores(forecasts: Floats, loss: Loss) -> Floats:
    """Forecasts as `loss` takes them: logistic loss wants the logit of a probability."""
    return np.log(forecasts / (1 - forecasts)) if loss.labels == "probabilities" else forecasts


def each_loss(forecasts: Floats, Y: Floats, loss: Loss) -> Floats:
    """The loss of every forecast against its row's label."""
    with np.errstate(all="ignore"):
        return loss.value(as_scores(forecasts, loss), Y, *loss.parameters)


@dataclass(frozen=True)
class BestMix(Comparison):
    """Fixed weights that sum to one.

    >>> rows = Rows(np.array([[1050.0, 950.0]]), np.array([[1030.0]]))
    >>> BestMix(LOSSES["square"]).fit([rows]).weights.round(6)
    array([0.8, 0.2])
    """

    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        loss = LOSSES["log_wealth"] if self.loss.labels == "probabilities" else self.loss
        fit = Simplex(loss).fit([self._linear(rows) for rows in blocks], warm)
        return replace(fit, label=_labelled("the best convex mix of the experts", blocks))

    def _linear(self, rows: Rows) -> Rows:
        """Rows on which the best weights in the simplex are the best mix."""
        X, Y = with_stand_ins(rows.X), rows.Y
        if self.loss.labels == "probabilities":  # the likelihood of each outcome, as it occurred
            shares = np.append(rows.weighted(Y[:, 0]), rows.weighted(1 - Y[:, 0]))
            likelihoods = np.vstack([X, 1 - X])[shares > 0]
            return Rows(likelihoods, np.zeros((len(likelihoods), 1)), shares[shares > 0])
        if self.loss.labels == "numbers" and not self.loss.custom:
            X, Y = X - Y, np.zeros_like(Y)  # errors are far less collinear than forecasts
        return Rows(X, Y, rows.weight)

    def losses(self, weights: Floats, rows: Rows) -> Floats:
        return self.moving_losses(weights, rows)

    def moving_losses(self, path: Floats, rows: Rows) -> Floats:
        forecasts = np.vecdot(with_stand_ins(rows.X), path)
        return each_loss(forecasts, rows.Y[:, 0], self.loss)

    def contains(self, weights: Floats) -> bool:
        return weights.ndim == 1 and Simplex(LOSSES["linear"]).contains(weights)


@dataclass(frozen=True)
class BestExpert(BestMix):
    """One expert, as a vector with a single one.

    >>> BestExpert(LOSSES["linear"]).fit([Rows(np.array([[3.0, 1.0]]), np.zeros((1, 1)))]).weights
    array([0., 1.])
    """

    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        totals = np.sum([self._each(rows).sum(axis=0) for rows in blocks], axis=0)
        best = 1.0 * (np.arange(len(totals)) == totals.argmin())
        return Fit(best, _labelled("the best expert", blocks))

    def _each(self, rows: Rows) -> Floats:
        return rows.weighted(each_loss(with_stand_ins(rows.X), rows.Y, self.loss).T).T


@dataclass(frozen=True)
class BestSequence(BestExpert):
    """Experts in turn, with at most `shifts` changes. A member lists (first row, expert) pairs.

    With no `shifts`, it allows as many as a share of `alpha` expects, or ln T with no `alpha`.

    >>> rows = Rows(np.array([[0.0, 1.0], [0.0, 1.0], [1.0, 0.0]]), np.zeros((3, 1)))
    >>> BestSequence(LOSSES["linear"], shifts=1).fit([rows]).weights
    array([[0., 0.],
           [2., 1.]])
    """

    shifts: int | None = None
    alpha: float | None = None

    def fit(self, blocks: Sequence[Rows], warm: Floats | None = None) -> Fit:
        losses = np.concatenate([self._each(rows) for rows in blocks])
        expected = math.log(len(losses)) if self.alpha is None else self.alpha * (len(losses) - 1)
        k = min(round(expected), MOST_EXPECTED_SHIFTS) if self.shifts is None else self.shifts
        segments, last = _best_sequence(losses, min(k, len(losses) - 1))
        path = []
        while last >= 0:
            first, expert, last = segments[last]
            path.append((first, expert))
        label = f"the best sequence of experts with at most {k} shift{'s' * (k != 1)}"
        return Fit(np.array(path[::-1], float), _labelled(label, blocks))

    def losses(self, weights: Floats, rows: Rows) -> Floats:
        if weights.ndim == 1:
            return super().losses(weights, rows)
        each = np.arange(len(rows))
        followed = weights[shifts_by(weights, rows.start + each), 1].astype(int)
        return each_loss(with_stand_ins(rows.X)[each, followed], rows.Y[:, 0], self.loss)


def shifts_by(sequence: Floats, rows: Ints) -> Ints:
    """How often a sequence has shifted once it is at each of these rows, counted from 0."""
    return np.searchsorted(sequence[1:, 0], rows, "right")


@compiled
def _best_sequence(losses: Floats, k: int) -> tuple[list[tuple[int, int, int]], int]:
    """Segments as (first row, expert, the segment before), and which one ends the best path.

    cost[j, i] is the least loss that ends on expert i within j shifts. A segment is recorded only
    when it takes the lead, which needs far less memory than a pointer for every cell.
    """
    n = losses.shape[1]
    cost, first = np.zeros((k + 1, n)), np.zeros((k + 1, n), np.int64)
    before = np.full((k + 1, n), -1)
    least, leading, segments = np.zeros(k + 1), np.zeros(k + 1, np.int64), [(0, 0, -1)]
    for t in range(len(losses)):
        for j in range(k, -1, -1):
            leader = 0
            for i in range(n):
                if j and least[j - 1] < cost[j, i]:
                    cost[j, i], first[j, i], before[j, i] = least[j - 1], t, leading[j - 1]
                cost[j, i] += losses[t, i]
                leader = i if cost[j, i] < cost[j, leader] else leader
            least[j], segment = cost[j, leader], (first[j, leader], leader, before[j, leader])
            if segment != segments[leading[j]]:
                leading[j] = len(segments)
                segments.append(segment)
    return segments, leading[k]


def _labelled(label: str, blocks: Sequence[Rows]) -> str:
    slept = any(np.isnan(rows.X).any() for rows in blocks)
    return label + " (the plain average stands in for a sleeper)" * slept
