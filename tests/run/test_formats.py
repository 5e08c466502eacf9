"""Files saved in every released format keep opening, and their runs go on.

`python -m tests.run.test_formats` writes the files of a new format. Never write an old one again.
"""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import nbonline as nb
from nbonline.run.archive import FORMAT

HERE, ROWS, SAVED_AT = Path(__file__).parent, 40, 25
# No random generator, whose stream may change with NumPy.
X = np.sin(np.arange(ROWS * 3).reshape(ROWS, 3) ** 2).round(2)
Y = (X @ [2, -1, 0] + X[::-1, 2] / 4).round(2)
SIGNS = np.where(Y > 0, 1.0, -1.0)
TABLE = {
    "day": [date(2026, 1, 1) + timedelta(days=t) for t in range(ROWS)],
    "price": [None if t == 7 else x for t, x in enumerate(X[:, 0].tolist())],
    "shop": ["north" if x > 0 else "south" for x in X[:, 1]],
    "sold": Y.tolist(),
}
GROWING = {"every": 10, "memory": 20, "epochs": 5}
RUNS = {
    "table": (
        lambda: nb.Stream(TABLE, target="sold", index="day"),
        [nb.GD(), nb.EGPM(radius=3), nb.PNorm(p=3), nb.Auto(), nb.RLS(), nb.Forward()],
    ),
    "classes": (
        lambda: nb.Stream(X, np.array(["ant", "bee", "cat"])[X.argmax(axis=1)], delay=2),
        [nb.GD(), nb.Auto(), nb.MLP(hidden=3)],
    ),
    "sparse": (
        lambda: nb.Stream(sparse.csr_array(X * (X > 0)), SIGNS),
        [nb.EG(), nb.EGU(), nb.Perceptron(), nb.Winnow(), nb.PAUM(), nb.PassiveAggressive()],
    ),
    "experts": (
        lambda: nb.Stream(X, Y),
        [nb.Hedge(), nb.FixedShare(), nb.VariableShare(), nb.AdaHedge(), nb.MLPoly()],
    ),
    "votes": (
        lambda: nb.Stream(1.0 * (X > 0), 1.0 * (Y > 0)),
        [nb.WeightedMajority(), nb.Aggregating()],
    ),
    "densities": (lambda: nb.Stream(1.0 * (X > 0)), [nb.Bernoulli(), nb.Gaussian()]),
    "pairs": (lambda: nb.Pairs(X, X[::-1], SIGNS), [nb.POLA(), nb.POLA(kernel="rbf")]),
    "growing": (
        lambda: nb.Stream(X, SIGNS),
        [nb.Upstart(**GROWING), nb.CascadeCorrelation(max_units=2, **GROWING)],
    ),
}


def begun(kind):
    data, learners = RUNS[kind]
    run = nb.Run({f"{type(one).__name__} {i}": one for i, one in enumerate(learners)})
    run.stream(data(), rows=SAVED_AT)
    return run


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
@pytest.mark.parametrize("kind", RUNS)
def test_a_stored_run_opens_whole_and_goes_on(kind, version):
    stored, fresh = nb.load(HERE / f"format_{version}" / f"{kind}.nbo"), begun(kind)
    assert (stored.t, stored.names) == (SAVED_AT, fresh.names)
    for run in (stored, fresh):
        run.stream(RUNS[kind][0]())
    assert stored.t == ROWS
    for name in fresh.names:
        assert_allclose(stored[name].predictions, fresh[name].predictions, atol=1e-8)
        assert_allclose(stored[name].weights, fresh[name].weights, atol=1e-8)
        assert_allclose(stored[name].curves["regret"], fresh[name].curves["regret"], atol=1e-3)


if __name__ == "__main__":
    (folder := HERE / f"format_{FORMAT}").mkdir()
    for kind in RUNS:
        begun(kind).save(folder / f"{kind}.nbo")
