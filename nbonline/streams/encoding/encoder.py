"""A run's encoder: features and labels together."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats, Tree
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.errors import DataError
from nbonline.streams.encoding import labels
from nbonline.streams.encoding.cells import as_numbers
from nbonline.streams.encoding.growth import Grows
from nbonline.streams.encoding.matrix import MatrixEncoder
from nbonline.streams.encoding.table import TableEncoder
from nbonline.streams.rows import SKIP, BadRow, Rows, gaps, name_key
from nbonline.streams.sources.base import Source


@dataclass(frozen=True)
class Encoder:
    schema: Schema
    inputs: MatrixEncoder | TableEncoder

    @classmethod
    def plan(cls, source: Source, loss: Any) -> "Encoder":
        """The encoder for a run whose first data is `source`."""
        inputs = TableEncoder.plan(source) if source.names is None else MatrixEncoder(source.names)
        fields: dict[str, Any] = {}
        if source.target is not None:
            if (y := labels.surveyed(source)) is None:
                raise DataError(
                    f"No row has a label {source.target!r} to learn from. Check target=."
                )
            fields = labels.survey(y, source.target, finite=source.length is not None)
        if loss is not None:
            fields["loss"] = loss
        schema = Schema(inputs.features, inputs.raw_features, source.target, index=source.index)
        return cls(replace(schema, **fields), inputs).fitted_to(source)

    def fitted_to(self, source: Source, learn: bool = True) -> "Encoder":
        """This encoder, ready for another source. Raises DataError if that does not fit."""
        if learn and (source.target is None) != (self.schema.target is None):
            raise DataError(
                "The run has no labels, but this data has. Leave them out, or start a new run."
                if self.schema.target is None
                else f"The run learns {self.schema.target!r}, but this data has no labels. "
                "Pass y or target=; to forecast, use predict()."
            )
        if learn and source.index is not None and self.schema.index is None:
            raise DataError(
                "The run began without index=, so an index cannot tell which rows it has met. "
                "Leave it out, or start a new run with it."
            )
        return _with(self.schema, self.inputs.fitted_to(source, learn))

    def kinds(self) -> dict[str, str]:
        """The kind of each column that a table to predict on should have."""
        if isinstance(self.inputs, TableEncoder):
            return {key: slot.kind for key, slot in self.inputs.layout.slots.items()}
        return {name_key(name): "number" for name in self.inputs.features}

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

    def apply(self, rows: Rows, source: Source) -> Chunk:
        """Rows to predict on. Their labels, and features that the run has not met, are ignored."""
        try:
            return self._encode(replace(rows, y=None, weight=None), source, learn=False)[0]
        except BadRow as error:
            raise DataError(str(error).replace(f", {SKIP}", ", or leave the row out")) from None

    def _encode(self, rows: Rows, source: Source, learn: bool) -> tuple[Chunk, "Encoder"]:
        if rows.faults is not None and not (sound := gaps(rows.faults)).all():
            raise rows.bad(sound.argmin(), rows.faults[sound.argmin()])
        if rows.y is not None and isinstance(self.inputs, TableEncoder):
            rows = replace(rows, y=labels.respelled(rows.y, self.schema.classes or ()))
        y, schema = (None, self.schema) if rows.y is None else labels.encode(rows, self.schema)
        weight = _weights(rows)
        fields, inputs = self.inputs.encode(rows, source, learn)
        after = self if schema is self.schema and inputs is self.inputs else _with(schema, inputs)
        index = rows.index if schema.index is not None else None
        if learn and index is None and schema.index is not None:
            raise rows.bad(0, f"the run identifies rows by index={schema.index!r}. Pass it again.")
        place = np.asarray(rows.places) if source.epochs > 1 else None
        fields |= {"partner": rows.partner, "group": rows.group, "index": index, "place": place}
        return Chunk(after.schema, y=y, weight=weight, **fields), after

    def dump(self) -> Tree:
        return {"schema": self.schema.dump(), "inputs": self.inputs.dump()}

    @classmethod
    def restore(cls, tree: Tree) -> "Encoder":
        kind = TableEncoder if tree["inputs"]["kind"] == "table" else MatrixEncoder
        return _with(Schema.restore(tree["schema"]), kind.restore(tree["inputs"]))


def _with(schema: Schema, inputs: MatrixEncoder | TableEncoder) -> Encoder:
    if schema.features is not inputs.features:
        schema = replace(schema, features=inputs.features, raw_features=inputs.raw_features)
    return Encoder(schema, inputs)


def _weights(rows: Rows) -> Floats | None:
    if rows.weight is None:
        return None
    weight = np.array(as_numbers(rows, "sample_weight", rows.weight))
    if not (good := np.isfinite(weight) & (weight >= 0)).all():
        at = good.argmin()
        raise rows.bad(at, f"the sample weight is {weight[at]}. Make it 0 or more, {SKIP}.")
    return weight
