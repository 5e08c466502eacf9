"""An interior-point method for losses made of straight pieces, such as hinge and absolute loss.

Each row pays a height t ≥ slope·z + intercept for all of its pieces. Eliminating the heights from
Mehrotra's predictor-corrector step leaves a quadratic in the weights, which the region minimises.
"""

import numpy as np

from nbonline.batch.solvers.hessian import Hessian
from nbonline.batch.solvers.problem import Problem, Solution
from nbonline.core.arrays import Floats
from nbonline.core.losses import Loss

Pieces = tuple[Floats, Floats]
"""Slopes and intercepts, (pieces, rows)."""


def pieces_of(loss: Loss, Y: Floats) -> Pieces | None:
    """The tangents of a loss far to the left, far to the right and at the label, if that is all.

    Convexity makes this a proof between the outer two: a convex function that touches its tangents
    where they cross is equal to them.
    """
    reach = 4 * (np.abs(Y).max() + np.abs(loss.parameters).max()) or 1.0
    points = [Y - reach, Y, Y + reach]
    slopes = np.hstack([loss.slopes(z, Y) for z in points]).T
    intercepts = np.array([loss.values(z, Y) for z in points]) - slopes * np.hstack(points).T
    turns = np.diff(slopes, axis=0)
    corners = np.where(turns > 0, -np.diff(intercepts, axis=0) / turns, Y.T)
    for z in (*corners, *(Y.T + np.array([[-1e6], [1e6]]) * reach)):
        error = loss.values(z[:, None], Y) - (slopes * z + intercepts).max(axis=0)
        if not (np.abs(error) <= 1e-12 * (np.abs(z) + reach) * np.abs(slopes).max()).all():
            return None
    if not (slopes[2] > slopes[0]).all():
        return None
    needed = ((turns > 0).all(axis=0) & (corners[1] > corners[0] + 1e-14 * reach)).any()
    return (slopes, intercepts) if needed else (slopes[::2].copy(), intercepts[::2].copy())


def interior_point(problem: Problem, pieces: Pieces, w: Floats) -> Solution:
    """Solve from a member of the region."""
    design, (A, B) = problem.design, pieces
    z = design.scores(w)
    heights = A * z.T + B
    slack = heights.max(axis=0) - heights
    slack += slack.mean() or 1.0
    scale = slack.mean() / np.abs(A).mean()
    dual = np.full(A.shape, 1 / len(A))
    first, solved = None, False
    floor = 0.0 if problem.ridge.any() else problem.rounding
    for _ in range(200):
        slopes = (A * dual).sum(axis=0)
        if problem.runs_away(z, problem.loss.slopes(z, design.Y)):
            return Solution(w, "unbounded")
        gap, objective = design.total((dual * slack).T), problem.objective(w, z)
        if solved := gap <= problem.negligible(objective) + floor:
            break
        ratio = dual / slack
        total = ratio.sum(axis=0)
        centred = A - (ratio * A).sum(axis=0) / total
        # A pull towards zero, fading with the gap, stops scores that cost nothing from drifting.
        pull = min(gap, 1e-3 * abs(objective)) / design.total(z * z + scale**2)
        hessian = Hessian(design, (ratio * centred**2).sum(axis=0)[:, None] + pull, problem.ridge)
        first = first or hessian
        wanted = -dual
        for corrector in (False, True):
            g = design.gradient((slopes + (centred * wanted).sum(axis=0))[:, None] + pull * z)
            try:
                step = problem.region.step(hessian, g + problem.ridge * w, w)
            except np.linalg.LinAlgError:  # the scores are lost in the labels' rounding
                return Solution(w, "stopped")
            change = design.scores(step)
            slack_step = wanted.sum(axis=0) / total - centred * change.T
            dual_step = wanted - ratio * slack_step
            length = 1 / max(-(slack_step / slack).min(), -(dual_step / dual).min(), 0.99)
            if not corrector:
                after = (dual + length * dual_step) * (slack + length * slack_step)
                share = max(design.total(after.T) / gap, 1e-2) ** 3
                target = share * gap / (len(A) * design.weight.sum())
                wanted = (target - length * dual_step * slack_step) / slack - dual
        length *= 0.99
        if not np.isfinite(step).all():
            break
        w, z = w + length * step, z + length * change
        slack, dual = slack + length * slack_step, dual + length * dual_step
    return Solution(problem.shortened(w, first) if first else w, "solved" if solved else "stopped")
