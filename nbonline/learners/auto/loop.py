"""Auto's loop: standardise a row, let every member score it, mix the scores, and update all."""

import math
from typing import Any, NamedTuple

import numpy as np

from nbonline.core.arrays import Floats, Ints
from nbonline.core.compiling import compiled
from nbonline.core.routines import inlined
from nbonline.learners.auto import mixing, scaling
from nbonline.learners.auto.members import (
    EXACT,
    FILTERS,
    MEMBERS,
    STEPPERS,
    filter_step,
    step,
)
from nbonline.learners.logarithmic.factor import Factor, rotate_in, solve

# Over the rows learned: their number and total weight; the mean ‖z‖²; the mixers' unit; and the
# squared deviations, first, least and greatest of numeric labels.
ROWS, WEIGHT, LENGTH, UNIT, SQUARES, FIRST, LEAST, GREATEST = range(8)
TOTALS = 8


class Memory(NamedTuple):
    """What the loop changes. Place 0 is the intercept's. Members that are left out are empty."""

    moments: Floats
    steppers: Floats
    """(places, outputs, steppers + 1)."""
    means: Floats
    """(filters, outputs, places)."""
    covariances: Floats
    first_row: Floats
    """Least squares sees each row less this one, and neither scaled nor clipped."""
    mixers: Floats
    active: Floats
    shares: Floats
    """Each member's weight, summed over the rows."""
    label_means: Floats
    totals: Floats


@inlined
def _baseline(label_means: Floats, c: int, rows: float, classifies: bool) -> float:
    """The score that members add to: the mean label, or the log odds of a class so far."""
    if not classifies:
        return float(label_means[c])
    count, k = label_means[c] * rows + 1.0, len(label_means)
    return math.log(count / (rows + 2.0 - count) if k == 1 else count * k / (rows + k))


@inlined
def _predictions(scores: Floats, classifies: bool, fitted: Floats) -> None:
    """The scores themselves, their sigmoids, or each member's softmax."""
    outputs, count = scores.shape
    for m in range(count):
        if outputs == 1:
            fitted[0, m] = 1.0 / (1.0 + math.exp(-scores[0, m])) if classifies else scores[0, m]
            continue
        top, total = scores[0, m], 0.0
        for c in range(outputs):
            top = max(top, scores[c, m])
        for c in range(outputs):
            fitted[c, m] = math.exp(scores[c, m] - top)
            total += fitted[c, m]
        for c in range(outputs):
            fitted[c, m] /= total


@compiled
def as_one_model(
    memory: Memory, factor: Factor, classifies: bool, weights: Floats, intercept: Floats
) -> None:
    """The mixture as weights on the rows as they come. A constant column takes the intercept."""
    moments, steppers, means, _, first_row, mixers, active, _, label_means, totals = memory
    mixing.mix(mixers, active, np.zeros((0, MEMBERS + 2)))
    shares, exact = np.array([mixing.share(mixers, m) for m in range(MEMBERS)]), first_row.copy()
    solve(factor, exact)
    for c in range(len(weights)):
        intercept[c], constant = _baseline(label_means, c, totals[ROWS], classifies), -1
        for place in range(len(steppers)):
            w = 0.0
            for m in range(STEPPERS):
                w += shares[m] * steppers[place, c, m]
            for f in range(len(means)):
                w += shares[STEPPERS + f] * means[f, c, place]
            if place == 0:
                intercept[c] += w
                continue
            count, mean, squares = moments[place - 1]
            centre, scale = scaling.centre_and_factor(count, mean, squares, totals[ROWS])
            weights[c, place - 1] = w * scale
            intercept[c] -= w * scale * centre
            constant = place - 1 if count and not scale and centre else constant
        for place in range(1, len(exact)):
            weights[c, place - 1] += shares[EXACT] * exact[place]
            intercept[c] -= shares[EXACT] * exact[place] * first_row[place]
        if len(exact):
            intercept[c] += shares[EXACT] * (exact[0] + totals[FIRST] - label_means[0])
        if constant >= 0:
            weights[c, constant] += intercept[c] / moments[constant, scaling.MEAN]
            intercept[c] = 0.0


@compiled
def learn(
    memory: Memory,
    factor: Factor,
    classifies: bool,
    rows: tuple[Any, Any, Any],
    labels: Floats,
    sample_weights: Floats,
    late: tuple[Floats, Ints],
    marks: Ints,
    out: Floats,
    snapshots: tuple[Floats, Floats, Floats],
) -> int:
    """Fill `out` with scores, and give their number. A row with no weight is only scored.

    Under late labels, members are judged by the scores that they gave when a row came. `late` then
    has room for those, and a slot in it for each row: scoring writes there, and learning reads.
    """
    moments, steppers, means, covariances, first_row, mixers, active, shares = memory[:8]
    label_means, totals = memory.label_means, memory.totals
    (values, coordinates, starts), (promised, slots) = rows, late
    d, k, mark = len(moments), out.shape[1], 0
    z, at, scratch = np.empty(d + 1), np.empty(d + 1, np.uint32), np.empty(d + 1 + STEPPERS)
    scores, fitted = np.empty((k, MEMBERS + 2)), np.empty((k, MEMBERS + 2))
    slopes, regrets, raw = np.empty((2, k)), np.empty((2, MEMBERS + 1)), first_row.copy()
    for t in range(len(out)):
        first, stop = (starts[t], starts[t + 1]) if len(starts) else (t * d, t * d + d)
        x, columns, weight = values[first:stop], coordinates[first:stop], sample_weights[t]
        before = totals[ROWS]
        n = scaling.standardise(moments, before, x, columns, z, at, weight > 0.0)
        if weight > 0.0:
            totals[ROWS] += 1.0
            totals[WEIGHT] += weight
            weight *= totals[ROWS] / totals[WEIGHT]  # so that their units, too, cancel
        seen, y = totals[ROWS], labels[t * k] if weight > 0.0 else 0.0

        for c in range(k):
            for m in range(MEMBERS):
                scores[c, m] = 0.0
            for i in range(n):
                for m in range(STEPPERS):
                    scores[c, m] += steppers[at[i], c, m] * z[i]
            for f in range(len(means)):
                total = 0.0
                for i in range(n):
                    total += means[f, c, at[i]] * z[i]
                scores[c, STEPPERS + f] = total
            baseline = _baseline(label_means, c, before, classifies)
            for m in range(MEMBERS):
                scores[c, m] += baseline
        if len(raw):
            raw[:] = 0.0
            for i in range(len(x)):
                raw[1 + (coordinates[first + i] if len(starts) else i)] = x[i]
            if seen == 1.0 and not before:
                totals[FIRST] = totals[LEAST] = totals[GREATEST] = y
                for j in range(len(raw)):
                    first_row[j] = raw[j]
            else:
                for j in range(len(raw)):
                    raw[j] = raw[j] - first_row[j] if j else 1.0
                exact = totals[FIRST] + rotate_in(factor, raw, y - totals[FIRST], weight)[0]
                # One wild input must not throw it far outside the labels so far.
                least, greatest = totals[LEAST], totals[GREATEST]
                scores[0, EXACT] = min(max(exact, 2 * least - greatest), 2 * greatest - least)
        mixing.mix(mixers, active, scores)
        for c in range(k):
            out[t, c] = scores[c, mixing.LASTING]
        judged = promised[slots[t]] if len(promised) else scores
        for c in range(k if len(promised) and not weight else 0):
            for m in range(MEMBERS + 2):
                judged[c, m] = scores[c, m]

        if weight > 0.0:
            _predictions(judged, classifies, fitted)
            for c in range(k):
                for layer in range(2):
                    slopes[layer, c] = weight * (fitted[c, MEMBERS + layer] - labels[t * k + c])
            for m in range(MEMBERS):
                shares[m] += mixing.share(mixers, m)
            totals[UNIT] = mixing.pay(mixers, judged, slopes, regrets, totals[UNIT], seen)
            if len(promised):
                _predictions(scores, classifies, fitted)
            length, size = 0.0, 1.0
            for i in range(n):
                length += z[i] * z[i]
            totals[LENGTH] += (length - totals[LENGTH]) / seen
            away = y - label_means[0]
            for c in range(k):
                label_means[c] += (labels[t * k + c] - label_means[c]) * weight / seen
            if not classifies:
                totals[SQUARES] += sample_weights[t] * away * (y - label_means[0])
                totals[LEAST], totals[GREATEST] = min(totals[LEAST], y), max(totals[GREATEST], y)
                size = math.sqrt(max(totals[SQUARES], 0.0) / totals[WEIGHT])
            row, scales = (z, at, n, scratch), (weight, size, totals[LENGTH], classifies)
            # The mean has taken up all of a first numeric label.
            for c in range(k if classifies or seen > 1.0 else 0):
                y = labels[t * k + c]
                step(steppers, c, row, fitted, y, scales)
                for f in range(FILTERS if len(means) else 0):
                    filter_step(means, covariances, f, c, row, fitted[c, STEPPERS + f], y, scales)

        if mark < len(marks) and t + 1 == marks[mark]:
            as_one_model(memory, factor, classifies, snapshots[0][mark], snapshots[1][mark])
            for m in range(MEMBERS):
                snapshots[2][mark, m] = shares[m]
            mark += 1
    return len(out)
