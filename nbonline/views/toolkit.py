"""The widgets that follow a run. Any number of them, anywhere on the page, move together."""

from collections.abc import Sequence
from typing import Any

from traitlets import Bool, List, Unicode, observe

from nbonline.core.panel import Panel
from nbonline.views import kernel
from nbonline.views.figure import Picture, draw
from nbonline.views.player import Player, Steering
from nbonline.views.plots import still
from nbonline.views.runs import RunLike
from nbonline.views.style import colour, short
from nbonline.views.widget import Framed
from nbonline.views.wire import pack

INSPECTED_FEATURES = 8
STEERED = Steering.class_trait_names()


class Following(Framed):
    """A widget that the run's player refreshes for as long as it is open."""

    def __init__(self, run: RunLike, **traits: Any) -> None:
        self.run, self.player, self.version = run, Player.of(run), -1
        super().__init__(**traits)
        try:
            self.refresh()
        except BaseException:
            self.close()
            raise
        self.player.followers.append(self)

    def refresh(self) -> None:
        self.version = self.player.version
        self._send_frame(self._content())

    def close(self) -> None:
        if self in self.player.followers:
            self.player.followers.remove(self)
        super().close()

    def _content(self) -> dict[str, Any]:
        raise NotImplementedError

    def _catch_up(self) -> None:
        if self.version != self.player.version:
            self.player.wake()

    def _outdate(self) -> None:
        self.version = -1
        if self in self.player.followers:
            self.player.wake()


class Chart(Following):
    """Some of a run's panels, by name, as a widget. `names` can be changed or linked.

    >>> import nbonline as nb
    >>> run = nb.Run({"gd": nb.GD()})
    >>> chart = Chart(run, "regret")
    >>> _ = run.stream(nb.datasets.sparse_target(), rows=50)
    >>> [int(panel.series[0].x[-1]) for panel in chart.panels]
    [50]
    """

    _kind = Unicode("plots").tag(sync=True)
    names: Any = List(Unicode(), default_value=None, allow_none=True).tag(sync=True)

    def __init__(
        self, run: RunLike, names: str | Sequence[str] | None = None, picker: bool = False
    ) -> None:
        self._picker = picker
        names = [names] if isinstance(names, str) else names
        super().__init__(run, names=None if names is None else list(names))

    @property
    def panels(self) -> list[Panel]:
        """What the chart shows, at the scrubber's row and with any ghosts."""
        return self._panels(live=False)

    def figure(self) -> Picture:
        """The same panels as a matplotlib figure, whose `savefig` writes PNG, SVG or PDF."""
        return draw(self.panels)

    def _panels(self, live: bool) -> list[Panel]:
        if self.names == []:
            return []
        view = self.player.row, live, self.player.ghosts()
        try:
            return list(self.run.panels(self.names, *view).values())
        except ValueError:
            if self not in self.player.followers:
                raise
        # An open chart must not fail another cell, whose replay may take a panel's learner away.
        panels: list[Panel] = []
        for name in self.names or self.run.shown:
            try:
                panels += self.run.panels([name], *view).values()
            except ValueError as error:
                panels.append(Panel(name, note=str(error), axes=False))
        return panels

    def _content(self) -> dict[str, Any]:
        content = pack(self._panels(live=self.player.playing))
        if self._picker:
            content["chosen"] = list(self.run.shown if self.names is None else self.names)
            offered = self.run.panel_names
            others = [name.partition(":")[0] for name in content["chosen"] if name not in offered]
            content["choices"] = list(dict.fromkeys([*offered, *others]))
        return content

    @observe("names")
    def _renamed(self, _: object) -> None:
        self._outdate()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return super()._repr_mimebundle_(**options) if kernel.attended() else still(self)


class Controls(Following, Steering):
    """Play, step, speed, the scrubber, and each learner's rate and what-if, as a widget.

    Its traits can be set, observed or linked to other widgets: `playing`; `speed` (rows a second,
    "auto" or "max"); `at` (an earlier row to show, or None); `what_if` (rates by learner's name).

    >>> import nbonline as nb
    >>> run = nb.Run({"gd": nb.GD()})
    >>> _ = run.stream(nb.datasets.sparse_target(), rows=50)
    >>> Controls(run).step()
    >>> run.t
    51
    """

    _kind = Unicode("controls").tag(sync=True)

    def __init__(self, run: RunLike) -> None:
        player = Player.of(run)
        super().__init__(run, **{name: getattr(player, name) for name in STEERED})
        self.observe(self._mirror, STEERED)
        player.observe(self._mirror, STEERED)

    def step(self) -> None:
        """Pause, and go on by one row. In a notebook, that waits for the present cell to end."""
        self.player.step()

    def close(self) -> None:
        if self in self.player.followers:
            self.player.unobserve(self._mirror, STEERED)
        super().close()

    def _mirror(self, change: Any) -> None:
        # The value now rather than `change.new`, as the player may have answered it with another.
        other = self.player if change.owner is self else self
        setattr(other, change.name, getattr(change.owner, change.name))

    def _content(self) -> dict[str, Any]:
        run, busy = self.run, self.player.in_cell
        learners = [
            {
                "name": name,
                "colour": colour(slot),
                "rate": _plain(run[name].rate),
                "auto": learner.rate is None,
            }
            for slot, (name, learner) in enumerate(run.learners.items())
            if hasattr(learner, "rate")
        ]
        deaf = busy and not kernel.can_listen()
        return {"t": run.t, "total": run.total, "busy": busy, "deaf": deaf, "learners": learners}

    def _hear(self, _: object, content: dict[str, Any], buffers: object) -> None:
        match content.get("do"):
            case "step":
                self.player.step()
            case "stop":
                self.player.stop()
            case "rate":
                self.player.set_rate(content["name"], content["rate"])
        super()._hear(_, content, buffers)


def _plain(rate: float | None) -> float | None:
    """A rate that JSON can carry."""
    return float(rate) if rate is not None and 0 < rate < float("inf") else None


class Inspector(Following):
    """The step at the scrubber's row, for each learner: x, prediction, label, loss and weights.

    >>> import nbonline as nb
    >>> run = nb.Run({"gd": nb.GD()})
    >>> _ = run.stream(nb.datasets.sparse_target(), rows=50)
    >>> Inspector(run).frame["steps"][0]["heading"]
    'gd, row 50'
    """

    _kind = Unicode("inspector").tag(sync=True)
    expanded = Bool(True).tag(sync=True)

    def __init__(self, run: RunLike, expanded: bool = True) -> None:
        super().__init__(run, expanded=expanded)

    def _content(self) -> dict[str, Any]:
        row = self.player.row or self.run.t
        names = self.run.learners if self.expanded and row else ()
        return {"steps": [self._table(name, row) for name in names]}

    def _table(self, name: str, row: int) -> dict[str, Any]:
        table = {"heading": f"{name}, row {row:,}", "facts": "", "rows": [], "note": ""}
        try:
            step = self.run[name].inspect(row)
        except ValueError as error:  # The row was not kept, or the learner had stopped by then.
            return table | {"note": str(error)}
        facts = {"predicted": step.prediction, "label": step.label, "loss": step.loss}
        moves = {key: step.after[key] - step.before.get(key, 0.0) for key in step.after}
        features = list(moves or step.x)
        if len(features) > INSPECTED_FEATURES:
            table["note"] = f"The {INSPECTED_FEATURES} of {len(features):,} that moved most."
            features.sort(key=lambda key: -abs(moves.get(key, 0.0)))
        columns = {"x": step.x, "before": step.before, "after": step.after, "change": moves}
        rows = [
            [str(key), *(_text(column.get(key)) for column in columns.values())]
            for key in features[:INSPECTED_FEATURES]
        ]
        return table | {
            "facts": ", ".join(f"{k} {_text(v)}" for k, v in facts.items() if v is not None),
            "rows": [["feature", *columns], *rows],
        }

    @observe("expanded")
    def _toggled(self, _: object) -> None:
        self._outdate()


def _text(value: object) -> str:
    return short(value) if isinstance(value, float) else "" if value is None else str(value)
