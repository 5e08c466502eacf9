"""What Python calls for each dict: read it, and run a bound loop or score it."""

import math
from typing import Any

import numba

from nbonline.core import loop
from nbonline.core.compiling import OPTIONS
from nbonline.core.links import HEADER, SCALE
from nbonline.learners.auto import loop as auto_loop
from nbonline.learners.by_hand.dicts import address, entry, read, take
from nbonline.learners.experts import loop as experts_loop
from nbonline.learners.logarithmic import least_squares
from nbonline.learners.logarithmic.factor import Factor
from nbonline.learners.networks import backprop

_LOOPS: dict[type, Any] = {
    loop.Rule: loop.learn,
    auto_loop.Memory: auto_loop.learn,
    experts_loop.Rule: experts_loop.learn,
    Factor: least_squares.learn,
    backprop.Rule: backprop.learn,
}
"""Each loop by the type of its first argument. A loop passed as a value would not be cached."""


def _run(arguments: Any) -> int:
    """In compiled code, run the loop that takes these arguments. Gives how many rows it got by."""
    raise NotImplementedError


@numba.extending.overload(_run, jit_options=OPTIONS)
def _choose_loop(arguments: Any) -> Any:
    chosen = _LOOPS[arguments[0].instance_class]

    def run(arguments: Any) -> Any:
        return chosen(*arguments)

    return run


@entry
def load(bound: Any, x: Any, y: Any, w: float) -> bool:
    """The first half of `learn`, for a loop that needs some work in Python between the two."""
    return bool(take(bound, address(x), address(y), w))


@entry
def step(bound: Any) -> bool:
    return _run(bound.arguments) == 1


@entry
def learn(bound: Any, x: Any, y: Any, w: float) -> bool:
    return take(bound, address(x), address(y), w) and _run(bound.arguments) == 1


@entry
def score_by_loop(bound: Any, x: Any) -> float:
    """For a loop in which a row with no weight is only scored."""
    _, weight, scores = bound.outcome[:3]
    weight[0] = 0.0
    if read(bound.inputs, address(x)) and _run(bound.arguments) == 1:
        return float(scores.sum())
    return math.nan


@entry
def score_least_squares(bound: Any, x: Any) -> float:
    if not read(bound.inputs, address(x)):
        return math.nan
    scores, weights = bound.outcome[2], bound.arguments[6][0]
    scores[0, 0] = _product(weights, bound.inputs)
    return float(scores[0, 0])


@entry
def score_additive(bound: Any, x: Any) -> float:
    if not read(bound.inputs, address(x)):
        return math.nan
    (rule, memory), scores, total = bound.arguments[:2], bound.outcome[2], 0.0
    for c in range(len(memory.theta)):
        product = _product(memory.link[c, HEADER:] if rule.link else memory.theta[c], bound.inputs)
        product *= memory.link[c, SCALE] if rule.link else 1.0
        scores[0, c] = min(product - rule.threshold, rule.ceiling)
        total += scores[0, c]
    return total


@entry
def _product(weights: Any, inputs: Any) -> float:
    (row, coordinates, starts), product = inputs[:3], 0.0
    for j in range(starts[1]):
        product += weights[coordinates[j]] * row[j]
    return product
