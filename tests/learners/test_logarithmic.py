from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import nbonline as nb
from tests.learners.cases import numbers
from tests.learners.ceilings import ceilings, held
from tests.learners.test_experts import VECTORS, track


@pytest.mark.parametrize(("name", "kind"), [("rls", nb.RLS), ("forward", nb.Forward)])
def test_vectors(name, kind):
    case = VECTORS[name]
    it = track(kind(ridge=case["parameters"]["a"]), case["inputs"]["x"], case["inputs"]["y"])
    assert_allclose(it.predictions, case["predictions"], rtol=0, atol=1e-12)
    assert_allclose(it.weights, case["final_weights"], rtol=0, atol=1e-12)


def test_weighted_rows_give_the_ridge_regression_and_its_divergence():
    rng = np.random.default_rng(0)
    (X, y), weight = numbers(rng, 40), rng.integers(3, size=40)
    it = track(nb.RLS(ridge=2), X, y, sample_weight=weight)
    A = 2 * np.eye(5) + (weight * X.T) @ X
    assert_allclose(it.weights, np.linalg.solve(A, (weight * X.T) @ y))
    away = it.comparator - it.weights
    assert it.divergence == pytest.approx(0.5 * away @ A @ away)
    assert held(it) == 1


def test_exact_on_timestamps_far_from_zero():
    t = 1_700_000_000 + 60 * np.arange(200)
    y = np.random.default_rng(0).integers(100, size=200)
    a, b, c = (
        200 + Fraction(1, 2**40),
        int(t.sum()),
        sum(int(v) ** 2 for v in t) + Fraction(1, 2**40),
    )
    p, q = int(y.sum()), int(t @ y)
    exact = [float((c * p - b * q) / (a * c - b * b)), float((a * q - b * p) / (a * c - b * b))]
    it = track(nb.RLS(ridge=2**-40), np.column_stack([np.ones(200), t]), y)
    assert_allclose(it.weights, exact, rtol=1e-7)


@pytest.mark.parametrize("kind", [nb.RLS, nb.Forward])
def test_with_no_ridge_each_columns_units_cancel(kind):
    X, y = numbers(np.random.default_rng(0), 100)
    scaled = track(kind(), X * [1e-60, 1e-6, 1, 1e9, 1e60], 1e12 * y)
    assert_allclose(scaled.predictions, 1e12 * track(kind(), X, y).predictions, rtol=1e-8)


@pytest.mark.parametrize("learner", [nb.RLS(), nb.Forward(), nb.Forward(0.5)], ids=repr)
def test_sparse_rows_and_forecasts_agree_with_the_stream(learner):
    X, y = numbers(np.random.default_rng(0), 30)
    X[X < 0], X[:29, 4], X[29, 4] = 0, 0, 1
    whole = track(learner, X, y).predictions
    assert_array_equal(track(learner, sparse.csr_array(X), y).predictions, whole)
    assert track(learner, X[:29], y[:29]).predict(X[29:]) == pytest.approx(whole[29])


def test_too_many_features_are_refused():
    with pytest.raises(nb.DataError, match="at most 2,048 features"):
        track(nb.RLS(), sparse.eye_array(3, 10**6, format="csr"), [1.0, 2.0, 3.0])


@given(st.integers(0, 999), st.sampled_from([None, 1e-3, 1.0, 100.0]), st.integers(1, 4))
def test_no_bound_is_passed(seed, ridge, d):
    rng = np.random.default_rng(seed)
    # Inputs that keep growing, with labels that keep turning, are the worst case for RLS.
    X = rng.normal(size=(25, d)) * (1 + seed % 3) ** np.arange(25.0)[:, None]
    y = (-1.0) ** np.arange(25) if seed % 2 else rng.uniform(-1, 1, size=25)
    assert held(track(nb.RLS(ridge), X, y, loss="square")) == 1
    for learner in (nb.RLS(ridge, clip=1), nb.Forward(ridge)):
        assert held(track(learner, X, y, loss="square")) == 2
    for forward in (True, False):
        assert held(track(nb.Gaussian(forward), X)) == 2
    for prior in (0.5, 1):
        assert held(track(nb.Bernoulli(prior), 1.0 * (seed % 5 < X))) == 1


TURNING = (-1.0) ** np.arange(400)
TIGHT = {
    "RLS": (nb.RLS(20), np.ones((400, 1)), TURNING),
    "Forward": (nb.Forward(20), np.ones((400, 1)), TURNING),
    "Krichevsky-Trofimov": (nb.Bernoulli(), np.ones((400, 2))),
    "Laplace": (nb.Bernoulli(1), np.ones((400, 2))),
    "Gaussian": (nb.Gaussian(), TURNING[:, None]),
}


@pytest.mark.parametrize("case", TIGHT.values(), ids=TIGHT)
def test_bounds_are_within_twice_a_hard_case(case):
    it = track(*case, **({"loss": "square"} if len(case) == 3 else {}))
    assert held(it) == 1 + isinstance(case[0], nb.Forward | nb.Gaussian)
    assert all(ceiling[-1] <= 2 * it.regret for ceiling in ceilings(it))


def test_densities_pay_the_negative_log_likelihood():
    coin = track(nb.Bernoulli(), [[1], [1], [0]])
    assert_allclose(np.exp(-coin.predictions), [1 / 2, 3 / 4, 1 / 6])
    assert coin.loss - coin.regret == pytest.approx(-np.log(4 / 27))
    assert coin.divergence == pytest.approx(2 / 3 * np.log(16 / 15) + 1 / 3 * np.log(8 / 9))
    assert_allclose(track(nb.Gaussian(), [[2.0], [3.0], [1.0]]).predictions, [2, 2, 2 / 9])
    plain = track(nb.Gaussian(forward=False), [[2.0], [3.0], [1.0]])
    assert_allclose(plain.predictions, [2, 1 / 2, 9 / 8])
    assert plain.certificate == pytest.approx(2 + 1 / 4 + 3 / 8)


def test_bernoulli_names_a_value_that_is_not_a_bit():
    with pytest.raises(nb.DataError, match=r"Row 2.*'x0' is 2"):
        track(nb.Bernoulli(), [[1], [2]])
