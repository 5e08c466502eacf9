"""Which rows a network leaves unlearned, to be judged on."""

import numpy as np
from numpy.typing import NDArray

from nbonline.core.rows import Rows

_GOLDEN = (5**0.5 - 1) / 2


def places(rows: Rows) -> NDArray[np.integer]:
    """Numbers that tell rows apart, and that a row keeps from one epoch to the next."""
    return rows.start + 1 + np.arange(len(rows)) if rows.place is None else rows.place


def is_held_out(rows: Rows, share: float) -> NDArray[np.bool_]:
    """Multiples of the golden ratio spread evenly, yet fall in step with no cycle in the data."""
    return np.asarray(places(rows) * _GOLDEN % 1 < share)
