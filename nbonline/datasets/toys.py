"""A small regression problem that can be drawn."""

from typing import Any

import numpy as np

from nbonline.batch.regularisation import Distribution
from nbonline.core.arrays import Floats
from nbonline.datasets.base import Dataset


def curve(x: Floats) -> Floats:
    """sin πx + ½ cos 2πx, which no polynomial equals. It is meant for x in [−1, 1].

    >>> curve(np.array([0.0, 0.5])).round(6)
    array([0.5, 0.5])
    """
    return np.asarray(np.sin(np.pi * x) + 0.5 * np.cos(2 * np.pi * x))


class Sample(Dataset):
    """A stream of `X` and `y`, drawn from `distribution`."""

    def __init__(self, distribution: Distribution, n: int, seed: int, **options: Any) -> None:
        self.distribution = distribution
        self.X, self.y = distribution.sample(n, seed)
        options = {"loss": "square", "features": ["x"]} | options
        super().__init__(self.X, self.y, **options)


def noisy_curve(n: int = 30, noise: float = 0.2, seed: int = 0, **options: Any) -> Sample:
    """`curve` at `n` uniform points of [−1, 1], plus normal noise of deviation `noise`.

    A larger `n` extends a smaller one. Further keywords are those of `Stream`.

    >>> data = noisy_curve(n=5, noise=0)
    >>> data.X.shape, bool((data.y == curve(data.X[:, 0])).all())
    ((5, 1), True)
    """
    return Sample(Distribution(curve, noise), n, seed, **options)
