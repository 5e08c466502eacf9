"""A column's values as the type that the run has settled on for it."""

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.streams.hashing import each
from nbonline.streams.rows import SKIP, Rows, Values
from nbonline.streams.values import to_number


def stray(name: str, value: object, expected: str) -> str:
    """What to say of a value that does not belong in its column."""
    return (
        f"column {name!r} holds {expected}, but here has {value!r}. "
        f"Mend it, mark it as a gap with missing={value!r}, {SKIP}."
    )


def as_numbers(rows: Rows, name: str, values: Values) -> Floats:
    if values.dtype.kind in "biuf":
        return values.astype(np.float64, copy=False)
    if (strays := each(values, lambda value: to_number(value) is None, bool)).any():
        at = strays.argmax()
        raise rows.bad(at, stray(name, values.tolist()[at], "numbers"))
    return each(values, to_number, np.float64)
