"""A known distribution, on which true risk is an integral rather than an estimate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from nbonline.batch.checks import require_count, require_number
from nbonline.batch.regularisation.models import ERM, Predictor
from nbonline.core.arrays import Floats
from nbonline.core.losses import Loss, loss_named
from nbonline.core.rows import Rows

INPUTS, NOISES = 160, 64
"""The grid of the integral: Gauss-Legendre nodes in x, and equally likely values of the noise."""


@dataclass(frozen=True)
class Distribution:
    """x is uniform on [−1, 1], and y is target(x) plus normal noise of deviation `noise`.

    >>> round(Distribution(np.sin, noise=0.2).least_risk("square"), 6)
    0.02
    """

    target: Callable[[Floats], Floats]
    noise: float = 0.2

    def __post_init__(self) -> None:
        require_number("noise", self.noise, zero=True)

    def sample(self, n: int, seed: int | list[int] = 0) -> tuple[Floats, Floats]:
        """X and y. With the same seed, a larger sample extends a smaller."""
        require_count("n", n)
        inputs, noises = np.random.default_rng(seed).spawn(2)
        x = inputs.uniform(-1, 1, n)
        return x[:, None], self.target(x) + self.noise * noises.normal(size=n)

    def risk(self, f: Predictor) -> float:
        """The expected loss of `f`."""
        return self._risk(f.loss, f.predict(_grid().x))

    def least_risk(self, loss: str | Loss) -> float:
        """That of the target, which no function beats under a symmetric convex loss."""
        return self._risk(loss_named(loss), self.target(_grid().x))

    def best(self, model: ERM) -> Predictor:
        """What `model` would fit to an endless sample."""
        zero, rows = model.prepare(_grid().x, self.target(_grid().x))
        everything = Rows(np.repeat(rows.X, NOISES, axis=0), self._labels(), _grid().weight)
        return replace(zero, weights=model.comparison(1).fit([everything]).weights)

    def _labels(self) -> Floats:
        return np.asarray(self.target(_grid().x)[:, None] + self.noise * _grid().noise).reshape(
            -1, 1
        )

    def _risk(self, loss: Loss, scores: Floats) -> float:
        if loss.labels != "numbers":
            raise ValueError(f"This distribution's labels are numbers; {loss.name} needs classes.")
        return float(
            _grid().weight @ loss.values(np.repeat(scores, NOISES)[:, None], self._labels())
        )


class _Grid(NamedTuple):
    x: Floats
    noise: Floats
    weight: Floats


@cache
def _grid() -> _Grid:
    x, weight = np.polynomial.legendre.leggauss(INPUTS)
    noise = np.array([NormalDist().inv_cdf((i + 0.5) / NOISES) for i in range(NOISES)])
    # With its variance exactly one, the risk under square loss is exact.
    return _Grid(x, noise / noise.std(), np.repeat(weight / (2 * NOISES), NOISES))
