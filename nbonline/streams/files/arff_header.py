"""The attributes that an ARFF file declares.

liac-arff refuses dates, tabs and comments here, so it is shown a plainer header made from these.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from nbonline.core.errors import DataError

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_WORD = rf"""(?:{QUOTED}|[^\s,'"{{}}]++)"""
_ATTRIBUTE = re.compile(
    rf"""@attribute\s+(?P<name>{QUOTED}|[^\s{{]++)\s*(?:
        (?P<number>(?:numeric|real|integer)(?:\s*[\[(].*)?)  # some files add the range
        | (?P<string>string)
        | (?P<date>date(?:\s+(?P<pattern>.+))?)
        | (?P<nominal>\{{\s*{_WORD}(?:\s*,\s*{_WORD})*+\s*\}})
    )""",
    re.I | re.X,
)


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str
    """One of number, string, date and nominal."""
    detail: str
    """A nominal's values in their braces, or a date's pattern if it has one."""
    line: int


def attributes_of(lines: Iterator[tuple[int, str]], file: str) -> list[Attribute]:
    """Those declared in these numbered lines, which are used up as far as @data."""
    found: list[Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and found:
            return found
        if line.lower().startswith(("@relation", "@input", "@output")):  # KEEL adds the last two
            continue
        if (match := _ATTRIBUTE.fullmatch(line)) is None:
            raise DataError(
                f"Line {number} of {file} is neither @data nor an @attribute with a name and one "
                "of numeric, string, date or {a,b}. Mend it, with quotes around any name or "
                "value that holds a space."
            )
        detail = match["nominal"] or _unquoted(match["pattern"] or "")
        found.append(Attribute(_unquoted(match["name"]), str(match.lastgroup), detail, number))
    raise DataError(f"{file} has no @data line, so it may be cut off.")


def _unquoted(word: str) -> str:
    return re.sub(r"\\(\W)", r"\1", word[1:-1]) if re.fullmatch(QUOTED, word) else word
