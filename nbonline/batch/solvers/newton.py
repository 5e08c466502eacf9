"""Damped Newton steps, for smooth losses and, through smoothing, for any convex one."""

from dataclasses import dataclass, replace

import numpy as np

from nbonline.batch.solvers.hessian import Hessian, affordable
from nbonline.batch.solvers.problem import Problem, Solution, is_builtin
from nbonline.batch.solvers.regions import Everywhere
from nbonline.core.arrays import Floats
from nbonline.core.losses import Loss

SMOOTH = ("square", "logistic", "tanh", "softmax", "log_wealth")


@dataclass(frozen=True)
class Derivatives:
    """Of a loss in its scores; with a width, of its average over scores within that distance."""

    loss: Loss
    width: float = 0.0

    def slopes(self, z: Floats, Y: Floats) -> Floats:
        if not self.width:
            return self.loss.slopes(z, Y)
        low, high = z - self.width, z + self.width
        chord = (self.loss.values(high, Y) - self.loss.values(low, Y))[:, None] / (high - low)
        # The chord loses digits as it narrows, but convexity pins it between the end slopes.
        chord = np.clip(chord, self.loss.slopes(low, Y), self.loss.slopes(high, Y))
        return np.where(np.isfinite(chord), chord, self.loss.slopes(z, Y))

    def curvature(self, z: Floats, Y: Floats, slopes: Floats) -> Floats:
        """Never quite zero, so that only directions which change no score are flat."""
        if self.width:
            rise = self.loss.slopes(z + self.width, Y) - self.loss.slopes(z - self.width, Y)
            h = np.where(rise > 0, np.nan_to_num(rise, posinf=0.0), 0.0) / (2 * self.width)
            reach = max(np.abs(z).mean(), self.width)
            return np.asarray(h + (1e-4 * np.abs(slopes).mean() or 1e-12) / reach)
        if self.loss.name == "square":
            return np.ones_like(z)
        if self.loss.name == "log_wealth":
            return slopes**2
        p = slopes + Y
        if self.loss.joint:
            p = np.maximum(p, 1e-13)
            return np.asarray(p / p.sum(axis=1, keepdims=True))
        return np.maximum(1 - p * p if self.loss.name == "tanh" else p * (1 - p), 1e-13)


def newton(problem: Problem, start: Floats, stride: int = 1, rough: bool = False) -> Solution:
    """Solve from a member of the region. A `stride` lets the Hessian come from a sample of rows."""
    if is_builtin(problem.loss, *SMOOTH) or problem.loss.joint:
        return _descend(problem, Derivatives(problem.loss), start, stride, rough)
    design = problem.design
    scores = design.scores(start)
    width = float(np.abs(design.Y - scores).mean() or np.abs(scores).mean() or 1.0)
    best, lowest, previous, calm = start, problem.objective(start, scores), np.inf, 0
    for _ in range(24 if affordable(design) else 6):
        found = _descend(problem, Derivatives(problem.loss, width), start, 1, rough)
        if found.status == "unbounded":
            return found
        objective = problem.objective(found.weights, design.scores(found.weights))
        if objective < lowest:
            best, lowest = found.weights, objective
        calm = calm + 1 if abs(previous - objective) <= problem.negligible(objective) else 0
        if calm == 2:
            return Solution(best, found.status)
        start, previous, width = found.weights, objective, width / 5
    return Solution(best, "stopped")


def _descend(problem: Problem, rule: Derivatives, w: Floats, stride: int, rough: bool) -> Solution:
    design, region, Y = problem.design, problem.region, problem.design.Y
    exact = affordable(design)
    z, slopes, gradient = _sweep(problem, rule, np.zeros_like(Y), w)
    objective = problem.objective(w, z)
    first = hessian = Hessian(design, rule.curvature(z, Y, slopes), problem.ridge, stride)
    gain, fresh, solved = np.inf, True, False
    for _ in range(200 if exact else 10 if rule.width else 40):
        if problem.runs_away(z, slopes):
            return Solution(w, "unbounded")
        g = gradient + problem.ridge * w
        step = region.step(hessian, g, w)
        before, gain = gain, -float(np.vdot(g, step))
        enough = problem.negligible(objective) * (1e6 if rough else 1)
        # An old Hessian is kept for as long as it converges quickly.
        if not fresh and not (exact and gain < 0.05 * before and design.entries > 2000):
            stride = 1 if gain < 0.1 * objective and not rough else stride
            if rule.loss.name != "square" or rule.width or hessian.stride > stride:
                hessian = Hessian(design, rule.curvature(z, Y, slopes), problem.ridge, stride)
                step = region.step(hessian, g, w) if exact else step
                gain = -float(np.vdot(g, step))
        if solved := gain <= enough:
            # Where the Hessian is exact and smooth, this last step doubles the digits for free.
            w = w + step if exact and gain > 0 and not rule.width else w
            break
        change, slopes, gradient = _sweep(problem, rule, z, step)
        length, objective = _search(problem, rule, w, step, z, change, slopes, gain, objective)
        if length == np.inf:
            return Solution(w, "unbounded")
        w, z, fresh = w + length * step, z + length * change, False
        if length != 1:
            slopes = rule.slopes(z, Y)
            gradient = design.gradient(slopes)
        if length == 0:  # rounding hides any further fall
            solved = gain <= 1e3 * enough
            break
        if not exact:
            hessian, fresh = replace(hessian, curvature=rule.curvature(z, Y, slopes)), True
    return Solution(problem.shortened(w, first) if exact else w, "solved" if solved else "stopped")


def _sweep(
    problem: Problem, rule: Derivatives, z: Floats, step: Floats
) -> tuple[Floats, Floats, Floats]:
    """The change in the scores after a step, and the slopes and gradient there, in one pass."""
    design = problem.design
    change, slopes, gradient = np.empty_like(z), np.empty_like(z), np.zeros_like(step)
    for X, rows in design:
        change[rows] = X @ step.T
        slopes[rows] = rule.slopes(z[rows] + change[rows], design.Y[rows])
        gradient += (slopes[rows] * design.weight[rows]).T @ X
    return change, slopes, gradient


def _search(
    problem: Problem,
    rule: Derivatives,
    w: Floats,
    step: Floats,
    z: Floats,
    change: Floats,
    slopes: Floats,
    gain: float,
    objective: float,
) -> tuple[float, float]:
    """How far to go along a step, and the objective there. `slopes` are those at length one."""
    design, free = problem.design, isinstance(problem.region, Everywhere)
    length, low, high, low_slope, high_slope = 1.0, 0.0, np.inf, -gain, np.inf
    lowest = objective
    for turn in range(80):
        there, scores = w + length * step, z + length * change
        slopes = rule.slopes(scores, design.Y) if turn else slopes
        value = problem.objective(there, scores)
        slope = design.total(slopes * change) + float(np.vdot(problem.ridge * there, step))
        if not np.isfinite(value + slope):
            high, high_slope = length, np.inf
        elif slope > 0:
            if slope < 0.25 * gain and (value < objective or slope < 1e-3 * gain * (length == 1)):
                return length, value
            high, high_slope = length, slope
        elif slope > -0.25 * gain or (length == 1 and not free):
            return length, value
        else:
            low, low_slope, lowest = length, slope, value
        if high == np.inf:
            length *= 2
        else:
            share = min(max(low_slope / (low_slope - high_slope), 0.1), 0.9)
            length = low + (0.5 if turn % 3 == 2 else share) * (high - low)
    return (np.inf if high == np.inf else low), lowest
