"""Takes a run through its rows in short strides, with a progress bar if that lasts."""

import sys
from time import perf_counter
from typing import Any

from nbonline.views import kernel
from nbonline.views.runs import RunLike

STRIDE_SECONDS = 0.05
BAR_AFTER_SECONDS = 1.0


class Audience:
    """A watcher that also looks on while a stream plays, and may take the playing over."""

    def __call__(self) -> None:
        """The run has changed."""

    def take_over(self, rows: int | None) -> bool:
        """Play these rows itself and return True, or decline."""
        return False


class Strides:
    """Advances a run by as many rows as take a moment, since an interrupt waits for a chunk."""

    def __init__(self, run: RunLike) -> None:
        self.run = run
        self.rows = 256

    def take(self, limit: float) -> int:
        start = perf_counter()
        learned = self.run.advance(int(min(limit, self.rows)))
        fitting = learned * STRIDE_SECONDS / max(perf_counter() - start, 1e-6)
        # A short chunk is mostly overhead, so it only counts against the stride if it was slow.
        if fitting > self.rows or fitting < learned:
            self.rows = max(1, int(min(fitting, 256 * self.rows)))
        return learned


def rows_ahead(run: RunLike, rows: int | None) -> int | None:
    """How many rows a request for `rows` will get, if that is known."""
    left = None if run.total is None else run.total - run.t
    return min((n for n in (rows, left) if n is not None), default=None)


def play(run: RunLike, rows: int | None = None) -> None:
    """Learn the next `rows` rows, or all that are left."""
    audience = [watcher for watcher in run.watchers if isinstance(watcher, Audience)]
    if any(watcher.take_over(rows) for watcher in audience):
        return
    strides, start, bar = Strides(run), perf_counter(), None
    ahead, done = rows_ahead(run, rows), 0
    wanted = float("inf") if ahead is None else ahead
    visible = kernel.attended() or (sys.stderr is not None and sys.stderr.isatty())
    try:
        while done < wanted and (learned := strides.take(wanted - done)):
            done += learned
            for watcher in audience:
                watcher()
            if bar is not None:
                bar.update(learned)
            elif visible and done != ahead and perf_counter() - start > BAR_AFTER_SECONDS:
                bar = _bar(done, ahead)
    finally:
        if bar is not None:
            bar.close()


def _bar(done: int, total: int | None) -> Any:
    from tqdm import tqdm

    return tqdm(initial=done, total=total, unit=" rows", unit_scale=True, leave=False)
