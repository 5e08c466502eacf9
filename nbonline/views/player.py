"""Plays a run for the widgets that follow it, inside a cell or between cells.

Widget callbacks can come on any thread and at any moment, so they only leave a wish here. The main
thread grants it between two chunks.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from traitlets import Bool, Dict, Enum, Float, HasTraits, Int, Unicode, Union, observe

from nbonline.views import kernel
from nbonline.views.pace import FrameBudget, Pace
from nbonline.views.progress import Audience, Strides, rows_ahead
from nbonline.views.runs import RunLike

# At "auto" speed: a cell's first stream, and the whole run in the explorer.
CELL_SECONDS, EXPLORER_SECONDS = 2.0, 12.0
VIEW_WAIT_SECONDS = 3.0
# Playing between cells stops when no view has answered for this long, as when the page is closed.
DESERTED_SECONDS = 15.0
REST_SECONDS = 0.004


class Stopped(BaseException):
    """Ends a cell that asks for more rows after Stop was pressed."""


class Follower(Protocol):
    version: int

    @property
    def silence(self) -> float: ...
    @property
    def seen(self) -> bool: ...
    @property
    def ready(self) -> bool: ...
    def refresh(self) -> None: ...


class Steering(HasTraits):
    """What a person can set. The player and each set of controls keep these equal."""

    playing = Bool(False).tag(sync=True)
    speed: Any = Union([Enum(["auto", "max"]), Float(min=1e-3, max=1e12)], default_value="auto")
    speed.tag(sync=True)
    at: Any = Int(None, allow_none=True, min=0).tag(sync=True)
    what_if: Any = Dict(Float(), key_trait=Unicode()).tag(sync=True)
    message = Unicode().tag(sync=True)


class Player(Steering, Audience):
    """The one place where a run's widgets meet. It lives among the run's watchers."""

    def __init__(self, run: RunLike) -> None:
        super().__init__()
        self.run = run
        self.followers: list[Follower] = []
        self.version = 0
        """Goes up whenever the followers have something new to show."""
        self.in_cell = self.stopped = False
        self._wishes: deque[Callable[[], object]] = deque()
        self._ghosts: dict[tuple[str, float], Any] = {}
        self._strides, self._budget = Strides(run), FrameBudget()
        self._pace = Pace(None, EXPLORER_SECONDS)
        self._seconds = CELL_SECONDS
        self._steps = 0
        self._awake = False

    @classmethod
    def of(cls, run: RunLike) -> "Player":
        for watcher in run.watchers:
            if isinstance(watcher, cls):
                return watcher
        run.watchers.append(player := cls(run))
        return player

    @property
    def row(self) -> int | None:
        """The earlier row on show, or None for the present."""
        return None if self.at is None or self.at >= self.run.t else max(int(self.at), 1)

    def ghosts(self) -> dict[str, Any]:
        """The what-if tracks, each replayed once for as long as the run stands still."""
        asked = [(name, rate) for name, rate in self.what_if.items() if self.run.t]
        self._ghosts = {
            key: self._ghosts[key] if key in self._ghosts else self.run.what_if(*key)
            for key in asked
        }
        return {name: track for (name, _), track in self._ghosts.items()}

    # Wishes

    def step(self) -> None:
        self.playing = False
        self._wish(lambda: setattr(self, "_steps", self._steps + 1))

    def stop(self) -> None:
        self.stopped, self.playing = self.in_cell, False

    def set_rate(self, name: str, rate: float | None) -> None:
        self._wish(lambda: setattr(self.run.learners[name], "rate", rate))

    def _wish(self, wish: Callable[[], object]) -> None:
        self._wishes.append(wish)
        self.wake()

    @observe("playing", "at", "what_if")
    def _steered(self, change: Any) -> None:
        if change.name == "playing" and change.new:
            self._wishes.append(self._start)
        self.version += 1
        self.wake()

    def _start(self) -> None:
        self.message = ""
        if self.in_cell:
            self.at = None
            return
        self._pace = Pace(self.run.total, EXPLORER_SECONDS)
        if self.row is None and self.run.t == self.run.total:
            self.at = 1

    # Inside a cell

    def __call__(self) -> None:
        self._ghosts = {}
        self.version += 1
        if not self.in_cell:
            self.playing, self.at = False, None
        self.what_if = {k: rate for k, rate in self.what_if.items() if k in self.run.learners}
        if self.followers and not self.in_cell:
            if kernel.attended():
                kernel.listen()
                self._show(hurried=True)
            self.wake()

    @contextmanager
    def cell(self, speed: float | str = "auto", paused: bool = False) -> Iterator[None]:
        """Within this block the run's streams are paced, and obey the controls."""
        self.speed, self.at, self.what_if, self.message = speed, None, {}, ""
        self.in_cell, self.stopped, self._seconds = True, False, CELL_SECONDS
        self._budget = FrameBudget()
        self.playing = not (paused and kernel.can_listen())
        try:
            yield
        finally:
            self.in_cell, self.playing, self._steps = False, False, 0
            self.speed = "auto"
            self()

    def await_view(self, follower: Follower) -> None:
        """Most data is learned in less time than a page takes to show a widget."""
        deadline = time.perf_counter() + VIEW_WAIT_SECONDS
        while not follower.seen and self.speed != "max" and time.perf_counter() < deadline:
            kernel.listen()
            time.sleep(REST_SECONDS)

    def take_over(self, rows: int | None) -> bool:
        if not self.in_cell:
            return False
        self._pace = Pace(rows_ahead(self.run, rows), self._seconds)
        # However often a cell calls stream(), its pacing adds up to a few seconds.
        self._seconds = max(self._seconds / 2, 1e-9)
        start, end = self.run.t, math.inf if rows is None else self.run.t + rows
        while self.run.t < end and not self.stopped:
            kernel.listen()
            due = self._rows_due()
            if due and not self._learn(min(due, end - self.run.t)):
                break
            self._show(hurried=self._behind(due))
            if not due:
                time.sleep(REST_SECONDS)
        if self.stopped and self.run.t == start:
            raise Stopped
        return True

    # Between cells

    def wake(self) -> None:
        if not self._awake and not self.in_cell:
            self._awake = True
            if not kernel.later(self._tick):
                self._tick()

    def _tick(self) -> None:
        try:
            due = self._rows_due()
            if due and not self._learn(due):
                self.playing = False
            version = self.version
            self._show(hurried=self._behind(due), now=not self.playing)
        except Exception as error:  # No cell is there to show a traceback.
            version = self.version
            self.playing, self.what_if, self.message = False, {}, str(error)
        finally:
            self._awake = False
        if self.playing and self._deserted():
            self.playing = False
        if self.playing or self._steps or self._wishes or version != self.version:
            self._awake = kernel.later(self._tick, REST_SECONDS * (self.speed != "max"))

    def _deserted(self) -> bool:
        return all(follower.silence > DESERTED_SECONDS for follower in self.followers)

    # Either way

    def _rows_due(self) -> float:
        while self._wishes:
            self._wishes.popleft()()
            self.version += 1
        speed = self.speed if self.playing else 0
        if speed == "auto" and self.in_cell and not any(f.seen for f in self.followers):
            speed = "max"
        due = self._pace.due(speed)
        if self._steps:
            self._steps -= 1
            return 1
        return due

    def _behind(self, due: float) -> bool:
        return self.playing and due > self._strides.rows

    def _learn(self, rows: float) -> int:
        """Go on by up to `rows`: through the past if the scrubber is there, else through data."""
        if (row := self.row) is not None and not (self.in_cell and self.playing):
            moved = int(min(rows, self.run.t - row))
            self.at = row + moved if row + moved < self.run.t else None
        else:
            if row is None:
                self.at = None
            moved = self._strides.take(rows)
            self._ghosts, self.message = {}, ""
        self._pace.spend(moved)
        self.version += 1
        return moved

    def _show(self, hurried: bool, now: bool = False) -> None:
        if not (now or self._budget.allows(hurried)):
            return
        started = time.perf_counter()
        waiting = [f for f in self.followers if f.version != self.version and f.seen and f.ready]
        for follower in waiting:
            follower.refresh()
        if waiting:
            self._budget.charge(started, hurried)
