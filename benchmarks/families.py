"""One learner of each family, its peers, and the rows that they get in each form."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl
from river import linear_model, optim
from scipy import sparse
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.neural_network import MLPClassifier

import nbonline as nb

RATE = 0.001
PLAIN = {"penalty": None, "learning_rate": "constant", "eta0": RATE, "shuffle": False}


def numpy_eg(X, y):
    theta = np.zeros(X.shape[1])
    for x, label in zip(X, y, strict=True):
        up = np.exp(theta)
        down = 1 / up
        theta -= RATE * (1 / (1 + np.exp((down - up) @ x / (up + down).sum())) - label) * x


def numpy_rls(X, y):
    P, w = np.eye(X.shape[1]), np.zeros(X.shape[1])
    for x, label in zip(X, y, strict=True):
        k = P @ x
        gain = k / (1 + x @ k)
        w += gain * (label - w @ x)
        P -= np.outer(gain, k)


def numpy_hedge(X, y):
    w = np.ones(X.shape[1])
    for x, label in zip(X, y, strict=True):
        w /= w.sum()
        _ = w @ x
        w *= np.exp(-RATE * 0.5 * (x - label) ** 2)


@dataclass
class Family:
    """`wabbit` holds Vowpal Wabbit's options, and `loop` serves where no library has the job."""

    learner: Callable
    classifies: bool
    scikit: Callable | None = None
    river: Callable | None = None
    wabbit: str | None = None
    loop: Callable | None = None
    takes_sparse: bool = True


FAMILIES = {
    "GD": Family(
        partial(nb.GD, rate=RATE),
        True,
        partial(SGDClassifier, "log_loss", **PLAIN),
        lambda: linear_model.LogisticRegression(optim.SGD(RATE)),
        f"--sgd --power_t 0 -l {RATE} --loss_function logistic",
    ),
    "EGPM": Family(partial(nb.EGPM, rate=RATE), True, loop=numpy_eg),
    "Perceptron": Family(
        nb.Perceptron, True, partial(Perceptron, shuffle=False), linear_model.Perceptron
    ),
    "RLS": Family(
        nb.RLS,
        False,
        river=linear_model.BayesianLinearRegression,
        loop=numpy_rls,
        takes_sparse=False,
    ),
    "Hedge": Family(partial(nb.Hedge, RATE), False, loop=numpy_hedge, takes_sparse=False),
    "Auto": Family(nb.Auto, True, river=linear_model.LogisticRegression),
    "MLP": Family(
        partial(nb.MLP, 16, rate=RATE),
        True,
        partial(MLPClassifier, 16, "tanh", solver="sgd", batch_size=1, momentum=0, shuffle=False),
    ),
}


class Data:
    """n rows with d values each. As sparse rows, they are spread over 100 d columns."""

    def __init__(self, n, d, classifies, folder):
        rng = np.random.default_rng([n, d])
        self.X = rng.normal(size=(n, d)).round(4)
        values = (self.X @ rng.normal(size=d) / np.sqrt(d) + rng.normal(size=n)).round(4)
        self.y = values > 0 if classifies else values
        self.names, self.folder = [f"f{j}" for j in range(d)], folder
        columns = (100 * np.arange(d) + rng.integers(100, size=(n, d))).astype(np.int32)
        starts = d * np.arange(n + 1, dtype=np.int32)
        self.sparse = sparse.csr_array((self.X.ravel(), columns.ravel(), starts), (n, 100 * d))
        self.frame = pl.DataFrame(self.X, self.names, orient="row")

    @cached_property
    def dicts(self):
        return self.frame.to_dicts()

    @cached_property
    def file(self):
        self.frame.with_columns(y=self.y).write_csv(path := self.folder / "rows.csv")
        return path

    @cached_property
    def wabbit_file(self):
        cells = (pl.format(f"{name}:{{}}", name) for name in self.names)
        label = pl.format("{} |", pl.Series(2 * self.y - 1))
        lines = self.frame.select(pl.concat_str(label, *cells, separator=" "))
        lines.write_csv(path := self.folder / "rows.vw", include_header=False)
        return path

    def pairs(self):
        return zip(self.dicts, self.y.tolist(), strict=True)

    def stream(self, form):
        match form:
            case "array":
                return nb.Stream(self.X, self.y)
            case "sparse":
                return nb.Stream(self.sparse, self.y)
            case "frame":
                return nb.Stream(self.frame, self.y)
            case "file":
                return nb.read(self.file, target="y")
        return nb.Stream(self.pairs())

    def read(self, form):
        """The least that anyone must do with the rows."""
        match form:
            case "array":
                return self.X @ self.X[0]
            case "sparse":
                return self.sparse @ np.ones(self.sparse.shape[1])
            case "frame":
                return self.frame.to_numpy()
            case "file":
                return pl.read_csv(self.file)
        return [sum(x.values()) for x, _ in self.pairs()]
