"""A finite source in the order that a run takes it: shuffled, repeated, or with rows left out."""

from functools import lru_cache

import numpy as np

from nbonline.core.arrays import Ints
from nbonline.streams.rows import Rows, Values
from nbonline.streams.sources.base import Source


class Arranged(Source):
    """`epochs` passes over `inner`, each in a fresh order fixed by the seed, if there is one.

    `passes` says for each row how many of those it has had already, and so sits out.
    """

    def __init__(
        self, inner: Source, seed: int | None = None, epochs: int = 1, passes: Ints | None = None
    ) -> None:
        super().__init__(**{name: getattr(inner, name) for name in Source.__dataclass_fields__})
        if seed is not None:
            inner.hold_whole()
        self.inner, self.seed, self.epochs, self._passes = inner, seed, epochs, passes
        # The sizes of the first epochs. All later ones are as long as the last of these.
        self._sizes = [inner.length or 0]
        if passes is not None:
            self._sizes = np.bincount(passes[passes < epochs], minlength=1).cumsum().tolist()
        self._starts = np.cumsum([0, *self._sizes[:-1]])
        self.length = int(self._starts[-1]) + self._sizes[-1] * (epochs + 1 - len(self._sizes))
        self._latest: tuple[int, range | Ints] | None = None

    def locate(self, position: int) -> tuple[int, int]:
        """The epoch of a position, and how far into that epoch it lies."""
        if position >= (self.length or 0):
            return self.epochs, 0
        epoch = int(self._starts.searchsorted(position, "right")) - 1
        further, offset = divmod(position - int(self._starts[epoch]), self._sizes[epoch])
        return epoch + further, offset

    def order(self, epoch: int) -> range | Ints:
        """The rows of `inner` that an epoch takes."""
        size, latest = self.inner.length or 0, self._latest
        if self._passes is None:
            return range(size) if self.seed is None else _permutation(size, self.seed, epoch)
        if latest is None or latest[0] != epoch:
            due = self._passes <= epoch
            if self.seed is not None:
                everything = _permutation(size, self.seed, epoch)
                latest = epoch, everything[due[everything]]
            elif due[(first := size - int(due.sum())) :].all():  # a slice needs no copy
                latest = epoch, range(first, size)
            else:
                latest = epoch, np.flatnonzero(due)
            self._latest = latest
        return latest[1]

    @property
    def block_rows(self) -> int:
        as_it_is = self.seed is None and self._passes is None
        return self.inner.block_rows if as_it_is else super().block_rows

    def rows(self, start: int, stop: int) -> Rows:
        if (past := start - (self.length or 0)) >= 0:  # the rows that await their label
            first = (self.inner.length or 0) + past
            return self.inner.rows(first, first + stop - start)
        epoch, first = self.locate(start)
        at = self.order(epoch)[first : first + stop - start]
        return (
            self.inner.rows(at.start, at.stop) if isinstance(at, range) else self.inner.gather(at)
        )

    def labels(self) -> Values | None:
        return self.inner.labels()


@lru_cache(maxsize=2)
def _permutation(size: int, seed: int, epoch: int) -> Ints:
    return np.random.default_rng([seed, epoch]).permutation(size)
