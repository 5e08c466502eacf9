"""Refuse a bad setting by its name."""

import math
from numbers import Integral, Real
from typing import Any


def require_count(name: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def require_number(name: str, value: Any, *, zero: bool = False, below: float = math.inf) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) < below and (value or zero)):
        wanted = "zero or more" if zero else "above zero"
        limit = f" and below {below:g}" if below < math.inf else ""
        raise ValueError(f"{name} must be a number {wanted}{limit}, not {value!r}.")
