"""CSV and its kin. Polars reads a regular piece; Python's csv module, slower, reads any other."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from nbonline.core.errors import DataError
from nbonline.streams.files import header
from nbonline.streams.files.text import head, pieces
from nbonline.streams.rows import SKIP, name_key
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.tables.reader import table_source
from nbonline.streams.tables.sheet import Sheet, unique_names, unnamed

_PLAIN_NUMBER = re.compile(r"(?!0\d\d|\d{16,}$)[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|NA|")
_SLOW_ROWS = 20_000
csv.field_size_limit(max(csv.field_size_limit(), 2**24))


def open_source(path: Path, options: Options) -> Source:
    text = head(path)
    grids = {mark: _first_rows(text, mark, path) for mark in ",;\t| " if mark in text + ","}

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
        raise DataError(f"{path.name} has no rows of data.")
    if options.features is None or header.naming(rows, options.target) is not None:
        at = header.find_header(rows, options, path.name)
        names, skip, sample = rows[at], lines[at], rows[at + 1 :]
    else:
        names, skip, sample = list(options.features), 0, rows
    layout = Delimited(path, separator, unique_names(names), skip, options, sample)
    return table_source(layout.sheets, options)


def _first_rows(text: str, separator: str, path: Path) -> list[tuple[list[str], int]]:
    """Rows, each with the line that it ends on."""
    reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
    return [(row, reader.line_num) for row in islice(reader, header.SEARCHED)]


@dataclass
class Delimited:
    path: Path
    separator: str
    names: list[str]
    skip: int
    """The lines before the data."""
    options: Options
    sample: Sequence[Sequence[str]] = ()
    quote: str = '"'
    comment: str | None = None

    def sheets(self) -> Iterator[Sheet]:
        schema = self._schema()
        for line, piece in pieces(self.path, self.quote.encode()):
            skip = max(0, self.skip - line + 1)
            if (frame := self._quickly(piece, skip, schema)) is not None:
                yield self._sheet(frame, line + skip + np.arange(len(frame)), {})
            else:
                yield self._carefully(piece, line, skip)

    def _schema(self) -> dict[str, pl.DataType] | None:
        """The types to try, or None if the sample shows that the file needs care."""
        cells = [cell for row in self.sample for cell in row]
        regular = self.sample and all(len(row) in (0, len(self.names)) for row in self.sample)
        if not regular or self.comment:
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
        except pl.exceptions.PolarsError:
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
        return frame

    def _carefully(self, piece: bytes, line: int, skip: int) -> Sheet:
        lines = islice(io.StringIO(piece.decode(), None), skip, None)
        if self.comment:
            lines = (
                re.sub(rf"^{self.comment}.*|\s+{self.comment}[^'\"\n]*$", "", text)
                for text in lines
            )  # type: ignore[assignment]
        reader = csv.reader(
            lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True
        )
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
            place = f"Line {places[-1]} of {self.path.name}"
            raise DataError(f"{place} cannot be read ({error}). Check its quotes.") from None
        if len(places) > 1 and places[-1] - places[-2] > 1 and piece.count(self.quote.encode()) % 2:
            faults[len(places) - 2] = "a quote opens here and never closes. Close or remove it."
        return self._sheet(pl.concat([*frames, self._frame(rows)]), np.array(places[:-1]), faults)

    def _frame(self, rows: list[list[str]]) -> pl.DataFrame:
        return pl.DataFrame(rows, dict.fromkeys(self.names, pl.String), orient="row")

    def _sheet(self, frame: pl.DataFrame, places: np.ndarray, faults: dict[int, str]) -> Sheet:
        decimal = None if self.separator == ";" else "."
        return Sheet(
            frame.to_dict(), places, f"line {{}} of {self.path.name}", faults, False, decimal
        )
