"""What every source of rows offers, and the options that describe one."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from nbonline.core.arrays import Ints
from nbonline.streams import limits
from nbonline.streams.rows import Rows, Values


@dataclass(frozen=True)
class Options:
    """How the user asked for the data to be taken; see `Stream`."""

    target: str | None = None
    drop: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    missing: tuple[Any, ...] = ()
    features: Sequence[str] | None = None
    index: Any = None
    sample_weight: Any = None
    prepare: bool | None = None
    decimal: str | None = None
    dates: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    literal: bool = False
    """Whether words such as "NA" are values, because the format has a mark of its own for a gap."""
    known: Mapping[str, str] | None = None
    """When predicting, the kind of each column that the run reads, by name."""

    def spelling(self) -> dict[str, Any]:
        """Only the options that say how values are written, as a save can hold them."""
        missing = tuple(m if isinstance(m, str | Real | None) else str(m) for m in self.missing)
        written = {"decimal": self.decimal, "dates": self.dates, "literal": self.literal}
        return {"missing": missing, **written}


@dataclass(frozen=True)
class Column:
    """What a look at a whole table says of one column."""

    kind: str
    """One of number, flag, category, hashed, text, date, time, id, empty and dropped."""
    categories: tuple[str, ...] = ()
    gaps: int = 0
    timed: bool = False
    """Whether its dates have a time of day."""
    merged: bool = False
    """Whether some of its categories came in more than one letter case."""


@dataclass(eq=False, kw_only=True)
class Source:
    """Rows by position."""

    options: Options
    length: int | None = None
    """None on a one-shot source. It leaves out trailing rows that await their label."""
    waiting: int = 0
    """The number of those trailing rows."""
    target: str | None = None
    index: str | None = None
    names: Sequence[str] | None = None
    """The columns of a matrix. None for a table."""
    columns: Mapping[str, Column] = field(default_factory=dict)
    """The columns of a table; on a one-shot source, those of its first row."""
    has_gaps: bool = False
    """Whether NaN marks a gap rather than a mistake."""
    records: bool = False
    """Whether the rows are dicts, whose keys may come and go."""
    first_column: int | None = None
    """In svmlight, where a matrix merely stops at its last non-zero, the first column's index."""
    remarks: Sequence[str] = ()
    path: str | None = None
    seeded: bool = False
    """Whether it is made the same each time, as a dataset is, however few or plain its rows."""
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    """Tells this object from any other, also after a run that met it was saved and loaded."""
    read_ahead: int = 0
    """How many rows are worth preparing at once. Zero where the user may yet change them."""
    row_bytes: int = 8
    epochs: int = 1

    def rows(self, start: int, stop: int) -> Rows:
        """Rows from `start`: at least one if there is one, and none from `stop` on."""
        raise NotImplementedError

    def gather(self, positions: Ints) -> Rows:
        """The rows at the first one or more of these positions."""
        raise NotImplementedError

    def labels(self) -> Values | None:
        """The labels of a finite source, or enough of them to show which there are."""
        raise NotImplementedError

    def hold_whole(self) -> None:
        """Get ready to gather rows in any order."""

    def used_up_to(self, rows: Rows, count: int) -> None:
        """Hear that a run has used the first `count` of these rows. A one-shot source moves on."""

    @property
    def origin(self) -> str:
        """The name under which a run remembers how far it got in this data."""
        return self.path or (f"seeded {self.rows(0, 1).hashes()[0]}" if self.seeded else self.token)

    @property
    def block_rows(self) -> int:
        return max(1, limits.CHUNK_BYTES // max(8, self.row_bytes))

    def blocks(self, start: int, stop: int) -> Iterator[Rows]:
        while start < stop:
            rows = self.rows(start, min(stop, start + self.block_rows))
            yield rows
            start += len(rows)
