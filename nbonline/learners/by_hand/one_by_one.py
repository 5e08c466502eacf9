"""`learn_one`, `predict_one` and `predict_proba_one`: a learner fed by hand, outside any run."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from nbonline.core.arrays import NO_MARKS, Floats
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.errors import DataError
from nbonline.core.rows import Rows
from nbonline.learners import labels
from nbonline.learners.base import BadRow, Learner, require_positive
from nbonline.learners.by_hand.shortcuts import Shortcut
from nbonline.learners.evidence import State, Task
from nbonline.streams import rows as source
from nbonline.streams.encoding.labels import encode, survey
from nbonline.streams.values import are_numbers, as_column, plain

_ODDS = {"logistic": 1.0, "tanh": 2.0}
"""For the losses that give two classes probabilities, the log odds of a score of one."""


class OneByOne:
    """What a learner has learned through `learn_one`. A row that fails changes nothing."""

    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.t = 0
        """The rows learned."""
        self._columns: dict[Any, int] = {}
        self._task: Task | None = None
        self._state: State = {}
        self._codes: dict[Any, float] = {}
        self._shortcut: Shortcut | None = None
        self._sides: list[Any] | None = None
        """With two classes, those of a negative and of a positive score."""
        self._both: tuple[Any, ...] = ()
        """The same for probabilities, which name a class even before it is seen."""
        self._as_scored = False
        """Whether a prediction is the score itself."""

    def __getstate__(self) -> dict[str, Any]:
        # A shortcut holds addresses; the next row makes another.
        return vars(self) | {"_state": self._settled(), "_shortcut": None}

    def _settled(self) -> State:
        return self._shortcut.settled() if self._shortcut else self._state

    def drop_shortcut(self) -> None:
        """For when the rate that it was made for changes."""
        self._state, self._shortcut = self._settled(), None

    @property
    def weights(self) -> dict[str, float]:
        """The weights by name."""
        if self._task is None:
            return {}
        weights = self.learner.current_weights(self._settled(), self._task).reshape(-1).tolist()
        return {self.learner.weight_name(i, self._task): w for i, w in enumerate(weights)}

    def learn(self, x: Any, y: Any, w: float) -> None:
        shortcut = self._shortcut
        if not (
            shortcut
            and (w == 1.0 or self.learner.takes_sample_weights)
            and (shortcut.learn(x, y, w) or shortcut.learn(self._numbers(x), y, w))
        ):
            self._learn_in_full(x, y, w)
        self.t += 1

    def predict(self, x: Any) -> Any:
        if self._shortcut and (score := self._shortcut.score(x)) == score:
            if self._as_scored:
                return score
            if self._sides:
                return self._sides[score > 0]
        scores, task = self._scores(x, "square")
        return labels.decoded(scores, task).tolist()[0] if self.t or not task.loss.joint else None

    def predict_proba(self, x: Any) -> dict[Any, float]:
        task, score = self._task, self._shortcut.score(x) if self._shortcut else math.nan
        if task is None or task.loss.joint or score != score:
            scores, task = self._scores(x, "logistic")
            if task.loss.joint:
                chances = task.loss.transfer(scores)[0].tolist()
                return dict(zip(task.schema.classes or (), chances, strict=True)) if self.t else {}
            score = scores.item()
        if task.loss.name not in _ODDS:
            raise ValueError(
                f"{self.learner!r} has {task.loss.name} loss, which gives no probabilities. "
                "Give the labels as True and False, or the learner loss='logistic'."
            )
        chance = 1 / (1 + math.exp(min(-score * _ODDS[task.loss.name], 700)))
        negative, positive = self._both or labels.both_classes(task)
        return {negative: 1 - chance, positive: chance}

    def _learn_in_full(self, x: Any, y: Any, w: float) -> None:
        learner = self.learner
        if w != 1.0:
            require_positive("w", w, or_zero=True)
            if not learner.takes_sample_weights:
                raise DataError(f"{learner!r} takes no sample weights. Leave w= out.")
        schema, label = self._label(y)
        chunk, columns = self._chunk(x, schema)
        task, state = self._following(chunk.schema)
        state, weight = learner.copy(state), None if w == 1.0 else np.array([w], float)
        try:
            Y = labels.encoded(replace(chunk, y=label), task.loss)
            rows = Rows(learner.read(chunk), Y, weight, self.t)
        except BadRow as bad:
            raise self._bad(bad.problem) from None
        scores, _ = learner.learn(state, rows, task, NO_MARKS)
        if not (len(scores) and np.isfinite(scores).all()):
            remedy = learner.remedy(task)
            raise ValueError(f"{learner!r} became unstable at row {self.t + 1:,}. {remedy}")

        classifies = labels.predicts_classes(task.loss, task.schema)
        if self._task is None or task.schema.classes != self._task.schema.classes:
            two = classifies and not task.loss.joint
            self._codes = {}
            self._sides = labels.decoded(np.array([[-1.0], [1.0]]), task).tolist() if two else None
            self._both = labels.both_classes(task)
            self._as_scored = task.loss.transfer is np.asarray and task.loss.labels != "signs"
        self._columns, self._task, self._state, self._shortcut = columns, task, state, None
        if classifies or task.schema.coded or y is None:
            self._codes[y] = float(Y.argmax() if task.loss.joint else Y.item())
        if shortcut := Shortcut.kind_for(learner, state):
            numbers = task.loss.labels == "numbers" and not task.schema.coded
            codes = None if numbers else self._codes
            self._shortcut = shortcut(learner, task, state, rows, columns, codes)

    def _scores(self, x: Any, guess: str) -> tuple[Floats, Task]:
        """Before any label has been seen, the loss is the learner's own or else `guess`."""
        if self._task and self._shortcut and not math.isnan(self._shortcut.score(self._numbers(x))):
            return self._shortcut.scores, self._task
        blank = Schema((), (), "y", (False, True), coded=True, loss=guess)
        chunk, _ = self._chunk(x, self._task.schema if self._task else blank)
        task, state = self._following(chunk.schema)
        try:
            return self.learner.scores(state, self.learner.read(chunk), task), task
        except BadRow as bad:
            raise self._bad(bad.problem) from None

    def _following(self, schema: Schema) -> tuple[Task, State]:
        """The task and state once the features and classes of `schema` have joined."""
        learner, before = self.learner, self._task
        if before and schema is before.schema:
            return before, self._state
        loss = before.loss if before else learner.choose_loss(schema)
        task = Task(loss, learner.features(schema), labels.outputs(loss, schema), schema)
        if before is None:
            return task, learner.initial(task)
        grew = (task.outputs, len(task.features)) != (before.outputs, len(before.features))
        return task, learner.grown(self._state, task) if grew else self._state

    def _label(self, y: Any) -> tuple[Schema, Floats | None]:
        """The schema that has this label in it, and the label as a chunk would hold it."""
        schema = self._task.schema if self._task else None
        if y is None and (schema is None or schema.target is None):
            return schema or Schema((), ()), None
        column = as_column([y], "y")
        if plain(y) is None or (column.dtype.kind == "f" and not np.isfinite(column).all()):
            raise self._bad(f"the label is {y}. Give one, or leave the row out.")
        if schema is None:
            schema = Schema((), (), "y", **survey(column, "y", finite=False))
        elif schema.target is None:
            return schema, None
        if not schema.coded and column.dtype.kind not in "biuf":
            raise self._bad(f"the label is {y!r}, but the earlier ones were numbers.")
        label, schema = encode(source.Rows({}, range(self.t + 1, self.t + 2), y=column), schema)
        return schema, label

    def _chunk(self, x: Any, schema: Schema) -> tuple[Chunk, dict[Any, int]]:
        """One row, and the columns with any that it adds. Two dicts in a tuple are a pair."""
        if type(x) is dict and list(x) == list(self._columns) and are_numbers(x.values()):
            X = np.array([list(x.values())], float)
            if math.isfinite(X.sum()):  # the usual row: just like the last
                return Chunk(schema, X, X), self._columns
        pair = isinstance(x, tuple) and len(x) == 2 and not isinstance(x[0], Real)
        points, columns = [self._numbers(point) for point in (x if pair else [x])], self._columns
        if new := dict.fromkeys(key for point in points for key in point if key not in columns):
            columns = columns | {key: len(columns) + i for i, key in enumerate(new)}
            names = (*schema.features, *map(str, new))
            schema = replace(schema, features=names, raw_features=names)
        values = np.full((len(points), len(columns)), np.nan)
        for row, point in zip(values, points, strict=True):
            row[[columns[key] for key in point]] = list(point.values())
        absent = np.isnan(values)
        values[absent] = 0.0
        X, missing = values[:1], absent[:1] if absent.any() else None
        return Chunk(schema, X, X, missing=missing, partner=values[1:] if pair else None), columns

    def _numbers(self, x: Any) -> dict[Any, float]:
        """The row as finite numbers by name. Text becomes an indicator of each value."""
        if isinstance(x, list | tuple | np.ndarray):
            x = {f"x{i}": value for i, value in enumerate(x)}
        if not isinstance(x, Mapping):
            raise TypeError(f"Expected a dict of features, not a {type(x).__name__}.")
        numbers = {}
        for key, given in x.items():
            value = given if type(given) is float else plain(given)
            if isinstance(given, str):
                if not self.learner.takes_indicators:
                    raise self._bad(f"{key!r} is text, but {self.learner!r} takes only numbers.")
                numbers[f"{key}={given}"] = 1.0
            elif isinstance(value, int | float) and math.isfinite(value):
                numbers[key] = float(value)
            else:
                remedy = "Give a finite number or text, or leave the feature out."
                raise self._bad(f"{key!r} is {given!r}. {remedy}")
        return numbers

    def _bad(self, problem: str) -> DataError:
        return DataError(f"Row {self.t + 1:,}: {problem}")
