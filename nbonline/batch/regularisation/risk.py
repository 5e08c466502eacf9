"""Empirical and true risk against the sample size, and what the excess is made of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nbonline.batch.checks import require_count
from nbonline.batch.regularisation.distribution import Distribution
from nbonline.batch.regularisation.models import ERM
from nbonline.core.arrays import Floats
from nbonline.core.panel import Panel, Series


@dataclass(frozen=True)
class RiskCurves:
    """Risks have one row a sample size and one column a trial."""

    n: Floats
    empirical: Floats
    true: Floats
    best_in_class: float
    """The true risk of the fit to an endless sample."""
    least: float
    """The true risk of the target itself."""

    @property
    def approximation(self) -> float:
        """What the class costs, however many rows there are."""
        return self.best_in_class - self.least

    @property
    def estimation(self) -> Floats:
        """What the finite sample costs. With `approximation` it adds up to `true` − `least`."""
        return self.true - self.best_in_class

    def panels(self) -> list[Panel]:
        n, level = self.n, np.ones(len(self.n))
        risks = [*_spread("true", n, self.true, 1), *_spread("empirical", n, self.empirical, 0)]
        risks += [
            Series("best in the class", n, self.best_in_class * level, "dashed", 2),
            Series("best of all", n, self.least * level, "dotted", -1),
        ]
        split = _spread("estimation", n, self.estimation, 3)
        visible = self.approximation > 1e-9 * self.true.min()  # zero has no place on a log axis
        split += [Series("approximation", n, self.approximation * level, "dashed", 2, visible)]
        note = f"Medians and quartiles over {self.true.shape[1]} samples."
        return [
            Panel(title, series, "sample size", note=note, xlog=True, ylog=True, over_time=False)
            for title, series in [("Risk", risks), ("Excess over the best of all", split)]
        ]


def _spread(label: str, n: Floats, values: Floats, colour: int) -> list[Series]:
    # Not the mean: one wild extrapolation would swamp it.
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75], axis=1)
    band = Series("", n, high, "band", colour, scales=False, low=low)
    return [band, Series(label, n, middle, colour=colour)]


def risk_curves(
    model: ERM,
    distribution: Distribution,
    sizes: Sequence[int] = (10, 20, 40, 80, 160, 320),
    trials: int = 20,
    seed: int = 0,
) -> RiskCurves:
    """Fit `model` to `trials` fresh samples of each size.

    >>> curves = risk_curves(ERM(), Distribution(lambda x: 2 * x), sizes=[5, 500])
    >>> abs(round(curves.approximation, 9)), bool(np.diff(curves.estimation.mean(axis=1))[0] < 0)
    (0.0, True)
    """
    require_count("trials", trials)
    least = distribution.least_risk(model.loss)
    empirical, true = np.empty((2, len(sizes), trials))
    for i, trial in np.ndindex(true.shape):
        X, y = distribution.sample(sizes[i], [seed, trial])
        f = model.fit(X, y)
        empirical[i, trial], true[i, trial] = f.risk(X, y), distribution.risk(f)
    best = distribution.risk(distribution.best(model))
    return RiskCurves(np.array(sizes, float), empirical, true, best, least)
