"""Consecutive rows of a stream, checked and ready to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from nbonline.core.arrays import Floats, Matrix


@dataclass(frozen=True)
class Schema:
    """What the columns and labels of a chunk mean. Within a run its sequences only ever grow."""

    features: Sequence[str]
    """Names of the prepared columns."""
    raw_features: Sequence[str]
    """Names of the numeric columns as they came."""
    target: str | None = None
    """The label's name, or None on a stream with no labels."""
    classes: tuple[Any, ...] | None = None
    """The distinct labels, as given. None when they are measurements rather than classes."""
    coded: bool = False
    """Whether `Chunk.y` holds positions in `classes` (text, booleans) or the numbers as given."""
    positive: int = 1
    """With two classes, the position of the one that a positive score stands for."""
    loss: str | None = None
    """The dataset's own loss, or else the one that the type of the labels calls for."""
    index: str | None = None
    """The name of the column that identifies rows."""


@dataclass(frozen=True)
class Chunk:
    """Rows that share one schema. Every feature and label in it is finite."""

    schema: Schema
    X: Matrix
    """The prepared rows. For arrays, the user's own."""
    raw: Matrix
    """The numeric columns unscaled, gaps filled from the past. For arrays, `X` itself."""
    y: Floats | None = None
    """One label a row, or one distribution over the classes a row."""
    missing: NDArray[Any] | None = None
    """True where `raw` was filled in; None when nothing was."""
    weight: Floats | None = None
    """Sample weights."""
    partner: Matrix | None = None
    """On a stream of pairs, the second point of each."""
    index: NDArray[Any] | None = None
    """Each row's value in the index column."""
    checksum: int | None = None
    """Set when `X` is the user's own memory, so that a later change to it can be caught."""

    def __len__(self) -> int:
        return int(self.X.shape[0])
