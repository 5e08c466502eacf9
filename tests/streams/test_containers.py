"""Zips, compression and open files."""

import gzip
import io
import pickle
import sys
import zipfile

import polars as pl
import pytest

import nbonline as nb
from nbonline.streams import limits
from tests.streams.helpers import learned, prepared, shop

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FRAME = pl.DataFrame(shop())
CSV = FRAME.write_csv()
CLEAN = prepared(nb.Stream(FRAME, target="sales"))


def zipped(members):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


PACKED = {
    "plain": bytes,
    "zstd": zstd.compress,
    "zstd frames": lambda content: zstd.compress(content[:99]) + zstd.compress(content[99:]),
    "zip": lambda content: zipped({"shop": content}),
    "macOS zip": lambda content: zipped({"a/": "", "a/shop": content, "__MACOSX/a/._shop": "x"}),
    "gzip in a zip": lambda content: zipped({"shop.gz": gzip.compress(content)}),
}


@pytest.mark.parametrize("packing", PACKED)
@pytest.mark.parametrize("form", ["csv", "ndjson", "parquet", "excel"])
def test_any_format_in_any_packing(tmp_path, form, packing):
    getattr(FRAME, f"write_{form}")(saved := io.BytesIO())
    (path := tmp_path / "shop").write_bytes(content := PACKED[packing](saved.getvalue()))
    assert prepared(nb.read(path, "sales")) == CLEAN
    assert prepared(nb.read(io.BytesIO(content), "sales")) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a": CSV, "b": CSV}), "zip of 2 files"),
        (zipped({"a": CSV})[:-30], "cut off"),
        (zipped({"a": CSV})[:200] + b"x" + zipped({"a": CSV})[201:], "damaged"),
        (zstd.compress(CSV.encode())[:-30], "cut off"),
        (zstd.compress(CSV.encode())[:4] + bytes(range(99)), "damaged"),
        (b"BZh9" + bytes(99), "damaged"),
    ],
    ids=range(6),
)
def test_a_faulty_archive_gets_a_message(content, message):
    with pytest.raises(nb.DataError, match=message):
        nb.read(io.BytesIO(content), "sales")


@pytest.mark.parametrize("how", [{"mode": "rb"}, {"encoding": "mac_roman"}])
def test_an_open_file_on_disk_is_known_by_its_path_and_may_grow(tmp_path, how):
    (path := tmp_path / "shop").write_text(FRAME[:40].write_csv(), how.get("encoding", "utf-8"))
    with path.open(**how) as file:
        run = learned(stream := nb.read(file, "sales"))
        assert not file.closed
    path.write_text(CSV, how.get("encoding", "utf-8"))
    run.stream(stream)
    assert (run.t, stream.source.path, prepared(stream)) == (60, str(path), CLEAN)


def test_an_open_file_is_read_from_where_it_stands(tmp_path):
    (path := tmp_path / "shop").write_text("sales,a,b,c,d,e,f\n" + CSV, "utf-8")
    for mode, encoding in ("rb", None), ("r", "utf-8"):
        with path.open(mode, encoding=encoding) as file:
            next(file)
            assert prepared(nb.read(file, "sales")) == CLEAN


def test_files_that_other_libraries_open(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "shop").write_bytes(gzip.compress(CSV.encode()))
    with gzip.open(path, "rt", encoding="utf-8") as file:
        stream = nb.read(file, "sales")
    assert (prepared(stream), stream.source.path) == (CLEAN, str(path))
    with zipfile.ZipFile(io.BytesIO(zipped({"shop": CSV}))).open("shop") as file:
        stream = nb.read(file, "sales")
    assert (prepared(stream), stream.source.path) == (CLEAN, None)


def test_a_buffer_serves_after_it_is_closed(monkeypatch):
    monkeypatch.setattr(limits, "PIECE_BYTES", 500)
    monkeypatch.setattr(limits, "TABLE_BYTES", 100)
    with io.StringIO(CSV) as file:
        stream = nb.read(file, "sales")
        with pytest.raises(nb.DataError, match=r"seek\(0\)"):
            nb.read(file, "sales")
    assert stream.source.path is None
    assert prepared(stream) == prepared(pickle.loads(pickle.dumps(stream))) == CLEAN
    with pytest.raises(nb.DataError, match="closed"):
        nb.read(file, "sales")
    with pytest.raises(nb.DataError, match=r"encoding= to open\(\)"):
        nb.read(io.StringIO(CSV), "sales", encoding="cp1251")
