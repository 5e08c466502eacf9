import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

import nbonline as nb
from tests.metric.reference import learned, random_pairs, separable_pairs, slow_pola


@pytest.mark.parametrize("d", [3, 40, 400])
@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_the_linear_kernel_is_the_primal_form(d, stored):
    X1, X2, y = random_pairs(200, d)
    primal, dual = learned(X1, X2, y), learned(stored(X1), stored(X2), y, kernel="linear")
    assert_allclose(dual.predictions, primal.predictions, atol=1e-8)
    assert_allclose(*(pdist(t.transform(X1[:30])) for t in (primal, dual)), atol=1e-7)


def test_the_linear_kernel_far_from_the_origin():
    X1, X2, y = random_pairs(200, 3)
    found = learned(X1 + 1e6, X2 + 1e6, y, kernel="linear").predictions
    assert_allclose(found, slow_pola(X1, X2, y)[2], atol=1e-7)


@pytest.mark.parametrize(
    ("settings", "kernel"),
    [
        ({"kernel": "rbf", "gamma": 0.7}, lambda X: rbf_kernel(X, gamma=0.7)),
        ({"kernel": "polynomial", "degree": 3}, polynomial_kernel),
        ({"kernel": rbf_kernel}, rbf_kernel),
    ],
)
@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_a_kernel_is_the_primal_form_on_its_features(settings, kernel, stored):
    X1, X2, y = random_pairs(60, 2)
    values, vectors = np.linalg.eigh(kernel(np.vstack([X1, X2])))
    features = vectors * np.sqrt(values.clip(0))
    expected = slow_pola(features[:60], features[60:], y)[2]
    assert_allclose(learned(stored(X1), stored(X2), y, **settings).predictions, expected, atol=1e-7)


def test_divergence_bound_and_spectrum_agree_with_the_primal_form():
    X1, X2, y, _ = separable_pairs(150, 3)
    y[::7] *= -1
    run = nb.Run({"linear": nb.POLA(kernel="linear", loss="squared_hinge")})
    run.add("primal", nb.POLA(loss="squared_hinge"))
    run.stream(nb.Pairs(X1, X2, y))
    for curve in ("regret", "divergence", "bound"):
        assert_allclose(run["linear"].curves[curve], run["primal"].curves[curve], 1e-2, 1e-2)
    dual, primal = run.panels("spectrum").values()
    for i in range(3):
        assert_allclose(dual.series[i].y, primal.series[i].y, atol=1e-8)


def test_it_stops_at_its_limit_and_loses_nothing():
    X1, X2, y = random_pairs(100, 3)
    scores = slow_pola(X1, X2, y)[2]
    stop = int(np.flatnonzero(y * scores < 1)[20])
    run = nb.Run({"dual": nb.POLA(kernel="linear", limit=20), "primal": nb.POLA()})
    run.stream(nb.Pairs(X1, X2, y), rows=5)
    with pytest.raises(nb.DataError, match=f"Row {stop + 1} .* limit of 20"):
        run.stream()
    assert run["dual"].t == run["primal"].t == stop
    assert_allclose(run["dual"].predictions, scores[:stop], atol=1e-8)
    run.add("dual", nb.POLA(kernel="linear", limit=100))
    run.stream()
    assert_allclose(run["dual"].predictions, scores, atol=1e-8)


def test_wide_sparse_text():
    X = sparse.random_array((60, 2**18), density=1e-4, rng=0, format="csr")
    run = nb.Run({"pola": nb.POLA(kernel="linear")})
    run.stream(nb.Pairs.drawn(nb.Stream(X, np.arange(60) % 3), 50))
    assert run["pola"].regret <= run["pola"].bound
    assert run["pola"].transform(X, 2).shape == (60, 2)
    assert run.panels()


@pytest.mark.parametrize(
    ("kernel", "message"),
    [(lambda X, Y: -X @ Y.T, "semidefinite"), (lambda X, Y: (X * Y).sum(), "a row for each")],
)
def test_a_function_that_is_no_kernel_is_refused(kernel, message):
    with pytest.raises(ValueError, match=message):
        learned(*random_pairs(20, 3), kernel=kernel)
