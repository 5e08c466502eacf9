"""With an index, a row is known by it, wherever the row stands."""

import numpy as np

from nbonline.core.arrays import Ints
from nbonline.core.checksum import Hashes
from nbonline.streams.seen.log import UNKNOWN, Entries, Log, Match
from nbonline.streams.sources.base import Source


def match(log: Log, given: Entries, source: Source) -> Match:
    """Where the `given` rows of `source` stand in the log."""
    near = log.find(np.append(given["index"], UNKNOWN))
    if not len(near):
        return Match()
    old, paired = log.at(near), np.full(len(given), -1)
    # Rows that are just as they were come first, so that rows may share an index.
    here, there = _pairs(given["hash"], old["hash"])
    paired[here] = there
    rest, free = np.flatnonzero(paired < 0), np.delete(np.arange(len(old)), there)
    here, there = _pairs(given["index"][rest], old["index"][free])
    rest, free = rest[here], free[there]
    paired[rest] = free
    changed = np.sort(rest[(old["passes"][free] > 0) & (old["hash"][free] != UNKNOWN)])
    if len(changed):
        shared = np.append(_repeated(given["index"]), _repeated(old["index"]))
        for at in changed[np.isin(given["index"][changed], shared)][:1].tolist():
            raise source.rows(at, at + 1).bad(
                0,
                f"several rows share this {source.index!r}, so the index cannot tell whether the "
                "row is new or a correction. If all this data is new, pass new=True. Otherwise "
                "start a new run with index=[...] of columns that together name each row once.",
            )
    return Match(np.where(paired < 0, -1, near[paired]), changed)


def _pairs(one: Hashes, other: Hashes) -> tuple[Ints, Ints]:
    """The positions in each of the values that both have. Copies pair off in turn."""
    return np.intersect1d(_numbered(one), _numbered(other), True, return_indices=True)[1:]


def _numbered(hashes: Hashes) -> Hashes:
    """Hashes in which the second copy of a value differs from the first."""
    order = np.argsort(hashes, kind="stable")
    ranked, numbered = hashes[order], np.empty(len(hashes), np.uint64)
    numbered[order] = ranked + (np.arange(len(ranked)) - ranked.searchsorted(ranked)).astype("u8")
    return numbered


def _repeated(hashes: Hashes) -> Hashes:
    values, counts = np.unique(hashes, return_counts=True)
    return values[counts > 1]
