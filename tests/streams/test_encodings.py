"""From bytes to text."""

import gzip
import io
import random
import subprocess
import sys

import chardet
import polars as pl
import pytest

import nbonline as nb
from nbonline.streams import limits

WESTERN = "Zürich Málaga Tromsø Größe año à é äöü ÅÄÖ Þór façade °C m² µg/m³ £5 ½ ± © «oui»"
WINDOWS = "€5 it’s “so” – … cœur Škoda ™"


def table(words):
    return "name,y\n" + "".join(f"{word},{k}.5\n" for k, word in enumerate(words))


def read(content, **options):
    return nb.read(io.BytesIO(content), "y", categories="name", **options)


def names(stream):
    return [word for rows in stream.source.blocks(0, stream.rows) for word in rows.x["name"]]


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "utf-8", "utf-8-sig", "utf-16"])
def test_an_accent_or_two_is_western(encoding):
    pool = WESTERN.split() + WINDOWS.split() * (encoding != "latin-1")
    pairs = [random.Random(seed).sample(pool, 2) for seed in range(20)]
    for words in [*([word] for word in pool), *pairs, pool]:
        assert names(read(table(words).encode(encoding))) == words


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Москва Казань Омск"),
        ("koi8-r", "Москва Казань Новосибирск Самара"),
        ("cp1253", "Αθήνα Θεσσαλονίκη Πάτρα Ηράκλειο"),
        ("cp932", "東京 大阪 名古屋 りんご みかん バナナ"),
        ("gb18030", "北京 上海 广州 深圳 成都 苹果 香蕉 价格"),
        ("cp949", "서울 부산 대구 인천 사과"),
    ],
)
def test_other_scripts_are_told_and_named(encoding, text):
    stream = read(table(words := text.split() * 20).encode(encoding))
    assert names(stream) == words
    assert f"text read as {encoding}; if it looks wrong, pass encoding=" in repr(stream)


@pytest.mark.parametrize(
    ("encoding", "text"), [("utf-8", "é ✓"), ("cp1252", "é €"), ("cp1251", "Москва Казань Омск")]
)
def test_one_guess_serves_a_file_whose_first_accent_comes_late(monkeypatch, encoding, text):
    calls, detect = [], chardet.detect
    monkeypatch.setattr(chardet, "detect", lambda *a, **k: calls.append(a) or detect(*a, **k))
    monkeypatch.setattr(limits, "PIECE_BYTES", 2**14)
    monkeypatch.setattr(limits, "TABLE_BYTES", 100)
    words = ["plain"] * 8000 + text.split() * 3000
    stream = read(gzip.compress(table(words).encode(encoding)))
    assert names(stream) == words and f"text read as {encoding}" in repr(stream)
    assert len(calls) == (encoding != "utf-8")


@pytest.mark.parametrize(
    "encoding", ["cp1250", "iso8859_2", "utf-16-le", "utf-16-be", "utf-32", "utf-8"]
)
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_given_encoding_is_used(monkeypatch, encoding, mark):
    monkeypatch.setattr(limits, "PIECE_BYTES", 20)
    words = ["Łódź", "Plzeň", "Győr"] * 4
    stream = read((mark + table(words)).encode(encoding, "ignore"), encoding=encoding)
    assert names(stream) == words and repr(stream).endswith(f"text read as {encoding}")


def test_an_encoding_that_cannot_be_right_is_refused():
    content = table(["a", "b", "é", "c"]).encode("cp1252")
    with pytest.raises(nb.DataError, match=r"Line 4 .* not utf-8.*encoding="):
        read(content, encoding="utf-8")
    for name in "utf-16", "utf-32":
        with pytest.raises(nb.DataError, match=rf"not {name}.*encoding="):
            read(content, encoding=name)
    for name in "klingon", "base64", "", 1252:
        with pytest.raises(nb.DataError, match=f"encoding={name!r} names no text encoding"):
            read(content, encoding=name)
    with pytest.raises(nb.DataError, match="encoding='utf-16-le'"):
        read(table(["a"]).encode("utf-16-le"))


def test_a_file_that_changes_its_encoding_is_refused_at_that_line():
    content = table(["é"] * 10_000).encode() + "é,1\n".encode("cp1252")
    with pytest.raises(nb.DataError, match=r"Line 10002 .* not utf-8.*encoding="):
        read(content)


@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_excel])
def test_only_text_has_an_encoding(write):
    write(pl.DataFrame({"name": ["a"], "y": [1.5]}), saved := io.BytesIO())
    with pytest.raises(nb.DataError, match=r"not text\. Leave out encoding="):
        read(saved.getvalue(), encoding="utf-8")


def test_utf8_does_not_wait_for_the_detector_to_load():
    code = "import io, sys, nbonline as nb; nb.read(io.BytesIO(b'x,y\\n\\xc3\\xa9,1.5'), 'y')\n"
    subprocess.run([sys.executable, "-c", code + "assert 'chardet' not in sys.modules"], check=True)
