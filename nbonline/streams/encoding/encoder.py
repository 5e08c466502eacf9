"""A run's encoder: features and labels together."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats, Tree
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.errors import DataError
from nbonline.streams.encoding import labels, task
from nbonline.streams.encoding.cells import as_numbers
from nbonline.streams.encoding.growth import Grows
from nbonline.streams.encoding.matrix import MatrixEncoder
from nbonline.streams.encoding.table import TableEncoder
from nbonline.streams.rows import SKIP, BadRow, Rows, gaps
from nbonline.streams.sources.base import Source

Inputs = MatrixEncoder | TableEncoder


@dataclass(frozen=True)
class Encoder:
    schema: Schema
    inputs: Inputs
    labelled: int = 0
    """How many labels it has encoded."""

    @classmethod
    def plan(cls, source: Source, loss: Any) -> "Encoder":
        """The encoder for a run whose first data is `source`."""
        inputs = TableEncoder.plan(source) if source.names is None else MatrixEncoder(source.names)
        schema = Schema((), (), source.target, index=source.index)
        if source.target is not None:
            if (y := labels.surveyed(source)) is None:
                raise DataError(
                    f"No row has a label {source.target!r} to learn from. Check target=."
                )
            found = labels.survey(y, source.target, finite=source.length is not None)
            schema = task.inferred(replace(schema, **found), (source.length or 0) // source.epochs)
        if loss is not None:
            schema = replace(schema, loss=loss, basis="given")
        return cls(schema, inputs).fitted_to(source)

    def fitted_to(self, source: Source, learn: bool = True) -> "Encoder":
        """This encoder, ready for another source's columns. Raises DataError if they do not fit."""
        return self._with(self.schema, self.inputs.fitted_to(source, learn))

    def for_labels(self, source: Source, loss: Any, coming: int) -> "Encoder":
        """With the loss that the run is to have once `coming` more labels of `source` join."""
        return replace(self, schema=task.revised(self.schema, source, loss, self.labelled, coming))

    def kinds(self) -> dict[str, str]:
        """The kind of each column that a table to predict on should have."""
        if isinstance(self.inputs, TableEncoder):
            return {slot.name: slot.kind for slot in self.inputs.layout.slots.values()}
        return dict.fromkeys(self.inputs.features, "number")

    def unseen(self, rows: Rows) -> set[tuple[str, str]]:
        """The categories among these rows that have no feature, each with its column."""
        return self.inputs.unseen(rows) if isinstance(self.inputs, TableEncoder) else set()

    def learn(self, rows: Rows, source: Source) -> tuple[Chunk, "Encoder"]:
        """The longest start of `rows` that is good and has one schema, and the encoder after it.

        Raises DataError if the very first row is bad.
        """
        while True:
            try:
                return self._encode(rows, source, learn=True)
            except (BadRow, Grows) as stop:
                if stop.at == 0:
                    raise DataError(str(stop)) from None
                rows = rows[: stop.at]

    def apply(self, rows: Rows, source: Source, in_turn: bool) -> tuple[Chunk, "Encoder"]:
        """Rows to predict on, whose labels are ignored, as are features that the run has not met.

        `in_turn`, they are taken as `learn` will take them.
        """
        rows = replace(rows, y=None, weight=None)
        try:
            return (
                self.learn(rows, source)
                if in_turn
                else (self._encode(rows, source, False)[0], self)
            )
        except DataError as error:
            raise DataError(str(error).replace(f", {SKIP}", ", or leave the row out")) from None

    def _encode(self, rows: Rows, source: Source, learn: bool) -> tuple[Chunk, "Encoder"]:
        if rows.faults is not None and not (sound := gaps(rows.faults)).all():
            raise rows.bad(sound.argmin(), rows.faults[sound.argmin()])
        if rows.y is not None and isinstance(self.inputs, TableEncoder):
            rows = replace(rows, y=labels.respelled(rows.y, self.schema.classes or ()))
        y, schema = (None, self.schema) if rows.y is None else labels.encode(rows, self.schema)
        weight = _weights(rows)
        fields, inputs = self.inputs.encode(rows, source, learn)
        labelled = self.labelled + (0 if y is None else len(y))
        if source.length is None and schema.basis != "given":  # its labels cannot be read ahead
            schema = task.inferred(schema, labelled)
        after = self._with(schema, inputs, labelled)
        index = rows.index if schema.index is not None else None
        place = np.asarray(rows.places) if source.epochs > 1 else None
        fields |= {"partner": rows.partner, "group": rows.group, "index": index, "place": place}
        return Chunk(after.schema, y=y, weight=weight, **fields), after

    def _with(self, schema: Schema, inputs: Inputs, labelled: int | None = None) -> "Encoder":
        if schema.features is not inputs.features:
            schema = replace(schema, **inputs.described)
        return Encoder(schema, inputs, self.labelled if labelled is None else labelled)

    def dump(self) -> Tree:
        parts = {"schema": self.schema.dump(), "inputs": self.inputs.dump()}
        return parts | {"labelled": self.labelled}

    @classmethod
    def restore(cls, tree: Tree) -> "Encoder":
        kind = TableEncoder if tree["inputs"]["kind"] == "table" else MatrixEncoder
        inputs = kind.restore(tree["inputs"])
        return cls(
            replace(Schema.restore(tree["schema"]), **inputs.described), inputs, tree["labelled"]
        )


def _weights(rows: Rows) -> Floats | None:
    if rows.weight is None:
        return None
    weight = np.array(as_numbers(rows, "sample_weight", rows.weight))
    if not (good := np.isfinite(weight) & (weight >= 0)).all():
        at = good.argmin()
        raise rows.bad(at, f"the sample weight is {weight[at]}. Make it 0 or more, {SKIP}.")
    return weight
