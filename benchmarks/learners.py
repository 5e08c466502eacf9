"""Run.stream with its trace, on arrays, beside scikit-learn, Vowpal Wabbit and River."""

import harness  # isort: skip

import tempfile
from pathlib import Path

import numpy as np
import vowpalwabbit
from river import linear_model, optim
from sklearn.linear_model import SGDClassifier, SGDRegressor

import nbonline as nb

RATE = 0.0005
PLAIN = {"penalty": None, "learning_rate": "constant", "eta0": RATE, "shuffle": False}
SHAPES = (1000, 10), (1_000_000, 10), (200_000, 100), (20_000, 1000)


def problem(n, d):
    rng = np.random.default_rng(n + d)
    X = rng.normal(size=(n, d))
    values = X @ rng.normal(size=d) / np.sqrt(d) + rng.normal(size=n)
    return X, values, 1.0 * (values > 0)


def streamed(learner, X, y):
    run = nb.Run({"it": learner})
    run.stream(nb.Stream(X, y))
    assert run["it"].t == len(y)


def against_scikit_learn(n, d):
    X, values, classes = problem(n, d)
    times = harness.race(
        {
            "logistic": lambda: streamed(nb.GD(rate=RATE), X, classes),
            "their logistic": lambda: SGDClassifier("log_loss", **PLAIN).partial_fit(
                X, classes, [0, 1]
            ),
            "square": lambda: streamed(nb.GD(rate=RATE), X, values),
            "their square": lambda: SGDRegressor(**PLAIN).partial_fit(X, values),
            "EG": lambda: streamed(nb.EG(rate=0.01), X, classes),
            "EG±": lambda: streamed(nb.EGPM(5, rate=0.01), X, classes),
            "reading": lambda: X @ X[0],
        },
        repeats=9,
    )
    shape = f"{n:,} x {d:,}"
    for loss in ("logistic", "square"):
        theirs, target = times[f"their {loss}"], 2 if d == 10 else 3
        harness.report(f"GD, {loss}, {shape}", times[loss], "scikit-learn", theirs, target)
    if d >= 100:
        for name in ("EG", "EG±"):
            work, gd = f"{name} over our GD, {shape}", times["logistic"]
            harness.report_growth(work, 1e3 * times[name], 1e3 * gd, "ms", 3)
        harness.report(
            f"GD, logistic, {shape}", times["logistic"], "reading X once", times["reading"]
        )


def against_the_online_libraries(folder, n=200_000, d=100, river_rows=10_000):
    X, _, y = problem(n, d)
    text, cache = folder / "rows.vw", folder / "rows.cache"
    line = "%d | " + " ".join(f"{j}:%.5f" for j in range(d))
    np.savetxt(text, np.c_[2 * y - 1, X], line)
    dicts = [dict(enumerate(x)) for x in X[:river_rows].tolist()]

    def wabbit():  # the warm-up writes the cache, which the timed turns read
        options = f"--quiet --sgd --power_t 0 -l {RATE} --loss_function logistic"
        model = vowpalwabbit.Workspace(f"{options} -d {text} --cache_file {cache}")
        assert model.get_weighted_examples() == n
        model.finish()

    def river():
        model = linear_model.LogisticRegression(optim.SGD(RATE))
        for x, label in zip(dicts, y.tolist(), strict=False):
            model.predict_proba_one(x)
            model.learn_one(x, label)

    times = harness.race(
        {"ours": lambda: streamed(nb.GD(rate=RATE), X, y), "vw": wabbit, "river": river}
    )
    work = f"GD, logistic, {n:,} x {d}"
    harness.report(work, times["ours"], "Vowpal Wabbit, from its cache", times["vw"], 8)
    peer = f"River, scaled up from {river_rows:,} rows"
    harness.report(work, times["ours"], peer, times["river"] * n / river_rows, 80)


def main():
    for shape in SHAPES:
        against_scikit_learn(*shape)
    with tempfile.TemporaryDirectory() as folder:
        against_the_online_libraries(Path(folder))


if __name__ == "__main__":
    main()
