"""Each row of a sweep is what a run of that member would give."""

import threading
from functools import partial

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from river import tree
from scipy import sparse
from sklearn.linear_model import SGDRegressor

import nbonline as nb
from nbonline.batch.comparators import Free
from nbonline.sweeps import course, lanes, sweep
from nbonline.tracks.history import History

pytestmark = pytest.mark.filterwarnings("ignore::nbonline.UnstableWarning")
noisy = partial(nb.datasets.sparse_target, d=7, n=300, noise=0.5)
X, y = noisy().X, noisy().y
RATES = np.geomspace(1e-3, 3, 12).tolist()


def assert_is_a_run(row, learner, data, rows=None, **settings):
    run = nb.Run({"it": learner}, **settings)
    run.stream(data, rows)
    assert (row["status"], row["rows"]) == (
        "unstable" if run["it"].unstable else "done",
        run["it"].t,
    )
    for name in ("total loss", "mean loss", "RMSE", "error rate", "regret"):
        expected = run.summary()["it"].get(name)
        assert row.get(name) == (expected and pytest.approx(expected, rel=1e-8))
    return run["it"]


def late_feature():
    rows = (({"a": a} | ({"b": b} if t > 50 else {}), y[t]) for t, (a, b) in enumerate(X[:, :2]))
    return nb.Stream(rows)


@pytest.mark.parametrize(
    "data",
    [
        lambda: nb.Stream(X, y),
        lambda: nb.Stream(X[:, :6], y > 0),
        lambda: nb.Stream(X, y > 0, loss="hinge"),
        lambda: nb.Stream(X, y, sample_weight=np.arange(300) % 3),
        lambda: nb.Stream(X, y, delay=3),
        lambda: nb.Stream(X, y.round().clip(-1, 1), loss="softmax"),
        lambda: nb.Stream(sparse.csr_array(X), y),
        lambda: nb.Stream(pl.DataFrame({"a": X[:, 0], "y": y}), target="y", epochs=2),
        late_feature,
    ],
)
def test_a_sweep_over_rates(data, monkeypatch):
    monkeypatch.setattr(lanes, "STRIDE", 70)
    result = sweep(nb.GD(), data(), rate=RATES)
    for row in result.to_frame().iter_rows(named=True):
        track = assert_is_a_run(row, nb.GD(rate=row["rate"]), data())
        curves = result.to_frame("curves").filter(rate=row["rate"])
        if not track.unstable:
            assert_allclose(curves["regret"], track.curves["regret"], rtol=1e-7, atol=1e-7)


def test_the_lanes_take_every_stable_rate_and_the_comparator_is_solved_once(monkeypatch):
    solves, fit = [], Free.fit
    monkeypatch.setattr(Free, "fit", lambda *given: solves.append(1) or fit(*given))
    table = sweep({"gd": nb.GD(), "pnorm": nb.PNorm()}, noisy(), rate=RATES).to_frame()
    assert len(solves) == 1
    done = table.filter(learner="gd")["status"] == "done"
    [unit] = lanes.units({i: nb.GD(rate=rate) for i, rate in enumerate(RATES)})
    assert list(lanes.race(course.Course(noisy(), None, None), unit)) == done.arg_true().to_list()
    assert 5 < done.sum() < len(RATES)


def test_parameters_and_seeds_go_to_whoever_takes_them():
    learners = {
        "pnorm": nb.PNorm(),
        "eg": nb.EGPM,
        "schedule": lambda c: nb.GD(rate=lambda t: c / t),
    }
    result = sweep(learners, noisy, radius=[1, 3], c=[0.1], d=[5, 9], seeds=[4, 7], rows=100)
    table = result.to_frame()
    assert table.columns[:5] == ["learner", "radius", "c", "d", "seed"]
    assert table["learner"].to_list() == ["pnorm"] * 4 + ["eg"] * 8 + ["schedule"] * 4
    for row in table.iter_rows(named=True):
        others = {"pnorm": nb.PNorm(), "schedule": nb.GD(rate=lambda t: 0.1 / t)}
        learner = others.get(row["learner"]) or nb.EGPM(radius=row["radius"])
        assert_is_a_run(row, learner, noisy(d=row["d"], seed=row["seed"]), rows=100)
    with pytest.raises(ValueError, match="different data"):
        _ = result.best


@pytest.mark.parametrize("against", ["linear", noisy().target_weights])
def test_against(against):
    for row in sweep(nb.EGPM(), noisy(), against=against).to_frame().iter_rows(named=True):
        assert_is_a_run(row, nb.EGPM(), noisy(), against=against)


def test_each_member_meets_its_own_adversary():
    def spite(seed):
        rng = np.random.default_rng(seed)
        return nb.Adversary(lambda t, w: (rng.normal(size=2), -np.sign(w[0]) or 1.0), d=2)

    table = sweep(
        nb.GD(), {"spite": spite, "calm": noisy}, rate=[0.1, 9], seeds=2, rows=40
    ).to_frame()
    assert set(table["data"]) == {"spite", "calm"}
    for row in table.filter(data="spite").iter_rows(named=True):
        assert_is_a_run(row, nb.GD(rate=row["rate"]), spite(row["seed"]), rows=40)


def test_other_libraries_models():
    learners = {"sgd": SGDRegressor(), "tree": tree.HoeffdingTreeRegressor()}
    table = sweep(learners, noisy(), eta0=[0.05], grace_period=[20], rows=60).to_frame()
    members = SGDRegressor(eta0=0.05), tree.HoeffdingTreeRegressor(grace_period=20)
    for row, model in zip(table.iter_rows(named=True), members, strict=True):
        assert_is_a_run(row, model, noisy(), rows=60)


def test_past_the_memory_budget_each_member_reads_the_data_itself(monkeypatch):
    monkeypatch.setattr(course, "History", partial(History, 1000))
    for row in sweep(nb.GD(), noisy(), rate=RATES).to_frame().iter_rows(named=True):
        assert_is_a_run(row, nb.GD(rate=row["rate"]), noisy())
    with pytest.raises(nb.DataError, match="Pass rows="):
        sweep(nb.GD(), late_feature())


def test_failures_are_marked_rows_and_the_rest_go_on():
    def data(seed):
        return noisy(seed=seed) if seed else 1 / 0

    with pytest.warns(UserWarning, match="10 of 12 members failed"):
        result = sweep(
            {"gd": nb.GD(), "perceptron": nb.Perceptron()}, data, seeds=[0, 1], rate=[-1, 0.01, 5]
        )
    table = result.to_frame().filter(seed=1)
    assert table["status"].to_list() == ["failed", "done", "unstable"] + ["failed"] * 3
    assert "rate must be a number above zero" in table["note"][0]
    assert "Row 1: 'y' is" in table["note"][4]
    assert table["regret"].is_null().to_list() == [True, False] + [True] * 4
    assert result.plot().axes


def test_the_best_is_never_one_that_blew_up_on_some_seed():
    def data(seed):
        return nb.Stream([[3.0 if seed else 1.0]] * 50, [1.5] * 50)

    assert sweep(nb.GD(), data, rate=[0.01, 1.0], seeds=2).best == {"learner": "GD", "rate": 0.01}


def test_an_interrupt_keeps_what_has_finished_and_stops_the_rest(monkeypatch):
    def adversary(length):
        return nb.Adversary(lambda t, w: ([1.0], 2.0), d=1, rows=length)

    def interrupted_wait(jobs, timeout):
        next(iter(jobs)).result()
        raise KeyboardInterrupt

    monkeypatch.setattr("nbonline.sweeps.driver.wait", interrupted_wait)
    with pytest.warns(UserWarning, match="interrupted, with 3 of 4"):
        result = sweep(nb.GD(), adversary, length=[5] + [10**9] * 3)
    assert result.to_frame()["status"].to_list() == ["done"] + ["unfinished"] * 3
    for thread in threading.enumerate():
        if thread.name.startswith("nbonline-sweep"):
            thread.join(30)
            assert not thread.is_alive()


def test_the_panels_show_the_tables_figures():
    result = sweep(
        {"gd": nb.GD(), "eg": nb.EGPM(radius=3)}, noisy, rate=[None, 0.01, 0.1, 5], seeds=3
    )
    regret, by_rate = result.panels()
    table = result.to_frame().filter(learner="gd", rate=0.01)
    at = [series.label for series in regret.series].index("gd, rate=0.01")
    band, line = regret.series[at - 1 : at + 1]
    assert (band.low[-1], band.y[-1]) == (table["regret"].min(), table["regret"].max())
    assert line.y[-1] == pytest.approx(table["regret"].mean())
    curves = {series.label: series for series in by_rate.series}
    assert curves["gd"].y[0] == pytest.approx(table["mean loss"].mean())
    assert np.isnan(curves["gd"].y[-1])
    assert curves["gd, rate=None"].style == "dashed"
    assert [text.text for text in by_rate.texts] == ["gd unstable"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rates": [0.1]}, "takes rates=. Besides seeds=, use: decay"),
        ({"rate": []}, "rate= is empty"),
        ({"seeds": 3}, "every seed would give the same"),
        ({"rows": 0}, "rows must be"),
        ({"executor": 4}, "executor= takes"),
        ({"data": X}, "Wrap it"),
        ({"data": nb.Stream([[1.0], [np.nan]], [1.5, 2.5])}, "NaN"),
        ({"data": nb.Adversary(lambda t, w: [1.0])}, "never ends"),
        ({"learners": [nb.GD()]}, "by name"),
    ],
)
def test_mistakes_name_their_remedy(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sweep(**{"learners": nb.GD(), "data": noisy()} | arguments)
