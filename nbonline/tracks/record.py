"""All that one learner has done in a run, as a value.

Learning a chunk makes a new record and leaves the old one whole. That is what makes a step all or
nothing, and a bookmark free.
"""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from nbonline.batch.comparators import Comparison, Fit
from nbonline.core.arrays import Floats, Ints, padded
from nbonline.core.blocks import appended, between
from nbonline.core.chunk import Chunk, Schema
from nbonline.core.rows import Rows
from nbonline.learners.base import Learner
from nbonline.learners.evidence import Snapshots, State
from nbonline.tracks.history import History
from nbonline.tracks.lag import Lag
from nbonline.tracks.reference import Against, Given, Moving, reference, widened
from nbonline.tracks.scorecard import Scorecard
from nbonline.tracks.tally import Tally, moments, payments, sums_at
from nbonline.tracks.trace import Trace, positions, together
from nbonline.tracks.view import View


@dataclass(frozen=True, eq=False)
class Record:
    view: View
    against: Against
    history: History
    state: State
    trace: Trace
    t: int = 0
    loss: float = 0.0
    scores: tuple[Floats, ...] = ()
    """Those of the kept rows, in blocks."""
    earlier_rates: tuple[tuple[int, Any], ...] = ()
    """For each change by hand, the number of rows before it and the rate until then."""
    weighted: bool = False
    unstable: bool = False
    """Whether it blew up on the row after its last."""
    lag: Lag | None = None
    tally: Tally | None = None
    card: Scorecard = field(default_factory=Scorecard)
    """As far as the rows that can no longer be read, at least; `scorecard` is up to date."""

    @staticmethod
    def begin(learner: Learner, schema: Schema, against: Against, history: History) -> "Record":
        view = View.of(copy.copy(learner), schema)
        reference(view, against)  # refuses weights of the wrong shape before any row is learned
        state = view.learner.initial(view.task)
        record = Record(view, against, history, state, Trace(()))
        return replace(
            record, trace=Trace((record.now,)), lag=Lag(state) if history.delay else None
        )

    @property
    def now(self) -> Snapshots:
        """The present as a block of one checkpoint."""
        values: dict[str, Any] = {"t": self.t, "loss": self.loss}
        values |= {"tally": self.tally.total} if self.tally else {}
        values |= {name: self.state[name] for name in self.view.learner.traced}
        return {name: np.asarray(value)[None] for name, value in values.items()}

    def at_rate(self, rate: Any) -> "Record":
        """Going on at another rate."""
        learner: Any = copy.copy(self.view.learner)
        earlier, learner.rate = self.earlier_rates, rate
        if self.t and not (earlier and earlier[-1][0] == self.t):
            earlier = (*earlier, (self.t, self.view.learner.rate))  # type: ignore[attr-defined]
        view = self.view.with_learner(learner)
        # Labels that are still on their way will be learned at the new rate.
        state = self.lag.caught_up(view) if self.lag else self.state
        return replace(self, view=view, state=state, earlier_rates=earlier)

    def after(self, chunk: Chunk, history: History) -> "Record":
        """Having learned `chunk`, which `history` includes."""
        if self.unstable:
            return self
        kept = self.t + len(chunk) <= history.kept
        record = (self if kept else self.tallied()).following(chunk.schema)
        stop, size = self.t + len(chunk), sum(array.nbytes for array in record.now.values())
        trace = record.trace.fit_for(stop, size)
        record = record if trace is record.trace else replace(record, trace=trace)
        return record._learned(chunk, history, kept)

    def following(self, schema: Schema) -> "Record":
        """With room for the features and classes that have joined."""
        view = self.view.following(schema)
        if view.shape == self.view.shape:
            return self if view is self.view else replace(self, view=view)
        if not self.t:  # as a replay would, which knows only the first row's schema
            return Record.begin(view.learner, schema, self.against, self.history)
        grown = view.learner.grown
        lag = self.lag and replace(self.lag, state=grown(self.lag.state, view.task))
        return replace(self, view=view, state=grown(self.state, view.task), lag=lag)

    def _learned(self, chunk: Chunk, history: History, kept: bool) -> "Record":
        task = self.view.task
        rows, stop = self.view.rows(chunk, self.t), self.t + len(chunk)
        marks = positions(self.t, stop, self.trace.bits) - self.t
        state, lag, scores, block = self._stepped(rows, marks)

        losses = task.loss.values(scores, rows.Y[: len(scores)])
        rows = rows.scored_from(history.unscored)
        totals = sums_at(rows.weighted(losses), marks) if len(scores) == len(rows) else [np.nan]
        if not np.isfinite(totals[-1]):
            sound = int(np.append(np.isfinite(np.cumsum(losses)), False).argmin())
            sound = min(sound, len(chunk) - 1)
            record = self._learned(chunk.part(0, sound), history, kept) if sound else self
            return replace(record, unstable=True)

        block |= {"t": self.t + marks, "loss": self.loss + np.asarray(totals[:-1])}
        tally, card = self.tally, self.card
        if tally:
            theirs = self.reference[0].rows(chunk, self.t).scored_from(history.unscored)
            tally, tallied = self._tally_after(tally, theirs, scores, marks)
            block, card = block | tallied, self._carded(card, chunk, self.t, scores)
        return replace(
            self,
            history=history,
            state=state,
            trace=self.trace.after(block),
            t=stop,
            loss=self.loss + float(totals[-1]),
            scores=appended(self.scores, scores, _bytes, _merged) if kept else self.scores,
            weighted=self.weighted or chunk.weight is not None,
            lag=lag,
            tally=tally,
            card=card,
        )

    def _stepped(self, rows: Rows, marks: Ints) -> tuple[State, Lag | None, Floats, Snapshots]:
        """The state and lag after these rows, the scores given to them, and the checkpoints."""
        learner, task, delay = self.view.learner, self.view.task, self.history.delay
        state, lag = learner.copy(self.state), self.lag
        if lag and learner.promises:  # it learns from what it had promised, so that comes first
            lag, scores, rows = lag.after(rows, self.view, delay)
            return state, lag, scores, learner.learn(state, rows, task, marks)[1]
        scores, block = learner.learn(state, rows, task, marks)
        if lag and len(scores) == len(rows):
            lag, scores, _ = lag.after(rows, self.view, delay)
        return state, lag, scores, block

    def forecast(self, chunks: Iterable[Chunk]) -> Iterator[Floats]:
        """The scores that the next rows will be given, as far as the labels so far decide them."""
        record, undecided = self, 0 if self.lag is None else self.history.delay + 1
        for chunk in chunks:
            record = record.following(chunk.schema)
            view, X = record.view, record.view.inputs(chunk)
            if early := min(undecided, len(chunk)):  # scored before the last labels have come
                assert record.lag is not None
                rows = Rows(X[:early], np.zeros((early, view.task.outputs)), start=record.t)
                lag, scores, _ = record.lag.after(rows, view, self.history.delay)
                record, undecided = replace(record, lag=lag), undecided - early
                yield scores
            if early < len(chunk):
                yield view.learner.scores(record.state, X[early:], view.task)

    @cached_property
    def reference(self) -> tuple[View, Comparison]:
        return reference(self.view, self.against)

    def best(self, stop: int, warm: Floats | None = None) -> Fit:
        """The comparator on the first `stop` rows, which are kept."""
        view, comparison = self.reference
        key = (comparison, view.source(self.history), view.shape, stop)
        self.history.verify(0, stop)
        if key not in self.history.fits:
            blocks = view.kept(self.history, 0, stop)
            self.history.fits[key] = comparison.fit(blocks, warm)
        fit: Fit = self.history.fits[key]
        return fit

    def tallied(self) -> "Record":
        """With a tally in place of the rows, so that later ones need not be kept."""
        if self.tally or not self.t:
            return self
        view, comparison = self.reference
        frozen = self.best(self.t)
        if not isinstance(comparison, Given | Moving):
            frozen = replace(frozen, label=f"best on the first {self.t:,} rows")
        tally = Tally.begin(frozen, comparison, view.kept(self.history, 0, 1)[0])
        size = tally.total.nbytes + sum(array.nbytes for array in self.now.values())
        trace = self.trace.fit_for(self.t, size)
        checkpoints, blocks = together(trace.blocks), [{"tally": tally.total[None]}]
        for rows, scores in self.scored(0, self.t, view):
            marks = positions(rows.start, rows.start + len(rows), trace.bits) - rows.start
            tally, block = self._tally_after(tally, rows, scores, marks)
            blocks.append(block)
        trace = Trace((checkpoints | together(blocks),), trace.bits)
        return replace(self, trace=trace, tally=tally, card=self.scorecard)

    def _tally_after(
        self, tally: Tally, rows: Rows, scores: Floats, marks: Ints
    ) -> tuple[Tally, Snapshots]:
        if tally.exact:
            return tally.after(moments(rows, scores, marks))
        return tally.after(self.payments(tally.frozen.weights, rows, scores, marks))

    def payments(self, weights: Floats, rows: Rows, scores: Floats, marks: Ints) -> Floats:
        """The comparator's loss and the linearised regret on these rows, at marks and in all."""
        view, comparison = self.reference
        wanted = self.view.learner.linearised and not isinstance(comparison, Moving)
        return payments(comparison, widened(weights, view), rows, scores if wanted else None, marks)

    def scored(
        self, start: int, stop: int, view: View | None = None
    ) -> Iterator[tuple[Rows, Floats]]:
        """The kept rows from start to stop, with the scores that it gave them."""
        for block, first, low, high in between(self.scores, start, stop):
            for rows in (view or self.view).kept(self.history, first + low, first + high):
                # A class that had not joined yet was given no chance.
                yield rows, padded(block[rows.start - first :][: len(rows)], rows.Y.shape, -1e300)

    @cached_property
    def scorecard(self) -> Scorecard:
        card = self.card
        for block, first, low, high in between(self.scores, card.t, self.t):
            for start, chunk in self.history.between(first + low, first + high):
                card = self._carded(card, chunk, start, block[start - first :][: len(chunk)])
        return card

    def _carded(self, card: Scorecard, chunk: Chunk, start: int, scores: Floats) -> Scorecard:
        return card.after(self.view.rows(chunk, start), scores, self.view, self.history)

    @property
    def rates(self) -> list[tuple[int, Any]]:
        """The rate that it had up to each change by hand, and since."""
        return [*self.earlier_rates, (self.history.t, getattr(self.view.learner, "rate", None))]

    def replayed(self, stop: int, rates: list[tuple[int, Any]]) -> "Record":
        """Gone on over its kept rows as far as `stop`. `rates` gives the rate up to each row."""
        record = self
        for until, rate in rates:
            for _, chunk in self.history.between(record.t, min(until, stop)):
                if rate != getattr(record.view.learner, "rate", None):
                    record = record.at_rate(rate)
                record = record.after(chunk, self.history)
        return record


def _bytes(scores: Floats) -> int:
    return scores.nbytes


def _merged(first: Floats, second: Floats) -> Floats | None:
    return np.concatenate([first, second]) if first.shape[1] == second.shape[1] else None
