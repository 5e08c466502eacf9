"""A sweep as panels: regret over time, and mean loss against each parameter."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.panel import Panel, Series, Text
from nbonline.sweeps.groups import Group, labelled, wording

CURVES = 8
REACH = 10
"""A curve this many times the best one leaves the plot instead of flattening the others."""
BANDS = "Lines are means over seeds, and bands span them all."


def draw(groups: Sequence[Group], grid: Mapping[str, list[Any]]) -> list[Panel]:
    names = list(dict.fromkeys(group.first.data for group in groups))
    drawn = []
    for name in names:
        own, suffix = [g for g in groups if g.first.data == name], f": {name}" * (len(names) > 1)
        drawn.append(_regret(own, suffix))
        for parameter, values in grid.items():
            having = [group for group in own if parameter in group.first.settings]
            if having and len(values) > 1:
                drawn.append(_against(own, parameter, values, suffix))
    return drawn


def _regret(groups: Sequence[Group], suffix: str) -> Panel:
    sound = [group for group in groups if group.done and not group.spoilt]
    shown, notes = sound, []
    if len(groups) > CURVES:
        # Each learner's best, and an even spread of the rest.
        bests = {g.first.learner: g for g in sorted(sound, key=lambda g: -g.mean)}.values()
        rest = [group for group in sound if group not in bests]
        count = min(max(CURVES - len(bests), 0), len(rest))
        chosen = [*bests, *(rest[i] for i in np.linspace(0, len(rest) - 1, count, dtype=int))]
        shown = [group for group in sound if group in chosen]
        notes += [f"{len(shown)} of {len(sound)} settings, with each learner's best."] * (
            len(shown) < len(sound)
        )
    curves = [_regrets(group) for group in shown]
    sizes = [np.abs(each).max() for _, each in curves]
    series = []
    for i, (group, (t, each)) in enumerate(zip(shown, curves, strict=True)):
        colour = i if len(groups) > CURVES else groups.index(group)
        series += _banded(group.label, t, each, colour, sizes[i] <= REACH * np.median(sizes))
    notes += [BANDS] * any(len(group.outcomes) > 1 for group in groups)
    if spoilt := [group.label for group in groups if group.spoilt]:
        which = "; ".join(spoilt) if len(spoilt) <= 3 else f"{len(spoilt)} settings"
        notes.append(f"Unstable or failed, and not drawn: {which}.")
    if left := sum(o.status == "unfinished" for group in groups for o in group.outcomes):
        notes.append(f"{left:,} members have not finished.")
    return Panel(f"Regret{suffix}", series, ylabel=_loss_name(sound), note=" ".join(notes))


def _regrets(group: Group) -> tuple[Floats, Floats]:
    """Checkpoints, and the regret of each seed there, as far as the shortest run goes."""
    t = min((outcome.curves["t"] for outcome in group.done), key=lambda t: t[-1]).astype(float)
    return t, np.array([np.interp(t, o.curves["t"], o.curves["regret"]) for o in group.done])


def _against(groups: Sequence[Group], parameter: str, values: list[Any], suffix: str) -> Panel:
    """A line for each learner and setting of the other parameters; level where it has no value."""
    numbers = [value for value in values if type(value) in (int, float)]
    numeric = len(numbers) > 1 and all(v is None or type(v) in (int, float) for v in values)
    ticks = [] if numeric else [(float(i), wording(value)) for i, value in enumerate(values)]
    x = np.unique(numbers).astype(float) if numeric else np.arange(float(len(values)))
    lines: dict[str, dict[float | None, Group]] = {}
    for group in groups:
        others = dict(group.first.settings)
        value, place = others.pop(parameter, None), None
        if parameter not in group.first.settings or (numeric and value is None):
            others = group.first.settings
        else:
            place = value if numeric else [v is value for v in values].index(True)
        lines.setdefault(labelled(group.first.learner, others), {})[place] = group

    sound = [group for group in groups if group.done and not group.spoilt]
    series = []
    for colour, (label, line) in enumerate(lines.items()):
        each = np.full((3, len(x)), np.nan)
        for i, place in enumerate(x.tolist()):
            if (there := line.get(place) or line.get(None)) in sound and there:
                each[:, i] = min(there.mean_losses), there.mean, max(there.mean_losses)
        low, mean, high = each
        if (low < high).any():
            series.append(Series("", x, high, "band", colour, low=low))
        series.append(Series(label, x, mean, "dashed" if None in line else "line", colour))
        series += [] if None in line else [Series("", x, mean, "points", colour)]
    texts = [
        Text(f"{label} unstable", min(places))
        for label, line in lines.items()
        if (places := _unstable(line))
    ]
    means = [group.mean for group in sound]
    return Panel(
        f"Mean loss by {parameter}{suffix}",
        series,
        xlabel=parameter,
        ylabel=f"{_loss_name(sound)} a row",
        texts=texts if len(texts) <= 3 else (),
        note="A gap is a setting that was unstable or failed." * any(g.spoilt for g in groups),
        xlog=bool(numeric and x[0] > 0 and x[-1] >= 20 * x[0]),
        ylog=bool(means and min(means) > 0 and max(means) > REACH * min(means)),
        over_time=False,
        xticks=ticks,
    )


def _unstable(line: Mapping[float | None, Group]) -> list[float]:
    return [
        place
        for place, group in line.items()
        if place is not None and any(outcome.status == "unstable" for outcome in group.outcomes)
    ]


def _banded(label: str, t: Floats, each: Floats, colour: int, scales: Any) -> list[Series]:
    line = Series(label, t, each.mean(axis=0), "line", colour, bool(scales))
    band = Series("", t, each.max(axis=0), "band", colour, bool(scales), each.min(axis=0))
    return [band, line] if len(each) > 1 else [line]


def _loss_name(groups: Sequence[Group]) -> str:
    names = {group.done[0].loss for group in groups}
    return f"{names.pop()} loss" if len(names) == 1 else "loss"
