"""Checkpoints of a learner, within a byte budget, at positions that depend on t alone.

The positions are the numbers with at most `bits` significant binary digits. They are even on a log
axis, and dropping a bit halves them without moving any.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nbonline.core.arrays import Ints, joined
from nbonline.core.blocks import SMALL, appended
from nbonline.learners.evidence import Snapshots

FINEST = 7
BUDGET = 64 << 20


def positions(start: int, stop: int, bits: int) -> Ints:
    """The checkpoints after row `start`, up to row `stop`. Below one bit, octaves are skipped."""
    found = []
    for octave in range(max(start.bit_length() - 1, 0), stop.bit_length()):
        if bits >= 1 or octave % (1 << (1 - bits)) == 0:
            step = 1 << max(octave + 1 - max(bits, 1), 0)
            first = max(1 << octave, (start // step + 1) * step)
            found.append(np.arange(first, min(2 << octave, stop + 1), step))
    return np.concatenate(found) if found else np.empty(0, np.int64)


def _affordable(t: int, bits: int, size: int) -> bool:
    """Fine detail gets a smaller share of the budget, as copying it out takes time too."""
    # Planning ahead for large checkpoints saves copying many that would soon be dropped.
    octaves = max(t.bit_length(), 16 if size >= SMALL else 0)
    count = 2.0 ** (bits - 1) * max(octaves - max(bits, 1) + 2, 2)
    return count * size <= min(BUDGET, BUDGET >> max(bits - 2, 0))


@dataclass(frozen=True)
class Trace:
    """Named arrays at each checkpoint; "t" holds the positions."""

    blocks: tuple[Snapshots, ...]
    bits: int = FINEST

    def fit_for(self, t: int, size: int) -> "Trace":
        """Thinned so that checkpoints of `size` bytes up to row t stay in the budget."""
        bits = self.bits
        while bits > -5 and not _affordable(t, bits, size):
            bits -= 1
        if bits == self.bits:
            return self
        grid = np.append(0, positions(0, t, bits))
        blocks = (_picked(block, np.isin(block["t"], grid)) for block in self.blocks)
        return Trace(tuple(block for block in blocks if len(block["t"])), bits)

    def after(self, block: Snapshots) -> "Trace":
        if not len(block["t"]):
            return self
        return Trace(appended(self.blocks, block, _bytes, lambda *two: together(two)), self.bits)

    def column(self, name: str) -> Any:
        return joined([block[name] for block in self.blocks])

    def at(self, t: Ints) -> list[Snapshots]:
        """The checkpoints at those of these sorted positions that it has, in blocks."""
        return [_picked(b, t[np.searchsorted(t[:-1], b["t"])] == b["t"]) for b in self.blocks]


def together(blocks: Any) -> Snapshots:
    """Blocks of checkpoints as one."""
    return {name: joined([block[name] for block in blocks]) for name in blocks[-1]}


def _picked(block: Snapshots, which: Any) -> Snapshots:
    return block if which.all() else {name: array[which] for name, array in block.items()}


def _bytes(block: Snapshots) -> int:
    return sum(array.nbytes for array in block.values())
