"""The compiled half of the mirror maps: from θ to weights, and how much a row bends the loss.

A link keeps, after a header, one term and one mass for each coordinate. The weights are the terms
times one scale, which depends on the total mass, so a sparse row costs only its non-zeros.
"""

import math
from typing import Any

import numpy as np

from nbonline.core.elementary import exp
from nbonline.core.routines import (
    FLOAT,
    FLOATS,
    INDICES,
    INT,
    Pointer,
    from_bits,
    inlined,
    routine,
    to_bits,
)

PARAMETER, SCALE, SHIFT, TOTAL, PEAK, MIRRORED = range(6)
HEADER = 8

# θ, the link's memory, the coordinates that changed, their number (d for all), and d.
LINK = (FLOATS, FLOATS, INDICES, INT, INT)
# A row's values, its coordinates, their number, d, the link's memory, and how far off the score is.
CURVATURE = (FLOATS, INDICES, INT, INT, FLOATS, FLOAT)
# θ, d, and the size of the set.
PROJECTION = (FLOATS, INT, FLOAT)


@inlined
def _refresh(
    entry: Any, signed: bool, theta: Pointer, memory: Pointer, at: Pointer, n: int, d: int
) -> float:
    """Recompute the changed terms and give the total mass; start afresh if it loses digits."""
    for attempt in range(2):
        shift, mirrored, parameter, total = memory[SHIFT], memory[MIRRORED], memory[PARAMETER], 0.0
        if n == d or attempt:
            for i in range(d):
                memory[HEADER + i], mass = entry(theta[i], shift, mirrored, parameter)
                memory[HEADER + d + i] = mass
                total += mass
        else:
            total = memory[TOTAL]
            for j in range(n):
                i = at[j]
                memory[HEADER + i], mass = entry(theta[i], shift, mirrored, parameter)
                total += mass - memory[HEADER + d + i]
                memory[HEADER + d + i] = mass
        if attempt or 1e-3 * memory[PEAK] < total < 1e100:
            break
        shift = -math.inf
        for i in range(d):
            shift = max(shift, abs(theta[i]) if signed else theta[i])
        memory[SHIFT], memory[MIRRORED], memory[PEAK] = shift, math.exp(-2.0 * abs(shift)), 1.0
    memory[TOTAL], memory[PEAK] = total, max(memory[PEAK], total)
    return total


@inlined
def _entropic_entry(theta: float, shift: float, mirrored: float, _: float) -> tuple[float, float]:
    term = exp(theta - shift)
    return term, term


@inlined
def _signed_entry(theta: float, shift: float, mirrored: float, _: float) -> tuple[float, float]:
    larger = exp(abs(theta) - shift)
    smaller = mirrored / larger
    return math.copysign(larger - smaller, theta), larger + smaller


@inlined
def _power_entry(theta: float, shift: float, _: float, p: float) -> tuple[float, float]:
    ratio = abs(theta) / shift if theta != 0.0 else 0.0
    power = ratio ** (p - 1.0)
    return math.copysign(power, theta), power * ratio


@routine(*LINK)
def softmax(theta: Pointer, memory: Pointer, at: Pointer, n: int, d: int) -> float:
    return 1.0 / _refresh(_entropic_entry, False, theta, memory, at, n, d)


@routine(*LINK)
def signed_softmax(theta: Pointer, memory: Pointer, at: Pointer, n: int, d: int) -> float:
    return float(memory[PARAMETER] / _refresh(_signed_entry, True, theta, memory, at, n, d))


@routine(*LINK)
def power(theta: Pointer, memory: Pointer, at: Pointer, n: int, d: int) -> float:
    total, p = _refresh(_power_entry, True, theta, memory, at, n, d), memory[PARAMETER]
    return float(memory[SHIFT] * total ** (2.0 / p - 1.0)) if total > 0.0 else 0.0


@routine(*LINK)
def exponential(theta: Pointer, memory: Pointer, at: Pointer, n: int, d: int) -> float:
    total = 0.0
    for j in range(n):
        i = j if n == d else at[j]
        memory[HEADER + i] = term = exp(theta[i])
        total += term
    return 1.0 if total < 1e300 else math.inf


@inlined
def _ranked(bits: Any) -> Any:
    """Between a float's bits and an integer in the same order, whose maximum vectorises."""
    return bits ^ ((bits >> 63) & (2**63 - 1))


@inlined
def _extremes(x: Pointer, n: int, start: float) -> tuple[float, float]:
    low = high = _ranked(np.int64(to_bits(start)))
    for j in range(n):
        rank = _ranked(np.int64(to_bits(x[j])))
        low, high = min(low, rank), max(high, rank)
    return from_bits(_ranked(low)), from_bits(_ranked(high))


@inlined
def _largest(x: Pointer, n: int) -> float:
    low, high = _extremes(x, n, 0.0)
    return max(-low, high)


@routine(*CURVATURE)
def squared_half_range(x: Pointer, at: Pointer, n: int, d: int, memory: Pointer, r: float) -> float:
    low, high = _extremes(x, n, x[0] if n == d else 0.0)
    return 0.25 * (high - low) ** 2


@routine(*CURVATURE)
def squared_largest(x: Pointer, at: Pointer, n: int, d: int, memory: Pointer, r: float) -> float:
    return float(memory[PARAMETER] * _largest(x, n) ** 2)


@routine(*CURVATURE)
def squared_p_norm(x: Pointer, at: Pointer, n: int, d: int, memory: Pointer, r: float) -> float:
    largest, p, total = _largest(x, n), memory[PARAMETER], 0.0
    if largest == 0.0:
        return 0.0
    for j in range(n):
        total += (abs(x[j]) / largest) ** p
    return float((p - 1.0) * largest**2 * total ** (2.0 / p))


@routine(*CURVATURE)
def weighted_size(x: Pointer, at: Pointer, n: int, d: int, memory: Pointer, r: float) -> float:
    """Unnormalised weights have no fixed curvature: it grows with the prediction and its error."""
    reach = 0.0
    for j in range(n):
        reach += memory[HEADER + (j if n == d else at[j])] * abs(x[j])
    return _largest(x, n) * max(reach, abs(r))


@routine(*PROJECTION)
def onto_ball(theta: Pointer, d: int, radius: float) -> float:
    squared = 0.0
    for i in range(d):
        squared += theta[i] * theta[i]
    if squared > radius * radius:
        shrink = radius / math.sqrt(squared)
        for i in range(d):
            theta[i] *= shrink
    return 0.0


@routine(*PROJECTION)
def onto_floor(theta: Pointer, d: int, floor: float) -> float:
    """Pin the weights that are below floor/d to it, rescale the rest, and repeat."""
    lowest, top = math.log(floor / d), -math.inf
    for i in range(d):
        top = max(top, theta[i])
    normaliser, pinned_before = -math.inf, -1
    while True:
        pinned, free = 0, 0.0
        for i in range(d):
            if theta[i] - normaliser < lowest:
                pinned += 1
            else:
                free += math.exp(theta[i] - top)
        if pinned <= pinned_before or pinned == d:
            break
        normaliser, pinned_before = top + math.log(free / (1.0 - pinned * floor / d)), pinned
    for i in range(d):
        theta[i] = max(theta[i] - normaliser, lowest)
    return 0.0
