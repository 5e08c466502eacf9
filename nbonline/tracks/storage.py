"""Records and histories as plain trees, for saving. The keys here are the stored format."""

from dataclasses import replace
from typing import Any

import numpy as np

from nbonline import learners
from nbonline.batch.comparators import Fit
from nbonline.core.arrays import Tree
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.losses import LOSSES, Loss, loss_named
from nbonline.core.rows import Rows
from nbonline.learners.base import Learner
from nbonline.tracks.history import History
from nbonline.tracks.lag import Lag
from nbonline.tracks.record import Record
from nbonline.tracks.reference import Against
from nbonline.tracks.scorecard import Scorecard
from nbonline.tracks.tally import Tally
from nbonline.tracks.trace import Trace
from nbonline.tracks.view import View


class Undeclared(ValueError):
    """A saved learner is a user's own code, and was not declared again as it had been."""


def dump_learner(learner: Learner) -> Tree:
    """Its name and settings. Code is never stored, so a setting that is code leaves a gap."""
    kind, settings, code = type(learner).__name__, {}, []
    for name, value in learner.settings().items():
        if isinstance(value, Loss) and _is_named(value):
            settings[name] = {"loss": value.name, "parameters": list(value.parameters)}
        elif callable(value) or isinstance(value, Loss):
            code.append(name)
        else:
            settings[name] = {"value": value}
    ours = getattr(learners, kind, None) is type(learner)
    return {"kind": kind, "settings": settings, "code": code if ours else ["class"]}


def restore_learner(name: str, tree: Tree, supplied: Learner | None) -> Learner:
    if supplied is not None:
        ours, stored = dump_learner(supplied)["settings"], tree["settings"]
        alike = all(_plain(ours.get(key)) == _plain(stored[key]) for key in stored if key != "rate")
        if type(supplied).__name__ != tree["kind"] or not alike:
            raise Undeclared(f"{name!r} was saved as a {tree['kind']} with other settings.")
        return supplied
    kind = getattr(learners, tree["kind"], None)
    if tree["code"] or not (isinstance(kind, type) and issubclass(kind, Learner)):
        raise Undeclared(
            f"The {' and '.join(tree['code']) or 'class'} of {name!r} is your own code, which a "
            "save never holds. Declare it again: "
            f"load(path, learners={{{name!r}: {tree['kind']}(...)}})."
        )
    settings = {
        key: loss_named(one["loss"], *one["parameters"]) if "loss" in one else one["value"]
        for key, one in tree["settings"].items()
    }
    return kind(**settings)


def _is_named(loss: Loss) -> bool:
    return loss.name in LOSSES and loss == loss_named(loss.name, *loss.parameters)


def _plain(setting: Any) -> Any:
    if isinstance(setting, dict):
        return {key: _plain(value) for key, value in setting.items()}
    sequence = isinstance(setting, list | tuple) or np.ndim(setting)
    return [_plain(item) for item in setting] if sequence else setting


def dump_history(history: History, rows: bool) -> Tree:
    if rows:
        history.verify(0, history.kept)
    return {
        "room": history.room if rows or not history.t else 0,
        "chunks": [chunk.dump() for chunk in history.chunks] if rows else [],
        "t": history.t,
        "delay": history.delay,
        "unscored": history.unscored,
    }


def restore_history(tree: Tree) -> History:
    chunks = tuple(replace(Chunk.restore(chunk), checksum=None) for chunk in tree["chunks"])
    return History(
        tree["room"], chunks, tree["t"], sum(map(len, chunks)), tree["delay"], tree["unscored"]
    )


def dump_record(record: Record, rows: bool) -> Tree:
    if any(callable(rate) for _, rate in record.earlier_rates):
        raise ValueError("A schedule that was replaced by hand is code, and cannot be saved.")
    record = record if rows else record.tallied()
    lag, tally, card, loss = record.lag, record.tally, record.card, record.view.task.loss
    return {
        "schema": record.view.task.schema.dump(),
        "loss_name": loss.name,
        "state": record.state,
        "trace": {"blocks": list(record.trace.blocks), "bits": record.trace.bits},
        "t": record.t,
        "loss": record.loss,
        "scores": list(record.scores) if rows else [],
        "earlier_rates": record.earlier_rates,
        "weighted": record.weighted,
        "unstable": record.unstable,
        "lag": lag and {"state": lag.state, "waiting": lag.waiting and _dump_rows(lag.waiting)},
        "tally": tally
        and {"weights": tally.frozen.weights, "label": tally.frozen.label, "total": tally.total},
        "card": {
            "t": card.t,
            "weight": card.weight,
            "arrived": card.arrived,
            "waiting": card.waiting,
            "totals": card.totals,
        },
    }


def _dump_rows(rows: Rows) -> Tree:
    return {
        "X": rows.X,
        "Y": rows.Y,
        "weight": rows.weight,
        "start": rows.start,
        "place": rows.place,
        "promised": rows.promised,
    }


def restore_record(tree: Tree, learner: Learner, against: Against, history: History) -> Record:
    schema, lag, tally, card = (
        Schema.restore(tree["schema"]),
        tree["lag"],
        tree["tally"],
        tree["card"],
    )
    # The loss was chosen on the first rows, and later ones may call for another.
    loss = learner.choose_loss(replace(schema, loss=tree["loss_name"]))
    return Record(
        View.of(learner, schema, loss),
        against,
        history,
        tree["state"],
        Trace(tuple(tree["trace"]["blocks"]), tree["trace"]["bits"]),
        tree["t"],
        tree["loss"],
        tuple(tree["scores"]),
        tuple((t, rate) for t, rate in tree["earlier_rates"]),
        tree["weighted"],
        tree["unstable"],
        lag and Lag(lag["state"], lag["waiting"] and Rows(**lag["waiting"])),
        tally and Tally(Fit(tally["weights"], tally["label"]), tally["total"]),
        Scorecard(**card),
    )
