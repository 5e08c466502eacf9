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
    nets = {}
    jobs = {
        "ours": lambda: nets.update(ours=one_pass(nb.MLP(100), X, y, loss="softmax")),
        "peer": lambda: nets.update(peer=peer(100, X, y)),
    }
    times = race(jobs, repeats=1)
    right = {name: np.mean(net.predict(test) == answers) for name, net in nets.items()}
    verdict = "met" if right["ours"] >= 0.95 else "missed"
    work = f"MNIST, 784-100-10, one pass: {right['ours']:.1%} of the test set (95%, {verdict})"
    report(work, times["ours"], f"MLPClassifier(batch_size=1), {right['peer']:.1%}", times["peer"])


if __name__ == "__main__":
    main()
