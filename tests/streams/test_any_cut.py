"""However a table is cut up and sent, a run ends as after one clean pass, or refuses."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nbonline as nb

ROWS = 1200
WAYS = ("file", "one path", "grown file", "frame", "buffer")
pytestmark = pytest.mark.filterwarnings("error", "ignore:The data is at its end")


def table(random, coarse):
    if coarse:
        columns = {name: random.integers(3, size=ROWS) for name in "abc"}
        return pd.DataFrame(columns | {"y": random.integers(2, size=ROWS) * 200})
    return pd.DataFrame(random.normal(size=(ROWS, 4)).round(4), columns=[*"abcy"])


def fresh():
    return nb.Run({"gd": nb.GD(), "rls": nb.RLS()})


def pieces(random, rows, folder, least_overlap, options):
    """Streams that cover the rows in order, each with the row that it ends at."""
    done, buffer = 0, rows[:40].copy()
    while done < ROWS:
        way = random.choice(WAYS)
        stop = min(ROWS, done + (40 if way == "buffer" else random.choice([1, 3, 24, 150])))
        overlap = random.integers(least_overlap, 2 * least_overlap + 1) * (random.random() < 0.5)
        start = 0 if way == "grown file" else done - overlap * (overlap <= done)
        if way == "grown file" and 0 < done < least_overlap:
            continue
        if way == "buffer" and stop - done == 40:
            buffer.loc[:, :] = rows[done:stop].to_numpy()
            data = nb.Stream(buffer, target="y", **options)
        elif way in ("frame", "buffer"):
            data = nb.Stream(rows[start:stop], target="y", **options)
        else:
            path = folder / f"{stop if way == 'file' else way}.csv"
            rows[start:stop].to_csv(path, index=False)
            data = nb.read(path, "y", **options)
        yield data, stop
        done = stop


@pytest.mark.parametrize("index", [None, "id"])
@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_the_weights_are_those_of_one_clean_pass(tmp_path, seed, coarse, index):
    random = np.random.default_rng(seed)
    rows, options = table(random, coarse), {"index": index, "loss": "square"}
    rows = rows.assign(id=random.permutation(ROWS)) if index else rows
    # Without an index, a shorter overlap could be chance, and by the rule is new.
    least_overlap = 1 if index else 130 if coarse else 2
    run, refusals = fresh(), 0
    for data, stop in pieces(random, rows, tmp_path, least_overlap, options):
        before, weights = run.t, run["gd"].weights if run.t else None
        try:
            run.stream(data)
        except nb.DataError as refusal:
            assert "new=True" in str(refusal) and run.t == before
            assert_allclose(run["gd"].weights, weights, rtol=0)
            run.stream(nb.Stream(rows[before:stop], target="y", new=True, **options))
            refusals += 1
        assert run.t == stop
        if random.random() < 0.3:
            run.save(tmp_path / "run.nbo", rows=random.random() < 0.8)
            run = nb.load(tmp_path / "run.nbo")
    assert not refusals or not index
    clean = fresh()
    clean.stream(nb.Stream(rows, target="y", **options))
    for name in run:
        assert_allclose(run[name].weights, clean[name].weights, rtol=1e-9)
