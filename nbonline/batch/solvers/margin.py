"""The shortest weights that have no hinge loss, for rows that can be separated."""

from dataclasses import replace

import numpy as np

from nbonline.batch.solvers.hessian import affordable
from nbonline.batch.solvers.newton import newton
from nbonline.batch.solvers.problem import Problem, Solution
from nbonline.batch.solvers.solve import solve
from nbonline.core.arrays import Floats


def widest_margin(problem: Problem, separator: Floats) -> Solution:
    """Given any weights that separate the rows. If "stopped", they are only longer than need be."""
    design = problem.design
    counted = design.scores(separator) != 0  # a row of zeros has no margin

    def with_margin_one(weights: Floats) -> Floats:
        least = (design.Y * design.scores(weights))[counted].min()
        return (
            np.asarray(weights * (1 + 1e-9) / least) if least > 0 else np.full_like(weights, np.inf)
        )

    def shorter(best: Floats, other: Floats) -> Floats:
        return min(best, with_margin_one(other), key=np.linalg.norm)

    best = with_margin_one(separator)
    if design.dense or affordable(design):
        for _ in range(4):  # again after a poor separator, whose ridge left too few digits
            # The multipliers of the margins add up to ‖u‖², so this ridge gives none of them up.
            square = np.vdot(best, best)
            found = solve(
                replace(problem, ridge=problem.ridge + 0.5 * design.weight.min() / square)
            )
            best = shorter(best, found.weights)
            if found.status == "solved" or np.vdot(best, best) > square / 2:
                break
        return Solution(best, found.status)
    # Smoothed this widely, hinge loss is a squared hinge, which tends to the same direction.
    weights, budget = np.zeros_like(best), design.budget()
    typical = design.squares().sum() / design.n
    for a in typical * 0.1 ** np.arange(1, 7):
        ridged = replace(problem, ridge=problem.ridge + a)
        weights = newton(ridged, weights, width=1.0, rough=True, budget=budget).weights
        best = shorter(best, weights)
    return Solution(best, "stopped")
