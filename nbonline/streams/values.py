"""Single Python values, and columns of them, as the few types that the encoders know."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from itertools import chain
from typing import Any
from unicodedata import normalize

import numpy as np

from nbonline.core.errors import DataError
from nbonline.streams import limits
from nbonline.streams.rows import Values, matched, name_key
from nbonline.streams.sources.base import Options

MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "\\n"}
)
"""The usual spellings of a gap, in lower case."""
MISSING_NUMBER = MISSING | {"none", "missing", "-", "--", "–", "—", "."}
"""Among words, these further ones can be real answers."""
_ANSWERS = frozenset({"y", "n", "t", "f", "m", "no", "ok"})
TOO_MANY_KEYS = (
    f"there are too many keys, as at most {limits.LATE_COLUMNS:,} may join after the first row. "
    "Put words in one column named by text=, or give SciPy sparse rows."
)


def plain(value: Any) -> Any:
    """A bool, number, text or datetime of Python's own, or None for any kind of gap."""
    if isinstance(value, np.datetime64):
        value = value.astype("M8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, int | float | Decimal):
        return None if value != value else float(value) if isinstance(value, Decimal) else value
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
    if isinstance(value, date):
        return datetime.combine(value, time())
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_column(values: Any, name: str) -> Values:
    """Labels, weights or an index: an array of numbers, booleans or dates if they all are."""
    try:
        # Left to itself, NumPy would turn a list of numbers and words into words.
        column = np.asarray(values)
        if column.dtype.kind in "US" and not isinstance(values, np.ndarray):
            column = np.array(values, object)
    except ValueError:
        raise DataError(f"The entries of {name} differ in shape. Give one per row.") from None
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1 and not (column.ndim == 2 and name == "y" and column.dtype.kind in "biuf"):
        raise DataError(f"{name} has shape {column.shape}. Give one value per row.")
    if column.dtype.kind in "biufMU":
        return column
    items = [plain(value) for value in column.tolist()]
    types = set(map(type, items))
    if types <= {int, float, type(None)}:
        return np.array(items, np.int64 if types == {int} else np.float64)
    if types == {bool}:
        return np.array(items)
    return np.array(items, "M8[us]" if types - {type(None)} == {datetime} else object)


def as_index(values: Values) -> Values:
    """An index column in a type that a save can hold."""
    return values.astype(str) if values.dtype.kind == "O" else values


def to_number(value: Any) -> float | None:
    """A value as a number, NaN for a gap, or None if it is neither."""
    if value is None or (isinstance(value, str) and value.strip().lower() in MISSING_NUMBER):
        return np.nan
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return float(value.lower() == "true")
    try:
        return None if isinstance(value, str) and "_" in value else float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def to_date(value: Any) -> np.datetime64 | None:
    """A datetime or ISO text as a time, NaT for a gap, or None if it is neither."""
    if value is None or value != value:
        return np.datetime64("NaT", "us")
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return np.datetime64(plain(moment), "us")


def whole_if_possible(values: Values) -> Values:
    """Floats as integers if they all are, since a file does not say which its labels are."""
    whole = (np.abs(values) < 2**53).all() and np.array_equal(np.trunc(values), values)
    return values.astype(np.int64) if whole else values


def columns_of(
    records: Sequence[Mapping[Any, Any]], known: Collection[str] = ()
) -> dict[str, list[Any]]:
    """Dicts as columns, with None for an absent key. A nested key is named `outer.inner`.

    Keys that differ only in letter case are one column, unless a dict has both or both are `known`.
    """
    if (alike := _columns_if_alike(records)) is not None:
        return alike
    spelled: dict[Any, dict[int, Any]] = {}

    def place(at: int, record: Mapping[Any, Any], prefix: str) -> None:
        for given, value in record.items():
            name = f"{prefix}{given}" if prefix else given
            if type(value) is dict:
                place(at, value, f"{name}.")
            else:
                spelled.setdefault(name, {})[at] = value

    most = None
    for at, record in enumerate(records):
        if not isinstance(record, dict | Mapping):
            raise DataError(f"Row {at + 1} is a {type(record).__name__} where a dict should be.")
        place(at, record, "")
        most = most or len(spelled) + limits.LATE_COLUMNS
        if len(spelled) > most:
            raise DataError(f"Row {at + 1}: {TOO_MANY_KEYS}")
    found: dict[str, dict[int, Any]] = {}
    first: dict[str, str] = {}
    for given, values in spelled.items():
        name = " ".join(str(given).split())
        twin = first.setdefault(name_key(name), name)
        apart = (name in known and twin in known) or found.get(twin, {}).keys() & values.keys()
        found.setdefault(name if apart else twin, {}).update(values)
    rows = range(len(records))
    return {name: list(map(values.get, rows)) for name, values in found.items()}


def _columns_if_alike(records: Sequence[Mapping[Any, Any]]) -> dict[str, list[Any]] | None:
    """The quick way, for flat dicts that all have the same keys in the same order."""
    if set(map(type, records)) != {dict}:
        return None
    keys = list(records[0])
    names = [" ".join(str(key).split()) for key in keys]
    if len(set(names)) < len(keys) or not all(map(keys.__eq__, map(list, records))):
        return None
    cells: list[Any] = list(chain.from_iterable(map(dict.values, records)))  # type: ignore[arg-type]
    if dict in set(map(type, cells)):
        return None
    return {name: cells[j :: len(keys)] for j, name in enumerate(names)}


def are_numbers(values: Iterable[Any]) -> bool:
    """Whether all are Python's own numbers, or None."""
    return set(map(type, values)) <= {int, float, type(None)}


def gap_words(options: Options) -> frozenset[str]:
    """The words, in lower case, that mark a gap without being named in `missing=`."""
    return frozenset({""}) if options.literal else MISSING


def has_lists(values: Iterable[Any]) -> bool:
    return not {list, tuple, np.ndarray}.isdisjoint(map(type, values))


def unlisted(name: str, values: list[Any], options: Options) -> dict[str, list[Any]]:
    """A column of lists as text if `text=` names it, and otherwise as a column for each place."""
    known = options.known or {}
    kind = known.get(matched([name], known).get(name, ""))
    if options.known is not None and kind is None and not matched([f"{name}.0"], known):
        return {}  # the run does not read it
    lists = [list(cell) if has_lists([cell]) else plain(cell) for cell in values]
    lists = [cell if cell is None or isinstance(cell, list) else [cell] for cell in lists]
    if kind == "text" or matched([name], options.text):
        return {name: [(cell and " ".join(map(str, cell))) or None for cell in lists]}
    lengths = {len(cell) for cell in lists if cell}
    if len(lengths) > 1 or not are_numbers(plain(item) for cell in lists for item in cell or ()):
        raise DataError(
            f"Column {name!r} holds lists, which are not all numbers and of one length. "
            f"Pass text={name!r} to take their items as words, or drop={name!r}."
        )
    places = range(max(lengths, default=0))
    return {f"{name}.{j}": [cell[j] if cell else None for cell in lists] for j in places}


def to_word(value: Any) -> str | None:
    """A value as a category, so that 3, 3.0 and " 3" are one."""
    if isinstance(value, float):
        return None if value != value else f"{value:.0f}" if value.is_integer() else str(value)
    return None if value is None else str(value).strip() or None


def _case_key(word: Any) -> Any:
    """Equal for words that differ in nothing but a slip of letter case or width, or a full stop.

    In one or two letters, case often has a meaning, as in a and A, or mW and MW.
    """
    if not isinstance(word, str):
        return word
    word = normalize("NFKC", word).removesuffix(".") or word
    plain_pair = len(word) == 2 and (word.islower() or word.isupper())
    return word.casefold() if len(word) > 2 or plain_pair or word.casefold() in _ANSWERS else word


def known_as(known: Collection[Any]) -> Callable[[Any], Any]:
    """A function from a label or category to its spelling among `known`, if it has one."""
    exact, usual = set(known), {_case_key(word): word for word in reversed(list(known))}
    return lambda word: word if word in exact else usual.get(_case_key(word), word)


def unified(words: Sequence[Any]) -> list[Any]:
    """Different words, less any that is an earlier one in another letter case."""
    keys = {_case_key(word) for word in words if isinstance(word, str)}
    if len({key.casefold() for key in keys}) < len(keys):
        return list(words)  # case tells some of these apart, so it is no slip in the others
    first = {_case_key(word): word for word in reversed(words)}
    return [word for word in words if first[_case_key(word)] == word]
