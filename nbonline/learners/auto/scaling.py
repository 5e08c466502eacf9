"""Auto's own standardisation, which touches only the values of a row that are not zero.

A column is centred for as long as it has never been zero. Sparse and indicator columns are thus
only scaled, and the same rows give the same result whether they come dense or sparse.
"""

import math
from typing import Any

from nbonline.core.arrays import Floats
from nbonline.core.compiling import compiled
from nbonline.core.routines import inlined

# For each column, of its values that are not zero: Welford's sums.
COUNT, MEAN, SQUARES = range(3)
CLIP = 5.0


@inlined
def centre_and_factor(
    count: float, mean: float, squares: float, rows: float
) -> tuple[float, float]:
    """What to subtract from a column's value, and what to multiply it by."""
    centre = mean if count == rows else 0.0
    spread = squares + count * (mean - centre) ** 2
    return centre, math.sqrt(count / spread) if spread > 0.0 else 0.0


@compiled
def standardise(
    moments: Floats, rows: float, x: Floats, columns: Any, z: Floats, at: Any, learn: bool
) -> int:
    """Write a 1 for the intercept and then the row to `z`, and their places to `at`; give how many.

    A dense row has no `columns`. It counts towards its own statistics, which bounds it, and if
    `learn` towards those of later rows.
    """
    z[0], at[0], n = 1.0, 0, 1
    for i in range(len(x)):
        if x[i] == 0.0:
            continue
        j = columns[i] if len(columns) else i
        count, old = moments[j, COUNT] + 1.0, moments[j, MEAN]
        mean = old + (x[i] - old) / count
        squares = moments[j, SQUARES] + (x[i] - old) * (x[i] - mean)
        centre, factor = centre_and_factor(count, mean, squares, rows + 1.0)
        z[n], at[n] = min(max((x[i] - centre) * factor, -CLIP), CLIP), j + 1
        n += 1
        if learn:
            moments[j, COUNT], moments[j, MEAN], moments[j, SQUARES] = count, mean, squares
    return n
