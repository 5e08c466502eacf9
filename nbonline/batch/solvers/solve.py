"""Choose a method for a problem, and a place to start."""

from dataclasses import replace

import numpy as np

from nbonline.batch.solvers.hessian import MAX_WEIGHTS, affordable
from nbonline.batch.solvers.interior import interior_point, pieces_of
from nbonline.batch.solvers.newton import SMOOTH, newton
from nbonline.batch.solvers.problem import Problem, Solution, is_builtin
from nbonline.batch.solvers.regions import Ball, Everywhere
from nbonline.core.arrays import Floats

LARGE = 2**18
"""Entries. Smaller problems start cold, so that their answer depends on the rows alone."""


def solve(problem: Problem, warm: Floats | None = None) -> Solution:
    """The best weights. `warm` may shorten the way there."""
    design, loss, region = problem.design, problem.loss, problem.region
    start = region.project(np.zeros(design.shape))
    if loss.joint and len(start) == 1:  # a lone class is predicted for free
        return Solution(start)
    with np.errstate(all="ignore"):
        if is_builtin(loss, "linear"):
            return _linear(problem)
        if is_builtin(loss, "square", "logistic", "tanh", "softmax"):
            return _from(start, problem, warm)
        # Other losses may have no value at zero.
        for weights in start, region.project(np.full(design.shape, 1 / design.shape[1])):
            scores = design.scores(weights)
            if np.isfinite(problem.objective(weights, scores)):
                perfect = not loss.slopes(scores, design.Y).any()
                return Solution(weights) if perfect else _from(weights, problem, None)
    return Solution(start, "stopped")


def _linear(problem: Problem) -> Solution:
    region, gradient = problem.region, problem.design.gradient(np.ones_like(problem.design.Y))
    if problem.ridge.any():
        return Solution(region.project(-gradient / problem.ridge, problem.ridge))
    best = region.lowest(gradient)
    return Solution(best, "solved" if region.bounded or not best.any() else "unbounded")


def _from(start: Floats, problem: Problem, warm: Floats | None) -> Solution:
    design, loss, region, ridge = problem.design, problem.loss, problem.region, problem.ridge
    k, d = design.shape
    rotates = isinstance(region, Everywhere | Ball) and np.ptp(ridge) == 0
    if rotates and design.dense and design.n < d and design.n <= MAX_WEIGHTS:
        reduced, basis = design.in_row_space()
        found = _from(start @ basis.T, Problem(reduced, loss, region, ridge[: design.n]), None)
        return replace(found, weights=found.weights @ basis)
    if not is_builtin(loss, *SMOOTH):
        pieces = pieces_of(loss, design.Y) if k == 1 and affordable(design) else None
        return interior_point(problem, pieces, start) if pieces else newton(problem, start)
    if design.entries < LARGE or not affordable(design):
        return newton(problem, start)
    stride = min(design.n // (100 * k * d), 64)
    if warm is not None:
        start = region.project(warm - warm.mean(axis=0) if k > 1 and isinstance(region, Everywhere) else warm)
    elif stride >= 4 and loss.name not in ("square", "log_wealth"):
        found = newton(replace(problem, design=design.sample(stride)), start, rough=True)
        start = found.weights if found.status == "solved" else start
    return newton(problem, start, stride if stride >= 4 else 1)
