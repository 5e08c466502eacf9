"""A plot described as data, so that the live and the still renderer draw the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from nbonline.core.arrays import Floats

Style = Literal["line", "dashed", "dotted", "ghost", "points", "stacked", "level", "band", "bars"]


@dataclass(frozen=True)
class Series:
    """One curve or set of points. NaN lifts the pen; x need not be sorted.

    A "stacked" series is an area on top of the stacked series before it, which shares its x. A
    "band" is the area from `low` to y, and "bars" rise from zero. A "level" has one y, drawn as a
    marker at the right-hand edge. A series with an empty label has no legend entry.

    >>> import numpy as np
    >>> t = np.arange(1.0, 4.0)
    >>> Series("bound", t, 2 * np.sqrt(t), "dashed", scales=False).style
    'dashed'
    """

    label: str
    x: Floats
    y: Floats
    style: Style = "line"
    colour: int = 0
    """A slot in the palette; -1 is neutral grey."""
    scales: bool = True
    """False lets the series leave the plot rather than stretch its axes, as a loose bound would."""
    low: Floats | None = None
    """The lower edge of a band."""
    width: float = 1.0
    """Thickness of the line, or size of the points, as a multiple of the usual."""


@dataclass(frozen=True)
class Image:
    """A grid of values behind the series; `values[0]` is the bottom row, and NaN is clear.

    Each value fills a cell, but for "contours", whose outer values lie on the extent's edges.
    """

    values: Floats
    extent: tuple[float, float, float, float]
    """Left, right, bottom, top."""
    style: Literal["signed", "magnitude", "contours", "classes"] = "signed"
    """Colours centred on zero, colours from low to high, contour bands, or palette slots."""


@dataclass(frozen=True)
class Text:
    """Words at a point of the plot. With no y, they head a vertical line at x."""

    text: str
    x: float
    y: float | None = None


@dataclass(frozen=True)
class Panel:
    """One plot.

    >>> import numpy as np
    >>> t = np.arange(1.0, 4.0)
    >>> Panel("Square root", [Series("√t", t, np.sqrt(t))]).xlabel
    'rows'
    """

    title: str
    series: Sequence[Series] = ()
    xlabel: str = "rows"
    ylabel: str = ""
    image: Image | None = None
    texts: Sequence[Text] = ()
    note: str = ""
    """A caption: what the comparator is, why a bound is withdrawn, what was left out."""
    xlog: bool = False
    ylog: bool = False
    over_time: bool = True
    """Whether x counts rows, so that the panel zooms and scrubs along with the others."""
    xticks: Sequence[tuple[float, str]] = ()
    """Names for places on the x axis, such as dates, in place of numbers."""
    yticks: Sequence[tuple[float, str]] = ()
    axes: bool = True
    """False for a diagram."""
    xlim: tuple[float, float] | None = None
    """The ends of the x axis; by default it fits the image, or else the series."""
    ylim: tuple[float, float] | None = None
    equal: bool = False
    """Whether a unit is as long on both axes, so that a circle looks round."""
