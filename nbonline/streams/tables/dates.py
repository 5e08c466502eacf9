"""Dates and times as people write them."""

import polars as pl

_NUMERIC = [
    mark.join(order)
    for mark in "-/."
    for year in ("%Y", "%y")
    for order in (("%d", "%m", year), ("%m", "%d", year))
]
_NAMED = ["%d %B %Y", "%B %d, %Y", "%B %d %Y", "%d-%B-%Y", "%d-%B-%y", "%d %B %y", "%d%B%Y"]
_CLOCKS = ["%H:%M:%S%.f", "%H:%M", "%I:%M %p", "%I:%M:%S %p", "%H.%M.%S"]
_CLOCKS += ["%H:%M:%S%.f%#z", "%H:%M%#z"]
TIME = "time of day"
_STYLES = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", *_NUMERIC, *_NAMED, TIME]
_LIKELY = r"\d[-/.]\d+[-/.]\d|\d:\d\d|^\d{4}-\d\d$|[A-Za-z]{3}[- ]\d+,? ?\d|^\d\d[A-Za-z]{3}\d{4}"


def styles(words: pl.Series, given: str | None) -> list[str]:
    """The formats that might fit a column, judging by a few of its words."""
    sample = words.gather_every(max(1, len(words) // 20))
    if given and parse(sample, given).count():
        return [given]
    if not sample.str.contains(_LIKELY).any():
        return []
    return [style for style in _STYLES if parse(sample, style).count()]


def parse(words: pl.Series, style: str) -> pl.Series:
    """The words as times in UTC, or as they stand if they name no zone; null where one is not."""
    if style == TIME:
        words, formats = (
            "1970-01-01 " + words,
            [f"%Y-%m-%d {clock}" for clock in _CLOCKS if ":" in clock],
        )
    elif "%H" in style or "%I" in style:
        formats = [style]
    else:
        words = words.str.replace(r"(\d)(?:T|, )(\d+[:.]\d)", "$1 $2")
        words = words.str.replace(" (UTC|GMT)$", "")
        timed = words.str.contains(r"\s\d+[:.]\d").any() and "%d" in style
        formats = [style, *(f"{style} {clock}" for clock in _CLOCKS if timed)]
    found = pl.Series([None] * len(words), dtype=pl.Datetime("us"))
    for one in formats:
        if found.has_nulls():
            times = words.str.to_datetime(one, time_unit="us", strict=False, cache=False)
            found = found.fill_null(times.dt.replace_time_zone(None))
    # %Y would take the 11 of 1/1/11 for the year 11.
    return found.set(found.dt.year().fill_null(0) < 1000, None)
