"""Takes tracks over the same rows, all or nothing, and back again."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from nbonline.core.chunk import Chunk
from nbonline.core.errors import DataError
from nbonline.learners.base import BadRow, Learner
from nbonline.run.interrupts import deferred
from nbonline.streams import Adversary, Stream
from nbonline.streams.feed import Feed
from nbonline.tracks.history import History
from nbonline.tracks.record import Record
from nbonline.tracks.reference import Against
from nbonline.tracks.track import Track


class UnstableWarning(RuntimeWarning):
    """A learner blew up and was stopped; the others go on.

    >>> import nbonline as nb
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

    def attach(self, data: Stream | Adversary) -> None:
        if self.history.t and isinstance(data, Adversary) != self.duelling:
            raise DataError("An Adversary and a stream cannot share a run. Start a new run.")
        if isinstance(data, Adversary):
            self.adversary, self.duelling = data, True
            return
        # Until a row is learned, other data is a fresh start.
        feed = self.feed.copy() if self.history.t or data is self.feed.stream else Feed()
        feed.attach(data)
        if self.history.t and feed.delay != self.history.delay:
            raise DataError(f"This run has delay={self.history.delay}. Give the data the same.")
        if not self.history.t and feed.schema is not None:
            history = replace(self.history, delay=feed.delay)
            begun = [
                Record.begin(t.learner, feed.schema, self.against, history)
                for t in self.tracks.values()
            ]
            self.history = history
            for track, record in zip(self.tracks.values(), begun, strict=True):
                track.reset(record)
        self.adversary, self.duelling = None, False
        self._use(feed)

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
            first = Record.begin(learner, history.chunks[0].schema, self.against, history)
            track.record = first.replayed(history.t, [(history.t, getattr(learner, "rate", None))])
        elif self.feed.schema is not None:
            track.record = Record.begin(learner, self.feed.schema, self.against, history)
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
                # Not through a line of ours, whose path would end up in saved notebooks.
                warnings.warn_explicit(
                    f"{name}: {track.instability}", UnstableWarning, "nbonline", 0
                )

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
                records.append(current(track).after(chunk, history))
            except BadRow as bad:
                if bad.position:
                    return bad.position
                raise _located(bad, self.history.t, name) from None
            if chunk.checksum and chunk.checksum.first_bad >= 0:
                return len(chunk)  # for the feed to check, and to name the row
        self._commit(history, records)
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
        record = current(track) if t else begin(chunk.schema)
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
            t.learner for t in self.tracks.values() if t.record and current(t) is not t.record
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


def current(track: Track) -> Record:
    """The track's record, at whatever rate the user's learner has now."""
    record, rate = track.begun, getattr(track.learner, "rate", None)
    return record if rate == getattr(record.view.learner, "rate", None) else record.at_rate(rate)


def _located(bad: BadRow, before: int, who: str) -> DataError:
    return DataError(f"Row {before + 1:,} of the run, for {who}: {bad.problem}")
