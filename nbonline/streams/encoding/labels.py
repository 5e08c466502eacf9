"""Labels as numbers: finding the classes, and the loss that they call for."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nbonline.core.arrays import Floats, Ints
from nbonline.core.chunk import Schema
from nbonline.core.compiling import compiled
from nbonline.core.errors import DataError
from nbonline.streams import limits
from nbonline.streams.encoding.cells import as_numbers, as_words
from nbonline.streams.encoding.growth import only_at_start
from nbonline.streams.hashing import each, frozen
from nbonline.streams.rows import SKIP, Rows, Values, name_key
from nbonline.streams.sources.base import Source
from nbonline.streams.values import known_as, to_word, unified

_YES = frozenset({"1", "true", "t", "yes", "y", "positive", "pos", "+", "+1", "on"})
_NO = frozenset({"0", "false", "f", "no", "n", "negative", "neg", "-", "-1", "off"})
_TOO_MANY = (
    f"has more than {limits.CLASSES:,} different labels, which is the limit. "
    "Group the rare ones, or choose another target."
)


def survey(y: Values, target: str, finite: bool) -> dict[str, Any]:
    """The schema's label fields, from a finite source's labels or a one-shot one's first."""
    if y.ndim == 2:
        return {"classes": tuple(range(y.shape[1])), "loss": "softmax"}
    if y.dtype.kind == "M":
        raise DataError(f"The target {target!r} holds dates. Convert them to numbers.")
    coded = y.dtype.kind not in "iuf"
    if not coded and not _are_classes(distinct(y[:8]).tolist()):
        return {"loss": "square"}  # the first few settle it
    found = [label for label in distinct(y).tolist() if label is not None]
    classes = sorted(found, key=_rank)
    if coded:
        if len(classes) > limits.CLASSES:
            raise DataError(f"The target {target!r} {_TOO_MANY}")
        two = len(classes) <= 2 if finite else isinstance(classes[0], bool)
        loss = "logistic" if two else "softmax"
    else:
        if not classes or not _are_classes(classes):
            return {"loss": "square"}
        # One value, or two rows, show no more than that the labels are numbers.
        two = (len(classes) == 2 and len(y) > 2) or set(classes) <= {-1, 0, 1}
        loss = "logistic" if finite and two and len(classes) <= 2 else "square"
    positive = int(not (len(classes) <= 2 and positive_of(classes) == classes[0]))
    return {"classes": tuple(classes), "coded": coded, "positive": positive, "loss": loss}


def positive_of(classes: Sequence[Any]) -> Any:
    """Of two classes, the one that says yes, or else the later. Of one, itself if it says yes."""
    if len(classes) == 1:
        return classes[0] if _says(_YES, classes[0]) else None
    return max(classes, key=lambda c: (isinstance(c, str) and _says(_YES, c), *_rank(c)))


def sides_are_plain(schema: Schema) -> bool:
    """Whether the positive class is the same in whichever order the labels had come."""
    classes = schema.classes or ()
    if len(classes) == 1:
        return _says(_YES | _NO, classes[0])
    return bool(classes[schema.positive] == positive_of(classes))


def _says(words: frozenset[str], label: Any) -> bool:
    return (to_word(label) or "").lower() in words


def _rank(label: Any) -> tuple[bool, Any]:
    return isinstance(label, str), label


def surveyed(source: Source) -> Values | None:
    """A source's labels. A table's are brought to one letter case, unless declared categories."""
    y, declared = source.labels(), map(name_key, source.options.categories)
    if y is None or y.dtype != object or source.names or name_key(source.target) in declared:
        return y
    return respelled(y, unified(distinct(y).tolist()))


def respelled(y: Values, known: Collection[Any]) -> Values:
    return each(y, known_as(known), object) if y.dtype == object else y


def distinct(y: Values) -> Values:
    """The different labels, or just too many of them."""
    if y.dtype.kind in "biuf":
        return y[_novel(y, ())]
    return np.array(list(dict.fromkeys(y.tolist()))[: limits.CLASSES + 2], y.dtype)


def encode(rows: Rows, schema: Schema) -> tuple[Floats, Schema]:
    """The rows' labels, and the schema with the first row's class in it."""
    y, target = rows.y, schema.target
    assert y is not None and target is not None
    if y.ndim == 2:
        return _distributions(rows, np.array(y, np.float64, order="C"), schema), schema
    if schema.coded:
        return _codes(rows, y, schema)
    numbers = as_numbers(rows, target, y)
    numbers = numbers.copy() if numbers is y else numbers
    if y.dtype.kind not in "biu" and not (finite := np.isfinite(numbers)).all():
        at = finite.argmin()
        value = "NaN" if np.isnan(numbers[at]) else "infinite"
        raise rows.bad(at, f"the label {target!r} is {value}. Mend it, {SKIP}.")
    if schema.classes is not None:
        for at in _novel(numbers, schema.classes)[:2]:
            only_at_start(at)
            label = float(numbers[0])
            whole = isinstance(schema.classes[0], int) and label.is_integer()
            classes = [*schema.classes, int(label) if whole else label]
            schema = replace(schema, classes=tuple(classes) if _are_classes(classes) else None)
            if schema.classes is None:
                break
    return numbers, schema


def _codes(rows: Rows, y: Values, schema: Schema) -> tuple[Floats, Schema]:
    classes = schema.classes or ()
    if y.dtype == bool and classes == (False, True):
        return y.astype(np.float64), schema
    if y.dtype.kind in "iuf" and isinstance(classes[0], str):
        y = as_words(y)  # labels such as "1", which this source took for numbers
    first = y[:1].tolist()[0]
    if first is not None and first == first and first not in classes:
        if len(classes) == limits.CLASSES:
            raise rows.bad(0, f"the target {schema.target!r} {_TOO_MANY}")
        classes = (*classes, first)
        schema = replace(schema, classes=classes)
    positions = {label: k for k, label in enumerate(classes)}
    codes = each(y, lambda label: positions.get(label, -1), np.float64)
    if (unknown := codes < 0).any():
        only_at_start(int(unknown.argmax()))
        raise rows.bad(0, f"the label {schema.target!r} is missing. Fill it in, {SKIP}.")
    return codes, schema


def _distributions(rows: Rows, y: Floats, schema: Schema) -> Floats:
    proper = (y >= 0).all(axis=1) & (np.abs(y.sum(axis=1) - 1) < 1e-5)
    if y.shape[1] != len(schema.classes or ()) or not proper.all():
        raise rows.bad(
            proper.argmin(),
            "a label with several entries must give each class a probability, summing to 1. "
            "To predict several numbers, make a run for each.",
        )
    return y


def _are_classes(values: list[Any]) -> bool:
    whole = all(float(value).is_integer() for value in values)
    return len(values) <= 2 or (whole and len(values) <= limits.CLASSES)


def _novel(y: Values, known: tuple[Any, ...]) -> Ints:
    """Where each finite value that is not yet `known` first appears, up to just past the limit."""
    numbers = frozen(np.ascontiguousarray(y, np.float64))
    if not known and len(y) > 256:  # a good guess at the classes lets the quick check below decide
        first = _novel(numbers[:256], ())
        if 0 < len(first) <= 2 and _only(numbers, numbers[first[0]], numbers[first[-1]]):
            return first
    if 0 < len(known) <= 2 and _only(numbers, float(known[0]), float(known[-1])):
        return np.empty(0, np.int64)
    found, slots = np.empty(limits.CLASSES + 1, np.int64), np.full(4096, np.nan)
    return found[: _first_appearances(numbers, np.array(known, np.float64), slots, found)]


@compiled
def _only(y: Floats, one: float, other: float) -> bool:
    matches = 0
    for i in range(len(y)):
        matches += (y[i] == one) | (y[i] == other)
    return matches == len(y)


@compiled
def _first_appearances(y: Floats, known: Floats, slots: Floats, found: Ints) -> int:
    """Fill `found`, and give how many. `slots` is an open hash table, at most half full."""
    count = 0
    for i in range(-len(known), len(y)):
        value = known[i] if i < 0 else y[i]
        if not np.isfinite(value):
            continue
        slot = (np.int64(min(max(value, -1e15), 1e15)) * 2654435761 >> 8) & 4095
        while slots[slot] != value and not np.isnan(slots[slot]):
            slot = (slot + 1) & 4095
        if slots[slot] != value:
            slots[slot] = value
            if i >= 0:
                found[count] = i
                count += 1
                if count == len(found):
                    break
    return count
