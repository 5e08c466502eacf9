"""The options that a run began with, which all its later data must share."""

from collections.abc import Mapping
from typing import Any

from nbonline.core.errors import NEW_RUN, DataError
from nbonline.streams.rows import matched, name_key
from nbonline.streams.sources.base import Source
from nbonline.streams.stream import Stream

Terms = Mapping[str, Any]
UNNAMED = "..."
"""Stands for values that were given as an array, which may be those of any column."""


def terms_of(stream: Stream) -> Terms:
    options, source = stream.options, stream.source
    unnamed = options.target is None and source.target in ("y", "label")
    return {
        "target": UNNAMED if unnamed else source.target,
        "index": _column(options.index, source),
        "sample_weight": _column(options.sample_weight, source),
        "text": sorted(map(str, options.text)),
        "categories": sorted(map(str, options.categories)),
        "prepare": options.prepare,
        "delay": stream.delay,
        "missing": sorted(map(str, options.missing)),
        "drop": sorted(map(str, options.drop)),
    }


def agreed(first: Terms, stream: Stream) -> Terms:
    """The run's terms once it has taken `stream`, which is refused if it departs from them."""
    now = terms_of(stream)
    for option, began in first.items():
        if not _agree(option, began, now[option], stream):
            raise DataError(
                f"The run began {_spelled(option, began)}, and this data comes "
                f"{_spelled(option, now[option])}. Give it the same, or {NEW_RUN}."
            )
    return {**now, **first}


def _column(given: Any, source: Source) -> str | None:
    """The name that an option gave, if it gave one rather than a value for each row."""
    if isinstance(given, list | tuple) and len(given) < (source.length or 0):
        return ", ".join(map(str, given))
    return given if given is None or isinstance(given, str) else UNNAMED


def _agree(option: str, began: Any, now: Any, stream: Stream) -> bool:
    if option == "missing":  # later data may have further marks for a gap
        return set(began) <= set(now)
    if option == "drop":  # and other columns to drop, but none of the first may come back
        columns = stream.source.columns
        return all(columns[name].kind == "dropped" for name in matched(began, columns).values())
    if isinstance(began, list):
        return sorted(map(name_key, began)) == sorted(map(name_key, now))
    if isinstance(began, str) and isinstance(now, str):
        return UNNAMED in (began, now) or name_key(began) == name_key(now)
    return bool(began == now)


def _spelled(option: str, value: Any) -> str:
    if value is None or value == []:
        return "without labels" if option == "target" else f"without {option}="
    return f"with {option}={UNNAMED if value == UNNAMED else repr(value)}"
