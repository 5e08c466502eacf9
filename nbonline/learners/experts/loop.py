"""The one loop of all the expert learners: weigh the waking experts, predict, pay and update."""

import math
from typing import Any, NamedTuple

import numpy as np

from nbonline.core.arrays import Floats, Ints
from nbonline.core.compiling import compiled
from nbonline.core.routines import call

# How weights follow from past losses, how they become a prediction, and how they are shared.
EXPONENTIAL, LEADER, POLYNOMIAL = range(3)
AVERAGE, SUBSTITUTION, MIX_LOSS = range(3)
NO_SHARE, FIXED_SHARE, VARIABLE_SHARE = range(3)
# What the learner is charged in the analysis: w·ℓ, which convexity puts above its loss, or that
# loss itself where it is one of these.
EXPECTED, SQUARE, LOGARITHMIC, MISTAKE = range(4)

# Figures over the rows so far. The gap is Σ(charge − mix loss), and the excess its positive terms.
# Exposure counts rows, or under variable share scaled losses. The spread is the widest range of
# losses in one row. Lowest and highest are of forecasts and labels. The last two are ML-Poly's.
ROWS, RATE, GAP, EXCESS, COMPLEXITY, EXPOSURE, SPREAD, LEAST_LOSS, MOST_LOSS = range(9)
LOWEST, HIGHEST, SLEPT, POTENTIAL, SQUARED_SCALE = range(9, 14)
TOTALS = 14


class Rule(NamedTuple):
    """One choice of parts."""

    loss: tuple[int, bool, float, float]
    probabilities: bool
    gradient: bool
    """Whether the experts pay the loss's tangent at the prediction, rather than the loss."""
    charge: int = EXPECTED
    weighting: int = EXPONENTIAL
    prediction: int = AVERAGE
    tuned: bool = True
    sharing: int = NO_SHARE
    alpha: float = -1.0
    """Below zero to follow a schedule."""
    low: float = math.inf
    high: float = -math.inf
    """The interval that forecasts and labels are said to lie in."""


@compiled
def _soft_minimum(values: Floats, awake: Any, rate: float, shares: Floats) -> float:
    """−ln(Σ exp(−η values))/η over the waking; `shares` gets the terms, summing to one."""
    least, total = math.inf, 0.0
    for i in range(len(values)):
        least = min(least, values[i]) if awake[i] else least
    for i in range(len(values)):
        behind = values[i] - least  # leaders are set apart, so that η may be infinite
        shares[i] = (math.exp(-rate * behind) if behind > 0.0 else 1.0) if awake[i] else 0.0
        total += shares[i]
    for i in range(len(values)):
        shares[i] /= total
    return least - math.log(total) / rate


@compiled
def weigh(rule: Rule, memory: Any, awake: Any, w: Floats) -> float:
    """Fill `w` with the weights of the waking experts. Gives the soft minimum of θ."""
    theta, squares, _, totals = memory
    if rule.weighting != POLYNOMIAL:
        level = _soft_minimum(theta, awake, totals[RATE], w)
        if rule.weighting == LEADER:
            first = w.argmax()
            w[:], w[first] = 0.0, 1.0
        return level
    total = waking = 0.0
    for i in range(len(w)):
        ahead = awake[i] and theta[i] < 0.0
        w[i] = -theta[i] / (totals[SQUARED_SCALE] + squares[i]) if ahead else 0.0
        total, waking = total + w[i], waking + awake[i]
    for i in range(len(w)):
        w[i] = w[i] / total if total != 0.0 else awake[i] / waking
    return 0.0


@compiled
def _substituted(rule: Rule, memory: Any, x: Floats, awake: Any, scratch: Floats) -> float:
    """Vovk's prediction for square loss, from the mix loss at either end of the interval."""
    theta, _, _, totals = memory
    low, high = x.min(), x.max()
    if rule.low <= low and high <= rule.high:
        low, high = rule.low, rule.high
    tilt = 0.0
    for end, sign in ((low, 1.0), (high, -1.0)):
        for i in range(len(x)):
            scratch[i] = theta[i] + 0.5 * (x[i] - end) ** 2
        tilt += sign * _soft_minimum(scratch, awake, totals[RATE], scratch)
    return float(min(max((low + high) / 2 + tilt / (high - low), low), high) if high > low else low)


@compiled
def _tune_and_share(rule: Rule, memory: Any, losses: Floats, everyone: Any, v: Floats) -> None:
    """Lower a tuned rate, as AdaHedge does; then let each expert give some weight to the others."""
    theta, _, _, totals = memory
    n, unit = len(theta), max(totals[MOST_LOSS], 1e-300) if rule.tuned else 1.0
    alpha = rule.alpha if rule.alpha >= 0.0 else 1.0 / (totals[EXPOSURE] + 2.0)
    shares = rule.sharing != NO_SHARE and n > 1 and alpha > 0.0
    if shares:
        exposure = 1.0 if rule.sharing == FIXED_SHARE else min(max(losses.mean() / unit, 0.0), 1.0)
        totals[EXPOSURE] += exposure
        totals[COMPLEXITY] += exposure * (alpha * math.log((n - 1) / alpha) - math.log1p(-alpha))
    if rule.tuned and totals[EXCESS] > 0.0:
        complexity = math.log(max(n, 2)) + totals[COMPLEXITY]
        totals[RATE] = min(totals[RATE], complexity / totals[EXCESS])
    if not shares:
        return
    _soft_minimum(theta, everyone, totals[RATE], v)
    given, pool = theta, 0.0
    for i in range(n):
        if rule.sharing == FIXED_SHARE:
            given[i] = alpha * v[i]
        else:
            given[i] = -math.expm1(max(losses[i], 0.0) / unit * math.log1p(-alpha)) * v[i]
        pool += given[i]
    for i in range(n):
        weight = max(v[i] - given[i] + max(pool - given[i], 0.0) / (n - 1), 1e-300)
        theta[i] = -math.log(n * weight) / totals[RATE]


@compiled
def _polynomial_step(rule: Rule, memory: Any, losses: Floats, paid: float) -> None:
    """Add each squared regret, and carry on the bound on Σᵢ ηᵢ max(Rᵢ, 0)²."""
    _, squares, _, totals = memory
    old, shrink = totals[SQUARED_SCALE], 0.0
    new = totals[SPREAD] ** 2 if rule.tuned else old
    for i in range(len(losses) if new > 0.0 else 0):
        square = (paid - losses[i]) ** 2
        before = old + squares[i] if old > 0.0 else new + square
        squares[i] += square
        totals[POTENTIAL] += square / before
        shrink = max(shrink, before / (new + squares[i]))
    totals[POTENTIAL] *= shrink
    totals[SQUARED_SCALE] = new


@compiled
def learn(
    rule: Rule,
    memory: tuple[Floats, Floats, Floats, Floats],
    X: Floats,
    awake: Any,
    all_losses: Floats,
    labels: Floats,
    marks: Ints,
    snapshots: tuple[Floats, Floats, Floats, Floats, Floats],
) -> Floats:
    """Gives the scores, after learning the rows that have a label. `all_losses` is overwritten.

    θ is each expert's loss less the mix loss, so its weight is exp(−ηθ)/n. A sleeper's column
    holds a stand-in, which serves only to keep `idle`: the regret to it that sleep has excused.
    """
    theta, _, idle, totals = memory
    n, mark = len(theta), 0
    w, scratch, everyone, scores = np.empty(n), np.empty(n), np.ones(n, np.bool_), np.empty(len(X))
    for t in range(len(X)):
        x, losses = X[t], all_losses[t]
        level = weigh(rule, memory, awake[t], w)
        p = q = 0.0
        for i in range(n):
            p, q = p + w[i] * x[i], q + w[i] * (1.0 - x[i])
        if rule.prediction == SUBSTITUTION:
            p = _substituted(rule, memory, x, awake[t], scratch)
        if rule.prediction == MIX_LOSS:
            p = _soft_minimum(theta + x, awake[t], totals[RATE], scratch) - level
        scores[t] = math.log(p / q) if rule.probabilities else p
        if t >= len(labels):
            continue

        y, paid, least, most = labels[t], 0.0, math.inf, -math.inf
        address, _, a, b = rule.loss
        slope = call(address, (scores[t], y, a, b)) / (p * q if rule.probabilities else 1.0)
        for i in range(n):
            losses[i] = slope * (x[i] - p) if rule.gradient else losses[i]
            scratch[i], paid = theta[i] + losses[i], paid + w[i] * losses[i]
            least, most = min(least, losses[i]), max(most, losses[i])
            totals[LOWEST] = min(totals[LOWEST], x[i], y)
            totals[HIGHEST] = max(totals[HIGHEST], x[i], y)
        if rule.charge == SQUARE:
            paid = 0.5 * (p - y) ** 2
        elif rule.charge == LOGARITHMIC:  # a soft label costs nothing when it is hit
            paid = y * math.log(max(y, 1e-300) / p) + (1 - y) * math.log(max(1 - y, 1e-300) / q)
        elif rule.charge == MISTAKE:
            paid = 1.0 * (y * p <= 0.0)
        mix = paid
        if rule.weighting != POLYNOMIAL:
            mix = _soft_minimum(scratch, awake[t], totals[RATE], scratch) - level
        gap = 0.0 if rule.prediction == MIX_LOSS or least == most else paid - mix
        if not math.isfinite(gap + paid + most - least):
            return scores[:t]
        totals[ROWS] += 1.0
        totals[GAP] += gap
        totals[EXCESS] += max(gap, 0.0)
        totals[SPREAD] = max(totals[SPREAD], most - least)
        totals[LEAST_LOSS] = min(totals[LEAST_LOSS], least)
        totals[MOST_LOSS] = max(totals[MOST_LOSS], most)
        for i in range(n):
            if not awake[t, i]:  # a sleeper pays the mix loss, and so keeps its weight
                idle[i] += mix - losses[i]
                losses[i], totals[SLEPT] = mix, 1.0
            theta[i] += losses[i] - mix
        if rule.weighting == POLYNOMIAL:
            _polynomial_step(rule, memory, losses, paid)
        else:
            _tune_and_share(rule, memory, losses, everyone, scratch)

        if mark < len(marks) and t + 1 == marks[mark]:
            weigh(rule, memory, everyone, snapshots[4][mark])
            for part in range(4):
                for i in range(len(memory[part])):
                    snapshots[part][mark, i] = memory[part][i]
            mark += 1
    return scores
