"""Tikhonov fits along a range of λ, and the choice among them by validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbonline.batch.checks import require_count
from nbonline.batch.regularisation.models import ERM, Predictor, Tikhonov
from nbonline.core.arrays import Floats
from nbonline.core.panel import Panel, Series, Style, Text
from nbonline.core.rows import Rows


@dataclass(frozen=True)
class LambdaPath:
    """One entry for each λ, rising."""

    lam: Floats
    fits: list[Predictor]
    """To all the rows."""
    empirical: Floats
    validation: Floats
    """Mean loss on rows that the fit did not see."""
    sample: tuple[Floats, Floats] | None
    """x and y, if there is just one column, so that the fits can be drawn."""

    @property
    def best(self) -> int:
        """The position of the least validation loss; of equals, the strongest penalty."""
        return len(self.lam) - 1 - int(self.validation[::-1].argmin())

    @property
    def chosen(self) -> float:
        """The λ there."""
        return float(self.lam[self.best])

    @property
    def fit(self) -> Predictor:
        """The fit there."""
        return self.fits[self.best]

    def panels(self) -> list[Panel]:
        lam, weights = self.lam, np.array([f.weights for f in self.fits])
        marked = Panel(
            "", xlabel="λ", texts=[Text("chosen", self.chosen)], xlog=True, over_time=False
        )
        losses = [
            Series("training", lam, self.empirical),
            Series("validation", lam, self.validation, colour=1),
        ]
        at_end = self.best in (0, len(lam) - 1)
        advice = "The choice is at the end of the range: try more values of λ." * at_end
        wide = bool(0 < 10 * self.validation.min() < self.validation.max())
        norms = [Series("", lam, (weights**2).sum(axis=1))]
        largest = np.argsort(-np.abs(weights[self.best]))[:8]
        paths = [Series(f"w{j}", lam, weights[:, j], colour=i) for i, j in enumerate(largest)]
        shown = f"The 8 largest of {weights.shape[1]:,} at the chosen λ." * (weights.shape[1] > 8)
        return [
            replace(marked, title="Mean loss", series=losses, note=advice, ylog=wide),
            replace(marked, title="‖f‖²", series=norms, ylog=True),
            self._fits(*self.sample)
            if self.sample
            else replace(marked, title="Weights", series=paths, note=shown),
        ]

    def _fits(self, x: Floats, y: Floats) -> Panel:
        grid, series = np.linspace(x.min(), x.max(), 200), [Series("", x, y, "points", -1)]
        for colour, i in enumerate(dict.fromkeys([self.best, 0, len(self.lam) - 1]), start=2):
            label, values = f"λ = {self.lam[i]:.2g}", self.fits[i].predict(grid)
            style: Style = "line" if i == self.best else "dashed"
            series.append(Series(label, grid, values, style, colour, scales=i == self.best))
        return Panel("Fits", series, "x", "y", over_time=False)


def lambda_path(
    model: ERM, X: Any, y: Any, lams: Sequence[float] | None = None, folds: int = 5, seed: int = 0
) -> LambdaPath:
    """Fit the loss and kernel of `model` at each λ, and score each by cross-validation.

    By default λ runs over nine powers of ten, up to where f is nearly zero; over more if the
    columns differ greatly in size. Folds are random.

    >>> lambda_path(ERM(), [1, 2, 3, 4, 5], [2, 4, 6, 8, 10], lams=[0.001, 1]).chosen
    0.001
    """
    zero, rows = model.prepare(X, y)
    require_count("folds", folds, 2)
    if folds > len(rows):
        raise ValueError(f"{folds} folds need at least as many rows; there are {len(rows)}.")
    lam = np.sort(
        _range(zero, rows, model.kernel is None) if lams is None else np.array(lams, float)
    )
    if not lam.size or not lam[0] > 0:
        raise ValueError(f"lams must be numbers above zero, not {lams!r}.")
    fold = np.random.default_rng(seed).permutation(len(rows)) % folds
    fits, empirical, validation = [], [], []
    for value in lam:
        penalised, scores = Tikhonov(float(value), loss=model.loss), np.empty_like(rows.Y)
        for out in fold == np.arange(folds)[:, None]:
            scores[out, 0] = rows.X[out] @ penalised.weights_for(Rows(rows.X[~out], rows.Y[~out]))
        fits.append(replace(zero, weights=penalised.weights_for(rows)))
        empirical.append(zero.loss.values(rows.X @ fits[-1].weights[:, None], rows.Y).mean())
        validation.append(zero.loss.values(scores, rows.Y).mean())
    sample = (np.ravel(X).astype(float), rows.Y[:, 0]) if zero.columns == 1 else None
    return LambdaPath(lam, fits, np.array(empirical), np.array(validation), sample)


def _range(zero: Predictor, rows: Rows, linear: bool) -> Floats:
    """Values of λ in the units of these rows: a loss, over the square of a weight."""
    nothing = np.zeros_like(rows.Y)
    loss, slopes = zero.loss.values(nothing, rows.Y).mean(), zero.loss.slopes(nothing, rows.Y)
    squares = (rows.X**2).mean(axis=0)
    unit = (slopes**2).mean() * squares.sum() / (loss or 1.0)
    # The largest column sets the unit, and the range must still reach a λ that spares the smallest.
    spread = squares.sum() / squares[squares > 0].min() if linear and squares.any() else 1.0
    powers = int(np.clip(6 + np.log10(spread), 9, 30))
    return np.asarray((unit or 1.0) * np.logspace(-powers, 0, 3 * powers + 1))
