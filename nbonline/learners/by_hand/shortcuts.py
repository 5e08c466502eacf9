"""A way into each compiled loop that is cheap enough to take for every row."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import numba
import numpy as np

from nbonline.batch.comparators.experts import each_loss
from nbonline.core import loop
from nbonline.core.arrays import NO_MARKS, constant
from nbonline.core.routines import FLOAT
from nbonline.core.rows import Rows
from nbonline.learners.additive.base import Additive
from nbonline.learners.auto import Auto, auto
from nbonline.learners.base import Learner
from nbonline.learners.by_hand import entries
from nbonline.learners.by_hand.dicts import LARGEST, OBJECT, bind
from nbonline.learners.evidence import State, Task
from nbonline.learners.experts import WeightedMajority
from nbonline.learners.experts import base as experts
from nbonline.learners.experts import loop as experts_loop
from nbonline.learners.logarithmic import RLS, least_squares
from nbonline.learners.networks import MLP


class Shortcut(ABC):
    """Serves dicts of known features and numbers, changing `state` in place. It declines the rest.

    `first` is any row as the learner reads it, which may begin with columns of the learner's own.
    `codes` has what the loop takes for each known label; None passes numbers as they are.
    """

    _scorer: Any = staticmethod(entries.score_by_loop)

    def __init__(
        self,
        learner: Any,
        task: Task,
        state: State,
        first: Rows,
        columns: dict[Any, int],
        codes: dict[Any, float] | None,
    ) -> None:
        self.learner, self.task, self.state, row = learner, task, state, first.X[0].copy()
        coordinates, starts = np.arange(len(row), dtype=np.int32), np.zeros(2, np.int64)
        labels, weight = np.zeros(task.outputs), np.ones(1)
        self.scores = np.empty((1, task.outputs))
        rows = constant(row), constant(coordinates, np.int32), constant(starts, np.int64)
        keys = np.fromiter(map(id, columns), np.intp, len(columns))
        parts = (
            self._arguments(first, (rows, constant(labels), constant(weight))),
            (row, coordinates, starts, keys, id(columns), np.zeros(3, np.intp), self._limits()),
            (labels, weight, self.scores, 0 if codes is None else id(codes), task.loss.joint),
        )
        self._alive, self._bound = (parts, columns, codes), bind(parts)
        self._kind = numba.typeof(self._bound)
        self.learn = self._learning()
        """Of x, y and a sample weight: whether it learned the row."""
        self.score = self._entry(self._scorer, OBJECT)
        """Of x: fills `scores` and gives their sum, which is NaN if it declines."""

    @staticmethod
    def kind_for(learner: Learner, state: State) -> "type[Shortcut] | None":
        match learner:
            case Additive() if not callable(getattr(learner, "rate", None)):
                return _ToAdditive
            case RLS(clip=None) if state["totals"][least_squares.ROWS] >= learner.caution(state)[0]:
                return _ToLeastSquares
            case Auto():
                return _ToAuto
            case experts.Combiner(experts=None) if not isinstance(learner, WeightedMajority):
                return _ToExperts
            case MLP() if not (learner.hints or learner.held_out or learner.prune):
                return _ToNetwork
        return None

    @abstractmethod
    def _arguments(self, first: Rows, data: tuple[Any, ...]) -> tuple[Any, ...]:
        """The loop's arguments, among them `data`: the row, its labels and its weight."""

    def _limits(self) -> tuple[int, float, float]:
        """The fewest features that a row may have, and what their values must lie between."""
        return 0, -LARGEST, LARGEST

    def _learning(self) -> Any:
        return self._entry(entries.learn, OBJECT, OBJECT, FLOAT)

    def _entry(self, function: Any, *types: Any) -> Any:
        # Calling the machine code directly saves Numba looking at the types on each call.
        return partial(function.compile((self._kind, *types)), self._bound)

    def settled(self) -> State:
        """The state, with whatever the loop leaves for later."""
        return self.state

    def _no_snapshots(self) -> tuple[Any, ...]:
        return tuple(np.empty((0, *self.state[name].shape)) for name in self.learner.traced)


class _ToAdditive(Shortcut):
    _scorer = staticmethod(entries.score_additive)

    def _arguments(self, first: Rows, data: tuple[Any, ...]) -> tuple[Any, ...]:
        rate_rule, given = self.learner.rate_rule(first)
        return (
            self.learner.rule(self.task, rate_rule),
            loop.Memory(*(self.state[name] for name in loop.Memory._fields)),
            *data,
            constant(given),
            NO_MARKS,
            self.scores,
            np.empty(self.task.outputs),
            self._no_snapshots(),
            (constant([], np.uint64), np.empty(0, np.uint64)),
        )


class _ToAuto(Shortcut):
    def _arguments(self, first: Rows, data: tuple[Any, ...]) -> tuple[Any, ...]:
        rest = auto.ON_TIME, NO_MARKS, self.scores, self._no_snapshots()
        return *auto.parts(self.state, self.task), *data, *rest

    def settled(self) -> State:
        return auto.summed_up(self.state, self.task)


class _ToLeastSquares(Shortcut):
    _scorer = staticmethod(entries.score_least_squares)

    def _arguments(self, first: Rows, data: tuple[Any, ...]) -> tuple[Any, ...]:
        (rows, *outcome), state = data, self.state
        # A snapshot after the one row, taken into the state itself, keeps its weights solved.
        now = np.ones(1, np.int64), self.scores[0], state["weights"][None], state["totals"][None]
        factor, caution = least_squares.factor_of(state), self.learner.caution(state)
        return factor, state["totals"], caution, (*rows, *outcome), *now


class _ToNetwork(Shortcut):
    def _arguments(self, first: Rows, data: tuple[Any, ...]) -> tuple[Any, ...]:
        parts, scratch = self.learner.parts(self.state, self.learner.model(self.task))
        return *parts, *data, NO_MARKS, self.scores, self._no_snapshots()[:3], *scratch


class _ToExperts(Shortcut):
    def _arguments(self, first: Rows, data: tuple[Any, ...]) -> tuple[Any, ...]:
        (row, *_), labels, weight = data
        self._X, self._Y, self._losses = row[None], labels[None], np.empty((1, len(row)))
        rule, memory = self.learner.rule(self.task), experts.memory(self.state)
        data = row, constant(np.ones(len(row)), np.uint8), self._losses, labels, weight
        rest = NO_MARKS, self.scores, self._no_snapshots(), experts_loop.room_for(len(row))
        return rule, memory, *data, *rest

    def _limits(self) -> tuple[int, float, float]:
        everyone = len(self.task.features)
        if self.task.loss.labels == "probabilities":
            return everyone, experts.SUREST, 1 - experts.SUREST
        return everyone, -LARGEST, LARGEST

    def _learning(self) -> Any:
        if self.learner.uses_gradient(self.task):
            return super()._learning()
        load, step = self._entry(entries.load, OBJECT, OBJECT, FLOAT), self._entry(entries.step)
        X, Y, losses, loss = self._X, self._Y, self._losses, self.task.loss

        def learn(x: Any, y: Any, w: float) -> Any:
            if not load(x, y, w):
                return False
            losses[:] = each_loss(X, Y, loss)
            return step()

        return learn

    def settled(self) -> State:
        state: State = self.learner.weighed(self.state, self.task)
        return state
