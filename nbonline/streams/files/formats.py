"""Telling a file's format from how it begins, since extensions are often absent or wrong."""

import re
from importlib import import_module

from nbonline.core.errors import DataError
from nbonline.streams.files.file import ZIP, File
from nbonline.streams.files.text import head
from nbonline.streams.sources.base import Options, Source

_SVMLIGHT = re.compile(
    r"[-+]?[\d.]+(e[-+]?\d+)?(\s+qid:\d+|\s+\|\w*)?(\s+\d+:[-+\w.]+)*\s*(#.*)?", re.I
)
_BINARY = {"parquet": "Parquet", "excel": "a workbook"}


def open_source(files: list[File], title: str, options: Options) -> Source:
    """The rows of the files in turn, read by the module of their format."""
    kind = _shared_format(files, options)
    reader = import_module(f"{__package__}.{kind}")
    if kind == "svmlight":
        source: Source = reader.open_source(files, options)
    else:
        from nbonline.streams.files.table import source_of

        source = source_of([reader.open_table(file, options) for file in files], options)
    if not source.length and not source.waiting:
        raise DataError(f"{title} has no rows of data.")
    source.remarks = [*source.remarks, *_encodings(files)]
    return source


def format_of(file: File) -> str:
    """The name of the module that reads it."""
    if (magic := file.magic()) == b"PAR1":
        return "parquet"
    if magic in (ZIP, b"\xd0\xcf\x11\xe0"):
        return "excel"
    text = head(file)
    if text[:1000].count("\0") > min(20, len(text) // 4):
        raise DataError(
            f"{file.name} is not a table. Save it as CSV, Parquet or xlsx. If it is text in two "
            "or four bytes a letter, say so, as with encoding='utf-16-le'."
        )
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    if not lines:
        raise DataError(f"{file.name} is empty.")
    lines = [line for line in lines if not line.startswith(("#", "%", "//", "```"))] or lines
    if lines[0].lower().startswith("@relation"):
        return "arff"
    if re.match(r'\[?\s*\{\s*("|$)|\[$', lines[0]):
        return "jsonl"
    if _SVMLIGHT.fullmatch(" ".join(lines[0].split(maxsplit=20)[:20])) and any(
        re.search(r"\s\d+:", line) for line in lines[:20]
    ):
        return "svmlight"
    return "delimited"


def _shared_format(files: list[File], options: Options) -> str:
    """The format of them all, if the options suit it."""
    first, kind = files[0].name, format_of(files[0])
    if other := next((file for file in files[1:] if format_of(file) != kind), None):
        raise DataError(f"{other.name} is in another format than {first}. Stream each in turn.")
    if options.sheet is not None and kind != "excel":
        raise DataError(f"{first} is not a workbook, so it has no sheets. Leave out sheet=.")
    if options.encoding is not None and kind in _BINARY:
        raise DataError(f"{first} is {_BINARY[kind]}, not text. Leave out encoding=.")
    return kind


def _encodings(files: list[File]) -> list[str]:
    """What the repr says of them: nothing for plain ASCII, which reads alike in all."""
    names = dict.fromkeys(filter(None, (file.encoding or file.found_encoding for file in files)))
    guessed = any(file.found_encoding not in (None, "utf-8") for file in files)
    remark = f"text read as {', '.join(names)}" + "; if it looks wrong, pass encoding=" * guessed
    return [remark] if names else []
