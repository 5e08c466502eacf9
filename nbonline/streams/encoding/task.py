"""A loss that was inferred from the labels: when it is in doubt, and when it gives way."""

from dataclasses import replace
from typing import Any

import numpy as np

from nbonline.core.chunk import Schema
from nbonline.core.errors import NEW_RUN, DataError
from nbonline.core.losses import loss_named
from nbonline.streams.encoding import labels
from nbonline.streams.encoding.cells import as_words
from nbonline.streams.sources.base import Source

ENOUGH = 100
"""After so many labels of two values or more, one that does not fit is taken for a mistake."""


def inferred(schema: Schema, count: int) -> Schema:
    """The schema whose loss was inferred from `count` labels, saying if they leave it in doubt."""
    basis = "in doubt" if schema.loss == "square" and may_be_classes(schema, count) else "inferred"
    return schema if schema.basis == basis else replace(schema, basis=basis)  # type: ignore[arg-type]


def may_be_classes(schema: Schema, count: int) -> bool:
    """Whether the labels are 3 to 30 whole numbers from 0 to 99, each twice or more on average."""
    values = () if schema.coded else schema.classes or ()
    return 3 <= len(values) <= min(30, count / 2) and all(0 <= value <= 99 for value in values)


def revised(schema: Schema, source: Source, loss: Any, before: int, coming: int) -> Schema:
    """The schema of a run of `before` labels that takes `coming` more from `source`."""
    if loss is not None and schema.loss is not None and loss_named(loss) == loss_named(schema.loss):
        return schema if schema.basis == "given" else replace(schema, basis="given")
    if loss is not None and schema.basis == "given":
        began = "without loss=" if schema.loss is None else f"with {_spelled(schema.loss)}"
        raise DataError(
            f"The run began {began}, and this data comes with {_spelled(loss)}. "
            f"Give it the same, or {NEW_RUN}."
        )
    if schema.basis == "given" or (loss is None and source.length is None):
        return schema
    whole = _with_labels(schema, source, before + coming)
    if loss is not None:
        return replace(whole, loss=loss, basis="given")
    too_few = before < ENOUGH or len(schema.classes or ()) < 2
    # Softmax suits two classes as well, so it has no need to give way.
    if too_few and whole.loss != schema.loss and schema.loss != "softmax":
        return inferred(whole, before + coming)
    basis = inferred(replace(whole, loss=schema.loss), before + coming).basis
    return schema if schema.basis == basis else replace(schema, basis=basis)


def _with_labels(schema: Schema, source: Source, count: int) -> Schema:
    """As one look at the run's labels and those of a finite source together would have it."""
    y = None if source.length is None else labels.surveyed(source)
    if schema.classes is None or y is None or y.ndim > 1:
        return schema
    if schema.coded:
        y = labels.respelled(
            as_words(y) if isinstance(schema.classes[0], str) else y, schema.classes
        )
    elif y.dtype.kind not in "iuf":
        return schema  # its first row is then reported
    novel = [c for c in labels.distinct(y).tolist() if c is not None and c not in schema.classes]
    classes = [*schema.classes, *novel]
    every = np.array(classes * min(count, 3), object if schema.coded else None)
    found = labels.survey(every[: max(count, len(classes))], schema.target or "", finite=True)
    if not schema.coded:
        return replace(replace(schema, classes=None), **found)
    # Rows that are kept hold positions in `classes`, so new ones can only join at the end.
    positive = (
        classes.index(found["classes"][found["positive"]]) if len(classes) == 2 else schema.positive
    )
    return replace(schema, classes=tuple(classes), positive=positive, loss=found["loss"])


def _spelled(loss: Any) -> str:
    return f"loss={getattr(loss, 'name', loss)!r}"
