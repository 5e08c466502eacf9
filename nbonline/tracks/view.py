"""How a learner, or its comparator, sees a chunk."""

from dataclasses import dataclass, replace
from typing import Any

from nbonline.core.arrays import Matrix, padded
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.errors import DataError
from nbonline.core.losses import Loss
from nbonline.core.rows import Rows
from nbonline.learners import labels
from nbonline.learners.base import Learner
from nbonline.learners.evidence import Task
from nbonline.tracks.history import History


@dataclass(frozen=True)
class View:
    """A learner and its task: all that it takes to turn chunks into `Rows`."""

    learner: Learner
    task: Task

    @staticmethod
    def of(learner: Learner, schema: Schema, loss: Loss | None = None) -> "View":
        if loss is None:
            _require_task(learner, schema)
            loss = learner.choose_loss(schema)
        task = Task(loss, learner.features(schema), labels.outputs(loss, schema), schema)
        return View(learner, task)

    def following(self, schema: Schema) -> "View":
        """The same, once the stream has come to `schema`."""
        if schema is self.task.schema:
            return self
        _require_task(self.learner, schema)
        return View.of(self.learner, schema, self.task.loss)

    def with_learner(self, learner: Learner) -> "View":
        return replace(self, learner=learner)

    @property
    def shape(self) -> tuple[int, int]:
        return self.task.outputs, len(self.task.features)

    def inputs(self, chunk: Chunk) -> Matrix:
        X = self.learner.read(chunk)
        if chunk.schema is self.task.schema:
            return X
        joined_since = len(self.task.features) - len(self.learner.features(chunk.schema))
        return padded(X, (len(chunk), X.shape[1] + joined_since), self.learner.absent)

    def rows(self, chunk: Chunk, start: int) -> Rows:
        """`chunk`, widened to the features and classes known now."""
        if chunk.weight is not None and not self.learner.takes_sample_weights:
            raise DataError(f"{self.learner!r} takes no sample weights. Leave sample_weight= out.")
        if chunk.partner is not None and not self.learner.takes_pairs:
            raise DataError(f"{self.learner!r} learns from single rows, not pairs. Use POLA.")
        X, checksum = self.inputs(chunk), chunk.checksum
        Y = padded(labels.encoded(chunk, self.task.loss), (len(chunk), self.task.outputs))
        wanted = checksum and checksum.X is X and not checksum.taken
        return Rows(X, Y, chunk.weight, start, chunk.place, checksum if wanted else None)

    def kept(self, history: History, start: int, stop: int) -> list[Rows]:
        """The kept rows from start to stop, weighted as they count in the loss."""
        blocks = (self.rows(chunk, first) for first, chunk in history.between(start, stop))
        return [rows.scored_from(history.unscored) for rows in blocks]

    def source(self, history: History) -> Any:
        """Equal for two views that get the very same inputs from `history`."""
        for _, chunk in history.between(0, 1):
            if self.learner.takes_any_units and chunk.schema.scaled:
                return "unscaled"
            X = self.learner.read(chunk)
            if X is chunk.X or X is chunk.raw:
                return "prepared" if X is chunk.X else "raw"
        return type(self.learner), id(self.learner)


def _require_task(learner: Learner, schema: Schema) -> None:
    """Ask what the labels are, if that is in doubt and would change what the learner does."""
    if schema.basis != "in doubt":
        return
    try:
        as_classes = learner.choose_loss(replace(schema, loss="softmax"))
    except DataError:  # it cannot take classes
        return
    if as_classes.joint and not learner.choose_loss(schema).joint:
        values = sorted(schema.classes or ())
        raise DataError(
            f"{schema.target!r} holds {len(values)} whole numbers from {values[0]:g} to "
            f'{values[-1]:g}, which may be classes or counts. Give the data loss="softmax" for '
            'classes, or loss="square" for numbers.'
        )
