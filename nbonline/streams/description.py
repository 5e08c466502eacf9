"""What a stream's repr says: its rows, its labels, and what is done to each column."""

import textwrap
from dataclasses import replace

from nbonline.core.chunk import Schema
from nbonline.core.errors import DataError
from nbonline.streams.encoding.labels import survey, surveyed
from nbonline.streams.encoding.task import may_be_classes
from nbonline.streams.sources.base import Column, Source

_SHOWN = 40
_MERGED = ", in any letter case or with a full stop (categories= would keep those apart)"
_TREATMENT = {
    "number": "standardised by the rows so far, clipped to ±5",
    "flag": "true or false, as 1 or 0",
    "hashed": "many categories, hashed",
    "text": "text, its words hashed",
    "date": "date, as weekday and month indicators",
    "time": "time, as hour indicators",
    "id": "left out, as it looks like an ID (text= would hash its words)",
    "empty": "left out, as it is empty",
    "dropped": "dropped",
}


def describe(title: str, source: Source, loss: object, settings: list[str]) -> str:
    size = "rows that come once" if source.length is None else _counted(source.length, "row")
    lines = [(source.target, _target(source, loss))] if source.target else []
    if source.index and source.index not in source.columns:
        lines.append((source.index, "index"))
    if source.names is not None:
        filled = ", gaps filled from the past" if source.has_gaps else ""
        size += f", {_counted(len(source.names), 'feature')} taken as they are{filled}"
    prepare = source.options.prepare is not False
    alike: dict[str, list[str]] = {}
    for name, column in source.columns.items():
        text = "index; " * (name == source.index) + _treatment(column, prepare)
        alike.setdefault(text, []).append(name)
    for text, names in alike.items():
        if len(names) <= 6:
            lines += [(name, text) for name in names]
        else:
            listed = textwrap.wrap(_some(names, _SHOWN), 72, break_on_hyphens=False)
            lines += [(f"{len(names):,} columns", f"{text}:"), *(("", line) for line in listed)]
    if len(lines) > 2 * _SHOWN:
        lines[2 * _SHOWN :] = [("…", "and more")]
    if source.names is None and prepare:
        lines.append(("constant", "added, always 1"))
    scaled = prepare and any(column.kind == "number" for column in source.columns.values())
    unscaled = ["Auto, RLS and Forward take any units, and get the numbers as they are."] * scaled
    width = min(30, max((len(name) for name, _ in lines), default=0))
    waiting = [f"rows at the end that await their label: {source.waiting:,}"] * bool(source.waiting)
    head = ", ".join([f"{title}: {size}", *settings])
    table = [f"{name:<{width}}  {text}" for name, text in lines]
    return "\n  ".join([head, *table, *unscaled, *waiting, *source.remarks])


def _target(source: Source, loss: object) -> str:
    try:
        y = surveyed(source)
        found = {} if y is None else survey(y, source.target or "", source.length is not None)
    except DataError as error:
        return f"target: {error}"
    classes, own = found.get("classes", ()), found.get("loss", "square")
    what = "numbers" if own == "square" else f"classes {_some([repr(c) for c in classes])}"
    schema = replace(Schema((), ()), **found)
    if loss is None and may_be_classes(schema, (source.length or 0) // source.epochs):
        return "target: classes or counts; say which with loss='softmax' or loss='square'"
    if y is not None and y.dtype == object and (y != source.labels()).any():
        what += _MERGED
    return f"target: {what}; {getattr(loss, 'name', loss) or own} loss"


def _treatment(column: Column, prepare: bool) -> str:
    if not prepare and column.kind not in ("empty", "dropped"):
        text = "as it is" if column.kind in ("number", "flag") else "left out, as prepare=False"
    elif column.kind == "category":
        text = f"an indicator for each of {_some(list(column.categories)) or 'its values'}"
        text += _MERGED * column.merged
    else:
        text = _TREATMENT[column.kind].replace(
            " and month", ", month and hour" if column.timed else " and month"
        )
    return text + (f"; {column.gaps:,} missing, filled from the past" if column.gaps else "")


def _some(words: list[str], most: int = 5) -> str:
    shown = [word if len(word) <= 30 else f"{word[:29]}…" for word in words[:most]]
    return ", ".join(shown) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
