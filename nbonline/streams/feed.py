"""One run's way through its data."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from nbonline.core.arrays import Ints, Tree
from nbonline.core.chunk import Chunk, Schema, join
from nbonline.core.errors import DataError, warn
from nbonline.streams.asking import Categories, prepared, unlabelled
from nbonline.streams.encoding.encoder import Encoder
from nbonline.streams.place import Block, Place
from nbonline.streams.rows import Rows
from nbonline.streams.seen import Seen
from nbonline.streams.seen.log import Match
from nbonline.streams.sources.arranged import Arranged
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.sources.iterables import EXHAUSTED, IterableSource, Tap
from nbonline.streams.sources.questions import open_questions
from nbonline.streams.stream import Stream
from nbonline.streams.terms import Terms, agreed

_TAPS = 16


class Feed:
    """A run's encoder, and the rows it has met. All that it holds is immutable, so a copy is cheap.

    >>> feed = Feed()
    >>> feed.attach(Stream(np.eye(3), [1.0, 2.5, 4.0]))
    >>> feed.take(2).y, feed.remaining
    (array([1. , 2.5]), 1)
    """

    def __init__(self) -> None:
        self.stream: Stream | None = None
        self._source: Source | None = None
        self._place = Place()
        self._block: Block | None = None
        self._used = 0
        self._seen = Seen()
        """The rows met before the present data was attached."""
        self._terms: Terms = {}
        self._passed_over = 0
        self._taps: dict[int, Tap] = {}
        """The latest iterables, by identity, with the rows drawn from them but not used."""
        self._spelling = Options().spelling()
        """How the latest data wrote gaps, numbers and dates, which rows to predict on will too."""
        self._remarks: tuple[str, ...] = ()
        self._unseen: Categories = set()
        """The categories that `predict` has warned of. Copies of a feed share it."""
        self._stride = 0
        """After a chunk is cut short, how many rows to try next; 0 for any number."""

    @property
    def schema(self) -> Schema | None:
        if self._block and self._used:
            return self._block.chunk.schema
        return self._place.encoder.schema if self._place.encoder else None

    @property
    def encoder(self) -> Encoder | None:
        return self._place.encoder and self._encoder()

    @property
    def remaining(self) -> int | None:
        if self._source is None or self._source.length is None:
            return None
        taken = self._block.span(self._used) if self._block else 0
        return self._source.length - self._place.position - taken

    @property
    def delay(self) -> int:
        return self.stream.delay if self.stream else 0

    def attach(self, stream: Stream, new: bool = False) -> None:
        """Make `stream` current, and pass over rows that the run has met unless all are `new`."""
        self._settle()
        source, cursor = self._tapped(stream.refreshed()), self._place.cursor
        terms, before = agreed(self._terms, stream), self._place.encoder
        encoder = before.fitted_to(source) if before else Encoder.plan(source, stream.loss)
        seen, passed_over, changed = self._seen, 0, Match().changed
        midway = cursor and cursor.source.token == source.token and self.remaining
        if new or not (cursor and midway and cursor.still_fits()):
            seen, cursor = seen.after(cursor), None
            if isinstance(source, Arranged):
                cursor, passed_over, changed = seen.open(source, stream.new, anew=new)
        source = cursor.source if cursor else source
        if before:
            coming = ((source.length or 0) - (cursor.position if cursor else 0)) // source.epochs
            encoder = encoder.for_labels(source, stream.loss, coming)
        if cursor and len(changed):
            self._report(cursor.source.inner, changed)
        self._place = replace(self._place, encoder=encoder, cursor=cursor)
        self.stream, self._source, self._seen, self._terms = stream, source, seen, terms
        self._passed_over += passed_over
        self._stride = 16 if source.length is None else 0
        self._spelling = source.options.spelling()

    def take(self, limit: int, trust: bool = False) -> Chunk | None:
        """The next rows, at most `limit` and of one schema; None at the end.

        On `trust`, a user's array is not read: the taker must ask its checksum if it is finite.
        """
        if self._block is None or self._used == len(self._block.chunk):
            self._settle()
            self._block = self._prepare(limit, trust)
            if self._block is None:
                return None
        chunk, start = self._block.chunk, self._used
        self._used = min(len(chunk), start + limit)
        self._tell_source()
        return chunk if self._used - start == len(chunk) else chunk.part(start, self._used)

    def keep(self) -> None:
        """Hear that the rows taken were learned: hash them now, as the user may refill an array."""
        if self._block and self._used == len(self._block.chunk):
            self._settle()

    def preview(self, limit: int) -> Chunk | None:
        """Some of the next rows, which stay next: of a one-shot source only one, not to wait."""
        feed = self.copy()
        with suppress(DataError):  # a bad row is reported when its turn comes
            if chunk := feed.take(1 if self.remaining is None else limit):
                feed.give_back(chunk, 0)
                return chunk
        return None

    def give_back(self, chunk: Chunk, used: int) -> None:
        """Stand as if only the first `used` rows of the chunk just taken had been."""
        self._used -= len(chunk) - used
        self._tell_source()
        self._settle()

    def skip(self, n: int = 1) -> None:
        """Pass over the next `n` rows, good or bad."""
        self._settle()
        while n > 0 and (rows := self._next_rows(n)):
            labelled = self._labelled(rows)
            count = len(rows) if labelled is None else len(labelled)
            self._pass_over(rows, skipped=count)
            n -= count

    def encode(self, X: Any) -> Chunk:
        """Rows to predict on, prepared by the statistics so far."""
        chunks = list(self.encoded(X))
        return chunks[0] if len(chunks) == 1 else join(chunks)

    def encoded(self, X: Any) -> Iterator[Chunk]:
        """The same, a block at a time."""
        encoder = self._encoder()
        if isinstance(X, Stream):
            source = X.refreshed()
        else:
            d = len(encoder.schema.raw_features)
            source = open_questions(X, Options(**self._spelling), encoder.kinds, d)
        if source.length is None:
            raise DataError("Predicting would use up this iterator. Pass a list of its rows.")
        blocks = source.blocks(0, source.length + source.waiting)
        return prepared(encoder, source, blocks, self._unseen)

    def pending(self) -> list[Chunk]:
        """The rows that have no label yet: those at the end or, with an index, all of them."""
        if self._source is None:
            raise ValueError("The run has no data to find unlabelled rows in. Stream some first.")
        if not isinstance(self._source, Arranged) or self._source.target is None:
            return []
        # Under late labels these are the rows of the backtest, each scaled by those before it.
        source, in_turn = self._source.inner, bool(self.delay)
        return list(prepared(self._encoder(), source, unlabelled(source), self._unseen, in_turn))

    def remark(self, note: str) -> None:
        """Add a line to the notes, which keep the last ten."""
        self._remarks = (*(other for other in self._remarks[-9:] if other != note), note)

    def notes(self) -> list[str]:
        """What the user should know about rows that were not learned."""
        place, waiting = self._place, self._source.waiting if self._source else 0
        passed = self._block.span(self._used) - self._used if self._block else 0
        counts = [
            (
                place.unlabelled + passed,
                "had no label and was skipped",
                "had no label and were skipped",
            ),
            (place.skipped, "was skipped on request", "were skipped on request"),
            (
                self._passed_over,
                "was passed over, as the run had met it before",
                "were passed over, as the run had met them before",
            ),
            (waiting, "at the end awaits its label", "at the end await their labels"),
        ]
        said = [f"1 row {one}" if n == 1 else f"{n:,} rows {many}" for n, one, many in counts if n]
        return [*said, *self._remarks]

    def copy(self) -> "Feed":
        return copy.copy(self)

    def can_return_to(self, earlier: "Feed") -> bool:
        """Whether the rows consumed since `earlier` can be had again."""
        return self._spent() == earlier._spent()

    def dump(self) -> Tree:
        settled = self.copy()
        settled._settle()
        place = settled._place
        return {
            "encoder": place.encoder.dump() if place.encoder else None,
            "seen": self._seen.after(place.cursor).dump(),
            "terms": dict(self._terms),
            "passed_over": self._passed_over,
            "unlabelled": place.unlabelled,
            "skipped": place.skipped,
            "remarks": list(self._remarks),
            "spelling": self._spelling,
        }

    @classmethod
    def restore(cls, tree: Tree) -> "Feed":
        feed = cls()
        feed._place = Place(
            encoder=Encoder.restore(tree["encoder"]) if tree["encoder"] else None,
            unlabelled=tree["unlabelled"],
            skipped=tree["skipped"],
        )
        feed._seen, feed._terms = Seen.restore(tree["seen"]), tree["terms"]
        feed._passed_over, feed._spelling = tree["passed_over"], tree["spelling"]
        feed._remarks = tuple(tree["remarks"])
        return feed

    def _spent(self) -> int:
        one_shot = self._source is not None and self._source.length is None
        return self._place.spent + (self._block.span(self._used) if self._block and one_shot else 0)

    def _tapped(self, source: Source) -> Source:
        """A one-shot source as this run left it. Each run iterates a collection for itself."""
        if not isinstance(source, IterableSource):
            return source
        origin = source.tap.origin
        tap = self._taps.get(id(origin)) or Tap.on(origin)
        if id(origin) not in self._taps and not tap.peek(1):
            raise DataError(EXHAUSTED)
        self._taps = dict([*self._taps.items(), (id(origin), tap)][-_TAPS:])
        return IterableSource(tap, source.options)

    def _tell_source(self) -> None:
        if self._source and self._block:
            self._source.used_up_to(self._block.rows, self._block.span(self._used))

    def _pass_over(self, rows: Rows, skipped: int = 0) -> None:
        assert self._source is not None
        self._source.used_up_to(rows, len(rows))
        self._place = self._place.after(rows, np.empty(0, np.int64), skipped)

    def _encoder(self) -> Encoder:
        """The encoder after the rows handed out, which may be midway through a block."""
        encoder, block, used = self._place.encoder, self._block, self._used
        if encoder is None:
            raise DataError("The run has no data yet. Stream some first.")
        if block is None or not used:
            return encoder
        if used == len(block.chunk):
            return block.encoder
        assert self._source is not None
        rows = block.rows[:used] if block.labelled is None else block.rows[block.labelled[:used]]
        return encoder.learn(rows, self._source)[1]

    def _next_rows(self, limit: int) -> Rows | None:
        source, start = self._source, self._place.position
        if source is None:
            return None
        stop = start + min(limit, source.block_rows)
        if source.length is not None:
            stop = min(stop, source.length)
        return source.rows(start, stop) if start < stop else None

    def _labelled(self, rows: Rows) -> Ints | None:
        """The positions of the rows to learn from, or None for all."""
        source = self._source
        lenient = source is not None and (source.has_gaps or source.length is None)
        return rows.labelled() if lenient else None

    def _prepare(self, limit: int, trust: bool) -> Block | None:
        source, encoder = self._source, self._place.encoder
        if source is None or encoder is None:
            return None
        size = max(limit, source.read_ahead)
        size = min(size, self._stride or size)
        while rows := self._next_rows(size):
            labelled = self._labelled(rows)
            if trust and rows.borrowed and labelled is None:
                rows = replace(rows, trusted=True)
            if labelled is not None and not len(labelled):
                self._pass_over(rows)
                continue
            wanted = rows if labelled is None else rows[labelled]
            chunk, after = encoder.learn(wanted, source)
            # Where the schema grows often, preparing far ahead would be quadratic.
            self._stride = 2 * len(chunk) + 16 if len(chunk) < len(wanted) else 2 * self._stride
            if self._stride > source.block_rows:
                self._stride = 0
            return Block(rows, labelled, chunk, after)
        return None

    def _settle(self) -> None:
        """Move the place past the rows handed out, and drop those prepared beyond."""
        if self._source and self._block and self._used:
            rows, span = self._block.rows, self._block.span(self._used)
            rows = rows if span == len(rows) else rows[:span]
            labelled = self._block.labelled
            learned = None if labelled is None else labelled[: self._used]
            place = replace(self._place, encoder=self._encoder())
            self._place = place.after(rows, learned)
        self._block, self._used = None, 0

    def _report(self, source: Source, changed: Ints) -> None:
        places = ", ".join(_described(source, at) for at in changed[:3].tolist())
        more = f" and {len(changed) - 3:,} more" if len(changed) > 3 else ""
        note = (
            f"The data has changed since it was learned, at {places}{more}. The run keeps what it "
            "learned, and does not learn those rows again. Rows that are in fact new need new=True."
        )
        warn(note)
        self.remark(note)


def _described(source: Source, at: int) -> str:
    row = source.rows(at, at + 1)
    stamp = "" if row.index is None else f" ({source.index} {row.index[0]})"
    return row.place(0) + stamp.replace("T00:00:00.000000", "")
