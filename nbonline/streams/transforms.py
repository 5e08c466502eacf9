"""Streams made from other streams, for two reductions from the theory."""

import math
from itertools import combinations, product

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.chunk import Chunk, join
from nbonline.core.classes import as_given
from nbonline.core.errors import DataError
from nbonline.streams.feed import Feed
from nbonline.streams.stream import Stream

MOST_VALUES = 2**28
"""A transformed stream is held in memory, at eight bytes a value."""
MOST_LEVELS = 8


def continuous(data: Stream, steps: int = 100) -> Stream:
    """Continuous time (Warmuth and Jagota, 1997): each row lasts `steps` steps of weight 1/steps.

    As the steps shrink, their cost vanishes and the bound falls to D(u, w₁)/η at any rate.

    >>> import nbonline as nb
    >>> run = nb.Run({"gd": nb.GD(rate=1)})
    >>> run.stream(continuous(Stream([[1.0]], [1.0], loss="square"), steps=10_000))
    >>> run["gd"].weights.round(3)  # 1 − 1/e
    array([0.632])
    """
    if not isinstance(steps, int) or steps < 1:
        raise ValueError(f"steps must be a whole number, 1 or more, not {steps!r}.")
    rows = _whole(data)
    _require_room(rows.X.size * steps, "Take fewer rows or steps.")
    repeated = np.repeat(np.arange(len(rows)), steps)
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    y = as_given(rows)
    return Stream(
        rows.X[repeated],
        None if y is None else y[repeated],
        loss=_settled_loss(rows),
        features=rows.schema.features,
        sample_weight=weight[repeated] / steps,
    )


def depth_two(data: Stream, r: int = 2) -> Stream:
    """Every ±1 threshold gate on `r` inputs, as inputs (Auer, Kwek, Maass and Warmuth, 1996).

    `EGPM` on them learns a net with one hidden layer of such gates, at a cost in loss that is
    logarithmic in their number. The inputs must be bits, or lie on a grid of a few levels.

    >>> import nbonline as nb
    >>> xor = Stream([[0, 0], [0, 1], [1, 0], [1, 1]] * 50, [0, 1, 1, 0] * 50)
    >>> run = nb.Run({"eg": nb.EGPM(radius=10)})
    >>> run.stream(depth_two(xor))
    >>> len(run["eg"].features), run["eg"].predictions[-4:].round()
    (14, array([0., 1., 1., 0.]))
    """
    rows = _whole(data)
    X = rows.raw if isinstance(rows.raw, np.ndarray) else rows.raw.toarray()
    levels, d = np.unique(X), X.shape[1]
    if r not in range(1, min(d, 3) + 1):
        raise ValueError(f"r must be a whole number from 1 to {min(d, 3)}, not {r!r}.")
    if len(levels) > MOST_LEVELS:
        raise DataError(
            f"depth_two needs inputs on a grid of at most {MOST_LEVELS} levels, but these have "
            f"{len(levels):,} values. Round or threshold them first."
        )
    tables, gates = _gates(r, len(levels))
    _require_room(len(X) * math.comb(d, r) * len(gates), "Take fewer rows or inputs, or a lower r.")
    grid, groups = np.searchsorted(levels, X), list(combinations(range(d), r))
    points = np.stack(
        [np.ravel_multi_index(tuple(grid.T[[*g]]), (len(levels),) * r) for g in groups], 1
    )
    names = [
        " ".join(
            f"{w:+d}·{rows.schema.raw_features[i]}" for w, i in zip(weights, group, strict=True)
        )
        + f" > {threshold:g}"
        for group in groups
        for weights, threshold in gates
    ]
    outputs = tables[points].reshape(len(X), -1)
    return Stream(
        outputs, as_given(rows), loss=_settled_loss(rows), features=names, sample_weight=rows.weight
    )


def _gates(r: int, levels: int) -> tuple[Floats, list[tuple[tuple[int, ...], float]]]:
    """The distinct gates with weights from −2 to 2: a column of outputs for each, and its rule."""
    points = np.array(list(product(range(levels), repeat=r)))
    found: dict[tuple[bool, ...], tuple[tuple[int, ...], float]] = {}
    for weights in sorted(product(range(-2, 3), repeat=r), key=lambda w: sum(map(abs, w))):
        sums = points @ weights
        for threshold in np.arange(sums.min() - 0.5, sums.max() + 1):
            found.setdefault(tuple(sums > threshold), (weights, float(threshold)))
    return 2.0 * np.array(list(found)).T - 1, list(found.values())


def _whole(data: Stream) -> Chunk:
    if not isinstance(data, Stream) or data.rows is None:
        raise DataError("This needs a finite Stream, such as Stream(X, y).")
    feed = Feed()
    feed.attach(data)
    return join(list(iter(lambda: feed.take(MOST_VALUES), None)))


def _settled_loss(rows: Chunk) -> str | None:
    return None if rows.schema.basis == "in doubt" else rows.schema.loss


def _require_room(values: int, remedy: str) -> None:
    if values > MOST_VALUES:
        raise DataError(
            f"That makes {values:,} values, past the limit of {MOST_VALUES:,}. {remedy}"
        )
