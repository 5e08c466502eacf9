"""Patterns and lists of files as one stream."""

import gzip
import io
import os
import pickle

import polars as pl
import pytest

import nbonline as nb
from nbonline.streams import limits
from tests.streams.helpers import dense, drain, learned, prepared, shop

FRAME = pl.DataFrame(shop())
CLEAN = prepared(nb.Stream(FRAME, target="sales"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, whose name would be a pattern if it did not exist."""
    (folder := tmp_path / "shop [1]").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def write(folder):
    def write(**files):
        for name, text in files.items():
            (folder / name).write_text(text)

    return write


def labels(stream):
    return prepared(stream)["(labels)"]


@pytest.mark.parametrize("form", ["csv", "parquet", "ndjson", "excel"])
def test_a_pattern_reads_as_the_whole_in_natural_order(folder, monkeypatch, form):
    for day, part in enumerate(FRAME.iter_slices(5), 1):
        part = part.select(part.columns[:: (-1) ** (day + 1)])
        getattr(part.rename({"temp": "TEMP"} if day == 3 else {}), f"write_{form}")(f"day{day}.x")
    stream = nb.read("day*", "sales")
    assert prepared(stream) == CLEAN
    assert stream.source.path == str(folder / "day*")
    assert repr(stream).startswith("day* (12 files): 60 rows")
    monkeypatch.setattr(limits, "TABLE_BYTES", 100)
    assert prepared(pickle.loads(pickle.dumps(nb.read("day*", "sales")))) == CLEAN


def test_a_list_keeps_its_order_and_each_file_its_layout(folder, write):
    write(b="Title\n\nx,y\n1,1.5\n", c="x,y\n", d=",y,x,\n0,3.5,1,\n")
    (folder / "a").write_bytes(gzip.compress("y\tx\n2.5\t1\n".encode("utf-16")))
    stream = nb.read(["b", folder / "a", "[cd]"], "y")
    assert labels(stream) == [1.5, 2.5, 3.5]
    assert stream.source.path == nb.read("b", "y").source.path == str(folder / "b")
    assert nb.read([io.StringIO("x,y\n1,2\n"), "b"], "y").source.path is None


def test_a_path_that_exists_is_no_pattern(write):
    write(**{"a[1]": "x,y\n1,1.5\n", "a1": "x,y\n1,2.5\n"})
    assert labels(nb.read("a[1]", "y")) == [1.5]


def test_a_pattern_is_expanded_afresh(folder, write):
    write(day9="x,y\n1,1.5\n2,2.5\n")
    run = learned(stream := nb.read("day*", "y"))
    write(day10="x,y\n3,3.5\n")
    os.chdir(folder.parent)
    run.stream(stream)
    assert run.t == 3 and labels(stream) == [1.5, 2.5, 3.5]
    for path in list(folder.iterdir()):
        path.unlink()
    assert labels(stream) == [1.5, 2.5, 3.5]


def test_a_file_may_leave_columns_empty(write):
    head = "at,day,open,town,y\n"
    write(a=head + "09:30,2026-01-01,true,Ely,a\n", b=head + ",,,,b\n", c=head + ",,,Ely,\n")
    write(whole=head + "09:30,2026-01-01,true,Ely,a\n,,,,b\n,,,Ely,\n")
    for seed in None, 1:
        assert prepared(nb.read("?", "y", shuffle=seed)) == prepared(
            nb.read("whole", "y", shuffle=seed)
        )


def test_words_that_come_once_a_file_are_categories(write):
    for day in range(3):
        rows = "".join(f"shop {k},order {day}-{k},{k}.5\n" for k in range(30))
        write(**{f"day{day}": "shop,order,y\n" + rows})
    columns = nb.read("day*", "y").source.columns
    assert (len(columns["shop"].categories), columns["order"].kind) == (30, "id")


def test_svmlight_and_arff(write):
    write(a="1 1:1\n", b="-1 0:2 2:3\n")
    X = [row for chunk in drain(nb.read("?")) for row in dense(chunk.X).tolist()]
    assert X == [[0, 1, 0], [2, 0, 3]]
    x, y = "@attribute x real\n", "@attribute y {1,2,NA}\n"
    write(a=f"@relation r\n{x}{y}@data\n5,1\n", b=f"@relation r\n{y}{x}@data\nNA,5\n")
    assert labels(nb.read("?", "y")) == ["1", "NA"]


@pytest.mark.parametrize("shuffle", [False, True])
def test_an_error_names_its_file_and_line(folder, write, shuffle):
    for year in "2025", "2026":
        (folder / year).mkdir()
    write(**{"2025/rows": "x,y\n1,1.5\n2,2\n", "2026/rows": "Title\n\nx,y\n1,1\noops,2\n"})
    with pytest.raises(nb.DataError, match=r"Line 5 of .*2026.rows: .*'oops'"):
        drain(nb.read("**/rows", "y", shuffle=shuffle))


@pytest.mark.parametrize("word", ["Total", ""])
def test_each_file_may_close_with_a_total(write, word):
    write(a=f"shop,y\na,1.5\nb,2\n{word},3.5\n", b=f"shop,y\na,4\nb,5\n{word},9\n")
    assert labels(nb.read("?", "y")) == [1.5, 2, 4, 5]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("x,y\n1,2\n", "z,y\n1,2\n", r"b has other columns than a: it lacks \['x'\] and adds \['z"),
        ("x,y\n1,2\n", "x,z,y\n1,2,3\n", r"b has other columns than a: it adds \['z'\]"),
        ("x,y\n1,2\n", "x,z\n1,2\n", "In b, target='y' names no column"),
        ("x,y\n1,2\n", '{"x": 1, "y": 2}', "b is in another format than a"),
        ('{"x": 1, "y": 2}', '{"z": 1, "y": 2}', "b has other columns than a"),
        ("x,y\n1,2\n", "", "b is empty"),
    ],
)
def test_a_file_that_does_not_belong_is_named(write, first, second, message):
    write(a=first, b=second)
    with pytest.raises(nb.DataError, match=message):
        nb.read("?", "y")


def test_what_is_no_file_gets_a_message(folder):
    with pytest.raises(FileNotFoundError, match=r"no file .*day\*"):
        nb.read("day*", "y")
    for given, message in ([], "empty"), (folder.glob("*"), r"sorted\(\)"), (FRAME, "Stream"):
        with pytest.raises(nb.DataError, match=message):
            nb.read(given, "y")
