"""Draws panels as a matplotlib figure: the picture that a saved notebook keeps."""

import io
import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import PIL.Image
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from nbonline.core.panel import Image, Panel, Series
from nbonline.views.style import GREY, arranged, colour, shading, short, span

INK, FAINT = "#24292f", "#636a73"
# Names come from users' data: dollar signs in them are not mathematics.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
DASHES = {"dashed": (0, (4, 2.5)), "dotted": (0, (1, 2))}
PANEL_WIDTH, PANEL_HEIGHT, LINE_HEIGHT = 3.7, 2.85, 0.15  # inches
LETTERS_PER_INCH = 14
LEGEND_ENTRIES = 16
SCREEN_DPI = 130


class Picture(Figure):
    """A figure that a notebook shows by itself, whether or not pyplot was ever imported."""

    def __repr__(self) -> str:
        return "<nbonline picture>"

    def raster(self, dpi: float) -> PIL.Image.Image:
        # savefig would draw everything twice, once only to lay it out.
        canvas, usual = FigureCanvasAgg(self), self.dpi
        self.set_dpi(dpi)
        try:
            canvas.draw()
            return PIL.Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        finally:
            self.set_dpi(usual)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        file, image = io.BytesIO(), self.raster(SCREEN_DPI)
        # A palette makes the notebook a third of the size, but would discolour shaded areas.
        if not any(axes.collections for axes in self.axes):
            image = image.quantize(256, PIL.Image.Quantize.MAXCOVERAGE)
        image.save(file, "png")
        return file.getvalue(), {"width": round(self.get_figwidth() * 96)}


def draw(panels: Iterable[Panel], columns: int | None = None) -> Picture:
    """Draw panels side by side. `savefig` on the result writes PNG, SVG or PDF.

    >>> t = np.arange(1.0, 9.0)
    >>> figure = draw([Panel("Square root", [Series("√t", t, np.sqrt(t))])])
    >>> figure.axes[0].get_title(loc="left")
    'Square root'
    """
    panels = list(panels) or [Panel("Nothing to draw yet", axes=False)]
    columns = columns or (2 if len(panels) == 4 else min(len(panels), 3))
    width = PANEL_WIDTH * (1.3 if columns < 3 else 1)
    figure = Picture(layout="constrained", facecolor="white")
    figure.get_layout_engine().set(h_pad=0.08, w_pad=0.08)  # type: ignore[union-attr, call-arg]
    FigureCanvasAgg(figure)
    grid = figure.add_gridspec(math.ceil(len(panels) / columns), columns)
    letters = int(width * LETTERS_PER_INCH)
    lines = [_draw_panel(figure.add_subplot(grid[i]), p, letters) for i, p in enumerate(panels)]
    rows = [max(lines[i : i + columns]) for i in range(0, len(lines), columns)]
    figure.set_size_inches(width * columns, PANEL_HEIGHT * len(rows) + LINE_HEIGHT * sum(rows))
    return figure


def _draw_panel(axes: Axes, panel: Panel, letters: int) -> int:
    """Returns how many lines of legend and note hang below the axes."""
    series = arranged(panel)
    title = textwrap.fill(panel.title, int(letters * 0.72))
    axes.set_title(title, loc="left", size=10, weight="bold", color=INK, **PLAIN)
    _set_scales(axes, panel, series)
    if panel.image is not None and panel.image.values.size:
        _draw_image(axes, panel.image)
    marks = [(s, _draw_series(axes, s)) for s in series if len(s.y)]
    _draw_texts(axes, panel)
    if panel.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color("#c9cdd3")
        axes.grid(color="#eceef1", linewidth=0.8)
        axes.grid(panel.image is None)
        axes.set_axisbelow(True)
        _label_axis(axes.xaxis, panel.xlabel, panel.xticks)
        _label_axis(axes.yaxis, panel.ylabel, panel.yticks)
    else:
        axes.set_axis_off()
    return _draw_caption(axes, panel, marks, letters)


def _set_scales(axes: Axes, panel: Panel, series: list[Series]) -> None:
    scaling = [s for s in series if s.scales]
    xs = [s.x for s in scaling if s.style != "level"]
    xs += [s.x + side * _bar_width(s) for s in scaling if s.style == "bars" for side in (-1, 1)]
    ys = [s.y for s in scaling] + [s.low for s in scaling if s.low is not None]
    placed = [text for text in panel.texts if text.y is not None]
    xs.append(np.array([text.x for text in placed], float))
    ys.append(np.array([text.y for text in placed], float))
    xlim, ylim = panel.xlim, panel.ylim
    if panel.image is not None:
        xlim, ylim = xlim or panel.image.extent[:2], ylim or panel.image.extent[2:]
    if panel.xlog:
        axes.set_xscale("log", nonpositive="mask")
    if panel.ylog:
        axes.set_yscale("log", nonpositive="mask")
    margin = 0.05 if panel.axes else 0.1
    axes.set_xlim(_limits(xlim, xs, panel.xlog, 0 if panel.over_time and panel.axes else margin))
    axes.set_ylim(_limits(ylim, ys, panel.ylog, margin))
    if panel.equal:
        axes.set_aspect("equal")


def _limits(
    given: tuple[float, float] | None, arrays: list[Any], log: bool, margin: float
) -> tuple[float, float]:
    if given is not None and given[0] != given[1] and not (log and min(given) <= 0):
        return given
    low, high = span([*arrays, np.array(given or [], float)], positive=log)
    if math.isnan(low):
        return (1, 10) if log else (0, 1)
    if log:
        low, high = math.log10(low), math.log10(high)
    low, high = np.clip([low, high], *((-250, 250) if log else (-1e300, 1e300)))
    flat = high - low <= 1e-12 * abs(high)
    pad = max(abs(high) / 10, 0.5) if flat else (high - low) * margin
    return (10 ** (low - pad), 10 ** (high + pad)) if log else (low - pad, high + pad)


def _label_axis(axis: Axis, label: str, ticks: Sequence[tuple[float, str]]) -> None:
    axis.set_label_text(label, size=8.5, color=FAINT, **PLAIN)
    axis.set_tick_params(which="both", length=0, labelsize=8, labelcolor=FAINT)
    axis.set_minor_locator(ticker.NullLocator())
    low, high = sorted(axis.get_view_interval())
    if ticks:
        shown = [(at, textwrap.shorten(name, 200)[:24]) for at, name in ticks if low <= at <= high]
        letters = max((len(name) for _, name in shown), default=0)
        room = 46 // (letters + 2) if axis.axis_name == "x" else 20  # type: ignore[attr-defined]
        shown = shown[:: math.ceil(len(shown) / max(room, 1)) or 1]
        axis.set_ticks([at for at, _ in shown], [name for _, name in shown], **PLAIN)
        return
    if axis.get_scale() == "linear" or high < 20 * low:
        axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    # Four digits cannot tell the ticks of a narrow range apart.
    narrow = high - low < 0.01 * abs(high)
    axis.set_major_formatter(lambda value, _: f"{value:.12g}" if narrow else short(value))


def _bar_width(series: Series) -> float:
    gaps = np.diff(np.unique(series.x))
    return 0.8 * series.width * (float(gaps.min()) if gaps.size else 1.0)


def _draw_series(axes: Axes, series: Series) -> Any:
    x, y, ink, width = series.x, series.y, colour(series.colour), series.width
    if series.style == "level":
        edge = axes.get_yaxis_transform()
        seen = bool(min(axes.get_ylim()) <= y[-1] <= max(axes.get_ylim()))
        return axes.plot([1.015], y[-1:], "<", ms=5, color=ink, transform=edge, clip_on=not seen)[0]
    if series.style == "points":
        return axes.plot(x, y, "o", ms=4 * width, mew=0, color=ink, alpha=_opacity(series))[0]
    if series.low is not None and series.style == "bars":
        return axes.bar(x, y - series.low, _bar_width(series), series.low, color=ink, alpha=0.85)
    if series.low is not None:
        opacity = 0.85 if series.style == "stacked" else 0.2
        return axes.fill_between(x, series.low, y, color=ink, alpha=opacity, linewidth=0)
    look: dict[str, Any] = {"ls": DASHES.get(series.style, "-"), "lw": 1.4 * width}
    if series.style == "ghost":
        look.update(lw=3 * width, alpha=0.35)
    return axes.plot(x, y, color=ink, marker="." if len(y) == 1 else "", **look)[0]


def _opacity(points: Series) -> float:
    return 1.0 if len(points.y) < 50 else 0.6


def _draw_image(axes: Axes, image: Image) -> None:
    shades = shading(image)
    left, right, bottom, top = image.extent
    values = np.ma.masked_invalid(image.values)
    rows, columns = values.shape
    colours = ListedColormap(shades.colours)
    norm = BoundaryNorm(shades.edges, colours.N, clip=True)
    if image.style == "contours" and min(rows, columns) > 1:
        x, y = np.linspace(left, right, columns), np.linspace(bottom, top, rows)
        axes.contourf(x, y, values, shades.edges, cmap=colours, norm=norm, zorder=0)
        return
    x, y = np.linspace(left, right, columns + 1), np.linspace(bottom, top, rows + 1)
    mesh = axes.pcolormesh(x, y, values, cmap=colours, norm=norm, rasterized=True, zorder=0)
    if image.style in ("signed", "magnitude"):
        ticks = ticker.MaxNLocator(4)
        bar = axes.figure.colorbar(mesh, axes.inset_axes((1.03, 0, 0.03, 1)), ticks=ticks)
        bar.ax.yaxis.set_major_formatter(lambda value, _: short(value))
        bar.ax.tick_params(which="both", length=0, labelsize=8, labelcolor=FAINT)
        bar.ax.spines[:].set_visible(False)


def _draw_texts(axes: Axes, panel: Panel) -> None:
    look: dict[str, Any] = {"size": 8, "clip_on": True, "in_layout": False, **PLAIN}
    for text in panel.texts:
        if text.y is not None:
            axes.text(text.x, text.y, text.text, ha="center", va="center", color=INK, **look)
            continue
        axes.axvline(text.x, color=GREY, linewidth=0.8, linestyle=DASHES["dotted"])
        look_up = {"rotation": 90, "ha": "right", "va": "top", "color": FAINT, **look}
        axes.text(text.x, 0.98, text.text, transform=axes.get_xaxis_transform(), **look_up)


def _draw_caption(axes: Axes, panel: Panel, marks: list[tuple[Series, Any]], letters: int) -> int:
    entries: dict[str, Any] = {}
    for series, artist in marks:
        if series.label:
            label = textwrap.fill(series.label, letters - 14, max_lines=2, placeholder="…")
            if not series.scales and panel.over_time and series.y[-1] > axes.get_ylim()[1]:
                label += f" ↑{short(series.y[-1])}"
            entries.setdefault(label, artist)
    labels = list(entries)[:LEGEND_ENTRIES]
    note = panel.note
    if len(entries) > len(labels):
        note = f"The legend names {len(labels)} of {len(entries)}. {note}"
    drop = (28 if panel.xlabel else 16) if panel.axes else 2
    figure = axes.get_figure(root=True)
    anchor: Artist | Any = offset_copy(axes.transAxes, figure, y=-drop, units="points")
    lines = 0
    if labels:
        columns = _legend_columns(labels, letters)
        # matplotlib fills one column after another, but people read along the rows.
        labels = [label for first in range(columns) for label in labels[first::columns]]
        # Blank at first, as matplotlib would drop a label that starts with an underscore.
        anchor = axes.legend(
            [entries[label] for label in labels], [" "] * len(labels),
            loc="upper left", bbox_to_anchor=(0, 0), bbox_transform=anchor, ncols=columns,
            frameon=False, fontsize=8, borderpad=0, borderaxespad=0, handlelength=1.6,
            handletextpad=0.5, columnspacing=1.1, labelspacing=0.3,
        )  # fmt: skip
        for text, label in zip(anchor.get_texts(), labels, strict=True):
            text.set(text=label, color=INK, **PLAIN)
        lines += math.ceil(len(labels) / columns)
    if note:
        note = textwrap.fill(note, letters + 3)
        axes.annotate(
            note, (0, 0), (0, -4), anchor, "offset points", annotation_clip=False,
            va="top", size=7.5, color=FAINT, **PLAIN,
        )  # fmt: skip
        lines += note.count("\n") + 1
    return lines


def _legend_columns(labels: list[str], letters: int) -> int:
    """The most that fit, when the labels go along the rows."""
    widths = [len(label) + 5 for label in labels]
    counts = range(len(labels), 1, -1)
    return next((n for n in counts if sum(max(widths[i::n]) for i in range(n)) <= letters), 1)
