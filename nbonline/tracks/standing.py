"""A track against its comparator at chosen checkpoints: regret, bounds and divergence."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbonline.batch.comparators import Fit
from nbonline.core.arrays import Floats, Ints
from nbonline.core.rows import Rows
from nbonline.learners.evidence import Bound, Evidence, Snapshots
from nbonline.tracks.record import Record
from nbonline.tracks.reference import Given, Moving, widened
from nbonline.tracks.trace import positions, together

LIVE_POINTS = 200
DETAIL_BITS = 5


def thinned(t: Ints) -> Ints:
    """Which checkpoints a live frame draws: a spread on a linear axis, and one on a log axis."""
    even = np.searchsorted(t, np.linspace(0, t[-1], LIVE_POINTS * 3 // 4)).clip(max=len(t) - 1)
    return np.union1d(even, np.arange(0, len(t), 1 + 4 * len(t) // LIVE_POINTS))


@dataclass(frozen=True, eq=False)
class Past:
    """A record at some of its checkpoints. Each curve is worked out when it is first read."""

    record: Record
    t: Ints
    from_scores: bool = False
    """Whether `t` goes beyond the checkpoints, so that only `loss` can be read."""

    @staticmethod
    def of(record: Record, live: bool = False) -> "Past":
        t = record.trace.column("t")
        t = t if t[-1] == record.t else np.append(t, record.t)
        return Past(record, t[thinned(t)] if live else t)

    @staticmethod
    def detailed(record: Record, live: bool = False) -> "Past":
        """For the loss alone, at more rows than a wide model has checkpoints."""
        if record.tally or record.trace.bits >= DETAIL_BITS:
            return Past.of(record, live)
        t = np.union1d([0, record.t], positions(0, record.t, DETAIL_BITS))
        return Past(record, t[thinned(t)] if live else t, from_scores=True)

    def until(self, t: int) -> "Past":
        """Only as far as row t."""
        return replace(self, t=self.t[: max(np.searchsorted(self.t, t, "right"), 1)])

    @cached_property
    def snapshots(self) -> Snapshots:
        now = [self.record.now] if self.t[-1] == self.record.t else []
        earlier = self.t[: len(self.t) - len(now)]
        return together((self.record.trace.at(earlier) if len(earlier) else []) + now)

    @cached_property
    def loss(self) -> Floats:
        record = self.record
        if not self.from_scores:
            return self.column("loss")
        loss, blocks = record.view.task.loss, record.scored(0, int(self.t[-1]))
        each = [rows.weighted(loss.values(scores, rows.Y)) for rows, scores in blocks]
        return np.cumsum(np.concatenate([[0.0], *each]))[self.t]

    def column(self, name: str) -> Floats:
        """One small traced value, without gathering the large ones."""
        trace, now = self.record.trace, self.record.now
        blocks = [{"t": b["t"], name: b[name]} for b in (*trace.blocks, now)]
        both = together(blocks)
        return np.asarray(both[name][np.searchsorted(both["t"], self.t)])

    @cached_property
    def weights(self) -> Floats:
        return self.record.view.learner.weights(self.snapshots, self.record.view.task)


@dataclass(frozen=True, eq=False)
class Standing:
    """A past, and what its comparator had paid at each checkpoint."""

    past: Past
    fit: Fit
    payments: Floats
    """The comparator's loss and the linearised regret: two columns."""
    comparators: list[Floats] | None = None
    """For prefix regret, the comparator at each checkpoint."""
    detail: "Standing | None" = None
    """The same at more rows, for drawing the regret alone."""

    @property
    def paid(self) -> Floats:
        return self.payments[:, 0]

    @property
    def regret(self) -> Floats:
        return self.past.loss - self.paid

    @property
    def label(self) -> str:
        """What the comparator is. Weights on a table's numbers as they came are another class."""
        record = self.past.record
        unscaled = record.reference[0].source(record.history) == "unscaled"
        return f"{self.fit.label} on the unscaled columns" if unscaled else self.fit.label

    def until(self, t: int) -> "Standing":
        """Only as far as row t."""
        past = self.past.until(t)
        n = len(past.t)
        comparators, detail = self.comparators and self.comparators[:n], self.detail
        return Standing(past, self.fit, self.payments[:n], comparators, detail and detail.until(t))

    @cached_property
    def evidence(self) -> Evidence:
        past, record = self.past, self.past.record
        return Evidence(
            record.view.task,
            past.t,
            past.snapshots,
            past.loss,
            widened(self.fit.weights, record.reference[0]),
            self.paid,
            self.payments[:, 1],
            record.state,
            self._rows,
            bool(record.earlier_rates),
            record.weighted,
        )

    def _rows(self) -> list[Rows]:
        record = self.past.record
        record.history.verify(0, record.t)
        return record.view.kept(record.history, 0, record.t)

    @cached_property
    def foreign(self) -> bool:
        """Whether the comparator lies outside the learner's own class, where no theorem holds."""
        record = self.past.record
        (view, comparison), own = record.reference, record.view
        if record.against is None:
            return False
        theirs = own.learner.comparison(own.task)
        if isinstance(comparison, Given | Moving):
            given = comparison.path if isinstance(comparison, Moving) else comparison.weights[None]
            moves = (
                np.append(True, (given[1:] != given[:-1]).any(axis=-1)) if given[1:].size else [0]
            )
            return not all(map(theirs.contains, given[moves]))
        alike = view.source(record.history) == own.source(record.history)
        members = self.comparators or [self.evidence.comparator]
        return not (alike and theirs.loss == comparison.loss and all(map(theirs.contains, members)))

    def _pointwise(self) -> list[Evidence] | None:
        """Where the comparator differs by checkpoint: the start and each one, against its own."""
        comparison, whole = self.past.record.reference[1], self.evidence
        each = comparison.at(whole.t - 1) if isinstance(comparison, Moving) else self.comparators
        if each is None:
            return None
        return [
            replace(
                whole,
                t=whole.t[[0, i]],
                snapshots={name: array[[0, i]] for name, array in whole.snapshots.items()},
                loss=whole.loss[[0, i]],
                comparator=widened(u, self.past.record.reference[0]),
                comparator_loss=self.paid[[0, i]],
                linearised_regret=whole.linearised_regret[[0, i]],
            )
            for i, u in enumerate(each)
        ]

    def _curve(self, of: Callable[[Evidence], Floats | None]) -> Floats | None:
        """One of the learner's curves, with each checkpoint against its own comparator."""
        if (points := self._pointwise()) is None:
            return of(self.evidence)
        values = [pair[-1] for pair in map(of, points) if pair is not None]
        return np.array(values) if len(values) == len(points) else None

    @cached_property
    def divergence(self) -> Floats | None:
        return None if self.foreign else self._curve(self.past.record.view.learner.divergence)

    @property
    def _outside_theorems(self) -> str:
        """Why nothing is proved of this track, whichever learner it has; empty if it may be."""
        if self.past.record.unstable:
            return "the learner became unstable"
        if self.past.record.lag:
            return "the theorems need each label before the next row, without delay="
        return "the comparator lies outside the learner's class" if self.foreign else ""

    @cached_property
    def certificate(self) -> Floats | None:
        record = self.past.record
        if self._outside_theorems or isinstance(record.reference[1], Moving):
            return None
        return self._curve(record.view.learner.certificate)

    @cached_property
    def bounds(self) -> list[Bound]:
        record = self.past.record
        learner, comparison = record.view.learner, record.reference[1]
        if reason := self._outside_theorems:
            return [Bound("a-priori", reason=reason)]
        if isinstance(comparison, Moving):
            path = comparison.at(np.arange(-1, self.past.t[-1]))
            return [learner.shifting_bound(self.evidence, np.diff(path, axis=0))]
        if (points := self._pointwise()) is None:
            return learner.bounds(self.evidence)
        each = [learner.bounds(point) for point in points[1:] or points]
        return [_strung(kind, len(points)) for kind in zip(*each, strict=True)]

    @property
    def breaches(self) -> list[str]:
        """A sentence for each bound that the regret has passed, such as a wrong claim."""
        rounding, said = 1e-9 * (1 + np.abs(self.past.loss) + np.abs(self.paid)), []
        for bound in self.bounds:
            if bound.values is not None and (over := self.regret > bound.values + rounding).any():
                row = self.past.t[over.argmax()]
                said.append(f"its regret PASSED the bound ({bound.label}) by row {row:,}.")
        return said


def _strung(bounds: tuple[Bound, ...], length: int) -> Bound:
    """One curve from a bound at each checkpoint after the first; withdrawn if any of them is."""
    for bound in reversed(bounds):
        if bound.values is None:
            return bound
    values = np.array([bound.values for bound in bounds])
    return Bound(bounds[-1].label, np.append(values[0, 0], values[:, -1])[:length])
