"""Growing sequences kept as tuples of blocks, so that an earlier version costs nothing to keep."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Block = TypeVar("Block", bound=Any)

SMALL = 1 << 20
"""Blocks are merged until they have about this many bytes."""


def appended(
    blocks: tuple[Block, ...],
    block: Block,
    size: Callable[[Block], int],
    join: Callable[[Block, Block], Block | None],
    below: float = SMALL,
) -> tuple[Block, ...]:
    """Add a block, merging small ones of like size as a binary counter carries.

    Rows that come one at a time then make few blocks. `join` gives None for two that cannot merge.
    """
    while blocks and size(blocks[-1]) <= 2 * size(block) < below:
        if (merged := join(blocks[-1], block)) is None:
            break
        blocks, block = blocks[:-1], merged
    return (*blocks, block)


def between(
    blocks: Sequence[Block], start: int, stop: int
) -> Iterator[tuple[Block, int, int, int]]:
    """Each block that overlaps rows start to stop, its first row, and the overlap within it."""
    first = 0
    for block in blocks:
        low, high = max(start - first, 0), min(stop - first, len(block))
        if low < high:
            yield block, first, low, high
        first += len(block)
