from functools import partial

import numpy as np
from scipy import sparse

import nbonline as nb
from tests.learners.cases import Case


def pairs(rng, n, d=4):
    """Similar if close in the first feature, with some labels flipped."""
    X1, X2 = rng.normal(size=(2, n, d))
    close = np.abs(X1 - X2)[:, 0] < 1
    return X1, X2, np.where(close != (rng.uniform(size=n) < 0.05), 1.0, -1.0)


def sparse_pairs(X1, X2, y, **options):
    return nb.Pairs(*(sparse.csr_array(X * (np.abs(X) > 0.5)) for X in (X1, X2)), y, **options)


def laplacian(X, Y):
    return np.exp(-np.abs(X[:, None] - Y).sum(axis=2) / 4)


CASES = {
    "POLA": Case(nb.POLA, pairs, nb.Pairs),
    "POLA squared": Case(partial(nb.POLA, loss="squared_hinge", threshold=3), pairs, sparse_pairs),
    "POLA sparse RBF": Case(partial(nb.POLA, kernel="rbf", relaxation=1), pairs, sparse_pairs),
    "POLA own kernel": Case(partial(nb.POLA, kernel=laplacian), pairs, nb.Pairs),
}
