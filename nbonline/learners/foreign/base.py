"""What River's and scikit-learn's models share as learners."""

import copy
from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from nbonline.batch.comparators import Comparison, Free
from nbonline.core.arrays import Floats, Matrix, padded
from nbonline.core.chunk import Schema
from nbonline.core.errors import DataError
from nbonline.core.losses import LOSSES, Loss, loss_named
from nbonline.core.rows import Rows
from nbonline.learners.base import BadRow, Learner
from nbonline.learners.evidence import Bound, Evidence, Snapshots, State, Task
from nbonline.learners.foreign.lineage import Lineage

LEAST_CHANCE = 1e-15
"""The least probability that a model is held to, so that a confident mistake costs 34.5."""

WILD_ROWS = 20
"""A model whose scores pass a million times the labels on so many rows running is stopped."""


@dataclass(repr=False, eq=False)
class Foreign(Learner):
    """Another library's model. Each run teaches its own copy of the model as it was given."""

    model: Any

    library: ClassVar[str]
    advice = "Lower its learning rate, or scale the inputs."

    def __post_init__(self) -> None:
        # A replay must start where the run did, whatever the user does with the original.
        vars(self)["model"] = copy.deepcopy(self.model)

    # What a library supplies

    @property
    @abstractmethod
    def classifies(self) -> bool: ...

    @property
    @abstractmethod
    def gives_probabilities(self) -> bool: ...

    @property
    @abstractmethod
    def is_linear(self) -> bool:
        """Whether it has a weight for each feature."""

    @abstractmethod
    def takes_many_classes(self, schema: Schema) -> bool: ...

    @abstractmethod
    def inputs(self, X: Matrix, task: Task) -> list[Any]:
        """Each row in the form that the model takes."""

    @abstractmethod
    def score(self, model: Any, x: Any, classes: tuple[Any, ...], loss: Loss) -> Any:
        """The score of one row, or one for each class under softmax loss."""

    @abstractmethod
    def teach(self, model: Any, x: Any, y: Any, classes: tuple[Any, ...], weight: Any) -> None:
        """Have the model learn one row. Raises `OverflowError` if it blows up."""

    @abstractmethod
    def coefficients(self, model: Any, task: Task) -> Any:
        """The weights of a linear model, to broadcast to (outputs, features)."""

    @abstractmethod
    def parameters(self) -> list[str]:
        """What a sweep may vary."""

    @abstractmethod
    def with_parameters(self, **values: Any) -> Any:
        """The model with these values, untrained; as it is if there are none."""

    def two_labels(self, schema: Schema) -> tuple[Any, ...]:
        """What the model is told for the negative and the positive class."""
        classes = schema.classes or ()
        if len(classes) != 2:
            return False, True
        return classes if schema.positive else classes[::-1]

    # The learner that this makes

    @property
    def shown(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("regret", "weights") if self.is_linear else ("regret",)

    def choose_loss(self, schema: Schema) -> Loss:
        if schema.target is None:
            raise DataError(f"These rows have no labels, and {self!r} needs them. Pass labels.")
        theirs = loss_named(schema.loss or "square")
        if not self.classifies:
            return theirs if theirs.labels == "numbers" else LOSSES["square"]
        if schema.classes is None:
            raise DataError(
                f"{self!r} is a classifier, but {schema.target!r} holds measurements. "
                "Use a regressor, or give the classes as text or whole numbers."
            )
        if self.takes_many_classes(schema):
            return LOSSES["softmax"]
        if len(schema.classes) > 2 and schema.loss != "logistic":
            raise DataError(
                f"{self!r} tells two classes apart, but {schema.target!r} has "
                f"{len(schema.classes)}. Wrap it in River's multiclass.OneVsRestClassifier."
            )
        return LOSSES["logistic" if self.gives_probabilities else "zero_one"]

    def initial(self, task: Task) -> State:
        weights = np.zeros((task.outputs, len(task.features) * self.is_linear))
        if self.is_linear:
            weights[:] = self.coefficients(self.model, task)
        # Fixed now, as on a one-shot source the second class may come later.
        labels = list(self.two_labels(task.schema)) if self.classifies else []
        return {
            "model": Lineage(self.model),
            "weights": weights,
            "labels": labels,
            "wild": [0.0, 0],
        }

    def grown(self, state: State, task: Task) -> State:
        shape = (task.outputs, len(task.features) * self.is_linear)
        return state | {"weights": padded(state["weights"], shape)}

    def copy(self, state: State) -> State:
        return state | {"model": state["model"].successor(), "weights": state["weights"].copy()}

    def update(self, state: State, rows: Rows, task: Task) -> Floats:
        lesson = partial(
            self._lesson, self.inputs(rows.X, task), rows, _classes(state, task), task.loss
        )
        scores: Floats = state["model"].teach(lesson)
        if self.is_linear:
            state["weights"][:] = self.coefficients(state["model"].model, task)
        return scores if self.classifies else scores[: _sound_rows(state, scores, rows)]

    def learn(self, state: State, rows: Rows, task: Task, marks: Any) -> tuple[Floats, Snapshots]:
        try:
            return super().learn(state, rows, task, marks)
        except BadRow as bad:  # `_lesson` counts from the start of the run
            raise BadRow(bad.position - rows.start, bad.problem) from bad.__cause__

    def _lesson(
        self, inputs: list[Any], rows: Rows, classes: tuple[Any, ...], loss: Loss, model: Any
    ) -> Floats:
        """Predict and then learn each row."""
        labels = rows.Y[:, 0].tolist()
        if classes:
            soft = ~np.isin(rows.Y, (-1, 0, 1)).all(axis=1)
            for i in np.flatnonzero(soft)[:1]:
                raise BadRow(rows.start + int(i), f"{self!r} takes classes, not probabilities.")
            which = rows.Y.argmax(axis=1) if loss.joint else rows.Y[:, 0] > 0
            labels = [classes[position] for position in which.tolist()]
        weights = [None] * len(rows) if rows.weight is None else rows.weight.tolist()
        scores = np.empty(rows.Y.shape)
        for i, (x, y, weight) in enumerate(zip(inputs, labels, weights, strict=True)):
            try:
                scores[i] = self.score(model, x, classes, loss)
                self.teach(model, x, y, classes, weight)
            except OverflowError:
                return scores[:i]
            except Exception as error:
                problem = f"{self.library} raised {type(error).__name__}: {error}"
                raise BadRow(rows.start + i, problem) from error
        return scores

    def scores(self, state: State, X: Matrix, task: Task) -> Floats:
        model, classes = state["model"].model, _classes(state, task)
        scores = np.empty((X.shape[0], task.outputs))
        for i, x in enumerate(self.inputs(X, task)):
            scores[i] = self.score(model, x, classes, task.loss)
        return scores

    def weights(self, snapshots: Snapshots, task: Task) -> Floats:
        return np.asarray(snapshots["weights"] if task.loss.joint else snapshots["weights"][:, 0])

    def comparison(self, task: Task) -> Comparison:
        return Free(LOSSES["hinge"] if task.loss.name == "zero_one" else task.loss)

    def bounds(self, evidence: Evidence) -> list[Bound]:
        return [Bound("a-priori", reason=f"no theorem of ours covers a {self.library} model")]

    def notes(self, state: State, task: Task) -> list[str]:
        notes = ["the run teaches a copy, run[name].model, and leaves your own object as it was."]
        model = state["model"].model
        if self.is_linear and np.any(getattr(model, "intercept", getattr(model, "intercept_", 0))):
            notes.append("it has an intercept of its own, besides the weights shown.")
        if task.loss.joint and not self.gives_probabilities:
            notes.append("it gives no probabilities, so judge it by error rate rather than loss.")
        return notes

    def check_storable(self, name: str) -> None:
        raise ValueError(
            f"{name!r} is a {self.library} model, which only pickle can store, and a save holds no "
            f"pickles. Nothing was written. Pickle run[{name!r}].model, or the whole run."
        )


def _classes(state: State, task: Task) -> tuple[Any, ...]:
    return (task.schema.classes or ()) if task.loss.joint else tuple(state["labels"])


def from_chances(chances: Any, loss: Loss) -> Any:
    """The scores that stand for a probability of each class."""
    logs = np.log(np.maximum(chances, LEAST_CHANCE))
    return logs if loss.joint else logs[1] - logs[0]


def from_label(label: Any, classes: tuple[Any, ...], loss: Loss) -> Any:
    """The scores of a model that only names a class; all zero if it names none."""
    chosen = np.array([float(label == one) for one in classes])
    return chosen if loss.joint else chosen[1] - chosen[0]


def _sound_rows(state: State, scores: Floats, rows: Rows) -> int:
    """How many rows come before it has blown up. One wild score is not yet that: many recover."""
    largest, streak = state["wild"]
    for i, (score, label) in enumerate(zip(scores[:, 0], rows.Y[:, 0], strict=False)):
        largest = max(largest, abs(label))
        streak = streak + 1 if abs(score) > 1e6 * largest > 0 else 0
        if streak == WILD_ROWS:
            return i
    state["wild"] = [largest, streak]
    return len(scores)
