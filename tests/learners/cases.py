"""Learners paired with data that suits them, for the checks that every learner must pass.

Each family lists its own as `CASES` in a file named `cases_<family>.py` beside this one.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import nbonline as nb


@dataclass(frozen=True)
class Case:
    learner: Callable
    """Makes the learner."""
    arrays: Callable
    """From a random generator and a number of rows to the arguments of `stream`, labels last."""
    stream: Callable = nb.Stream
    labelled: bool = True


def numbers(rng, n, d=5):
    X = rng.normal(size=(n, d))
    return X, X @ rng.dirichlet(np.ones(d)) + 0.3 * rng.normal(size=n)


def unit_interval(rng, n, d=5):
    X = rng.uniform(size=(n, d))
    return X, np.clip(X[:, 0] + 0.1 * rng.normal(size=n), 0, 1)


def two_classes(rng, n, d=5):
    X, y = numbers(rng, n, d)
    return X, np.where(y > 0, 1.0, -1.0)


def three_classes(rng, n, d=5):
    X = rng.normal(size=(n, d))
    return X, np.array(["ant", "bee", "cat"])[(X[:, :3] + rng.normal(size=(n, 3))).argmax(axis=1)]


def disjunction(rng, n, d=8):
    X = 1.0 * (rng.uniform(size=(n, d)) < 0.3)
    return X, X[:, :2].max(axis=1)


def price_ratios(rng, n, d=4):
    return (np.exp(0.2 * rng.normal(size=(n, d))),)


def raced(learner, data, rows=None, **settings):
    """A run of one learner, named "it"."""
    run = nb.Run({"it": learner}, **settings)
    run.stream(data, rows)
    return run
