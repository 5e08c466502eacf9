"""Spreadsheet cells that fit no type."""

import io
from datetime import date, timedelta

import pytest
import xlsxwriter

import nbonline as nb
from nbonline.streams.files.excel import open_table
from nbonline.streams.files.file import File
from nbonline.streams.sources.base import Options
from tests.streams.helpers import drain, prepared

ODD = {
    "#NAME?": [1, "#NAME?", 3],
    "only errors": ["#NAME?"] * 3,
    "dates and durations": [date(2026, 1, 1), timedelta(hours=30), date(2026, 1, 2)],
    "numbers and durations": [timedelta(hours=30), 2.5, "soon"],
}


def book(odd, left=0):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, left, ["x", "Odd", "order", "y"])
        for row, cell in enumerate(odd, 1):
            sheet.write_row(row, left, [["NA", 1 / 3, 1e-12][row - 1], None, 10 * row, row / 2])
            style = {date: "yyyy-mm-dd", timedelta: "[h]:mm"}.get(type(cell), "General")
            if str(cell).startswith("#"):
                sheet.write_formula(row, left + 1, "=oops()", None, cell)
            else:
                sheet.write(row, left + 1, cell, workbook.add_format({"num_format": style}))
    return io.BytesIO(saved.getvalue())


@pytest.mark.parametrize("left", [0, 2])
@pytest.mark.parametrize("name", ODD)
def test_a_dropped_column_cannot_fail_the_read(name, left):
    with pytest.raises(nb.DataError, match=r"Column 'Odd' of sheet 'Sheet1'.*drop='Odd'"):
        nb.read(book(ODD[name], left), "y")
    stream = nb.read(book(ODD[name], left), "y", drop=["odd", "order"])
    assert prepared(stream) == prepared(nb.read(book([1, 2, 3]), "y", drop=["odd", "order"]))
    assert [x for chunk in drain(stream) for x in chunk.raw.ravel()][1:] == pytest.approx(
        [1 / 3, 1e-12], 1e-14, 0
    )


def test_dropped_columns_are_passed_on():
    file = File(book(ODD["#NAME?"]).getvalue(), "book")
    (sheet,) = open_table(file, Options("y", drop=("odd", "order"))).sheets()
    assert sheet.columns["Odd"].to_list() == ["1", None, "3"]
    assert sheet.columns["order"].cast(int).to_list() == [10, 20, 30]
