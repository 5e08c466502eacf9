"""Tables are prepared: numbers standardised, categories and dates as indicators, words hashed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats, Ints, Matrix, Tree
from nbonline.core.errors import NEW_RUN, DataError
from nbonline.streams import limits
from nbonline.streams.encoding.cells import as_dates, as_numbers, as_words, first_kind
from nbonline.streams.encoding.growth import only_at_start
from nbonline.streams.encoding.layout import Layout, Slot
from nbonline.streams.encoding.scaling import LARGEST, Moments
from nbonline.streams.hashing import each, hash_text
from nbonline.streams.rows import SKIP, Rows, Values, keys_for, name_key
from nbonline.streams.sources.base import Source
from nbonline.streams.values import TOO_MANY_KEYS, known_as

Columns = dict[str, Values]
_TILE = 2048
"""Columns are turned into rows this many at a time, while they are in the cache."""
_ORDER = {"number": 0, "flag": 0, "text": 2, "hashed": 2}


@dataclass(frozen=True)
class TableEncoder:
    layout: Layout
    moments: Moments
    records: bool
    """Whether the run began on dicts, whose keys may come and go."""

    @property
    def features(self) -> Sequence[str]:
        return self.layout.features

    @property
    def described(self) -> dict[str, Any]:
        return self.layout.described

    @classmethod
    def plan(cls, source: Source) -> "TableEncoder":
        layout = Layout(prepare=source.options.prepare is not False)
        keys = keys_for(source.columns)
        for name, column in sorted(source.columns.items(), key=lambda c: _ORDER.get(c[1].kind, 1)):
            key = keys[name]
            if column.kind != "dropped":
                layout.add_column(key, name, column.kind)
            if layout.prepare and column.kind != "dropped":
                for word in column.categories:
                    layout.add_category(key, word)
                if column.timed:
                    layout.add_calendar(key, "hour")
        if layout.prepare:
            layout.add_constant()
        if not layout.dense:
            raise DataError("The table has no column of numbers. Leave out prepare=False.")
        centred = layout.prepare or not source.records
        return cls(
            layout,
            _widened(Moments.empty(), layout, [centred] * len(layout.numbers)),
            source.records,
        )

    def fitted_to(self, source: Source, learn: bool) -> "TableEncoder":
        """This encoder, if another source has the columns that it needs."""
        slots = self.layout.slots
        needed = {key: s.name for key, s in slots.items() if s.kind not in ("id", "empty")}
        if source.names is not None:
            if len(source.names) != len(needed) or len(needed) != len(self.layout.numbers):
                raise DataError(
                    f"The run learns from a table with the columns {list(needed.values())[:30]}. "
                    "Pass a data frame or dicts with those names."
                )
            return self
        keys = self.layout.keys(source.columns)
        given = {keys[n]: n for n, c in source.columns.items() if c.kind != "dropped"}
        dropped = self.layout.keys(dict.fromkeys([*source.columns, *source.options.drop]))
        for name in (n for n in source.options.drop if dropped[n] in needed.keys() - given.keys()):
            raise DataError(f"The run learns from {name!r}. Do not drop it, or {NEW_RUN}.")
        absent = [name for key, name in needed.items() if key not in given]
        if absent and (not self.records or (not learn and len(absent) == len(needed))):
            raise DataError(
                f"This data has no column {absent[0]!r}, which the run learns from. "
                f"Add it, empty if need be, or {NEW_RUN}."
            )
        extra = [name for key, name in given.items() if key not in slots]
        if extra and learn and not self.records:
            raise DataError(
                f"This data has a column {extra[0]!r}, which the run has not. "
                f"Pass drop={[*source.options.drop, *extra]}, or {NEW_RUN}."
            )
        ids = [key for key in given.keys() & slots.keys() if slots[key].kind == "id"]
        repeating = [key for key in ids if _repeats(source, given[key])]
        if not (repeating and learn and self.layout.prepare):
            return self
        # The first data was too short to show that these are categories. They join at the next row.
        layout = self.layout.copy()
        for key in repeating:
            layout.slots[key].kind = "empty"
        return replace(self, layout=layout)

    def encode(
        self, rows: Rows, source: Source, learn: bool
    ) -> tuple[dict[str, Any], "TableEncoder"]:
        """The chunk's feature fields, and the encoder after these rows."""
        columns, names = self._by_key(rows, source)
        layout = self._grown(rows, columns, names, source) if learn else self.layout
        moments = self.moments
        if layout is not self.layout:
            # A key that joins dicts late was zero until then, unless it was there as a gap.
            centred = [not source.records or key in self.layout.slots for key in layout.numbers]
            moments = _widened(moments, layout, centred)
        raw, missing = _numbers(rows, columns, layout)
        if learn and not moments.count.all():
            layout = _with_origins(layout, moments, raw)
        X = np.zeros((len(rows), len(layout.dense)))
        at = [slot.at[""] for slot in layout.numbers.values()]
        leading = not at or at[-1] == len(at) - 1
        scaled = X if leading else np.empty_like(raw)
        after = TableEncoder(layout, moments.standardise(raw, scaled, learn), self.records)
        if not layout.prepare:
            return {"X": raw, "raw": raw, "missing": missing}, after
        if not leading:
            X[:, at] = scaled
        X[:, layout.constant] = 1.0
        for j, slot in enumerate(layout.numbers.values()):
            if slot.kind == "flag":
                X[:, slot.at[""]] = raw[:, j]
        for key in columns.keys() & layout.slots.keys() - layout.numbers.keys():
            for positions in _indicators(rows, columns[key], layout.slots[key]):
                (known,) = np.nonzero(positions >= 0)
                X[known, positions[known]] = 1.0
        return {"X": _with_hashed(X, columns, layout), "raw": raw, "missing": missing}, after

    def unseen(self, rows: Rows) -> set[tuple[str, str]]:
        """The categories among these rows that have no feature, each with its column."""
        found = set()
        for name, key in self.layout.keys(rows.x if isinstance(rows.x, dict) else ()).items():
            slot = self.layout.slots.get(key)
            # Past the limit, categories are hashed, and which of them were seen is not known.
            if slot and slot.kind == "category" and len(slot.at) < limits.CATEGORIES:
                indicator, words = _indicator_of(slot), set(as_words(rows.x[name])) - {None}
                found |= {(slot.name, word) for word in words if indicator(word) < 0}
        return found

    def _by_key(self, rows: Rows, source: Source) -> tuple[Columns, dict[str, str]]:
        if isinstance(rows.x, dict):
            names = {key: name for name, key in self.layout.keys(rows.x).items()}
            return {key: rows.x[name] for key, name in names.items()}, names
        X = rows.x if isinstance(rows.x, np.ndarray) else rows.x.toarray()
        keys = list(map(self.layout.keys(source.names or ()).__getitem__, source.names or ()))
        if set(keys) != self.layout.numbers.keys():
            keys = list(self.layout.numbers)
        if not source.has_gaps and (bad := rows.checksum.first_bad) >= 0:
            name = self.layout.slots[keys[np.isfinite(X[bad]).argmin()]].name
            raise rows.bad(bad, f"column {name!r} is not a finite number. Mend it, {SKIP}.")
        return dict(zip(keys, X.T, strict=True)), {}

    def _grown(self, rows: Rows, columns: Columns, names: dict[str, str], source: Source) -> Layout:
        """The layout with whatever first appears on the first row."""
        layout = self.layout

        def changed(at: int) -> Layout:
            only_at_start(at)
            return layout.copy() if layout is self.layout else layout

        for key in sorted(columns):  # the order of a dict's keys must not matter
            values, slot = columns[key], layout.slots.get(key)
            if slot is None or slot.kind == "empty":
                if (found := first_kind(names[key], values, source)) is None:
                    continue
                layout = changed(found[0])
                if len(layout.slots) >= len(source.columns) + limits.LATE_COLUMNS:
                    raise rows.bad(0, TOO_MANY_KEYS)
                layout.slots.pop(key, None)
                layout.add_column(key, names[key], found[1])
                slot = layout.slots[key]
            if slot.kind == "date" and "hour" not in slot.at:
                times = as_dates(rows, slot.name, values)
                if (timed := times > times.astype("M8[D]")).any():
                    layout = changed(int(timed.argmax()))
                    layout.add_calendar(key, "hour")
            elif slot.kind == "category" and (
                len(slot.at) < limits.CATEGORIES or layout.hashed is None
            ):
                words = as_words(values)
                while novel := _novel(words, layout.slots[key]):
                    layout = changed(next(at for at, word in enumerate(words) if word in novel))
                    _refuse_measurement(rows, slot.name, values[0], source)
                    if len(layout.slots[key].at) < limits.CATEGORIES:
                        layout.add_category(key, words[0])
                    else:
                        layout.add_hashed()
                    if len(layout.slots[key].at) == limits.CATEGORIES and layout.hashed is not None:
                        break
        return layout

    def dump(self) -> Tree:
        parts = {"layout": self.layout.dump(), "moments": self.moments.dump()}
        return {"kind": "table", "records": self.records, **parts}

    @classmethod
    def restore(cls, tree: Tree) -> "TableEncoder":
        layout, moments = Layout.restore(tree["layout"]), Moments.restore(tree["moments"])
        return cls(layout, moments, tree["records"])


def _novel(words: Values, slot: Slot) -> set[str]:
    usual = known_as(slot.at)
    return {word for word in set(words) - {None} if usual(word) not in slot.at}


def _repeats(source: Source, name: str) -> bool:
    column, rows = source.columns[name], (source.length or 0) // source.epochs
    return column.kind == "hashed" or 0 < 2 * len(column.categories) <= rows


def _refuse_measurement(rows: Rows, name: str, value: Any, source: Source) -> None:
    """One stray word at the head of a generator must not turn its numbers into categories."""
    declared = name_key(name) in map(name_key, source.options.categories)
    if isinstance(value, float) and not value.is_integer() and not declared:
        raise rows.bad(
            0,
            f"column {name!r} began with words, but here has {value}. Start a new run that names "
            f"those words in missing=, or pass categories={name!r}.",
        )


def _widened(moments: Moments, layout: Layout, centred: list[bool]) -> Moments:
    kinds = (slot.kind for slot in layout.numbers.values())
    flags = [wanted and kind == "number" for wanted, kind in zip(centred, kinds, strict=True)]
    return moments.widened(flags[len(moments.count) :])


def _with_origins(layout: Layout, moments: Moments, raw: Floats) -> Layout:
    """The layout with the first value of each column that has one here, after only gaps."""
    present, keys = ~np.isnan(raw), list(layout.numbers)
    waiting = (moments.count == 0) & (moments.centred > 0) & (~present[0] | (moments.rows > 0))
    arriving = np.flatnonzero(waiting & present.any(axis=0))
    firsts = [(int(present[:, j].argmax()), j) for j in arriving]
    # A first value of 1 may only say that a key is there, and stays as it is.
    firsts = [(at, j) for at, j in firsts if raw[at, j] != 1]
    if not firsts or not layout.described["scaled"]:
        return layout
    for at, _ in sorted(firsts):
        only_at_start(at)
    layout = layout.copy()
    layout.origins |= {keys[j]: float(raw[0, j]) for _, j in firsts}
    return layout


def _numbers(rows: Rows, columns: Columns, layout: Layout) -> tuple[Floats, Values | None]:
    """The numeric columns side by side, and where they have gaps."""
    raw, blank = np.empty((len(rows), len(layout.numbers))), np.full(len(rows), np.nan)
    each = [
        as_numbers(rows, slot.name, columns[key]) if key in columns else blank
        for key, slot in layout.numbers.items()
    ]
    for first in range(0, len(rows) if each else 0, _TILE):
        tile = slice(first, first + _TILE)
        raw[tile] = np.array([values[tile] for values in each]).T
    if raw.min(initial=0) > -LARGEST and raw.max(initial=0) < LARGEST:
        return raw, None
    for i, j in np.argwhere(np.abs(raw) >= LARGEST)[:1]:
        name = layout.raw_features[j]
        remedy = f"Mend it, mark it as a gap with missing=[np.inf, -np.inf], {SKIP}."
        raise rows.bad(i, f"column {name!r} is {raw[i, j]}. {remedy}")
    return raw, np.isnan(raw)


def _indicators(rows: Rows, values: Values, slot: Slot) -> Iterator[Ints]:
    """For each group of a column's indicators, the one that each row turns on, or -1."""
    if slot.kind == "category":
        yield each(as_words(values), _indicator_of(slot), np.int64)
    elif slot.kind in ("date", "time"):
        times = as_dates(rows, slot.name, values)
        for unit, first in slot.at.items():
            code, period, shift = _UNITS[unit]
            turn = (times.astype(f"M8[{code}]").astype(np.int64) + shift) % period
            yield np.where(np.isnat(times), -1, first + turn)


def _indicator_of(slot: Slot) -> Callable[[str], int]:
    """A function from a category, however it is spelled, to its indicator or -1."""
    at = {_unpadded(word): position for word, position in slot.at.items()} | slot.at
    usual = known_as(slot.at)
    return lambda word: at.get(usual(word), -1)


def _unpadded(word: str) -> str:
    """A code such as 01234 as it is once another program has taken it for a number."""
    return (word.lstrip("0") or "0") if word.isdigit() else word


_UNITS = {
    "weekday": ("D", 7, 3),
    "month": ("M", 12, 0),
    "hour": ("h", 24, 0),
}  # 1970 began on a Thursday


def _with_hashed(X: Floats, columns: Columns, layout: Layout) -> Matrix:
    if layout.hashed is None:
        return X
    from scipy import sparse

    hashed = sparse.csr_array((len(X), limits.HASHED))
    for key, slot in layout.slots.items():
        full = slot.kind == "category" and len(slot.at) == limits.CATEGORIES
        if key in columns and (full or slot.kind in ("hashed", "text")):
            hashed += _hash(key, slot, as_words(columns[key]))
    before, after = sparse.csr_array(X[:, : layout.hashed]), sparse.csr_array(X[:, layout.hashed :])
    joined = sparse.hstack([before, hashed, after], format="csr")
    joined.sum_duplicates()
    joined.indices, joined.indptr = joined.indices.astype(np.int32), joined.indptr.astype(np.int32)
    return joined


def _hash(key: str, slot: Slot, words: Values) -> Matrix:
    from scipy import sparse

    if slot.kind == "text":
        from sklearn.feature_extraction.text import HashingVectorizer

        hasher = HashingVectorizer(n_features=limits.HASHED, alternate_sign=False)
        bag = hasher.transform([word or "" for word in words]).tocoo()
        row, at, data = bag.row, bag.col.astype(np.int64), bag.data
    else:
        indicator = _indicator_of(slot)

        def place(word: str | None) -> int:
            if word is None or indicator(word) >= 0:
                return -1
            return hash_text(_unpadded(word).casefold())

        at = each(words, place, np.int64)
        (row,) = np.nonzero(at >= 0)
        at, data = at[row], np.ones(len(row))
    # Shifted by the column, so that a word means one thing here and another there.
    at = (at + hash_text(key)) % limits.HASHED
    return sparse.csr_array((data, (row, at)), shape=(len(words), limits.HASHED))
