"""The rows that a run has learned, kept for the comparator and for replays."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from nbonline.core.blocks import SMALL, appended, between
from nbonline.core.chunk import Chunk, Schema, join
from nbonline.core.errors import DataError

KEEP = 512 << 20
"""The default budget in bytes. Arrays that the user holds anyway do not count."""
SAMPLE = 100
"""So many of the first rows show a learner what the columns are like."""


@dataclass(frozen=True, eq=False)
class History:
    """The first `kept` of the `t` rows so far."""

    room: int = KEEP
    """The bytes left in the budget."""
    chunks: tuple[Chunk, ...] = ()
    t: int = 0
    kept: int = 0
    delay: int = 0
    """How many rows late each label arrives."""
    unscored: int = 0
    """How many rows are predicted before any label has arrived, and so count in no figure."""
    fits: dict[Any, Any] = field(default_factory=dict)
    """Comparators already solved on these rows, for tracks to share."""

    def delayed(self, delay: int) -> "History":
        """This empty history, for labels that come `delay` rows late."""
        return replace(self, delay=delay, unscored=delay + 1 if delay else 0)

    def room_for(self, chunk: Chunk) -> int:
        """How many rows of `chunk` would be kept. The first always is, to give a comparator."""
        fitting = max(int(self.room // _row_bytes(chunk)), int(not self.t))
        return min(len(chunk), fitting) if self.kept == self.t else 0

    def after(self, chunk: Chunk) -> "History":
        """With `chunk` added: kept if all of it fits, and otherwise only counted."""
        t = self.t + len(chunk)
        if self.room_for(chunk) < len(chunk):
            return History(0, self.chunks, t, self.kept, self.delay, self.unscored)
        room = self.room - round(len(chunk) * _row_bytes(chunk))
        if chunk.checksum is not None and _bytes(chunk) < SMALL:
            chunk = join([chunk])  # a copy costs little, and can be merged
        chunks = appended(self.chunks, chunk, _bytes, _merged)
        return History(room, chunks, t, t, self.delay, self.unscored)

    def relabelled(self, schema: Schema, afresh: bool) -> "History":
        """With the loss of `schema` and, if the rows are to be learned `afresh`, its classes."""
        names = ("loss", "basis", "classes", "positive") if afresh else ("loss", "basis")
        changes = {name: getattr(schema, name) for name in names}
        chunks = tuple(replace(c, schema=replace(c.schema, **changes)) for c in self.chunks)
        return replace(self, chunks=chunks, fits={})

    def between(self, start: int, stop: int) -> Iterator[tuple[int, Chunk]]:
        """The kept rows from start to stop, as chunks with the number of rows before each."""
        for chunk, first, low, high in between(self.chunks, start, stop):
            yield first + low, chunk if high - low == len(chunk) else chunk.part(low, high)

    def sample(self) -> Chunk:
        """Some of the first rows."""
        return self.chunks[0].part(0, SAMPLE)

    def verify(self, start: int, stop: int) -> None:
        """Refuse to use rows that the user has changed since they were learned."""
        for chunk, first, _, _ in between(self.chunks, start, stop):
            if chunk.checksum is not None and not chunk.checksum.holds():
                raise DataError(
                    f"The array that gave rows {first + 1} to {first + len(chunk)} has changed "
                    "since they were learned, so they cannot be read again. Put its values back, "
                    "or stream a copy in a new run. Losses, weights and predictions still hold."
                )

    def require(self, stop: int, purpose: str) -> None:
        """Make sure that the first `stop` rows can be read again."""
        if stop > self.kept:
            raise ValueError(
                f"{purpose} needs the rows so far, but only {self.kept:,} of {self.t:,} were kept. "
                "Start a new run, with a larger keep= if the budget was the cause."
            )
        self.verify(0, stop)


def _bytes(chunk: Chunk) -> int:
    return max(chunk.nbytes, 8 * int(chunk.X.size))


def _row_bytes(chunk: Chunk) -> float:
    """What keeping a row costs, with its prediction."""
    scores = len(chunk.schema.classes or ()) if chunk.schema.loss == "softmax" else 1
    return chunk.nbytes / len(chunk) + 8 * max(scores, 1)


def _merged(first: Chunk, second: Chunk) -> Chunk | None:
    alike = first.schema is second.schema or first.schema == second.schema
    alike &= type(first.X) is type(second.X) and first.checksum is second.checksum is None
    alike &= type(first.place) is type(second.place)
    return join([first, second]) if alike else None
