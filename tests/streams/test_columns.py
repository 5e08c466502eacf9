"""Each column reaches the learner whole, and as itself."""

import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nbonline as nb
from tests.learners.cases import raced
from tests.streams.helpers import drain, learned, prepared, records, shop

RANDOM = np.random.default_rng(0).normal(size=(200, 3))


def track_of(learner, data):
    return raced(learner, data)["it"]


@pytest.fixture(params=["pandas", "polars", "dicts", "generator", "csv", "jsonl", "parquet"])
def sent(request, tmp_path):
    """Makes a stream of a dict of columns, in each of the ways that a table can come."""

    def send(table, **options):
        path, rows = tmp_path / "rows", records(table)
        match request.param:
            case "pandas" | "polars":
                library = pd if request.param == "pandas" else pl
                return nb.Stream(library.DataFrame(table), target="y", **options)
            case "dicts" | "generator":
                return nb.Stream(
                    rows if request.param == "dicts" else iter(rows), target="y", **options
                )
            case "csv":
                pd.DataFrame(table, dtype=object).to_csv(path, index=False)
            case "jsonl":
                path.write_text("\n".join(map(json.dumps, rows)))
            case "parquet":
                pl.DataFrame(table).write_parquet(path)
        return nb.read(path, "y", **options)

    send.way = request.param
    return send


@pytest.mark.parametrize("learner", [nb.Auto, nb.RLS])
@pytest.mark.parametrize(("first", "level"), [(0, 0.5), (736_000, 1000.5)])
def test_a_straight_trend_stays_straight(sent, learner, first, level):
    n = np.arange(400)
    track = track_of(learner(), sent({"n": (first + n).tolist(), "y": (2 * n + level).tolist()}))
    assert track.predict([{"n": first + 430}]) == pytest.approx(860 + level, abs=0.1)
    assert track.weights[0] == pytest.approx(2, abs=1e-3)


def test_least_squares_on_a_table_is_the_ridge_regression_on_its_numbers():
    X = np.c_[RANDOM[:, :2] * [1e3, 1] + [5e3, 0], np.ones(200)]
    X[7, 1] = 99  # which standardising would clip
    table = {"a": X[:, 0], "b": X[:, 1], "y": RANDOM[:, 2]}
    track = track_of(nb.RLS(ridge=2), nb.Stream(table, target="y"))
    assert_allclose(track.weights, np.linalg.solve(2 * np.eye(3) + X.T @ X, X.T @ table["y"]))


@pytest.mark.parametrize("learner", [nb.Forward, lambda: nb.RLS(clip=200)])
def test_measured_from_the_first_row_it_keeps_its_bound_and_ignores_cuts(learner):
    whole, run = track_of(learner(), nb.Stream(shop(), target="sales")), nb.Run({"it": learner()})
    assert (whole.curves["regret"] <= whole.curves["certificate"]).all()
    assert whole.certificate <= whole.bound
    run.stream(nb.Stream(shop(), target="sales"), rows=1)
    ahead = run["it"].predict(shop())[1]
    run.stream()
    assert_array_equal(run["it"].curves["weights"], whole.curves["weights"])
    assert ahead == pytest.approx(whole.predictions[1])


def test_unscaled_numbers_keep_their_places_beside_hashed_words():
    rows = [{"a": 5.0 + t, "note": "so so", "y": 0.5} for t in range(6)]
    rows[-1]["b"] = -7.0
    chunk = drain(nb.Stream(iter(rows), target="y", text="note"))[-1]
    X, names = chunk.unscaled[[-1]].tocoo(), chunk.schema.features
    found = {names[at]: value for at, value in zip(X.col, X.data, strict=True)}
    assert (found["a"], found["b"], found["constant"], len(found)) == (10, -7, 1, 4)


def test_regrets_on_scaled_and_unscaled_columns_are_told_apart():
    run = nb.Run({"gd": nb.GD(), "auto": nb.Auto()})
    run.stream(nb.Stream(shop(), target="sales"))
    assert "do not rank" in run.panels()["regret"].note and "loss" in run.shown


def test_names_that_differ_only_in_case_are_two_columns(sent):
    table = {"t": RANDOM[:, 0].tolist(), "T": RANDOM[:, 1].tolist()}
    track = track_of(nb.RLS(), sent(table | {"y": (10 * RANDOM[:, 0]).tolist()}))
    assert track.features == ["t", "T", "constant"]
    for rows in {"T": [0], "t": [1]}, [{"T": 0, "t": 1}], pd.DataFrame({"t": [1], "T": [0]}):
        assert track.predict(rows) == pytest.approx(10, abs=0.5)
    dropped = prepared(sent(table | {"y": RANDOM[:, 2].tolist()}, drop="T"))
    assert dropped == prepared(sent({"t": table["t"], "y": RANDOM[:, 2].tolist()}))


def test_they_are_known_again_in_another_order():
    frame = pd.DataFrame(RANDOM, columns=["t", "T", "y"])
    run = learned(nb.Stream(frame[:150], target="y"), nb.Stream(frame[["y", "T", "t"]], target="y"))
    assert_array_equal(run["gd"].weights, learned(nb.Stream(frame, target="y"))["gd"].weights)


def test_a_target_is_the_column_spelled_as_it_was_named():
    frame = pd.DataFrame(RANDOM, columns=["x", "y", "Y"])
    assert prepared(nb.Stream(frame, target="Y"))["(labels)"] == RANDOM[:, 2].tolist()


@pytest.mark.parametrize("gap", [False, True])
def test_long_ids_stay_apart(sent, gap):
    ids = [None if gap and t == 9 else 2**60 + t % 4 for t in range(200)]
    table = {"user": pd.array(ids, "Int64") if sent.way == "pandas" else ids}
    data = sent(table | {"y": [t % 4 * 10.5 for t in range(200)]}, categories="user")
    track = track_of(nb.RLS(), data)
    assert set(track.features) == {"constant", *(f"user={2**60 + k}" for k in range(4))}
    for rows in [{"user": 2**60 + 1}, {"user": 2**60 + 2}], {"user": [2**60 + 1, 2**60 + 2]}:
        assert_allclose(track.predict(rows), [10.5, 21], atol=1)


def test_lists_of_numbers_are_a_column_for_each_place(sent):
    if sent.way == "csv":
        pytest.skip("CSV has no lists")
    y = (RANDOM[:, 0] - 2 * RANDOM[:, 1]).tolist()
    track = track_of(nb.Auto(), sent({"v": RANDOM[:, :2].tolist(), "y": y}))
    assert track.features == ["v.0", "v.1", "constant"]
    assert track.predict_one({"v": [1, 1]}) == pytest.approx(-1, abs=0.05)


@pytest.mark.parametrize("lists", [[["red", "new"], ["old"], []], [[11, 22], [33], [44, 55, 66]]])
def test_other_lists_are_asked_about(sent, lists):
    if sent.way == "csv":
        pytest.skip("CSV has no lists")
    table = {"tags": lists * 5, "x": list(range(15)), "y": RANDOM[:15, 0].tolist()}
    with pytest.raises(nb.DataError, match=r"text='tags'.*drop='tags'"):
        learned(sent(table))
    assert learned(sent(table, drop="tags"))["gd"].features == ["x", "constant"]
    words = table | {"tags": [" ".join(map(str, tags)) for tags in table["tags"]]}
    one, other = (learned(sent(each, text="tags"))["gd"] for each in (table, words))
    assert_array_equal(one.predictions, other.predictions)
    assert_array_equal(one.predict(records(table)), other.predict(records(words)))


def test_predict_warns_once_of_a_category_that_it_has_never_seen():
    track = learned(nb.Stream(shop(), target="sales"))["gd"]
    row = records(shop())[0]
    with warnings.catch_warnings(record=True, action="always") as said:
        guesses = [track.predict_one(row | {"city": c}) for c in ("Oslo", "Oslo", "PARIS", None)]
    assert ["city='Oslo'" in str(one.message) for one in said] == [True]
    assert guesses[0] == guesses[3] != guesses[2]


YEARS = np.random.default_rng(0).integers(1990, 2025, 600).astype(float).tolist()


@pytest.mark.parametrize("learner", [nb.Auto, nb.RLS])
@pytest.mark.parametrize("gaps", [1, 7])
def test_a_column_far_from_zero_may_begin_with_gaps(sent, learner, gaps):
    y = [(year - 2000) / 2 + 0.25 for year in [YEARS[gaps]] * gaps + YEARS[gaps:]]
    table = {"x": [None] * gaps + YEARS[gaps:], "z": np.resize(RANDOM, 600).tolist(), "y": y}
    track = track_of(learner(), sent(table))
    assert track.predict([{"x": 2030, "z": 0}]) == pytest.approx(15.25, abs=0.05)
    run, data = nb.Run({"it": learner()}), sent(table)
    for rows in 1, 3, 5, None:
        run.stream(data, rows)
    assert_array_equal(run["it"].predictions, track.predictions)


@pytest.mark.parametrize("form", [list, iter])
def test_a_key_that_is_merely_there_tells_a_learner_that_takes_any_units(form):
    rows = [{"cheap" if z > 0 else "dear": 1, "y": 5.0 * (z > 0) + z / 99} for z in RANDOM[:, 0]]
    track = track_of(nb.RLS(), nb.Stream(form(rows), target="y"))
    assert_allclose(track.predict([{"cheap": 1}, {"dear": 1}]), [5, 0], atol=0.1)


def test_least_squares_is_not_thrown_by_a_column_that_first_moves_by_rounding():
    x = RANDOM[:, 0].copy()
    x[:20], x[5] = 0.3, 0.1 + 0.2
    track = track_of(nb.RLS(), nb.Stream({"x": x}, 2 * x + RANDOM[:, 1] / 10))
    assert track.loss / track.t < 0.1


@pytest.mark.parametrize("form", [list, iter, pl.DataFrame])
def test_a_nested_column_is_dropped_by_its_own_name(form):
    rows = [{"x": t, "meta": {"a": t, "b": [1] * t}, "y": t + 0.5} for t in range(1, 5)]
    assert learned(nb.Stream(form(rows), target="y", drop="meta"))["gd"].features == [
        "x",
        "constant",
    ]
