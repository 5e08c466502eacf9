"""The decisions about a panel's looks that the live and the still renderer share."""

from dataclasses import dataclass, replace

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.panel import Image, Panel, Series

# Okabe and Ito's colour-blind-safe set, then four after Paul Tol. All read on white and on black.
PALETTE = (
    "#1f7fc2", "#e69f00", "#009e73", "#d55e00", "#cc79a7",
    "#56b4e9", "#999933", "#8570d6", "#aa4466", "#44aa99",
)  # fmt: skip
GREY = "#8a8f98"
SHADES = 63
CONTOUR_BANDS = 12
# A bound stays in view while that leaves the curves at least this share of the height.
LEAST_SHARE = 1 / 3


def colour(slot: int) -> str:
    return GREY if slot < 0 else PALETTE[slot % len(PALETTE)]


def short(number: float) -> str:
    """A number as a tick or a legend shows it.

    >>> short(1500), short(0.012345), short(-2e6), short(3e-9)
    ('1.5k', '0.01235', '−2M', '3e−9')
    """
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(number) < 1e12:
            return short(number / size) + suffix
    return f"{number + 0.0:.4g}".replace("e-0", "e-").replace("e+", "e").replace("-", "−")


@dataclass(frozen=True)
class Shading:
    """How values become colours: `colours[i]` (RGBA, 0 to 1) lies from `edges[i]` to the next."""

    edges: Floats
    colours: Floats


def shading(image: Image) -> Shading:
    """Colours for an image. They fade to clear rather than to white, and so suit any theme."""
    values = image.values[np.isfinite(image.values)].astype(float)
    if not values.size:
        values = np.zeros(1)
    low, high = values.min(), values.max()
    if image.style == "classes":
        slots = np.arange(int(low), int(high) + 1)
        return Shading(np.append(slots, slots[-1] + 1) - 0.5, _tints(slots, 0.22))
    if image.style == "signed":
        ramp = np.linspace(-1, 1, SHADES)
        edges = np.linspace(-1, 1, SHADES + 1) * (max(-low, high) or 1.0)
        return Shading(edges, _tints(np.where(ramp < 0, 3, 0), np.abs(ramp)))
    if low == high:
        return Shading(np.array([low, low + max(1.0, abs(low))]), _tints(np.zeros(1), 0.1))
    if image.style == "magnitude":
        edges = np.linspace(low, high, SHADES + 1)
        return Shading(edges, _tints(np.zeros(SHADES), np.linspace(0.02, 1, SHADES)))
    # Squared quantiles space the rings of a bowl evenly, however steep its sides are.
    edges = np.unique(np.quantile(values, np.linspace(0, 1, CONTOUR_BANDS + 1) ** 2))
    bands = len(edges) - 1
    return Shading(edges, _tints(np.full(bands, -1), np.linspace(0.62, 0.02, bands)))


def _tints(slots: np.ndarray, opacity: Floats | float) -> Floats:
    rgb = np.array([list(bytes.fromhex(colour(int(slot))[1:])) for slot in slots]) / 255
    return np.column_stack([rgb, np.broadcast_to(opacity, len(rgb))])


def arranged(panel: Panel) -> list[Series]:
    """The series to draw: every area has its lower edge, and a near bound or ghost is in view."""
    result = []
    floor: Floats | None = None
    for series in panel.series:
        if series.style in ("stacked", "band", "bars"):
            low = np.zeros(len(series.y)) if series.low is None else series.low
            series = replace(series, low=low)
        if series.style == "stacked":
            low = low if floor is None else floor
            floor = low + np.nan_to_num(series.y)
            series = replace(series, low=low, y=floor)
        result.append(series)
    bounds = [i for i, s in enumerate(result) if s.style in ("dashed", "ghost") and not s.scales]
    if bounds and panel.over_time:
        bottom, top = span([series.y for series in result if series.scales])
        for i in bounds:
            least, most = span([result[i].y])
            if (max(most, top) - min(least, bottom)) * LEAST_SHARE <= top - bottom:
                result[i] = replace(result[i], scales=True)
    return result


def span(arrays: list[Floats], positive: bool = False) -> tuple[float, float]:
    """The least and greatest finite value, or NaN twice if there is none."""
    values = np.concatenate([np.empty(0), *arrays])
    values = values[np.isfinite(values) & (values > 0 if positive else True)]
    return (float(values.min()), float(values.max())) if values.size else (np.nan, np.nan)
