"""Learn online, then find the exact regret: against scikit-learn's online pass and batch fit."""

import harness  # isort: skip

import warnings

import numpy as np
from sklearn import linear_model
from sklearn.svm import LinearSVC

import nbonline as nb
from nbonline.batch.comparators import TOLERANCE, Free, Ridge
from nbonline.core.losses import LOSSES
from nbonline.core.rows import Rows


def data(n, d, correlation=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    for j in range(1, d if correlation else 1):
        X[:, j] = correlation * X[:, j - 1] + np.sqrt(1 - correlation**2) * X[:, j]
    return X, X @ rng.normal(size=d) * 2 / np.sqrt(d) + rng.logistic(size=n)


def accurate(models, X, y, comparison):
    """For each solver, its loosest setting that comes within the comparators' tolerance."""
    rows = Rows(X, y[:, None])

    def objective(weights):
        penalty = 0.5 * getattr(comparison, "a", 0) * weights @ weights
        return comparison.losses(weights, rows).sum() + penalty

    least = objective(comparison.fit([rows]).weights)
    for name, model in models.items():
        for tol in 10.0 ** -np.arange(2, 10):
            found = objective(model.set_params(tol=tol).fit(X, y).coef_.ravel())
            assert found >= least * (1 - TOLERANCE), "nbonline missed its own tolerance"
            if found <= least * (1 + TOLERANCE):
                yield name, model
                break


def solvers(loss):
    if loss == "square":
        return {
            f"Ridge({solver})": linear_model.Ridge(1e-9, fit_intercept=False, solver=solver)
            for solver in ("cholesky", "lsqr")
        }
    return {
        f"LogisticRegression({solver})": linear_model.LogisticRegression(
            C=np.inf, fit_intercept=False, solver=solver, max_iter=1000
        )
        for solver in ("lbfgs", "newton-cholesky")
    }


def whole_job(loss, X, y, kind):
    def ours():
        run = nb.Run({"gd": nb.GD(rate=1e-3, loss=loss)})
        run.stream(nb.Stream(X, y))
        return run["gd"].regret

    def online():
        options = {"learning_rate": "constant", "eta0": 1e-3, "penalty": None}
        options |= {"fit_intercept": False, "shuffle": False}
        if loss == "square":
            return linear_model.SGDRegressor(**options).partial_fit(X, y)
        return linear_model.SGDClassifier("log_loss", **options).partial_fit(X, y, classes=[0, 1])

    work = f"Learn, then exact regret: {loss}, 200,000 x 100, {kind}"
    compare(work, ours, dict(accurate(solvers(loss), X, y, Free(LOSSES[loss]))), X, y, online, 2)


def compare(work, ours, models, X, y, online=None, target=None):
    fits = {name: lambda model=model: model.fit(X, y) for name, model in models.items()}
    times = harness.race({"ours": ours, "online": online or (lambda: None), **fits}, patience=1.5)
    peer = min(models, key=times.get)
    label = f"partial_fit + {peer}" if online else peer
    harness.report(work, times["ours"], label, times["online"] + times[peer], target)


def fit_alone(comparison, X, y, models):
    work = f"Comparator alone: {comparison.loss.name}, {len(X):,} x {X.shape[1]}"
    rows, models = Rows(X, y[:, None]), dict(accurate(models, X, y, comparison))
    compare(work, lambda: comparison.fit([rows]), models, X, y)


def main():
    warnings.simplefilter("ignore")
    for kind, correlation in ("independent columns", 0.0), ("neighbours correlated 0.9", 0.9):
        X, y = data(200_000, 100, correlation)
        whole_job("square", X, y, kind)
        whole_job("logistic", X, 1.0 * (y > 0), kind)
    X, y = data(500, 10)
    fit_alone(Free(LOSSES["square"]), X, y, solvers("square"))
    fit_alone(Free(LOSSES["logistic"]), X, 1.0 * (y > 0), solvers("logistic"))
    svm = LinearSVC(loss="hinge", fit_intercept=False, max_iter=10**6, random_state=0)
    fit_alone(Ridge(LOSSES["hinge"], 1.0), X, np.sign(y), {"LinearSVC": svm})


if __name__ == "__main__":
    main()
