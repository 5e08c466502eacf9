"""What a run saved in format 1 knows of its rows.

It kept a hash of only its latest rows. For each piece of data it kept how many rows it had taken,
in the order that it took them, a digest of the first, and a digest of them all.
"""

from typing import Any

import numpy as np

from nbonline.core.arrays import Ints, Tree
from nbonline.core.checksum import ODD, Hashes
from nbonline.streams.hashing import index_keys, mixed
from nbonline.streams.seen.by_stretch import Visit
from nbonline.streams.seen.chance import seldom_repeat
from nbonline.streams.seen.cursor import Cursor, all_entries, unknown
from nbonline.streams.seen.log import INDEXED, PLAIN, UNKNOWN, Entries, Log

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
    return {
        "log": log,
        "rows": len(log),
        "visits": visits,
        "overflowed": overflowed,
        "digests": cursors["counts"],
    }


def opened(
    log: Log, digests: Ints | None, fresh: Cursor, given: Entries, visit: Visit | None
) -> Cursor | None:
    """A cursor for data that the migrated log cannot place; None where it will do."""
    data = fresh.source
    if digests is None or not data.length or (visit and visit.token):  # it was met since
        return None
    # The log lists rows as they were taken, which a shuffle or epochs put out of order.
    in_order, passes = data.seed is None and data.epochs == 1, _passes(log, given["hash"])
    if not in_order and passes.any() and seldom_repeat(given["hash"]):
        known = np.where(passes > 0, given, unknown(len(given), given.dtype))
        known["passes"] = passes.clip(max=data.epochs)
        return fresh.knowing(np.full(len(given), -1), known, passes[:0])
    first = _digest(all_entries(data, 1, format_1=True)["hash"])
    for count, _, digest in sorted(digests[digests[:, 1] == first].tolist(), reverse=True):
        listed = in_order and seldom_repeat(given["hash"]) and passes[:count].all()
        if listed or count > data.length:
            continue
        if _digest(all_entries(data, count, format_1=True)["hash"]) == digest:
            for rows in data.blocks(0, count):
                fresh = fresh.after(rows, rows.labelled())
            return fresh
    return None


def _passes(log: Log, hashes: Hashes) -> Ints:
    """How often the log lists each of these rows as learned."""
    old = log.part()
    learned = np.sort(old["hash"][old["passes"] > 0])
    return learned.searchsorted(hashes, "right") - learned.searchsorted(hashes)


def _digest(hashes: Hashes) -> int:
    stirred = mixed(hashes + np.arange(len(hashes), dtype=np.uint64) * ODD)
    return int(np.bitwise_xor.reduce(stirred)) >> 1
