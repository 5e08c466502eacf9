"""Curves, predictions and forecasts as Polars data frames."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from nbonline.core.arrays import Floats, joined
from nbonline.core.chunk import Chunk
from nbonline.core.classes import as_given
from nbonline.learners import labels
from nbonline.learners.base import BadRow
from nbonline.tracks.history import History
from nbonline.tracks.track import Track

if TYPE_CHECKING:
    from polars import DataFrame


def curves(tracks: Mapping[str, Track]) -> "DataFrame":
    import polars

    frames = []
    for name, track in tracks.items():
        found, history = track.curves, track.begun.history
        frame = _frame({"learner": [name] * len(found["t"]), "t": found["t"]})
        index = _rows(history, track.t, labelled=False)
        if index.width > 1:
            frame = frame.join(index, on="t", how="left", maintain_order="left")
        figures = ("loss", "regret", "bound", "divergence")
        columns = {n: polars.lit(found[n], polars.Float64) for n in figures}
        frames.append(
            frame.with_columns(**{_unused(n, frame.columns): c for n, c in columns.items()})
        )
    return polars.concat(frames, how="diagonal_relaxed")


def predictions(tracks: Mapping[str, Track], history: History) -> "DataFrame":
    import polars

    frames = [_rows(history, history.kept, labelled=True)]
    for name, track in tracks.items():
        if track.record and track.record.scores:
            outputs = track.record.view.task.outputs
            widened = [
                np.pad(z, ((0, 0), (0, outputs - z.shape[1])), constant_values=-np.inf)
                for z in track.record.scores
            ]
            taken = [column for frame in frames for column in frame.columns]
            frames.append(_frame(_predicted(_unused(name, taken), track, np.concatenate(widened))))
    longest = len(frames[0])
    columns = [c.extend_constant(None, longest - len(c)) for frame in frames for c in frame]
    return polars.DataFrame(columns)


def forecasts(tracks: Mapping[str, Track], chunks: list[Chunk], next_up: bool) -> "DataFrame":
    """Predictions for rows with no label. Those that are `next_up` follow the last one learned."""
    columns: dict[str, Any] = {}
    if chunks and chunks[0].index is not None:
        columns[chunks[0].schema.index or "index"] = joined([c.index for c in chunks])
    for name, track in tracks.items():
        if not track.unstable:
            scores = _forecast(track, chunks, next_up)
            columns |= _predicted(_unused(name, list(columns)), track, scores)
    return _frame(columns)


def _forecast(track: Track, chunks: list[Chunk], next_up: bool) -> Floats:
    """Scores, with NaN on a row where experts have nothing to combine yet."""
    record = track.current

    def scored(chunks: list[Chunk]) -> Floats:
        each = record.forecast(chunks) if record.lag and next_up else map(track.scores, chunks)
        return np.concatenate([np.empty((0, record.view.task.outputs)), *each])

    try:
        return scored(chunks)
    except BadRow:
        if track.classes is not None:
            raise
    rows = [chunk.part(i, i + 1) for chunk in chunks for i in range(len(chunk))]
    readable = [i for i, row in enumerate(rows) if _is_readable(track, row)]
    scores = np.full((len(rows), 1), np.nan)
    scores[readable] = scored([rows[i] for i in readable])
    return scores


def _is_readable(track: Track, row: Chunk) -> bool:
    try:
        track.learner.read(row)
    except BadRow:
        return False
    return True


def _predicted(name: str, track: Track, scores: Floats) -> dict[str, Any]:
    """The values or labels, and where the loss has it, the probability of each label."""
    task = track.begun.view.task
    columns = {name: labels.decoded(scores, task)}
    if track.classes is not None and task.loss.name in ("logistic", "softmax"):
        p = task.loss.transfer(scores)
        columns[f"{name} confidence"] = (p if task.loss.joint else np.maximum(p, 1 - p)).max(axis=1)
    return columns


def _rows(history: History, stop: int, labelled: bool) -> "DataFrame":
    """The number of each kept row, its index if it has one, and on request its label."""
    import polars

    frames = [_frame({"t": np.empty(0, np.int64)})]
    for first, chunk in history.between(0, stop):
        columns: dict[str, Any] = {"t": first + 1 + np.arange(len(chunk))}
        if chunk.index is not None:
            columns[_unused(chunk.schema.index or "index", ["t", "learner"])] = chunk.index
        if labelled and (given := as_given(chunk)) is not None:
            columns[_unused(chunk.schema.target or "label", list(columns))] = given
        frames.append(_frame(columns))
    return polars.concat(frames, how="diagonal_relaxed")


def _frame(columns: dict[str, Any]) -> "DataFrame":
    import polars

    return polars.DataFrame(columns, strict=False)


def _unused(name: str, taken: list[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name
