"""Race batch optimisers against each other and against online updates, on an axis of passes."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from nbonline.batch import Descent, Objective, Optimiser, minimise, pictures
from nbonline.batch.descent import Log
from nbonline.core.losses import Loss
from nbonline.core.panel import Image, Panel
from nbonline.labs.lab import Lab, Whole
from nbonline.labs.split import Split
from nbonline.learners.base import Learner
from nbonline.streams import Stream
from nbonline.views.figure import Picture, draw
from nbonline.views.plots import live


class Race(Mapping[str, Descent]):
    """Each method's `Descent`, by name. It prints as a table."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.descents: dict[str, Descent] = {}
        self._landscape: Image | None = None

    def __getitem__(self, name: str) -> Descent:
        return self.descents[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.descents)

    def __len__(self) -> int:
        return len(self.descents)

    def panels(self, passes: float = math.inf) -> list[Panel]:
        """The objective, any held-out loss and, with two weights, the paths; up to `passes`."""
        panels = [pictures.progress(self, upto=passes)]
        if self.objective.held_out:
            panels.append(pictures.validation(self, passes))
        elif len(self) > 1 and not panels[0].ylog:
            panels.append(pictures.excess(self, passes))
        if self._landscape:
            panels.append(pictures.paths(self, self._landscape, passes))
        return panels

    def plot(self) -> Picture:
        """The panels as a matplotlib figure."""
        return draw(self.panels())

    def show(self) -> Lab:
        """The panels under a slider that replays the race."""
        last = math.ceil(max(descent.passes[-1] for descent in self.values()))
        return Lab(self.panels, {"passes": Whole(0, last)}, {"passes": last})

    def _finish(self) -> None:
        flat = {name: d for name, d in self.items() if d.weights.size == 2}
        if flat and len(self.objective.first()) == 2:
            self._landscape = pictures.landscape(self.objective, flat)

    def _table(self) -> tuple[list[list[str]], list[str]]:
        validated = bool(self.objective.held_out)
        rows = [["", "passes", "least value", *["least held out", "at pass"] * validated, "ended"]]
        for name, d in self.items():
            # What is left of a value beyond twelve decimals is rounding.
            value = d.values.min() * (abs(d.values.min()) > 1e-12 * min(abs(d.values[0]), 1)) + 0.0
            rows.append([name, f"{d.passes[-1]:,.0f}", _figure(value), d.status])
            if d.held_out is not None:
                rows[-1][3:3] = _figure(d.held_out[d.best]), f"{d.passes[d.best]:,.4g}"
        return rows, [f"{name}: {d.message}" for name, d in self.items() if d.message]

    def __repr__(self) -> str:
        rows, notes = self._table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, *notes])


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def optimise(
    problem: Objective | Stream,
    methods: Mapping[str, Optimiser | Learner],
    passes: int = 100,
    *,
    model: Any = None,
    loss: str | Loss | None = None,
    hold_out: float = 0.0,
    patience: int | None = None,
    restarts: int = 1,
    seed: int = 0,
) -> Race:
    """Give each method the same number of passes. In a notebook the race plays live.

    On a stream the objective is the mean `loss` of a linear predictor, or of the network `model`,
    and online learners may race too. `hold_out` is the share of rows kept for validation.

    >>> from nbonline.batch import ConjugateGradient, Newton, ravine
    >>> optimise(ravine(), {"newton": Newton(), "cg": ConjugateGradient()})["cg"].steps
    2
    """
    if not isinstance(methods, Mapping) or not methods:
        raise TypeError('Name the methods, as in {"cg": ConjugateGradient()}.')
    split = None
    if isinstance(problem, Stream):
        split = Split.of(problem, model, loss, hold_out, seed)
        problem = split.objective()
    elif not isinstance(problem, Objective):
        raise TypeError("Give a Stream or an Objective, such as Objective.of(function, start).")
    elif model or loss or hold_out or any(isinstance(m, Learner) for m in methods.values()):
        raise ValueError("model=, loss=, hold_out= and online learners need a Stream of rows.")
    race = Race(problem)
    with live() as plots, np.errstate(all="ignore"):

        def watch(name: str, descent: Descent) -> None:
            race.descents[name] = descent
            plots.update(race.panels())

        for name, method in methods.items():
            shown = partial(watch, name)
            if isinstance(method, Learner) and split:
                shown(split.descend(method, Log(passes, patience, shown)))
            else:
                options: Any = {"patience": patience, "restarts": restarts, "seed": seed}
                shown(minimise(problem, method, passes, watch=shown, **options))  # type: ignore[arg-type]
        race._finish()
        plots.update(race.panels())
    return race
