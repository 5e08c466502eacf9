"""Run an optimiser on an objective: count passes, stop in time, and keep the record."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Literal

import numpy as np

from nbonline.batch.objective import Objective
from nbonline.batch.optimisers import Optimiser, Stuck
from nbonline.core.arrays import Floats

Status = Literal["converged", "out of passes", "stopped early", "unstable", "stuck"]

PATH_LIMIT = 100
"""The most weights for which every iterate is kept."""


@dataclass(frozen=True, repr=False)
class Descent:
    """What an optimiser did. The arrays have an entry for the start, and one for each step."""

    passes: Floats
    """Spent to get there."""
    values: Floats
    held_out: Floats | None
    path: Floats | None
    """The iterates; None with more than `PATH_LIMIT` weights."""
    best: int
    """The step with the least held-out loss or, if there is none, the least value."""
    weights: Floats
    """At that step."""
    status: Status
    message: str = ""
    """The cause and the remedy, if it is unstable or stuck."""
    restarts: tuple["Descent", ...] = ()
    """The tries that this one beat."""

    @property
    def steps(self) -> int:
        return len(self.values) - 1

    @property
    def value(self) -> float:
        """At `weights`."""
        return float(self.values[self.best])

    def __repr__(self) -> str:
        spent = f"{self.steps:,} steps and {self.passes[-1]:,.0f} passes"
        return (
            f"<Descent: {self.status} after {spent}, at {self.value:.4g}. {self.message}".strip()
            + ">"
        )


def minimise(
    objective: Objective,
    optimiser: Optimiser,
    passes: int = 1000,
    *,
    patience: int | None = None,
    restarts: int = 1,
    tolerance: float = 1e-8,
    seed: int | np.random.Generator = 0,
    until: Callable[[Floats, float], bool] | None = None,
) -> Descent:
    """Step until the gradient has shrunk by `tolerance`, or `passes` are spent.

    `patience` also stops after that many steps with no new least held-out loss, and `until` once it
    is true of the weights and the value. Of several `restarts`, the best is returned.

    >>> from nbonline.batch import GradientDescent, ravine
    >>> minimise(ravine(), GradientDescent(rate=0.05), passes=10)
    <Descent: out of passes after 10 steps and 10 passes, at 12.16.>
    >>> minimise(ravine(), GradientDescent(rate=0.2)).message
    'The value blew up at step 13. Lower the rate.'
    """
    counts = {
        "passes": passes,
        "restarts": restarts,
        "patience": 1 if patience is None else patience,
    }
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < 1:
            raise ValueError(f"{name} must be a whole number above zero, not {count!r}.")
    if not isinstance(optimiser, Optimiser):
        raise TypeError(f"Give an optimiser, such as ConjugateGradient(), not {optimiser!r}.")
    if restarts > 1 and not callable(objective.start):
        raise ValueError(
            "Restarts need a random start, as in start=lambda rng: rng.normal(size=2)."
        )
    if patience and not objective.held_out:
        raise ValueError("Early stopping needs a held-out loss. Hold some rows out.")
    rng = np.random.default_rng(seed)
    with np.errstate(all="ignore"):
        tries = [
            _descend(objective, optimiser, objective.first(rng), passes, patience, tolerance, until)
            for _ in range(restarts)
        ]
    tries.sort(key=lambda d: d.value if d.held_out is None else d.held_out[d.best])
    return replace(tries[0], restarts=tuple(tries[1:]))


class _Meter:
    """An objective that counts its passes, and gives the latest again for free."""

    def __init__(self, objective: Objective):
        self.objective, self.passes = objective, 0
        self._at: bytes | None = None

    def evaluate(self, weights: Floats) -> tuple[float, Floats]:
        if (key := weights.tobytes()) != self._at:
            value, gradient = self.objective.evaluate(weights)
            self._latest = float(value), np.array(gradient, float)
            self._at, self.passes = key, self.passes + 1
        return self._latest


def _descend(
    objective: Objective,
    optimiser: Optimiser,
    weights: Floats,
    budget: int,
    patience: int | None,
    tolerance: float,
    until: Callable[[Floats, float], bool] | None,
) -> Descent:
    meter = _Meter(objective)
    value, gradient = meter.evaluate(weights)
    if gradient.shape != weights.shape:
        raise ValueError(f"The gradient has shape {gradient.shape}; the weights, {weights.shape}.")
    if not np.isfinite(value + gradient.sum()):
        raise ValueError("The value or the gradient is not finite at the start. Start elsewhere.")
    flat = tolerance * np.abs(gradient).max()
    ceiling = 1e11 * (abs(value) + np.abs(gradient).max())
    iterates = optimiser.iterates(replace(objective, evaluate=meter.evaluate), weights)
    passes, values, held_out, path = [], [], [], []
    best, best_weights, message = 0, weights, ""
    status: Status | None = None
    while status is None:
        passes.append(meter.passes - 1)  # the pass that scores an iterate serves the next step
        values.append(value)
        held_out.append(objective.held_out(weights) if objective.held_out else value)
        if len(weights) <= PATH_LIMIT:
            path.append(weights)
        if held_out[-1] <= held_out[best]:
            best, best_weights = len(values) - 1, weights
        if np.abs(gradient).max() <= flat or (until and until(weights, value)):
            status = "converged"
        elif patience and len(values) - 1 - best >= patience:
            status = "stopped early"
        elif max(passes[-1], len(values) - 1) >= budget:
            status = "out of passes"
        else:
            try:
                weights = next(iterates)
            except StopIteration:
                status = "converged"
                if np.abs(gradient).max() > 1e4 * flat and tolerance:
                    status, message = "stuck", _NO_DESCENT
            except Stuck as reason:
                status, message = "stuck", str(reason)
            else:
                value, gradient = meter.evaluate(weights)
                if not (value <= ceiling and np.isfinite(value + gradient.sum())):
                    remedy = (
                        "Lower the rate." if hasattr(optimiser, "rate") else "Is there a minimum?"
                    )
                    status, message = (
                        "unstable",
                        f"The value blew up at step {len(values)}. {remedy}",
                    )
    return Descent(
        np.array(passes, float),
        np.array(values),
        np.array(held_out) if objective.held_out else None,
        np.array(path) if path else None,
        best,
        best_weights,
        status,
        message,
    )


_NO_DESCENT = (
    "No step goes lower, though the gradient is not zero: "
    "the function has a kink here, or its gradient is wrong."
)
