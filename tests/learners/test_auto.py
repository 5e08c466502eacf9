import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import nbonline as nb
from tests.learners.cases import numbers, three_classes, two_classes
from tests.learners.ceilings import held
from tests.learners.test_experts import track

every_task = pytest.mark.parametrize("make", [numbers, two_classes, three_classes])


def auto(*arrays, **options):
    return track(nb.Auto(), *arrays, **options)


def late_loss(it, y, rows=500):
    return 0.5 * np.mean((it.predictions - y)[-rows:] ** 2)


@every_task
def test_the_units_and_origins_of_inputs_cancel(make):
    X, y = make(np.random.default_rng(0), 300)
    usual = auto(X, y).predictions
    assert_allclose(auto(X * 2.0 ** np.array([-200, -20, 0, 30, 200]), y).predictions, usual)
    assert auto(X + 1e6, y).loss == pytest.approx(auto(X, y).loss, rel=1e-4)


def test_the_units_and_origin_of_labels_cancel():
    X, y = numbers(np.random.default_rng(0), 300)
    usual = auto(X, y).predictions
    for scale in (2.0**-100, 2.0**100):
        assert_allclose(auto(X, scale * y).predictions, scale * usual)
    assert_allclose(auto(X, y + 1e6).predictions[1:] - 1e6, usual[1:], atol=1e-4)


@every_task
@pytest.mark.parametrize("d", [5, 400])
def test_sparse_and_dense_rows_give_the_same(make, d):
    X, y = make(np.random.default_rng(0), 200, d)
    X[X < 0.5] = 0
    assert_array_equal(auto(sparse.csr_array(X), y).predictions, auto(X, y).predictions)


@every_task
def test_a_forecast_is_what_the_stream_would_predict(make):
    X, y = make(np.random.default_rng(0), 200)
    before, streamed = auto(X[:-1], y[:-1]), auto(X, y).predictions[-1]
    if make is numbers:
        assert before.predict(X[-1:]) == pytest.approx(streamed)
    else:
        assert before.predict_proba(X[-1:])[0, -streamed.size :] == pytest.approx(streamed)


def test_its_weights_are_the_model_and_a_constant_column_takes_the_intercept():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(50, 3, 5000), np.full(5000, 2.0), rng.integers(2, size=5000)])
    it = auto(X, X @ [0.5, 40, -3] + 0.1 * rng.normal(size=5000))
    assert_allclose(it.weights, [0.5, 40, -3], rtol=0.01)
    assert_allclose(it.predict(X[:50]), X[:50] @ it.weights, atol=0.01)


def test_on_steady_rows_it_is_about_as_good_as_least_squares():
    X, y = numbers(np.random.default_rng(0), 5000, 20)
    assert auto(X, y).loss < 1.02 * track(nb.RLS(), X, y).loss


def test_it_follows_a_change_and_its_panel_says_who_leads():
    rng = np.random.default_rng(0)
    X, y = numbers(rng, 3000)
    run = nb.Run({"it": nb.Auto()})
    run.stream(nb.Stream(X, y + np.cumsum(rng.normal(size=3000))))
    series = run.panels(["members"])["members:it"].series
    assert_allclose(sum(s.y for s in series), 1)
    assert max(series, key=lambda s: s.y[-1]).label == "Kalman, moving level"
    y[1500:] *= -1
    assert late_loss(auto(X, y), y, 1300) < 2 * 0.5 * 0.3**2


def test_a_trend_is_followed_exactly():
    t = 1.7e9 + 3600.0 * np.arange(2000)
    y = (t - t[0]) / 3600
    assert late_loss(auto(t[:, None], y), y) < 1e-3


def test_it_recovers_from_a_wild_input_or_label():
    X, y = numbers(np.random.default_rng(0), 6000)
    clean = late_loss(auto(X, y), y)
    wild_X, wild_y = X.copy(), y.copy()
    wild_X[100, 0], wild_y[100] = 1e9, 1e4
    assert auto(wild_X, y).loss < 3 * auto(X, y).loss
    assert late_loss(auto(X, wild_y), y) < 3 * clean


def test_features_and_classes_may_join_late():
    rng = np.random.default_rng(0)

    def rows():
        for t in range(900):
            label = rng.choice(["ant", "bee", "cat"][: 2 + (t > 300)])
            # The passing features take it past the width at which the filters are dropped.
            yield {f"is {label}": 1.0, "noise": rng.normal(), f"passing {t // 5}": 1.0}, str(label)

    it = auto(rows())
    assert it.weights.shape[0] == 3
    assert list(it.predict([{"is cat": 1.0}, {"is ant": 1.0}])) == ["cat", "ant"]
    assert it.loss < 50


def test_a_row_with_no_weight_teaches_nothing_and_the_weights_units_cancel():
    rng = np.random.default_rng(0)
    (X, y), weight = numbers(rng, 200), rng.integers(3, size=200)
    kept = weight > 0
    alone = auto(X[kept], y[kept], sample_weight=1024 * weight[kept])
    assert_allclose(auto(X, y, sample_weight=weight).predictions[kept], alone.predictions)


@given(st.integers(0, 9999), st.sampled_from(["square", "logistic", "softmax"]))
def test_no_rows_make_it_unstable(seed, loss):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy(size=(300, 4)) * 10.0 ** rng.integers(-9, 9, size=4)
    X = np.column_stack([X, X[:, 0], np.ones(300), np.zeros(300), 1.1 ** np.arange(300)])
    X *= rng.uniform(size=X.shape) < rng.choice([0.1, 1.0])
    y = rng.integers(2 if loss == "logistic" else 4, size=300)
    y = np.sort(y) if seed % 2 else y
    run = nb.Run({"it": nb.Auto()})
    run.stream(nb.Stream(X, y, loss=loss))
    assert not run["it"].unstable
    assert run["it"].loss < 1.5 * run.summary()["running mean"]["total loss"]


def test_its_bound_holds_against_an_adversary():
    rng = np.random.default_rng(0)

    def spite(t, w):
        x = rng.normal(size=3)
        return x, -np.sign(w @ x)

    assert held(auto(nb.Adversary(spite, d=3, rows=200)))


def test_it_beats_rivers_default_on_phishing():
    from river import datasets, linear_model, preprocessing

    rows, theirs = list(datasets.Phishing()), 0.0
    model = preprocessing.StandardScaler() | linear_model.LogisticRegression()
    for x, y in rows:
        theirs -= np.log(model.predict_proba_one(x)[y])
        model.learn_one(x, y)
    assert auto(rows).loss < 0.9 * theirs


def test_too_many_weights_are_refused():
    with pytest.raises(nb.DataError, match="at most"):
        auto(sparse.eye_array(3, 2**23, format="csr"), ["a", "b", "c"])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_under_late_labels_members_are_judged_by_their_late_scores(form, tmp_path):
    # The last label says much about the next one, and misleads about the one four rows on.
    X, y = numbers(np.random.default_rng(0), 2000)
    y += 3 * np.sin(np.arange(2000) * np.pi / 4)
    it = auto(form(X), y, delay=3)
    assert it.loss < 1.1 * track(nb.RLS(), X, y, delay=3).loss
    cut = nb.Run({"it": nb.Auto()})
    for rows in (2, 5, 90):
        cut.stream(nb.Stream(form(X), y, delay=3), rows)
    cut.save(tmp_path / "run.nbo")
    cut = nb.load(tmp_path / "run.nbo")
    cut.stream(nb.Stream(form(X), y, delay=3))
    assert_array_equal(cut["it"].predictions, it.predictions)
    other = auto(form(X), np.append(y[:100], -y[100:]), delay=3)
    assert_array_equal(other.predictions[:104], it.predictions[:104])
