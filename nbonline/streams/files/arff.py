"""Weka's ARFF: declarations, then comma-separated rows."""

import re
from dataclasses import replace
from pathlib import Path

from nbonline.core.errors import DataError
from nbonline.streams.files.delimited import Delimited
from nbonline.streams.files.text import pieces
from nbonline.streams.sources.base import Options, Source
from nbonline.streams.tables.reader import table_source
from nbonline.streams.tables.sheet import unique_names

_ATTRIBUTE = re.compile(r"""^\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(.)""", re.I | re.M)


def open_source(path: Path, options: Options) -> Source:
    text = next(pieces(path))[1].decode()
    if (data := re.search(r"^[ \t]*@data\b", text, re.I | re.M)) is None:
        raise DataError(f"{path.name} has no @data line, so it may be cut off.")
    if re.search(r"^\s*\{", text[data.end() : data.end() + 10_000], re.M):
        raise DataError(f"{path.name} is sparse ARFF. Save it as svmlight or as plain ARFF.")
    declared = _ATTRIBUTE.findall(text, 0, data.start())
    names = unique_names("".join(found[:3]) for found in declared)
    nominal = [name for name, found in zip(names, declared, strict=True) if found[3] == "{"]
    options = replace(options, categories=(*options.categories, *nominal))
    quote = '"' if re.search(r'(^|,)\s*"', text[data.end() :], re.M) else "'"
    skip = text.count("\n", 0, data.end()) + 1
    layout = Delimited(path, ",", names, skip, options, quote=quote, comment="%")
    return table_source(layout.sheets, options)
