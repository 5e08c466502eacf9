"""Whether the arrays of a loaded run fit its schema. Compiled loops take that on trust."""

import copy
from typing import Any

import numpy as np

from nbonline import learners
from nbonline.core.chunk import Chunk
from nbonline.learners.evidence import State
from nbonline.run.race import Race
from nbonline.streams.encoding.encoder import Encoder
from nbonline.streams.encoding.table import TableEncoder
from nbonline.tracks.history import History
from nbonline.tracks.record import Record
from nbonline.tracks.view import View


def check(race: Race) -> None:
    """Raise ValueError at the first thing that does not fit."""
    if encoder := race.feed.encoder:
        _check_encoder(encoder)
    records = [track.record for track in race.tracks.values() if track.record]
    for history in {race.history, *(record.history for record in records)}:
        _require(history.kept <= history.t and history.delay >= 0)
        for chunk in history.chunks:
            _check_chunk(chunk)
    for record in records:
        _check_record(record, record.history)
        if encoder and not (race.duelling or record.unstable):
            _require(len(record.view.task.schema.features) <= len(encoder.schema.features))


def _require(fits: Any) -> None:
    if not fits:
        raise ValueError("An array does not fit the schema.")


def _fits(array: Any, *shape: int, dtype: Any = np.float64) -> bool:
    packed = not isinstance(array, np.ndarray) or array.flags.c_contiguous
    return bool(array.shape == shape and array.dtype == dtype and packed)


def _check_encoder(encoder: Encoder) -> None:
    inputs, columns = encoder.inputs, len(encoder.schema.raw_features)
    if moments := inputs.moments:
        arrays = moments.count, moments.mean, moments.squares, moments.centred
        _require(all(_fits(array, columns) for array in arrays))
    if isinstance(inputs, TableEncoder):
        places = [at for slot in inputs.layout.slots.values() for at in slot.at.values()]
        _require(len(set(places)) == len(places))
        _require(all(0 <= at < len(inputs.layout.dense) for at in places))


def _check_chunk(chunk: Chunk) -> None:
    n, schema = len(chunk), chunk.schema
    _require(_fits(chunk.X, n, len(schema.features)))
    _require(_fits(chunk.raw, n, len(schema.raw_features)))
    _require(chunk.y is None or _fits(chunk.y, n) or _fits(chunk.y, n, len(schema.classes or ())))
    _require(chunk.missing is None or _fits(chunk.missing, *chunk.raw.shape, dtype=bool))
    _require(chunk.partner is None or _fits(chunk.partner, *chunk.X.shape))
    _require(all(each is None or _fits(each, n) for each in (chunk.weight, chunk.group)))
    _require(all(each is None or each.shape == (n,) for each in (chunk.index, chunk.place)))


def _check_record(record: Record, history: History) -> None:
    view, (outputs, d) = record.view, record.view.shape
    _check_state(record.state, view)
    if record.lag:
        _check_state(record.lag.state, view)
    if record.lag and (rows := record.lag.waiting):
        n, k = rows.Y.shape
        _require(n <= history.delay + 1 and k <= outputs and _fits(rows.Y, n, k))
        width = 2 * d if view.learner.takes_pairs else min(rows.X.shape[1], d)
        _require(_fits(rows.X, n, width) and (rows.weight is None or _fits(rows.weight, n)))
        _require(rows.promised is None or _fits(rows.promised, n, k, view.learner.promises))
    _require(sum(map(len, record.scores)) == min(record.t, history.kept))
    _require(all(_fits(z, len(z), min(z.shape[1], outputs)) for z in record.scores))
    for block in record.trace.blocks:
        _require(block.keys() == record.now.keys())
        for name, now in record.now.items():
            _require(block[name].ndim == now.ndim and len(block[name]) == len(block["t"]))


def _check_state(state: State, view: View) -> None:
    if getattr(learners, type(view.learner).__name__, None) is not type(view.learner):
        return  # a user's own learner may keep whatever it likes
    # The weights that it started from are too few once a feature has joined.
    learner = copy.copy(view.learner)
    if "start" in learner.settings():
        vars(learner)["start"] = None
    expected = learner.template(state, view.task)
    _require(state.keys() == expected.keys())
    _require(all(_fits(state[name], *a.shape, dtype=a.dtype) for name, a in expected.items()))
