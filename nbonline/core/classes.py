"""Labels as they were given, from the codes that chunks hold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbonline.core.chunk import Chunk


def as_given(chunk: Chunk) -> NDArray[Any] | None:
    """The labels of a chunk as they came."""
    if chunk.y is None or not chunk.schema.coded or chunk.y.ndim == 2:
        return chunk.y
    return np.asarray(as_array(chunk.schema.classes or ())[chunk.y.astype(int)])


def as_array(classes: tuple[Any, ...]) -> NDArray[Any]:
    """Classes in an array, without turning a mix of numbers and text into text."""
    mixed = len({isinstance(c, str) for c in classes}) > 1
    return np.array(classes, object if mixed else None)
