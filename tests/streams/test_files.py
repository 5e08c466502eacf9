import bz2
import gzip
import pickle
import re
from collections import Counter

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from sklearn.datasets import dump_svmlight_file

import nbonline as nb
from nbonline.streams import limits
from tests.streams.helpers import dense, drain, fed, learned, prepared, problem, shop

FRAME = pl.DataFrame(shop())
CSV = FRAME.write_csv()
HEADER, *LINES = CSV.splitlines()
CLEAN = prepared(nb.Stream(FRAME, target="sales"))


@pytest.fixture
def read(tmp_path):
    def read(content, target="sales", **options):
        path = tmp_path / "shop [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return nb.read(path, target, **options)

    return read


def lines(*parts):
    return "\n".join(parts) + "\n"


def dated(style):
    return FRAME.with_columns(pl.col("day").str.to_date().dt.strftime(style)).write_csv()


def visits(spell):
    return FRAME.with_columns(pl.Series("visits", map(spell, FRAME["visits"])))


SAVED = {
    "plain": CSV,
    "tabs": CSV.replace(",", "\t"),
    "bars": CSV.replace(",", "|"),
    "decimal commas": FRAME.write_csv(separator=";", decimal_comma=True),
    "thousands commas": visits("{:,}".format).write_csv(),
    "thousands points": visits(lambda v: f"{v:,}".replace(",", ".")).write_csv(
        separator=";", decimal_comma=True
    ),
    "currency": visits("${:,}.00".format).write_csv(),
    "units": visits("{} people".format).write_csv(),
    "minus signs": CSV.replace(",-", ",−"),
    "accountants": re.sub(r",-([\d.]+)", r",(\1)", CSV),
    "bom": CSV.encode("utf-8-sig"),
    "windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "latin-1": CSV.encode("latin-1"),
    "utf-16": CSV.replace(",", "\t").encode("utf-16"),
    "old mac": CSV.replace("\n", "\r"),
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "titles": lines("Shop sales, by day", "Column,sales", "", HEADER, *LINES),
    "blank rows": lines(HEADER, *LINES[:9], "", ",,,,,", "  ", *LINES[9:], "", ""),
    "header again": lines(HEADER, *LINES[:9], "Part two,,,,,", HEADER, *LINES[9:]),
    "total and footer": lines(HEADER, *LINES, "Total,,1,2,,3"),
    "footer": lines(HEADER, *LINES, "Source: the till"),
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing separators below": lines(HEADER, *(f"{line},," for line in LINES)),
    "padding": CSV.replace(",", " , "),
    "quotes": FRAME.write_csv(quote_style="always").replace(",", ", "),
    "pandas index": lines(f",{HEADER}", *(f"{k},{line}" for k, line in enumerate(LINES))),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%-m/%-d/%y"),
    "month names": dated("%d %b %Y"),
    "day numbers": FRAME.with_columns(day=45292 + pl.int_range(60))
    .rename({"day": "date"})
    .write_csv(),
    "json lines": FRAME.write_ndjson(),
    "json": FRAME.write_json(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, name):
    got = prepared(read(SAVED[name]))
    assert {key.replace("date=", "day="): values for key, values in got.items()} == CLEAN


def test_parquet_and_excel(tmp_path):
    FRAME.write_parquet(tmp_path / "shop")
    assert prepared(nb.read(tmp_path / "shop", "sales")) == CLEAN
    with xlsxwriter.Workbook(tmp_path / "shop.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "About the data")
        sheet = book.add_worksheet("Data")
        sheet.write("B2", "Title")
        FRAME.write_excel(book, sheet, position="B4")
    assert prepared(nb.read(tmp_path / "shop.xlsx", "sales")) == CLEAN
    with xlsxwriter.Workbook(tmp_path / "shop.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate(
            [["x", "y"], [1 / 3, 1.5], [1e-12, 2.5], ["oops", 1], [3, 4]], 2
        ):
            sheet.write_row(row, 1, cells)
    feed = fed(nb.read(tmp_path / "shop.xlsx", "y"))
    np.testing.assert_allclose(feed.take(9).raw.ravel(), [1 / 3, 1e-12], rtol=1e-14)
    with pytest.raises(nb.DataError, match=r"Row 6 of sheet 'Sheet1'.*'oops'"):
        feed.take(9)


def test_arff(read):
    text = "% hi\n@RELATION r\n@attribute 'a b' {1,2}\n@attribute c real\n"
    text += "@attribute y {'x, z',n}\n@data\n"
    got = prepared(read(text + "1,?,'x, z'\n% aside\n2,3,n\n", "y"))
    assert (got["a b=1"], got["a b=2"], got["(labels)"]) == ([1, 0], [0, 1], ["x, z", "n"])
    with pytest.raises(nb.DataError, match=r"Line 9 .*'c'"):
        drain(read(text + "1,1,n\n1,1,n\n1,one,n\n", "y"))


def test_svmlight_files_may_differ_in_width_and_first_index(read):
    feed = fed(read("1 0:1 2:3\n", None))
    feed.take(1)
    feed.attach(read("# note\n-1 1:5 4:2\n", None))
    assert dense(feed.take(1).X).tolist() == [[0, 5, 0, 0, 2]]
    assert dense(feed.encode(read("1 1:7\n", None)).X).tolist() == [[0, 7, 0, 0, 0]]
    with pytest.raises(nb.DataError, match="Line 3 "):
        read("1 1:1\n1 2:1\n1 2:x\n1 1:1\n", None)


@pytest.mark.parametrize("width", [2, 100])
@pytest.mark.parametrize("namespace", ["", "\t|f"])
def test_svmlight_with_tabs(read, width, namespace):
    pairs = "".join(f"\t{k}:{k}.25" for k in range(1, width + 1))
    (chunk,) = drain(read(f"1{namespace}{pairs}\n-1{namespace}\t2:5\n", None))
    assert dense(chunk.X).tolist() == [[*np.arange(width) + 1.25], [0, 5, *[0] * (width - 2)]]


@pytest.mark.parametrize(
    "spelling", ["", "NA", "n/a", "NaN", "null", "?", "-", "#N/A", "-200", "gone"]
)
def test_spellings_of_missing(read, spelling):
    stream = read(f"x,sales\n1,1\n{spelling},2\n5,{spelling}\n3,4.5\n", missing=[-200, "gone"])
    feed = fed(stream)
    assert np.vstack([c.raw for c in drain(feed)]).ravel().tolist() == [1, 1, 3]
    assert feed.notes() == ["1 row had no label and was skipped"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,sales\n1,1\nabout 2,2\n3,3\n", "Line 3 .*'x' holds numbers.*'about 2'"),
        ("x,sales\n1,1\n2,2\n3,lots\n", "Line 4 .*'sales' holds numbers"),
        ('c,x,sales\n"a\nb",1,1\na,2,2\n\na,oops,3\n', "Line 6 "),
        ("sales,x,z\n1,1,1\n2,2\n3,3,3\n", "Line 3 .*2 cells but the header has 3"),
        ("x,z,sales\n1,1,1\nabc;2;2\n3,3,3\n", "Line 3 .*1 cells"),
        ("x,sales\n1,1\n2,2,5\n", "Line 3 .*3 cells"),
        ('c,x,sales\na,1,1\n"b,2,2\nc,3,3\n', "Line 3 .*quote"),
        ("x,sales\n1,1\ninf,2\n", "Line 3 .*'x' is inf"),
        ("x;sales\n1.234;1\n5.678;2\n", "'1.234'.*decimal="),
        ('x,sales\n"1,234",1\n"5,678",2\n', "'1,234'.*decimal="),
        ("d,sales\n01/02/2024,1\n03/02/2024,2\n", "'01/02/2024'.*dates='%d/%m/%Y'"),
        ("d,sales\n2024-01-01,1\n2024-02-31,2\n2024-01-03,2\n", "Line 3 .*holds dates"),
        ("x,y\n1,2\n", "names no column.*'x', 'y'"),
        ("sales,sales\n1,2\n", "Two columns"),
        ("1,2\n3,4\n", "no header.*features="),
        ("x,sales\n1,\n", "No row has a label"),
        ("x,sales\n", "no rows"),
        ("", "empty"),
        ('{"x": 1, "sales": 1}\n{"x": 2,\n', "Line 2 .*JSON"),
        (gzip.compress(CSV.encode())[:-30], "cut off"),
        (b"PAR1 and no more", "cut off"),
        (b"PK\x03\x04 and no more", "workbook"),
        (bytes(500), "not a table"),
    ],
)
def test_a_faulty_or_ambiguous_file_gets_a_message(read, content, message):
    with pytest.raises(nb.DataError, match=message):
        drain(read(content))


def test_the_remedies_that_messages_name_work(read):
    def first(content, **options):
        return drain(read(content, **options))[0]

    assert first("x;sales\n1.234;1\n", decimal=",").raw[0, 0] == 1234
    assert first("x;sales\n1.234;1\n", decimal=".").raw[0, 0] == 1.234
    assert first("d,sales\n01/02/2024,1\n", dates="%d/%m/%Y", index="d").index[0] == np.datetime64(
        "2024-02-01"
    )
    assert first("1,2\n3,4\n", features=["x", "sales"]).y.tolist() == [2, 4]
    assert "x=5+" in first("x,sales\n1,1\n2,2\n5+,3\n", categories="x").schema.features


def test_a_mended_file_continues_from_the_bad_row(read):
    run = nb.Run({"gd": nb.GD()})
    with pytest.raises(nb.DataError, match="Line 32 "):
        run.stream(read(lines(HEADER, *LINES[:30], LINES[30] + "x", *LINES[31:])))
    assert run.t == 30
    run.stream(read(CSV))
    np.testing.assert_array_equal(run["gd"].weights, learned(read(CSV))["gd"].weights)


@pytest.mark.parametrize(
    "name", ["plain", "gzip", "utf-16", "header again", "json lines", "parquet", "svmlight"]
)
def test_a_file_too_large_to_hold_streams_in_batches(tmp_path, monkeypatch, name):
    path = tmp_path / "large"
    if name == "parquet":
        FRAME.write_parquet(path)
    elif name == "svmlight":
        X, y = problem()
        dump_svmlight_file(np.tril(X, -30) + np.eye(100, 4), y, str(path), zero_based=False)
    else:
        path.write_bytes(SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name])
    whole, shuffled = (prepared(nb.read(path, "sales", shuffle=s, epochs=2)) for s in (False, 1))
    monkeypatch.setattr(limits, "PIECE_BYTES", 60 if name == "parquet" else 500)
    assert prepared(nb.read(path, "sales", shuffle=1, epochs=2)) == shuffled
    monkeypatch.setattr(limits, "TABLE_BYTES", 100)
    stream = nb.read(path, "sales", epochs=2)
    assert prepared(drain(stream, [7])) == whole
    assert prepared(pickle.loads(pickle.dumps(stream))) == whole
    with pytest.raises(nb.DataError, match="shuffle= needs the whole"):
        nb.read(path, "sales", shuffle=True)


def test_line_numbers_carry_across_batches(read, monkeypatch):
    monkeypatch.setattr(limits, "PIECE_BYTES", 500)
    with pytest.raises(nb.DataError, match="Line 53 "):
        drain(read(lines("Title", HEADER, *LINES[:50], LINES[50] + "x", *LINES[51:])))


@pytest.mark.parametrize(
    ("file", "target", "rows", "classes"),
    [
        ("untidy/air_quality_semicolon.csv", "C6H6(GT)", 9357, None),
        ("untidy/seoul_bike.csv", "Rented Bike Count", 8760, None),
        ("untidy/penguins_raw.csv", "Species", 344, [152, 124, 68]),
        ("untidy/autompg.arff", "class", 398, None),
        ("untidy/heart_scale", None, 270, [150, 120]),
        ("a9a.t.gz", None, 16281, [12435, 3846]),
        ("rcv1_small.vw", None, 1000, None),
    ],
)
def test_public_files(data, file, target, rows, classes):
    stream = nb.read(data / file, target)
    run = learned(stream)
    assert run.t == rows and np.isfinite(run["gd"].loss)
    if classes:
        assert sorted(Counter(prepared(stream)["(labels)"]).values(), reverse=True) == classes


def test_the_forest_fires_need_one_message(data):
    path, run = data / "untidy/algerian_forest_fires.csv", nb.Run({"gd": nb.GD()})
    with pytest.raises(nb.DataError, match=r"Line 171 .*'DC'.*missing='14.6 9'"):
        run.stream(nb.read(path, "Classes"))
    mended = nb.read(path, "Classes", missing="14.6 9")
    run.stream(mended)
    assert run.t == 244
    assert Counter(prepared(mended)["(labels)"]) == {"fire": 138, "not fire": 106}
