"""Choose a method for a problem, and a place to start."""

from dataclasses import replace

import numpy as np

from nbonline.batch.solvers.hessian import affordable
from nbonline.batch.solvers.interior import interior_point, pieces_of
from nbonline.batch.solvers.newton import SMOOTH, newton
from nbonline.batch.solvers.problem import Problem, Solution, is_builtin
from nbonline.batch.solvers.regions import Ball, Everywhere
from nbonline.core.arrays import Floats

LARGE = 2**18
"""Entries. Smaller problems start cold, so that their answer depends on the rows alone."""


def solve(problem: Problem, warm: Floats | None = None) -> Solution:
    """The best weights. `warm` may shorten the way there."""
    with np.errstate(all="ignore"):
        return _solve(problem, warm)


def _solve(problem: Problem, warm: Floats | None) -> Solution:
    design, loss, region, ridge = problem.design, problem.loss, problem.region, problem.ridge
    k, d = design.shape
    start = region.project(np.zeros((k, d)))
    if loss.joint and k == 1:  # a lone class is predicted for free
        return Solution(start)
    if is_builtin(loss, "linear"):
        gradient = design.gradient(np.ones_like(design.Y))
        if ridge.any():
            return Solution(region.project(-gradient / ridge, ridge))
        best = region.lowest(gradient)
        return Solution(best, "solved" if region.bounded or not best.any() else "unbounded")
    round_ = isinstance(region, Everywhere | Ball) and np.ptp(ridge) == 0
    if round_ and design.dense and design.n < d and design.n * k <= 2100:
        reduced, basis = design.in_row_space()
        found = _solve(Problem(reduced, loss, region, ridge[: design.n]), None)
        return replace(found, weights=found.weights @ basis)

    def feasible(weights: Floats) -> bool:
        return bool(np.isfinite(problem.objective(weights, design.scores(weights))))

    if not is_builtin(loss, *SMOOTH[:-1]) and not feasible(start):
        start = region.project(np.full((k, d), 1 / d))
        if not feasible(start):
            return Solution(start, "stopped")
    if not is_builtin(loss, *SMOOTH):
        pieces = pieces_of(loss, design.Y) if k == 1 and affordable(design) else None
        return interior_point(problem, pieces, start) if pieces else newton(problem, start)
    if design.entries < LARGE or not affordable(design) or loss.name == "log_wealth":
        return newton(problem, start)
    stride = min(design.n // (100 * k * d), 64)
    if warm is not None:
        start = region.project(warm)
    elif stride >= 4 and loss.name != "square":
        sample = replace(problem, design=design.sample(stride))
        found = newton(sample, start, rough=True)
        start = found.weights if found.status == "solved" else start
    return newton(problem, start, stride if stride >= 4 else 1)
