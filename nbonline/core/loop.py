"""The additive update, θ ← θ − ηg and w = link(θ), for dense and sparse rows alike."""

import math
from typing import Any, Literal, NamedTuple

from nbonline.core.arrays import NO_COORDINATES, Floats, Ints
from nbonline.core.checksum import Hashes, row_hash
from nbonline.core.compiling import compiled
from nbonline.core.links import HEADER, SCALE
from nbonline.core.losses import row_slopes
from nbonline.core.routines import Pointer, call, inlined, pointer, prefetch

# Figures kept over the rows so far: the latest rate, the largest curvature, and the largest label
# or first score.
LAST_RATE, LARGEST_CURVATURE, NATURAL_SIZE = range(3)
TOTALS = 3

# Waiting for memory costs as much as learning. So rows are worked in strips, between which those
# further ahead are fetched: half during the dot product, and half during the step.
STRIP, AHEAD = 256, 512
# Up to this many, weights stay in the processor's cache, and fetching them ahead only costs time.
CACHED_WEIGHTS = 2**18


class Rule(NamedTuple):
    """One choice of parts. Routines are addresses, and 0 leaves one out."""

    loss: tuple[int, bool, float, float]
    rate: int = 0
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


@inlined
def _strip(first: int, n: int, ahead: Pointer) -> Any:
    """The positions of one strip, having asked for half as many values ahead."""
    stop = min(first + STRIP, n)
    for j in range(first, stop, 16):
        prefetch(ahead, j // 2)
    return range(first, stop)


@inlined
def _dot(w: Pointer, x: Pointer, at: Pointer, n: int, d: int, ahead: Pointer) -> Any:
    """w·x, x·x and the number of non-zeros in x."""
    total = squared = non_zeros = 0.0
    for first in range(0, n, STRIP):
        for j in _strip(first, n, ahead):
            total += w[j if n == d else at[j]] * x[j]
            squared += x[j] * x[j]
            non_zeros += 1.0 if x[j] != 0.0 else 0.0
    return total, squared, non_zeros


@inlined
def _add(v: Pointer, size: float, x: Pointer, at: Pointer, n: int, d: int, ahead: Pointer) -> None:
    for first in range(0, n, STRIP):
        for j in _strip(first, n, ahead):
            v[j if n == d else at[j]] += size * x[j]


@inlined
def _copy(source: Any, snapshots: Any, position: int) -> None:
    values, copy = pointer(source, 0), pointer(snapshots, position * source.size)
    for i in range(source.size):
        copy[i] = values[i]


@compiled
def relink(link: int, theta: Floats, memory: Floats) -> None:
    """Fill a link's memory from θ."""
    outputs, d = theta.shape
    everywhere = pointer(NO_COORDINATES, 0)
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
    checksum: tuple[Hashes, Hashes],
) -> int:
    """Predict, pay and update on each row. Gives how many were learned: fewer if it blew up.

    `sample_weights` and `rates` hold one value a row, or one for all. After each number of rows
    in `marks`, θ and the totals go into `snapshots`. `scratch` has room for one row's slopes.
    `checksum` has the columns' keys and, unless it is not wanted, room for each row's hash.
    """
    (values, coordinates, starts), (keys, hashes) = rows, checksum
    k, d = 1 if rule.one_output is not None else len(memory.theta), memory.theta.shape[1]
    sparse = rule.dense is None and len(starts) > 0
    width, totals = memory.link.shape[1], pointer(memory.totals, 0)
    slopes, mark = pointer(scratch, 0), 0
    everywhere = rule.momentum != 0.0 or rule.decay != 0.0 or rule.projection != 0
    for t in range(len(scores)):
        first, n = (starts[t], starts[t + 1] - starts[t]) if sparse else (t * d, d)
        x, at = pointer(values, first), pointer(coordinates, first)
        z, y = pointer(scores, t * k), pointer(labels, t * k)
        ahead = pointer(values, first + n + AHEAD)
        further = pointer(values, first + n + AHEAD + n // 2)

        B = non_zeros = 0.0
        for c in range(k):
            linked = pointer(memory.link, c * width + HEADER)
            w = linked if rule.link else pointer(memory.theta, c * d)
            score, B, non_zeros = _dot(w, x, at, n, d, ahead)
            if rule.link:
                score *= memory.link[c, SCALE]
            if not math.isfinite(score):
                return t
            z[c] = min(score - rule.threshold, rule.ceiling)

        # While the processor waits for the slope, fetch the next row's weights and take the hash.
        if sparse and k * d > CACHED_WEIGHTS and t + 1 < len(scores):
            for j in range(starts[t + 1], starts[t + 2]):
                prefetch(pointer(memory.theta, 0), coordinates[j])
        if len(hashes):
            hashes[t] = row_hash(x, at, n, pointer(keys, 0), sparse)

        row_slopes(rule.loss, z, y, k, slopes)
        weight = sample_weights[t if len(sample_weights) > 1 else 0]
        squared_slope = outward = 0.0
        for c in range(k):
            squared_slope += slopes[c] * slopes[c]
            outward += slopes[c] * z[c]
            if rule.curvature:
                # How far off the score may be. A bounded slope does not show the label's size.
                gap = max(abs(slopes[c]), 0.5 * abs(y[c]))
                bend = call(rule.curvature, (x, at, n, d, pointer(memory.link, c * width), gap))
                B = max(B, bend) if c else bend
        B *= weight
        rate, tuning = rates[t if len(rates) > 1 else 0], pointer(memory.tuning, 0)
        if rule.rate:
            row = B, squared_slope, outward, non_zeros, weight, z[0], y[0]
            # Momentum repeats a step 1/(1 − μ) times.
            rate = call(rule.rate, (tuning, rate, *row)) * (1.0 - rule.momentum)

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
                _add(velocity, -rate * slope, x, at, n, d, further)
                _add(theta, 1.0, velocity, at, d, d, velocity)
            else:
                _add(theta, -rate * slope, x, at, n, d, further)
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
