"""The patterns of Java's SimpleDateFormat, in which ARFF declares its dates."""

import re

_FIELDS = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"}
_FIELDS |= {"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S"}
_FIELDS |= {"S": "%f", "Z": "%z", "X": "%z", "z": "%Z"}
_PART = re.compile(r"'(?P<quoted>(?:[^']|'')*)'|(?P<letter>[A-Za-z])(?P=letter)*|%")


def strptime_format(pattern: str) -> str:
    """The same pattern as strptime writes it. A field that strptime lacks is a ValueError.

    >>> strptime_format("dd MMM yyyy 'at' HH:mm")
    '%d %b %Y at %H:%M'
    """
    return _PART.sub(_translated, pattern)


def _translated(part: re.Match[str]) -> str:
    if (letter := part["letter"]) is None:
        literal = part[0] if part["quoted"] is None else part["quoted"] or "'"
        return literal.replace("''", "'").replace("%", "%%")
    if letter not in _FIELDS:
        raise ValueError(f"the date field {part[0]!r} is not supported")
    return _FIELDS.get(part[0][:4], _FIELDS[letter])
