"""The lines of a text file or spreadsheet that are not data: blanks, titles, headers and totals."""

import numpy as np
import polars as pl

from nbonline.streams.rows import Rows, Values, gaps
from nbonline.streams.tables.sheet import Sheet

_TOTALS = ["total", "totals", "total:", "grand total", "sum"]
_FIGURES = ["average", "avg", "mean", "median", "min", "max", "count"]
_PROSE = r"^[^;|\t\n]*(\p{L}{3}|```)[^;|\t\n]*$"  # and not a row with the wrong separator


def filled(sheet: Sheet) -> Values:
    """How many cells of each row hold something."""
    count = np.zeros(len(sheet.places), np.int32)
    for series in sheet.columns.values():
        if series.dtype == pl.String:
            count += (series.str.strip_chars().fill_null("") != "").to_numpy()
        else:
            count += series.is_not_null().to_numpy() if series.has_nulls() else 1
    return count


def data_rows(sheet: Sheet) -> Values:
    """The rows that are neither blank, nor the header again, nor a closing total."""
    cells = filled(sheet)
    data, header = cells > 0, np.zeros(len(sheet.places), np.int32)
    for name, series in sheet.columns.items():
        if series.dtype == pl.String and data.any():
            words = series.str.strip_chars().str.to_lowercase().fill_null("")
            header += (words == name.lower()).to_numpy()
            totals = np.flatnonzero(words.is_in(_TOTALS).to_numpy())
            if len(totals) == 1 and totals[0] > 1:
                # Only other such figures may follow a total, or a footer of one cell a line.
                figures = words.is_in(_TOTALS + _FIGURES).to_numpy() & (
                    np.arange(len(data)) >= totals[0]
                )
                if (figures | (cells <= 1))[totals[0] :].all():
                    data &= ~figures
    return data & (2 * header <= len(sheet.columns))


def notes(sheet: Sheet, data: Values, rows: Rows) -> Values:
    """The rows that are a line of words, such as a title, rather than an example."""
    first = next(iter(sheet.columns.values()))
    if first.dtype != pl.String or len(sheet.columns) <= 2:
        return np.zeros(len(rows), bool)
    alone = ((filled(sheet) == 1) & first.fill_null("").str.contains(_PROSE).to_numpy())[data]
    misfit = np.zeros(len(rows), bool) if rows.faults is None else ~gaps(rows.faults)
    if rows.y is not None and rows.y.dtype == object and alone.any():
        misfit |= ~gaps(rows.y)
    return alone & misfit  # type: ignore[no-any-return]


def ends_in_sum(rows: Rows) -> bool:
    """Whether the last row has a blank cell, and for its label the sum of all those above."""
    if rows.y is None or rows.y.dtype.kind not in "if" or len(rows) < 4:
        return False
    if not any(
        gaps(values[-1:])[0] for values in (*rows.x.values(), rows.index) if values is not None
    ):
        return False
    above, last = np.nan_to_num(rows.y[:-1]), rows.y[-1]
    return bool(abs(last) > np.abs(above).max() and np.isclose(above.sum(), last, 1e-9, 0))
