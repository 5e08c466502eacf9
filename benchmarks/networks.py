"""Backpropagation row by row against scikit-learn's, and one online pass over MNIST.

MNIST is read from the folder that NBONLINE_DATA names.
"""

from harness import race, report  # isort: skip

import os
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier

import nbonline as nb


def one_pass(learner, X, y, **options):
    run = nb.Run({"net": learner})
    run.stream(nb.Stream(X, y, **options))
    return run["net"]


def peer(hidden, X, y):
    settings = {"solver": "sgd", "learning_rate_init": 0.01, "momentum": 0, "alpha": 0}
    net = MLPClassifier(hidden, "tanh", batch_size=1, shuffle=False, random_state=0, **settings)
    return net.partial_fit(X, y, classes=np.unique(y))


def main():
    X = np.random.default_rng(0).normal(size=(30_000, 20))
    y = (X[:, 0] * X[:, 1] > 0).astype(int)
    times = race(
        {
            "rate 0.01": lambda: one_pass(nb.MLP(32, rate=0.01), X, y),
            "self-tuned": lambda: one_pass(nb.MLP(32), X, y),
            "peer": lambda: peer(32, X, y),
        }
    )
    for name in "rate 0.01", "self-tuned":
        work = f"20-32-1 network, {name}, {len(X):,} rows"
        report(work, times[name], "MLPClassifier(batch_size=1)", times["peer"], 30)

    if "NBONLINE_DATA" not in os.environ:
        return
    with np.load(Path(os.environ["NBONLINE_DATA"]) / "mnist.npz") as mnist:
        X, test = (mnist[name].reshape(-1, 784) / 255 for name in ("x_train", "x_test"))
        y, answers = mnist["y_train"], mnist["y_test"]
    right = np.mean(one_pass(nb.MLP(100), X, y, loss="softmax").predict(test) == answers)
    X, y = X[:5000], y[:5000]  # the peer needs about half a minute for all of them
    jobs = {
        "ours": lambda: one_pass(nb.MLP(100), X, y, loss="softmax"),
        "peer": lambda: peer(100, X, y),
    }
    times = race(jobs)
    work = f"784-100-10 network, self-tuned, {len(X):,} rows of MNIST"
    report(work, times["ours"], "MLPClassifier(batch_size=1)", times["peer"])
    verdict = "met" if right >= 0.95 else "missed"
    work = f"One pass over MNIST with `MLP(100)`: {right:.1%} of the test set"
    print(f"| {work} | | | | | 95%, {verdict} |")


if __name__ == "__main__":
    main()
