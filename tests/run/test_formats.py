"""Files saved in every released format keep opening, and their runs go on.

`python -m tests.run.test_formats` writes the files of a new format. Never write an old one again.
"""

import json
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
NAMED = TABLE | {"id": [f"row {t}" for t in range(ROWS)], "PRICE": X[:, 2].tolist()}
WENT_ON = "went_on.json"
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
    "shuffled": (lambda: nb.Stream(TABLE, target="sold", shuffle=1, epochs=2), [nb.GD()]),
    "named": (lambda: nb.Stream(NAMED, target="sold", drop="day", index="id"), [nb.GD()]),
    "overlapping": (lambda: nb.Stream(NAMED, target="sold", drop=["day", "id"]), [nb.RLS()]),
}
LATER = {
    "overlapping": lambda: nb.Stream(
        {name: column[10:] for name, column in NAMED.items()}, target="sold", drop=["day", "id"]
    )
}


def begun(kind):
    data, learners = RUNS[kind]
    run = nb.Run({f"{type(one).__name__} {i}": one for i, one in enumerate(learners)})
    run.stream(data(), rows=SAVED_AT)
    return run


def went_on(run, kind):
    """What a run comes to once it is given the rest of its data."""
    run.stream(LATER.get(kind, RUNS[kind][0])())
    return {
        name: {
            "predictions": run[name].predictions.round(10).tolist(),
            "weights": run[name].weights.round(10).tolist(),
            "regret": run[name].curves["regret"].round(5).tolist(),
        }
        for name in run
    }


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
@pytest.mark.parametrize("kind", RUNS)
def test_a_stored_run_opens_whole_and_goes_on_as_it_did_in_its_release(kind, version):
    folder = HERE / f"format_{version}"
    stored, expected = nb.load(folder / f"{kind}.nbo"), json.loads((folder / WENT_ON).read_text())
    assert (stored.t, stored.names) == (SAVED_AT, list(expected[kind]))
    if (kind, version) == ("classes", 1):  # its Auto showed weights that it did not predict with
        expected[kind]["Auto 1"]["weights"] = went_on(begun(kind), kind)["Auto 1"]["weights"]
    for name, figures in went_on(stored, kind).items():
        for figure, tolerance in {"predictions": 1e-8, "weights": 1e-8, "regret": 1e-3}.items():
            assert_allclose(figures[figure], expected[kind][name][figure], atol=tolerance)


def test_a_table_that_was_shuffled_in_epochs_may_grow_after_format_1():
    stored = nb.load(HERE / "format_1" / "shuffled.nbo")
    grown = {name: [*column, column[-1]] for name, column in TABLE.items()}
    stored.stream(nb.Stream(grown | {"sold": [*Y, 9.75]}, target="sold", shuffle=1, epochs=2))
    assert sorted(stored.to_frame("predictions")["sold"]) == sorted(2 * [*Y, 9.75])


if __name__ == "__main__":
    (folder := HERE / f"format_{FORMAT}").mkdir()
    runs = {kind: begun(kind) for kind in RUNS}
    for kind, run in runs.items():
        run.save(folder / f"{kind}.nbo")
    (folder / WENT_ON).write_text(json.dumps({k: went_on(run, k) for k, run in runs.items()}))
