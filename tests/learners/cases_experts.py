from functools import partial

import numpy as np

import nbonline as nb
from tests.learners.cases import Case, price_ratios, unit_interval


def forecasts(rng, n, d=4):
    """In large units, and the best expert changes halfway."""
    y = 1000 + 100 * rng.normal(size=n)
    noise = np.where(np.arange(n)[:, None] < n / 2, np.arange(1, d + 1), np.arange(d, 0, -1))
    return y[:, None] + 10 * noise * rng.normal(size=(n, d)), y


def with_sleepers(rng, n):
    X, y = forecasts(rng, n)
    X[:, 1:][rng.uniform(size=X[:, 1:].shape) < 0.3] = np.nan
    return X[:, ::-1].copy(), y


def probabilities(rng, n, d=4):
    X = rng.uniform(size=(n, d))
    return X, 1.0 * (rng.uniform(size=n) < X[:, 1])


def losses(rng, n, d=4):
    return (rng.uniform(size=(n, d)) ** np.arange(1, d + 1),)


def of_losses(kind, **settings):
    return Case(partial(kind, loss="linear", **settings), losses, labelled=False)


gapped = partial(nb.Stream, missing=np.nan)

CASES = {
    "Hedge": Case(nb.Hedge, forecasts),
    "Hedge rate": of_losses(nb.Hedge, rate=0.3, start=[0.1, 0.2, 0.3, 0.4]),
    "Hedge gradient": Case(partial(nb.Hedge, gradient=True, loss="absolute"), forecasts),
    "AdaHedge": of_losses(nb.AdaHedge),
    "AdaHedge sleepers": Case(nb.AdaHedge, with_sleepers, gapped),
    "FollowTheLeader": of_losses(nb.FollowTheLeader),
    "WeightedMajority": Case(nb.WeightedMajority, probabilities),
    "WeightedAverage": Case(partial(nb.WeightedAverage, experts=["x0", 2]), forecasts),
    "WeightedAverage log": Case(partial(nb.WeightedAverage, rate=1), probabilities),
    "Aggregating": Case(nb.Aggregating, with_sleepers, gapped),
    "Aggregating rate": Case(partial(nb.Aggregating, rate=4, interval=(0, 1)), unit_interval),
    "FixedShare": Case(nb.FixedShare, forecasts),
    "FixedShare mix loss": of_losses(nb.FixedShare, rate=2, alpha=0.02, mix_loss=True),
    "VariableShare": Case(nb.VariableShare, forecasts),
    "VariableShare rate": Case(partial(nb.VariableShare, rate=1, alpha=0.1), unit_interval),
    "MLPoly": Case(nb.MLPoly, forecasts),
    "MLPoly sleepers": Case(nb.MLPoly, with_sleepers, gapped),
    "MLPoly log mix": Case(partial(nb.MLPoly, gradient=True), probabilities),
    "MLPoly scale": of_losses(nb.MLPoly, scale=1),
    "ChiSquared": Case(nb.ChiSquared, price_ratios, labelled=False),
}
