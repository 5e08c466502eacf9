"""One learner's weights over time."""

from difflib import get_close_matches

import numpy as np

from nbonline.core.arrays import Floats, Ints
from nbonline.core.panel import Image, Panel, Series
from nbonline.streams.rows import matched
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
    # Against experts in turn, the story is who has led, and not who leads now.
    in_turn = shares and best.ndim == 2
    sizes, when = (weights.max(axis=0), "at any time") if in_turn else (weights[-1], "now")
    chosen, notes = _chosen(entry, sizes, LINES, when)
    # Colours go by position, so that they stay put when two weights change rank.
    colours = chosen.argsort().argsort().tolist()
    series = [
        Series(_name(entry, i), t, weights[:, i], "stacked" if shares else "line", colour)
        for colour, i in zip(colours, chosen, strict=True)
    ]
    if shares:
        others = np.maximum(1 - weights[:, chosen].sum(axis=1), 0)
        series += [Series("others", t, others, "stacked", -1)] * (len(chosen) < weights.shape[1])
        return Panel("Weights", series, ylabel="share", ylim=(0, 1), note=" ".join(notes))
    if entry.track.learner.takes_any_units and entry.task.schema.scaled:
        notes.append("Each is for one unit of its own column.")
    if comparator is not None:
        marked = zip(colours, chosen, strict=True)
        series += [Series("", t[-1:], comparator[[i]], "level", c) for c, i in marked]
        notes.append("Markers are the comparator's.")
    if entry.shadow:
        past = entry.shadow.past
        ghosts = zip(colours, _flat(past.weights)[:, chosen].T, strict=True)
        series += [Series("", past.t.astype(float), y, "ghost", c, False) for c, y in ghosts]
    return Panel("Weights", series, ylabel="weight", note=" ".join(notes))


def heatmap(entry: Entry) -> Panel:
    t, weights = entry.past.t, _flat(entry.past.weights)
    if not weights.size:
        return Panel("Weight map", note="This learner shows no weights.")
    chosen, notes = _chosen(entry, weights[-1], HEATMAP_ROWS)
    chosen = np.sort(chosen)
    rows = np.linspace(0, t[-1], HEATMAP_COLUMNS + 1)[1:]
    values = weights[:, chosen][np.searchsorted(t, rows, "right") - 1].T
    image = Image(values, (0, max(t[-1], 1), -0.5, len(chosen) - 0.5))
    named = range(0, len(chosen), -(-len(chosen) // 12))
    ticks = [(row, _name(entry, chosen[row])) for row in named]
    return Panel("Weight map", image=image, yticks=ticks, note=" ".join(notes))


def _flat(weights: Floats) -> Floats:
    return weights.reshape(len(weights), -1)


def _chosen(entry: Entry, now: Floats, most: int, when: str = "now") -> tuple[Ints, list[str]]:
    """The positions of the weights to draw, largest first, and what to say of the others."""
    if entry.columns:
        candidates, notes = _named(entry, len(now)), list[str]()
    else:
        # The constant is in the labels' units, and would flatten the weights beside it.
        constants = _constants(entry, len(now))
        candidates = np.delete(np.arange(len(now)), constants)
        values = ", ".join(f"{value:.4g}" for value in now[constants[:3]])
        values += ", …" * (len(constants) > 3)
        notes = [f"The constant, not drawn, is {values}."] * bool(len(constants))
    if len(candidates) > most and not (entry.columns and len(candidates) <= 2 * most):
        notes.insert(0, f"The {most} largest {when}, of {len(candidates):,} weights.")
        candidates = np.sort(candidates[np.argpartition(-np.abs(now[candidates]), most)[:most]])
    return candidates[np.argsort(-np.abs(now[candidates]), kind="stable")], notes


def _constants(entry: Entry, count: int) -> Ints:
    """Where a table's constant stands among a linear learner's weights: once for each output."""
    task, learner = entry.task, entry.track.begun.view.learner
    d, at = len(task.features), task.schema.constant
    linear = task.features == task.schema.features and learner.comparator_shape(task) is None
    if at is None or not linear or d == 1 or count != task.outputs * d:
        return np.empty(0, np.int64)
    return np.arange(at, count, d)


def _named(entry: Entry, count: int) -> Ints:
    """The weights of the columns asked for. Those of a column of categories are all its own."""
    owners: dict[str, list[int]] = {}
    features, d = list(entry.task.features), len(entry.task.features)
    linear = count == entry.task.outputs * d
    for at in range(count):
        name = features[at % d] if linear else _name(entry, at)
        for owner in {name, name.partition("=")[0]}:
            owners.setdefault(owner, []).append(at)
    found = matched(entry.columns, owners)
    for column in (column for column in entry.columns if column not in found):
        close = get_close_matches(column, list(owners)[:10_000], 1) or list(owners)[:8]
        raise ValueError(f"{entry.name} has no weight for {column!r}. Try {', '.join(close)}.")
    return np.unique([at for name in found.values() for at in owners[name]])


def _name(entry: Entry, position: int) -> str:
    return entry.track.begun.view.learner.weight_name(int(position), entry.task)
