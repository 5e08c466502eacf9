"""Live plots of any panels, and the picture that takes their place when a cell ends."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from IPython.display import DisplayHandle
from traitlets import Unicode

from nbonline.core.panel import Panel
from nbonline.views import kernel
from nbonline.views.figure import Picture, draw
from nbonline.views.widget import Framed
from nbonline.views.wire import pack


class Plots(Framed):
    """A widget that shows a list of panels, with hover values, zoom and log axes.

    >>> plots = Plots([Panel("Before")])
    >>> plots.update([Panel("After")])
    >>> plots.figure().axes[0].get_title(loc="left")
    'After'
    >>> plots.close()
    """

    _kind = Unicode("plots").tag(sync=True)

    def __init__(self, panels: Iterable[Panel] = ()) -> None:
        super().__init__()
        self.panels = list(panels)
        self._held = True
        self._catch_up()

    def update(self, panels: Iterable[Panel]) -> None:
        """Show other panels. Call it as often as you like: the browser gets the latest."""
        self.panels, self._held = list(panels), True
        kernel.listen()
        if self.ready:
            self._catch_up()

    def figure(self) -> Picture:
        """The same panels as a matplotlib figure."""
        return draw(self.panels)

    def _catch_up(self) -> None:
        if self._held:
            self._held = False
            self._send_frame(pack(self.panels))

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return super()._repr_mimebundle_(**options) if kernel.attended() else still(self)


def still(widget: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """A widget's output where nobody is there to use it, so that a saved notebook has a picture."""
    png, metadata = widget.figure()._repr_png_()
    return {"image/png": png, "text/plain": repr(widget)}, {"image/png": metadata}


class Slot:
    """One place in a cell's output, which shows one thing after another."""

    def __init__(self) -> None:
        self._handle: Any = DisplayHandle()
        self.used = False

    def show(self, thing: object, raw: bool = False) -> None:
        (self._handle.update if self.used else self._handle.display)(thing, raw=raw)
        self.used = True


@contextmanager
def live(panels: Iterable[Panel] = ()) -> Iterator[Plots]:
    """Show plots while a block runs, then leave their picture. In a script nothing is shown.

    >>> with live() as plots:
    ...     for step in range(3):
    ...         plots.update([Panel(f"Step {step}")])
    """
    plots, slot = Plots(panels), Slot()
    if kernel.attended():
        slot.show(plots)
    try:
        yield plots
    finally:
        if kernel.present():
            slot.show(plots.figure())
        plots.retire()
