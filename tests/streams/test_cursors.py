import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import nbonline as nb
from nbonline.streams import Feed, cursors, ledger
from tests.streams.helpers import drain, fed, learned, problem, shop

X, Y = problem(300)


def new_rows(feed, stream):
    feed.attach(stream)
    return [y for chunk in drain(feed) for y in chunk.y.tolist()]


@pytest.mark.parametrize("restored", [False, True])
@pytest.mark.parametrize(
    ("past", "given", "new"),
    [
        ([(0, 100)], (0, 100), (0, 0)),
        ([(0, 100)], (0, 150), (100, 150)),
        ([(0, 100)], (100, 150), (100, 150)),
        ([(0, 100)], (50, 150), (100, 150)),
        ([(0, 100)], (20, 60), (0, 0)),
        ([(0, 100), (100, 200)], (0, 300), (200, 300)),
        ([(0, 50), (200, 300)], (0, 100), (50, 100)),
        ([(0, 100), (50, 150)], (0, 200), (150, 200)),
        ([(t, t + 10) for t in range(0, 200, 10)], (0, 10), (0, 0)),
    ],
)
def test_only_new_rows_are_learned(past, given, new, restored):
    feed = Feed()
    for part in past:
        new_rows(feed, nb.Stream(X[slice(*part)].copy(), Y[slice(*part)]))
    feed = Feed.restore(feed.dump()) if restored else feed
    assert new_rows(feed, nb.Stream(X[slice(*given)], Y[slice(*given)])) == Y[slice(*new)].tolist()
    assert not feed.notes()


def test_unrelated_rows_that_repeat_a_lot_are_all_learned():
    random, feed = np.random.default_rng(0), Feed()
    for _ in range(30):
        x, y = random.random((100, 1)) < 0.1, random.random(100) < 0.1
        assert len(new_rows(feed, nb.Stream(x, y))) == 100


def test_a_refilled_buffer_is_new_data_and_more_epochs_are_more_rows():
    x, y, feed = X[:50].copy(), Y[:50].copy(), Feed()
    stream = nb.Stream(x, y)
    new_rows(feed, stream)
    x[:], y[:] = X[50:100], Y[50:100]
    assert new_rows(feed, stream) == Y[50:100].tolist()
    assert new_rows(feed, nb.Stream(x, y, epochs=3)) == 2 * Y[50:100].tolist()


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
@pytest.mark.parametrize("window", [99, 4])
def test_a_file_grown_by_a_row_a_day_equals_reading_it_once(tmp_path, index, window):
    path, saved, table = tmp_path / "shop.csv", tmp_path / "run.nbo", pl.DataFrame(shop(11))
    nb.Run({"gd": nb.GD()}).save(saved)
    forecasts = []
    for day in range(1, 11):
        tomorrow = table[day].with_columns(sales=None)
        pl.concat([table[:day].tail(window), tomorrow]).write_csv(path)
        run = nb.load(saved)
        run.stream(nb.read(path, "sales", index=index))
        forecasts += run.forecast()["gd"].to_list()
        assert run.t == day
        run.save(saved)
    table.write_csv(path)
    once = learned(nb.read(path, "sales", index=index))["gd"].predictions
    np.testing.assert_allclose(run["gd"].predictions, once[:10], rtol=1e-12)
    np.testing.assert_allclose(forecasts, once[1:], rtol=1e-12)


def edited(table):
    return table.with_columns(table["temp"].scatter(10, 99.0))


@pytest.mark.parametrize(
    ("index", "change", "place"),
    [
        (None, edited, "line 12 of"),
        ("day", edited, r"line 12 of shop.csv \(day 2024-01-11\)"),
        (None, lambda t: t.with_columns(t["sales"].scatter(0, 1.0)), "line 2 of"),
        (None, lambda t: t.with_columns(t["sales"].scatter(49, 1.0)), "line 51 of"),
        (None, lambda t: pl.concat([t[:10], t[11:]]), "line 12 of"),
    ],
)
def test_a_changed_past_row_is_reported_and_not_learned_again(tmp_path, index, change, place):
    path, table = tmp_path / "shop.csv", pl.DataFrame(shop())
    table[:50].write_csv(path)
    stream, feed = nb.read(path, "sales", index=index), Feed()
    new_rows(feed, stream)
    change(table.clone()).write_csv(path)
    with pytest.warns(UserWarning, match=place):
        assert new_rows(feed, stream) == shop()["sales"][50:]
    assert "changed" in feed.notes()[0]


def test_a_row_put_in_among_past_ones_is_learned(tmp_path):
    path, table = tmp_path / "shop.csv", pl.DataFrame(shop())
    table[:50].write_csv(path)
    stream, feed = nb.read(path, "sales"), Feed()
    new_rows(feed, stream)
    pl.concat([table[:30], edited(table.clone())[10], table[30:]]).write_csv(path)
    assert new_rows(feed, stream) == [shop()["sales"][10], *shop()["sales"][50:]]
    assert not feed.notes()


def test_an_index_finds_new_rows_in_any_order_and_may_repeat():
    table, feed = pl.DataFrame(shop()), Feed()
    new_rows(feed, nb.Stream(table[:40].reverse(), target="sales", index="day"))
    assert (
        new_rows(feed, nb.Stream(table.reverse(), target="sales", index="day"))
        == shop()["sales"][:39:-1]
    )
    feed = Feed()
    for start, stop, first in [(0, 20, 0), (0, 30, 20), (30, 60, 30)]:
        stream = nb.Stream(table[start:stop], target="sales", index="city")
        assert new_rows(feed, stream) == shop()["sales"][first:stop]
    assert not feed.notes()


def test_what_is_remembered_of_rows_is_bounded(monkeypatch):
    monkeypatch.setattr(cursors, "RECENT", 64)
    monkeypatch.setattr(ledger, "LEDGER", 64)
    for index in (None, np.arange(300)):
        feed = Feed()
        new_rows(feed, nb.Stream(X[:200], Y[:200], index=None if index is None else index[:200]))
        tree = feed.dump()
        assert sum(map(len, [*tree["cursors"]["recent"], tree["ledger"]["keys"]])) == 64
        assert new_rows(Feed.restore(tree), nb.Stream(X, Y, index=index)) == Y[200:].tolist()
