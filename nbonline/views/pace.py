"""Two clocks: how many rows are due, and whether there is time for a frame."""

import math
from time import perf_counter

FRAME_SECONDS = 1 / 60
# While rows are waiting, frames get this share of the time, but one comes at least this often.
FRAME_SHARE, LONGEST_GAP_SECONDS = 0.06, 1.0
FIRST_GAP_SECONDS = 0.3
# After a hold-up, such as compiling, carry on rather than leap ahead.
LONGEST_CREDIT_SECONDS = 0.1


class Pace:
    """Meters rows out. At "auto" speed, `rows` take `seconds`; an unknown number speed up."""

    def __init__(self, rows: int | None, seconds: float) -> None:
        self._auto = None if rows is None else rows / seconds
        self._done = 0
        self._credit = 0.0
        self._asked_at = perf_counter()

    def due(self, speed: float | str) -> float:
        """The whole rows that are due now. A speed of 0 is a pause."""
        waited = min(perf_counter() - self._asked_at, LONGEST_CREDIT_SECONDS)
        self._asked_at = perf_counter()
        if speed == "max":
            return math.inf
        rate = (self._auto or max(100, 3 * self._done)) if speed == "auto" else float(speed)
        self._credit = min(self._credit + waited * rate, 1 + LONGEST_CREDIT_SECONDS * rate)
        return math.floor(self._credit) if rate else 0

    def spend(self, rows: int) -> None:
        self._done += rows
        self._credit = max(0.0, self._credit - rows)


class FrameBudget:
    """Keeps watching from slowing a stream down."""

    def __init__(self) -> None:
        self._drawn_at = perf_counter()
        # A first frame can cost a comparator, which a stream that is over in a blink cannot afford.
        self._paid_at = self._drawn_at + FIRST_GAP_SECONDS

    def allows(self, hurried: bool) -> bool:
        now = perf_counter()
        if hurried and now < self._paid_at:
            return now - self._drawn_at > LONGEST_GAP_SECONDS
        return now - self._drawn_at >= FRAME_SECONDS

    def charge(self, started: float, hurried: bool) -> None:
        now = perf_counter()
        self._drawn_at = started
        if hurried:
            self._paid_at = max(self._paid_at, started) + (now - started) / FRAME_SHARE
        else:
            self._paid_at = now
