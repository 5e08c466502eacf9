"""Curves, predictions and forecasts as Polars data frames."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from nbonline.core.arrays import Floats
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


def forecasts(tracks: Mapping[str, Track], chunk: Chunk | None) -> "DataFrame":
    columns: dict[str, Any] = {}
    if chunk is not None and chunk.index is not None:
        columns[chunk.schema.index or "index"] = chunk.index
    for name, track in tracks.items():
        if not track.unstable:
            outputs = track.begun.view.task.outputs
            scores = np.empty((0, outputs)) if chunk is None else _forecast(track, chunk)
            columns |= _predicted(_unused(name, list(columns)), track, scores)
    return _frame(columns)


def _forecast(track: Track, chunk: Chunk) -> Floats:
    """Scores, with NaN on a row where experts have nothing to combine yet."""
    try:
        return track.scores(chunk)
    except BadRow:
        if track.classes is not None:
            raise
        if len(chunk) == 1:
            return np.full((1, 1), np.nan)
        return np.vstack([_forecast(track, chunk.part(i, i + 1)) for i in range(len(chunk))])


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
