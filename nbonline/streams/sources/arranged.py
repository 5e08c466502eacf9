"""A finite source in another order: shuffled, repeated, or with some rows left out."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from nbonline.core.arrays import Ints
from nbonline.streams.rows import Rows, Values
from nbonline.streams.sources.base import Source


class Arranged(Source):
    """`passes` passes over `size` rows of `inner`, each in `order(epoch)` or else as they come."""

    def __init__(
        self, inner: Source, size: int, order: Callable[[int], Ints] | None, passes: int = 1
    ) -> None:
        shared = {name: getattr(inner, name) for name in Source.__dataclass_fields__}
        super().__init__(**shared)
        self.length, self.epochs = size * passes, inner.epochs * passes
        self.inner, self.size, self.order = inner, size, order

    def rows(self, start: int, stop: int) -> Rows:
        if (past := start - (self.length or 0)) >= 0:  # the rows that await their label
            first = (self.inner.length or 0) + past
            return self.inner.rows(first, first + stop - start)
        epoch, first = divmod(start, self.size)
        last = min(self.size, first + stop - start)
        if self.order is None:
            return self.inner.rows(first, last)
        return self.inner.gather(self.order(epoch)[first:last])

    def gather(self, positions: Ints) -> Rows:
        epoch = int(positions[0]) // self.size
        at = positions[np.minimum.accumulate(positions // self.size == epoch)] % self.size
        return self.inner.gather(at if self.order is None else self.order(epoch)[at])

    def labels(self) -> Values | None:
        return self.inner.labels()


def shuffled(source: Source, seed: int | None, epochs: int) -> Source:
    """`epochs` passes over `source`, each in a fresh order fixed by the seed, if there is one."""
    size = source.length or 0
    if seed is None:
        return Arranged(source, size, None, epochs)
    source.hold_whole()
    return Arranged(source, size, partial(_permutation, size, seed), epochs)


def selected(source: Source, positions: Ints) -> Source:
    return Arranged(source, len(positions), partial(_always, positions))


def _always(positions: Ints, epoch: int) -> Ints:
    return positions


@lru_cache(maxsize=2)
def _permutation(size: int, seed: int, epoch: int) -> Ints:
    return np.random.default_rng([seed, epoch]).permutation(size)
