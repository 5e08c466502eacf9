"""The additive update, θ ← θ − ηg and w = link(θ), for dense and sparse rows alike."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from nbonline.core.arrays import Floats, Ints, Matrix, constant
from nbonline.core.compiling import compiled
from nbonline.core.links import HEADER, SCALE
from nbonline.core.losses import row_slopes
from nbonline.core.routines import Pointer, call, inlined, pointer, prefetch

# Figures kept over the rows so far: the latest rate, the largest curvature, and the largest label
# or first score.
LAST_RATE, LARGEST_CURVATURE, NATURAL_SIZE = range(3)
TOTALS = 3


class Rule(NamedTuple):
    """One choice of parts. Routines are addresses, and 0 leaves one out."""

    loss: tuple[int, bool, float, float]
    rate: int
    link: int = 0
    curvature: int = 0
    projection: int = 0
    projection_size: float = 0.0
    momentum: float = 0.0
    decay: float = 0.0
    threshold: float = 0.0
    """Subtracted from each score."""
    ceiling: float = math.inf
    """Scores are clipped to it."""
    overshoot: float = math.inf
    """The ηB past which a step makes its own row's error larger."""
    dense: Literal[True] | None = None
    one_output: Literal[True] | None = None
    """Promises. Their types tell the compiler, which builds a quicker loop for each."""


class Memory(NamedTuple):
    """What the loop changes. The first four have one row an output; unused ones may be empty."""

    theta: Floats
    link: Floats
    velocity: Floats
    origin: Floats
    """Where decay pulls θ."""
    tuning: Floats
    totals: Floats


def flattened(X: Matrix) -> tuple[Any, Any, Any]:
    """Values, coordinates and row starts, typed alike for any rows so that loops compile once."""
    if isinstance(X, np.ndarray):
        return constant(X), _NO_COORDINATES, _NO_STARTS
    return constant(X.data), constant(X.indices, np.int32), constant(X.indptr, np.int64)


_NO_COORDINATES, _NO_STARTS = constant([], np.int32), constant([], np.int64)


@inlined
def _dot(w: Pointer, x: Pointer, at: Pointer, n: int, d: int) -> tuple[float, float, float]:
    """w·x, x·x and the number of non-zeros in x."""
    total = squared = non_zeros = 0.0
    for j in range(n):
        total += w[j if n == d else at[j]] * x[j]
        squared += x[j] * x[j]
        non_zeros += 1.0 if x[j] != 0.0 else 0.0
    return total, squared, non_zeros


@inlined
def _add(v: Pointer, size: float, x: Pointer, at: Pointer, n: int, d: int) -> None:
    if n == d:
        for j in range(n):
            v[j] += size * x[j]
    else:
        for j in range(n):
            v[at[j]] += size * x[j]


@inlined
def _copy(source: Any, snapshots: Any, position: int) -> None:
    values, copy = pointer(source, 0), pointer(snapshots, position * source.size)
    for i in range(source.size):
        copy[i] = values[i]


@compiled
def relink(link: int, theta: Floats, memory: Floats) -> None:
    """Fill a link's memory from θ."""
    outputs, d = theta.shape
    everywhere = pointer(np.empty(0, np.int32), 0)
    for c in range(outputs):
        arguments = (pointer(theta, c * d), pointer(memory, c * memory.shape[1]), everywhere, d, d)
        memory[c, SCALE] = call(link, arguments)


@compiled
def learn(
    rule: Rule,
    memory: Memory,
    rows: tuple[Any, Any, Any],
    labels: Floats,
    sample_weights: Floats,
    rates: Floats,
    marks: Ints,
    scores: Floats,
    scratch: Floats,
    snapshots: tuple[Floats, Floats],
) -> int:
    """Predict, pay and update on each row. Gives how many were learned: fewer if it blew up.

    `sample_weights` and `rates` hold one value a row, or one for all. After each number of rows
    in `marks`, θ and the totals go into `snapshots`. `scratch` has room for one row's slopes.
    """
    values, coordinates, starts = rows
    k, d = 1 if rule.one_output is not None else len(memory.theta), memory.theta.shape[1]
    sparse = rule.dense is None and len(starts) > 0
    width, totals = memory.link.shape[1], pointer(memory.totals, 0)
    slopes, mark = pointer(scratch, 0), 0
    everywhere = rule.momentum != 0.0 or rule.decay != 0.0 or rule.projection != 0
    for t in range(len(scores)):
        first, n = (starts[t], starts[t + 1] - starts[t]) if sparse else (t * d, d)
        x, at = pointer(values, first), pointer(coordinates, first)
        z, y = pointer(scores, t * k), pointer(labels, t * k)

        B = non_zeros = 0.0
        for c in range(k):
            if rule.link:
                score, B, non_zeros = _dot(pointer(memory.link, c * width + HEADER), x, at, n, d)
                score *= memory.link[c, SCALE]
            else:
                score, B, non_zeros = _dot(pointer(memory.theta, c * d), x, at, n, d)
            if not math.isfinite(score):
                return t
            z[c] = min(score - rule.threshold, rule.ceiling)

        if n != d and t + 1 < len(scores):
            # Fetch the next row's weights while this row's slope is worked out.
            for j in range(starts[t + 1], starts[t + 2]):
                prefetch(pointer(memory.theta, coordinates[j]))

        row_slopes(rule.loss, z, y, k, slopes)
        weight = sample_weights[t if len(sample_weights) > 1 else 0]
        squared_slope = 0.0
        for c in range(k):
            squared_slope += slopes[c] * slopes[c]
            if rule.curvature:
                bend = call(
                    rule.curvature, (x, at, n, d, pointer(memory.link, c * width), slopes[c])
                )
                B = max(B, bend) if c else bend
        B *= weight
        given = rates[t if len(rates) > 1 else 0]
        rate = call(
            rule.rate, (pointer(memory.tuning, 0), given, B, squared_slope, non_zeros, z[0], y[0])
        )

        # Scores a million times the labels, with steps that still overshoot, will not come back.
        size = max(totals[NATURAL_SIZE], abs(y[0])) or abs(z[0])
        if not math.isfinite(rate * squared_slope) or (
            rate * B > rule.overshoot and abs(z[0]) > 1e6 * size
        ):
            return t
        totals[NATURAL_SIZE] = size
        totals[LARGEST_CURVATURE] = max(totals[LARGEST_CURVATURE], B)
        if rate > 0.0:
            totals[LAST_RATE] = rate

        for c in range(k):
            slope, theta = weight * slopes[c], pointer(memory.theta, c * d)
            if slope == 0.0 and not everywhere:
                continue
            if rule.momentum:
                velocity = pointer(memory.velocity, c * d)
                for i in range(d):
                    velocity[i] *= rule.momentum
                _add(velocity, -rate * slope, x, at, n, d)
                _add(theta, 1.0, velocity, at, d, d)
            else:
                _add(theta, -rate * slope, x, at, n, d)
            if rule.decay:
                for i in range(d):
                    theta[i] += rule.decay * (memory.origin[c, i] - theta[i])
            if rule.projection:
                call(rule.projection, (theta, d, rule.projection_size))
            if rule.link:
                link = pointer(memory.link, c * width)
                link[SCALE] = call(rule.link, (theta, link, at, d if everywhere else n, d))

        if mark < len(marks) and t + 1 == marks[mark]:
            _copy(memory.theta, snapshots[0], mark)
            _copy(memory.totals, snapshots[1], mark)
            mark += 1
    return len(scores)
