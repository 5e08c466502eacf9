"""The toolkit's widgets, put together."""

from collections.abc import Sequence
from typing import Any

import ipywidgets

from nbonline.views import kernel
from nbonline.views.figure import Picture
from nbonline.views.plots import still
from nbonline.views.runs import RunLike
from nbonline.views.toolkit import Chart, Controls, Inspector


class Dashboard(ipywidgets.VBox):
    """A run's explorer: its `controls`, a `chart` of the panels named, and an `inspector`.

    >>> import nbonline as nb
    >>> dashboard = Dashboard(nb.Run({"gd": nb.GD()}), ["regret", "weights"])
    >>> dashboard.chart.names
    ['regret', 'weights']
    """

    def __init__(self, run: RunLike, names: str | Sequence[str] | None = None) -> None:
        self.chart = Chart(run, names, picker=True)
        self.controls = Controls(run)
        self.inspector = Inspector(run, expanded=False)
        super().__init__([self.controls, self.chart, self.inspector])

    def __repr__(self) -> str:
        return "<nbonline Dashboard>"

    def figure(self) -> Picture:
        """What the chart shows, as a matplotlib figure."""
        return self.chart.figure()

    def close(self) -> None:
        if self.comm is not None:
            for part in (*self.children, self.layout):
                part.close()
        super().close()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return super()._repr_mimebundle_(**options) if kernel.attended() else still(self)
