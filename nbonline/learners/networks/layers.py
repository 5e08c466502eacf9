"""The shape of a layered network, and its mathematics on many rows at once."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nbonline.core.arrays import Floats, Matrix, padded

# Each kind of unit: its output, and its slope as a function of that output.
UNITS: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "tanh": (np.tanh, lambda a: 1 - a * a),
    "sigmoid": (lambda z: 0.5 + 0.5 * np.tanh(0.5 * z), lambda a: a * (1 - a)),
    "relu": (lambda z: np.maximum(z, 0.0), np.sign),
}


@dataclass(frozen=True)
class Network:
    """Layers of these sizes, from the inputs to the outputs. Its weights are one flat vector.

    >>> network = Network((2, 3, 1), "tanh")
    >>> [layer.shape for layer in network.layers(np.zeros(network.size))]
    [(3, 3), (4, 1)]
    """

    sizes: tuple[int, ...]
    unit: str

    @property
    def shapes(self) -> list[tuple[int, int]]:
        return [(1 + below, above) for below, above in pairwise(self.sizes)]

    @property
    def size(self) -> int:
        return sum(rows * columns for rows, columns in self.shapes)

    def layers(self, weights: Floats) -> list[Floats]:
        """A view of each layer: a row of biases, then a row for each unit below."""
        ends = np.cumsum([rows * columns for rows, columns in self.shapes])
        parts = zip(np.split(weights, ends[:-1]), self.shapes, strict=True)
        return [part.reshape(shape) for part, shape in parts]

    def random(self, rng: np.random.Generator) -> Floats:
        """Weights small enough that no unit saturates on inputs of size one."""
        reaches = [np.full(rows * columns, (3 / rows) ** 0.5) for rows, columns in self.shapes]
        return np.asarray(rng.uniform(-1, 1, self.size) * np.concatenate(reaches))

    def widened(self, weights: Floats, wider: "Network", fill: float = 0.0) -> Floats:
        """The same weights in a network that has more inputs or outputs."""
        parts = zip(self.layers(weights), wider.shapes, strict=True)
        return np.concatenate([padded(layer, shape, fill).ravel() for layer, shape in parts])

    def activities(self, weights: Floats, X: Matrix) -> list[Matrix]:
        """The inputs, the outputs of each hidden layer, and the scores."""
        *hidden, last = self.layers(weights)
        found = [X]
        for layer in hidden:
            found.append(UNITS[self.unit][0](found[-1] @ layer[1:] + layer[0]))
        return [*found, found[-1] @ last[1:] + last[0]]

    def gradient(self, weights: Floats, activities: list[Matrix], slopes: Floats) -> Floats:
        """Backpropagate the loss's slopes in the scores, and sum over the rows."""
        gradient = np.empty(self.size)
        parts = zip(self.layers(weights), self.layers(gradient), activities, strict=False)
        for layer, part, below in reversed(list(parts)):
            part[0], part[1:] = slopes.sum(axis=0), below.T @ slopes
            if below is not activities[0]:
                slopes = slopes @ layer[1:].T * UNITS[self.unit][1](below)
        return gradient
