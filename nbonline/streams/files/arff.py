"""Weka's ARFF: declarations, then dense or sparse rows, which liac-arff reads."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import arff
import numpy as np
import polars as pl

from nbonline.core.errors import DataError
from nbonline.streams import limits
from nbonline.streams.encoding.cells import stray
from nbonline.streams.files.arff_columns import as_dates, as_numbers, date_format
from nbonline.streams.files.arff_header import QUOTED, Attribute, attributes_of
from nbonline.streams.files.file import File
from nbonline.streams.files.table import Table
from nbonline.streams.files.text import pieces
from nbonline.streams.rows import SKIP, name_key
from nbonline.streams.sources.base import Options
from nbonline.streams.tables.sheet import Sheet, unique_names
from nbonline.streams.values import to_word

# A percent sign straight after a letter or digit is more likely a value's, as in 50%.
_BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^%]|(?<=\w)%)*+")
_WEIGHTED = re.compile(r",\s*\{[^{}\s]+\}$")


def open_table(file: File, options: Options) -> Table:
    attributes = attributes_of(_lines(file), file.name)
    named = dict(zip(unique_names(one.name for one in attributes), attributes, strict=True))
    # An option may ask for a column's words, and a dropped column must not be at fault.
    as_text = set(map(name_key, (*options.drop, *options.text, *options.categories)))
    as_text -= {name_key(options.index)} if isinstance(options.index, str) else set()
    typed = {name: one for name, one in named.items() if name_key(name) not in as_text}
    dates = {name: date_format(one, file.name) for name, one in typed.items() if one.kind == "date"}
    numbers = {name for name, one in typed.items() if one.kind == "number"}
    layout = _Layout(file, list(named), numbers, dates, list(map(to_word, options.missing)))
    nominal = [name for name, one in named.items() if one.kind == "nominal"]
    style = next(filter(None, dates.values()), None)
    return Table(file.name, layout.sheets, nominal, style, literal=True)


@dataclass
class _Layout:
    file: File
    names: list[str]
    numbers: set[str]
    dates: dict[str, str | None]
    """Each column of dates, with its format."""
    missing: list[str | None]

    def sheets(self) -> Iterator[Sheet]:
        rows, size = _rows(self.file), max(1, limits.PIECE_BYTES // (4 * len(self.names)))
        while batch := list(islice(rows, size)):
            places, cells, problems = zip(*batch, strict=True)
            faults = {at: problem for at, problem in enumerate(problems) if problem}
            columns = {
                name: self._typed(name, pl.Series(column, dtype=pl.String), faults)
                for name, column in zip(self.names, zip(*cells, strict=True), strict=True)
            }
            yield Sheet(columns, np.array(places), f"line {{}} of {self.file.name}", faults)

    def _typed(self, name: str, cells: pl.Series, faults: dict[int, str]) -> pl.Series:
        """The column as declared. Cells that do not fit are added to the faults."""
        if name in self.numbers:
            values, holds = as_numbers(cells), "numbers"
        elif name in self.dates:
            values, holds = as_dates(cells, self.dates[name]), "dates"
        else:
            return cells
        if values.null_count() > cells.null_count():
            for at in (values.is_null() & cells.is_not_null()).arg_true():
                if cells[at] not in self.missing:
                    faults.setdefault(at, stray(name, cells[at], holds))
        return values


def _lines(file: File) -> Iterator[tuple[int, str]]:
    """The lines that hold anything but a comment, each with its number."""
    for first, piece in pieces(file):
        for number, line in enumerate(piece.decode().split("\n"), first):
            if "%" in line and (kept := _BEFORE_COMMENT.match(line)):
                line = kept[0]
            if line := line.strip():
                yield number, line


def _rows(file: File) -> Iterator[tuple[int, list[str | None], str | None]]:
    """Each row's line, its cells as text with None for a gap, and what is wrong with it."""
    lines = _lines(file)
    attributes = attributes_of(lines, file.name)
    number, line = 0, ""

    def data() -> Iterator[str]:
        nonlocal number, line
        for number, line in lines:  # noqa: B007
            yield line.rstrip(",") if "," in line else line.replace("\t", ",")

    while True:  # the library stops at a bad row, so start it again on the lines that remain
        rows = _decoded(attributes, data(), file)
        try:
            for cells in rows:
                yield number, cells, None
            return
        except (arff.ArffException, ValueError, csv.Error) as error:
            yield number, [None] * len(attributes), _problem(error, line, len(attributes))


def _decoded(attributes: list[Attribute], data: Iterator[str], file: File) -> Any:
    """The library's rows. It is told of strings only, since it would round an integer's 1.5."""
    kinds = (one.detail if one.kind == "nominal" else "string" for one in attributes)
    header = ["@relation r", *(f"@attribute a{k} {kind}" for k, kind in enumerate(kinds)), "@data"]
    try:
        return arff.load(chain(header, data), return_type=arff.DENSE_GEN)["data"]
    except arff.ArffException as error:
        place = f"Line {attributes[error.line - 2].line} of {file.name}"
        raise DataError(f"{place} has values that cannot be read. Check its escapes.") from None


def _problem(error: Exception, line: str, width: int) -> str:
    if isinstance(error, arff.BadNominalValue):
        value = error.message.removeprefix("Data value ").rpartition(" not found")[0]
        return f"{value!r} is not among its attribute's values. Mend it, declare it, {SKIP}."
    if _WEIGHTED.search(line):
        return "this row ends in a weight. Put weights in an attribute, and pass sample_weight=."
    if isinstance(error, arff.BadDataFormat):
        return f"this row does not fit the {width} attributes. Mend it, {SKIP}."
    return f"this row is not ARFF. Quote values with spaces, and mend quotes and escapes, {SKIP}."
