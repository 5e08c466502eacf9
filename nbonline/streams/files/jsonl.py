"""JSON Lines, one object a row, or a JSON array of objects."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from nbonline.core.errors import DataError
from nbonline.streams.files.file import File
from nbonline.streams.files.table import Table
from nbonline.streams.files.text import head, pieces
from nbonline.streams.rows import SKIP
from nbonline.streams.sources.base import Options
from nbonline.streams.tables.sheet import Sheet, from_records

_ASIDES = re.compile(r"^(//|```).*", re.M)


def open_table(file: File, options: Options) -> Table:
    reader = _array if _ASIDES.sub("", head(file)).lstrip().startswith("[") else _lines
    return Table(file.name, partial(reader, file), records=True)


def _lines(file: File) -> Iterator[Sheet]:
    for first, piece in pieces(file):
        records: list[dict[str, Any]] = []
        places, faults = [], {}
        for place, line in enumerate(piece.splitlines(), first):
            if not line.strip() or line.startswith((b"//", b"```")):
                continue
            try:
                record = json.loads(line)
            except ValueError as error:
                record = getattr(error, "msg", error)
            if not isinstance(record, dict):
                faults[len(records)] = (
                    f"this is not one JSON object ({record!s:.60}). Mend it, {SKIP}."
                )
            records.append(record if isinstance(record, dict) else {})
            places.append(place)
        if places and len(faults) == len(places) and first == 1:
            raise DataError(f"Line {places[0]} of {file.name}: {faults[0].split(', or')[0]}.")
        yield Sheet(from_records(records), np.array(places), f"line {{}} of {file.name}", faults)


def _array(file: File) -> Iterator[Sheet]:
    try:
        records = json.loads(_ASIDES.sub("", b"".join(piece for _, piece in pieces(file)).decode()))
    except ValueError as error:
        raise DataError(f"{file.name} is not valid JSON: {error}.") from None
    yield Sheet(from_records(records), np.arange(len(records)), f"record {{+}} of {file.name}")
