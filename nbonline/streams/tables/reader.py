"""Sheets to rows: which column is which, and which rows are data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from nbonline.core.errors import DataError
from nbonline.streams import limits
from nbonline.streams.encoding.cells import as_words, stray
from nbonline.streams.rows import Rows, Values, gaps, matched, name_key, parts_of
from nbonline.streams.sources.base import Column, Options
from nbonline.streams.sources.batched import BatchedSource
from nbonline.streams.tables import asides
from nbonline.streams.tables.dropped import fingerprints
from nbonline.streams.tables.reading import WORDS, Cells, Reading, settle_decimals
from nbonline.streams.tables.sheet import Sheet, series_of, unnamed
from nbonline.streams.values import as_index, has_lists, unified, unlisted, whole_if_possible

_WIDTH = {"date": 43, "time": 24, "text": 100, "dropped": 0}
_ROW_NUMBERS = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)?", re.I)
"""What pandas calls an index that had no name."""
_HOLDS = {"number": "numbers", "flag": "true or false", "date": "dates", "time": "times"}


def table_source(
    sheets: Callable[[], Iterable[Sheet]], options: Options, records: bool = False
) -> BatchedSource:
    """A source over a table that `sheets` gives in batches, as often as it is asked."""
    reader = TableReader(options)
    source = BatchedSource(partial(reader.batches, sheets), options)
    if reader.misread:
        reader = reader.with_hindsight()
        source = BatchedSource(partial(reader.batches, sheets), options)
    source.target, source.index, source.options = reader.target, reader.index, reader.settled()
    source.columns, source.remarks = reader.columns(), reader.remarks()
    source.has_gaps, source.records, source.read_ahead = True, records, 2048
    widths = (_WIDTH.get(c.kind, len(c.categories) or 1) for c in source.columns.values())
    source.row_bytes = 8 * (1 + sum(widths))
    return source


class TableReader:
    """Settles each column's kind on the first sheet that has values for it."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.target: str | None = None
        self.index: str | None = None
        self._index_parts: list[str] = []
        """Where several columns make the index. They are features too."""
        self._weight: str | None = None
        self._dropped: set[str] = set()
        self._asked_to_drop: set[str] = set()
        """The rest are row numbers, which restart in each export and so tell nothing."""
        self._forced: dict[str, str] = {}
        self._readings: dict[str, Reading] = {}
        self._seen: dict[str, Counter[str]] = {}
        self._gaps: Counter[str] = Counter()
        self._timed: set[str] = set()
        self._names: list[str] = []
        self._unsure: set[str] = set()
        """Columns whose words, such as "none", were taken for gaps before their kind was known."""
        self._passed = 0
        self._surveyed = False

    def batches(self, sheets: Callable[[], Iterable[Sheet]]) -> Iterator[Rows]:
        where = None
        for sheet in sheets():
            if sheet.where != where:  # each file has its own total
                self._sum, where = asides.Sum(), sheet.where
            if len(sheet.places):
                yield self._rows(sheet)
        self._surveyed = True

    @property
    def misread(self) -> bool:
        """Whether some of those words proved to be answers."""
        return any(self._readings[n].kind in WORDS for n in self._unsure & self._readings.keys())

    def with_hindsight(self) -> "TableReader":
        """A reader that starts again, knowing each column's kind."""
        reader = TableReader(self.options)
        reader._readings = self._readings
        return reader

    def columns(self) -> dict[str, Column]:
        """What the first pass found."""
        found = {}
        for name in self._names:
            if name in self._dropped:
                found[name] = Column("dropped")
            elif self._is_feature(name):
                kind = self._readings[name].kind if name in self._readings else "empty"
                words = [word for word, _ in self._seen.get(name, Counter()).most_common() if word]
                seen = tuple(sorted(words if name in self._forced else unified(words)))
                if len(seen) > limits.CATEGORIES:
                    kind, seen = "hashed", ()
                merged = 0 < len(seen) < len(words)
                found[name] = Column(kind, seen, self._gaps[name], name in self._timed, merged)
        return found

    def settled(self) -> Options:
        """The options, with the decimal comma or the date format that the table proved to have."""
        styles = {
            reading.kind: reading.style for reading in self._readings.values() if reading.style
        }
        decimal = self.options.decimal or ("," if styles.get("number") == "," else None)
        return replace(
            self.options, decimal=decimal, dates=self.options.dates or styles.get("date")
        )

    def remarks(self) -> list[str]:
        return [f"title, header or total lines passed over: {self._passed}"] * bool(self._passed)

    def _is_feature(self, name: str) -> bool:
        dated = name in self._readings and self._readings[name].kind in ("date", "time")
        special = name in (self.target, self._weight) or (name == self.index and not dated)
        return not special and name not in self._dropped

    def _assign_roles(self, names: list[str]) -> None:
        def find(option: str, name: object) -> str:
            return find_column(name, names, option)

        options = self.options
        if isinstance(options.index, list | tuple):
            parts = [find("index", name) for name in options.index]
            self._index_parts = parts if len(parts) > 1 else []
            options = replace(options, index=parts[0] if len(parts) == 1 else None)
        self.target, self.index, self._weight = (
            None if (name := getattr(options, option)) is None else find(option, name)
            for option in ("target", "index", "sample_weight")
        )
        self.index = self.index or ", ".join(self._index_parts) or None
        if f"{self.target} (2)" in names:
            raise DataError(f"Two columns are named {self.target!r}. Rename one.")
        self._asked_to_drop = {
            column
            for name in options.drop
            for column in parts_of(name, names) or [find("drop", name)]
        }
        self._dropped = self._asked_to_drop | {unnamed(1)}
        self._dropped |= set(filter(_ROW_NUMBERS.fullmatch, names))
        self._forced = {find("categories", name): "category" for name in options.categories}
        self._forced |= {find("text", name): "text" for name in options.text}
        if options.known is not None:
            ours = matched(names, options.known)
            kinds = {name: options.known.get(ours.get(name, "")) for name in names}
            self._dropped = {name for name, kind in kinds.items() if kind in (None, "id")}
            self._forced = {
                n: "category" for n, kind in kinds.items() if kind in (*WORDS, "hashed")
            }

    def _rows(self, sheet: Sheet) -> Rows:
        sheet = replace(sheet, columns=self._without_lists(sheet.columns))
        if not self._names:
            self._assign_roles(list(sheet.columns))
        cells, dropped = {}, {}
        special = (self.target, self.index, self._weight, *self._index_parts)
        earlier = matched(sheet.columns, self._names)
        self._names += [name for name in sheet.columns if name not in earlier]
        for given, series in sheet.columns.items():
            name = earlier.get(given, given)
            if name not in self._dropped or name in special:
                cells[name] = Cells(name, series, self.options)
            elif name in self._asked_to_drop:
                dropped[name] = series
        data = np.ones(len(sheet.places), bool) if sheet.typed else asides.data_rows(sheet)
        if not data.all():
            cells = {n: Cells(n, c.series.filter(data), self.options) for n, c in cells.items()}
        self._infer(cells, sheet)
        faults = np.full(len(data), None) if sheet.faults else None
        for at, fault in sheet.faults.items():
            faults[at] = fault  # type: ignore[index]
        rows = self._typed(cells, sheet, data, None if faults is None else faults[data])
        marks = {name: fingerprints(series.filter(data)) for name, series in dropped.items()}
        rows = replace(rows, dropped=marks)
        if not sheet.typed:
            notes = asides.notes(sheet, data, rows)
            rows = rows[np.flatnonzero(~notes)] if notes.any() else rows
            rows = rows[: len(rows) - 1] if self._sum.closes(rows) else rows
        if not self._surveyed:
            self._passed += (
                int((asides.filled(sheet) > 0).sum()) - len(rows) if len(rows) < len(data) else 0
            )
            self._survey(rows)
        return rows

    def _without_lists(self, columns: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
        flat: dict[str, pl.Series] = {}
        dropped = {column for name in self.options.drop for column in parts_of(name, columns)}
        for name, series in columns.items():
            nested = isinstance(series.dtype, pl.List | pl.Array | pl.Object)
            if nested and name not in dropped and has_lists(cells := series.to_list()):
                flat |= {n: series_of(v) for n, v in unlisted(name, cells, self.options).items()}
            else:
                flat[name] = series
        return flat

    def _infer(self, cells: Mapping[str, Cells], sheet: Sheet) -> None:
        for name, column in cells.items():
            if known := self._readings.get(name):
                if known.kind == "number" and not known.style and column.is_text:
                    self._readings[name] = column.with_decimal_mark(known)
                continue
            reading = Reading(self._forced[name]) if name in self._forced else column.infer()
            if reading is not None:
                if name == self.target and sheet.typed and column.is_text and _digits(column):
                    reading = Reading("category")  # "1" and "2" come back as given
                if name == self.index and sheet.typed and column.is_text:
                    reading = Reading("id") if reading.kind == "number" else reading
                self._readings[name] = reading
            elif column.is_text and column.words.count():
                self._unsure.add(name)
            if reading and not sheet.typed and column.series.dtype.is_float():
                fractions = (column.series.head(1000) % 1 > 0).any()
                self._readings[name] = Reading(reading.kind, "." if fractions else "")
        settle_decimals(self._readings, sheet.decimal)

    def _typed(
        self, cells: Mapping[str, Cells], sheet: Sheet, data: Values, faults: Values | None
    ) -> Rows:
        places, columns = sheet.places[data], {}
        for name, column in cells.items():
            reading = self._readings.get(name, Reading("number"))
            columns[name], strays = column.values(reading)
            if strays is not None:
                faults = np.full(len(places), None) if faults is None else faults
                for at in np.flatnonzero(strays & gaps(faults)).tolist():
                    faults[at] = stray(name, column.series[at].strip(), _HOLDS[reading.kind])

        def special(name: str | None) -> Values | None:
            if name is None:
                return None
            values = columns.get(name, np.full(len(places), np.nan))
            kind = self._readings[name].kind if name in self._readings else None
            floats = sheet.typed and name in cells and cells[name].series.dtype.is_float()
            if kind == "category" and sheet.typed and name in cells and not cells[name].is_text:
                given = np.array(cells[name].series.to_list(), object)
                return np.where(gaps(values), np.array(None), given)
            if name in (self.index, *self._index_parts) and kind == "number" and name in cells:
                # Long IDs would lose their last digits as floats.
                column = cells[name]
                if column.is_text or column.series.dtype.is_integer():
                    for dtype in pl.Int64, pl.UInt64:
                        if not (whole := column.series.cast(dtype, strict=False)).has_nulls():
                            return whole.to_numpy()
                    if (np.abs(values) >= 2**53).any():  # with gaps, or longer still
                        words = np.array(column.series.cast(pl.String).to_list(), object)
                        return np.where(gaps(values), np.array(None), words)
            return _as_given(values, kind, floats)

        parts = [special(name) for name in self._index_parts]
        index = _joined(parts) if parts else special(self.index)
        if index is not None and (blank := gaps(index)).any():
            faults = np.full(len(places), None) if faults is None else faults
            faults[blank & gaps(faults)] = f"the index {self.index!r} is missing. Fill it in."
        return Rows(
            {n: v for n, v in columns.items() if self._is_feature(n) and n in self._readings},
            places,
            sheet.where,
            y=special(self.target),
            weight=special(self._weight),
            index=None if index is None else as_index(index),
            faults=faults,
        )

    def _survey(self, rows: Rows) -> None:
        labelled = slice(None) if rows.y is None else ~gaps(rows.y)
        for name, values in rows.x.items():
            kind = self._readings[name].kind
            if kind == "category":
                seen = self._seen.setdefault(name, Counter())
                if len(seen) <= 4 * limits.CATEGORIES:  # some may differ only in letter case
                    seen.update(values[labelled].tolist())
            elif kind == "date" and (values > values.astype("M8[D]")).any():
                self._timed.add(name)
            elif kind == "number":
                self._gaps[name] += int(np.count_nonzero(gaps(values)))


def find_column(name: object, names: list[str], option: str) -> str:
    """The column that an option names."""
    if found := matched([name], names):
        return found[name]
    by_key = {name_key(column): column for column in names}
    close = get_close_matches(name_key(name), list(by_key), 1)
    listed = ", ".join(repr(column[:40]) for column in names[:30]) + ", …" * (len(names) > 30)
    hint = f"Did you mean {by_key[close[0]]!r}?" if close else f"The columns are {listed}."
    raise DataError(f"{option}={name!r} names no column. {hint}")


def _as_given(values: Values, kind: str | None, floats: bool) -> Values:
    """A label or index column in the type that the user would expect back."""
    if kind == "flag":
        blank = gaps(values)
        return np.where(blank, np.array(None), values == 1) if blank.any() else values == 1
    return whole_if_possible(values) if kind == "number" and not floats else values


def _joined(parts: list[Any]) -> Values:
    """Several index columns as one of text, with a gap where any has one."""
    words = [
        np.datetime_as_string(p, "auto") if p.dtype.kind == "M" else as_words(p) for p in parts
    ]
    joined = np.array([", ".join(map(str, row)) for row in zip(*words, strict=True)], object)
    return np.where(np.any([gaps(part) for part in parts], axis=0), np.array(None), joined)


def _digits(column: Cells) -> bool:
    words = column.words.drop_nulls()
    return bool(words.str.contains(r"^[-+]?\d+$").all()) and 2 * len(words) <= len(column.series)
