"""The wiring of networks, as panels."""

from collections.abc import Iterator, Sequence
from itertools import count, product

import numpy as np

from nbonline.core.arrays import Floats, Ints
from nbonline.core.panel import Panel, Series, Text
from nbonline.learners.networks.model import Model

MOST_UNITS = 16
"""Of a layer, or of the inputs."""
POSITIVE, NEGATIVE, UNIT = 0, 3, -1
_SIGNS = ("positive", 1, POSITIVE), ("negative", -1, NEGATIVE)


def layered(model: Model, weights: Floats) -> Panel:
    """Layers from left to right."""
    sizes = model.network.sizes
    shown = [min(size, MOST_UNITS) for size in sizes]
    places = [np.c_[np.full(n, i), 0.5 - (np.arange(n) + 0.5) / n] for i, n in enumerate(shown)]
    starts, ends, values = [], [], []
    for i, layer in enumerate(model.network.layers(weights)):
        starts.append(np.repeat(places[i], shown[i + 1], axis=0))
        ends.append(np.tile(places[i + 1], (shown[i], 1)))
        values.append(layer[1 : 1 + shown[i], : shown[i + 1]].ravel())
    series = [
        _strokes(label, np.vstack(starts)[chosen], np.vstack(ends)[chosen], colour, width)
        for label, chosen, colour, width in _graded(np.concatenate(values))
    ]
    depth = len(sizes) - 1
    texts = [
        Text(model.name(layer, unit)[:12], x + side * 0.14 * depth, y)
        for layer, side in ((0, -1), (depth, 1))
        for unit, (x, y) in enumerate(places[layer])
    ]
    note = f"{'-'.join(map(str, sizes))} units. Biases are left out."
    note += f" The first {MOST_UNITS} of each layer show." * (max(sizes) > MOST_UNITS)
    return _diagram([*series, _dots(np.vstack(places), UNIT, 2)], texts, note)


def tree(daughters: Ints, weights: Floats) -> Panel:
    """Unit 0 on top, and below each unit the two that turn it off and on, where it has them."""
    places, leaves = np.zeros((len(daughters), 2)), count()

    def lay_out(unit: int, depth: int) -> float:
        below = [lay_out(daughter, depth + 1) for daughter in daughters[unit] if daughter]
        places[unit] = np.mean(below) if below else next(leaves), -depth
        return float(places[unit, 0])

    lay_out(0, 0)
    parents, sides = np.nonzero(daughters)
    children = daughters[parents, sides]
    kinds = np.where(weights[parents, children] == 0, 2, sides)
    looks = [("turns off", NEGATIVE), ("turns on", POSITIVE), ("muted for now", UNIT)]
    series = [
        _strokes(label, places[children[chosen]], places[parents[chosen]], colour, 1.0)
        for kind, (label, colour) in enumerate(looks)
        if (chosen := kinds == kind).any()
    ]
    texts = [Text(str(unit), x, y) for unit, (x, y) in enumerate(places)]
    note = "Unit 0 answers, and each daughter corrects her parent. All of them see every input."
    return _diagram([*series, _dots(places, 5, 3.4)], texts, note)


def cascade(inputs: Sequence[str], outputs: Sequence[str], weights: Floats) -> Panel:
    """Fahlman's picture: a level for each source, an upright for each unit, a dot for each weight.

    The rows of `weights` are the hidden units and outputs; its columns, the inputs and those units.
    """
    d, hidden = min(len(inputs), MOST_UNITS), len(weights) - len(outputs)
    weights = np.delete(weights, np.s_[d : len(inputs)], axis=1)[: hidden + MOST_UNITS]
    columns, top = np.arange(len(weights), dtype=float), d + hidden
    levels, margin = np.arange(top, dtype=float), 0.6 + len(weights) / 8
    heads = np.c_[columns, np.minimum(d + columns, top)]
    starts = np.r_[np.c_[np.maximum(levels - d, -0.6), levels], np.c_[columns, 0 * columns]]
    ends = np.r_[np.c_[np.full(top, len(weights) - 0.6), levels], heads]
    series = [_strokes("", starts, ends, UNIT, 0.4), _dots(heads, UNIT, 2)]
    crossings = np.indices(weights.shape).reshape(2, -1).T
    for label, chosen, colour, size in _graded(weights.ravel()):
        series.append(_dots(crossings[chosen], colour, 0.3 + 0.6 * size, label))
    texts = [Text(inputs[i][:12], -0.6 - margin / 2, i) for i in range(d)]
    names = [", ".join(outputs)[:20]] if len(outputs) < 4 else ["outputs"]
    texts += [Text(name, heads[hidden:, 0].mean(), top + 0.3 + top / 20) for name in names]
    note = f"{hidden} hidden unit{'s' * (hidden != 1)}. Each sums the levels that cross below it."
    return _diagram(series, texts, note + f" The first {d} inputs show." * (d < len(inputs)))


def _graded(weights: Floats) -> Iterator[tuple[str, Ints, int, float]]:
    """The non-zero weights by sign and by three sizes: label, positions, colour and thickness."""
    sizes = np.abs(weights)
    large = np.quantile(sizes[sizes > 0], 0.9) if sizes.any() else 1.0
    grades = np.digitize(sizes, [0.25 * large, 0.6 * large])
    for grade, (label, sign, colour) in product(range(3), _SIGNS):
        if len(chosen := np.flatnonzero((grades == grade) & (np.sign(weights) == sign))):
            yield label, chosen, colour, (0.25, 0.7, 1.5)[grade]


def _strokes(label: str, starts: Floats, ends: Floats, colour: int, width: float) -> Series:
    x, y = np.stack([starts, ends, np.full(starts.shape, np.nan)], axis=1).reshape(-1, 2).T
    return Series(label, x, y, colour=colour, width=width)


def _dots(places: Floats | Ints, colour: int, size: float, label: str = "") -> Series:
    x, y = places.T.astype(float)
    return Series(label, x, y, "points", colour, width=size)


def _diagram(series: list[Series], texts: list[Text], note: str) -> Panel:
    return Panel("Network", series, "", texts=texts, note=note, over_time=False, axes=False)
