"""A lab: controls for the settings of a function, above the panels that it gives."""

import functools
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ParamSpec, Protocol

import ipywidgets

from nbonline.core.panel import Panel
from nbonline.views import kernel
from nbonline.views.figure import Picture
from nbonline.views.plots import Plots, still

Settings = ParamSpec("Settings")


class Control(Protocol):
    def widget(self, value: Any) -> Any:
        """The control, stretched if need be to hold `value`."""


@dataclass(frozen=True)
class Whole:
    """A slider over whole numbers.

    >>> Whole(1, 9).widget(12).max
    12
    """

    low: int
    high: int

    def widget(self, value: int) -> Any:
        return ipywidgets.IntSlider(value, min(self.low, value), max(self.high, value))


@dataclass(frozen=True)
class Number:
    """A slider over a range.

    >>> Number(0, 1).widget(0.5).step
    0.01
    """

    low: float
    high: float
    log: bool = False

    def widget(self, value: float) -> Any:
        low, high = min(self.low, value), max(self.high, value)
        if self.log and low > 0:
            ends = {"min": math.log10(low), "max": math.log10(high)}
            return ipywidgets.FloatLogSlider(value, step=0.05, readout_format=".3g", **ends)
        step = 10.0 ** math.floor(math.log10((high - low) / 50))
        return ipywidgets.FloatSlider(value, min=low, max=high, step=step, readout_format=".3g")


class Choice:
    """One of a few values: a menu of words, or a slider that stops at each number.

    >>> Choice("tanh", "relu").widget("relu").options
    ('tanh', 'relu')
    """

    def __init__(self, *values: Any) -> None:
        self.values = values

    def widget(self, value: Any) -> Any:
        values = list(dict.fromkeys([*self.values, value]))
        if not all(isinstance(v, int | float) for v in values):
            return ipywidgets.Dropdown(options=values, value=value)
        options = [(f"{v:g}", v) for v in sorted(values)]
        return ipywidgets.SelectionSlider(options=options, value=value)


class Lab(ipywidgets.VBox):
    """Redraws as a control moves. Its output also holds a picture, for readers with no kernel.

    >>> Lab(lambda n: [Panel(f"{n} things")], {"n": Whole(1, 9)}, {"n": 3}).panels()[0].title
    '3 things'
    """

    def __init__(
        self,
        function: Callable[..., list[Panel]],
        controls: dict[str, Control],
        settings: dict[str, Any],
    ) -> None:
        self._function, self.settings = function, dict(settings)
        self.plots = Plots(function(**settings))
        self.controls = {name: control.widget(settings[name]) for name, control in controls.items()}
        for name, widget in self.controls.items():
            widget.description = name
            widget.observe(functools.partial(self._moved, name), "value")
        row = ipywidgets.HBox(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([row, self.plots])

    def panels(self) -> list[Panel]:
        """What it shows now."""
        return self.plots.panels

    def plot(self) -> Picture:
        """The same as a matplotlib figure."""
        return self.plots.figure()

    def _moved(self, name: str, change: Any) -> None:
        self.settings[name] = change.new
        try:
            self.plots.update(self._function(**self.settings))
        except ValueError as error:  # a callback's traceback would go to a log that nobody reads
            self.plots.update([Panel("These settings do not work", note=str(error), axes=False)])

    def __repr__(self) -> str:
        return f"<nbonline lab: {self._function.__name__}>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, metadata = still(self.plots)
        live = super()._repr_mimebundle_(**options) if kernel.attended() else {}
        return data | live | {"text/plain": repr(self)}, metadata


def lab(
    **controls: Control,
) -> Callable[[Callable[Settings, list[Panel]]], Callable[Settings, Lab]]:
    """Turn a function that gives panels into one that gives a `Lab`, with these controls.

    >>> @lab(n=Whole(1, 9))
    ... def count(n=3):
    ...     return [Panel(f"{n} things")]
    >>> shown = count()
    >>> shown.controls["n"].value = 5
    >>> shown.panels()[0].title
    '5 things'
    """

    def decorate(function: Callable[Settings, list[Panel]]) -> Callable[Settings, Lab]:
        @functools.wraps(function)
        def opened(*args: Settings.args, **kwargs: Settings.kwargs) -> Lab:
            settings = inspect.signature(function).bind(*args, **kwargs)
            settings.apply_defaults()
            return Lab(function, controls, settings.arguments)

        return opened

    return decorate
