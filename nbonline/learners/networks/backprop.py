"""Backpropagation row by row, compiled."""

import math
from typing import Any, NamedTuple

from nbonline.core.arrays import Floats, Ints
from nbonline.core.compiling import compiled
from nbonline.core.elementary import exp
from nbonline.core.losses import Loss, row_slopes
from nbonline.core.routines import Pointer, inlined, pointer

TANH, SIGMOID, RELU = range(3)
CLIP = 10.0
"""How many times its usual size a scaled input may be."""
FRESH = 4.0
"""How many earlier rows the latest counts for in a scale, so that an early outlier fades fast."""

# Figures over the rows learned: their number and weight, the largest label or first score, and the
# output layer's latest rate. After them comes each layer's sum of squared gradients.
ROWS, MASS, NATURAL_SIZE, LAST_RATE, SQUARES = range(5)


class Rule(NamedTuple):
    loss: tuple[int, bool, float, float]
    hint_loss: tuple[int, bool, float, float]
    hints: int
    """How many of the outputs, the first ones, are hints."""
    hint_weight: float
    unit: int
    rate: float
    """Zero to tune it."""
    momentum: float
    decay: float
    batch: int
    scales_inputs: bool


class Memory(NamedTuple):
    """What the loop changes. `velocity` and `alive` are empty where they are not needed."""

    weights: Floats
    inputs: Floats
    """For each input, the number of its non-zeros and the reciprocal of their typical size."""
    outputs: Floats
    """For each output, the mean and the spread that turn it into a score."""
    velocity: Floats
    alive: Floats
    """Zero for a pruned weight, otherwise one."""
    totals: Floats


def stiffness(loss: Loss) -> float:
    """A tuned step moves a score by at most its slope over this; where it is zero, by at most 1.

    At the steepness itself a step cannot overshoot, but a small network then chases each row in
    turn and often fails on XOR. That of softmax is already well above its usual curvature.
    """
    return (loss.steepness or 0.0) * (1.0 if loss.joint else 2.5)


@inlined
def _add(target: Pointer, size: float, source: Pointer, n: int) -> None:
    for i in range(n):
        target[i] += size * source[i]


@inlined
def _dot(a: Pointer, b: Pointer, n: int) -> float:
    total = 0.0
    for i in range(n):
        total += a[i] * b[i]
    return total


@compiled
def learn(
    rule: Rule,
    memory: Memory,
    sizes: Ints,
    kinds: Floats,
    rows: tuple[Any, Any, Any],
    targets: Floats,
    sample_weights: Floats,
    marks: Ints,
    scores: Floats,
    snapshots: tuple[Floats, Floats, Floats],
    scratch: Floats,
    present: Ints,
) -> int:
    """Predict, pay and update on each row. Gives how many were learned: fewer if it blew up.

    `kinds` has two figures for each output: the stiffness of its loss, and whether its labels are
    to be standardised. A row of weight zero is only predicted. The first three arrays of `memory`
    go into `snapshots` after each number of rows in `marks`.
    """
    values, coordinates, starts = rows
    weights, inputs, outputs, velocity, alive, totals = memory
    depth, d, k, hints = len(sizes) - 1, sizes[0], sizes[-1], rule.hints
    # Activities and slopes lie layer after layer, each led by the constant 1 of the biases.
    room = scratch.shape[1]
    activity, squares, rates = pointer(scratch, 0), scratch[2], scratch[3]
    moved = velocity if len(velocity) else weights
    mark = 0
    for t in range(len(scores)):
        first, n = (starts[t], starts[t + 1] - starts[t]) if len(starts) else (t * d, d)
        weight = sample_weights[t if len(sample_weights) > 1 else 0]

        # Zeros take no part, so only the other inputs are listed.
        activity[0], present[0], count = 1.0, 0, 1
        for j in range(n):
            activity[count] = values[first + j]
            present[count] = 1 + (j if n == d else coordinates[first + j])
            count += values[first + j] != 0.0
        if rule.scales_inputs:
            for j in range(1, count):
                i = present[j] - 1
                x = min(max(activity[j] * inputs[1, i], -CLIP), CLIP)
                if weight > 0.0:
                    inputs[0, i] += 1.0
                    if inputs[0, i] == 1.0:
                        inputs[1, i] = 1.0 / max(abs(activity[j]), 1e-300)
                    else:
                        others = inputs[0, i] - 1.0
                        inputs[1, i] *= math.sqrt((others + FRESH) / (others + FRESH * x * x))
                activity[j] = x

        at = below = 0
        for layer in range(depth):
            n, m, above = sizes[layer] + 1, sizes[layer + 1], below + sizes[layer] + 1
            a, z = pointer(scratch, below), pointer(scratch, above + 1)
            activity[above] = 1.0
            if m == 1 and layer:
                z[0] = _dot(a, pointer(weights, at), n)
            else:
                for i in range(m):
                    z[i] = 0.0
                for j in range(n if layer else count):
                    _add(z, a[j], pointer(weights, at + (j if layer else present[j]) * m), m)
            if layer < depth - 1 and rule.unit == RELU:
                for i in range(m):
                    z[i] = 0.0 if z[i] < 0.0 else z[i]
            elif layer < depth - 1:
                height = 2.0 if rule.unit == TANH else 1.0
                for i in range(m):
                    z[i] = 1.0 - height / (1.0 + exp(height * z[i]))
            at, below = at + n * m, above

        z, y = pointer(scratch, below + 1), pointer(targets, t * k)
        slopes, largest = pointer(scratch, room + below + 1), 0.0
        for c in range(k):
            z[c] = outputs[0, c] + outputs[1, c] * z[c]
            largest += abs(z[c])
            totals[NATURAL_SIZE] = max(totals[NATURAL_SIZE], abs(y[c]), 1.0)
            if c >= hints:
                scores[t, c - hints] = z[c]
        if totals[ROWS] == 0.0:
            totals[NATURAL_SIZE] = max(totals[NATURAL_SIZE], largest)
        # Scores so far beyond the labels will not come back.
        if not math.isfinite(largest) or (rule.rate and largest > 1e8 * totals[NATURAL_SIZE]):
            return t

        if weight > 0.0:
            totals[ROWS] += 1.0
            totals[MASS] += weight
            for part in range(2):
                c, stop = (hints, k) if part else (0, hints)
                row_slopes(
                    rule.loss if part else rule.hint_loss,
                    pointer(scratch, below + 1 + c),
                    pointer(targets, t * k + c),
                    stop - c,
                    pointer(scratch, room + below + 1 + c),
                )
            # A tuned step may promise, to first order, no greater fall in loss than this.
            fall, share = 0.0, FRESH * weight / (totals[MASS] - weight + FRESH * weight)
            for c in range(k):
                if kinds[1, c]:
                    gap = y[c] - outputs[0, c]
                    outputs[0, c] += share * gap
                    spread = math.hypot(outputs[1, c], math.sqrt(share) * gap)
                    outputs[1, c] = spread = math.sqrt(1.0 - share) * spread
                    if kinds[0, c] or not spread:
                        slopes[c] = slopes[c] / spread if spread else 0.0
                importance = weight * (rule.hint_weight if c < hints else 1.0)
                size = slopes[c] * slopes[c] / kinds[0, c] if kinds[0, c] else abs(slopes[c])
                fall += importance * size
                slopes[c] *= importance

            promised = 0.0
            for layer in range(depth - 1, -1, -1):
                n, m = sizes[layer] + 1, sizes[layer + 1]
                upper = pointer(scratch, room + below + 1)
                at, below = at - n * m, below - n
                a, lower = pointer(scratch, below), pointer(scratch, room + below)
                rates[layer] = rule.rate
                if not rule.rate:
                    squares[layer] = _dot(upper, upper, m) * _dot(a, a, n if layer else count)
                    totals[SQUARES + layer] += squares[layer]
                    if squares[layer] > 0.0:  # AdaGrad, for a unit's weights to travel about 1
                        rates[layer] = rule.batch * math.sqrt(m / totals[SQUARES + layer])
                    promised += rates[layer] * squares[layer]
                if layer == 0:
                    break
                if m == 1:
                    w = pointer(weights, at)
                    for j in range(n):
                        lower[j] = w[j] * upper[0]
                else:
                    for j in range(n):
                        lower[j] = _dot(pointer(weights, at + j * m), upper, m)
                if rule.unit == RELU:
                    for j in range(n):
                        lower[j] = lower[j] if a[j] > 0.0 else 0.0
                else:
                    floor = 1.0 if rule.unit == TANH else 0.0
                    for j in range(n):
                        lower[j] *= (1.0 - a[j]) * (floor + a[j])

            shrink = 1.0
            if promised > 0.0:
                shrink = min(1.0, fall / promised) * (1.0 - rule.momentum)
                totals[LAST_RATE] = shrink * rates[depth - 1]
            for layer in range(depth):
                n, m, above = sizes[layer] + 1, sizes[layer + 1], below + sizes[layer] + 1
                a, upper = pointer(scratch, below), pointer(scratch, room + above + 1)
                step = -shrink * rates[layer] / rule.batch
                if m == 1 and layer:
                    _add(pointer(moved, at), step * upper[0], a, n)
                else:
                    for j in range(n if layer else count):
                        w = pointer(moved, at + (j if layer else present[j]) * m)
                        _add(w, step * a[j], upper, m)
                at, below = at + n * m, above

            if len(velocity) and totals[ROWS] % rule.batch == 0:
                for i in range(len(weights)):
                    weights[i] = (1.0 - rule.decay) * (weights[i] + velocity[i])
                    # Numbers too near zero are very slow.
                    velocity[i] = rule.momentum * velocity[i] if abs(velocity[i]) > 1e-200 else 0.0
                for i in range(len(alive)):
                    weights[i] *= alive[i]

        if mark < len(marks) and t + 1 == marks[mark]:
            _keep(weights, snapshots[0], mark)
            _keep(inputs, snapshots[1], mark)
            _keep(outputs, snapshots[2], mark)
            mark += 1
    return len(scores)


@inlined
def _keep(source: Any, snapshots: Any, position: int) -> None:
    values, copy = pointer(source, 0), pointer(snapshots, position * source.size)
    for i in range(source.size):
        copy[i] = values[i]
