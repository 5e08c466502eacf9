"""The lines of a text file or spreadsheet that are not data: blanks, titles, headers and totals."""

import numpy as np
import polars as pl

from nbonline.streams.rows import Rows, Values, gaps
from nbonline.streams.tables.sheet import Sheet

_TOTALS = ["total", "totals", "total:", "grand total", "sum", "total général", "total general"]
_TOTALS += ["summe", "gesamt", "gesamtergebnis", "totale", "totaal", "suma", "soma", "summa"]
_MEANS = ["average", "avg", "mean"]
_FIGURES = ["median", "min", "max", "count"]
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
            data &= ~_closing(words, cells)
    return data & (2 * header <= len(sheet.columns))


def _closing(words: pl.Series, cells: Values) -> Values:
    """The rows that a column names as totals or averages, where only a footer follows them."""
    figures = words.is_in(_TOTALS + _MEANS + _FIGURES).to_numpy()
    first = int(figures.argmax())
    if first < 2 or not (figures | (cells <= 1))[first:].all():
        return np.zeros(len(words), bool)
    # Among grades, which repeat, "average" is one more.
    mean = words.is_in(_MEANS).any() and 2 * words[:first].n_unique() > first
    return np.asarray(figures & bool(mean or words.is_in(_TOTALS).sum() == 1))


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


class Sum:
    """Knows a total that has no name by its label, which is the sum of all those above."""

    def __init__(self) -> None:
        self._total = self._largest = 0.0

    def closes(self, rows: Rows) -> bool:
        """Whether the last of these rows, which follow those given before, is such a total."""
        if rows.y is None or rows.y.dtype.kind not in "if" or not len(rows):
            return False
        first_sheet, sizes = not self._largest, np.abs(labels := np.nan_to_num(rows.y))
        above, largest = self._total + labels[:-1].sum(), sizes[:-1].max(initial=self._largest)
        self._total, self._largest = above + labels[-1], max(largest, sizes[-1])
        if not (sizes[-1] > largest and np.isclose(above, labels[-1], 1e-9, 0)):
            return False
        columns = [*rows.x.values(), *([] if rows.index is None else [rows.index])]
        filled_in = [values for values in columns if not gaps(values[-1:])[0]]
        return len(filled_in) < len(columns) and all(
            values.dtype.kind == "f"
            and (not first_sheet or np.isclose(np.nansum(values[:-1]), values[-1]))
            for values in filled_in
        )
