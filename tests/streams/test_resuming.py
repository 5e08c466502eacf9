"""Tables that come again, changed as people change them."""

import warnings

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nbonline as nb
from nbonline.streams import Feed, ledger
from tests.streams.helpers import drain, learned, shop
from tests.streams.test_cursors import new_rows

TABLE = pl.DataFrame(shop(120))
SALES = TABLE["sales"].to_list()
pytestmark = pytest.mark.filterwarnings("error")


def stream(table, **options):
    return nb.Stream(table, target="sales", **options)


def with_cells(table, column, rows, value):
    return table.with_columns(table[column].clone().scatter(rows, value))


@pytest.mark.parametrize("index", [None, "day", ["day", "city"]])
def test_a_label_that_comes_late_is_learned_once(index):
    feed, gappy = Feed(), with_cells(TABLE, "sales", 38, None)
    assert len(new_rows(feed, stream(gappy[:40], index=index))) == 39
    assert new_rows(feed, stream(gappy[:41], index=index)) == SALES[40:41]
    feed = Feed.restore(feed.dump())
    assert new_rows(feed, stream(TABLE[:42], index=index)) == [SALES[38], SALES[41]]
    assert new_rows(feed, stream(TABLE[:43], index=index)) == SALES[42:43]


@pytest.mark.parametrize("index", [None, "day"])
def test_a_skipped_row_stays_skipped_until_it_is_mended(index):
    bad, run = with_cells(TABLE, "temp", 20, np.inf), nb.Run({"gd": nb.GD()})
    with pytest.raises(nb.DataError, match="Row 21"):
        run.stream(stream(bad[:40], index=index))
    run.skip()
    run.stream(stream(bad[:50], index=index))
    assert run.t == 49
    run.stream(stream(TABLE[:50], index=index))
    assert run.t == 50


@pytest.mark.parametrize("index", ["day", ["day", "city"]])
@pytest.mark.parametrize(("first", "rows"), [(0, [39, 40, 41]), (30, [41]), (0, list(range(42)))])
def test_corrections_are_not_learned_again_where_days_repeat(index, first, rows):
    days = np.repeat(TABLE["day"][:40], 3)
    table, feed = TABLE.with_columns(day=days, city=np.tile([*"abc"], 40)), Feed()
    new_rows(feed, stream(table[:42], index=index))
    with pytest.warns(UserWarning, match="changed"):
        corrected = with_cells(table, "temp", rows, 99.0)[first:45]
        assert new_rows(feed, stream(corrected, index=index)) == SALES[42:45]


def test_a_file_saved_with_fewer_digits_is_still_the_same_file(tmp_path):
    path, feed = tmp_path / "shop.csv", Feed()
    TABLE[:40].write_csv(path)
    new_rows(feed, nb.read(path, "sales"))
    TABLE[:41].with_columns(pl.col("temp").round() + 0.5).write_csv(path)
    with pytest.warns(UserWarning, match="every row"):
        assert new_rows(feed, nb.read(path, "sales")) == SALES[40:41]
    TABLE[41:90].write_csv(path)
    assert new_rows(feed, nb.read(path, "sales")) == SALES[41:90]


@pytest.mark.parametrize("unchanged", [[0], [7], [0, 1, 2], [5, 39], list(range(0, 40, 4))])
def test_so_is_one_in_which_a_few_rows_keep_their_digits(tmp_path, unchanged):
    path, feed = tmp_path / "shop.csv", Feed()
    TABLE[:40].write_csv(path)
    new_rows(feed, nb.read(path, "sales"))
    nudge = np.where(np.isin(np.arange(45), unchanged), 0.0, 1e-4)
    TABLE[:45].with_columns(pl.col("temp") + nudge).write_csv(path)
    with pytest.warns(UserWarning, match="changed"):
        assert new_rows(feed, nb.read(path, "sales")) == SALES[40:45]


def test_an_overlapping_table_with_a_correction_adds_only_its_new_row():
    feed = Feed()
    new_rows(feed, stream(TABLE[:40]))
    with pytest.warns(UserWarning, match="row 20 "):
        assert new_rows(feed, stream(with_cells(TABLE, "temp", 20, 99.0)[1:41])) == SALES[40:41]


@pytest.mark.parametrize("window", [999, 30])
@pytest.mark.parametrize("how", ["newest first", "shuffled"])
def test_a_file_need_not_grow_at_its_end(tmp_path, how, window):
    path, feed, seen = tmp_path / "shop.csv", Feed(), []
    for n in range(30, 90, 4):
        table = TABLE[:n].tail(window if how == "newest first" else n)
        (table.reverse() if how == "newest first" else table).write_csv(path)
        feed = Feed.restore(feed.dump())
        seen += new_rows(feed, nb.read(path, "sales", shuffle=how == "shuffled"))
        assert sorted(seen) == sorted(SALES[:n])


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.sets(st.integers(0, 119), max_size=5), min_size=2, max_size=4))
def test_rows_that_arrive_late_are_each_learned_once(absent):
    feed, seen, pending = Feed(), [], set().union(*absent)
    for day, arriving in enumerate([set(), *absent]):
        pending -= arriving
        rows = [row for row in range(80 + 10 * day) if row not in pending]
        seen += new_rows(feed, stream(TABLE[rows]))
        assert sorted(seen) == sorted(SALES[row] for row in rows)


def test_rows_put_in_are_not_lost_when_a_pass_stops_short():
    feed = Feed()
    new_rows(feed, stream(pl.concat([TABLE[:10], TABLE[13:40]])))
    feed.attach(stream(TABLE[:42]))
    feed.take(1)
    assert new_rows(feed, stream(TABLE[:42])) == SALES[11:13] + SALES[40:42]


@pytest.mark.parametrize("options", [{}, {"index": "day"}, {"shuffle": 1}])
def test_a_grown_table_gives_each_new_row_once_an_epoch(options):
    feed = Feed()
    new_rows(feed, stream(TABLE[:40], epochs=2, **options))
    again = new_rows(feed, stream(TABLE[:42], epochs=2, **options))
    assert sorted(again) == sorted(2 * SALES[40:42])


@pytest.mark.parametrize("values", [3, 30, 300, 3000])
def test_rows_that_repeat_by_chance_are_all_learned(values):
    random, feed = np.random.default_rng(values), Feed()
    with warnings.catch_warnings(action="error"):
        for _ in range(20):
            table = {"x": random.integers(values, size=200), "sales": random.integers(2, size=200)}
            assert len(new_rows(feed, stream(table))) == 200


def test_an_index_cannot_be_brought_in_midway():
    run = learned(stream(TABLE[:40]))
    with pytest.raises(nb.DataError, match="began without index="):
        run.stream(stream(TABLE[:40], index="day"))
    assert run.t == 40


def test_a_column_taken_for_an_id_joins_once_it_repeats():
    table = TABLE.with_columns(city=np.tile([f"shop {i}" for i in range(30)], 4))
    feed = Feed()
    for rows, joined in (30, False), (35, False), (120, True):
        feed.attach(stream(table[:rows]))
        assert ("city=shop 7" in drain(feed)[-1].schema.features) == joined


def row(i):
    return i, i * 37 % 101


def mornings(path, files):
    """The rows learned by each morning, and on how many mornings a change was reported."""
    feed, learned_by, reports = Feed(), [0], 0
    for rows in files:
        path.write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in rows))
        with warnings.catch_warnings(record=True, action="always") as said:
            learned_by.append(learned_by[-1] + len(new_rows(feed, nb.read(path, "y"))))
        feed, reports = Feed.restore(feed.dump()), reports + len(said)
    return learned_by[1:], reports


def provisional(rows, count):
    return [*map(row, rows[:-count]), *((i, -1) for i in rows[-count:])]


ROUTINES = {
    "newest first from three rows": (
        [[*map(row, range(n))][::-1] for n in range(3, 25)],
        range(3, 25),
        0,
    ),
    "a window whose last rows are revised": (
        [provisional(range(d, d + 30), 3) for d in range(0, 60, 3)],
        range(30, 90, 3),
        19,
    ),
    "newest first, with the top row revised": (
        [provisional(range(n), 1)[::-1] for n in range(30, 45)],
        range(30, 45),
        14,
    ),
    "a late label in a short window": (
        [[(i, "") if (i, d) == (4, 0) else row(i) for i in range(d, d + 7)] for d in range(3)],
        [6, 8, 9],
        0,
    ),
    "batches whose labels take turns": (
        [[(i, "ab"[i % 2]) for i in range(d, d + 30)] for d in (0, 30, 60)],
        [30, 60, 90],
        0,
    ),
}


@pytest.mark.parametrize(("files", "rows", "reports"), ROUTINES.values(), ids=ROUTINES)
def test_a_daily_file_with_no_index(tmp_path, files, rows, reports):
    assert mornings(tmp_path / "daily.csv", files) == (list(rows), reports)


@pytest.mark.parametrize("first", [0, 80])
def test_a_full_ledger_still_finds_new_rows_that_come_first(monkeypatch, first):
    monkeypatch.setattr(ledger, "LEDGER", 64)
    feed = Feed()
    new_rows(feed, stream(TABLE[:100], index="day"))
    assert new_rows(feed, stream(TABLE[first:110].reverse(), index="day")) == SALES[109:99:-1]


def test_a_short_file_may_share_rows_with_earlier_days_by_chance(tmp_path):
    days = [[1, 2, 3, 4], [5, 6, 7, 8], [9, 3, 10, 6]]
    assert mornings(tmp_path / "daily.csv", [map(row, day) for day in days]) == ([4, 8, 12], 0)
