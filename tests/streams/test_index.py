"""With an index, a row is known by it, exactly."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbonline as nb
from nbonline.streams import Feed
from nbonline.streams.hashing import hash_text, index_keys
from nbonline.streams.seen import format_1
from tests.streams.helpers import learned, new_rows, with_cells
from tests.streams.test_new_rows import SALES, TABLE, stream

pytestmark = pytest.mark.filterwarnings("error", "ignore:The data is at its end")


@given(st.lists(st.lists(st.integers(0, 119), min_size=1, max_size=40, unique=True), max_size=5))
def test_each_row_is_learned_once_in_whatever_order_it_comes(batches):
    feed, met = Feed(), set()
    for rows in batches:
        new = [SALES[row] for row in rows if row not in met]
        assert new_rows(feed, stream(TABLE[rows], index="day")) == new
        feed, met = Feed.restore(feed.dump()), met | set(rows)


def test_no_row_is_forgotten_past_a_million():
    n, random = 2**20 + 9000, np.random.default_rng(0)
    X, y, ids = random.normal(size=(n, 1)), random.normal(size=n), np.arange(n)
    parts = ids[5000:], random.permutation(ids[5000:]), ids
    assert learned(*(nb.Stream(X[at], y[at], index=at) for at in parts)).t == n


def test_rows_put_in_are_not_lost_when_a_pass_stops_short():
    feed = Feed()
    new_rows(feed, stream(pl.concat([TABLE[:10], TABLE[13:40]]), index="day"))
    feed.attach(stream(TABLE[:42], index="day"))
    feed.take(1)
    assert new_rows(feed, stream(TABLE[:42], index="day")) == SALES[11:13] + SALES[40:42]


def test_ids_are_the_same_as_numbers_and_as_text():
    ids = [5, 2**53 + 1, 2**53 + 2, 2**63 + 7]
    as_text = index_keys(np.array([*map(str, ids), "05", "A"]), format_1=False)
    assert as_text[:4].tolist() == index_keys(np.array(ids, np.uint64), False).tolist()
    assert len(set(as_text.tolist())) == 6


@pytest.mark.parametrize("first", [2**60, 2**63 + 1, 10**25])
def test_long_ids_in_a_file_keep_their_last_digit(tmp_path, first):
    for name, ids in ("a", range(4)), ("b", range(2, 7)):
        lines = (f"{first + k},{k},{k}.5\n" for k in ids)
        (tmp_path / name).write_text("id,x,y\n" + "".join(lines))
    assert learned(*(nb.read(tmp_path / name, "y", index="id") for name in "ab")).t == 7


SHOPS = TABLE.with_columns(day=np.repeat(TABLE["day"][:40], 3), city=np.tile([*"abc"], 40))


def test_rows_may_share_an_index_while_that_leaves_no_doubt():
    feed = Feed()
    for start, stop, first in [(0, 20, 0), (0, 30, 20), (30, 60, 30), (27, 70, 60)]:
        assert new_rows(feed, stream(SHOPS[start:stop], index="day")) == SALES[first:stop]


@pytest.mark.parametrize("later", [SHOPS[41:50], with_cells(SHOPS, "temp", 39, 99.0)[:50]])
def test_a_shared_index_cannot_tell_a_new_row_from_a_correction(later):
    run = learned(stream(SHOPS[:41], index="day"))
    with pytest.raises(nb.DataError, match=r"several rows share this 'day'.*new=True.*index=\["):
        run.stream(stream(later, index="day"))
    run.stream(stream(SHOPS[41:50], index="day", new=True))
    assert run.t == 50


@pytest.mark.parametrize(("first", "rows"), [(0, [39, 40, 41]), (30, [41]), (0, list(range(42)))])
def test_corrections_are_not_learned_again(first, rows):
    feed, index = Feed(), ["day", "city"]
    new_rows(feed, stream(SHOPS[:42], index=index))
    with pytest.warns(UserWarning, match="changed"):
        corrected = with_cells(SHOPS, "temp", rows, 99.0)[first:45]
        assert new_rows(feed, stream(corrected, index=index)) == SALES[42:45]


@pytest.mark.parametrize("kept", [True, False])
def test_format_1_recovers_the_index_that_it_forgot_from_the_kept_rows(monkeypatch, kept):
    monkeypatch.setattr(format_1, "LEDGER", 4)
    ids = np.array([f"row {k}" for k in range(10)])
    keys = index_keys(np.array([hash_text(word) for word in ids], float), format_1=False)
    cursors = {"counts": np.empty((0, 3), np.int64), "paths": [], "recent": []}
    feed = {"ledger": {"keys": keys[6:], "hashes": keys[6:]}, "cursors": cursors}
    history = {"t": 10, "chunks": [{"arrays": {"index": ids}}] * kept}
    seen = format_1.migrated(feed, history, indexed=True)
    assert seen["overflowed"] != kept
    assert seen["log"]["index"].tolist() == keys[0 if kept else 6 :].tolist()


def test_exports_that_overlap_within_one_stream_are_learned_once():
    joined = pl.concat([TABLE[:60], TABLE[30:90], TABLE[60:]])
    run = learned(stream(joined, index="day"), stream(joined, index="day"))
    assert run.to_frame("predictions")["sales"].to_list() == SALES
    assert "60 rows were passed over" in repr(learned(stream(joined, index="day")).summary())


def test_but_equal_rows_of_one_day_are_two():
    sales = {"day": [1, 1, 1, 2, 2, 2], "x": [1, 1, 2, 1, 2, 2], "sales": [3.5, 3.5, 1, 2, 5, 5]}
    assert learned(stream(sales, index="day")).t == 6


def test_long_ids_keep_their_digits_in_an_index_of_several_columns():
    table = TABLE.with_columns(id=2**60 + np.arange(120), city=pl.lit("a"))
    assert learned(*(stream(table[k : k + 2], index=["id", "city"]) for k in range(20))).t == 21


@pytest.mark.parametrize("rows", [TABLE[:50], TABLE[50:100]])
def test_data_said_to_be_new_goes_on_after_a_load(tmp_path, rows):
    again = stream(rows, index=np.arange(50), new=True)
    run = learned(stream(TABLE[:50], index=np.arange(50)))
    for _ in range(2):
        run.stream(again, rows=10)
        run.save(tmp_path / "run.nbo")
        run = nb.load(tmp_path / "run.nbo")
    run.stream(again)
    assert run.t == 100
