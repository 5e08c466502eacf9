"""Labels as each loss wants them, and scores back to labels as they were given."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbonline.core.arrays import Floats
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.classes import as_array
from nbonline.core.errors import DataError
from nbonline.core.losses import Loss
from nbonline.learners.base import BadRow
from nbonline.learners.evidence import Task

# The label that stands for the negative class; the positive one is 1.
_NEGATIVE = {"probabilities": 0.0, "spins": -1.0, "signs": -1.0}


def outputs(loss: Loss, schema: Schema) -> int:
    """How many scores a row needs."""
    if not loss.joint:
        return 1
    if schema.classes is None:
        raise DataError(
            f"Softmax loss needs classes, but {schema.target!r} holds measurements. "
            "Use loss='square', or give the classes as text or whole numbers."
        )
    return len(schema.classes)


def predicts_classes(loss: Loss, schema: Schema) -> bool:
    """Whether the labels name classes, rather than give numbers to come close to."""
    if loss.labels not in _NEGATIVE:
        return loss.joint
    classes = schema.classes
    if classes is None or len(classes) > 2:
        return False
    if schema.coded or loss.labels == "signs" or all(c == round(c) for c in classes):
        return True
    # Two fractions on either side of the middle, such as 0.1 and 0.9, are soft labels.
    low = _NEGATIVE[loss.labels]
    soft = low <= min(classes) < (low + 1) / 2 < max(classes) <= 1
    return schema.loss == "logistic" and len(classes) == 2 and not soft


def encoded(chunk: Chunk, loss: Loss) -> Floats:
    """The labels of a chunk, one column an output."""
    schema, y = chunk.schema, chunk.y
    classes = schema.classes or ()
    if loss.labels == "none":
        return np.zeros((len(chunk), 1))
    if y is None:
        raise DataError(f"The {loss.name} loss needs labels, and these rows have none.")
    if y.ndim == 2:
        if loss.joint:
            return y
        raise DataError(f"The {loss.name} loss takes one label a row, not {y.shape[1]}.")
    known = np.arange(len(classes)) if schema.coded else classes
    if loss.joint:
        return np.asarray(1.0 * (y[:, None] == np.asarray(known)))
    if predicts_classes(loss, schema):
        if schema.positive and tuple(known) == (_NEGATIVE[loss.labels], 1):
            return y[:, None]
        positive = (y == known[0]) == (schema.positive == 0)
        ones: Floats = positive.astype(float)[:, None]
        return ones if loss.labels == "probabilities" else 2 * ones - 1
    if loss.labels == "numbers":
        if not schema.coded:
            return y[:, None]
        if all(isinstance(c, bool | np.bool_) for c in classes):
            return np.asarray(classes, float)[y.astype(int), None]
        remedy = "Leave loss= out, or choose a loss for classes."
        raise BadRow(
            0, f"{schema.target!r} holds text, but {loss.name} loss needs numbers. {remedy}"
        )
    low = _NEGATIVE[loss.labels]
    wrong = np.abs(y) != 1 if loss.labels == "signs" else (y < low) | (y > 1)
    if schema.coded or wrong.any():
        first = 0 if schema.coded else int(wrong.argmax())
        found = f"has {len(classes)} classes" if schema.coded else f"is {y[first]:g}"
        takes = "" if loss.labels == "signs" else f", or numbers from {low:g} to 1"
        remedy = "use loss='softmax' for more classes or 'square' for numbers"
        remedy = "use a learner such as Auto()" if loss.name == "zero_one" else remedy
        raise BadRow(
            first,
            f"{schema.target!r} {found}, but {loss.name} loss takes two classes{takes}. "
            f"Correct the label, or {remedy}.",
        )
    return y[:, None]


def decoded(scores: Floats, task: Task) -> NDArray[Any]:
    """Predicted values, or labels as they were given."""
    loss, schema = task.loss, task.schema
    if not predicts_classes(loss, schema):
        values = (
            np.where(scores > 0, 1.0, -1.0) if loss.labels == "signs" else loss.transfer(scores)
        )
        return values[:, 0]
    classes = as_array(schema.classes or ())
    if loss.joint:
        return np.asarray(classes[scores.argmax(axis=1)])
    side = np.where(scores[:, 0] > 0, schema.positive, 1 - schema.positive)
    return np.asarray(classes[np.minimum(side, len(classes) - 1)])


def both_classes(task: Task) -> tuple[Any, ...]:
    """The negative and the positive class, with a stand-in for one that has not been seen."""
    schema, low = task.schema, -1 if task.loss.name == "tanh" else 0
    if not predicts_classes(task.loss, schema) or not schema.classes:
        return low, 1
    first, *rest = schema.classes
    if not rest and not isinstance(first, str):
        rest = [not first if isinstance(first, bool) else low if first == 1 else 1]
    both = (first, *rest, None)[:2]
    return both if schema.positive else both[::-1]


def counts_mistakes(task: Task) -> bool:
    return task.loss.labels == "signs" or predicts_classes(task.loss, task.schema)


def errors(scores: Floats, Y: Floats, task: Task) -> Floats:
    """For each row, 1 for a wrong class and 0 for a right one, or else the squared error."""
    loss = task.loss
    if loss.joint:
        return np.asarray(1.0 * (scores.argmax(axis=1) != Y.argmax(axis=1)))
    if loss.name == "zero_one":
        return loss.values(scores, Y)
    if counts_mistakes(task):
        return np.asarray(1.0 * ((scores[:, 0] > 0) != (Y[:, 0] > 0)))
    return np.asarray((loss.transfer(scores) - Y)[:, 0] ** 2)
