"""Solves a track's comparator when it is read, and remembers enough to make the next read cheap."""

from time import perf_counter

import numpy as np

from nbonline.batch.comparators import Fit
from nbonline.core.arrays import Floats, Ints
from nbonline.tracks.record import Record
from nbonline.tracks.reference import Moving
from nbonline.tracks.standing import Past, Standing
from nbonline.tracks.trace import positions

PREFIX_BITS = 4
"""Prefix regret needs a solve at each checkpoint, so it takes eight for each doubling of t."""


class Hindsight:
    """Serves the records of one track, each a continuation of the one before."""

    def __init__(self, prefix: bool) -> None:
        self.prefix = prefix
        self._fit: Fit | None = None
        self._solved_at, self._solve_again_after = 0, 0.0
        self._t, self._paid = np.zeros(1, np.int64), np.zeros((1, 2))
        self._prefixes: dict[int, tuple[Floats, Floats]] = {}
        self._exact: Standing | None = None

    def standing(self, record: Record, live: bool = False) -> Standing:
        """`live` allows a comparator from somewhat fewer rows, and fewer checkpoints."""
        if self._exact and self._exact.past.record is record and not live:
            return self._exact
        if self.prefix and not isinstance(record.reference[1], Moving):
            standing = self._prefix_standing(record, Past.of(record).t)
        else:
            fit, t = self._solved(record, live), Past.detailed(record).t
            paid = self._paid_at(record, fit, t)
            past, finer = Past.of(record, live), Past.detailed(record, live)
            detail = Standing(finer, fit, paid[np.searchsorted(t, finer.t)])
            standing = Standing(past, fit, paid[np.searchsorted(t, past.t)], detail=detail)
        if not live:
            self._exact = standing
        return standing

    def _solved(self, record: Record, live: bool) -> Fit:
        start = perf_counter()
        # While watched, solving waits for a quarter more rows and takes a tenth of the time.
        due = record.t >= 1.25 * self._solved_at and start >= self._solve_again_after
        if self._fit is None or (record.t != self._solved_at and (due or not live)):
            self._fit = self._best(record, record.t)
            self._t, self._paid, self._solved_at = self._t[:1], self._paid[:1], record.t
            self._solve_again_after = start + 10 * (perf_counter() - start)
        return self._fit

    def _best(self, record: Record, t: int) -> Fit:
        comparison = record.reference[1]
        if isinstance(comparison, Moving):
            return Fit(comparison.at(t - 1), "the given moving weights")
        if record.tally and (t > record.history.kept or t == record.t):
            return record.tally.best(comparison, Past(record, np.array([t])).column("tally")[0])
        return record.best(t, self._fit.weights if self._fit else None)

    def _paid_at(self, record: Record, fit: Fit, t: Ints) -> Floats:
        if record.tally:
            return record.tally.payments(fit.weights, Past(record, t).column("tally"))
        # Checkpoints are only ever dropped or added at the end, so the earlier ones are known.
        done = int(self._t[-1])
        known = t[t <= done]
        paid, total = [self._paid[np.searchsorted(self._t, known)]], self._paid[-1]
        for rows, scores in record.scored(done, record.t, record.reference[0]):
            marks = t[(t > rows.start) & (t <= rows.start + len(rows))] - rows.start
            sums = total + record.payments(fit.weights, rows, scores, marks)
            paid, total = [*paid, sums[:-1]], sums[-1]
        self._t, self._paid = t, np.concatenate(paid)
        return self._paid

    def _prefix_standing(self, record: Record, t: Ints) -> Standing:
        t = t[np.isin(t, positions(0, record.t, PREFIX_BITS)) | (t == record.t)]
        known, self._prefixes = self._prefixes, {}
        for stop in t.tolist():
            if stop not in known or stop == record.t:
                self._fit = fit = self._best(record, stop)
                if record.tally and (stop > record.history.kept or stop == record.t):
                    paid = self._paid_at(record, fit, np.array([stop]))[0]
                else:
                    blocks = record.scored(0, stop, record.reference[0])
                    paid = sum(record.payments(fit.weights, *each, t[:0])[0] for each in blocks)
                known[stop] = fit.weights, paid
            self._prefixes[stop] = known[stop]
        weights, totals = zip(*self._prefixes.values(), strict=True)
        past = Past(record, np.append(0, t))
        return Standing(past, fit, np.array([(0, 0), *totals]), [weights[0], *weights])
