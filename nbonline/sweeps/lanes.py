"""Plain gradient descent at many rates at once, one rate in each lane of the processor's vectors.

A single run waits on each row's score before it can take the next. Runs at different rates do not
wait on each other, so a row is fetched once and serves them all. Whatever this declines, a lane
that nears blowing up included, is left to the additive loop.
"""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats, constant
from nbonline.core.compiling import compiled
from nbonline.core.routines import call, pointer
from nbonline.learners import GD, Learner, labels
from nbonline.sweeps.course import Course
from nbonline.sweeps.outcome import Outcome
from nbonline.tracks.tally import sums_at
from nbonline.tracks.trace import FINEST, positions
from nbonline.tracks.view import View

LANES, FEWEST, STRIDE = 32, 8, 5000
"""How many rates go together, how many make it worth while, and the rows taken at a time."""


def units(learners: Mapping[int, Learner]) -> list[dict[int, Learner]]:
    """The members in groups that can share the lanes, and the others each alone."""
    groups: dict[Any, list[int]] = {}
    for number, learner in learners.items():
        key = learner.settings()["loss"] if _plain(learner) else number
        groups.setdefault(key, []).append(number)
    parts = [g[i : i + LANES] for g in groups.values() for i in range(0, len(g), LANES)]
    parts = [part for p in parts for part in ([p] if len(p) >= FEWEST else [[n] for n in p])]
    return [{number: learners[number] for number in part} for part in parts]


def _plain(learner: Learner) -> bool:
    if type(learner) is not GD or not isinstance(learner.rate, Real):
        return False
    usual = GD(rate=learner.rate, loss=learner.loss).settings()
    return all(np.array_equal(value, usual[name]) for name, value in learner.settings().items())


def race(course: Course, learners: Mapping[int, Any]) -> dict[int, Outcome]:
    """The outcomes of those members that it could take to the end."""
    history = course.history()
    if history is None or history.delay:
        return {}
    view = View.of(next(iter(learners.values())), history.chunks[0].schema)
    view = view.following(history.chunks[-1].schema)
    task, loss = view.task, view.task.loss
    if loss.joint or not all(isinstance(chunk.X, np.ndarray) for chunk in history.chunks):
        return {}

    rates, theta = np.zeros(LANES), np.zeros((len(task.features) + 1, LANES))
    rates[: len(learners)] = [learner.rate for learner in learners.values()]
    t = np.union1d(positions(0, history.t, FINEST), [0, history.t])
    curves, totals, errors = np.zeros((LANES, len(t))), np.zeros(LANES), np.zeros(LANES)
    sound, largest, weight = list(range(len(learners))), 0.0, 0.0
    for start in range(0, history.t, STRIDE):
        for rows in view.kept(history, start, start + STRIDE):
            if course.stopped:
                return {}
            scores, weights = np.empty((LANES, len(rows))), rows.sample_weights()
            arrays = constant(rows.X), constant(rows.Y), constant(weights)
            _descend(loss.address_and_settings, rates, theta, *arrays, scores)
            sizes = np.maximum(largest, np.maximum.accumulate(np.abs(rows.Y[:, 0])))
            limit = 1e6 * sizes if loss.labels == "numbers" else 1e100
            sound = [lane for lane in sound if (np.abs(scores[lane]) <= limit).all()]
            here = (t > rows.start) & (t <= rows.start + len(rows))
            marks, largest, weight = t[here] - rows.start, sizes[-1], weight + weights.sum()
            for lane in sound:
                z = scores[lane, :, None]
                sums = totals[lane] + sums_at(rows.weighted(loss.values(z, rows.Y)), marks)
                curves[lane, here], totals[lane] = sums[:-1], sums[-1]
                errors[lane] += labels.errors(z, rows.Y, task) @ weights
    paid, numbers = course.paid(view, history)[t], list(learners)
    return {
        numbers[i]: Outcome.done(task, t, curves[i], curves[i] - paid, errors[i], weight)
        for i in sound
        if np.isfinite(totals[i])
    }


@compiled
def _descend(
    loss: Any, rates: Floats, theta: Floats, X: Floats, y: Floats, weights: Floats, scores: Floats
) -> None:
    """Score each row and step on it. `theta` has a column a lane, a row a feature and a spare."""
    (address, _, a, b), d, lanes = loss, len(theta) - 1, len(rates)
    z, step = np.zeros(lanes), np.zeros(lanes)
    for t in range(len(y) + 1):
        # One pass over θ takes the step on the row before and scores this one.
        before, x = pointer(X, max(t - 1, 0) * d), pointer(X, min(t, len(y) - 1) * d)
        z[:] = 0.0
        for j in range(0, d, 2):  # two features at a time halves the traffic to `z` and `step`
            k = min(j + 1, d - 1)
            v, w = pointer(theta, j * lanes), pointer(theta, (j + 1) * lanes)
            p, q, r, s = before[j], x[j], before[k] * (k - j), x[k]
            for lane in range(lanes):
                first, second = v[lane] + step[lane] * p, w[lane] + step[lane] * r
                v[lane], w[lane] = first, second
                z[lane] += first * q + second * s
        for lane in range(lanes if t < len(y) else 0):
            scores[lane, t] = z[lane]
            step[lane] = -rates[lane] * weights[t] * call(address, (z[lane], y[t], a, b))
