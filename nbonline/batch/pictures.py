"""Descents as panels."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nbonline.batch.descent import Descent
from nbonline.batch.objective import Objective
from nbonline.core.panel import Image, Panel, Series


def progress(
    descents: Mapping[str, Descent], by: str = "passes", upto: float = np.inf, depth: float = 1e-12
) -> Panel:
    """Each descent's value against its "passes" or its "steps". Beaten restarts are faint."""
    series, notes = [], []
    for colour, (name, best) in enumerate(descents.items()):
        for descent in (*best.restarts, best):
            x = descent.passes if by == "passes" else np.arange(descent.steps + 1.0)
            x, y = x[x <= upto], descent.values[x <= upto]
            if descent is best:
                series.append(Series(name, x, y, "line", colour, best.status != "unstable"))
            else:
                series.append(Series("", x, y, "ghost", colour, scales=False))
        series.append(Series("", x[-1:], y[-1:], "points", colour, scales=False))
        notes += [f"{name}: {best.message}"] * bool(best.message)
    if not any(s.scales for s in series):
        series = [replace(s, scales=True) for s in series]
    # The axis is that of the whole race, so that it holds still in a replay.
    steady = [d for d in descents.values() if d.status != "unstable"] or descents.values()
    values = np.concatenate([d.values for d in steady])
    log, ylim = bool(values.min() >= 0 and values.max() > 20 * values.min()), None
    if log and values.min() < (floor := depth * max(d.values[0] for d in steady)):
        # A method that lands on zero leaves by the foot of the axis, and flattens no other.
        series = [replace(s, y=np.maximum(s.y, floor / 1e3)) for s in series]
        ylim = floor, 3 * values.max()
    note = " ".join(notes)
    return Panel("Objective", series, by, note=note, ylog=log, over_time=False, ylim=ylim)


def excess(descents: Mapping[str, Descent], upto: float = np.inf) -> Panel:
    """`progress` above the least value that any reached, which tells close finishers apart."""
    least = min(descent.values.min() for descent in descents.values())
    above = {
        name: replace(descent, values=descent.values - least, restarts=(), message="")
        for name, descent in descents.items()
    }
    return replace(progress(above, upto=upto, depth=1e-7), title="Above the least value found")


def validation(descents: Mapping[str, Descent], upto: float = np.inf) -> Panel:
    """Each descent's held-out loss, and the step whose weights it keeps."""
    series = []
    for colour, (name, descent) in enumerate(descents.items()):
        if descent.held_out is not None:
            shown, steady = descent.passes <= upto, descent.status != "unstable"
            x, y, best = descent.passes[shown], descent.held_out[shown], descent.best
            series.append(Series(name, x, y, "line", colour, steady))
            series.append(
                Series("", x[best : best + 1], y[best : best + 1], "points", colour, width=1.5)
            )
    note = "A dot marks the weights that early stopping keeps."
    # Overfitting can climb without end, so the axis stops a little above where training began.
    values, top = np.concatenate([s.y for s in series]), 1.2 * max(s.y[0] for s in series[::2])
    ylim = (values.min() - 0.1 * (top - values.min()), top) if 0 < top < values.max() else None
    return Panel("Held-out loss", series, "passes", note=note, over_time=False, ylim=ylim)


def landscape(objective: Objective, descents: Mapping[str, Descent], side: int = 41) -> Image:
    """An objective of two weights around these descents, with contours evenly spaced in a bowl."""
    paths = [
        d.path[: 1 if d.status == "unstable" else None]
        for d in descents.values()
        if d.path is not None
    ]
    low, high = np.concatenate(paths).min(axis=0), np.concatenate(paths).max(axis=0)
    half = 0.6 * np.maximum(high - low, 0.5 * (high - low).max() or 1.0)
    (left, bottom), (right, top) = (low + high) / 2 - half, (low + high) / 2 + half
    return contours(objective, (left, right, bottom, top), side)


def contours(
    objective: Objective, extent: tuple[float, float, float, float], side: int = 41
) -> Image:
    """An objective of two weights over a rectangle."""
    xs, ys = np.linspace(*extent[:2], side), np.linspace(*extent[2:], side)
    with np.errstate(all="ignore"):
        values = np.array([[objective.evaluate(np.array([x, y]))[0] for x in xs] for y in ys])
    values = np.where(np.isfinite(values), values, np.nan)
    return Image(np.sqrt(values - np.nanmin(values)), extent, "contours")


def paths(descents: Mapping[str, Descent], image: Image, upto: float = np.inf) -> Panel:
    """The iterates of descents in two weights, over the contours of their objective."""
    series = []
    for colour, (name, descent) in enumerate(descents.items()):
        if descent.path is not None and descent.path.shape[1] == 2:
            x, y = descent.path[descent.passes <= upto].T
            series.append(Series(name, x, y, "line", colour))
            series.append(Series("", x[:100], y[:100], "points", colour, width=0.7))
    return Panel("Path", series, "w₁", "w₂", image, over_time=False, equal=True)
