"""A stream as a fixed training set, on which batch optimisers and online learners can race."""

from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import Any

import numpy as np

from nbonline.batch.checks import require_number
from nbonline.batch.descent import Descent, Log
from nbonline.batch.objective import Objective, linear_model
from nbonline.core.arrays import Ints
from nbonline.core.chunk import Chunk, join
from nbonline.core.errors import DataError
from nbonline.core.losses import Loss
from nbonline.core.rows import Rows
from nbonline.learners import GD
from nbonline.learners.base import Learner
from nbonline.learners.evidence import State
from nbonline.streams import Feed, Stream
from nbonline.tracks.view import View


@dataclass(frozen=True)
class Split:
    """All the rows of a stream in a random order, of which some may be held out."""

    chunk: Chunk
    training: Ints
    held_out: Ints
    model: Any
    """The learner whose weights the batch optimisers move."""

    @staticmethod
    def of(stream: Stream, model: Any, loss: str | Loss | None, share: float, seed: int) -> "Split":
        require_number("hold_out", share, zero=True, below=1)
        if stream.rows is None or stream.epochs > 1:
            raise DataError("A race makes its own passes. Give all the rows once, with no epochs=.")
        if model is not None and (loss or not hasattr(model, "objective")):
            raise ValueError("model= takes a network with its own loss, such as MLP(hidden=8).")
        feed = Feed()
        feed.attach(stream)
        chunk = join(list(iter(lambda: feed.take(stream.rows or 1), None)))
        # Even a learner that takes any units gets the scaled rows, so that all race on one set.
        chunk = replace(chunk, schema=replace(chunk.schema, scaled=()))
        order, held = np.random.default_rng(seed).permutation(len(chunk)), round(share * len(chunk))
        if share and not 0 < held < len(chunk):
            raise DataError(f"hold_out={share} of {len(chunk)} rows leaves one side with none.")
        return Split(chunk, order[held:], order[:held], model or GD(loss=loss))

    @property
    def loss(self) -> Loss:
        return View.of(self.model, self.chunk.schema).task.loss

    def objective(self) -> Objective:
        """The model's mean loss."""
        view, training, held_out = self._seen_by(self.model)
        if isinstance(self.model, GD):
            return linear_model(self.loss, training, held_out)
        objective: Objective = self.model.objective(view.task, training, held_out)
        return objective

    def descend(self, learner: Learner, log: Log) -> Descent:
        """Pass over the training rows again and again, updating on each."""
        view, training, held_out = self._seen_by(learner)
        task, n = view.task, len(training)
        blew_up = f"The loss blew up. {learner.remedy(task)}"

        def mean_loss(state: State, rows: Rows) -> float:
            values = task.loss.values(learner.scores(state, rows.X, task), rows.Y)
            return float(np.average(values, weights=rows.weight))

        def record(state: State, passes: float) -> Descent | None:
            value = mean_loss(state, training)
            if not value < 1e11 * (abs(first) + 1):
                return log.descent("unstable", blew_up)
            weights = np.array(learner.current_weights(state, task)).ravel()
            elsewhere = mean_loss(state, held_out) if held_out else None
            status = log.add(passes, weights, value, elsewhere)
            return None if status == "running" else log.descent(status)

        state = learner.initial(task)
        first = mean_loss(state, training)
        ended, passes = record(state, 0), count()
        while not ended:
            done = next(passes)
            # Most of an online learner's progress comes within its first pass, so look closer.
            cuts = [0, n] if done else sorted({0, *(n >> shift for shift in range(6))})
            for start, stop in pairwise(cuts):
                part = training.part(start, stop)
                rows = Rows(part.X, part.Y, part.weight, done * n + start)
                scores, _ = learner.learn(state, rows, task, np.array([len(rows)]))
                if len(scores) < len(rows):
                    return log.descent("unstable", blew_up)
                if ended := record(state, done + stop / n):
                    break
        return ended

    def _seen_by(self, learner: Learner) -> tuple[View, Rows, Rows | None]:
        own = learner.choose_loss(self.chunk.schema)
        if own.name != self.loss.name and getattr(learner, "loss", own) is not None:
            raise ValueError(
                f"{learner!r} pays {own.name} loss, but the race is under {self.loss.name} loss. "
                "Give both the same loss=."
            )
        view = View.of(learner, self.chunk.schema, self.loss)
        rows = view.rows(self.chunk, 0)

        def taken(at: Ints) -> Rows:
            return Rows(rows.X[at], rows.Y[at], None if rows.weight is None else rows.weight[at])

        return view, taken(self.training), taken(self.held_out) if len(self.held_out) else None
