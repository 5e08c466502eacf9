"""CSV and its kin. Polars reads a regular piece; Python's csv module, slower, reads any other."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from nbonline.core.errors import DataError
from nbonline.streams.files import header
from nbonline.streams.files.file import File
from nbonline.streams.files.table import Table
from nbonline.streams.files.text import head, pieces
from nbonline.streams.rows import SKIP, name_key
from nbonline.streams.sources.base import Options
from nbonline.streams.tables.sheet import Sheet, unique_names, unnamed

_PLAIN_NUMBER = re.compile(r"(?!0\d\d|\d{16,}$)[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|NA|")
_SLOW_ROWS = 20_000
csv.field_size_limit(max(csv.field_size_limit(), 2**24))


def open_table(file: File, options: Options) -> Table:
    text = head(file)
    grids = {mark: _first_rows(text, mark) for mark in ",;\t| " if mark in text + ","}

    def merit(mark: str) -> tuple[bool, bool, bool, float]:
        rows = [row for row, _ in grids[mark]]
        at, typical = header.naming(rows, options.target), header.width(rows)
        lengths = [len(row) for row in rows if header.filled(row)]
        even = max(map(lengths.count, set(lengths))) / len(lengths) if lengths else 0
        # A title may name the target too, so spaces are the last resort.
        return (
            at is not None and mark != " ",
            at is not None,
            typical > 1 and mark != " ",
            even * (typical > 1),
        )

    separator = max(grids, key=merit)
    rows, lines = zip(*grids[separator], strict=True)
    if not header.width(rows):
        raise DataError(f"{file.name} has no rows of data.")
    if options.features is None or header.naming(rows, options.target) is not None:
        at = header.find_header(rows, options, file.name)
        names, skip, sample = rows[at], lines[at], rows[at + 1 :]
    else:
        names, skip, sample = list(options.features), 0, rows
    layout = Delimited(file, separator, unique_names(names), skip, options, sample)
    return Table(file.name, layout.sheets)


def _first_rows(text: str, separator: str) -> list[tuple[list[str], int]]:
    """Rows, each with the line that it ends on."""
    reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
    return [(row, reader.line_num) for row in islice(reader, header.SEARCHED)]


@dataclass
class Delimited:
    file: File
    separator: str
    names: list[str]
    skip: int
    """The lines before the data."""
    options: Options
    sample: Sequence[Sequence[str]]

    def sheets(self) -> Iterator[Sheet]:
        schema = self._schema()
        for line, piece in pieces(self.file, '"'):
            skip = max(0, self.skip - line + 1)
            if (frame := self._quickly(piece, skip, schema)) is not None:
                yield self._sheet(frame, line + skip + np.arange(len(frame)), {})
            else:
                yield self._carefully(piece, line, skip)

    def _schema(self) -> dict[str, pl.DataType] | None:
        """The types to try, or None if the sample shows that the file needs care."""
        cells = [cell for row in self.sample for cell in row]
        regular = self.sample and all(len(row) in (0, len(self.names)) for row in self.sample)
        if not regular:
            return None
        commas = self.separator == ";" or self.options.decimal == ","
        commas = commas or bool(re.search(r"\d,\d", "\n".join(cells)))
        words = set(map(name_key, (*self.options.categories, *self.options.text)))
        columns = zip(*filter(None, self.sample), strict=True)
        return {
            name: pl.String()
            if commas or name_key(name) in words or not all(map(_PLAIN_NUMBER.fullmatch, column))
            else pl.Float64()
            for name, column in zip(self.names, columns, strict=False)
        }

    def _quickly(
        self, piece: bytes, skip: int, schema: dict[str, pl.DataType] | None
    ) -> pl.DataFrame | None:
        """The piece, if each line is a row of the right length whose numbers are plain."""
        if not schema:
            return None
        try:
            frame = pl.read_csv(
                piece,
                has_header=False,
                skip_lines=skip,
                schema=schema,
                separator=self.separator,
                quote_char='"' if b'"' in piece else None,
                null_values="NA",
            )
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None
        texts = frame.select(pl.col(pl.String))
        if any(column.str.contains('[\r\n]|^ +"').any() for column in texts):
            return None
        if frame[:, -1].has_nulls():  # Polars pads a short row without a word
            body = piece.split(b"\n", skip)[-1]
            blank = body.count(b"\n\n") + body.count(b"\n\r\n")
            expected = (len(frame) - blank) * (frame.width - 1)
            if b'"' in body or body.count(self.separator.encode()) != expected:
                return None
        # An empty column is not thereby one of numbers: in another file it may hold times.
        empty = [column.name for column in frame if column.null_count() == len(frame)]
        return frame.cast(dict.fromkeys(empty, pl.String)) if empty else frame

    def _carefully(self, piece: bytes, line: int, skip: int) -> Sheet:
        lines = islice(io.StringIO(piece.decode(), None), skip, None)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        # People leave out a label that is not known yet, and columns without a name.
        optional = {name_key(self.options.target), *map(unnamed, range(1, len(self.names) + 1))}
        least = max(
            (k for k, n in enumerate(self.names, 1) if name_key(n) not in optional), default=0
        )
        width, frames, rows, places, faults = len(self.names), [], [], [line + skip], {}
        try:
            for row in reader:
                if len(row) != width:
                    if any(row[width:]) or (len(row) < least and header.filled(row)):
                        faults[len(places) - 1] = (
                            f"this row has {len(row)} cells but the header has {width}. Mend its "
                            f"{self.separator!r} separators or its quotes, {SKIP}."
                        )
                    row = (row + [""] * width)[:width]
                rows.append(row)
                places.append(line + skip + reader.line_num)
                if len(rows) == _SLOW_ROWS:
                    frames.append(self._frame(rows))
                    rows = []
        except csv.Error as error:
            place = f"Line {places[-1]} of {self.file.name}"
            raise DataError(f"{place} cannot be read ({error}). Check its quotes.") from None
        if len(places) > 1 and places[-1] - places[-2] > 1 and piece.count(b'"') % 2:
            faults[len(places) - 2] = "a quote opens here and never closes. Close or remove it."
        return self._sheet(pl.concat([*frames, self._frame(rows)]), np.array(places[:-1]), faults)

    def _frame(self, rows: list[list[str]]) -> pl.DataFrame:
        return pl.DataFrame(rows, dict.fromkeys(self.names, pl.String), orient="row")

    def _sheet(self, frame: pl.DataFrame, places: np.ndarray, faults: dict[int, str]) -> Sheet:
        decimal = None if self.separator == ";" else "."
        return Sheet(
            frame.to_dict(), places, f"line {{}} of {self.file.name}", faults, False, decimal
        )
