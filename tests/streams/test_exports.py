"""What banks, loggers and databases export, and what a large file shows only late."""

from datetime import datetime, timedelta

import pytest

import nbonline as nb
from nbonline.streams import limits
from tests.streams.helpers import prepared

AMOUNTS = [-1000.5 - t for t in range(29)] + [5.0]


@pytest.fixture
def written(tmp_path):
    def write(header, *columns, **options):
        rows = [header, *(";".join(map(str, row)) for row in zip(*columns, strict=True))]
        (path := tmp_path / "export.csv").write_bytes("\n".join(rows).encode())
        return nb.read(path, "y", **options)

    return write


def german(amount):
    return f"{amount:,.2f}".translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    "spell",
    [
        lambda a: f"(${-a:.2f})" if a < 0 else f"${a:.2f}",
        lambda a: f"({german(-a)} €)" if a < 0 else f"{german(a)} €",
        lambda a: f"CHF {a:,.2f}".replace(",", "’"),
        lambda a: f"EUR {german(a)}",
        lambda a: f"{'-' * (a < 0)}R$ {german(abs(a))}",
        lambda a: f"₹{a:.2f}",
        lambda a: f"{'-' if a < 0 else '+'} {german(abs(a))} €",
        lambda a: german(abs(a)) + ("-" if a < 0 else "+"),
    ],
)
def test_amounts(written, spell):
    assert prepared(written("x;y", range(30), map(spell, AMOUNTS)))["(labels)"] == AMOUNTS


def test_amounts_that_cannot_be_read_are_neither_classes_nor_ids(written):
    entries = [f"{t}.50 {'CR' if t % 2 else 'DR'}" for t in range(30)]
    with pytest.raises(nb.DataError, match=r"looks like amounts, such as '0\.50 DR'"):
        written("x;y", range(30), entries)
    assert "looks like an ID" in repr(written("x;y", [f"INV {t}" for t in range(30)], AMOUNTS))


@pytest.mark.parametrize(
    "style",
    ["%d%b%Y %H:%M:%S", "%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%dT%H:%MZ", "%m/%d/%Y, %I:%M:%S %p"],
)
def test_timestamps(written, style):
    times = [datetime(2025, 1, 1, 7) + t * timedelta(hours=23) for t in range(30)]
    spelled = written("t;y", (time.strftime(style) for time in times), AMOUNTS)
    assert prepared(spelled) == prepared(written("t;y", times, AMOUNTS))


def test_a_year_of_two_digits_that_may_come_first(written):
    days = [datetime(2026, 3, day) for day in range(1, 31)]
    expected, first = prepared(written("t;y", days, AMOUNTS)), [f"{d:%y/%m/%d}" for d in days]
    with pytest.raises(nb.DataError, match="dates='%y/%m/%d'"):
        written("t;y", first, AMOUNTS)
    assert prepared(written("t;y", first, AMOUNTS, dates="%y/%m/%d")) == expected
    assert prepared(written("t;y", (f"{d:%d/%m/%y}" for d in days), AMOUNTS)) == expected


@pytest.mark.parametrize("total", ["Summe", "Gesamtergebnis", "Total général"])
def test_totals_in_other_languages(written, total):
    assert written("shop;y", [*"abab", total], [1, 2, 4, 3, 10]).rows == 4


def test_a_decimal_mark_that_comes_late(written, monkeypatch):
    monkeypatch.setattr(limits, "PIECE_BYTES", 100)
    whole = [*range(99)]
    assert prepared(written("x;y", range(100), [*whole, "2,5"]))["(labels)"] == [*whole, 2.5]
    with pytest.raises(nb.DataError, match="decimal="):
        written("x;y", range(100), [*whole, "2,375"])


@pytest.mark.parametrize("last", ["fault", "2.5"])
def test_none_is_an_answer_or_a_gap_as_later_rows_show(written, monkeypatch, last):
    columns = ["none"] * 99 + [last], ["none"] * 90 + [last] * 10
    whole = prepared(written("x;y", *columns))
    assert len(whole["(labels)"]) == (100 if last == "fault" else 10)
    monkeypatch.setattr(limits, "PIECE_BYTES", 100)
    assert prepared(written("x;y", *columns)) == whole


def test_dicts_to_predict_on_are_read_as_the_file_was(written):
    run, days = nb.Run({"gd": nb.GD()}), ["13.01.2025", "14.01.2025", "15.01.2025"]
    run.stream(written("d;x;shop;y", days, ["1,5", "2,5", "3,5"], "aba", [3, 5, 7]))
    expected = run["gd"].predict({"d": [datetime(2025, 3, 2)], "x": [1.5], "shop": ["a"]})
    for x in "1,5", 1.5:
        row = {"d": "02.03.2025", "x": x, "shop": "a"}
        assert run["gd"].predict(row) == run["gd"].predict([row]) == expected
    assert run["gd"].predict(row | {"d": "2025-03-02"}) == expected
