import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import nbonline as nb
from nbonline.batch.objective import differences
from nbonline.learners.networks.cascade import covariances

both = pytest.mark.parametrize("kind", [nb.Upstart, nb.CascadeCorrelation])


def grown(kind, X, y, steps, **settings):
    """After a step of growth for each pass over the rows."""
    run = nb.Run({"net": kind(every=len(X), memory=len(X), **settings)})
    run.stream(nb.Stream(X, y, epochs=steps))
    return run


def units(run):
    return int(run["net"].weights[1:].any(axis=1).sum())


def test_the_puzzles_are_what_they_claim():
    parity, spirals = nb.datasets.parity(5), nb.datasets.two_spirals()
    assert len(np.unique(parity.X, axis=0)) == 32
    assert_array_equal(np.prod(1 - 2 * parity.X, axis=1), 1 - 2 * parity.y)
    assert_array_equal(spirals.X[spirals.y == 1], -spirals.X[spirals.y == 0])
    assert_allclose(spirals.X[-2], [0, 0.5], atol=1e-12)
    with pytest.raises(ValueError, match="from 2 to 20"):
        nb.datasets.parity(64)


@both
def test_it_predicts_before_it_has_grown(kind):
    run = nb.Run({"net": kind()})
    run.stream(nb.datasets.xor(), rows=0)
    assert len(run["net"].predict([[0, 1], [1, 1]])) == 2
    run.stream()
    assert "only linear until row 400" in str(run.summary())


@both
def test_it_learns_from_fewer_rows_than_it_grows_on(kind):
    X = np.random.default_rng(0).normal(size=(150, 3))
    run = nb.Run({"net": kind()})
    run.stream(nb.Stream(X, X[:, 0] > X[:, 1]))
    assert run.summary()["net"]["error rate"] < 0.2 and not run["net"].state["units"]


@both
@pytest.mark.parametrize("bits", [2, 3, 4, 5])
def test_it_solves_parity_and_then_stops_growing(kind, bits):
    data = nb.datasets.parity(bits)
    run = grown(kind, data.X, data.y, 15)
    assert_array_equal(run["net"].predict(data.X), data.y)
    assert 1 <= units(run) <= bits + 1
    assert "it fits the kept rows" in str(run.summary())


@both
def test_separable_rows_need_no_hidden_unit(kind):
    X = nb.datasets.parity(5).X
    assert units(grown(kind, X, X.sum(axis=1) > 2, 4)) == 0


@given(st.integers(0, 10_000), st.booleans(), st.sampled_from([1, 50]))
def test_upstart_ends_with_any_labels_right_however_poorly_its_units_train(seed, bits, epochs):
    rng = np.random.default_rng(seed)
    X = nb.datasets.parity(4).X if bits else rng.normal(size=(10, 2)) * [1e-6, 1e6]
    y = np.append([0, 1], rng.integers(2, size=len(X) - 2))
    run = grown(nb.Upstart, X, y, 61, epochs=epochs, max_units=60, seed=seed)
    assert_array_equal(run["net"].predict(X), y)


def test_upstart_is_never_worse_than_its_first_unit_on_the_way():
    data = nb.datasets.two_spirals()
    errors = grown(nb.Upstart, data.X, data.y, 30).panels("growth")["growth:net"].series[0].y
    assert errors[-1] < errors[0] == errors.max()


@both
def test_contradictory_labels_are_reported_and_the_commoner_wins(kind):
    xor = nb.datasets.xor()
    X, y = np.vstack([xor.X, xor.X, [[0, 0]]]), np.r_[xor.y, xor.y, 1]
    run = grown(kind, X, y, 30)
    assert "labels contradict each other on 1 of the kept inputs" in str(run.summary())
    assert_array_equal(run["net"].predict(xor.X), xor.y)
    assert units(run) <= 2


@both
def test_rows_that_are_all_alike_do_no_harm(kind):
    run = grown(kind, np.ones((4, 2)), [0, 1, 0, 1], 5)
    assert "contradict" in str(run.summary())
    assert units(run) == 0 and np.isfinite(run["net"].weights).all()
    assert run.panels(run.panel_names)


@both
def test_it_stops_at_its_cap_and_says_so(kind):
    data = nb.datasets.two_spirals()
    run = grown(kind, data.X, data.y, 6, max_units=2)
    assert units(run) == 2
    assert "stopped at its cap of 2 hidden units" in str(run.summary())


def test_cascade_solves_two_spirals_and_never_changes_a_frozen_unit():
    data = nb.datasets.two_spirals()
    run = grown(nb.CascadeCorrelation, data.X, data.y, 20)
    assert_array_equal(run["net"].predict(data.X), data.y)
    hidden = run["net"].curves["weights"][:, 1:]
    assert ((hidden == 0) | (hidden == hidden[-1])).all()


def test_the_candidates_gradient_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    w, inputs, errors = rng.normal(size=4), rng.normal(size=(30, 4)), rng.normal(size=(30, 3))
    errors -= errors.mean(axis=0)

    def merit(w):
        return 29 * np.abs(np.cov(np.tanh(inputs @ w), errors.T)[0, 1:]).sum()

    merits, slopes = covariances(w[None], inputs, errors)
    assert merits[0] == pytest.approx(merit(w))
    assert_allclose(slopes[0], differences(merit, w), atol=1e-7)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e10])
def test_cascade_fits_a_curve_at_any_scale(scale):
    data = nb.datasets.noisy_curve(100, noise=0)
    X, y = data.X / scale, scale * (data.y + 50)
    run = grown(nb.CascadeCorrelation, X, y, 20)
    assert np.mean((run["net"].predict(X) - y) ** 2) <= 0.01 * y.var()
    assert units(run) < 19


def test_what_it_cannot_take_is_refused():
    with pytest.raises(nb.DataError, match="at most 2,000 features"):
        grown(nb.Upstart, np.eye(3, 2001), [0, 1, 0], 1)
    with pytest.raises(nb.DataError, match="smooth loss"):
        grown(nb.CascadeCorrelation, np.eye(3), [0, 1, 0], 1, loss="hinge")
    with pytest.raises(nb.DataError, match="two classes"):
        grown(nb.Upstart, np.eye(3), ["a", "b", "c"], 1)
    with pytest.raises(ValueError, match="max_units"):
        nb.Upstart(max_units=10**6)
