"""Generators and other iterables, whose rows come once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from time import monotonic
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from nbonline.core.chunk import stack_rows
from nbonline.core.errors import DataError
from nbonline.streams.encoding.cells import first_kind
from nbonline.streams.rows import Rows, Values, gaps, matched, parts_of
from nbonline.streams.sources.arrays import as_matrix, feature_names, is_sparse
from nbonline.streams.sources.base import Column, Options, Source
from nbonline.streams.values import (
    are_numbers,
    as_column,
    as_index,
    columns_of,
    gap_words,
    has_lists,
    plain,
    to_number,
    unlisted,
)

PATIENCE = 0.05
"""Seconds after which a slow source gives the rows that it has."""
EXHAUSTED = "The iterator is empty or already exhausted. Make a new one."
_NO_LABEL = object()
_USUAL_LABELS = frozenset({float, int, bool, str, np.float64, np.int64, np.bool_})
_TAPS: "WeakValueDictionary[int, Tap]" = WeakValueDictionary()
Item = tuple[Any, Any]


def is_pair(item: Any) -> bool:
    """Whether an item is `(x, y)` rather than a row of two numbers."""
    pair = isinstance(item, tuple | list) and len(item) == 2
    if not pair or isinstance(item[0], str) or not np.iterable(item[0]):
        return False
    return isinstance(item[1], int | float | str) or np.ndim(item[1]) < 2


def snapshot(item: Any) -> Item:
    """An item's features and label, copied, since a generator may reuse its buffers."""
    if type(item) is tuple and len(item) == 2 and type(item[1]) in _USUAL_LABELS:
        x, y = item  # the checks below cost several times as much as learning a row
        if type(x) is dict or (type(x) is np.ndarray and x.ndim):
            return x.copy(), y
    x, y = item if is_pair(item) else (item, _NO_LABEL)
    if isinstance(y, np.ndarray | list):
        y = np.array(y) if np.size(y) > 1 else np.asarray(y).item()
    if isinstance(x, dict | Mapping):
        return dict(x), y
    return (x.copy() if hasattr(x, "copy") else x), y


class Tap:
    """An iterator, and the items drawn from it that no run has used yet."""

    def __init__(self, origin: Iterable[Any]) -> None:
        self.origin, self._iterator = origin, iter(origin)
        self.position = 0
        """The number of items used."""
        self.first: Item | None = None
        self._start = 0
        self._items: list[Item] = []
        self._failure: Exception | None = None

    @classmethod
    def on(cls, origin: Iterable[Any]) -> "Tap":
        """The one tap on an iterator, however many streams wrap it."""
        if not isinstance(origin, Iterator):
            return cls(origin)
        return _TAPS.setdefault(id(origin), cls(origin))

    def peek(self, count: int) -> list[Item]:
        """Up to `count` items from the position on, without using them."""
        del self._items[: self.position - self._start]
        self._start, items, deadline = self.position, self._items, monotonic() + PATIENCE
        try:
            while len(items) < count and self._failure is None:
                items.append(snapshot(next(self._iterator)))
                if monotonic() > deadline:
                    break
        except StopIteration:
            pass
        except Exception as error:
            self._failure = error  # the rows before it come first
        if not items and self._failure is not None:
            failure, self._failure = self._failure, None
            raise DataError(
                f"Row {self.position + 1}: the source raised {failure!r}. The rows before it were "
                "learned; mend the source, and stream one that starts from this row."
            ) from failure
        self.first = self.first or (items[0] if items else None)
        return items[:count]


class IterableSource(Source):
    """Arrays or dicts, alone or paired with labels."""

    def __init__(self, tap: Tap, options: Options) -> None:
        if tap.first is None and not tap.peek(1):
            raise DataError(EXHAUSTED)
        assert tap.first is not None
        x, y = tap.first
        if hasattr(x, "columns"):
            raise DataError("This iterator gives whole tables. Stream each in turn, or use read().")
        self.tap, records = tap, isinstance(x, dict)
        named = (options.target, options.index, options.sample_weight)
        if not records and (any(o is not None for o in named) or options.drop or options.text):
            raise DataError("Options that name columns need rows that are dicts, not arrays.")
        if not all(name is None or isinstance(name, str) for name in named):
            raise DataError("On a generator, index= and sample_weight= name a key of each dict.")
        if not records and options.prepare:
            raise DataError("prepare=True needs named columns. Yield dicts instead of arrays.")
        d = 0 if records else x.shape[-1] if is_sparse(x) else len(np.array(x, object, ndmin=1))
        super().__init__(
            options=options,
            target=options.target or (None if y is _NO_LABEL else "y"),
            index=options.index,
            names=None if records else feature_names(options.features, d),
            records=records,
            has_gaps=records or bool(options.missing),
            row_bytes=100 + (12 * x.nnz if is_sparse(x) else 100 * len(x) if records else 8 * d),
        )
        if records:
            first = rows_of([tap.first], 0, self)
            for name, values in first.x.items():
                found = first_kind(name, values, self)
                self.columns = {**self.columns, name: Column(found[1] if found else "empty")}

    def rows(self, start: int, stop: int) -> Rows:
        return rows_of(self.tap.peek(stop - start), self.tap.position, self)

    def used_up_to(self, rows: Rows, count: int) -> None:
        self.tap.position = int(rows.places[0]) + count

    def labels(self) -> Values | None:
        """The next label, if one comes soon. Its row stays in the source."""
        for count in range(1, 1001):
            items = self.tap.peek(count)
            y = rows_of(items[-1:], 0, self).y
            if y is not None and not gaps(y).all():
                return y
            if len(items) < count:
                break
        return None


def rows_of(items: Sequence[Item], start: int, source: Source) -> Rows:
    """Items as a block. An item of the wrong form is a block of its own, with a fault."""
    if not items:
        return Rows({}, range(0))
    options, paired = source.options, source.target is not None and not source.options.target
    xs = [x for x, _ in items]
    try:
        known = options.known or source.columns
        x = (
            columns_of(xs, known)
            if source.records
            else _matrix(xs, len(source.names or ()), options)
        )
        y = None
        if paired:
            labels = [None if label is _NO_LABEL else label for _, label in items]
            y = as_column(labels, "y")
            if not source.has_gaps and y.ndim == 1:  # only None means "no label"
                for at in np.flatnonzero(gaps(y)).tolist():
                    if (label := items[at][1]) is not None:
                        raise DataError(f"its label is {'absent' if label is _NO_LABEL else 'NaN'}")
    except (ValueError, TypeError, AttributeError) as error:
        if len(items) > 1:
            return rows_of(items[: len(items) // 2], start, source)
        fault = f"this row cannot be used ({error}). Pass over it with run.skip()."
        return Rows({}, range(start, start + 1), faults=np.array([fault], object))

    def key_of(name: str) -> str:
        return matched([name], x.keys() - source.columns.keys()).get(name, name)

    def pop(name: str | None) -> Values | None:
        if name is None:
            return None
        values = _tidied(x.pop(key_of(name), [None] * len(items)), options)
        return as_column([_number_if_spelled(value) for value in values], name)

    y = y if paired else pop(options.target)
    weight, index = pop(options.sample_weight), pop(options.index)
    for name in options.drop:
        for key in parts_of(name, x.keys() - source.columns.keys()):
            del x[key]
    if isinstance(x, dict):
        for name in [name for name, values in x.items() if has_lists(values)]:
            x |= unlisted(name, x.pop(name), options)
        x = {name: _column(values, options) for name, values in x.items()}
    index = None if index is None else as_index(index)
    return Rows(x, range(start, start + len(items)), y=y, weight=weight, index=index)


def _matrix(xs: list[Any], d: int, options: Options) -> Any:
    if is_sparse(xs[0]):
        X = as_matrix(stack_rows([x.reshape(1, -1) for x in xs]))
    else:
        X = np.array(xs, np.float64).reshape(len(xs), -1)
        if markers := [marker for marker in options.missing if not isinstance(marker, str)]:
            X[np.isin(X, markers)] = np.nan
    if X.shape != (len(xs), d):
        raise DataError(f"it has {X.shape[1]} features, not {d}")
    return X


def _tidied(values: list[Any], options: Options) -> list[Any]:
    """Plain values, with None for each gap."""
    markers, usual = set(options.missing), gap_words(options)

    def cell(value: Any) -> Any:
        if type(value) not in (float, int):
            value = plain(value)
            if isinstance(value, str) and (value := value.strip()).lower() in usual:
                return None
        return None if markers and value in markers else value

    return list(map(cell, values))


def _number_if_spelled(value: Any) -> Any:
    """A csv.DictReader gives every number as text."""
    number = to_number(value) if isinstance(value, str) else None
    if number is None or number != number:
        return value
    if value.lower() in ("true", "false"):
        return bool(number)
    return int(number) if value.lstrip("+-").isdigit() else number


def _column(values: list[Any], options: Options) -> Values:
    numbers = not options.missing and are_numbers(values)
    numbers = numbers or are_numbers(values := _tidied(values, options))
    column = np.array(values, float if numbers else object)
    # As floats, long IDs would lose their last digits.
    return np.array(values, object) if numbers and (np.abs(column) >= 2**53).any() else column
