"""Labs on losses and overfitting."""

from dataclasses import replace

import numpy as np

from nbonline.batch import ERM, Polynomial, Tikhonov
from nbonline.batch.checks import require_number
from nbonline.core.arrays import Floats
from nbonline.core.losses import Loss, loss_named
from nbonline.core.panel import Panel, Series, Text
from nbonline.datasets.toys import curve, noisy_curve
from nbonline.labs.lab import Choice, Number, Whole, lab

_X = np.linspace(-1, 1, 201)


@lab(epsilon=Number(0, 2), outlier=Number(-10, 10))
def losses(epsilon: float = 0.5, outlier: float = 6.0) -> list[Panel]:
    """The losses for numbers and for classes, and the line that each of the first kind fits.

    >>> [panel.title for panel in losses().panels()]
    ['Losses for numbers', 'Losses for classes', 'Lines fitted despite an outlier']
    """
    require_number("epsilon", epsilon, zero=True)
    numbers = [*map(loss_named, ("square", "absolute")), loss_named("epsilon_insensitive", epsilon)]
    classes = [*map(loss_named, ("zero_one", "hinge", "logistic"))]
    x = np.linspace(-1, 1, 13)
    y = x + 0.2 * np.random.default_rng(0).normal(size=len(x))
    y[1] = outlier
    lines = [Series("", x, y, "points", -1)]
    for colour, loss in enumerate(numbers):
        f = ERM(loss=loss, kernel=Polynomial(1)).fit(x, y)
        lines.append(Series(loss.name, _X, f.predict(_X), colour=colour))
    return [
        Panel("Losses for numbers", _shapes(numbers, 0.0, 0), "f(x) − y", over_time=False),
        Panel("Losses for classes", _shapes(classes, 1.0, 3), "margin y·f(x)", over_time=False),
        Panel("Lines fitted despite an outlier", lines, "x", "y", over_time=False),
    ]


def _shapes(losses: list[Loss], label: float, colour: int) -> list[Series]:
    z: Floats = 3 * _X[:, None]
    return [
        Series(loss.name, z[:, 0], loss.values(z, np.full_like(z, label)), colour=colour + i)
        for i, loss in enumerate(losses)
    ]


@lab(
    degree=Whole(0, 15),
    lam=Choice(0.0, *(10.0**power for power in range(-8, 2))),
    noise=Number(0, 1),
    n=Whole(3, 200),
    seed=Whole(0, 20),
)
def overfitting(
    degree: int = 12, lam: float = 0.0, noise: float = 0.2, n: int = 20, seed: int = 0
) -> list[Panel]:
    """A polynomial fitted to the noisy curve, and its risks at every degree.

    >>> overfitting(degree=3, n=100).panels()[0].title
    'Degree 3 on 100 rows'
    """
    data, model = noisy_curve(n, noise, seed), Tikhonov(lam, kernel=Polynomial(degree))
    degrees = np.arange(max(degree, 15) + 1, dtype=float)
    fits = [replace(model, kernel=Polynomial(int(p))).fit(data.X, data.y) for p in degrees]
    empirical = np.array([f.risk(data.X, data.y) for f in fits])
    true = np.array([data.distribution.risk(f) for f in fits])
    fit = [
        Series("sample", data.X[:, 0], data.y, "points", -1),
        Series("target", _X, curve(_X), "dashed", 2),
        Series("fit", _X, fits[degree].predict(_X), scales=False),
    ]
    least = np.full(len(degrees), data.distribution.least_risk("square"))
    risks = [
        Series("empirical", degrees, empirical),
        Series("true", degrees, true, colour=1),
        Series("best of all", degrees, least, "dotted", -1),
    ]
    note = f"Empirical risk {empirical[degree]:.2g}, true risk {true[degree]:.2g}."
    axis = Panel("Risk", risks, "degree", ylog=True, over_time=False, ylim=(1e-4, 100))
    return [
        Panel(
            f"Degree {degree} on {n} rows",
            fit,
            "x",
            "y",
            note=note,
            over_time=False,
            ylim=(-2.5, 2.5),
        ),
        replace(axis, texts=[Text("shown", degree)]),
    ]
