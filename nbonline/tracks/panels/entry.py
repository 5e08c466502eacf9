"""One track as the panels see it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.panel import Series, Style
from nbonline.core.rows import Rows
from nbonline.learners.evidence import State, Task
from nbonline.tracks.standing import Past, Standing
from nbonline.tracks.track import Track


@dataclass(frozen=True)
class Entry:
    name: str
    track: Track
    colour: int
    at: int | None
    """The row that the scrubber stands at."""
    live: bool
    ghost: bool = False
    """Whether it is a what-if."""
    shadow: "Entry | None" = None
    """Its what-if, for a panel of its own."""
    columns: tuple[str, ...] = ()
    """The columns whose weights were asked for, in place of the largest."""

    @property
    def task(self) -> Task:
        return self.track.begun.view.task

    @property
    def t(self) -> int:
        return self.track.t if self.at is None else min(self.at, self.track.t)

    @property
    def rate(self) -> Any:
        return getattr(self.track.begun.view.learner, "rate", None)

    @cached_property
    def past(self) -> Past:
        """Needs no comparator."""
        return Past.of(self.track.begun, self.live).until(self.t)

    @cached_property
    def losses(self) -> Past:
        return Past.detailed(self.track.begun, self.live).until(self.t)

    @cached_property
    def standing(self) -> Standing:
        standing = self.track.standing(self.live)
        return standing if self.at is None else standing.until(self.at)

    @property
    def state(self) -> State:
        record = self.track.begun
        then = self.track.record_at(self.t) if self.t <= record.history.kept else record
        return then.following(self.task.schema).state

    def scored(self, last: int | None = None) -> Iterator[tuple[Rows, Floats]]:
        """The kept rows so far, or the `last` of them, with their scores."""
        stop = min(self.t, self.track.begun.history.kept)
        return self.track.begun.scored(0 if last is None else max(stop - last, 0), stop)

    def series(self, x: Any, y: Floats, style: Style = "line") -> Series:
        label = f"{self.name} at rate {wording(self.rate)}" if self.ghost else self.name
        x = np.asarray(x, float)
        return Series(label, x, y, "ghost" if self.ghost else style, self.colour, not self.ghost)

    def index_ticks(self) -> list[tuple[float, str]]:
        record = self.track.begun
        if self.task.schema.index is None or record.history.kept < record.t:
            return []
        ticks = []
        for t in np.unique(np.ceil(np.array([1, 3, 5]) / 6 * record.t).astype(int)).tolist():
            _, chunk = next(record.history.between(t - 1, t))
            if chunk.index is not None:
                value = chunk.index[0]
                is_date = isinstance(value, np.datetime64)
                ticks.append((t, str(np.datetime_as_string(value, "auto") if is_date else value)))
        return ticks


def wording(rate: Any) -> str:
    return "tuned" if rate is None else "scheduled" if callable(rate) else f"{rate:.3g}"
