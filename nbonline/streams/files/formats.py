"""Telling a file's format from how it begins, since extensions are often absent or wrong."""

import re
from pathlib import Path

from nbonline.core.errors import DataError
from nbonline.streams.files.text import head

_SVMLIGHT = re.compile(
    r"[-+]?[\d.]+(e[-+]?\d+)?(\s+qid:\d+| \|\w*)?(\s+\d+:[-+\w.]+)*\s*(#.*)?", re.I
)


def format_of(path: Path) -> str:
    """The name of the module that reads it."""
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return "parquet"
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return "excel"
    text = head(path)
    if text[:1000].count("\0") > 20:
        raise DataError(f"{path.name} is not a table. Save it as CSV, Parquet or xlsx.")
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    if not lines:
        raise DataError(f"{path.name} is empty.")
    lines = [line for line in lines if not line.startswith(("#", "%", "//", "```"))] or lines
    if lines[0].lower().startswith("@relation"):
        return "arff"
    if re.match(r'\[?\s*\{\s*("|$)|\[$', lines[0]):
        return "jsonl"
    if _SVMLIGHT.fullmatch(lines[0][:200].rsplit(" ", len(lines[0]) > 200)[0]) and any(
        re.search(r"\s\d+:", line) for line in lines[:20]
    ):
        return "svmlight"
    return "delimited"
