"""exp and log in forms that vectorise, several times as fast in a loop as the library's."""

import math

import numpy as np

from nbonline.core.routines import from_bits, inlined

_ATANH = tuple(2 / (2 * n + 1) for n in reversed(range(11)))
_TAYLOR = tuple(1 / math.factorial(n) for n in reversed(range(13)))


@inlined
def exp(x: float) -> float:
    """eˣ to about 14 digits, in a form that vectorises, held short of overflow and underflow."""
    octaves = min(max(x, -600.0), 700.0) * math.log2(math.e)
    whole = np.floor(octaves + 0.5)
    rest, power = (octaves - whole) * math.log(2.0), 0.0
    for coefficient in _TAYLOR:
        power = power * rest + coefficient
    return float(power * from_bits((np.int64(np.int32(whole)) + 1023) << 52))


@inlined
def log1p(x: float) -> float:
    """ln(1 + x) for x from 0 to 1, as 2 atanh of a ratio that halving keeps small."""
    halved = 1.0 if x > 0.4142 else 0.0
    ratio, series = (x - halved) / (x + 2.0 + halved), 0.0
    for coefficient in _ATANH:
        series = series * (ratio * ratio) + coefficient
    return ratio * series + halved * math.log(2.0)
