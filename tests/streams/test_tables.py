import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbonline as nb
from nbonline.core.chunk import join
from nbonline.streams import Feed, limits
from tests.streams.helpers import dense, drain, fed, learned, prepared, problem, records, shop


def test_standardisation_matches_a_slow_reference():
    X = problem(200, 3)[0] * [1, 1e-6, 1e6] + [0, 1, 1.7e9]
    X[150, 0], X[[5, 60], 1] = 1e4, np.nan
    got = prepared(nb.Stream(X, np.arange(200.0), prepare=True))
    for j, column in enumerate(X.T):
        past = [column[: t + 1] for t in range(1, 200)]
        z = np.nan_to_num([(p[-1] - np.nanmean(p)) / np.nanstd(p) for p in past])
        np.testing.assert_allclose(got[f"x{j}"], [0, *z.clip(-5, 5)], atol=1e-7)
    assert got["x0"][150] == 5 and set(got["constant"]) == {1}
    assert got["(labels)"] == list(range(200))


def test_a_timestamp_beside_a_zero_one_column():
    random = np.random.default_rng(0)
    flag = random.integers(2, size=2000)
    table = {
        "when": 1.7e9 + 60 * np.arange(2000),
        "flag": flag,
        "y": 3 * flag + random.normal(0, 0.1, 2000),
    }
    errors = learned(nb.Stream(table, target="y"))["gd"].predictions - table["y"]
    assert np.abs(errors[-500:]).mean() < 0.15


def test_one_two_nan_three():
    (chunk,) = drain(nb.Stream({"a": [1, 2, np.nan, 3]}, [1.0, 2, 3, 4]))
    assert chunk.raw.ravel().tolist() == [1, 2, 1.5, 3]
    assert chunk.missing.ravel().tolist() == [False, False, True, False]
    np.testing.assert_allclose(chunk.X[:, 0], [0, 1, 0, np.sqrt(1.5)])


def messy(n=60):
    table = shop(n)
    table["temp"][7] = table["sales"][9] = table["sales"][10] = table["city"][3] = None
    return table


@given(st.lists(st.integers(1, 25), min_size=1, max_size=6), st.booleans())
def test_no_cut_or_restore_changes_a_bit(sizes, one_shot):
    rows = [
        {k: v for k, v in row.items() if k != "visits" or t > 20}
        for t, row in enumerate(records(messy()))
    ]
    whole = prepared(nb.Stream(iter(rows) if one_shot else rows, target="sales"))
    data, feed, chunks = iter(rows) if one_shot else rows, Feed(), []
    for size in sizes:
        stream = nb.Stream(data, target="sales")
        feed.attach(stream)
        if chunk := feed.take(size + 2):
            feed.give_back(chunk, min(size, len(chunk)))
            chunks.append(chunk.part(0, size))
        before, feed = feed, Feed.restore(pickle.loads(pickle.dumps(feed.dump())))
    if before.stream.source.length or before.stream.source.tap.peek(1):
        feed.attach(stream)
    assert prepared(chunks + drain(feed, sizes)) == whole
    notes = [note for note in feed.notes() if "passed over" not in note]
    assert notes == ["2 rows had no label and were skipped"]


@given(st.integers(1, 59))
def test_later_rows_do_not_reach_earlier_ones(t):
    table, other = shop(), shop(seed=1)
    spliced = {name: table[name][:t] + other[name][t:] for name in table}
    first, second = (prepared(nb.Stream(data, target="sales")) for data in (table, spliced))
    assert all(first[name][:t] == second[name][:t] for name in first)


@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame,
        lambda t: pd.DataFrame(t).convert_dtypes(),
        lambda t: pd.DataFrame(t).astype(object),
        lambda t: pd.DataFrame(t).astype({"city": "category", "day": "datetime64[ns]"}),
        pl.DataFrame,
        lambda t: pl.LazyFrame(t).with_columns(pl.col("day").str.to_date()),
        pa.table,
        records,
    ],
)
def test_every_kind_of_frame_gives_the_same_rows(form):
    expected = prepared(nb.Stream(messy(), target="sales"))
    assert prepared(nb.Stream(form(messy()), target="sales")) == expected


def test_labels_weights_and_index_may_come_beside_the_frame():
    frame = pd.DataFrame(shop()).set_index("day")
    stream = nb.Stream(
        frame[["temp"]], frame["sales"], sample_weight=frame["visits"].to_numpy(), index="day"
    )
    (chunk,) = drain(stream)
    assert (chunk.schema.target, list(chunk.schema.raw_features)) == ("sales", ["temp"])
    assert chunk.weight.tolist() == shop()["visits"] and chunk.index[1] == np.datetime64(
        "2024-01-02"
    )


def test_categories_dates_and_flags_become_named_indicators():
    times = [dt.datetime(2024, 2, 29, 23, 59), dt.datetime(1969, 12, 28), None]
    got = prepared(nb.Stream({"c": ["b", " a ", "N/A"], "t": times, "f": [True, False, True]}))
    on = [{name for name, column in got.items() if column and column[t]} for t in range(3)]
    assert on == [
        {"c=b", "t=Thu", "t=Feb", "t=23h", "f", "constant"},
        {"c=a", "t=Sun", "t=Dec", "t=00h", "constant"},
        {"f", "constant"},
    ]
    assert {value for column in got.values() for value in column} == {0, 1}


def test_the_repr_says_what_is_done_to_each_column():
    table = messy() | {
        "order": [f"A{k}" for k in range(60)],
        "note": ["so so"] * 60,
        "void": [None] * 60,
    }
    lines = repr(nb.Stream(table, target="sales", text="note", drop="visits")).splitlines()
    said = dict(line.split(maxsplit=1) for line in lines[1:-1])
    assert lines[-1].strip().startswith("Auto, RLS and Forward")
    expected = {
        "sales": "square", "day": "weekday", "city": "New York, Paris", "temp": "1 missing",
        "visits": "dropped", "open": "1 or 0", "order": "left out", "note": "hashed",
        "void": "empty", "constant": "added",
    }  # fmt: skip
    assert said.keys() == expected.keys()
    assert all(words in said[name] for name, words in expected.items())


def test_text_and_many_categories_are_hashed_sparsely():
    random = np.random.default_rng(0)
    user, happy = random.integers(300, size=3000), random.random(3000) > 0.5
    review = np.where(happy, "a truly great film", "a truly dull film")
    table = {"user": [f"u{k}" for k in user], "review": review, "x": random.random(3000)}
    stream = nb.Stream(table, happy, text="review")
    X = join(drain(stream, [999])).X
    assert X.shape == (3000, 2 + limits.HASHED) and np.diff(X.indptr).max() == 6
    assert X.indices.dtype == np.int32 and X.has_canonical_format
    questions = [{"user": "new", "review": text, "x": 0.5} for text in ("Great!", "so dull")]
    assert learned(stream)["gd"].predict(questions).tolist() == [True, False]


def test_unprepared_tables_give_their_numbers_as_they_are():
    (chunk,) = drain(nb.Stream(shop(), target="sales", prepare=False))
    assert chunk.X is chunk.raw and list(chunk.schema.features) == ["temp", "visits", "open"]
    assert chunk.X[:, 1].tolist() == shop()["visits"]


def test_columns_are_matched_by_name_whatever_their_order_case_or_padding():
    frame = pd.DataFrame(shop())
    renamed = frame[frame.columns[::-1]].rename(columns=lambda name: f" {name.upper()} ")
    whole = learned(nb.Stream(frame, target="sales"))["gd"]
    parts = learned(nb.Stream(frame[:30], target="sales"), nb.Stream(renamed[30:], target="sales"))
    np.testing.assert_array_equal(parts["gd"].weights, whole.weights)
    expected = whole.predict(frame[:3])
    for question in (renamed[:3], records(shop())[:3], nb.Stream(renamed[:3], target="sales")):
        np.testing.assert_array_equal(whole.predict(question), expected)
    for row in (records(shop())[0], frame.iloc[0], frame[:1]):
        assert whole.predict(row) == pytest.approx(expected[:1])


def test_a_table_with_other_columns_is_refused():
    frame = pd.DataFrame(shop())
    run = learned(nb.Stream(frame, target="sales", drop="visits"))
    with pytest.raises(nb.DataError, match=r"drop=\['visits'\]"):
        run.stream(nb.Stream(frame, target="sales"))
    with pytest.raises(nb.DataError, match="no column 'temp'"):
        run["gd"].predict(frame.drop(columns="temp"))
    with pytest.raises(nb.DataError, match="'temp' holds numbers, but here has 'warm'"):
        run["gd"].predict(records(shop())[0] | {"temp": "warm"})
    with pytest.raises(nb.DataError, match="Did you mean 'sales'"):
        nb.Stream(frame, target="sale")


def test_a_forecast_sees_a_row_as_the_stream_will_and_changes_nothing():
    rows = records(shop())
    feed = fed(nb.Stream(rows, target="sales"))
    feed.take(20)
    seen = feed.encode([rows[50], rows[20]]).X[1]
    np.testing.assert_array_equal(feed.take(1).X[0], seen)
    assert dense(feed.encode(rows[0] | {"city": "Oslo"}).X).shape == (1, len(seen))


def test_a_table_sorted_by_class_knows_its_classes_from_the_start():
    table = {"x": np.arange(90.0), "y": ["c"] * 30 + ["a"] * 30 + ["b"] * 30}
    run = learned(nb.Stream(table, target="y", shuffle=1, epochs=5))
    assert fed(nb.Stream(table, target="y")).take(1).schema.classes == ("a", "b", "c")
    assert run["gd"].predict({"x": [0, 89]}).tolist() == ["c", "b"]
    assert np.isfinite(learned(nb.Stream(table, target="y"))["gd"].regret)


def test_a_run_on_a_table_pickles():
    run = nb.Run({"gd": nb.GD()})
    run.stream(nb.Stream(shop(), target="sales", shuffle=True, index="day"), rows=10)
    copy = pickle.loads(pickle.dumps(run))
    run.stream(), copy.stream()
    np.testing.assert_array_equal(copy["gd"].weights, run["gd"].weights)
