"""Panels with a curve for each learner."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.panel import Panel, Series, Style
from nbonline.learners import labels
from nbonline.tracks.panels.entry import Entry

LOOSE = 4
"""A bound more than this many times the regrets leaves the plot instead of flattening them."""
WINDOWS, POINTS = 100, 400


def divergence(entries: Sequence[Entry]) -> Panel:
    curves = [(entry, entry.standing.divergence) for entry in entries]
    series = [entry.series(entry.standing.past.t, y) for entry, y in curves if y is not None]
    note = _listed(
        "No divergence for {}.", (e.name for e, y in curves if y is None and not e.ghost)
    )
    title = "Divergence to the comparator"
    return Panel(title, _sound(_finite(series), entries), ylabel="Bregman divergence", note=note)


def regret(entries: Sequence[Entry]) -> Panel:
    curves = [(entry, entry.standing.detail or entry.standing) for entry in entries]
    series = [entry.series(curve.past.t, curve.regret) for entry, curve in curves]
    real = [entry for entry in entries if not entry.ghost]
    sound = [e for e in real if not e.track.unstable]
    reach = LOOSE * max((np.abs(entry.standing.regret).max() for entry in sound), default=0.0)
    comparators = {entry.name: entry.standing.label for entry in real}
    shared = len(set(comparators.values())) == 1
    notes = _grouped("Against {1}." if shared else "{}: against {}.", comparators.items())
    notes += ["Regrets against different comparators do not rank learners."] * (
        not shared and len(real) > 1
    )
    withdrawn = []
    for entry in real:
        t = entry.standing.past.t.astype(float)
        for i, bound in enumerate(entry.standing.bounds):
            if bound.values is not None:
                label, fits = f"{entry.name} bound ({bound.label})", bound.values.max() <= reach
                style: Style = "dotted" if i else "dashed"
                series.append(Series(label, t, bound.values, style, entry.colour, bool(fits)))
            elif i == 0:
                withdrawn.append((entry.name, bound.reason))
    if len(real) < len(entries) and any(each.style == "dashed" for each in series):
        notes.append("A bound is for the learner's own rate, and does not cover its what-if.")
    notes += _grouped("No bound for {}: {}.", withdrawn)
    notes += _grouped("{}: {}", ((e.name, said) for e in real for said in e.standing.breaches))
    title = "Prefix regret" if any(e.standing.comparators for e in real) else "Regret"
    return Panel(title, _sound(series, entries), ylabel=_loss_name(entries), note=" ".join(notes))


def certificate(entries: Sequence[Entry]) -> Panel:
    series, without = [], []
    for entry in (entry for entry in entries if not entry.ghost):
        t, values = entry.standing.past.t.astype(float), entry.standing.certificate
        series.append(entry.series(t, entry.standing.regret))
        if values is None:
            without.append(entry.name)
        else:
            series.append(Series(f"{entry.name} certificate", t, values, "dotted", entry.colour))
    note = "A certificate is worked out from the steps taken, so it is no promise. "
    note = (note + _listed("None for {}.", without)).strip()
    title = "Regret and its certificate"
    return Panel(title, _sound(series, entries), ylabel=_loss_name(entries), note=note)


def loss(entries: Sequence[Entry]) -> Panel:
    series = [entry.series(entry.losses.t, entry.losses.loss) for entry in entries]
    series, note = _sound(series, entries), _unranked(entries)
    return Panel("Total loss", series, ylabel=_loss_name(entries), note=note)


def recent(entries: Sequence[Entry]) -> Panel:
    series = []
    for entry in entries:
        t, total = entry.losses.t, entry.losses.loss
        # Checkpoints at least a hundredth of the run apart.
        ends = np.unique(
            np.searchsorted(t, np.linspace(0, t[-1], WINDOWS + 1)).clip(max=len(t) - 1)
        )
        scored = np.diff(np.maximum(t[ends], entry.track.begun.history.unscored))
        paid = np.diff(total[ends])[scored > 0]
        series.append(entry.series(t[ends[1:]][scored > 0], paid / scored[scored > 0]))
    series, note = _sound(series, entries), _unranked(entries)
    return Panel("Recent loss", series, ylabel=f"{_loss_name(entries)} a row", note=note)


def error(entries: Sequence[Entry]) -> Panel:
    series, kinds = [], set()
    for entry in entries:
        blocks = list(entry.scored())
        if entry.task.loss.labels == "none" or not blocks:
            continue
        errors = [rows.weighted(labels.errors(z, rows.Y, entry.task)) for rows, z in blocks]
        weights = [rows.sample_weights() for rows, _ in blocks]
        sums, counts = (np.append(0.0, np.cumsum(np.hstack(each))) for each in (errors, weights))
        t = np.unique(np.linspace(1, len(sums) - 1, POINTS).astype(int))
        since = np.maximum(t - max(len(sums) // 20, 20), 0)
        t, since = (each[counts[t] > counts[since]] for each in (t, since))
        mean = (sums[t] - sums[since]) / (counts[t] - counts[since])
        classifies = labels.counts_mistakes(entry.task)
        kinds.add("error rate" if classifies else "RMSE")
        series.append(entry.series(t, mean if classifies else np.sqrt(np.maximum(mean, 0))))
    name = " or ".join(sorted(kinds)) or "error rate"
    note = "Over the last twentieth of the rows, and at least 20." if series else "No labels."
    return Panel(f"Recent {name}", _sound(series, entries), ylabel=name, note=note)


def outcome(entries: Sequence[Entry]) -> Panel:
    """Predictions against labels. Among many classes, the chance given to the right one."""
    series = []
    for entry in (e for e in entries if e.task.loss.labels != "none" and not e.ghost):
        loss, pairs = entry.task.loss, []
        for rows, scores in entry.scored(POINTS):
            Y, predicted = rows.Y, loss.transfer(scores)
            given = (
                (Y.argmax(1), np.vecdot(Y, predicted)) if loss.joint else (Y.T[0], predicted.T[0])
            )
            pairs.append(given)
        if pairs:
            outcomes, predictions = np.hstack(pairs)
            series.append(entry.series(outcomes, predictions, "points"))
    if series and not any(entry.task.loss.joint for entry in entries):
        ends = np.array([series[0].x.min(), series[0].x.max()])
        series.append(Series("", ends, ends, "dotted", -1))
    note = f"The last {POINTS} kept rows at most."
    return Panel(
        "Prediction against outcome", series, "outcome", "prediction", note=note, over_time=False
    )


def wealth(entries: Sequence[Entry]) -> Panel:
    investors = [entry for entry in entries if entry.task.loss.name == "log_wealth"]
    series = [entry.series(entry.losses.t, _wealth(entry.losses.loss)) for entry in investors]
    for entry in investors[:1]:
        t, best = entry.standing.past.t.astype(float), _wealth(entry.standing.paid)
        series.append(Series("comparator", t, best, "dashed", -1))
    note = "The comparator is the best constant-rebalanced portfolio."
    if not investors or investors[0].track.begun.against is not None:
        note = "" if investors else "Wealth needs loss='log_wealth'."
    return Panel("Wealth", series, ylabel="wealth from 1", ylog=bool(investors), note=note)


def measured(name: str, measure: Callable[[Floats], float], entries: Sequence[Entry]) -> Panel:
    """A user's own function of the weights."""
    series = [
        entry.series(entry.past.t, np.array([float(measure(w.copy())) for w in entry.past.weights]))
        for entry in entries
    ]
    return Panel(name, _finite(series))


def _wealth(loss: Floats) -> Floats:
    return np.exp(np.minimum(-loss, 700))


def _finite(series: list[Series]) -> list[Series]:
    for i, one in enumerate(series):
        if not np.isfinite(one.y).all():
            series[i] = replace(one, y=np.where(np.isfinite(one.y), one.y, np.nan))
    return series


def _sound(series: list[Series], entries: Sequence[Entry]) -> list[Series]:
    """Keep a learner that blew up from flattening the others."""
    unstable = {entry.name for entry in entries if entry.track.unstable and not entry.ghost}
    if len(unstable) == len({entry.name for entry in entries}):
        return series
    return [replace(s, scales=False) if s.label in unstable else s for s in series]


def _unranked(entries: Sequence[Entry]) -> str:
    differ = len({entry.task.loss.yardstick for entry in entries}) > 1
    return "These learners pay different losses, so the curves do not rank them." * differ


def _loss_name(entries: Sequence[Entry]) -> str:
    name = entries[0].task.loss.name if entries and not _unranked(entries) else ""
    return "mistakes" if name == "zero_one" else f"{name.replace('_', ' ')} loss".strip()


def _listed(sentence: str, items: Iterable[str]) -> str:
    listed = ", ".join(items)
    return sentence.format(listed) if listed else ""


def _grouped(sentence: str, pairs: Iterable[tuple[str, str]]) -> list[str]:
    """One sentence for each remark, naming all the learners that it is about."""
    about: dict[str, list[str]] = {}
    for name, remark in pairs:
        about.setdefault(remark, []).append(name)
    return [sentence.format(", ".join(names), remark) for remark, names in about.items()]
