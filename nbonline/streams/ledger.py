"""The rows that a run has met, where an index identifies them in whatever order they come."""

from dataclasses import dataclass, field

import numpy as np

from nbonline.core.arrays import Ints, Tree
from nbonline.core.checksum import Hashes
from nbonline.streams.cursors import Trail
from nbonline.streams.hashing import numbered
from nbonline.streams.sources.base import Source

LEDGER = 2**20
"""This many rows are remembered."""


@dataclass(frozen=True)
class Ledger:
    """The index and the content of the latest rows."""

    keys: Trail = field(default_factory=Trail)
    hashes: Trail = field(default_factory=Trail)

    def plus(self, keys: Hashes, hashes: Hashes) -> "Ledger":
        return Ledger(self.keys.plus(keys, LEDGER), self.hashes.plus(hashes, LEDGER))

    def sift(self, source: Source) -> tuple[Ints | None, list[str]]:
        """The positions of the source's new rows (None for all), and which past rows changed."""
        if not self.keys.pieces or not source.length:
            return None, []
        old_keys, old = self.keys.last(LEDGER), self.hashes.last(LEDGER)
        scanned = [(rows.keys(), rows.hashes()) for rows in source.blocks(0, source.length)]
        keys, hashes = map(np.concatenate, zip(*scanned, strict=True))
        met = np.isin(numbered(hashes), numbered(old))
        # A row takes the place of an old one if the old one is gone. Where an index repeats, the
        # old one may merely be in an earlier file, so the row must also come before one that stays.
        gone = old_keys[~np.isin(numbered(old), numbered(hashes))]
        before_met = np.arange(len(met)) < np.max(np.flatnonzero(met), initial=0)
        unique = all(len(np.unique(k)) == len(k) for k in (keys, old_keys))
        edited = ~met & np.isin(keys, gone) & (unique | before_met)
        new = ~met & ~edited
        if len(old) == LEDGER:
            new[: met.argmax()] = False  # older than the ledger reaches
        changed = []
        for at in np.flatnonzero(edited)[:4].tolist():
            row = source.rows(at, at + 1)
            assert row.index is not None
            stamp = str(row.index[0]).removesuffix("T00:00:00.000000")
            changed.append(f"{row.place(0)} ({source.index} {stamp})")
        return np.flatnonzero(new), changed

    def dump(self) -> Tree:
        return {"keys": self.keys.last(LEDGER), "hashes": self.hashes.last(LEDGER)}

    @classmethod
    def restore(cls, tree: Tree) -> "Ledger":
        return cls().plus(tree["keys"], tree["hashes"]) if len(tree["keys"]) else cls()
