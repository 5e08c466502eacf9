"""Reading a run's results, beside the usual way to get the same; then how time grows with size."""

import harness  # isort: skip

import io
import pickle
import tempfile
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression, SGDClassifier

import nbonline as nb


def problem(n, d):
    rng = np.random.default_rng([n, d])
    X = rng.normal(size=(n, d))
    return X, X @ rng.normal(size=d) / np.sqrt(d) + rng.logistic(size=n) > 0


def learned(X, y, learner=nb.GD):
    run = nb.Run({"it": learner()})
    run.stream(nb.Stream(X, y))
    return run


def reading(n, d, folder):
    X, y = problem(n, d)
    model, run = SGDClassifier("log_loss").partial_fit(X, y, [False, True]), learned(X, y)
    curves = run["it"].curves

    def first_time(read):  # a run remembers its comparator, so each turn needs a new one
        fresh = learned(X, y)
        start = time.perf_counter()
        read(fresh)
        return harness.Lap(time.perf_counter() - start)

    def batch_fit():
        return LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-6).fit(X, y)

    def bare_picture():
        figure = Figure(figsize=run.plot().get_size_inches())
        start = time.perf_counter()
        for axes, name in zip(
            figure.subplots(1, 3), ("divergence", "regret", "weights"), strict=True
        ):
            axes.plot(curves["t"], curves[name][:, :7] if name == "weights" else curves[name])
        figure.savefig(io.BytesIO(), format="png")
        return harness.Lap(time.perf_counter() - start)

    def pickled():
        (folder / "theirs").write_bytes(pickle.dumps((model, X, y)))

    lbfgs = "LogisticRegression, the fit alone", batch_fit
    rows = {
        "`regret`": (lambda: first_time(lambda r: r["it"].regret), *lbfgs),
        "`summary()`": (lambda: first_time(nb.Run.summary), *lbfgs),
        "`plot()` to PNG": (
            lambda: run.plot().savefig(io.BytesIO(), format="png"),
            "the same curves in bare matplotlib",
            bare_picture,
        ),
        "`predict`": (lambda: run["it"].predict(X), "SGDClassifier", lambda: model.predict(X)),
        "`save`": (lambda: run.save(folder / "ours"), "pickling model and rows", pickled),
        "`load`": (
            lambda: nb.load(folder / "ours"),
            "unpickling them",
            lambda: pickle.loads((folder / "theirs").read_bytes()),
        ),
    }
    for work, (ours, peer, theirs) in rows.items():
        times = harness.race({"ours": ours, "theirs": theirs})
        harness.report(f"{work}, {n:,} x {d}", times["ours"], peer, times["theirs"], 2)


def growth():
    shapes = {"base": (40_000, 60), "rows": (400_000, 60), "features": (40_000, 600)}
    data = {name: problem(*shape) for name, shape in shapes.items()}
    for learner in nb.GD, nb.EGPM, nb.Perceptron, nb.MLP, nb.Auto:
        jobs = {name: lambda a=a, kind=learner: learned(*a, kind) for name, a in data.items()}
        times = harness.race(jobs, repeats=3)
        for more in "rows", "features":
            work = f"{learner.__name__}, 40,000 x 60 with ten times the {more}"
            harness.report_growth(work, times[more] * 1e3, times["base"] * 1e3, "ms", 11)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for shape in (3000, 17), (170_000, 70):
            reading(*shape, Path(temporary))
    growth()
