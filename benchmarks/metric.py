"""POLA in a run, against a NumPy version that calls `eigh` after each similar pair's update."""

import harness  # isort: skip

import os

import numpy as np
from sklearn.datasets import load_digits

import nbonline as nb


def with_eigh(pairs):
    X, classes = pairs.points, pairs.classes
    A, b = np.zeros((X.shape[1], X.shape[1])), 1.0
    for i, j in zip(pairs.first, pairs.second, strict=True):
        v, y = X[i] - X[j], 1 if classes[i] == classes[j] else -1
        if (alpha := (y * (v @ A @ v - b) + 1) / ((v @ v) ** 2 + 1)) > 0:
            A -= np.outer(y * alpha * v, v)
            b = max(b + y * alpha, 1.0)
            if y > 0:
                values, vectors = np.linalg.eigh(A)
                A -= np.outer(min(values[0], 0) * vectors[:, 0], vectors[:, 0])
    return A


def in_a_run(pairs):
    run = nb.Run({"pola": nb.POLA()})
    run.stream(pairs)
    return run["pola"].weights


def compare(work, pairs, target):
    found = {}
    times = harness.race(
        {
            "ours": lambda: found.update(ours=in_a_run(pairs)),
            "theirs": lambda: found.update(theirs=with_eigh(pairs)),
        }
    )
    assert np.linalg.norm(found["ours"] - found["theirs"]) < 1e-8 * np.linalg.norm(found["ours"])
    harness.report(work, times["ours"], "NumPy with eigh", times["theirs"], target)


if __name__ == "__main__":
    X, y = load_digits(return_X_y=True)
    compare("POLA, 5,000 pairs of digits, d=64", nb.Pairs.drawn(nb.Stream(X / 16, y), 5000), 2)
    if "NBONLINE_DATA" in os.environ:
        images = nb.datasets.mnist("test", (4, 9), path=os.environ["NBONLINE_DATA"])
        compare("POLA, 400 pairs of MNIST, d=784", nb.Pairs.drawn(images, 400), 10)
    else:
        print("Skipped MNIST: set NBONLINE_DATA to the folder of public data sets.")
