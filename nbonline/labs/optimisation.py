"""Labs on the ravine w₁² + 10w₂²."""

from dataclasses import replace

from nbonline import batch
from nbonline.batch import Optimiser, pictures
from nbonline.core.panel import Panel
from nbonline.labs.lab import Number, Whole, lab


@lab(rate=Number(0.001, 0.2), momentum=Number(0, 0.99), steps=Whole(1, 100))
def ravine(rate: float = 0.095, momentum: float = 0.05, steps: int = 30) -> list[Panel]:
    """Gradient descent with and without momentum.

    >>> [panel.title for panel in ravine(rate=0.1154, momentum=0.27).panels()]
    ['Path', 'Objective']
    """
    methods: dict[str, Optimiser] = {
        "no momentum": batch.GradientDescent(rate),
        f"momentum {momentum:.3g}": batch.GradientDescent(rate, momentum),
    }
    return _raced(methods, (10.0, 1.0), steps)


@lab(w1=Number(0, 10), w2=Number(-4, 4), steps=Whole(1, 30))
def line_search(w1: float = 10.0, w2: float = 1.0, steps: int = 12) -> list[Panel]:
    """Steepest descent against conjugate directions, from the start (w1, w2).

    >>> [series.label for series in line_search().panels()[0].series if series.label]
    ['steepest descent', 'conjugate directions']
    """
    methods: dict[str, Optimiser] = {
        "steepest descent": batch.LineSearch(precision=1e-4),
        "conjugate directions": batch.ConjugateGradient(precision=1e-4),
    }
    return _raced(methods, (w1, w2), steps)


def _raced(methods: dict[str, Optimiser], start: tuple[float, float], steps: int) -> list[Panel]:
    objective = batch.ravine(start)
    descents = {
        name: batch.minimise(objective, m, 10**6, steps=steps) for name, m in methods.items()
    }
    path = pictures.paths(descents, pictures.contours(objective, (-3, 11, -4.5, 4.5)))
    return [path, replace(pictures.progress(descents, "steps"), ylabel="w₁² + 10w₂²")]
