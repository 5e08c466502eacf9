"""Takes tracks over the same rows, all or nothing, and back again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from nbonline.core.chunk import Chunk, Schema
from nbonline.core.errors import NEW_RUN, DataError, warn
from nbonline.core.losses import loss_named
from nbonline.learners.base import BadRow, Learner
from nbonline.run.interrupts import deferred
from nbonline.streams import Adversary, Stream
from nbonline.streams.feed import Feed
from nbonline.tracks.history import SAMPLE, History
from nbonline.tracks.record import Record
from nbonline.tracks.reference import Against
from nbonline.tracks.track import Track


class UnstableWarning(RuntimeWarning):
    """A learner blew up and was stopped; the others go on.

    >>> import nbonline as nb
    >>> import warnings
    >>> with warnings.catch_warnings(record=True, action="always") as said:
    ...     nb.Run({"gd": nb.GD(rate=1)}).stream(nb.datasets.sparse_target())
    >>> said[0].category.__name__
    'UnstableWarning'
    """


@dataclass(frozen=True)
class Bookmark:
    """A run as it stood, to go back to."""

    t: int
    feed: Feed
    history: History
    duelling: bool
    adversary: Adversary | None
    tracks: dict[str, tuple[Track, Learner, Any, Record | None]]
    """Each track with its learner, that learner's rate, and its record."""


@dataclass(eq=False)
class Race:
    """The moving parts of a run."""

    against: Against
    prefix: bool
    feed: Feed
    history: History
    tracks: dict[str, Track]
    duelling: bool = False
    """Whether the rows come from an adversary, so that each track has a history of its own."""
    adversary: Adversary | None = None

    @property
    def remaining(self) -> int | None:
        if self.adversary is None:
            return self.feed.remaining
        return None if self.adversary.rows is None else max(self.adversary.rows - self.history.t, 0)

    def attach(self, data: Stream | Adversary, new: bool = False) -> None:
        if self.history.t and isinstance(data, Adversary) != self.duelling:
            raise DataError("An Adversary and a stream cannot share a run. Start a new run.")
        if isinstance(data, Adversary):
            self.adversary, self.duelling = data, True
            return
        # Until a row is learned, other data is a fresh start.
        feed = self.feed.copy() if self.history.t or data is self.feed.stream else Feed()
        feed.attach(data, new)
        before, schema = self.feed.schema, feed.schema
        assert schema is not None
        if not self.history.t or before is None:
            history = self.history.delayed(feed.delay)
            learners = [track.learner for track in self.tracks.values()]
            self._restart(history, [self._begin(one, feed, history) for one in learners])
        elif not _same_loss(before, schema):
            self._relearn(before, schema, feed)
        elif before.basis == "in doubt" != schema.basis:
            self.history = self.history.relabelled(schema, afresh=False)
        self.adversary, self.duelling = None, False
        self._use(feed)

    def _begin(self, learner: Learner, feed: Feed, history: History) -> Record:
        """A learner's record before the first of the rows that are kept, or else of the feed's."""
        schema = history.chunks[0].schema if history.t else feed.schema
        assert schema is not None
        record = Record.begin(learner, schema, self.against, history)
        learner.check_columns(history.sample if history.t else partial(feed.preview, SAMPLE))
        return record

    def _relearn(self, before: Schema, schema: Schema, feed: Feed) -> None:
        """Learn the kept rows afresh, as the loss that was inferred from them has given way."""
        old, now = (loss_named(each.loss or "").name for each in (before, schema))
        if self.history.kept < self.history.t:
            raise DataError(
                f"This data calls for {now} loss in place of {old}, but the rows so far were not "
                f"kept to be learned afresh. Give the first data loss={now!r}, and {NEW_RUN}."
            )
        self.history.verify(0, self.history.t)
        history, records = self.history.relabelled(schema, afresh=True), []
        for name, track in self.tracks.items():
            rates = [
                *track.current.earlier_rates,
                (history.t, getattr(track.learner, "rate", None)),
            ]
            try:
                records.append(self._begin(track.learner, feed, history).replayed(history.t, rates))
            except BadRow as bad:
                raise DataError(f"This data does not suit {name}: {bad.problem}") from None
        self._restart(history, records)
        feed.remark(
            f"Later labels called for {now} loss in place of {old}, "
            f"so the first {history.t:,} rows were learned afresh."
        )

    def _restart(self, history: History, records: list[Record]) -> None:
        self.history = history
        for track, record in zip(self.tracks.values(), records, strict=True):
            track.reset(record)

    def _use(self, feed: Feed) -> None:
        self.feed = feed
        for track in self.tracks.values():
            track.feed = feed

    def caught_up(self, learner: Learner, purpose: str) -> Track:
        """A new track that has learned all the rows so far."""
        track, history = Track(learner, self.feed, self.prefix), self.history
        if self.adversary is not None:
            for t in range(history.t):
                track.record = self._duel(track, t, self.adversary)
        elif history.t:
            history.require(history.t, purpose)
            first = self._begin(learner, self.feed, history)
            track.record = first.replayed(history.t, first.rates)
        elif self.feed.schema is not None:
            track.record = self._begin(learner, self.feed, history)
        return track

    def advance(self, limit: int) -> int:
        """Learn one chunk of at most `limit` rows, and give their number."""
        sound = [name for name, track in self.tracks.items() if not track.unstable]
        with deferred():
            learned = self._advance_feed(limit) if self.adversary is None else self._advance_duels()
        self.warn({name: self.tracks[name] for name in sound})
        return learned

    @staticmethod
    def warn(tracks: Mapping[str, Track]) -> None:
        for name, track in tracks.items():
            if track.unstable:
                warn(f"{name}: {track.instability}", UnstableWarning)

    def _advance_feed(self, limit: int) -> int:
        trust = next(iter(self.tracks.values())).learner.checks_rows  # which saves a pass
        while (chunk := self.feed.take(limit, trust)) is not None:
            try:
                if not (limit := self._offer(chunk)):
                    return len(chunk)
            except BaseException:
                self.feed.give_back(chunk, 0)
                raise
            self.feed.give_back(chunk, 0)
            trust = False
        return 0

    def _offer(self, chunk: Chunk) -> int:
        """Learn the chunk and give 0, or learn nothing and give a length to try instead."""
        if 0 < (room := self.history.room_for(chunk)) < len(chunk):
            return room  # a chunk is kept whole or not at all
        history, records = self.history.after(chunk), []
        for name, track in self.tracks.items():
            try:
                records.append(track.current.after(chunk, history))
            except BadRow as bad:
                if bad.position:
                    return bad.position
                raise _located(bad, self.history.t, name) from None
            if chunk.checksum and chunk.checksum.first_bad >= 0:
                return len(chunk)  # for the feed to check, and to name the row
        self._commit(history, records)
        self.feed.keep()
        return 0

    def _advance_duels(self) -> int:
        if self.adversary is None or self.remaining == 0:
            return 0
        t = self.history.t
        records = [self._duel(track, t, self.adversary) for track in self.tracks.values()]
        self._commit(replace(self.history, t=t + 1), records)
        return 1

    def _duel(self, track: Track, t: int, adversary: Adversary) -> Record:
        """One row from the adversary, chosen for this learner alone."""
        if track.unstable:
            return track.begun
        begin = partial(
            Record.begin, track.learner, against=self.against, history=History(self.history.room)
        )
        if not t and adversary.d:
            # Enough of a schema to know the first weights.
            track.reset(begin(adversary.schema(adversary.d, np.zeros(1))))
        schema = track.begun.view.task.schema if t else None
        chunk = adversary.row(t, track.weights if t or adversary.d else None, schema)
        record = track.current if t else begin(chunk.schema)
        try:
            return record.after(chunk, record.history.after(chunk))
        except BadRow as bad:
            raise _located(bad, t, repr(track.learner)) from None

    def _commit(self, history: History, records: list[Record]) -> None:
        self.history = history
        for track, record in zip(self.tracks.values(), records, strict=True):
            track.record = record

    def bookmark(self) -> Bookmark:
        tracks = {
            name: (track, track.learner, getattr(track.learner, "rate", None), track.record)
            for name, track in self.tracks.items()
        }
        return Bookmark(
            self.history.t, self.feed.copy(), self.history, self.duelling, self.adversary, tracks
        )

    def rewind(self, bookmark: Bookmark) -> None:
        # A rate assigned since the last row is the user's latest word, and stands.
        assigned = [
            t.learner for t in self.tracks.values() if t.record and t.current is not t.record
        ]
        self.tracks = {name: track for name, (track, *_) in bookmark.tracks.items()}
        for track, learner, rate, record in bookmark.tracks.values():
            if hasattr(learner, "rate") and not any(learner is other for other in assigned):
                learner.rate = rate
            track.learner = learner
            track.reset(record)
        self.history = bookmark.history
        self.duelling, self.adversary = bookmark.duelling, bookmark.adversary
        self._use(bookmark.feed.copy())


def _same_loss(one: Schema, other: Schema) -> bool:
    return one.loss is other.loss or loss_named(one.loss or "") == loss_named(other.loss or "")


def _located(bad: BadRow, before: int, who: str) -> DataError:
    return DataError(f"Row {before + 1:,} of the run, for {who}: {bad.problem}")
