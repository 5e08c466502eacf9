"""Our learners behind River's and scikit-learn's interfaces, and a sweep, against the originals."""

from harness import race, report  # isort: skip

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from river import linear_model
from sklearn.linear_model import SGDClassifier, SGDRegressor

import nbonline as nb
from nbonline.sklearn import OnlineClassifier, OnlineRegressor
from nbonline.sweeps import sweep

RATE = 1e-4
PLAIN = {"penalty": None, "learning_rate": "constant"}


def arrays(n, d):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    return X, X @ rng.normal(size=d) / np.sqrt(d) + rng.normal(size=n)


def one_by_one(d):
    X, y = arrays(10_000, d)
    names = [f"x{j}" for j in range(d)]
    dicts = [dict(zip(names, row, strict=True)) for row in X.tolist()]

    def feed(make, labels):
        model = make()
        for x, label in zip(dicts, labels, strict=True):
            model.predict_one(x)
            model.learn_one(x, label)

    peers = {"square": (linear_model.LinearRegression, y)}
    peers["logistic"] = (linear_model.LogisticRegression, y > 0)
    for loss, (peer, labels) in peers.items():
        ours = {"GD": nb.GD, "EGPM": nb.EGPM, "Perceptron": nb.Perceptron}
        if loss == "square":
            del ours["Perceptron"]
        makers = ours | {"River": peer}
        times = race({name: partial(feed, make, labels.tolist()) for name, make in makers.items()})
        for name in ours:
            work = f"`predict_one` and `learn_one`, 10,000 dicts of {d}, {name}"
            report(work, times[name], f"River {peer.__name__}", times["River"], 2)


def partial_fit(n, d, calls, target):
    """scikit-learn shuffles each call's rows unless it is told not to, so it runs both ways."""
    X, y = arrays(n, d)

    def feed(model, labels, first):
        model.partial_fit(X, labels, **first)
        for _ in range(calls - 1):
            model.partial_fit(X, labels)

    kinds = [
        (OnlineRegressor, partial(SGDRegressor, "squared_error"), y, {}),
        (OnlineClassifier, partial(SGDClassifier, "log_loss"), 1 * (y > 0), {"classes": [0, 1]}),
    ]
    for kind, peer, labels, first in kinds:
        models = {
            "ours": kind(nb.GD(rate=RATE)),
            "in order": peer(eta0=RATE, shuffle=False, **PLAIN),
            "shuffling, its default": peer(eta0=RATE, **PLAIN),
        }
        times = race({name: partial(feed, m, labels, first) for name, m in models.items()})
        work = f"`{kind.__name__}.partial_fit`, {calls:,} × {n:,} rows of {d}"
        for way in list(models)[1:]:
            report(work, times["ours"], f"{peer.func.__name__} {way}", times[way], target)


def rates(threads):
    X, y = arrays(100_000, 50)
    grid = np.geomspace(1e-6, 1e-2, 64)
    for loss, labels in {"square": y, "logistic": 1 * (y > 0)}.items():

        def theirs(rate, loss=loss, labels=labels):
            settings = {"eta0": rate, "shuffle": False, "fit_intercept": False, **PLAIN}
            if loss == "square":
                return SGDRegressor(**settings).partial_fit(X, labels)
            return SGDClassifier("log_loss", **settings).partial_fit(X, labels, classes=[0, 1])

        with ThreadPoolExecutor(threads) as pool:
            data = partial(nb.Stream, X, labels)
            jobs = {
                "ours": lambda data=data: sweep(
                    nb.GD(), data(), rate=grid, executor=pool
                ).to_frame(),
                "theirs": lambda theirs=theirs: list(pool.map(theirs, grid)),
            }
            times = race(jobs, patience=2.5)
        work = f"64 rates on 100,000 × 50, {loss} loss, with regret, threads: {threads}"
        report(work, times["ours"], "64 `partial_fit` calls in order", times["theirs"], 5)


if __name__ == "__main__":
    for d in (10, 100):
        one_by_one(d)
    for n, d in [(1, 10), (100, 10)]:
        partial_fit(n, d, calls=200, target=1)
    for n, d in [(500_000, 10), (100_000, 100), (10_000, 1000)]:
        partial_fit(n, d, calls=1, target=2)
    for threads in sorted({1, os.cpu_count()}):
        rates(threads)
