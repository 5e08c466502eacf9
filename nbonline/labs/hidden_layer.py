"""A lab on how one hidden layer builds a function out of simple pieces."""

import numpy as np

from nbonline.batch import ConjugateGradient, minimise
from nbonline.core.panel import Panel, Series
from nbonline.datasets.toys import curve, noisy_curve
from nbonline.labs.lab import Choice, Number, Whole, lab
from nbonline.labs.split import Split
from nbonline.learners import MLP
from nbonline.learners.networks.layers import UNITS, Network


@lab(
    units=Whole(1, 20),
    unit=Choice(*UNITS),
    passes=Choice(1, 10, 30, 100, 300, 1000, 3000),
    noise=Number(0, 1),
    n=Whole(5, 200),
    seed=Whole(0, 20),
)
def hidden_layer(
    units: int = 4,
    unit: str = "tanh",
    passes: int = 1000,
    noise: float = 0.1,
    n: int = 60,
    seed: int = 0,
) -> list[Panel]:
    """A network fitted to the noisy curve by conjugate gradient, and what each unit adds to it.

    >>> [panel.title for panel in hidden_layer(units=2, passes=10).panels()]
    ['The fit', 'What each unit adds']
    """
    data, model = noisy_curve(n, noise), MLP(units, unit)
    objective = Split.of(data, model, None, 0.0, 0).objective()
    found = minimise(objective, ConjugateGradient(precision=0.1), passes, seed=seed)
    weights, network, x = found.weights, Network((1, units, 1), unit), np.linspace(-1, 1, 201)
    _, hidden, output = network.activities(weights, x[:, None])
    pieces = (hidden - hidden.mean(axis=0)) * network.layers(weights)[1][1:, 0]
    fit = [
        Series("", data.X[:, 0], data.y, "points", -1),
        Series("target", x, curve(x), "dashed", -1),
        Series("network", x, output[:, 0]),
    ]
    error = f"RMS distance from the target: {np.sqrt(np.mean((output[:, 0] - curve(x)) ** 2)):.2f}."
    if found.status != "out of passes":
        error += " Training can go no lower from this start: try another seed, or more units."
    parts = [Series("", x, piece, colour=i + 1) for i, piece in enumerate(pieces.T)]
    summed = "The network is the sum of these curves and a constant."
    return [
        Panel("The fit", fit, "x", "y", note=error, over_time=False),
        Panel("What each unit adds", parts, "x", "y", note=summed, over_time=False),
    ]
