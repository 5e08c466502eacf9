"""Totals, letter case and units, as people type them."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nbonline as nb
from nbonline.streams import limits
from nbonline.streams.files import text
from nbonline.streams.files.file import File
from tests.streams.helpers import drain, fed, learned, prepared


def test_a_total_is_passed_over_when_a_footer_follows_it(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("shop,price,sold\na,1,30\nb,2,20\na,3,10\nTotal,6,60\n\nGenerated 2026-01-01\n")
    assert prepared(nb.read(path, "sold"))["(labels)"] == [30, 20, 10]


def test_a_sheet_can_be_chosen(tmp_path):
    from xlsxwriter import Workbook

    with Workbook(path := tmp_path / "sales.xlsx") as book:
        for month, sold in ("Jan", [3, 4, 5]), ("Feb", [6, 7, 8]):
            pl.DataFrame({"price": [1, 2, 3], "sold": sold}).write_excel(book, month)
    assert prepared(nb.read(path, "sold", sheet="feb"))["(labels)"] == [6, 7, 8]
    with pytest.raises(nb.DataError, match=r"no sheet 'Mar'.*Jan"):
        nb.read(path, "sold", sheet="Mar")


def test_a_sheet_is_refused_where_there_are_none(tmp_path):
    table = pl.DataFrame({"price": [1, 2, 3], "sold": [3, 4, 5]})
    table.write_csv(path := tmp_path / "sales.csv")
    with pytest.raises(nb.DataError, match=r"sales\.csv is not a workbook"):
        nb.read(path, "sold", sheet="Feb")
    with pytest.raises(nb.DataError, match="sheet= is for a workbook"):
        nb.Stream(table, target="sold", sheet="Feb")


@pytest.mark.parametrize(
    "closing",
    [",,60", ",6,60", "Total,6,60\nAverage,2,20", "Average,2,20\nTotal,6,60", "Mean,2,20"],
)
def test_closing_figures_are_passed_over(tmp_path, closing):
    (path := tmp_path / "sales.csv").write_text(
        f"shop,price,sold\na,1,30\nb,2,20\na,3,10\n{closing}\n"
    )
    assert prepared(nb.read(path, "sold"))["(labels)"] == [30, 20, 10]


@pytest.mark.parametrize("answers", [("yes", "no"), ("y", "n")])
def test_letter_case_changes_no_label_or_category(tmp_path, answers):
    def written(name, rows, spell):
        lines = [f"{['north', 'south'][t % 3 > 0]},{t},{answers[t % 2]}" for t in rows]
        (tmp_path / name).write_text(
            "\n".join(["shop,x,won", *lines[:2], *map(spell, lines[2:4]), *lines[4:]])
        )
        return nb.read(tmp_path / name, "won")

    clean, typed = (
        learned(written("a.csv", range(12), spell), written("b.csv", range(12, 20), spell))["gd"]
        for spell in (str, str.upper)
    )
    assert (typed.features, typed.classes) == (clean.features, clean.classes)
    assert typed.predictions.tolist() == clean.predictions.tolist()


@pytest.mark.parametrize(
    ("labels", "declared"),
    [([*"aAmM"], ()), (["AA", "Aa", "aa"], ()), (["mW", "MW"], ()), (["Polish", "polish"], "y")],
)
def test_letter_case_that_has_a_meaning_is_kept(labels, declared):
    table = {"x": range(4 * len(labels)), "y": labels * 4}
    assert prepared(nb.Stream(table, target="y", categories=declared))["(labels)"] == table["y"]


def test_the_repr_says_where_letter_case_was_ignored():
    data = nb.Stream({"town": ["Ely", "ely", "Rye"], "y": ["yes", "no", "No"]}, target="y")
    assert repr(data).count("in any letter case") == 2


def test_how_a_generator_is_cut_merges_no_other_labels():
    rows = [({"x": float(i)}, label) for i, label in enumerate([*"YNyU"] * 3)]
    for size in 1, 12:
        assert prepared(drain(fed(nb.Stream(iter(rows))), [size]))["(labels)"] == [*"YNYU"] * 3


def test_a_sum_is_known_at_the_end_of_a_long_file(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PIECE_BYTES", 100)
    rows = "".join(f"{t},{t % 7}\n" for t in range(70))
    (path := tmp_path / "sales.csv").write_text(f"price,sold\n{rows},210\n")
    assert nb.read(path, "sold").rows == 70


@pytest.mark.parametrize(
    "rows",
    [
        "1,2,0\n2,3,1\n3,1,1\n4,,2",
        "good,1,5\ngood,2,6\ngood,2,7\naverage,1,3",
        "Ann,1,5\nBo,2,6\nCy,3,7\nMax,1,3",
    ],
)
def test_a_last_row_that_only_looks_like_a_total_is_data(tmp_path, rows):
    (path := tmp_path / "sales.csv").write_text(f"a,b,y\n{rows}\n")
    assert nb.read(path, "y").rows == 4


def test_ordinals_are_categories():
    table = {"class": ["4th", "5th", "6th", "3rd"] * 10, "y": range(40)}
    assert "class=3rd" in prepared(nb.Stream(table, target="y"))


def test_one_other_unit_is_an_error_at_its_line(tmp_path):
    cells = [f"{t}.5 {'lb' if t == 30 else 'kg'},{t}" for t in range(40)]
    (path := tmp_path / "sales.csv").write_text("\n".join(["mass,sold", *cells]))
    with pytest.raises(nb.DataError, match=r"Line 32.*30.5 lb"):
        prepared(nb.read(path, "sold"))


def test_versions_are_not_times_and_an_arff_comment_is_not_a_label(tmp_path):
    head = "@relation r\n@attribute v string\n@attribute y {yes,no}\n@data\n"
    (path := tmp_path / "r.arff").write_text(head + "2.0.1,yes % checked\n1.3.0,no\n2.0.1,no\n")
    found = prepared(nb.read(path, "y"))
    assert (found["v=2.0.1"], found["(labels)"]) == ([1, 0, 1], ["yes", "no", "no"])


@settings(max_examples=200)
@given(st.text("0123456789.,\n−€°½²é—✓中", min_size=1))
def test_utf8_is_never_taken_for_windows_text(tmp_path_factory, written):
    (path := tmp_path_factory.getbasetemp() / "symbols.csv").write_bytes(written.encode())
    assert text.head(File(path, path.name)) == written


def test_numbers_with_typographic_minus_signs_and_days_as_serial_numbers(tmp_path):
    sold = [(-1) ** t * t / 4 for t in range(30)]
    rows = "".join(f"{46000 + t},{y}\n" for t, y in enumerate(sold)).replace("-", "−")
    (path := tmp_path / "sales.csv").write_bytes(f"day,sold\n{rows}".encode())
    found = prepared(nb.read(path, "sold"))
    assert found["(labels)"] == sold and "day=Mon" in found


@pytest.mark.parametrize("slip", ["yes.", "ｙｅｓ"])
def test_a_full_stop_or_wide_letters_make_no_new_class_or_category(slip):
    def table(first):
        return {"asked": [first, "no", "yes", "yes"], "bought": ["yes", "no", first, "yes"]}

    slipped, clean = (nb.Stream(table(word), target="bought") for word in (slip, "yes"))
    assert prepared(slipped) == prepared(clean)
