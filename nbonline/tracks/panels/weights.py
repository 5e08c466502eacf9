"""One learner's weights over time."""

import numpy as np

from nbonline.core.arrays import Floats, Ints
from nbonline.core.panel import Image, Panel, Series
from nbonline.tracks.panels.entry import Entry

LINES, HEATMAP_ROWS, HEATMAP_COLUMNS = 7, 100, 200


def trajectories(entry: Entry) -> Panel:
    standing = entry.standing
    t, weights = standing.past.t.astype(float), _flat(standing.past.weights)
    if not weights.size:
        return Panel("Weights", note="This learner shows no weights.")
    # Not every comparator is a set of such weights: a sequence of experts is not.
    best = standing.evidence.comparator
    alike = not standing.foreign and best.shape == standing.past.weights.shape[1:]
    comparator = best.reshape(-1) if alike else None
    shares = entry.track.learner.weights_are_shares
    # A weight that was large for a while matters, even if it ends near zero.
    size = np.abs(weights).max(axis=0) + np.abs(weights[-1])
    chosen = _largest(size if comparator is None else size + np.abs(comparator), LINES)
    series = [
        Series(_name(entry, i), t, weights[:, i], "stacked" if shares else "line", colour)
        for colour, i in enumerate(chosen)
    ]
    notes = _cut(len(chosen), weights.shape[1])
    if shares:
        others = np.maximum(1 - weights[:, chosen].sum(axis=1), 0)
        series += [Series("others", t, others, "stacked", -1)] if notes else []
        return Panel("Weights", series, ylabel="share", ylim=(0, 1), note=" ".join(notes))
    if comparator is not None:
        series += [Series("", t[-1:], comparator[[i]], "level", c) for c, i in enumerate(chosen)]
        notes.append("Markers are the comparator's.")
    if entry.shadow:
        past = entry.shadow.past
        ghosts = _flat(past.weights)[:, chosen].T
        series += [
            Series("", past.t.astype(float), y, "ghost", c, False) for c, y in enumerate(ghosts)
        ]
    return Panel("Weights", series, ylabel="weight", note=" ".join(notes))


def heatmap(entry: Entry) -> Panel:
    t, weights = entry.past.t, _flat(entry.past.weights)
    if not weights.size:
        return Panel("Weight map", note="This learner shows no weights.")
    chosen = _largest(np.abs(weights[-1]), HEATMAP_ROWS)
    rows = np.linspace(0, t[-1], HEATMAP_COLUMNS + 1)[1:]
    values = weights[:, chosen][np.searchsorted(t, rows, "right") - 1].T
    image = Image(values, (0, max(t[-1], 1), -0.5, len(chosen) - 0.5))
    named = range(0, len(chosen), -(-len(chosen) // 12))
    ticks = [(row, _name(entry, chosen[row])) for row in named]
    note = " ".join(_cut(len(chosen), weights.shape[1]))
    return Panel("Weight map", image=image, yticks=ticks, note=note)


def _flat(weights: Floats) -> Floats:
    return weights.reshape(len(weights), -1)


def _largest(size: Floats, count: int) -> Ints:
    """The positions of the largest, in their own order, so that colours seldom change."""
    if len(size) <= count:
        return np.arange(len(size))
    return np.sort(np.argpartition(-size, count)[:count])


def _name(entry: Entry, position: int) -> str:
    return entry.track.begun.view.learner.weight_name(int(position), entry.task)


def _cut(shown: int, total: int) -> list[str]:
    return [f"The {shown} largest of {total:,} weights."] if shown < total else []
