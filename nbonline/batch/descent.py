"""Run an optimiser on an objective: count passes, stop in time, and keep the record."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Literal

import numpy as np

from nbonline.batch.checks import require_count
from nbonline.batch.objective import Objective
from nbonline.batch.optimisers import Optimiser, Stuck
from nbonline.core.arrays import Floats

Status = Literal["running", "converged", "out of passes", "stopped early", "unstable", "stuck"]

PATH_LIMIT = 100
"""The most weights for which every iterate is kept."""


@dataclass(frozen=True, repr=False)
class Descent:
    """What an optimiser did. The arrays have an entry for the start, and one for each step.

    >>> from nbonline.batch import Newton, ravine
    >>> found = minimise(ravine(), Newton())
    >>> found.steps, found.values.round(6).tolist()
    (1, [110.0, 0.0])
    """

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
    steps: int | None = None,
    patience: int | None = None,
    restarts: int = 1,
    tolerance: float = 1e-8,
    seed: int | np.random.Generator = 0,
    until: Callable[[Floats, float], bool] | None = None,
    watch: Callable[[Descent], None] | None = None,
) -> Descent:
    """Step until the gradient has shrunk by `tolerance` and is level, or a limit is reached.

    `patience` also stops after that many steps with no new least held-out loss, and `until` once it
    is true of the weights and the value. Of several `restarts`, the best is returned. `watch`
    is shown the descent so far, ten times a second.

    >>> from nbonline.batch import GradientDescent, ravine
    >>> minimise(ravine(), GradientDescent(rate=0.05), passes=10)
    <Descent: out of passes after 10 steps and 10 passes, at 12.16.>
    >>> minimise(ravine(), GradientDescent(rate=0.2)).message
    'The value blew up at step 13. Lower the rate.'
    """
    require_count("restarts", restarts)
    if not isinstance(objective, Objective):
        raise TypeError("Give an Objective, such as Objective.of(function, start).")
    if not isinstance(optimiser, Optimiser):
        raise TypeError(f"Give an optimiser, such as ConjugateGradient(), not {optimiser!r}.")
    if restarts > 1 and not callable(objective.start):
        raise ValueError(
            "Restarts need a random start, as in start=lambda rng: rng.normal(size=2)."
        )
    rng, tries = np.random.default_rng(seed), []
    for _ in range(restarts):
        log = Log(passes, patience, watch, steps)
        with np.errstate(all="ignore"):
            tries.append(
                _descend(objective, optimiser, objective.first(rng), log, tolerance, until)
            )
    tries.sort(key=lambda d: d.value if d.held_out is None else d.held_out[d.best])
    return replace(tries[0], restarts=tuple(tries[1:]))


class Log:
    """A descent in the making, which knows when its passes or its patience have run out."""

    def __init__(
        self,
        budget: int,
        patience: int | None,
        watch: Callable[[Descent], None] | None = None,
        steps: int | None = None,
    ) -> None:
        require_count("passes", budget)
        require_count("patience", 1 if patience is None else patience)
        require_count("steps", 1 if steps is None else steps)
        self.budget, self.patience, self.watch, self.steps = budget, patience, watch, steps
        self._entries: list[tuple[float, float, float]] = []
        self._path: list[Floats] = []
        self._best, self._shown = 0, perf_counter()

    def add(self, passes: float, weights: Floats, value: float, held_out: float | None) -> Status:
        """Record a step, and say whether to go on."""
        if self.patience and held_out is None:
            raise ValueError("Early stopping needs a held-out loss. Hold some rows out.")
        step, self._validated = len(self._entries), held_out is not None
        self._entries.append((passes, value, value if held_out is None else held_out))
        if weights.size <= PATH_LIMIT:
            self._path.append(weights)
        if not step or self._entries[step][2] <= self._entries[self._best][2]:
            self._best, self._weights = step, weights
        if self.watch and perf_counter() > self._shown + 0.1:
            self.watch(self.descent("running"))
            self._shown = perf_counter()
        if self.patience and step - self._best >= self.patience and passes > 1:
            return "stopped early"
        return "out of passes" if passes >= self.budget or step == self.steps else "running"

    def descent(self, status: Status, message: str = "") -> Descent:
        passes, values, scores = np.array(self._entries).T
        held_out = scores if self._validated else None
        path = np.array(self._path) if self._path else None
        return Descent(passes, values, held_out, path, self._best, self._weights, status, message)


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
    log: Log,
    tolerance: float,
    until: Callable[[Floats, float], bool] | None,
) -> Descent:
    meter = _Meter(objective)
    value, gradient = meter.evaluate(weights)
    if gradient.shape != weights.shape:
        raise ValueError(f"The gradient has shape {gradient.shape}; the weights, {weights.shape}.")
    if not np.isfinite(value + gradient.sum()):
        raise ValueError("The value or the gradient is not finite at the start. Start elsewhere.")
    steepest = np.abs(gradient).max()
    flat, ceiling = tolerance * steepest, 1e11 * (abs(value) + steepest)
    rounding = 1e-14 * abs(value)

    def level(share: float) -> bool:
        """Whether doubling a weight would change the value by no more than this share of it.

        After a very steep start, a gradient may have shrunk and yet be far from level.
        """
        change = np.abs(gradient * np.maximum(np.abs(weights), 1)).max()
        return bool(change <= share * max(abs(value), 1) + rounding)

    iterates = optimiser.iterates(replace(objective, evaluate=meter.evaluate), weights)
    step = 0
    while True:
        held_out = objective.held_out(weights) if objective.held_out else None
        # The pass that scores an iterate serves the next step, and no step is free.
        status = log.add(max(meter.passes - 1, step), weights, value, held_out)
        shrunk = np.abs(gradient).max() <= flat
        if (shrunk and level(tolerance**0.5)) or (until and until(weights, value)):
            return log.descent("converged")
        if status != "running":
            return log.descent(status)
        try:
            weights, step = next(iterates), step + 1
        except Stuck as reason:
            return log.descent("stuck", str(reason))
        except StopIteration:
            if level(1e-4) and (not step or np.abs(gradient).max() <= 1e-4 * steepest):
                return log.descent("converged")  # rounding hides any further fall
            return log.descent("stuck", _NO_DESCENT)
        value, gradient = meter.evaluate(weights)
        if not (value <= ceiling and np.isfinite(value + gradient.sum())):
            remedy = "Lower the rate." if hasattr(optimiser, "rate") else "Has it a minimum?"
            return log.descent("unstable", f"The value blew up at step {step}. {remedy}")


_NO_DESCENT = (
    "No step goes lower, though the gradient is not zero: "
    "the function has a kink here or no minimum, its gradient is wrong, or its weights need "
    "to be brought to like sizes."
)
