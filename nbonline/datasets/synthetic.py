"""Streams whose labels come from known weights.

With `labels="classes"` the label is the sign of the noisy score, ±1, and the loss is logistic.
Further keywords, such as `epochs=` and `delay=`, are those of `Stream`.
"""

from typing import Any, Literal

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.datasets.base import Dataset

Labels = Literal["values", "classes"]


class Synthetic(Dataset):
    """A stream of `X` and `y`, made from `target_weights`."""

    def __init__(self, X: Floats, y: Floats, target_weights: Floats, **options: Any) -> None:
        super().__init__(X, y, **options)
        self.X, self.y, self.target_weights = X, y, target_weights


class Shifting(Synthetic):
    """Its `target_weights` are the last segment's."""

    segment_weights: Floats
    """One row of weights for each segment."""
    shifts: list[int]
    """The first row of each segment after the first."""

    @property
    def path(self) -> Floats:
        """Each row's target weights, for `Run(against=...)`."""
        return self.segment_weights[np.searchsorted(self.shifts, np.arange(len(self.y)), "right")]


def sparse_target(
    d: int = 100,
    k: int = 3,
    n: int = 1000,
    noise: float = 0.0,
    seed: int = 0,
    labels: Labels = "values",
    **options: Any,
) -> Synthetic:
    """Random ±1 inputs, of which only the first `k` matter: the label is their sum.

    >>> sparse_target(d=5, k=2).target_weights
    array([1., 1., 0., 0., 0.])
    """
    _check(d=d, n=n, k=k)
    X, target = _signs(n, d, seed), (np.arange(d) < k).astype(float)
    return Synthetic(X, _labels(X @ target, noise, seed, labels), target, **_own(labels, options))


def dense_target(
    d: int = 100,
    n: int = 1000,
    noise: float = 0.0,
    seed: int = 0,
    labels: Labels = "values",
    **options: Any,
) -> Synthetic:
    """Random ±1 inputs that all matter equally: the weights are ±1/√d, of length 1.

    >>> np.abs(dense_target(d=4).target_weights)
    array([0.5, 0.5, 0.5, 0.5])
    """
    _check(d=d, n=n)
    X, target = _signs(n, d, seed), _signs(1, d, [seed, 2])[0] / np.sqrt(d)
    return Synthetic(X, _labels(X @ target, noise, seed, labels), target, **_own(labels, options))


def hadamard(
    d: int = 256,
    column: int = 1,
    noise: float = 0.0,
    seed: int = 0,
    labels: Labels = "values",
    **options: Any,
) -> Synthetic:
    """The `d` orthogonal rows of a Hadamard matrix, labelled by one of its columns.

    No row tells gradient descent anything about the next.

    >>> hadamard(d=4).y
    array([ 1., -1.,  1., -1.])
    """
    _check(d=d)
    if d & (d - 1) or not 0 <= column < d:
        raise ValueError(f"d must be a power of two above column={column}, not {d}.")
    at = np.arange(d)
    X, target = 1.0 - 2.0 * (np.bitwise_count(at[:, None] & at) % 2), (at == column).astype(float)
    return Synthetic(X, _labels(X @ target, noise, seed, labels), target, **_own(labels, options))


def unit_vectors(
    d: int = 64, passes: int = 50, noise: float = 0.0, seed: int = 0, **options: Any
) -> Synthetic:
    """The `d` unit vectors in turn, all labelled 1: sparse inputs and a dense target.

    >>> unit_vectors(d=2, passes=2).X.tolist()
    [[1.0, 0.0], [0.0, 1.0], [1.0, 0.0], [0.0, 1.0]]
    """
    _check(d=d, passes=passes)
    X, y = np.tile(np.eye(d), (passes, 1)), _labels(np.ones(d * passes), noise, seed, "values")
    return Synthetic(X, y, np.ones(d), **_own("values", options))


def shifting(
    d: int = 100,
    k: int = 3,
    n: int = 2000,
    segments: int = 4,
    noise: float = 0.0,
    seed: int = 0,
    labels: Labels = "values",
    **options: Any,
) -> Shifting:
    """Like `sparse_target`, but each segment's label sums the next `k` inputs along.

    >>> data = shifting(d=4, k=2, n=100, segments=2)
    >>> data.shifts, data.segment_weights.tolist()
    ([50], [[1.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 1.0]])
    """
    _check(d=d, n=n, k=k, segments=segments)
    X, segment = _signs(n, d, seed), np.arange(n) * segments // n
    targets = ((np.arange(d) - k * np.arange(segments)[:, None]) % d < k).astype(float)
    y = _labels((X @ targets.T)[np.arange(n), segment], noise, seed, labels)
    stream = Shifting(X, y, targets[-1], **_own(labels, options))
    stream.segment_weights, stream.shifts = targets, (np.flatnonzero(np.diff(segment)) + 1).tolist()
    return stream


def _signs(n: int, d: int, seed: Any) -> Floats:
    """Drawn row by row, so that a longer stream starts with the shorter one."""
    X = np.random.default_rng(seed).random((n, d))
    X -= 0.5
    return np.copysign(1.0, X, out=X)


def _labels(scores: Floats, noise: float, seed: int, labels: Labels) -> Floats:
    if labels not in ("values", "classes"):
        raise ValueError(f"labels= is 'values' or 'classes', not {labels!r}.")
    if not noise >= 0:
        raise ValueError(f"noise= is a standard deviation, 0 or more, not {noise!r}.")
    noisy = scores + noise * np.random.default_rng([seed, 1]).standard_normal(len(scores))
    return noisy if labels == "values" else np.where(noisy > 0, 1.0, -1.0)


def _own(labels: Labels, options: dict[str, Any]) -> dict[str, Any]:
    return {"loss": "square" if labels == "values" else "logistic"} | options


def _check(**counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, int | np.integer) or count < 1:
            raise ValueError(f"{name} must be a whole number, 1 or more, not {count!r}.")
    if counts.get("k", 0) > counts["d"]:
        raise ValueError(f"k={counts['k']} inputs cannot matter among d={counts['d']}.")
