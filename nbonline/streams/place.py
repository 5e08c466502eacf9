"""Where a feed stands in its data, and the rows that it has prepared from there on."""

from dataclasses import dataclass

from nbonline.core.arrays import Ints
from nbonline.core.chunk import Chunk
from nbonline.streams.encoding.encoder import Encoder
from nbonline.streams.rows import Rows
from nbonline.streams.seen import Cursor


@dataclass(frozen=True)
class Place:
    """Everything that depends on the rows consumed."""

    encoder: Encoder | None = None
    cursor: Cursor | None = None
    """None on a one-shot source."""
    unlabelled: int = 0
    skipped: int = 0
    spent: int = 0
    """Rows of one-shot sources, which cannot be had again."""

    @property
    def position(self) -> int:
        """Where the next row is in a finite source. A one-shot source keeps its own place."""
        return self.cursor.position if self.cursor else 0

    def after(self, rows: Rows, learned: Ints | None, skipped: int = 0) -> "Place":
        """Past `rows`, of which those at these positions were learned; None for all."""
        return Place(
            self.encoder,
            self.cursor and self.cursor.after(rows, learned),
            self.unlabelled + (0 if learned is None else len(rows) - len(learned) - skipped),
            self.skipped + skipped,
            self.spent + (0 if self.cursor else len(rows)),
        )


@dataclass(frozen=True)
class Block:
    """Rows prepared from the feed's place on, to be handed out in parts."""

    rows: Rows
    labelled: Ints | None
    """The positions in `rows` that the chunk was made from, unless it is all of them."""
    chunk: Chunk
    encoder: Encoder
    """The encoder after the whole chunk."""

    def span(self, used: int) -> int:
        """How many source rows the chunk's first `used` rows account for."""
        return used if self.labelled is None or not used else int(self.labelled[used - 1]) + 1
