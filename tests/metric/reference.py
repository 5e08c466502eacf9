"""POLA as the paper writes it, with a full eigendecomposition at every update."""

import numpy as np

import nbonline as nb


def slow_step(A, b, v, y, relaxation=0.0):
    loss = max(0.0, y * (v @ A @ v - b) + 1)
    if not loss:
        return A, b
    alpha = loss / ((v @ v) ** 2 + 1 + relaxation)
    A = A - y * alpha * np.outer(v, v)
    if y > 0:
        values, vectors = np.linalg.eigh(A)
        negative = vectors[:, values < 0]
        A = A - (negative * values[values < 0]) @ negative.T
    return A, max(b + y * alpha, 1.0)


def slow_pola(X1, X2, y, b=1.0, relaxation=0.0):
    """The matrix, the threshold and each pair's score."""
    A, scores = np.zeros((X1.shape[1], X1.shape[1])), []
    for v, label in zip(X1 - X2, y, strict=True):
        scores.append(b - v @ A @ v)
        A, b = slow_step(A, b, v, label, relaxation)
    return A, b, np.array(scores)


def learned(X1, X2, y, against=None, **settings):
    run = nb.Run({"pola": nb.POLA(**settings)}, against)
    run.stream(nb.Pairs(X1, X2, y))
    return run["pola"]


def random_pairs(n, d, seed=0):
    rng = np.random.default_rng(seed)
    return *rng.normal(size=(2, n, d)), rng.choice([-1, 1], n)


def separable_pairs(n, d, seed=0):
    """Pairs on which the returned matrix, with threshold 3, has no loss."""
    X1, X2, _ = random_pairs(n, d, seed)
    B = np.random.default_rng([seed, 1]).normal(size=(d, 2)) / np.sqrt(d)
    distances = (((X1 - X2) @ B) ** 2).sum(axis=1)
    clear = np.abs(distances - 3) >= 1
    return X1[clear], X2[clear], np.where(distances[clear] < 3, 1, -1), B @ B.T
