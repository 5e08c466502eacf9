"""The rows that a run has met, one by one, so that they are known in whatever order they return."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from nbonline.core.arrays import Ints, Tree
from nbonline.core.checksum import Hashes
from nbonline.streams.cursors import EVIDENCE, Trail
from nbonline.streams.hashing import numbered, repeats

LEDGER = 2**20
"""This many rows are remembered."""
UNLEARNED = 0
"""The key of a row that was passed over. Once it is labelled or mended, it is a new row."""
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Ledger:
    """The `Rows.keys` and `Rows.hashes` of the latest rows."""

    keys: Trail = field(default_factory=Trail)
    hashes: Trail = field(default_factory=Trail)

    def __bool__(self) -> bool:
        return bool(self.keys.pieces)

    def plus(self, keys: Hashes, hashes: Hashes) -> "Ledger":
        return Ledger(self.keys.plus(keys, LEDGER), self.hashes.plus(hashes, LEDGER))

    def beside(self, keys: Hashes, hashes: Hashes) -> "Match":
        """Where a source's rows stand in the ledger."""
        old, at = self.hashes.last(LEDGER), np.full(len(hashes), -1)
        # A table of leading bits rules most rows out without sorting them.
        near = np.flatnonzero(np.isin(old >> 44, hashes >> 44, kind="table"))
        _, here, there = np.intersect1d(numbered(hashes), numbered(old[near]), return_indices=True)
        at[here] = near[there]
        return Match(self.keys.last(LEDGER), old, keys, hashes, at)

    def dump(self) -> Tree:
        return {"keys": self.keys.last(LEDGER), "hashes": self.hashes.last(LEDGER)}

    @classmethod
    def restore(cls, tree: Tree) -> "Ledger":
        return cls().plus(tree["keys"], tree["hashes"]) if len(tree["keys"]) else cls()


@dataclass(frozen=True)
class Match:
    """A source beside the ledger. Each of its rows was met, or is an edit of one, or is new."""

    old_keys: Hashes
    old: Hashes
    keys: Hashes
    hashes: Hashes
    at: Ints
    """Each row's position in the ledger, or -1."""

    @property
    def met(self) -> Mask:
        return self.at >= 0

    @property
    def full(self) -> bool:
        """Whether the run may have met rows that the ledger no longer holds."""
        return len(self.old) == LEDGER

    @property
    def forgotten(self) -> slice:
        """The source's rows beyond the oldest of a full ledger, on whichever side those lie."""
        (met,) = np.nonzero(self.met)
        if not (self.full and len(met) and self.at[met].min() <= LEDGER // 100):
            return slice(0)
        oldest, newest = met[self.at[met].argmin()], met[self.at[met].argmax()]
        return slice(oldest) if oldest <= newest else slice(oldest + 1, None)

    @property
    def gone(self) -> Mask:
        """The learned rows that the source does not have. Only these can have been edited."""
        gone: Mask = self.old_keys != UNLEARNED
        gone[self.at[self.met]] = False
        return gone

    @property
    def has_holes(self) -> bool:
        """Whether a learned row is gone from between two that were met."""
        at = self.at[self.met]
        return bool(self.gone[at[:-1][np.diff(at) > 1] + 1].any())

    def edited_by_index(self) -> Mask:
        """The rows that have the index of one that is gone."""
        met, gone, keys = self.met, self.gone, self.keys
        edited = ~met & np.isin(keys, self.old_keys[gone])
        if not (repeats(keys) or repeats(self.old_keys[self.old_keys != UNLEARNED])):
            return edited
        # Where an index repeats, the row that is gone may merely be in an earlier file.
        shared = min(len(keys), len(self.old))
        listed, now = self.old_keys[:shared], keys[:shared]
        if ((listed == now) | (listed == UNLEARNED)).all() and len(np.unique(now)) >= EVIDENCE:
            return ~met & np.append(gone[:shared], np.zeros(len(keys) - shared, bool))
        edited &= np.arange(len(met)) < np.max(np.flatnonzero(met), initial=0)
        gone[: np.min(self.at[met], initial=len(gone))] = False
        edited[~met] |= np.isin(numbered(keys[~met]), numbered(self.old_keys[gone]))
        return edited

    def telling(self, epochs: int, same_file: bool) -> bool:
        """Whether far more rows were met than chance would explain, given how often rows repeat."""
        most = max(2, 2 / 3 * min(len(self.at), len(self.old)))
        enough = min(most, EVIDENCE) if same_file else EVIDENCE
        if self.full or self.met.sum() < enough:
            return False
        chance = repeats(self.hashes[: len(self.hashes) // epochs])
        return bool(self.met.mean() > 10 * max(chance, repeats(self.old) if epochs == 1 else 0))

    def replacing(self, end: int, latest: int) -> Ints:
        """With no index: for each row, the one that is gone in whose place it stands, or -1.

        Past `end` a row may as well be new, and the one that is gone another file's. The ledger's
        `latest` rows came from this file.
        """
        met, rows, gone = np.flatnonzero(self.met), np.arange(len(self.at)), self.gone
        following = np.searchsorted(met, rows)
        before, after = met[(following - 1).clip(0)], met[following.clip(max=len(met) - 1)]
        place = self.at[before] + rows - before
        in_order = self.at[met[0]] < self.at[met[-1]]
        fits = np.where(before < after, place < self.at[after], in_order & (rows < end))
        place = np.where(~self.met & fits & np.isin(place, np.flatnonzero(gone)), place, -1)
        # A file with its newest rows first revises those, which the ledger has last.
        if latest < len(gone) and met[0] and place.max() < 0:
            revised = np.flatnonzero(gone[len(gone) - latest :])[-met[0] :] + len(gone) - latest
            place[met[0] - len(revised) : met[0]] = revised
        return place

    def same_labels(self, count: int) -> bool:
        """With no index: whether the source begins with the labels of the last `count` rows."""
        old = self.old_keys[-count:][: len(self.keys)]
        turns = int(np.count_nonzero(old[1:] != old[:-1]))
        differ = int(np.count_nonzero((old != self.keys[: len(old)]) & (old != UNLEARNED)))
        # Labels that go round in a cycle are the same in any batch.
        cyclic = any((old[k:] == old[:-k]).all() for k in range(1, min(len(old) // 2, 100) + 1))
        return turns >= max(2 * EVIDENCE, 10 * differ) and not cyclic

    def revised(self, places: Ints) -> Ledger:
        """The ledger with the source's rows in these places, so that next time they are met."""
        keys, hashes, (rows,) = self.old_keys.copy(), self.old.copy(), np.nonzero(places >= 0)
        keys[places[rows]], hashes[places[rows]] = self.keys[rows], self.hashes[rows]
        return Ledger().plus(keys, hashes)
