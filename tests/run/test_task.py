"""What a run learns is never a guess: the loss, the experts, and the options it began with."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

import nbonline as nb

X = np.random.default_rng(0).normal(size=(300, 3))
THREE = X.argmax(axis=1)
ASKS = 'classes or counts.*loss="softmax".*loss="square"'


def after(*streams, learner=nb.GD, **settings):
    run = nb.Run({"it": learner()}, **settings)
    for stream in streams:
        run.stream(stream)
    return run


def loss_of(run):
    return run.summary()["it"]["loss"]


@pytest.mark.parametrize("learner", [nb.GD, nb.Auto, nb.MLP])
@pytest.mark.parametrize("y", [THREE, 1.0 * THREE, 33 * THREE, np.arange(300) % 30])
def test_whole_numbers_that_may_be_classes_are_asked_about_before_the_first_row(learner, y):
    run = nb.Run({"it": learner()})
    with pytest.raises(nb.DataError, match=ASKS):
        run.stream(nb.Stream(X, y))
    assert run.t == 0 and "classes or counts" in repr(nb.Stream(X, y))
    run.stream(nb.Stream(X, y, loss="softmax"))
    assert run["it"].classes == sorted(set(y))
    assert loss_of(after(nb.Stream(X, y, loss="square"), learner=learner)) == "square"


def test_digits_are_classes_once_that_is_said():
    run = after(nb.Stream(*load_digits(return_X_y=True), loss="softmax"), learner=nb.Auto)
    assert run.summary()["it"]["error rate"] < 0.1


@pytest.mark.parametrize("y", [50 * THREE, THREE - 1, THREE / 2, np.arange(300) % 31, [4, 5, 9, 4]])
def test_other_numbers_are_not(y):
    assert loss_of(after(nb.Stream(X[: len(y)], y))) == "square"


@pytest.mark.parametrize("learner", [nb.RLS, nb.Hedge, lambda: nb.GD(loss="absolute")])
def test_nor_is_a_learner_asked_whose_loss_does_not_hang_on_it(learner):
    run = after(nb.Stream(X, THREE), learner=learner)
    with pytest.raises(nb.DataError, match=ASKS):
        run.add("late", nb.GD())
    run.stream(nb.Stream(-X, THREE, loss="square"))
    run.add("late", nb.GD())
    assert run["late"].t == 600


def test_a_source_may_declare_them_nominal():
    frame = pd.DataFrame({"x": X[:, 0], "y": THREE})
    for data in (
        nb.Stream(frame.astype({"y": "category"}), "y"),
        nb.Stream(frame, "y", categories="y"),
    ):
        assert after(data)["it"].classes == [0, 1, 2]


def test_a_sweep_asks_too():
    with pytest.warns(UserWarning, match="classes or counts"):
        result = nb.sweep(nb.GD(), nb.Stream(X, THREE), rate=np.geomspace(0.01, 0.1, 8))
    assert set(result.to_frame()["status"]) == {"failed"}


@pytest.mark.parametrize("loss", ["softmax", "square"])
def test_a_generator_is_asked_about_as_soon_as_its_labels_recur_and_loses_nothing(loss):
    rows, run = zip(X, THREE.tolist(), strict=True), nb.Run({"it": nb.GD(rate=0.1)})
    with pytest.raises(nb.DataError, match=ASKS):
        run.stream(nb.Stream(rows))
    assert run.t < 20
    run.stream(nb.Stream(rows, loss=loss))
    whole = after(nb.Stream(X, THREE, loss=loss), learner=lambda: nb.GD(rate=0.1))
    assert run.t == 300 and loss_of(run) == loss
    assert_array_equal(run["it"].predict(X).round(6), whole["it"].predict(X).round(6))


def test_so_are_rows_that_come_a_few_at_a_time():
    with pytest.raises(nb.DataError, match=ASKS):
        after(*(nb.Stream(X[t : t + 2], THREE[t : t + 2]) for t in range(0, 20, 2)))


LATE = {
    "zeros, then amounts": ([0.0] * 5 + [0, 37.5, 0, 0, 0, 12, 4], [5, 10], "square"),
    "many zeros": ([0.0] * 200 + [3.5, 1.5, 9], [200], "square"),
    "two prices, then a third": ([9.5, 4.5, 9.5, 7.5, 1.5], [3], "square"),
    "two words, then a third": ([*"abab", *"cab"], [4], "softmax"),
    "two rows of two classes": ([4, 2, 2, 4, 4, 2], [2], "logistic"),
}


@pytest.mark.parametrize("learner", [nb.GD, nb.Auto])
@pytest.mark.parametrize(("y", "cuts", "loss"), LATE.values(), ids=LATE)
def test_a_loss_from_too_few_labels_gives_way(tmp_path, learner, y, cuts, loss):
    run = nb.Run({"it": learner()})
    for part in np.split(np.arange(len(y)), cuts):
        run.stream(nb.Stream(X[part], [y[at] for at in part]))
        run.save(tmp_path / "run.nbo")
        run = nb.load(tmp_path / "run.nbo")
    whole = after(nb.Stream(X[: len(y)], y), learner=learner)
    assert loss_of(run) == loss and "learned afresh" in repr(run.summary())
    assert_allclose(run["it"].predictions, whole["it"].predictions)
    assert run["it"].regret == pytest.approx(whole["it"].regret)


def test_but_not_if_the_rows_are_gone():
    run = after(nb.Stream(iter([(x, True) for x in X[:50]])), keep=100)
    with pytest.raises(nb.DataError, match=r"not kept.*new run"):
        run.stream(nb.Stream(X[50:53], [True, False, True], loss="hinge"))
    assert (run.t, loss_of(run)) == (50, "logistic")


def test_after_many_labels_a_stray_one_is_an_error_whose_remedy_works():
    y = np.where(X[:, 0] > 0, "yes", "no").astype(object)
    y[250] = "maybe"
    run = after(nb.Stream(X[:200], y[:200]))
    with pytest.raises(nb.DataError, match=r"Row 251.*loss='softmax'"):
        run.stream(nb.Stream(X[200:], y[200:]))
    run.stream(nb.Stream(X[200:], y[200:], loss="softmax"))
    assert (run.t, run["it"].classes) == (300, ["no", "yes", "maybe"])


FRAME = pd.DataFrame(X, columns=[*"xyz"]).assign(w=2.0, k=np.arange(300), s="a b")
BEGAN = {"target": "y", "drop": ["z"], "missing": -200}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"target": "z", "drop": ["y"]}, "target='y'.*target='z'"),
        ({"target": None}, "without labels"),
        ({"index": "k"}, "without index=.*index='k'"),
        ({"sample_weight": "w"}, "sample_weight='w'"),
        ({"categories": "k"}, r"categories=\['k'\]"),
        ({"text": "s"}, r"text=\['s'\]"),
        ({"prepare": False}, "prepare=False"),
        ({"delay": 2}, "delay=0.*delay=2"),
        ({"missing": ()}, "missing="),
        ({"drop": ()}, r"drop=\['z'\]"),
        ({"drop": ["z", "x"]}, "learns from 'x'"),
        ({"loss": "absolute"}, "loss='square'.*loss='absolute'"),
    ],
)
@pytest.mark.parametrize("form", [lambda frame: frame, lambda frame: frame.to_dict("records")])
def test_data_on_other_terms_is_refused(tmp_path, form, change, words):
    after(nb.Stream(form(FRAME[:100]), loss="square", **BEGAN)).save(tmp_path / "run.nbo")
    run = nb.load(tmp_path / "run.nbo")
    with pytest.raises(nb.DataError, match=f"{words}.*start a new run"):
        run.stream(nb.Stream(form(FRAME[100:]), **BEGAN | change))
    later = FRAME[100:].assign(extra=1).rename(columns=str.upper)
    run.stream(nb.Stream(form(later), target="Y", drop=["z", "extra"], missing=[-200, "?"]))
    assert run.t == 300


def test_another_index_is_refused():
    run = after(nb.Stream(FRAME[:100], target="y", index="k"))
    for index in "x", ["k", "x"], None:
        with pytest.raises(nb.DataError, match="began with index='k'"):
            run.stream(nb.Stream(FRAME[100:], target="y", index=index))


POLLS = pd.DataFrame(40 + X, columns=["north", "south", "y"])


@pytest.mark.parametrize("learner", [nb.MLPoly, nb.Hedge, nb.FixedShare])
@pytest.mark.parametrize("stray", [736_000 + np.arange(300), X[:, 0] / 10])
@pytest.mark.parametrize("others", [["north", "south"], ["north"]])
def test_a_column_far_off_the_others_is_no_expert(learner, stray, others):
    polls, run = POLLS[[*others, "y"]].assign(day=stray), nb.Run({"it": learner()})
    with pytest.raises(nb.DataError, match=r"'day' is about.*drop=\['day'\].*experts="):
        run.stream(nb.Stream(polls, target="y"))
    run.stream(nb.Stream(polls, target="y", drop=["day"]))
    assert run["it"].features == others
    named = after(nb.Stream(polls, target="y"), learner=lambda: learner(experts=others))
    assert named["it"].loss == run["it"].loss
    with pytest.raises(nb.DataError, match="'day' is about"):
        named.add("late", learner())


def test_one_wild_forecast_or_a_forecast_of_zero_is_still_an_expert():
    polls = POLLS.assign(zero=0.0, wild=np.where(np.arange(300) == 0, 99_999, 40.0))
    assert after(nb.Stream(polls, target="y"), learner=nb.MLPoly).t == 300


@pytest.mark.parametrize("learner", [nb.ChiSquared, lambda: nb.EG(loss="log_wealth")])
def test_nor_is_a_date_a_price_ratio(learner):
    prices = pd.DataFrame(np.exp(X / 50), columns=[*"abc"]).assign(day=19620703 + np.arange(300))
    with pytest.raises(nb.DataError, match=r"drop=\['day'\]"):
        after(nb.Stream(prices), learner=learner)
    assert after(nb.Stream(prices, drop=["day"]), learner=learner).t == 300


def test_a_race_of_optimisers_asks_too():
    with pytest.raises(nb.DataError, match=ASKS):
        nb.labs.optimise(nb.Stream(X, THREE), {"gd": nb.GD()})
