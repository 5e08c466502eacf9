"""Regularised fits and their studies, against scikit-learn and theory."""

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import QuantileRegressor, Ridge
from sklearn.svm import LinearSVC, LinearSVR

from nbonline import DataError
from nbonline.batch import (
    ERM,
    Distribution,
    Gaussian,
    Ivanov,
    Polynomial,
    Tikhonov,
    lambda_path,
    leave_one_out,
    risk_curves,
)
from nbonline.datasets import noisy_curve

rng = np.random.default_rng(0)
X, NEW, N = rng.normal(size=(40, 3)), rng.normal(size=(9, 3)), 40
y = np.sin(X[:, 0]) + X[:, 1] + 0.5 * rng.normal(size=N)
LOSSES = ["square", "absolute", "epsilon_insensitive", "hinge", "logistic"]


def labels(loss):
    return y > 0 if loss in ("hinge", "logistic") else y


@pytest.mark.parametrize("lam", [1e-5, 0.01, 3])
@pytest.mark.parametrize(
    "kernel, peer",
    [
        (None, Ridge(fit_intercept=False)),
        (Gaussian(2), KernelRidge(kernel="rbf", gamma=1 / 8)),
        (Polynomial(3), KernelRidge(kernel="poly", degree=3, gamma=1)),
        (lambda A, B: A @ B.T, KernelRidge()),
    ],
)
def test_tikhonov_is_ridge_with_alpha_2n_lambda(kernel, peer, lam):
    theirs = peer.set_params(alpha=2 * N * lam).fit(X, y).predict(NEW)
    assert Tikhonov(lam, kernel=kernel).fit(X, y).predict(NEW) == pytest.approx(theirs, abs=1e-8)


def test_losses_with_kinks_agree_with_scikit_learn():
    options = {"C": 1 / (2 * N * 0.05), "fit_intercept": False, "tol": 1e-10, "max_iter": 10**6}
    for model, peer in [
        (Tikhonov(0.05, loss="hinge"), LinearSVC(loss="hinge", **options)),
        (Tikhonov(0.05, loss="epsilon_insensitive"), LinearSVR(epsilon=0.1, **options)),
        (ERM(loss="absolute"), QuantileRegressor(alpha=0, fit_intercept=False)),
    ]:
        theirs = peer.fit(X, labels(model.loss)).coef_.ravel()
        assert model.fit(X, labels(model.loss)).weights == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("kernel", [None, Gaussian(2)])
@pytest.mark.parametrize("loss", LOSSES)
def test_ivanov_is_tikhonov_at_the_matching_radius(loss, kernel):
    penalised, given = Tikhonov(0.05, loss=loss, kernel=kernel), labels(loss)
    expected = penalised.fit(X, given).predict(NEW)
    constrained = penalised.as_ivanov(X, given)
    for model in constrained, constrained.as_tikhonov(X, given):
        assert model.fit(X, given).predict(NEW) == pytest.approx(expected, abs=1e-4)


def test_a_slack_bound_is_no_penalty():
    assert Ivanov(100).as_tikhonov(X, y).lam == 0
    assert Ivanov(100).fit(X, y).weights == pytest.approx(np.linalg.lstsq(X, y)[0])


def test_a_high_degree_keeps_its_digits():
    data = noisy_curve(25)
    theirs = np.polynomial.Legendre.fit(data.X[:, 0], data.y, 15)(data.X[:, 0])
    ours = ERM(kernel=Polynomial(15)).fit(data.X, data.y).predict(data.X)
    assert ours == pytest.approx(theirs, abs=1e-6)


def test_a_fit_says_when_the_rows_are_separable():
    assert "separable" in ERM(loss="logistic").fit(X, X[:, 0] > 0).note
    assert not Ivanov(1, loss="logistic").fit(X, X[:, 0] > 0).note


def test_leaving_one_out_agrees_with_the_hat_matrix():
    hat = X @ np.linalg.solve(X.T @ X + 2 * N * 0.1 * np.eye(3), X.T)
    expected = 0.5 * ((y - hat @ y) / (1 - hat.diagonal())) ** 2
    found = leave_one_out(Tikhonov(0.1), X, y)
    assert found.left_out == pytest.approx(expected) and found.bound is None


@pytest.mark.parametrize("lam", [0.01, 1])
@pytest.mark.parametrize("loss", LOSSES[1:])
def test_stability_stays_under_its_bound(loss, lam):
    found = leave_one_out(Tikhonov(lam, loss=loss, kernel=Gaussian()), X[:20], labels(loss)[:20])
    assert 0 < found.beta <= found.bound * (1 + 1e-6)
    assert found.bound == pytest.approx(1 / (2 * 20 * lam))


def test_validation_agrees_with_refitting_scikit_learn():
    lams, kernel = [1e-6, 1e-2, 10], Gaussian(2)
    path = lambda_path(ERM(kernel=kernel), X, y, lams, folds=N)
    for lam, found in zip(lams, path.validation, strict=True):
        peer = KernelRidge(alpha=2 * (N - 1) * lam, kernel="rbf", gamma=1 / 8)
        left_out = [peer.fit(X[k], y[k]).predict(X[~k])[0] for k in ~np.eye(N, dtype=bool)]
        assert found == pytest.approx(np.mean(0.5 * (left_out - y) ** 2), rel=1e-6)
    assert path.chosen == 1e-2


@pytest.mark.parametrize("loss", ["square", "absolute"])
def test_the_default_range_follows_the_units(loss):
    plain, scaled = (lambda_path(ERM(loss=loss), X * a, y * b) for a, b in [(1, 1), (1e4, 1e-3)])
    assert scaled.fit.predict(NEW * 1e4) * 1e3 == pytest.approx(plain.fit.predict(NEW), rel=1e-4)


@pytest.mark.parametrize("loss", LOSSES[:3])
def test_true_risk_agrees_with_a_large_sample(loss):
    data, large = noisy_curve(30), noisy_curve(400_000, seed=1)
    f = ERM(loss=loss, kernel=Polynomial(5)).fit(data.X, data.y)
    assert data.distribution.risk(f) == pytest.approx(f.risk(large.X, large.y), rel=0.01)


def test_the_split_of_error_in_closed_form():
    """The best line for x² is ⅓, which misses by E(x² − ⅓)² = 4/45."""
    curves = risk_curves(ERM(kernel=Polynomial(1)), Distribution(np.square, 0.3), [10, 1000], 30)
    assert curves.least == pytest.approx(0.045) and curves.approximation == pytest.approx(2 / 45)
    small, large = curves.estimation.mean(axis=1)
    assert (curves.estimation >= 0).all() and large < small / 30
    assert curves.empirical[0].mean() < curves.best_in_class < curves.true[0].mean()


def test_a_larger_sample_extends_a_smaller():
    assert noisy_curve(50).y[:20].tolist() == noisy_curve(20).y.tolist()


@pytest.mark.parametrize(
    "attempt, error, words",
    [
        (lambda: Tikhonov(-1), ValueError, "lam must be"),
        (lambda: Ivanov(0), ValueError, "bound must be"),
        (lambda: ERM(loss="softmax"), ValueError, "will not do"),
        (lambda: ERM(kernel="rbf"), ValueError, "Gaussian"),
        (lambda: ERM(kernel=lambda A, B: -A @ B.T).fit(X, y), ValueError, "not a kernel"),
        (lambda: ERM().fit([[1, 2], [3, np.nan]], [1, 2]), DataError, "Row 1, column 1"),
        (lambda: ERM().fit(X, y[1:]), DataError, "40 rows"),
        (lambda: ERM().fit([], []), DataError, "with rows"),
        (lambda: ERM().fit(["a"], [1]), DataError, "numbers only"),
        (lambda: ERM().fit(X, y).predict(X[:, :2]), DataError, "2 columns"),
        (lambda: ERM(loss="hinge").fit(X, y), DataError, "±1"),
        (lambda: ERM(kernel=Gaussian()).fit(*[np.arange(2001)] * 2), DataError, "2,000"),
        (lambda: leave_one_out(ERM(), *[np.arange(1001)] * 2), DataError, "1,000"),
        (lambda: lambda_path(ERM(), X[:3], y[:3]), ValueError, "5 folds"),
    ],
)
def test_bad_input_is_named(attempt, error, words):
    with pytest.raises(error, match=words):
        attempt()


@pytest.mark.parametrize("degree", [4, 5, 7])
def test_powers_of_calendar_years_are_fit_in_spite_of_their_conditioning(degree):
    years = np.arange(1990.0, 2021.0)
    y = 5 + np.sin(years / 5)
    cubic = np.polynomial.Polynomial.fit(years, y, 3)(years)
    risk = ERM().fit(np.vander(years, degree + 1), y).risk(np.vander(years, degree + 1), y)
    assert risk < 0.5 * np.mean((cubic - y) ** 2)


def test_a_frames_columns_are_matched_by_name_and_a_large_one_hides_no_lambda():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"day": 7e5 + np.arange(200), "poll": random.normal(size=200)})
    y = X["poll"] + 0.1 * random.normal(size=200)
    fit = lambda_path(ERM(), X, y).fit
    assert fit.risk(X[["poll", "day"]], y) == fit.risk(X, y) < 0.01
