"""The score on screen is that of the forecasts which a user would issue."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from river import linear_model
from sklearn.linear_model import SGDRegressor

import nbonline as nb
from nbonline.learners import labels
from tests.learners.cases import numbers, raced, two_classes, unit_interval
from tests.learners.test_every_learner import ROWS, arrays, every_case
from tests.streams.helpers import shop

DELAY = 7


def recorded(run, rows):
    return run.to_frame("predictions")["it"][rows].to_numpy()


def assert_alike(one, other):
    if np.asarray(one).dtype.kind in "OU":
        assert_array_equal(one, other)
    else:
        assert_allclose(one, other, rtol=1e-9, atol=1e-12)


@every_case
def test_predict_uses_the_model_that_is_scored(case):
    data = arrays(case)
    run, said = raced(case.learner(), case.stream(*data, delay=DELAY), 0), {}
    for rows in 1, 5, 30, 64, 17:
        run.stream(rows=rows)
        chunk = run._race.feed.encode(case.stream(*data))
        said[run.t + DELAY] = run["it"].scores(chunk)[run.t + DELAY]
    run.stream()
    assert_allclose([*said.values()], np.vstack(run["it"].begun.scores)[[*said]], 1e-9, 1e-12)


@every_case
def test_forecasts_are_what_the_run_later_records(case):
    *inputs, y = arrays(case)
    data = case.stream(*inputs, y, delay=DELAY)
    whole, run = raced(case.learner(), data), raced(case.learner(), data, 100)
    feed, task = run._race.feed.copy(), whole["it"].begun.view.task
    issued = np.vstack([*run["it"].begun.forecast([feed.take(3), feed.take(DELAY - 2)])])
    assert_allclose(issued, np.vstack(whole["it"].begun.scores)[100:108], 1e-9, 1e-12)
    if case.labelled and case.stream is nb.Stream and y.ndim == 1:
        open_rows = [*y[:100].tolist(), *[None] * (ROWS - 100)]
        run = raced(case.learner(), nb.Stream(*inputs, open_rows, delay=DELAY, missing=np.nan))
        assert_alike(run.forecast()["it"][:8].to_numpy(), labels.decoded(issued, task))


@pytest.mark.parametrize(
    "learner",
    [
        nb.GD,
        nb.Auto,
        nb.RLS,
        nb.MLP,
        linear_model.LinearRegression,
        lambda: SGDRegressor(random_state=0),
    ],
)
@pytest.mark.parametrize("known", [3, 50])
@pytest.mark.parametrize("index", [None, "day"])
def test_so_are_those_of_a_table(learner, known, index):
    table, options = shop(known + DELAY + 3), {"delay": DELAY, "index": index, "drop": "city"}
    open_rows = table | {"sales": table["sales"][:known] + [None] * (DELAY + 3)}
    run = raced(learner(), nb.Stream(open_rows, target="sales", **options))
    issued = run.forecast()["it"].to_numpy()
    run.stream(nb.Stream(table, target="sales", **options))
    assert len(issued) == DELAY + 3
    assert_alike(issued[: DELAY + 1], recorded(run, slice(known, known + DELAY + 1)))


def test_labels_on_their_way_are_learned_at_a_rate_that_was_changed_by_hand():
    (X, y), gd = numbers(np.random.default_rng(0), 60), nb.GD(rate=0.1)
    run = raced(gd, nb.Stream(X, y, delay=DELAY), 30)
    gd.rate = 0.01
    said = run["it"].predict(X[30 + DELAY])
    run.stream()
    assert said == pytest.approx(run["it"].predictions[30 + DELAY], abs=1e-12)


@pytest.mark.parametrize("keep", [2**29, 2000])
@pytest.mark.parametrize("delay", [0, 1, 40])
def test_the_running_mean_waits_is_weighted_and_is_scored_as_the_learner_is(delay, keep):
    random = np.random.default_rng(0)
    X, y, w = random.normal(size=(200, 2)), np.arange(200.0), random.uniform(0, 9, 200)
    data = nb.Stream(zip(X, y + 0.5, strict=True), delay=delay) if keep < 2**29 else None
    y, w = (y + 0.5, np.ones(200)) if data else (y, w)
    run = raced(nb.GD(), data or nb.Stream(X, y, sample_weight=w, delay=delay), 0, keep=keep)
    for rows in 1, 9, 50, None:
        run.stream(rows=rows)
        run.summary()
    means = [
        np.average(y[: t - delay], weights=w[: t - delay]) if t > delay else 0 for t in range(200)
    ]
    scored = slice(delay + 1 if delay else 0, None)
    rmse = np.sqrt(np.average((means - y)[scored] ** 2, weights=w[scored]))
    assert run.summary()["running mean"]["RMSE"] == pytest.approx(rmse)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_a_rare_class_weighted_up_leaves_the_running_mean_at_a_coin_toss(unit):
    random = np.random.default_rng(0)
    rare = random.random(20_000) < 0.02
    weights = unit * np.where(rare, 49.0, 1)
    run = raced(nb.GD(), nb.Stream(random.normal(size=(20_000, 3)), rare, sample_weight=weights))
    assert run.summary()["running mean"]["mean loss"] == pytest.approx(np.log(2), abs=0.03)


@pytest.mark.parametrize(
    ("learner", "rows"),
    [
        (nb.GD, numbers),
        (nb.Auto, two_classes),
        (nb.Hedge, unit_interval),
        (nb.MLPoly, unit_interval),
    ],
)
def test_rows_that_come_before_any_label_count_in_no_figure(learner, rows):
    X, y = rows(np.random.default_rng(0), 120)
    run = raced(learner(), nb.Stream(X, y, delay=19), 20)
    assert run["it"].loss == run["it"].regret == 0 and "mean loss" not in run.summary()["it"]
    assert run.panels(run.panel_names)
    run.stream()
    summary, rest = run.summary(), raced(learner(), nb.Stream(X[20:], y[20:])).summary()
    assert summary["it"]["comparator loss"] == pytest.approx(rest["it"]["comparator loss"])
    assert summary["it"]["mean loss"] == pytest.approx(run["it"].loss / 100)
    assert "by row 20" in repr(summary)
    swept = nb.sweep(learner(), nb.Stream(X, y, delay=19)).to_frame().row(0, named=True)
    assert swept["regret"] == pytest.approx(run["it"].regret)
    assert swept["mean loss"] == pytest.approx(summary["it"]["mean loss"])


def pinball(q):
    return nb.custom_loss(
        lambda z, y: max(q * (y - z), (1 - q) * (z - y)), lambda z, y: 1 - q if z > y else -q
    )


@pytest.mark.parametrize("make", [pinball, nb.tube])
def test_losses_that_differ_are_not_ranked_together_whatever_their_names(make):
    data = nb.Stream(*numbers(np.random.default_rng(0), 100))
    losses = {"a": make(0.5), "b": make(0.9), "c": make(0.5)}
    run = nb.Run({name: nb.GD(loss=loss) for name, loss in losses.items()})
    run.stream(data)
    summary = run.summary()
    assert summary["a"]["loss"] == summary["c"]["loss"] != summary["b"]["loss"]
    assert [row["learner"] for row in summary.rows].count("running mean") == 2
    assert "do not rank" in run.panels("loss")["loss"].note
    with pytest.raises(ValueError, match="do not rank"):
        _ = nb.sweep(nb.GD(), data, loss=[losses["a"], losses["b"]]).best


def test_a_track_predicts_one_row():
    table = shop()
    row = {name: column[3] for name, column in table.items()}
    track = raced(nb.Auto(), nb.Stream(table, target="sales"))["it"]
    assert track.predict_one(row) == pytest.approx(track.predict(table)[3], abs=1e-9)
    for target in "city", "open":
        track = raced(nb.GD(), nb.Stream(table, target=target))["it"]
        expected = dict(zip(track.classes, track.predict_proba(table)[3], strict=True))
        assert track.predict_proba_one(row) == pytest.approx(expected)
        assert track.predict_one(row) == max(expected, key=expected.get)
    track = raced(nb.GD(), nb.Stream(np.eye(2), [1.5, 2.5]))["it"]
    assert track.predict_one([1, 0]) == track.weights[0]
    with pytest.raises(ValueError, match="2 rows, not one"):
        track.predict_one(np.eye(2))


def test_a_sweep_in_which_no_label_arrives_has_no_figures():
    data = nb.Stream(*numbers(np.random.default_rng(0), 100), delay=50)
    with pytest.warns(UserWarning, match="No label arrives"):
        assert nb.sweep(nb.GD(), data, rows=30).to_frame()["status"].to_list() == ["failed"]
