"""With no index, only a stretch at the start of the data can be rows that the run has met."""

from bisect import bisect_left
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nbonline.core.checksum import Hashes
from nbonline.core.errors import DataError
from nbonline.streams.seen.chance import TELLING, beyond_chance, seldom_repeat
from nbonline.streams.seen.log import UNKNOWN, Log, Match
from nbonline.streams.sources.base import Source

SAMPLE = 4096
"""How often rows repeat is judged on so many of the latest."""


class Visit(NamedTuple):
    """The rows that a file or a stream had when the run last took from it."""

    start: int
    stop: int
    """Where they stand in the log."""
    token: str = ""
    """That of the source, which tells the very same object."""
    unfinished: int = 0
    """The length of the data, if the run stopped short of its end."""
    outline: Hashes = np.empty((0, 0), np.uint64)
    """Of a file, `Rows.outline` of its first rows."""


class Stretch:
    """The data laid beside the log from `start` on."""

    def __init__(self, log: Log, hashes: Hashes, start: int) -> None:
        self.start, self.old = start, log.part(start, start + len(hashes))
        self.same: NDArray[np.bool_] = self.old["hash"] == hashes[: len(self.old)]
        # A row that was not learned may since have been mended or labelled.
        self.fits: NDArray[np.bool_] = self.same | (self.old["passes"] == 0)
        before_misfit = np.logical_and.accumulate(self.fits)
        self.repeated = np.flatnonzero(self.same & before_misfit)
        self.length = int(self.repeated[-1]) + 1 if len(self.repeated) else 0

    def covers(self, visit: Visit) -> bool:
        """Whether it goes on to the end of the visit's rows, or to that of the data."""
        return bool(self.length and self.fits[: visit.stop - self.start].all())

    def match(self) -> Match:
        return Match(self.start + np.arange(self.length))


def match(log: Log, hashes: Hashes, source: Source, file: Visit | None) -> Match:
    """Where the rows with these hashes stand in the log. `file` is the last visit to their path."""
    if file and (again := Stretch(log, hashes, file.start)).covers(file):
        return again.match()
    learned = log.part(max(len(log) - SAMPLE, 0))["hash"]
    learned = learned[learned != UNKNOWN]
    # Plain rows turn up all over a long log, which need not be searched if they could not tell.
    everything = np.arange(len(hashes))
    hopeless = len(hashes) < 2 or not (
        seldom_repeat(learned) or beyond_chance(source, everything, learned)
    )
    start = None if hopeless and not file else _longest_repeat(log, hashes)
    found = Stretch(log, hashes, len(log) if start is None else start)
    rest = found.same[found.length + 1 :]
    variant = 2 * int(rest.sum()) > len(rest)
    certain = found.length > 1 and beyond_chance(source, found.repeated, learned, variant)
    if file is None:
        return found.match() if certain else Match()

    within = file.start <= found.start < file.stop
    if within and found.covers(file) and (found.length >= TELLING or seldom_repeat(learned)):
        return found.match()  # a window that has moved on
    for stretch in [again, found] if within else [again]:
        if (edited := _edited(stretch, hashes, source, file)) is not None:
            return edited
    length = found.length if certain else 0
    breaks_off = 0 < length < len(hashes) and file.start < found.start + length < file.stop
    if breaks_off or _resembles(log, hashes[length:], source, file, by_outline=not length):
        raise DataError(
            f"{Path(source.path or '').name} has come back with many of its rows changed or "
            "reordered, so the run cannot tell which are new, and has learned none. If all are "
            "new, pass new=True. Otherwise start a new run with index= naming a column that "
            "identifies rows."
        )
    return found.match() if certain else Match()


def _longest_repeat(log: Log, hashes: Hashes) -> int | None:
    """Where in the log the data's first row would stand, by the latest of its longest repeats."""
    lead = 0
    if not len(hits := log.find(hashes[:1])):  # the first rows may be ones that were mended
        if not len(hits := log.find(hashes)):
            return None
        lead = int(np.isin(hashes, log.at(hits)["hash"]).argmax())
        hits = log.find(hashes[lead : lead + 1])
    start = first = int(hits[0])
    if len(hits) > 1:
        # Backwards, since searching bytes takes linear time only from the left.
        old = log.part(first, int(hits[-1]) + len(hashes))["hash"][::-1].tobytes()

        def find(count: int) -> int:
            return old.find(hashes[lead : lead + count][::-1].tobytes())

        count = bisect_left(range(1, len(hashes) - lead + 1), True, key=lambda n: find(n) < 0)
        start = first + (len(old) - find(count)) // 8 - count
    return start - lead if start >= lead else None


def _edited(stretch: Stretch, hashes: Hashes, source: Source, file: Visit) -> Match | None:
    """The file's old rows, if just its last line has changed, or a few among unchanged ones."""
    old, fits = stretch.old[: file.stop - stretch.start], stretch.fits[: file.stop - stretch.start]
    changed, same = np.flatnonzero(~fits), np.flatnonzero(stretch.same[: len(fits)])
    if not len(changed) or len(same) < 2 or not fits[-2:].any():
        return None
    moved = seldom_repeat(old["hash"]) and np.isin(old["hash"][changed], hashes).any()
    half_written = stretch.start == file.start and changed[0] == file.stop - file.start - 1
    few = len(changed) <= max(1, len(old) / 10) and beyond_chance(source, same, old["hash"])
    if moved or not (half_written or few):
        return None
    return Match(stretch.start + np.arange(len(old)), changed)


def _resembles(log: Log, hashes: Hashes, source: Source, file: Visit, by_outline: bool) -> bool:
    """Whether these rows are largely the file's old ones, rather than a batch in their place."""
    old = log.part(file.start, file.stop)["hash"]
    if np.isin(hashes, old).sum() > min(len(old), len(hashes)) / 10:
        return True
    # Saved with other digits, or with a column reworked, it keeps its labels, dates or inputs.
    count = min(file.outline.shape[1], len(old), len(hashes)) if by_outline else 0
    now = source.rows(0, count).outline() if count else ()
    return any(
        np.array_equal(before[: len(after)], after) and _is_irregular(after)
        for before, after in zip(file.outline, now, strict=False)
    )


def _is_irregular(hashes: Hashes) -> bool:
    """False for values that any batch might have: the same throughout, in runs, or in turns."""
    return len(hashes) > 3 and len(np.unique(sliding_window_view(hashes, 3), axis=0)) > 6
