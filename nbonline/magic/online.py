"""The magic itself: it reads its line, finds the run, and hands the rest on."""

import argparse
import keyword
import math
import re
from typing import Any

from IPython.core import magic_arguments
from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_cell_magic, magics_class, output_can_be_silenced
from IPython.display import display

from nbonline.learners import as_learner
from nbonline.learners.foreign import why_no_learner
from nbonline.magic import body
from nbonline.magic.history import History
from nbonline.magic.screen import Screen
from nbonline.run import Run
from nbonline.views.dashboard import Dashboard


def _speed(text: str) -> float | str:
    if text in ("auto", "max"):
        return text
    try:
        speed = float(text)
    except ValueError:
        speed = math.nan
    if not 1e-3 <= speed <= 1e12:
        raise argparse.ArgumentTypeError(f"{text!r} is not auto, max or a number of rows a second")
    return speed


@magics_class
class OnlineMagics(Magics):
    shell: Any

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._cell: str | None = None
        self._histories: dict[str, History] = {}
        self._screens: dict[str, Screen] = {}
        self._dashboards: dict[str | None, list[Dashboard]] = {}
        self._begun: set[str] = set()

    def note_cell(self, info: Any) -> None:
        """A cell is about to run, and its old output is gone: so are the dashboards in it."""
        self._cell, self._begun = info.cell_id, set()
        if self._cell is not None:
            for dashboard in self._dashboards.pop(self._cell, []):
                dashboard.close()

    @magic_arguments.magic_arguments()
    @magic_arguments.argument("name", nargs="?", default="run", help="the run's variable (run)")
    @magic_arguments.argument(
        "--show", nargs="+", metavar="PANEL", help="the panels to draw, from NAME.panel_names"
    )
    @magic_arguments.argument(
        "--continue",
        dest="go_on",
        action="store_true",
        help="when the cell is run again, go on from where the run stands instead of replaying",
    )
    @magic_arguments.argument(
        "--speed", type=_speed, default="auto", help="rows a second, max, or auto (2 s or so)"
    )
    @magic_arguments.argument("--paused", action="store_true", help="wait for Resume or Step")
    @output_can_be_silenced
    @line_cell_magic
    def online(self, line: str, cell: str | None = None) -> Any:
        """Stream data through online learners, and watch divergence, regret and weights move.

        The body of the cell is ordinary Python, in which nbonline's names need no import. A learner
        that is assigned to a name joins the run, and `stream(data=None, rows=None)` feeds it::

            %%online race
            gd = GD()
            eg = EGPM(radius=3)
            stream(datasets.sparse_target(d=100, k=3), rows=200)

        A later cell goes on, and `stream()` takes all the rest. Running a cell again replays it::

            %%online race --show regret recent
            stream(rows=800)

        On a line of its own, `%online race` opens the explorer: play, step, scrub and ask what-if.
        """
        __tracebackhide__ = True
        options = magic_arguments.parse_argstring(self.online, line)
        # Spaces and commas part the panels, but not the columns in weights[price, day].
        names = options.show and re.findall(
            r"[^\s,[]+(?:\[.*?\](?![^\s,]))?", " ".join(options.show)
        )
        if cell is None:
            return self._explore(options, names)
        source, filename = body.prepare(self.shell, cell)
        history = self._history(options.name, create=True)
        # A loop may call the magic many times from one cell: only the first call replays.
        go_on = options.go_on or options.name in self._begun
        self._begun.add(options.name)
        if note := history.begin(self._cell, self.shell.user_ns, go_on):
            print(note)
        self.shell.push({body.HOOKS: self}, interactive=False)
        screen = self._screens[options.name] = Screen(
            history.run, names, options.speed, options.paused
        )
        try:
            with screen:
                return body.execute(self.shell, options.name, source, filename)
        except (ValueError, TypeError, FileNotFoundError) as error:
            body.shorten_refusal(error)
            raise
        finally:
            self._screens.pop(options.name, None)
            history.end()
            if screen.dashboard is not None:
                self._dashboards.setdefault(self._cell, []).append(screen.dashboard)

    def _explore(self, options: argparse.Namespace, names: list[str] | None) -> None:
        dashboard = Dashboard(self._history(options.name).run, names)
        dashboard.controls.speed = options.speed
        self._dashboards.setdefault(self._cell, []).append(dashboard)
        display(dashboard)

    def _history(self, name: str, create: bool = False) -> History:
        namespace = self.shell.user_ns
        if not name.isidentifier() or keyword.iskeyword(name):
            raise UsageError(f"A run's name becomes a variable, which {name!r} cannot be.")
        if name not in namespace:
            if not create:
                raise UsageError(f"There is no run named {name}. Start one with %%online {name}.")
            namespace[name] = Run()
        run = namespace[name]
        if not isinstance(run, Run):
            raise UsageError(
                f"{name} is already a variable, of type {type(run).__name__}. "
                f"Give the run another name, as in %%online {name}2."
            )
        known = next((h for h in self._histories.values() if h.run is run), None)
        self._histories[name] = known or History(run)
        return self._histories[name]

    # A rewritten body calls these two.

    def stream(
        self,
        name: str,
        /,
        data: Any = None,
        rows: int | None = None,
        new: bool = False,
        **other: Any,
    ) -> None:
        __tracebackhide__ = True
        if other:
            given = ", ".join(f"{option}=..." for option in other)
            raise TypeError(
                f"stream takes data, rows= and new=. Try stream(Stream(data, {given}))."
            )
        # A function that the cell defined may be called after the cell has ended.
        (self._screens.get(name) or self._history(name).run).stream(data, rows, new)

    def offer(self, name: str, variable: str, value: object) -> None:
        __tracebackhide__ = True
        history = self._histories[name]
        run = history.run
        if variable == name and value is not run:
            self.shell.user_ns[name] = run
            raise UsageError(
                f"{name} is the run's own name. Call a learner something else, and assign a run, "
                f"such as {name} = nb.load(path), in a plain cell before this one."
            )
        if (learner := as_learner(value)) is None and (reason := why_no_learner(value)):
            print(f"{variable} does not join the run. {reason}")
        # `best = gd` is another name for a learner, not another learner.
        present = (*history.variables.values(), *run.learners.values())
        if learner is not None and not any(value is other for other in present):
            history.join(variable, value, learner)
