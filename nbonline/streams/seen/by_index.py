"""With an index, a row is known by it, wherever the row stands."""

import numpy as np

from nbonline.core.arrays import Ints
from nbonline.core.checksum import Hashes
from nbonline.streams.hashing import index_keys
from nbonline.streams.seen.chance import seldom_repeat
from nbonline.streams.seen.cursor import all_entries
from nbonline.streams.seen.log import UNKNOWN, Entries, Log, Match
from nbonline.streams.sources.base import Source


def match(log: Log, given: Entries, source: Source, since: int = 0) -> Match:
    """Where the `given` rows of `source` stand in the log, from entry `since` on."""
    near = log.find(np.append(given["index"], UNKNOWN))
    near = near[near >= since]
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


def copies(source: Source, format_1: bool) -> Ints:
    """The rows that repeat an earlier one of the same data, index and all: exports that overlap.

    An index that many different rows share, such as the day, does not make two equal rows one.
    """
    blocks = source.blocks(0, source.length or 0)
    keys = [index_keys(rows.index, format_1) for rows in blocks if rows.index is not None]
    if not keys or not len(_repeated(np.concatenate(keys))):
        return np.empty(0, np.int64)
    given = all_entries(source, source.length or 0, format_1)
    _, first = np.unique(given["hash"], return_index=True)
    identifies = seldom_repeat(given["index"][first])
    return np.delete(np.arange(len(given)), first) if identifies else first[:0]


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
