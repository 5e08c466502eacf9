"""Which rows are new to a run that has no index."""

import subprocess
import sys
import warnings
from contextlib import suppress
from datetime import time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import nbonline as nb
from nbonline.streams import Feed, limits
from tests.streams.helpers import drain, fed, learned, new_rows, problem, shop, with_cells

X, Y = problem(300)
TABLE = pl.DataFrame(shop(120))
SALES = TABLE["sales"].to_list()
pytestmark = pytest.mark.filterwarnings("error", "ignore:The data is at its end")


def stream(table, **options):
    return nb.Stream(table, target="sales", **options)


@pytest.fixture
def saved(tmp_path):
    def save(table, name="shop.csv", target="sales", **options):
        pl.DataFrame(table).write_csv(tmp_path / name)
        return nb.read(tmp_path / name, target, **options)

    return save


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("restored", [False, True])
@pytest.mark.parametrize(
    ("past", "given", "new"),
    [
        ([(0, 100)], (0, 100), (0, 0)),
        ([(0, 100)], (0, 150), (100, 150)),
        ([(0, 100)], (100, 150), (100, 150)),
        ([(0, 100)], (50, 150), (100, 150)),
        ([(0, 100)], (98, 150), (100, 150)),
        ([(0, 100)], (99, 150), (99, 150)),
        ([(0, 100)], (20, 60), (0, 0)),
        ([(0, 100), (100, 200)], (0, 300), (200, 300)),
        ([(0, 50), (200, 300)], (0, 100), (50, 100)),
        ([(0, 50), (200, 250), (0, 60), (200, 260), (0, 70)], (0, 80), (70, 80)),
        ([(0, 100), (50, 150)], (0, 200), (150, 200)),
        ([(0, 100), (20, 60)], (0, 200), (100, 200)),
        ([(t, t + 10) for t in range(0, 200, 10)], (0, 10), (0, 0)),
        ([(t, t + 3) for t in range(0, 300, 3)], (0, 300), (0, 0)),
        ([(t, t + 1) for t in range(30)], (0, 40), (30, 40)),
    ],
)
def test_only_new_rows_are_learned(past, given, new, restored, form):
    feed = Feed()
    for part in past:
        new_rows(feed, nb.Stream(form(X[slice(*part)]), Y[slice(*part)]))
    feed = Feed.restore(feed.dump()) if restored else feed
    found = new_rows(feed, nb.Stream(form(X[slice(*given)]), Y[slice(*given)]))
    assert found == Y[slice(*new)].tolist()


def test_data_that_parts_ways_with_earlier_data_leaves_both_known():
    branch, feed = np.r_[:50, 200:250], Feed()
    new_rows(feed, nb.Stream(X[:100], Y[:100]))
    assert new_rows(feed, nb.Stream(X[branch], Y[branch])) == Y[200:250].tolist()
    for rows in np.arange(100), branch:
        assert not new_rows(feed, nb.Stream(X[rows], Y[rows]))


def test_the_summary_counts_what_was_passed_over_but_not_going_on():
    data = nb.Stream(X[:100], Y[:100])
    run = nb.Run({"gd": nb.GD()})
    for again in data, data, nb.Stream(X[:100], Y[:100]):
        run.stream(again, rows=40)
    assert run.t == 100 and "passed over" not in repr(run.summary())
    run.stream(nb.Stream(X[70:130], Y[70:130]))
    assert "30 rows were passed over, as the run had met them before" in run.summary().notes


def days(slots, clock, count=60):
    """A clock, and a busy spell that is much the same each day."""
    random, hour = np.random.default_rng(0), np.arange(slots) * 24 / slots
    for day in range(count):
        start, stop = (7, 19) if day < 1 else (7 + day % 2, random.integers(18, 21))
        yield np.c_[clock(hour), np.full(slots, day % 7 < 5)], (start <= hour) & (hour < stop)


CLOCKS = {
    "hour": (24, lambda hour: hour),
    "half hour": (48, lambda hour: 2 * hour),
    "hour and minute": (96, lambda hour: np.c_[hour // 1, hour % 1 * 60]),
    "minute": (1440, lambda hour: (60 * hour).round()),
    "share of the day": (24, lambda hour: hour / 24),
    "indicators": (24, lambda hour: np.eye(24)),
    "sine": (48, lambda hour: np.c_[np.sin(hour * np.pi / 12), np.cos(hour * np.pi / 12)]),
}


@pytest.mark.parametrize(("slots", "clock"), CLOCKS.values(), ids=CLOCKS)
def test_a_day_of_coarse_rows_like_other_days_is_new(slots, clock):
    assert learned(*(nb.Stream(*day) for day in days(slots, clock))).t == 60 * slots


def test_so_is_a_second_day_just_like_the_first():
    day = {"hour": range(24), "sky": ["dry", "wet"] * 12, "busy": np.arange(24) > 6}
    assert learned(*(nb.Stream(day, target="busy") for _ in range(3))).t == 72


@pytest.mark.parametrize("values", [3, 30, 300, 3000])
@pytest.mark.parametrize("size", [1, 3, 200])
def test_rows_that_repeat_by_chance_are_all_learned(values, size):
    random, feed = np.random.default_rng(values), Feed()
    for _ in range(40):
        table = {"x": random.integers(values, size=size), "sales": random.integers(2, size=size)}
        assert len(new_rows(feed, stream(table))) == size


def test_a_long_stretch_of_coarse_rows_is_no_chance():
    bits = np.random.default_rng(0).integers(2, size=(900, 4))
    run = learned(*(nb.Stream(bits[a:b, :3], bits[a:b, 3]) for a, b in [(0, 500), (300, 900)]))
    assert run.t == 900


@pytest.mark.parametrize("drop", [(), "day"])
@pytest.mark.parametrize("a_day", [1, 3])
def test_six_rows_with_dates_are_no_chance(saved, drop, a_day):
    dates = np.datetime64("2026-01-01") + np.arange(36) // a_day
    table = pl.DataFrame({"day": dates, "shop": np.arange(36) % 3, "sales": np.arange(36) % 2})
    weeks = (saved(table[i : i + 7], f"week{i}.csv", drop=drop) for i in range(30))
    assert learned(*weeks).t == 36


@pytest.mark.parametrize("order", [int, "A{}".format, lambda k: 2**60 + k])
def test_a_dropped_column_tells_rows_apart(saved, order):
    def day(k):
        return {"order": [order(200 * k + i) for i in range(200)], "x": X[:200, 0], "y": Y[:200]}

    files = [saved(day(k), f"day{k}.csv", "y", drop="order") for k in range(5)]
    assert learned(*files).t == 1000
    assert learned(*files, nb.Stream(day(4), target="y", drop="order")).t == 1000


def test_row_numbers_do_not(tmp_path):
    frame = pd.DataFrame(shop())
    for k in 0, 10:
        frame[k : k + 30].reset_index(drop=True).to_csv(tmp_path / f"{k}.csv")
    assert learned(*(nb.read(tmp_path / f"{k}.csv", "sales") for k in (0, 10))).t == 40


@pytest.mark.parametrize("same_stream", [False, True])
def test_a_refilled_array_is_new_data(same_stream):
    x, y, run = np.ones((50, 4)), np.ones(50) / 2, nb.Run({"gd": nb.GD()})
    data = nb.Stream(x, y)
    for start in range(0, 300, 50):
        x[:], y[:] = X[start : start + 50], Y[start : start + 50]
        run.stream(data if same_stream else nb.Stream(x, y))
    run.stream(nb.Stream(X, Y))
    np.testing.assert_array_equal(run["gd"].weights, learned(nb.Stream(X, Y))["gd"].weights)


def test_so_is_a_refilled_frame():
    frame, run = pd.DataFrame(np.zeros((50, 2)), columns=["x", "y"]), nb.Run({"gd": nb.GD()})
    for start in range(0, 300, 50):
        frame.loc[:, :] = np.c_[X[:, 0], Y][start : start + 50]
        run.stream(nb.Stream(frame, target="y"))
    assert run.to_frame("predictions")["y"].to_list() == Y.tolist()


def test_the_same_stream_or_dataset_goes_on_however_plain_its_rows(tmp_path):
    one, other = (nb.Stream([[0], [1], [1]], y) for y in ([0, 1, 1], [1, 0, 0]))
    run = nb.Run({"gd": nb.GD()})
    for data in one, other, one, other, one:
        run.stream(data, rows=2)
        run.save(tmp_path / "run.nbo")
        run = nb.load(tmp_path / "run.nbo")
    assert run.t == 6
    assert learned(nb.datasets.xor(), nb.datasets.xor(), nb.datasets.xor(epochs=3)).t == 12


def test_new_says_that_all_rows_are():
    data = nb.Stream(X, Y, new=True)
    run = learned(nb.Stream(X, Y), data, data)
    assert run.t == 600
    run.stream(data, new=True)
    assert run.t == 900
    with pytest.raises(ValueError, match=r"stream\(data, new=True\)"):
        run.stream(new=True)


@pytest.mark.parametrize("options", [{}, {"index": "day"}, {"shuffle": 1}])
def test_a_grown_table_gives_each_new_row_once_an_epoch(options):
    feed = Feed()
    new_rows(feed, stream(TABLE[:40], epochs=2, **options))
    again = new_rows(feed, stream(TABLE[:42], epochs=2, **options))
    assert sorted(again) == sorted(2 * SALES[40:42])
    assert sorted(new_rows(feed, stream(TABLE[:42], epochs=3, **options))) == sorted(SALES[:42])


@pytest.mark.parametrize("options", [{}, {"index": np.arange(9)}])
@pytest.mark.parametrize("stop", [1, 8, 9, 13, 26])
def test_shuffled_epochs_of_plain_rows_go_on_after_a_load(options, stop):
    def data():
        return nb.Stream(np.arange(9)[:, None] % 2, np.arange(9), shuffle=3, epochs=3, **options)

    feed, first = fed(data()), []
    while len(first) < stop:
        first += feed.take(stop - len(first)).y.tolist()
    assert first + new_rows(Feed.restore(feed.dump()), data()) == new_rows(Feed(), data())


def test_a_copy_of_a_feed_goes_its_own_way():
    feed = fed(nb.Stream(shop(), target="sales"))
    feed.take(5)
    mark = feed.copy()
    ahead = feed.take(20)
    assert feed.can_return_to(mark) and (mark.remaining, feed.remaining) == (55, 35)
    np.testing.assert_array_equal(mark.take(20).X, ahead.X)


def test_fifty_rows_then_fifty_in_a_new_process_equal_a_hundred(tmp_path):
    path, saved = tmp_path / "shop.csv", tmp_path / "run.nbo"
    pl.DataFrame(shop(100)).write_csv(path)
    run = nb.Run({"gd": nb.GD()})
    run.stream(nb.read(path, "sales"), rows=50)
    run.save(saved)
    code = "import sys, nbonline as nb; _, path, saved = sys.argv; run = nb.load(saved)\n"
    code += "run.stream(nb.read(path, 'sales'), rows=50); run.save(saved)"
    subprocess.run([sys.executable, "-c", code, path, saved], check=True)
    parts, whole = nb.load(saved)["gd"], learned(nb.read(path, "sales"))["gd"]
    np.testing.assert_array_equal(parts.predictions, whole.predictions)
    np.testing.assert_array_equal(parts.weights, whole.weights)


@pytest.mark.parametrize("index", [None, "day"])
@pytest.mark.parametrize("window", [99, 4, 2])
def test_a_file_grown_by_a_row_a_day_equals_reading_it_once(tmp_path, saved, index, window):
    kept, table, forecasts = tmp_path / "run.nbo", TABLE[:11], []
    nb.Run({"gd": nb.GD()}).save(kept)
    for day in range(1, 11):
        tomorrow, run = table[day].with_columns(sales=None), nb.load(kept)
        with warnings.catch_warnings(action="ignore"):  # of a city that is yet to come
            run.stream(saved(pl.concat([table[:day].tail(window), tomorrow]), index=index))
            forecasts += run.forecast()["gd"].to_list()
        assert run.t == day
        run.save(kept)
    once = learned(saved(table, index=index))["gd"].predictions
    np.testing.assert_allclose(run["gd"].predictions, once[:10], rtol=1e-12)
    np.testing.assert_allclose(forecasts, once[1:], rtol=1e-12)


def test_two_files_may_grow_in_turn(saved):
    feed, seen = Feed(), []
    for day in range(1, 20):
        for name, first in ("a.csv", 0), ("b.csv", 60):
            seen += new_rows(feed, saved(TABLE[first : first + day], name))
    assert sorted(seen) == sorted(SALES[:19] + SALES[60:79])


@pytest.mark.parametrize("index", [None, "day", ["day", "city"]])
@pytest.mark.parametrize("row", [0, 38])
def test_a_label_that_comes_late_is_learned_once(index, row):
    feed, gappy = Feed(), with_cells(TABLE, "sales", row, None)
    assert len(new_rows(feed, stream(gappy[:40], index=index))) == 39
    assert new_rows(feed, stream(gappy[:41], index=index)) == SALES[40:41]
    feed = Feed.restore(feed.dump())
    assert new_rows(feed, stream(TABLE[:42], index=index)) == [SALES[row], SALES[41]]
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


@pytest.mark.parametrize(
    ("index", "column", "row", "place"),
    [
        (None, "temp", 10, "line 12 of"),
        ("day", "temp", 10, r"line 12 of shop.csv \(day 2024-01-11\)"),
        (None, "sales", 0, "line 2 of"),
        (None, "sales", 49, "line 51 of"),
    ],
)
def test_a_changed_past_row_is_reported_once_and_not_learned_again(
    saved, index, column, row, place
):
    feed, changed = Feed(), with_cells(TABLE, column, row, 1.0)
    new_rows(feed, saved(TABLE[:50], index=index))
    with pytest.warns(UserWarning, match=place):
        assert new_rows(feed, saved(changed[:60], index=index)) == SALES[50:60]
    assert new_rows(feed, saved(changed[:70], index=index)) == SALES[60:70]
    assert "changed" in feed.notes()[-1]


@pytest.mark.parametrize("rows", [3, 40])
def test_a_half_written_last_line_is_reported_and_the_run_goes_on(tmp_path, rows):
    path, lines = (
        tmp_path / "log.csv",
        ["x,y", *(f"{t % 2},{1 + t % 3}25" for t in range(rows + 5))],
    )
    path.write_text("\n".join(lines[: rows + 1])[:-1])
    run = learned(nb.read(path, "y", loss="square"))
    path.write_text("\n".join(lines))
    with pytest.warns(UserWarning, match=f"line {rows + 1} of log.csv"):
        run.stream(nb.read(path, "y"))
    assert run.t == rows + 5


def nudged(table, columns, unchanged=()):
    nudge = np.where(np.isin(np.arange(len(table)), unchanged), 0.0, 1e-4)
    return table.with_columns(pl.col(columns) + nudge)


CHANGES = {
    "sorted": lambda t: t.sort("temp"),
    "corrected and sorted": lambda t: with_cells(t, "sales", range(5), 1.0).sort("temp"),
    "newest first": lambda t: t.reverse(),
    "a row taken out": lambda t: pl.concat([t[:10], t[11:]]),
    "a late row taken out": lambda t: pl.concat([t[:48], t[49:]]),
    "its last rows taken out": lambda t: pl.concat([t[:47], t[50:]]),
    "a row put in": lambda t: pl.concat([t[:30], TABLE[100], t[30:]]),
    "a row put in before the last": lambda t: pl.concat([t[:49], TABLE[100], t[49:]]),
    "a third corrected": lambda t: with_cells(t, "temp", range(1, 50, 3), 1.0),
    "other digits": lambda t: nudged(t, "temp"),
    "other digits after the start": lambda t: nudged(t, "temp", range(10)),
    "other digits in all but a few": lambda t: nudged(t, "temp", [0, 7]),
    "other digits in the labels too": lambda t: nudged(t, ["temp", "sales"]),
    "other labels": lambda t: nudged(t, "sales"),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_path_that_returns_much_changed_is_refused_and_each_remedy_works(saved, change):
    run, changed = learned(saved(TABLE[:50])), change(TABLE[:55])
    with pytest.raises(nb.DataError, match=r"shop.csv has come back.*new=True.*index="):
        run.stream(saved(changed))
    assert run.t == 50
    run.stream(saved(TABLE[:52]))
    assert run.t == 52
    run.stream(saved(changed, new=True))
    assert run.t == 52 + len(changed)
    with warnings.catch_warnings(action="ignore"):
        indexed = learned(saved(TABLE[:50], index="day"))
        indexed.stream(saved(changed, index="day"))
    assert indexed.t == len({*TABLE["day"][:50], *changed["day"]})


@pytest.mark.parametrize("labels", [Y, ["a", "b"] * 60, (["a"] * 9 + ["b"] * 21) * 4])
def test_a_path_may_be_overwritten_with_new_rows(saved, labels):
    table = pl.DataFrame({"x": X[:120, 0], "y": labels[:120]})
    run = learned()
    for k in range(0, 120, 30):
        run.stream(saved(table[k : k + 30], target="y"))
    assert run.t == 120


def test_past_the_limit_only_data_said_to_be_new_is_taken(monkeypatch):
    monkeypatch.setattr(limits, "REMEMBERED", 150)
    run = learned(nb.Stream(X[:100], Y[:100]), nb.Stream(X[:200], Y[:200]))
    with pytest.raises(nb.DataError, match="new=True"):
        run.stream(nb.Stream(X, Y))
    run.stream(nb.Stream(X[200:], Y[200:], new=True))
    assert run.t == 300 and not len(run._race.feed.dump()["seen"]["log"])


def test_a_column_taken_for_an_id_joins_once_it_repeats():
    table = TABLE.with_columns(city=np.tile([f"shop {i}" for i in range(30)], 4))
    feed = Feed()
    for rows, joined in (30, False), (35, False), (120, True):
        feed.attach(stream(table[:rows]))
        assert ("city=shop 7" in drain(feed)[-1].schema.features) == joined


def test_another_days_list_of_the_same_sites_is_new():
    random = np.random.default_rng(0)
    days = [nb.Stream(X[:200, :3], random.random(200) < 0.01, loss="logistic") for _ in range(30)]
    assert learned(*days).t == 6000


def test_rows_that_were_learned_twice_do_not_hide_later_repeats():
    run = learned(nb.Stream(X[:200], Y[:200]), nb.Stream(X[:200], Y[:200], new=True))
    run.stream(nb.Stream(X, Y))
    assert run.t == 500


def test_sample_weights_tell_rows_apart():
    weights = (np.random.default_rng(day).integers(1, 9, 40) for day in range(3))
    assert learned(*(nb.Stream(X[:40], Y[:40], sample_weight=w) for w in weights)).t == 120


@pytest.mark.parametrize(
    "mark",
    [
        "2026-01-02 10:05:00,{:03}".format,
        "2026-01-02-{:04}".format,
        lambda k: timedelta(seconds=k),
        lambda k: time(0, 1, k),
        lambda k: bytes([k, 255]),
        lambda k: [k, 1],
    ],
)
def test_so_does_a_dropped_column_of_any_kind(mark):
    def day(k):
        return pl.DataFrame(
            {"k": [mark(20 * k + i) for i in range(20)], "x": X[:20, 0], "y": Y[:20]}
        )

    assert learned(*(nb.Stream(day(k), target="y", drop="k") for k in (0, 1, 2, 1))).t == 60


def test_a_list_of_files_that_has_grown_is_the_same_path(tmp_path):
    run, files = learned(), []
    for day, (x, y) in enumerate(days(24, lambda hour: hour, count=4)):
        files.append(tmp_path / f"{day}.csv")
        pl.DataFrame({"hour": x[:, 0], "y": y}).write_csv(files[-1])
        run.stream(nb.read(files, "y"))
        assert run.t == 24 * len(files)


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_log_may_be_cut_at_any_byte_of_its_last_line(tmp_path, quote):
    path, towns = tmp_path / "log.csv", ["Köln", "München", "Malmö"]
    rows = [("x", "y", "town"), *((X[t, 0].round(3), t + 0.25, towns[t % 3]) for t in range(20))]
    lines = [",".join(f"{quote}{cell}{quote}" for cell in row).encode() + b"\n" for row in rows]
    for cut in range(len(lines[12])):
        path.write_bytes(b"".join(lines[:12]) + lines[12][:cut])
        run = learned()
        with suppress(nb.DataError):  # of that line, if it lacks cells
            run.stream(nb.read(path, "y"))
        assert run.t >= 11
        path.write_bytes(b"".join(lines))
        with warnings.catch_warnings(action="ignore"):
            run.stream(nb.read(path, "y"))
        assert run.t == 20 and "town=Köln" in run["gd"].features
