"""Rules that choose the rate of each step, inside the compiled loop."""

import math

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.losses import Loss
from nbonline.core.routines import FLOAT, FLOATS, Pointer, inlined, routine

# The rule's memory, the given rate, and the row's curvature B, its squared slope, slope times
# score, non-zeros and sample weight, and its first score and label.
RATE = (FLOATS, *[FLOAT] * 8)

# The tuned rule's memory: sums over the rows so far, of which three are each followed by a recent
# mean; the recent mean of slope times score; and then its settings.
CURVATURES, SLOPES, LABELS = 0, 2, 4
ROWS, NON_ZEROS, OUTWARD = range(6, 9)
STEEPNESS, BREADTH, BOUNDED, BY_LABELS, BY_INPUTS, BY_NEITHER = range(9, 15)
MEMORY = 15

FRESH = 8.0
"""How many earlier rows the latest counts for in a recent mean."""
LEEWAY = 10.0
"""How far a mean over all rows may lie above the recent one."""


@inlined
def _add(memory: Pointer, at: int, value: float, share: float) -> float:
    """Add to a sum and give it, cut back so that an early outlier does not rule it for ever."""
    memory[at + 1] += share * (value - memory[at + 1])
    memory[at] = min(memory[at] + value, LEEWAY * memory[ROWS] * memory[at + 1])
    return float(memory[at])


@routine(*RATE)
def tuned(
    memory: Pointer,
    _: float,
    B: float,
    r2: float,
    rz: float,
    n: float,
    w: float,
    z: float,
    y: float,
) -> float:
    """η = S√m / (mean B · √Σr²), capped so that a step cannot overshoot on its own row.

    S is how far the scores have to go, m the number of directions to explore and r the slope. All
    units cancel. On noisy rows Σr² grows like t, so η falls like 1/√t; on clean rows it settles.
    """
    if B == 0.0:  # a row of zeros, or with no weight, teaches nothing
        return 0.0
    memory[ROWS] += 1.0
    memory[NON_ZEROS] += n
    rows, slopes = memory[ROWS], memory[SLOPES]
    # Near the best weights r·z averages zero. Any more shows by how much the scores are too large.
    outward = max(memory[OUTWARD], 0.0) * (1.0 - memory[BY_INPUTS])
    recent_r2 = memory[SLOPES + 1]
    excess = outward * (outward / recent_r2) if recent_r2 > 1e-300 else 0.0
    share = FRESH / (rows + FRESH - 1.0)
    memory[OUTWARD] += share * (rz - memory[OUTWARD])
    _add(memory, SLOPES, r2, share)
    typical = _add(memory, CURVATURES, B, share) / rows
    size = memory[BY_LABELS] * _add(memory, LABELS, y * y, share) / rows
    size += memory[BY_INPUTS] * typical + memory[BY_NEITHER]
    steepness = memory[STEEPNESS]
    if excess > size:  # on the way back, the rows further behind are no guide
        size, typical, slopes = excess, memory[CURVATURES + 1], rows * recent_r2
        if memory[BY_NEITHER]:  # so far from the boundary, a classifier's loss is all but straight
            steepness = min(steepness, 1.0 / math.sqrt(excess))
    if steepness > 0.0:
        # Leaving this row's slope out lets the processor find the rate while it finds the score.
        rate = 1.0 / (steepness * max(B, typical))
    elif r2 > 0.0:
        rate, slopes = math.sqrt(size / r2) / max(B, typical), slopes + r2
    else:
        return 0.0
    if memory[BOUNDED] and r2 > 0.0:  # no one row may throw θ into a corner
        rate = min(rate, 2.0 / math.sqrt(r2 * B * w))
    if slopes == 0.0 or size == 0.0:
        return float(rate)
    directions = min(memory[NON_ZEROS] / rows, memory[BREADTH])
    return float(min(rate, math.sqrt(size * directions / slopes) / typical))


def tuning(loss: Loss, breadth: float, bounded: bool) -> Floats:
    """The settings of the tuned rule, which follow its sums in memory."""
    size = {"numbers": (1.0, 0.0, 0.0), "none": (0.0, 1.0, 0.0)}.get(loss.labels, (0.0, 0.0, 1.0))
    return np.array([loss.steepness or 0.0, breadth, bounded, *size])


@routine(*RATE)
def capped_hinge(
    _: Pointer, C: float, B: float, r2: float, rz: float, n: float, w: float, z: float, y: float
) -> float:
    """The step that just clears the margin, up to C."""
    return min(C, max(1.0 - y * z, 0.0) / B) if B > 0.0 else 0.0


@routine(*RATE)
def damped_hinge(
    _: Pointer, C: float, B: float, r2: float, rz: float, n: float, w: float, z: float, y: float
) -> float:
    return max(1.0 - y * z, 0.0) / (B + 0.5 / C) if B > 0.0 else 0.0
