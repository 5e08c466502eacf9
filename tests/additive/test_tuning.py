"""With no rate, a learner is stable at any scale and its regret grows like √T."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import nbonline as nb
from tests.additive.test_updates import KINDS, problem, track


@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize("kind", ["gd", "pnorm"])
@pytest.mark.parametrize(("inputs", "labels"), [(2.0**-30, 2.0**30), (2.0**40, 2.0**-20)])
def test_units_do_not_matter(kind, loss, inputs, labels):
    X, _, y = problem("square")
    plain, scaled = (
        track(KINDS[kind](loss=loss), a * X, b * y) for a, b in [(1, 1), (inputs, labels)]
    )
    assert_allclose(scaled.predictions / labels, plain.predictions, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("inputs", [1e-9, 1, 1e9])
@pytest.mark.parametrize("labels", [1e-9, 1, 1e9])
def test_stable_at_any_scale(kind, inputs, labels):
    X, _, y = problem("square")
    X[100] *= 1e4
    for found in (
        track(KINDS[kind](), inputs * X, labels * y),
        track(KINDS[kind](), inputs * X, y > 0),
    ):
        assert not found.unstable
        assert found.regret - 1e-15 * found.loss <= found.certificate < np.inf  # to rounding


@pytest.mark.parametrize("labels", ["values", "classes"])
@pytest.mark.parametrize("kind", KINDS)
def test_regret_grows_no_faster_than_the_square_root(kind, labels):
    data = nb.datasets.sparse_target(d=10, k=1, n=160_000, noise=1.0, labels=labels)
    run, regrets = nb.Run({"it": KINDS[kind]()}), []
    for rows in (10_000, None):
        run.stream(data, rows)
        regrets.append(run["it"].regret)
    assert regrets[1] < 5 * regrets[0]  # 16 times the rows


@pytest.mark.parametrize("kind", KINDS)
def test_sparse_rows_tune_like_dense_ones(kind):
    X, _, y = problem("square")
    dense, thin = (track(KINDS[kind](), form(X), y) for form in (np.asarray, sparse.csr_array))
    assert_allclose(thin.predictions, dense.predictions, atol=1e-9)


def test_beats_the_running_mean_on_bike_rentals(data):
    bikes = nb.read(data / "bike_hour.csv.gz", target="cnt", drop=["casual", "registered"])
    run = nb.Run({"gd": nb.GD()})
    run.stream(bikes)
    assert run.summary()["gd"]["RMSE"] < run.summary()["running mean"]["RMSE"]


@pytest.mark.parametrize("loss", ["absolute", "epsilon_insensitive"])
@pytest.mark.parametrize("labels", [1, 100, 1e8])
def test_egu_takes_no_huge_step_under_a_bounded_slope(loss, labels):
    X = np.random.default_rng(0).random((600, 4))
    y = labels * (X @ [1, 2, 0.5, 0])
    found = track(nb.EGU(loss=loss), X, y)
    assert found.predictions.max() < 4 * y.max()
    assert found.loss < np.abs(y - y.mean()).sum()
