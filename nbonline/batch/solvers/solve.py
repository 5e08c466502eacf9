"""Choose a method for a problem, and a place to start."""

from dataclasses import replace

import numpy as np

from nbonline.batch.solvers.derivatives import SMOOTH
from nbonline.batch.solvers.hessian import MAX_WEIGHTS, affordable
from nbonline.batch.solvers.interior import interior_point, pieces_of
from nbonline.batch.solvers.newton import newton, smoothed
from nbonline.batch.solvers.problem import Problem, Solution, is_builtin
from nbonline.batch.solvers.regions import Ball, Everywhere
from nbonline.core.arrays import Floats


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
    if not (is_builtin(loss, *SMOOTH) or loss.joint):
        pieces = pieces_of(loss, design.Y) if affordable(design) else None
        return interior_point(problem, pieces, start) if pieces else smoothed(problem, start)
    if not design.large:  # start cold, so that the answer depends on the rows alone
        return newton(problem, start)
    # 250 rows a weight give a Hessian with which each pass gains more than two digits.
    stride = min(design.n // (250 * k * d), 64) if affordable(design) and design.dense else 1
    if warm is not None:
        warm = region.project(warm - warm.mean(axis=0) if k > 1 and rotates else warm)
    elif stride >= 3 and loss.name != "log_wealth":
        sample = replace(problem, design=design.sample(max(stride, 8))[0])
        found = newton(sample, start, stride=max(sample.design.n // (40 * k * d), 1), rough=True)
        warm = found.weights if found.status == "solved" else None
    if warm is None:
        return newton(problem, start, stride=max(stride, 1))
    return newton(problem, warm, cold=start, stride=max(stride, 1))
