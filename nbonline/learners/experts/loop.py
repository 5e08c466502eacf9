"""The one loop of all the expert learners: weigh the waking experts, predict, pay and update."""

import math
from typing import Any, NamedTuple

import numpy as np

from nbonline.core.arrays import Floats, Ints
from nbonline.core.compiling import compiled
from nbonline.core.elementary import exp
from nbonline.core.routines import Pointer, call, pointer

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


# The parts of the loop take pointers, as the upkeep of arrays would cost more than a short row.
# Their `memory` is θ, the squared regrets and the totals, and then the number of experts.


@compiled
def _soft_minimum(values: Pointer, awake: Pointer, n: int, rate: float, shares: Pointer) -> float:
    """−ln(Σ exp(−η values))/η over the waking; `shares` gets the terms, summing to one."""
    least, total = math.inf, 0.0
    for i in range(n):
        shares[i] = values[i] if awake[i] else math.inf
        least = min(least, shares[i])
    for i in range(n):
        behind = shares[i] - least  # leaders are set apart, so that η may be infinite
        exponent = rate * behind if behind > 0.0 else 0.0
        shares[i] = exp(-exponent) * (exponent < 600.0)
        total += shares[i]
    for i in range(n):
        shares[i] /= total
    return least - math.log(total) / rate


@compiled
def _weigh(rule: Rule, memory: Any, awake: Pointer, w: Pointer) -> float:
    """Fill `w` with the weights of the waking experts. Gives the soft minimum of θ."""
    theta, squares, totals, n = memory
    if rule.weighting != POLYNOMIAL:
        level, left = _soft_minimum(theta, awake, n, totals[RATE], w), 1.0
        for i in range(n if rule.weighting == LEADER else 0):  # the first of those that lead
            w[i] = left if w[i] > 0.0 else 0.0
            left -= w[i]
        return level
    total, waking, squared_scale = 0.0, 0.0, totals[SQUARED_SCALE]
    for i in range(n):
        size = squared_scale + squares[i]  # zero while all agree, when θ is mere rounding
        w[i] = -theta[i] / size if awake[i] and theta[i] < 0.0 and size > 1e-300 else 0.0
        total, waking = total + w[i], waking + awake[i]
    for i in range(n):
        w[i] = w[i] / total if total != 0.0 else awake[i] / waking
    return 0.0


@compiled
def _pointers(arrays: Any) -> Any:
    theta, squares, _, totals = arrays
    return pointer(theta, 0), pointer(squares, 0), pointer(totals, 0), len(theta)


@compiled
def weigh_everyone(rule: Rule, arrays: Any, w: Floats, everyone: Any) -> None:
    _weigh(rule, _pointers(arrays), pointer(everyone, 0), pointer(w, 0))


@compiled
def _substituted(
    rule: Rule, memory: Any, x: Pointer, awake: Pointer, w: Pointer, scratch: Pointer
) -> float:
    """Vovk's prediction for square loss, from the mix loss at either end of the interval."""
    theta, _, totals, n = memory
    low, high = math.inf, -math.inf
    for i in range(n):
        if w[i] > 1e-6 / n:  # one that nobody trusts must not stretch the range
            low, high = min(low, x[i]), max(high, x[i])
    if rule.low <= low and high <= rule.high:
        low, high = rule.low, rule.high
    tilt = 0.0
    for end, sign in ((low, 1.0), (high, -1.0)):
        for i in range(n):
            scratch[i] = theta[i] + 0.5 * (x[i] - end) ** 2
        tilt += sign * _soft_minimum(scratch, awake, n, totals[RATE], scratch)
    return float(min(max((low + high) / 2 + tilt / (high - low), low), high) if high > low else low)


@compiled
def _tune_and_share(
    rule: Rule, memory: Any, losses: Pointer, everyone: Pointer, v: Pointer
) -> None:
    """Lower a tuned rate, as AdaHedge does; then let each expert give some weight to the others."""
    theta, _, totals, n = memory
    unit = max(totals[MOST_LOSS], 1e-300) if rule.tuned else 1.0
    alpha = rule.alpha if rule.alpha >= 0.0 else 1.0 / (totals[EXPOSURE] + 2.0)
    shares = rule.sharing != NO_SHARE and n > 1 and alpha > 0.0
    if shares:
        paid = 0.0
        for i in range(n):
            paid += losses[i]
        exposure = 1.0 if rule.sharing == FIXED_SHARE else min(max(paid / n / unit, 0.0), 1.0)
        totals[EXPOSURE] += exposure
        totals[COMPLEXITY] += exposure * (alpha * math.log((n - 1) / alpha) - math.log1p(-alpha))
    if rule.tuned and totals[EXCESS] > 0.0:
        complexity = math.log(max(n, 2)) + totals[COMPLEXITY]
        totals[RATE] = min(totals[RATE], complexity / totals[EXCESS])
    if not shares:
        return
    _soft_minimum(theta, everyone, n, totals[RATE], v)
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
def _polynomial_step(rule: Rule, memory: Any, losses: Pointer, paid: float) -> None:
    """Add each squared regret, and carry on the bound on Σᵢ ηᵢ max(Rᵢ, 0)²."""
    _, squares, totals, n = memory
    old, potential, shrink = totals[SQUARED_SCALE], totals[POTENTIAL], 0.0
    new = totals[SPREAD] ** 2 if rule.tuned else old
    for i in range(n if new > 0.0 else 0):
        square = (paid - losses[i]) ** 2
        before = old + squares[i] if old > 0.0 else new + square
        squares[i] += square
        potential += square / before
        shrink = max(shrink, before / (new + squares[i]))
    totals[POTENTIAL], totals[SQUARED_SCALE] = potential * shrink, new


@compiled
def learn(
    rule: Rule,
    arrays: tuple[Floats, Floats, Floats, Floats],
    forecasts: Floats,
    waking: Any,
    all_losses: Floats,
    labels: Floats,
    learning: Floats,
    marks: Ints,
    scores: Floats,
    snapshots: tuple[Floats, Floats, Floats, Floats, Floats],
    room: tuple[Floats, Any],
) -> int:
    """Fill `scores`, and learn unless `learning[0]` is zero. Gives how many rows it got through.

    θ is each expert's loss less the mix loss, so its weight is exp(−ηθ)/n. A sleeper's column
    holds a stand-in, which serves only to keep `idle`: the regret to it that sleep has excused.
    `all_losses` is overwritten. `room` has two rows to work in, and a 1 for each expert.
    """
    memory, idle, mark = _pointers(arrays), pointer(arrays[2], 0), 0
    theta, _, totals, n = memory
    w, scratch, everyone = pointer(room[0], 0), pointer(room[0], n), pointer(room[1], 0)
    for t in range(len(scores)):
        x, losses = pointer(forecasts, t * n), pointer(all_losses, t * n)
        awake = pointer(waking, t * n)
        level = _weigh(rule, memory, awake, w)
        p = q = 0.0
        for i in range(n):
            p, q = p + w[i] * x[i], q + w[i] * (1.0 - x[i])
        if rule.prediction == SUBSTITUTION:
            p = _substituted(rule, memory, x, awake, w, scratch)
        if rule.prediction == MIX_LOSS:
            for i in range(n):
                scratch[i] = theta[i] + x[i]
            p = _soft_minimum(scratch, awake, n, totals[RATE], scratch) - level
        scores[t, 0] = math.log(p / q) if rule.probabilities else p
        if not learning[0]:
            continue

        y, paid, least, most = labels[t], 0.0, math.inf, -math.inf
        lowest, highest = min(totals[LOWEST], y), max(totals[HIGHEST], y)
        address, _, a, b = rule.loss
        slope = call(address, (scores[t, 0], y, a, b)) / (p * q if rule.probabilities else 1.0)
        for i in range(n):
            losses[i] = slope * (x[i] - p) if rule.gradient else losses[i]
            scratch[i], paid = theta[i] + losses[i], paid + w[i] * losses[i]
            least, most = min(least, losses[i]), max(most, losses[i])
            lowest, highest = min(lowest, x[i]), max(highest, x[i])
        if rule.charge == SQUARE:
            paid = 0.5 * (p - y) ** 2
        elif rule.charge == LOGARITHMIC:  # a soft label costs nothing when it is hit
            paid = y * math.log(max(y, 1e-300) / p) + (1 - y) * math.log(max(1 - y, 1e-300) / q)
        elif rule.charge == MISTAKE:
            paid = 1.0 * (y * p <= 0.0)
        mix = paid
        if rule.weighting != POLYNOMIAL:
            mix = _soft_minimum(scratch, awake, n, totals[RATE], scratch) - level
        gap = 0.0 if rule.prediction == MIX_LOSS or least == most else paid - mix
        if not math.isfinite(gap + paid + most - least):
            return t
        totals[ROWS] += 1.0
        totals[GAP] += gap
        totals[EXCESS] += max(gap, 0.0)
        totals[SPREAD] = max(totals[SPREAD], most - least)
        totals[LEAST_LOSS] = min(totals[LEAST_LOSS], least)
        totals[MOST_LOSS] = max(totals[MOST_LOSS], most)
        totals[LOWEST], totals[HIGHEST] = lowest, highest
        for i in range(n):
            if not awake[i]:  # a sleeper pays the mix loss, and so keeps its weight
                idle[i] += mix - losses[i]
                losses[i], totals[SLEPT] = mix, 1.0
            theta[i] += losses[i] - mix
        if rule.weighting == POLYNOMIAL:
            _polynomial_step(rule, memory, losses, paid)
        else:
            _tune_and_share(rule, memory, losses, everyone, scratch)

        if mark < len(marks) and t + 1 == marks[mark]:
            _weigh(rule, memory, everyone, pointer(snapshots[4], mark * n))
            for part in range(4):
                for i in range(len(arrays[part])):
                    snapshots[part][mark, i] = arrays[part][i]
            mark += 1
    return len(scores)


def room_for(n: int) -> tuple[Floats, Any]:
    return np.empty((2, n)), np.ones(n, np.uint8)
