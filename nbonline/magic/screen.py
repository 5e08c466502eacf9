"""What a `%%online` cell shows: the dashboard while it streams, then a picture and the summary."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from IPython.display import display
from numba.core import event

from nbonline.run import Run
from nbonline.views import kernel
from nbonline.views.dashboard import Dashboard
from nbonline.views.player import Player, Stopped
from nbonline.views.plots import Slot

COMPILING = "Compiling the loops. They are kept on disk if there is room."


class Screen(event.Listener):
    """The output of one execution of a cell, as a context manager."""

    def __init__(
        self, run: Run, names: Sequence[str] | None, speed: float | str, paused: bool
    ) -> None:
        self.run, self.names = run, names
        self.dashboard: Dashboard | None = None
        self._speed, self._paused = speed, paused
        self._slot, self._stack = Slot(), ExitStack()
        self._player = Player.of(run)
        self._streamed = False
        self._first_row = run.t

    def __enter__(self) -> "Screen":
        if kernel.attended():
            self._stack.enter_context(event.install_listener("numba:compile", self))
        return self

    def stream(self, data: Any = None, rows: int | None = None, new: bool = False) -> None:
        __tracebackhide__ = True
        if data is not None:
            self.run.attach(data, new)
        if rows != 0 and not self._streamed:
            if kernel.attended():
                self._stack.enter_context(self._player.cell(self._speed, self._paused))
                self._player.await_view(self._open().chart)
            else:
                self.run.panels(self.names)  # A misspelt name should fail before the work.
            self._streamed = True
        self.run.stream(rows=rows, new=new and data is None)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        __tracebackhide__ = True
        failed = kind not in (None, Stopped)
        self._stack.close()
        self._player.message = ""
        if self._streamed and (self.run.t > self._first_row or not failed):
            self._leave_picture()
        elif not failed:
            self._open()
        elif self._slot.used:
            self._slot.show({"text/plain": ""}, raw=True)
        if self._streamed and self.dashboard is not None and not kernel.can_listen():
            self.dashboard.close()  # We would never hear that it has left the page.
        return kind is Stopped

    def _open(self) -> Dashboard:
        self.dashboard = Dashboard(self.run, self.names)
        self._slot.show(self.dashboard)
        return self.dashboard

    def _leave_picture(self) -> None:
        names = self.names if self.dashboard is None else self.dashboard.chart.names
        self._slot.show(self.run.plot(names))
        display(self.run.summary())

    def on_start(self, _: object) -> None:
        """Numba has begun to compile, which can take seconds."""
        if self.dashboard is not None:
            self._player.message = COMPILING
        elif not self._slot.used:
            self._slot.show({"text/plain": COMPILING}, raw=True)

    def on_end(self, _: object) -> None:
        """The note stays until the next row is learned, as one compilation follows another."""
