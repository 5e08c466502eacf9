"""A layered network fitted to a task: which columns it reads, and what its outputs mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats, Matrix
from nbonline.core.errors import DataError
from nbonline.core.losses import Loss
from nbonline.core.rows import Rows
from nbonline.learners.base import BadRow
from nbonline.learners.evidence import Snapshots, State, Task
from nbonline.learners.networks.backprop import CLIP
from nbonline.learners.networks.base import dense, output_names
from nbonline.learners.networks.layers import Network

MOST_WEIGHTS = 30_000_000


@dataclass(frozen=True)
class Model:
    """Hints are columns of the rows. They leave the inputs, and become the first outputs."""

    task: Task
    hidden: tuple[int, ...]
    unit: str
    hints: Sequence[str]
    hint_loss: Loss
    hint_weight: float

    @cached_property
    def hint_columns(self) -> list[int]:
        for name in self.hints:
            if name not in self.task.features:
                some = ", ".join(self.task.features[i] for i in range(len(self.task.features))[:8])
                raise DataError(f"There is no column {name!r} to take hints from. Some are {some}.")
        return [self.task.features.index(name) for name in self.hints]

    @cached_property
    def input_columns(self) -> Sequence[int]:
        every = range(len(self.task.features))
        return np.delete(every, self.hint_columns).tolist() if self.hints else every

    @cached_property
    def network(self) -> Network:
        outputs = len(self.hints) + self.task.outputs
        network = Network((len(self.input_columns), *self.hidden, outputs), self.unit)
        if network.size > MOST_WEIGHTS:
            raise DataError(
                f"This network would have {network.size:,} weights, and the limit is "
                f"{MOST_WEIGHTS:,}. Use fewer hidden units or fewer features."
            )
        return network

    @property
    def losses(self) -> list[Loss]:
        """That of each output."""
        return [self.hint_loss] * len(self.hints) + [self.task.loss] * self.task.outputs

    def name(self, layer: int, unit: int) -> str:
        """What to call a unit. Layer 0 is the inputs."""
        if layer == 0:
            return self.task.features[self.input_columns[unit]]
        if layer <= len(self.hidden):
            return f"h{layer}.{unit + 1}" if len(self.hidden) > 1 else f"h{unit + 1}"
        return [*self.hints, *output_names(self.task)][unit]

    def inputs(self, X: Matrix) -> Matrix:
        return X[:, self.input_columns] if self.hints else X

    def targets(self, rows: Rows) -> Floats:
        """The hints and then the labels."""
        if not self.hints:
            return rows.Y
        hints = dense(rows.X[:, self.hint_columns])
        if self.hint_loss.name == "logistic":
            for row, column in np.argwhere((hints < 0) | (hints > 1))[:1].tolist():
                raise BadRow(
                    row,
                    f"the hint {self.hints[column]!r} is {hints[row, column]:g}, but logistic "
                    "loss takes numbers from 0 to 1. Use hint_loss='square'.",
                )
        return np.hstack([hints, rows.Y])

    def activities(self, state: State, X: Matrix) -> list[Matrix]:
        """Each layer's outputs on these rows, scaled as the compiled loop scales them."""
        X, (mean, spread) = self.inputs(X), state["outputs"]
        if state["inputs"].size and isinstance(X, np.ndarray):
            X = np.clip(X * state["inputs"][1], -CLIP, CLIP)
        elif state["inputs"].size:
            X = X.copy()
            X.data = np.clip(X.data * state["inputs"][1, X.indices], -CLIP, CLIP)
        *layers, last = self.network.activities(state["weights"], X)
        return [*layers, mean + spread * last]

    def scores(self, state: State, X: Matrix) -> Floats:
        return np.asarray(self.activities(state, X)[-1][:, len(self.hints) :])

    def state_at(self, snapshots: Snapshots, position: int) -> State:
        """One snapshot, with room for the features and classes that have joined since."""
        state = {name: array[position] for name, array in snapshots.items()}
        then = replace(self.network, sizes=tuple(state["sizes"].tolist()))
        if then != self.network:
            state["weights"] = then.widened(state["weights"][: then.size], self.network)
        return state

    def plain_weights(self, state: State) -> Floats:
        """Weights that give the same scores with no scaling of inputs or outputs."""
        weights: Floats = state["weights"].copy()
        (first, *_, last), (mean, spread) = self.network.layers(weights), state["outputs"]
        if state["inputs"].size:
            first[1:] *= state["inputs"][1, :, None]
        last *= spread
        last[0] += mean
        return weights

    def mean_loss(self, weights: Floats, rows: Rows) -> float:
        """Without the hints."""
        scores = self.network.activities(weights, self.inputs(rows.X))[-1][:, len(self.hints) :]
        return float(np.average(self.task.loss.values(scores, rows.Y), weights=rows.weight))

    def evaluate(
        self, weights: Floats, X: Matrix, targets: Floats, shares: Floats
    ) -> tuple[float, Floats]:
        """The loss with that of the hints, each row counting by its share, and the gradient."""
        activities, h = self.network.activities(weights, X), len(self.hints)
        scores, value = activities[-1], 0.0
        slopes = np.empty_like(scores)
        parts: list[tuple[Loss, Any, float]] = [(self.task.loss, np.s_[:, h:], 1.0)]
        parts += [(self.hint_loss, np.s_[:, :h], self.hint_weight)] * (h > 0)
        for loss, columns, importance in parts:
            value += importance * float(shares @ loss.values(scores[columns], targets[columns]))
            slopes[columns] = importance * loss.slopes(scores[columns], targets[columns])
        return value, self.network.gradient(weights, activities, slopes * shares[:, None])
