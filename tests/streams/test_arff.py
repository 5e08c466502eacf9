"""ARFF by its own rules."""

import io
import pickle

import numpy as np
import pytest

import nbonline as nb
from nbonline.streams import limits
from tests.streams.helpers import drain, fed, learned, prepared


def arff(attributes, *rows, **options):
    lines = ["@relation r", *(f"@attribute {one}" for one in attributes), "@data", *rows]
    return nb.read(io.StringIO("\n".join(lines)), "y", **options)


def cells(stream):
    """The features before they are prepared, and the labels."""
    rows = stream.source.rows(0, stream.rows)
    return {name: values.tolist() for name, values in rows.x.items()} | {"y": rows.y.tolist()}


def test_quotes_escapes_and_comments():
    rows = [r"'it\'s, here',1 % a comment, isn't it", r'"said \"hi\"", 2', "50%,3"]
    rows += [r"'a\tb \\ 5% c',4", "'{0 1}',5", "tabs\t6"]
    assert cells(arff(["t string", "y numeric"], *rows)) == {
        "t": ["it's, here", 'said "hi"', "50%", "a\tb \\ 5% c", "{0 1}", "tabs"],
        "y": [1, 2, 3, 4, 5, 6],
    }


def test_a_bare_question_mark_is_the_only_gap():
    stream = arff(["t string", "y {null,NA,'?'}"], "NA,null", "?,NA", "'?','?'", "ok,?")
    assert cells(stream) == {"t": ["NA", None, "?"], "y": ["null", "NA", "?"]}
    assert stream.source.waiting == 1


def test_no_row_is_taken_for_a_header_or_a_total():
    stream = arff(["t string", "y {y,n}"], "a,n", "t,y", "b,n", "Total,n")
    assert cells(stream)["t"] == ["a", "t", "b", "Total"]


def test_what_a_sparse_row_leaves_out_is_zero_or_the_first_value():
    declared = ["a numeric", "b {1,0}", "y {no,yes}"]
    sparse = arff(declared, "{0 1.5, 2 yes}", "{1 0}", "{}", "{0 ?,2 'yes'}", "7,0,no")
    dense = arff(declared, "1.5,1,yes", "0,0,no", "0,1,no", "?,1,yes", "7,0,no")
    assert prepared(sparse) == prepared(dense)
    assert cells(sparse)["b"] == ["1", "0", "1", "1", "0"]


def test_declarations_as_weka_takes_them():
    declared = ["\t'a\\'s x'\tREAL % cm", "b{ 'p q' , r }", '"c d" integer [0,9]', "y NUMERIC"]
    declared[-1] += "\n@inputs b\n@outputs y"
    found = cells(arff(declared, "007,'p q',1.5,1", "1e3,r,2,2.5"))
    assert found == {"a's x": [7, 1000], "b": ["p q", "r"], "c d": [1.5, 2], "y": [1, 2.5]}


def test_nominal_numbers_are_classes_and_numeric_ones_are_not():
    rows = [f"{t},{t % 3 * 100}" for t in range(30)]
    assert "classes '0', '100', '200'" in repr(arff(["x real", "y {0,100,200}"], *rows))
    assert "target: numbers" in repr(arff(["x real", "y real"], *rows))


@pytest.mark.parametrize(
    ("pattern", "cell", "moment"),
    [
        ("", "2026-02-01T13:05:09", "2026-02-01T13:05:09"),
        ("dd/MM/yyyy", "01/02/2026", "2026-02-01"),
        ("'MM/dd/yy'", "01/02/26", "2026-01-02"),
        ("yyyyMMdd", "20260201", "2026-02-01"),
        ('"yyyy-MM-dd HH:mm:ss.SSS"', '"2026-02-01 13:05:09.250"', "2026-02-01T13:05:09.25"),
        ("\"yyyy-MM-dd'T'HH:mmXXX\"", "2026-02-01T13:05+05:30", "2026-02-01T07:35"),
        (r"'yyyy-MM-dd\'T\'HH'", "2026-02-01T13", "2026-02-01T13"),
        ('"EEE, d MMMM yyyy h:mm a"', "'Sun, 1 February 2026 1:05 PM'", "2026-02-01T13:05"),
        ("HH:mm", "13:05", "1970-01-01T13:05"),
    ],
)
def test_dates_follow_their_declared_pattern(pattern, cell, moment):
    stream = arff([f"d date {pattern}", "y real"], f"{cell},1.5", "?,2.5")
    assert cells(stream)["d"] == [np.datetime64(moment, "us").item(), None]


def test_rows_to_predict_have_the_declared_pattern_too():
    rows = [f"{day:02}/02/2026,{day / 2}" for day in range(1, 12)]
    track = learned(arff(["d date dd/MM/yyyy", "y real"], *rows))["gd"]
    assert track.predict([{"d": "01/02/2026"}]) == track.predict([{"d": "2026-02-01"}])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2026,maybe", "'maybe' is not among"),
        ("NA,2026,a", "'x' holds numbers.*'NA'"),
        ("1,soon,a", "'d' holds dates.*'soon'"),
        ("1,a", "3 attributes"),
        ("{5 1}", "3 attributes"),
        ("1,2026,'a", "quotes"),
        (r"1,2026,'\q'", "escapes"),
        ("1,2026,a,{2}", "weight"),
    ],
)
def test_a_bad_row_is_named_and_can_be_skipped(row, message):
    feed = fed(arff(["x real", "d date yyyy", "y {a,b}"], "1,2026,a", "% aside", row, "2,2026,b"))
    assert len(feed.take(9)) == 1
    with pytest.raises(nb.DataError, match=f"Line 8 .*{message}"):
        feed.take(9)
    feed.skip()
    assert prepared(drain(feed))["(labels)"] == ["b"]


@pytest.mark.parametrize(
    "declared",
    ["bag relational", "x", "x {}", r"x {'\q',b}", "x date ww", "x {" + "a," * 50 + "b c}"],
)
def test_a_bad_declaration_is_named(declared):
    with pytest.raises(nb.DataError, match="Line 3 "):
        arff(["y real", declared], "1,1")


def test_the_remedies_for_a_stray_word_work():
    table = ["x real", "y real"], "1,1.5", "NA,2", "3,4"
    np.testing.assert_array_equal(cells(arff(*table, missing="NA"))["x"], [1, np.nan, 3])
    assert cells(arff(*table, categories="x"))["x"] == ["1", "NA", "3"]
    assert prepared(arff(*table, drop="x"))["(labels)"] == [1.5, 2, 4]


def test_a_large_file_streams_in_batches(monkeypatch):
    table = ["x real", "c {a,b}", "y real"], *(f"{t},{'ab'[t % 2]},{t / 4}" for t in range(50))
    whole = prepared(arff(*table))
    monkeypatch.setattr(limits, "PIECE_BYTES", 40)
    monkeypatch.setattr(limits, "TABLE_BYTES", 40)
    assert prepared(pickle.loads(pickle.dumps(arff(*table)))) == whole
    with pytest.raises(nb.DataError, match="Line 56 "):
        drain(arff(*table, "x,a,1"))
