"""`learn_one` and its kin agree with a run on the same rows."""

import copy
import pickle
from collections import Counter
from types import MappingProxyType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import nbonline as nb
from nbonline import river
from nbonline.learners import labels
from tests.learners.test_every_learner import CASES


def weights(model):
    return list(model.one_by_one.weights.values())


def raced(learner, rows):
    run = nb.Run({"it": learner})
    run.stream(nb.Stream(iter(rows), prepare=False))
    return run["it"]


@pytest.mark.parametrize("learner", [nb.Auto, nb.GD, nb.RLS, nb.MLP, nb.AdaHedge, nb.MLPoly])
def test_a_prediction_changes_nothing(learner):
    rng, asked, quiet = np.random.default_rng(0), learner(), learner()
    for t in range(40):
        # "late" is known but zero at first, so a question is the first to give it a size.
        x = {"a": rng.normal(), "late": rng.normal() * (t > 20)}
        asked.predict_one({"a": 3.0, "late": 1e3})
        for model in asked, quiet:
            model.learn_one(x, x["a"] - x["late"])
    assert weights(asked) == weights(quiet)
    assert weights(pickle.loads(pickle.dumps(asked))) == weights(quiet)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_every_learner_agrees_with_a_run(case):
    *points, y = arrays = case.arrays(np.random.default_rng(0), 60)
    points = points if case.labelled else arrays
    xs = [[{f"x{j}": v for j, v in enumerate(row) if v == v} for row in X.tolist()] for X in points]
    ys = y.tolist() if case.labelled else [None] * len(y)
    model, run = case.learner(), nb.Run({"it": case.learner()})
    if len(points) == 2:
        rows, data = list(zip(zip(*xs, strict=True), ys, strict=True)), nb.Pairs(*arrays)
    else:
        rows = list(zip(xs[0], ys, strict=True))
        # Given as a generator, so that classes join as they appear.
        data = nb.Stream(iter(rows if case.labelled else xs[0]), prepare=False)
    try:
        run.stream(data)
    except nb.DataError as error:
        with pytest.raises(nb.DataError, match=str(error)[-40:]):
            for x, label in rows:
                model.learn_one(x, label)
        return
    predicted = []
    for x, label in rows:
        predicted.append(model.predict_one(x))
        model.learn_one(x, label)
    track, record = run["it"], run["it"].record
    assert_allclose(weights(model), track.weights.ravel(), rtol=1e-9, atol=1e-12)
    # A run knows of a class from the row that brings it, so compare once all have come.
    expected = labels.decoded(record.scores[-1][-30:], record.view.task).tolist()
    named = isinstance(expected[0], str)
    assert predicted[-len(expected) :] == (expected if named else pytest.approx(expected, rel=1e-9))


words = st.dictionaries(
    st.sampled_from("abcdef"), st.sampled_from([-1.0, 0.5, 2, True]), min_size=1
)


@pytest.mark.parametrize(
    ("make", "choices"),
    [
        (nb.GD, [0.5, 2.25, -3.0]),
        (nb.EG, [0.5, 0.25]),
        (nb.PNorm, [True, False]),
        (nb.PAUM, ["spam", "ham"]),
        (lambda: nb.GD(rate=0.1, momentum=0.5), ["ant", "bee", "cat"]),
        (lambda: nb.EGPM(rate=lambda t: 1 / t), [0.5, 2.25]),
    ],
)
@given(data=st.data())
def test_features_and_classes_may_appear_late_in_any_order(make, choices, data):
    rows = data.draw(st.lists(st.tuples(words, st.sampled_from(choices)), min_size=1, max_size=20))
    rows = [({key: float(value) for key, value in x.items()}, x, y) for x, y in rows]
    model, track = make(), raced(make(), [(floats, y) for floats, _, y in rows])
    for _, x, y in rows:
        model.predict_one(x | {"never learned": 1.0})
        model.learn_one(x, y)
    task = track.record.view.task
    expected = {model.weight_name(i, task): w for i, w in enumerate(track.weights.ravel())}
    assert model.one_by_one.weights == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("make", [nb.AdaHedge, nb.MLPoly, nb.Aggregating, lambda: nb.MLP(4)])
@pytest.mark.parametrize("label", [float, lambda value: bool(value > 0.5)])
def test_usual_rows_mix_with_those_that_lack_a_feature_or_are_sure(make, label):
    rng, model = np.random.default_rng(0), make()
    rows = [({"a": 0.5, "b": 0.25, "c": 0.75}, label(value)) for value in (0.1, 0.9)]
    for _ in range(200):
        keys = rng.permutation(["a", "b", "c"])[: rng.choice([2, 3, 3, 3])].tolist()
        rows.append(({key: round(rng.random(), 1) for key in keys}, label(rng.random())))
    for x, y in rows:
        model.predict_one(x)
        model.learn_one(x, y)
    assert_allclose(weights(model), raced(make(), rows).weights, rtol=1e-8, atol=1e-12)


def test_a_forecast_that_is_no_probability_changes_nothing():
    model = nb.AdaHedge()
    for y in True, False, True:
        model.learn_one({"a": 0.9, "b": 0.4}, y)
    before = weights(model)
    with pytest.raises(nb.DataError, match=r"Row 4: column 'b' is 1\.5"):
        model.learn_one({"a": 0.9, "b": 1.5}, True)
    assert weights(model) == before


@pytest.mark.parametrize("make", [nb.MLPoly, nb.ChiSquared, lambda: nb.EG(loss="log_wealth")])
def test_text_is_no_forecast_or_price(make):
    with pytest.raises(nb.DataError, match="'shop' is text"):
        make().learn_one({"a": 1050.0, "b": 950.0, "shop": "north"}, 1000.0)
    assert nb.MLPoly(experts=["a", "b"]).predict_one({"a": 1050, "b": 950, "shop": "n"}) == 1000


def forecasts(classes, positive):
    chances = [0.9 if label == positive else 0.1 for label in classes * 10]
    return [({"good": p, "bad": 1 - p}, y) for p, y in zip(chances, classes * 10, strict=True)]


@pytest.mark.parametrize("make", [nb.Hedge, nb.WeightedMajority])
@pytest.mark.parametrize("classes", [[True, False], [1, 0], [1, -1], ["Yes", "no"]])
@pytest.mark.parametrize("order", [1, -1])
def test_experts_forecast_the_positive_class_whichever_comes_first(make, classes, order):
    model, rows = river.OnlineClassifier(make()), forecasts(classes[::order], classes[0])
    for x, y in rows:
        model.learn_one(x, y)
    assert model.model.one_by_one.weights == pytest.approx({"good": 1, "bad": 0}, abs=1e-3)
    run = nb.Run({"it": make()})
    run.stream(nb.Stream(*map(list, zip(*rows, strict=True))))
    assert_allclose(run["it"].weights, weights(model.model))


@pytest.mark.parametrize("classes", [["spam", "ham"], ["ham", "spam"], [1, 2], [2, 1]])
def test_experts_refuse_labels_that_leave_the_positive_class_in_doubt(classes):
    model, rows = nb.Hedge(loss="logistic"), forecasts(classes, max(classes))
    with pytest.raises(nb.DataError, match="Give that class as True"):
        for x, y in rows[:2]:
            model.learn_one(x, y)
    run = nb.Run({"it": nb.Hedge()})
    run.stream(nb.Stream(*map(list, zip(*rows, strict=True))))
    assert run["it"].weights[0] > 0.99


def test_a_prediction_follows_a_new_rate_at_once():
    x, model, run = {"a": 0.1, "b": 0.6}, nb.Aggregating(4), nb.Run({"it": nb.Aggregating(4)})
    model.learn_one(x, 0.9)
    run.stream(nb.Stream([x, x], [0.9, 0.2], loss="square"), rows=1)
    model.rate = run.learners["it"].rate = 0.05
    run.stream()
    assert model.predict_one(x) == pytest.approx(run["it"].predictions[1])


def test_the_advice_on_blowing_up_is_a_runs():
    rows, model = [{"a": 1.0, "b": 2.0}], nb.GD(loss="log_wealth", start=[1.0, -0.5])
    with pytest.warns(nb.UnstableWarning, match="Use EG"):
        raced(model, rows)
    with pytest.raises(ValueError, match="Use EG"):
        model.learn_one(rows[0])


@pytest.mark.parametrize("loss", ["logistic", "tanh", "softmax"])
def test_probabilities_are_a_runs(cancer, loss):
    rows = [(dict(zip("abc", x, strict=False)), "ny"[y]) for x, y in zip(*cancer, strict=True)]
    model, track = nb.GD(loss=loss), raced(nb.GD(loss=loss), rows)
    for x, y in rows:
        model.learn_one(x, y)
    expected = dict(zip(track.classes, track.predict_proba([x])[0], strict=True))
    assert model.predict_proba_one(x) == pytest.approx(expected)


def test_before_every_class_is_seen():
    model, x = nb.GD(), {"a": 1.0}
    assert model.predict_one(x) == 0
    assert model.predict_proba_one(x) == {False: 0.5, True: 0.5}
    model.learn_one(x, True)
    assert model.predict_proba_one(x)[True] > 0.5 > model.predict_proba_one(x)[False]
    assert nb.GD(loss="softmax").predict_one(x) is None
    assert nb.GD(loss="softmax").predict_proba_one(x) == {}


@pytest.mark.parametrize(
    "form", [Counter, MappingProxyType, lambda x: [*x.values()], lambda x: np.array([*x.values()])]
)
def test_other_forms_of_a_row(form):
    model = nb.GD(rate=0.5)
    for x0, x1, y in [(1, 0, 4.0), (0, np.float32(1), np.int8(2)), (-1, False, -4)]:
        model.learn_one(form({"x0": x0, "x1": x1}), y)
    assert model.one_by_one.weights == {"x0": 3.0, "x1": 1.0}


def test_a_new_rate_and_a_sample_weight_take_effect_at_once():
    model = nb.GD(rate=0.5)
    model.learn_one({"a": 1.0}, 2.0)
    model.rate = 0.25
    model.learn_one({"a": 1.0}, 5.0)
    model.learn_one({"a": 1.0}, 4.0, w=2)
    assert weights(model) == [3.0]


@pytest.mark.parametrize(
    ("x", "y", "w", "message"),
    [
        ({"a": np.nan, "b": 1.0}, 1.5, 1, "Row 3: 'a' is nan"),
        ({"a": None, "new": 1.0}, 1.5, 1, "'a' is None"),
        ({"a": [1.0], "b": 1.0}, 1.5, 1, r"'a' is \[1.0\]"),
        ({"a": 1.0, "b": 1.0}, np.inf, 1, "the label is inf"),
        ({"a": 1.0, "new": 1.0}, None, 1, "the label is None"),
        ({"a": 1.0, "b": 1.0}, "tall", 1, "earlier ones were numbers"),
        ({"a": 1.0, "b": 1.0}, 1.5, -1, "w must be"),
        (7, 1.5, 1, "Expected a dict"),
    ],
)
def test_a_bad_row_changes_nothing(x, y, w, message):
    model, clean, row = nb.GD(), nb.GD(), {"a": 1.0, "b": -1.0}
    for label in (1.5, 2.5, 0.5):
        if label == 0.5:
            with pytest.raises((ValueError, TypeError), match=message):
                model.learn_one(x, y, w)
        model.learn_one(row, label)
        clean.learn_one(row, label)
    assert model.one_by_one.weights == clean.one_by_one.weights


def test_other_mistakes_name_their_remedy():
    model = nb.GD(rate=5.0)
    with pytest.raises(ValueError, match=r"unstable at row \d+\. Lower its rate"):
        for _ in range(100):
            model.learn_one({"a": 1.0}, 1.5)
    with pytest.raises(ValueError, match="loss='logistic'"):
        model.predict_proba_one({"a": 1.0})
    model = nb.PassiveAggressive()
    for label in ("ant", "bee"):
        model.learn_one({"a": 1.0}, label)
    with pytest.raises(nb.DataError, match="takes two classes"):
        model.learn_one({"a": 1.0}, "cat")
    with pytest.raises(nb.DataError, match="no sample weights"):
        model.learn_one({"a": 1.0}, "ant", w=2)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_goes_on_alone(clone):
    model = nb.GD(rate=0.5)
    for _ in range(2):
        model.learn_one({"a": 1.0}, 4.0)
    other = clone(model)
    for _ in range(2):
        other.learn_one({"a": 1.0}, 7.0)
    assert (weights(model), weights(other)) == ([3.0], [6.0])


def test_runs_neither_see_nor_change_what_it_learned():
    model = nb.GD(rate=0.5)
    model.learn_one({"a": 1.0}, 4.0)
    assert raced(model, [({"a": 1.0}, 10.0)]).weights == [5.0]
    assert weights(model) == [2.0]
