"""Rules that choose the rate of each step, inside the compiled loop."""

import math

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.losses import Loss
from nbonline.core.routines import FLOAT, FLOATS, Pointer, inlined, routine

# The rule's memory, the given rate, and the row's curvature B, squared slope, non-zeros, score
# and label.
RATE = (FLOATS, FLOAT, FLOAT, FLOAT, FLOAT, FLOAT, FLOAT)

# The tuned rule's memory: sums over the rows so far, then its settings.
ROWS, CURVATURES, SLOPES, LABELS, NON_ZEROS, FAR_ROWS = range(6)
STEEPNESS, BREADTH, BY_LABELS, BY_INPUTS, BY_NEITHER = range(6, 11)
MEMORY = 11


@inlined
def _counted(memory: Pointer, n: float, y: float) -> tuple[float, float]:
    """Count a row. Gives S², less any part that the inputs set, and m."""
    memory[ROWS] += 1.0
    memory[LABELS] += y * y
    memory[NON_ZEROS] += n
    size = memory[BY_LABELS] * memory[LABELS] / memory[ROWS] + memory[BY_NEITHER]
    return size, min(memory[NON_ZEROS] / memory[ROWS], memory[BREADTH])


@inlined
def _usual(memory: Pointer, B: float, r2: float, size: float, directions: float) -> float:
    """η = S√m / (mean B · √Σr²), capped so that a step cannot overshoot on its own row.

    S is the size of a good score, m the number of directions to explore and r the slope. All
    units cancel. On noisy rows Σr² grows like t, so η falls like 1/√t; on clean rows it settles.
    """
    memory[CURVATURES] += B
    typical, slopes = memory[CURVATURES] / memory[ROWS], memory[SLOPES]
    memory[SLOPES] += r2
    size += memory[BY_INPUTS] * typical
    if B == 0.0:
        return 0.0
    if memory[STEEPNESS] > 0.0:
        # Leaving this row's slope out lets the processor find the rate while it finds the score.
        rate = 1.0 / (memory[STEEPNESS] * max(B, typical))
    elif r2 > 0.0:
        rate, slopes = math.sqrt(size / r2) / max(B, typical), slopes + r2
    else:
        return 0.0
    if slopes == 0.0 or size == 0.0:
        return float(rate)
    return float(min(rate, math.sqrt(size * directions / slopes) / typical))


@routine(*RATE)
def tuned(memory: Pointer, _: float, B: float, r2: float, n: float, z: float, y: float) -> float:
    size, directions = _counted(memory, n, y)
    return _usual(memory, B, r2, size, directions)


@routine(*RATE)
def from_afar(
    memory: Pointer, _: float, B: float, r2: float, n: float, z: float, y: float
) -> float:
    """The same for weights that do not start at zero, whose scores may be of any size.

    The k-th score that is wrong and far too large is pulled √(m/k) of the way to zero. Its row
    stays out of the sums, which it would swamp for ever after.
    """
    size, directions = _counted(memory, n, y)
    if memory[BY_LABELS]:
        far = r2 > 0.0 and z * z > 9.0 * max(size, y * y)
    else:
        far = r2 > 0.1 and abs(z) > 10.0 and not memory[BY_INPUTS]
    if not far or B == 0.0:
        return _usual(memory, B, r2, size, directions)
    memory[FAR_ROWS] += 1.0
    return abs(z) / B * math.sqrt(min(directions / memory[FAR_ROWS], 1.0) / r2)


def tuning(loss: Loss, breadth: float) -> Floats:
    """The settings of the tuned rule, which follow its sums in memory."""
    size = {"numbers": (1.0, 0.0, 0.0), "none": (0.0, 1.0, 0.0)}.get(loss.labels, (0.0, 0.0, 1.0))
    return np.array([loss.steepness or 0.0, breadth, *size])


@routine(*RATE)
def capped_hinge(_: Pointer, C: float, B: float, r2: float, n: float, z: float, y: float) -> float:
    """The step that just clears the margin, up to C."""
    return min(C, max(1.0 - y * z, 0.0) / B) if B > 0.0 else 0.0


@routine(*RATE)
def damped_hinge(_: Pointer, C: float, B: float, r2: float, n: float, z: float, y: float) -> float:
    return max(1.0 - y * z, 0.0) / (B + 0.5 / C) if B > 0.0 else 0.0
