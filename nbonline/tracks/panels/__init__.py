"""Tracks as panels, chosen by name."""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from nbonline.core.arrays import Floats
from nbonline.core.panel import Panel, Text
from nbonline.tracks.panels import planes, race, weights
from nbonline.tracks.panels.entry import Entry, wording
from nbonline.tracks.track import Track

Measure = Callable[[Floats], float]

# Panels that all learners share, and panels that each has to itself.
_SHARED: dict[str, Callable[[Sequence[Entry]], Panel]] = {
    "divergence": race.divergence,
    "regret": race.regret,
    "certificate": race.certificate,
    "loss": race.loss,
    "recent": race.recent,
    "error": race.error,
    "outcome": race.outcome,
    "wealth": race.wealth,
}
_EACH: dict[str, Callable[[Entry], Panel]] = {
    "weights": weights.trajectories,
    "heatmap": weights.heatmap,
    "path": planes.path,
    "boundary": planes.boundary,
}


def available(tracks: Mapping[str, Track], measures: Mapping[str, Measure]) -> list[str]:
    """The panels that may have something to show for these tracks."""
    tasks = [track.record.view.task for track in tracks.values() if track.record]
    applies = {
        "wealth": any(task.loss.name == "log_wealth" for task in tasks),
        "path": any(len(task.features) * task.outputs in (2, 3) for task in tasks),
        "boundary": any(map(planes.may_have_boundary, tasks)),
    }
    return [name for name in _known(tracks, measures) if not tasks or applies.get(name, True)]


def _known(tracks: Mapping[str, Track], measures: Mapping[str, Measure]) -> list[str]:
    own = [name for track in tracks.values() for name in track.learner.own_panels]
    return list(dict.fromkeys([*_SHARED, *_EACH, *own, *measures]))


def defaults(tracks: Mapping[str, Track]) -> list[str]:
    """What the learners ask for; and loss, where their regrets cannot be compared."""
    names = [name for track in tracks.values() for name in track.learner.shown]
    begun = [track.record for track in tracks.values() if track.record]
    if any(record.view.task.loss.name == "log_wealth" for record in begun):
        names.append("wealth")
    elif len({(r.reference[1], r.reference[0].source(r.history)) for r in begun}) > 1 and not all(
        record.against is not None for record in begun
    ):
        names.append("loss")
    return sorted(dict.fromkeys(names), key=lambda name: name not in _SHARED)


def draw(
    tracks: Mapping[str, Track],
    names: Sequence[str],
    measures: Mapping[str, Measure],
    ghosts: Mapping[str, Track],
    at: int | None,
    live: bool,
) -> dict[str, Panel]:
    """The named panels. "weights" gives one for each learner, and "weights:gd" that of one.

    "weights[price, day]" and "weights:gd[price]" draw those columns, as do "heatmap[...]".
    """
    entries = [Entry(name, track, i, at, live) for i, (name, track) in enumerate(tracks.items())]
    ghostly = [replace(e, track=ghosts[e.name], ghost=True) for e in entries if e.name in ghosts]
    choices, drawn = _known(tracks, measures), {}
    for name in names:
        kind, only, columns = (name, "", ()) if name in measures else _parsed(name, tracks)
        if kind not in choices or (only and only not in tracks):
            raise ValueError(f"There is no panel {name!r}. Choose from {', '.join(choices)}.")
        chosen = [entry for entry in entries if only in ("", entry.name)]
        started = [e for e in (*chosen, *ghostly) if e.track.t and only in ("", e.name)]
        if kind in measures:
            drawn[name] = _timed(race.measured(kind, measures[kind], started), started)
        elif kind in _SHARED:
            drawn[name] = _timed(_SHARED[kind](started), started)
        else:
            for entry in chosen:
                if kind in _EACH or kind in entry.track.learner.own_panels:
                    ghost = next((g for g in ghostly if g.name == entry.name and g.track.t), None)
                    key = f"{kind}:{entry.name}" + f"[{', '.join(columns)}]" * bool(columns)
                    drawn[key] = _single(kind, replace(entry, shadow=ghost, columns=columns))
    return drawn


def _parsed(name: str, tracks: Mapping[str, Track]) -> tuple[str, str, tuple[str, ...]]:
    """A panel's kind, and the learner and the columns that its name picks, if any."""
    kind, _, only = name.partition(":")
    if only in tracks or not (found := re.fullmatch(r"(weights|heatmap)(?::(.*?))?\[(.+)\]", name)):
        return kind, only, ()
    columns = next(csv.reader([found[3]], skipinitialspace=True))
    return found[1], found[2] or "", tuple(column.strip() for column in columns)


def _single(kind: str, entry: Entry) -> Panel:
    learner = entry.track.learner
    if not entry.track.t:
        return Panel(f"{kind.capitalize()}: {entry.name}", note="No rows yet.")
    if kind in learner.own_panels:
        evidence = replace(entry.standing.evidence, state=entry.state)
        panel = entry.track.begun.view.learner.panel(kind, evidence)
    else:
        panel = _EACH[kind](entry)
    return _timed(replace(panel, title=f"{panel.title}: {entry.name}"), [entry])


def _timed(panel: Panel, entries: Sequence[Entry]) -> Panel:
    """With what every time axis shows: changes by hand, instability, and the index."""
    if not panel.over_time or not entries:
        return panel
    texts = list(panel.texts)
    for entry in (entry for entry in entries if not entry.ghost):
        record = entry.track.begun
        after = [*(rate for _, rate in record.earlier_rates[1:]), entry.rate]
        for (t, _), rate in zip(record.earlier_rates, after, strict=False):
            if t <= entry.t:
                texts.append(Text(f"{entry.name} rate {wording(rate)}", t))
        if record.unstable and entry.t == record.t:
            texts.append(Text(f"{entry.name} unstable", record.t))
    longest = max(entries, key=lambda entry: entry.track.t)
    xlim = None if longest.at is None else (0.0, float(longest.track.t))
    panel = replace(panel, texts=texts, xlim=panel.xlim or xlim)
    if ticks := longest.index_ticks():
        return replace(panel, xticks=ticks, xlabel=longest.task.schema.index or "rows")
    return panel
