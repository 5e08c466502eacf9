"""What a run saved in format 1 knows of its rows.

It kept a hash of only its latest rows. For each piece of data it kept how many rows it had taken,
in the order that it took them, a digest of the first, and a digest of them all.
"""

from typing import Any

import numpy as np

from nbonline.core.arrays import Ints, Tree
from nbonline.core.checksum import ODD, Hashes
from nbonline.streams.hashing import index_keys, mixed
from nbonline.streams.seen.cursor import Cursor, all_entries, unknown
from nbonline.streams.seen.log import INDEXED, PLAIN, UNKNOWN

LEDGER = 2**20
"""How many rows of tables, or with an index, it kept."""


def migrated(feed: Tree, history: Tree, indexed: bool) -> Tree:
    """The tree that `Seen.restore` takes."""
    ledger, cursors = feed["ledger"], feed["cursors"]
    hashes = ledger["hashes"]
    if not len(hashes):
        hashes = np.concatenate([hashes, *cursors["recent"]])
    log, overflowed = np.ones(len(hashes), INDEXED if indexed else PLAIN), False
    log["hash"] = hashes
    if len(ledger["keys"]):
        log["passes"] = ledger["keys"] != 0
    if indexed:
        log["index"] = np.where(log["passes"], ledger["keys"], UNKNOWN)
    if indexed and len(log) == LEDGER:  # it had forgotten the earliest, but may have kept them
        kept = [index_keys(c["arrays"]["index"], format_1=True) for c in history["chunks"]]
        count, keys = history["t"] - int(log["passes"].sum()), np.hstack([hashes[:0], *kept])
        forgotten, overflowed = unknown(min(count, len(keys)), INDEXED), len(keys) < count
        forgotten["index"], forgotten["passes"] = keys[:count], 1
        log = np.concatenate([forgotten, log])
    visits: list[Any] = []
    if cursors["paths"] and cursors["paths"][-1]:
        start = max(len(log) - int(cursors["counts"][-1, 0]), 0)
        visits.append([cursors["paths"][-1], start, len(log)])
    return {"log": log, "visits": visits, "overflowed": overflowed, "digests": cursors["counts"]}


def continued(fresh: Cursor, digests: Ints | None) -> Cursor | None:
    """`fresh` moved past the most rows that one of the digests was taken of, if any was."""
    data = fresh.source
    if digests is None or not data.length:
        return None
    first = _digest(all_entries(data, 1, format_1=True)["hash"])
    for count, _, digest in sorted(digests[digests[:, 1] == first].tolist(), reverse=True):
        if count <= data.length and _digest(all_entries(data, count, True)["hash"]) == digest:
            for rows in data.blocks(0, count):
                fresh = fresh.after(rows, rows.labelled())
            return fresh
    return None


def _digest(hashes: Hashes) -> int:
    stirred = mixed(hashes + np.arange(len(hashes), dtype=np.uint64) * ODD)
    return int(np.bitwise_xor.reduce(stirred)) >> 1
