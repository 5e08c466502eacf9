"""A hash of every row that a run has met, in order. Each change gives a new log."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nbonline.core.arrays import Ints
from nbonline.core.blocks import appended, between
from nbonline.core.checksum import Hashes

Entries: TypeAlias = NDArray[Any]
PLAIN = np.dtype([("hash", "u8"), ("passes", "u4")])
"""A row's hash, and in how many epochs it was learned: none, if it was skipped or had no label."""
INDEXED = np.dtype([("index", "u8"), *PLAIN.descr])
"""The same after a hash of its index. Rows are looked up by the first field."""
UNKNOWN = np.uint64(0x5BD1E9955BD1E995)
"""The hash of a row that only holds a place, such as one that a shuffle has yet to reach."""


class Match(NamedTuple):
    """Some data beside the log."""

    at: Ints = np.empty(0, np.int64)
    """For its first rows, where each stands in the log, or -1 if it is new. The rest are new."""
    changed: Ints = np.empty(0, np.int64)
    """The rows that were learned with other values."""


@dataclass(frozen=True, eq=False)
class Block:
    entries: Entries

    def __len__(self) -> int:
        return len(self.entries)

    @cached_property
    def _sorted(self) -> Hashes:
        return np.sort(self.entries[self.entries.dtype.names[0]])  # type: ignore[index]

    def find(self, keys: Hashes) -> Ints:
        # Most data is new to most blocks, which bisection shows without a pass over them.
        present = keys[self._sorted[self._sorted.searchsorted(keys) % len(self)] == keys]
        if not len(present):
            return np.empty(0, np.int64)
        return np.flatnonzero(np.isin(self.entries[self.entries.dtype.names[0]], present))  # type: ignore[index]


@dataclass(frozen=True)
class Log:
    blocks: tuple[Block, ...] = ()

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    def part(self, start: int = 0, stop: int | None = None) -> Entries:
        """A copy of the entries from start to stop."""
        overlaps = between(self.blocks, start, len(self) if stop is None else stop)
        parts = [block.entries[low:high] for block, _, low, high in overlaps]
        return concatenated(parts)

    def at(self, positions: Ints) -> Entries:
        """The entries at some positions, of which there is at least one."""
        first = int(positions.min())
        return self.part(first, int(positions.max()) + 1)[positions - first]

    def find(self, keys: Hashes) -> Ints:
        """The rising positions of the entries that have one of these keys."""
        keys = np.sort(keys)
        found = [
            first + block.find(keys) for block, first, *_ in between(self.blocks, 0, len(self))
        ]
        return np.concatenate(found) if found else np.empty(0, np.int64)

    def plus(self, entries: Entries) -> "Log":
        if not len(entries):
            return self
        # Blocks of any size merge, so that a search has only a few to ask.
        return Log(appended(self.blocks, Block(entries), len, _joined, below=np.inf))

    def inserted(self, position: int, entries: Entries) -> "Log":
        if position == len(self) or not len(entries):
            return self.plus(entries)
        return Log().plus(np.insert(self.part(), position, entries))

    def updated(self, positions: Ints, entries: Entries) -> "Log":
        blocks = []
        for block, first, _, size in between(self.blocks, 0, len(self)):
            here = (first <= positions) & (positions < first + size)
            if not np.array_equal(block.entries[positions[here] - first], entries[here]):
                block = Block(block.entries.copy())
                block.entries[positions[here] - first] = entries[here]
            blocks.append(block)
        return Log(tuple(blocks))


def _joined(first: Block, second: Block) -> Block:
    return Block(concatenated([first.entries, second.entries]))


def concatenated(parts: list[Entries]) -> Entries:
    if not parts:
        return np.empty(0, PLAIN)
    # As plain bytes: NumPy copies records field by field, which is ten times slower.
    return np.concatenate([part.view(f"V{part.itemsize}") for part in parts]).view(parts[0].dtype)
