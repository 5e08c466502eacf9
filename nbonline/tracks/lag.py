"""Predictions when labels arrive late."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbonline.core.arrays import NO_MARKS, Floats, padded
from nbonline.core.chunk import stack_rows
from nbonline.core.rows import Rows
from nbonline.learners.evidence import State
from nbonline.tracks.view import View


@dataclass(frozen=True)
class Lag:
    """The learner as it scored the latest row, and the rows whose labels it had not yet seen.

    A record's own state is this one once it has caught up.
    """

    state: State
    waiting: Rows | None = None

    def after(self, rows: Rows, view: View, delay: int) -> tuple["Lag", Floats, Rows]:
        """Score each row with what was known `delay` rows before it.

        Also gives the rows, with what the learner's members promised for each.
        """
        learner, lead = view.learner, delay + 1
        if learner.promises:
            rows = replace(rows, promised=np.zeros((*rows.Y.shape, learner.promises)))
        state = learner.copy(self.state)
        queue = rows if self.waiting is None else _joined(_widened(self.waiting, view), rows)
        first, scores = len(queue) - len(rows), []
        if first < lead:  # no label has come yet
            scores.append(learner.scores(state, queue.X[first:lead], view.task))
        if len(queue) > lead:
            scores.append(learner.scores_ahead(state, queue, lead, view.task))
        rest = queue.part(max(len(queue) - lead, 0), len(queue))
        waiting = deepcopy(replace(rest, checksum=None))  # it may be the user's own memory
        promised = None if queue.promised is None else queue.promised[first:]
        return Lag(state, waiting), np.concatenate(scores), replace(rows, promised=promised)

    def caught_up(self, view: View) -> State:
        """The state once the waiting labels have come."""
        state = view.learner.copy(self.state)
        if self.waiting is not None:
            view.learner.learn(state, _widened(self.waiting, view), view.task, NO_MARKS)
        return state


def _widened(rows: Rows, view: View) -> Rows:
    """With the features and classes that have joined since."""
    outputs, promised = view.task.outputs, rows.promised
    if view.learner.promises:
        shape = len(rows), outputs, view.learner.promises
        promised = np.zeros(shape) if promised is None else padded(promised, shape)
    # A learner may read several columns for each feature, as POLA does for a pair.
    X = padded(
        rows.X, (len(rows), max(rows.X.shape[1], len(view.task.features))), view.learner.absent
    )
    return replace(rows, X=X, Y=padded(rows.Y, (len(rows), outputs)), promised=promised)


def _joined(first: Rows, second: Rows) -> Rows:
    def both(one: Any, other: Any) -> Any:
        return None if one is None or other is None else np.concatenate([one, other])

    unweighted = first.weight is None and second.weight is None
    weights = (rows.sample_weights() for rows in (first, second))
    return Rows(
        stack_rows([first.X, second.X]),
        both(first.Y, second.Y),
        None if unweighted else both(*weights),
        first.start,
        both(first.place, second.place),
        promised=both(first.promised, second.promised),
    )
