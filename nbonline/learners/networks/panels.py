"""What a layered network has learned, as panels."""

from dataclasses import replace

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.chunk import stack_rows
from nbonline.core.panel import Image, Panel, Series, Text
from nbonline.core.rows import Rows
from nbonline.learners.evidence import Evidence, State
from nbonline.learners.networks.base import dense
from nbonline.learners.networks.holding import is_held_out, places
from nbonline.learners.networks.model import Model

SAMPLE, RECENT = 500, 20_000
"""So many rows are drawn from so many of the latest, which bounds the work of a live frame."""
CHECKPOINTS, CURVES, MAP_SIZE = 40, 30, 100


def training(model: Model, evidence: Evidence, held_out: float, prune_at: int | None) -> Panel:
    """The loss of each earlier network on one fixed set of rows."""
    title, t, blocks = (
        "Training and held-out loss" if held_out else "Training loss",
        evidence.t,
        evidence.rows(),
    )
    # Overfitting can begin early or late, so the checkpoints are spread on both kinds of axis.
    wanted = [np.linspace(0, t[-1], CHECKPOINTS // 2), np.geomspace(1, t[-1] or 1, CHECKPOINTS)]
    chosen = np.unique(np.searchsorted(t, np.concatenate(wanted)).clip(1, len(t) - 1))
    states = [model.state_at(evidence.snapshots, i) for i in chosen]
    series, texts = [], []
    note = f"Each earlier network, judged on up to {SAMPLE} of the rows."
    for held, label in enumerate(["training", "held out"][: 1 + bool(held_out)]):
        if (rows := _sample(blocks, held_out, bool(held))) is None:
            continue
        losses = np.array([_mean_loss(model, state, rows) for state in states])
        series.append(Series(label, t[chosen].astype(float), losses, colour=held))
        if held and np.isfinite(losses).any():
            best = int(t[chosen[np.nanargmin(losses)]])
            texts.append(Text("stop here", best))
            note += f" Held-out loss is least after row {best:,}."
    if prune_at is not None and prune_at <= t[-1]:
        texts.append(Text("pruned", prune_at))
    note += "" if held_out else " Give held_out=0.2 to see where to stop."
    ylabel = f"mean {model.task.loss.name.replace('_', ' ')} loss"
    note = note if blocks else "This needs kept rows."
    return Panel(title, series, ylabel=ylabel, texts=texts, note=note, xlog=True)


def _mean_loss(model: Model, state: State, rows: Rows) -> float:
    with np.errstate(all="ignore"):
        losses = model.task.loss.values(model.scores(state, rows.X), rows.Y)
        mean = rows.weighted(losses).sum() / rows.sample_weights().sum()
    return float(mean) if np.isfinite(mean) else np.nan


def _sample(blocks: list[Rows], share: float = 0.0, held: bool = False) -> Rows | None:
    """A spread of the held-out rows, or of the others, each in its latest epoch."""
    if not blocks:
        return None
    since = blocks[-1].start + len(blocks[-1]) - RECENT
    blocks = [b.part(max(since - b.start, 0), len(b)) for b in blocks if b.start + len(b) > since]
    eligible = np.flatnonzero(np.concatenate([is_held_out(b, share) == held for b in blocks]))[::-1]
    _, latest = np.unique(np.concatenate(list(map(places, blocks)))[eligible], return_index=True)
    if not len(latest):
        return None
    spread = np.linspace(0, len(latest) - 1, min(len(latest), SAMPLE)).astype(int)
    chosen, ends = np.sort(eligible[latest[spread]]), np.cumsum(list(map(len, blocks)))
    each = zip(blocks, np.split(chosen, np.searchsorted(chosen, ends[:-1])), ends, strict=True)
    picks = [(block, at - end + len(block)) for block, at, end in each if len(at)]
    return Rows(
        stack_rows([block.X[at] for block, at in picks]),
        np.vstack([block.Y[at] for block, at in picks]),
        np.concatenate([block.sample_weights()[at] for block, at in picks]),
    )


def units(model: Model, evidence: Evidence) -> Panel:
    """The first hidden layer: as curves over one input, lines among two, or else a map."""
    rows = _sample(evidence.rows()) if len(model.task.features) < 10 else None
    if rows is not None:
        rows = replace(rows, X=dense(rows.X))
        varying = np.flatnonzero(np.ptp(model.inputs(rows.X), axis=0)).tolist()
        if len(varying) == 1:
            return _curves(model, evidence.state, rows.X, varying[0])
        if len(varying) == 2:
            return _lines(model, evidence.state, rows, varying)
    weights = model.network.layers(evidence.state["weights"])[0][1:]
    inputs = np.sort(np.argsort(-np.abs(weights).sum(axis=1))[:MAP_SIZE])
    values = weights[inputs, :MAP_SIZE]
    if not values.size:
        return _panel(note="There are no inputs.", axes=False)
    ticks = [(row, model.name(0, i)) for row, i in enumerate(inputs.tolist())]
    cut = values.shape != weights.shape
    return _panel(
        image=Image(values, (0.5, values.shape[1] + 0.5, -0.5, len(inputs) - 0.5)),
        xlabel="unit",
        yticks=ticks[:: -(-len(ticks) // 12)],
        note="The weight from each input." + cut * f" At most {MAP_SIZE} inputs and units show.",
    )


def _curves(model: Model, state: State, seen: Floats, varying: int) -> Panel:
    column = model.input_columns[varying]
    X = np.tile(seen[0], (200, 1))
    X[:, column] = x = np.linspace(seen[:, column].min(), seen[:, column].max(), len(X))
    outputs = model.activities(state, X)[1].T
    series = [Series("", x, y, colour=i) for i, y in enumerate(outputs[:CURVES])]
    note = f"The output of each unit{_first(len(outputs))}."
    return _panel(series=series, xlabel=model.name(0, varying), ylabel="output", note=note)


def _lines(model: Model, state: State, rows: Rows, varying: list[int]) -> Panel:
    X, layer = model.inputs(rows.X), model.network.layers(model.plain_weights(state))[0]
    points, normals = X[:, varying], layer[1:][varying].T
    centre, span = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
    middle = X[0].copy()
    middle[varying] = centre
    series = [Series("", points[:, 0], points[:, 1], "points", -1)]
    # Lines are laid out where the rows fill a unit square, so that unlike scales do no harm.
    for i, (normal, net) in enumerate(
        zip(normals * span, middle @ layer[1:] + layer[0], strict=True)
    ):
        length = np.hypot(*normal)
        if i < CURVES and abs(net) < length:
            along = np.outer([-1, 1], [-normal[1], normal[0]]) / length
            x, y = (centre + span * (along - net / length * normal / length)).T
            series.append(Series("", x, y, colour=i, scales=False))
    xlim, ylim = map(tuple, np.c_[centre - 0.6 * span, centre + 0.6 * span].tolist())
    across, up = (model.name(0, i) for i in varying)
    note = f"Where the net input of each unit{_first(len(normals))} is zero."
    return _panel(series=series, xlabel=across, ylabel=up, xlim=xlim, ylim=ylim, note=note)


def _first(count: int) -> str:
    return f" among the first {CURVES}" if count > CURVES else ""


def _panel(**parts: object) -> Panel:
    return Panel("Hidden units", over_time=False, **parts)  # type: ignore[arg-type]
