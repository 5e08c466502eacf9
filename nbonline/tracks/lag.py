"""Predictions when labels arrive late."""

from dataclasses import dataclass, replace

import numpy as np

from nbonline.core.arrays import Floats, padded
from nbonline.core.chunk import stack_rows
from nbonline.core.rows import Rows
from nbonline.learners.evidence import State
from nbonline.tracks.view import View


@dataclass(frozen=True)
class Lag:
    """A second state of the learner that trails the first, and the rows it has yet to learn."""

    state: State
    waiting: Rows | None = None

    def after(self, rows: Rows, view: View, delay: int) -> tuple["Lag", Floats]:
        """Score each row with what was known `delay` rows before it."""
        learner, task = view.learner, replace(view.task, delay=delay)
        state, queue = learner.copy(self.state), _queued(self.waiting, rows, learner.absent)
        first, head = len(queue) - len(rows), min(len(queue), delay + 1)
        scores = [learner.scores(state, queue.X[first:head], task)] if first < head else []
        if ripe := len(queue) - head:
            scores.append(learner.scores_ahead(state, queue.part(0, ripe), queue.X[head:], task))
        rest = queue.part(ripe, len(queue))
        waiting = Rows(rest.X.copy(), rest.Y.copy(), rest.weight, rest.start, rest.place)
        return Lag(state, waiting), np.concatenate(scores)


def _queued(waiting: Rows | None, rows: Rows, absent: float) -> Rows:
    if waiting is None:
        return rows
    both = (waiting, rows)
    X = stack_rows([padded(part.X, (len(part), rows.X.shape[1]), absent) for part in both])
    Y = np.vstack([padded(part.Y, (len(part), rows.Y.shape[1])) for part in both])
    unweighted = waiting.weight is None and rows.weight is None
    weights = [part.weighted(np.ones(len(part))) for part in both]
    places = [part.place for part in both if part.place is not None]
    place = np.concatenate(places) if len(places) == 2 else None
    return Rows(X, Y, None if unweighted else np.concatenate(weights), waiting.start, place)
