"""Whether a hint speeds XOR, and how many units parity and two spirals need."""

from dataclasses import replace

import numpy as np

import nbonline as nb
from nbonline.batch import GradientDescent, minimise
from nbonline.labs.split import Split

XOR = nb.datasets.xor()


def epochs_for_xor(hint, starts=400, limit=1000):
    """For each start, the epochs until all four outputs are within 0.1; infinite if never.

    Two hidden sigmoids, logistic loss summed over the patterns, rate 0.5 and momentum 0.9. The
    control has the same network and starts, but gives its AND output no weight.
    """
    data = nb.Stream(np.c_[XOR.X, XOR.X.prod(axis=1)], XOR.y, features=["a", "b", "and"])
    model = nb.MLP(2, "sigmoid", hints="and", hint_loss="logistic", hint_weight=hint)
    objective = replace(
        Split.of(data, model, None, 0.0, 0).objective(), start=lambda rng: rng.uniform(-1, 1, 12)
    )

    def solved(weights, _):
        hidden = 1 / (1 + np.exp(-weights[:2] - XOR.X @ weights[2:6].reshape(2, 2)))
        scores = weights[7] + hidden @ weights[9::2]
        return ((2 * XOR.y - 1) * scores > np.log(9)).all()

    # The objective is the mean over four patterns, so the rate is four times as large.
    optimiser = GradientDescent(4 * 0.5, 0.9)
    tries = [minimise(objective, optimiser, limit, seed=s, until=solved) for s in range(starts)]
    return np.array([d.steps if solved(d.path[-1], 0) else np.inf for d in tries])


def units_needed(kind, puzzle, seed):
    """The hidden units with which it first gets every pattern right; None if the cap is too low."""
    data = puzzle(epochs=41)
    run = nb.Run({"net": kind(every=len(data.y), memory=len(data.y), seed=seed)})
    run.attach(data)
    while run.advance(len(data.y)):
        if (run["net"].predict(data.X) == data.y).all():
            return int(run["net"].weights[1:].any(axis=1).sum())
    return None


def results():
    """Rows of claim, expected and found."""
    plain, hinted = epochs_for_xor(0.0), epochs_for_xor(1.0)
    medians = "→".join(f"{np.median(e[np.isfinite(e)]):.0f}" for e in (plain, hinted))
    solved = "→".join(f"{np.isfinite(e).mean():.0%}" for e in (plain, hinted))
    claim = "An AND hint speeds XOR: two hidden sigmoids, 400 starts, at most 1,000 epochs"
    yield claim, "fewer epochs", f"median epochs {medians}; solved {solved}"
    for n in 4, 6, 8:
        found = [
            units_needed(nb.Upstart, lambda n=n, **options: nb.datasets.parity(n, **options), seed)
            for seed in range(5)
        ]
        counts = ", ".join("over 41" if units is None else str(units + 1) for units in found)
        yield f"Upstart needs n units for n-bit parity: n = {n}, 5 runs", f"{n}", counts
    found = [units_needed(nb.CascadeCorrelation, nb.datasets.two_spirals, s) for s in range(10)]
    units = [n for n in found if n is not None]
    span = f", with {min(units)}–{max(units)} units" if units else ""
    claim = "Cascade correlation solves two spirals: 8 candidates, 200 epochs a phase"
    yield claim, "12–19 units", f"{len(units)} of 10 solved{span}"
