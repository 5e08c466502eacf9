"""Where a feed stands in its data, and the rows that it has prepared from there on."""

from dataclasses import dataclass, field

import numpy as np

from nbonline.core.arrays import Ints
from nbonline.core.chunk import Chunk
from nbonline.streams.cursors import Cursor
from nbonline.streams.encoding.encoder import Encoder
from nbonline.streams.ledger import UNLEARNED, Ledger
from nbonline.streams.resuming import in_ledger
from nbonline.streams.rows import Rows
from nbonline.streams.sources.base import Source


@dataclass(frozen=True)
class Place:
    """Everything that depends on the rows consumed."""

    encoder: Encoder | None = None
    position: int = 0
    cursor: Cursor | None = None
    """None on a one-shot source, and where an index identifies rows."""
    ledger: Ledger = field(default_factory=Ledger)
    unlabelled: int = 0
    skipped: int = 0
    spent: int = 0
    """Rows of one-shot sources, which cannot be had again."""

    def after(self, rows: Rows, source: Source, learned: Ints | None, skipped: int = 0) -> "Place":
        """Past `rows`, of which those at these positions were learned; None for all."""
        cursor, ledger, one_shot = self.cursor, self.ledger, source.length is None
        if not one_shot:
            hashes = rows.hashes()
            cursor = cursor and cursor.plus(hashes)
        if in_ledger(source):
            keys = rows.keys()
            if learned is not None:
                keys[np.delete(np.arange(len(rows)), learned)] = UNLEARNED
            ledger = ledger.plus(keys, hashes)
        return Place(
            self.encoder,
            self.position + len(rows),
            cursor,
            ledger,
            self.unlabelled + (0 if learned is None else len(rows) - len(learned) - skipped),
            self.skipped + skipped,
            self.spent + len(rows) * one_shot,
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
