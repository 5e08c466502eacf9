"""How Auto weighs its members: ML-Poly on the tangent of the loss, in two layers.

A quick mixture forgets in about fifty rows, so it follows a change of leader. It is then one more
member of a mixture that never forgets, so it counts only where it helps.
"""

import math

from nbonline.core.arrays import Floats
from nbonline.core.routines import inlined
from nbonline.learners.auto.members import MEMBERS

# The two mixtures follow the members in arrays of scores.
QUICK, LASTING = MEMBERS, MEMBERS + 1
# For each mixture and each that it mixes: the regret, its squares, and the weight.
REGRET, SQUARES, WEIGHT = range(3)
QUICK_MEMORY, UNIT_MEMORY = 50.0, 100.0


@inlined
def mix(mixers: Floats, active: Floats, scores: Floats) -> None:
    """Find the weights of both mixtures, and put their scores after the members'."""
    for layer in range(2):
        mixed, total, count = QUICK + layer, 0.0, 0.0
        for m in range(mixed):
            ahead = active[m] * max(mixers[layer, REGRET, m], 0.0)
            mixers[layer, WEIGHT, m] = ahead / (1.0 + mixers[layer, SQUARES, m])
            total, count = total + mixers[layer, WEIGHT, m], count + active[m]
        for m in range(mixed):
            share = mixers[layer, WEIGHT, m] / total if total > 1e-300 else active[m] / count
            mixers[layer, WEIGHT, m] = share
        for c in range(len(scores)):
            away = 0.0  # from one member, so that members who agree give exactly their score
            for m in range(mixed):
                away += mixers[layer, WEIGHT, m] * (scores[c, m] - scores[c, 0])
            scores[c, mixed] = scores[c, 0] + away


@inlined
def pay(
    mixers: Floats, scores: Floats, slopes: Floats, regrets: Floats, unit: float, rows: float
) -> float:
    """Add this row's regrets, measured in their recent size, whose square is given and returned.

    That way units cancel, and one wild row cannot settle the weights for ever. `slopes` holds
    each mixture's, for each output.
    """
    least = most = 0.0
    for layer in range(2):
        for m in range(QUICK + layer):
            regret = 0.0
            for c in range(len(scores)):
                regret += slopes[layer, c] * (scores[c, QUICK + layer] - scores[c, m])
            regrets[layer, m], least, most = regret, min(least, regret), max(most, regret)
    unit += ((most - least) ** 2 - unit) / min(rows, UNIT_MEMORY)
    factor = 1.0 / math.sqrt(unit) if unit > 0.0 else 0.0
    for layer in range(2):
        keep = 1.0 if layer else 1.0 - 1.0 / QUICK_MEMORY
        for m in range(QUICK + layer):
            regret = factor * regrets[layer, m]
            mixers[layer, REGRET, m] = keep * mixers[layer, REGRET, m] + regret
            mixers[layer, SQUARES, m] = keep * mixers[layer, SQUARES, m] + regret * regret
    return unit


@inlined
def share(mixers: Floats, m: int) -> float:
    """Member m's weight, through both layers."""
    return float(mixers[1, WEIGHT, m] + mixers[1, WEIGHT, QUICK] * mixers[0, WEIGHT, m])
