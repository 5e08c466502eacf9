"""Damped Newton steps, for smooth losses and, through smoothing, for any convex one."""

from dataclasses import dataclass

import numpy as np

from nbonline.batch.solvers.derivatives import Derivatives
from nbonline.batch.solvers.hessian import Hessian, affordable
from nbonline.batch.solvers.problem import Problem, Solution
from nbonline.batch.solvers.regions import Everywhere
from nbonline.core.arrays import Floats


@dataclass(frozen=True)
class Point:
    weights: Floats
    scores: Floats
    slopes: Floats
    objective: float


def smoothed(problem: Problem, start: Floats) -> Solution:
    """Solve ever narrower smoothings of a loss, until the true objective stops moving."""
    design, budget = problem.design, problem.design.budget()
    scores = design.scores(start)
    width = float(np.abs(design.Y - scores).mean() or np.abs(scores).mean() or 1.0)
    best, lowest, previous, calm = start, problem.objective(start, scores), np.inf, 0
    for _ in range(24):
        found = newton(problem, start, width=width, budget=budget)
        if found.status == "unbounded":
            return found
        objective = problem.objective(found.weights, design.scores(found.weights))
        if objective < lowest:
            best, lowest = found.weights, objective
        still = abs(previous - objective) <= problem.negligible(objective) + problem.rounding
        calm = calm + 1 if still else 0
        if design.passes > budget:
            break
        if calm == 2:
            return Solution(best, found.status)
        start, previous, width = found.weights, objective, width / 5
    return Solution(best, "stopped")


def newton(
    problem: Problem,
    w: Floats,
    *,
    width: float = 0.0,
    cold: Floats | None = None,
    stride: int = 1,
    rough: bool = False,
    budget: int | None = None,
) -> Solution:
    """Solve from a member of the region, with the loss smoothed to `width`.

    `cold` replaces a start that proves worse than predicting zero. The Hessian comes from one row
    in `stride` for as long as that converges quickly. A `rough` answer is only good enough to start
    from. `budget` is the count of passes at which to give up.
    """
    design, region, Y = problem.design, problem.region, problem.design.Y
    rule, exact, budget = (
        Derivatives(problem.loss, width),
        affordable(design),
        budget or design.budget(),
    )
    constant = problem.loss.name == "square" and not width
    squares = np.zeros(w.shape[1] * (stride > 1))
    z, slopes, gradient = rule.sweep(design, np.zeros_like(Y), w, squares)
    here = Point(w, z, slopes, problem.objective(w, z))
    if cold is not None and not here.objective <= problem.loss_of_zero:
        return newton(problem, cold, stride=stride)
    if stride > 1:
        sampled = design.sample(stride)[0].squares()
        # On rare or heavy-tailed columns a sample would misjudge the steps, and what is left.
        stride = stride if np.allclose(sampled, squares, 0.7 if rough else 0.2, 0) else 1
    first = hessian = Hessian(design, rule.curvature(z, Y, slopes), problem.ridge, stride)
    before, solved = np.inf, False
    for turn in range(200):
        if problem.runs_away(here.scores, here.slopes):
            return Solution(w, "unbounded")
        g = gradient + problem.ridge * w
        stale = (turn > 0 or not exact) and not (constant and hessian.stride == 1)
        if not stale or (exact and design.large):
            step = region.step(hessian, g, w)
            gain = -float(np.vdot(g, step))
            stale = stale and gain > 0.05 * before
        if stale:
            stride = stride if rough or before > 0.1 * abs(here.objective) else 1
            ridge = problem.ridge if exact or region.bounded else _damped(problem, g, w)
            hessian = Hessian(design, rule.curvature(here.scores, Y, here.slopes), ridge, stride)
            step = region.step(hessian, g, w)
            gain = -float(np.vdot(g, step))
        enough = problem.negligible(here.objective) * (1e6 if rough else 1)
        enough += 0.0 if exact else 1e-2 * problem.rounding
        # A sampled Hessian shrinks the gain by a steady factor, which foretells what a step leaves.
        left = gain * gain / before if hessian.stride > 1 and turn > 0 else gain
        if solved := left <= enough and gain <= 1e3 * enough:
            solved = gain >= -1e3 * enough - problem.rounding  # a step uphill proves nothing
            w = w + step if exact and gain > 0 and not width else w
            break
        if design.passes > budget:
            break
        change, slopes, gradient = rule.sweep(design, here.scores, step)
        length, here = _search(problem, rule, here, step, change, slopes, gain)
        if length == np.inf:
            return Solution(here.weights, "unbounded")
        if length == 0:  # rounding hides any further fall
            solved = gain <= 1e3 * enough + problem.rounding
            break
        w, before = here.weights, gain
        gradient = gradient if length == 1 else design.gradient(here.slopes)
        if hessian.stride > 1 and np.vdot(step, rise := gradient + problem.ridge * w - g) > 0:
            hessian.secants.append((length * step, rise))
    return Solution(problem.shortened(w, first), "solved" if solved else "stopped")


def _damped(problem: Problem, gradient: Floats, weights: Floats) -> Floats:
    """A ridge that keeps a step about as short as the weights, so that few steps are wasted."""
    sizes = problem.design.sizes
    reach = max(np.linalg.norm(weights * sizes), 10 * np.abs(problem.design.Y).max()) or 1.0
    return np.asarray(problem.ridge + sizes**2 * np.linalg.norm(gradient / sizes) / reach)


def _search(
    problem: Problem,
    rule: Derivatives,
    start: Point,
    step: Floats,
    change: Floats,
    slopes: Floats,
    gain: float,
) -> tuple[float, Point]:
    """How far to go along a step, and the point there. `slopes` are those at length one."""
    design, free = problem.design, isinstance(problem.region, Everywhere)
    length, low, high, low_slope, high_slope, lowest = 1.0, 0.0, np.inf, -gain, np.inf, start
    for turn in range(80):
        w, z = start.weights + length * step, start.scores + length * change
        there = Point(w, z, rule.slopes(z, design.Y) if turn else slopes, problem.objective(w, z))
        slope = design.total(there.slopes * change) + float(np.vdot(problem.ridge * w, step))
        if not np.isfinite(there.objective + slope):
            high, high_slope = length, np.inf
        elif slope > 0:
            # Past the minimum. A smoothed loss has no values, so trust a slope that is nearly zero.
            lower = there.objective < start.objective or (turn == 0 and slope < 1e-3 * gain)
            if slope < 0.25 * gain and lower:
                return length, there
            high, high_slope = length, slope
        elif slope > -0.25 * gain or (length == 1 and not free):
            return length, there
        else:
            low, low_slope, lowest = length, slope, there
        if high == np.inf:
            length *= 2
        else:
            share = min(max(low_slope / (low_slope - high_slope), 0.1), 0.9)
            length = low + (0.5 if turn % 3 == 2 else share) * (high - low)
    return (np.inf if high == np.inf else low), lowest
