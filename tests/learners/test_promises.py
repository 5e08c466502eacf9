"""A bound depends on the data, the comparator and the settings, and never on how a learner did."""

import re

import numpy as np
import pytest

import nbonline as nb
from tests.learners.cases import numbers, raced, unit_interval
from tests.learners.test_every_learner import arrays, every_case, streamed


@every_case
def test_the_order_of_the_rows_moves_the_regret_but_not_the_bound(case):
    data = arrays(case)
    one = streamed(case, data)["it"]
    # Under softmax many weights are equally good, and the bound is for those that were found.
    against = one.comparator if one.bound and one.classes and len(one.classes) > 2 else None
    other = streamed(case, [array[::-1] for array in data], against=against)["it"]
    # These take their ridge from the first row, or have a comparator that follows the order.
    ordered = isinstance(one.learner, nb.FixedShare | nb.RLS | nb.Forward)
    if one.bound is None:
        assert other.bound is None and one.bounds[0].reason
    elif not ordered and getattr(one.learner, "kernel", None) is None:
        assert other.bound == pytest.approx(one.bound, rel=1e-3)


def test_the_bound_is_the_theorems():
    run = raced(nb.GD(rate=1 / 128), nb.datasets.sparse_target(d=128, k=3, n=1800))
    assert run["it"].bound == pytest.approx(128 * 3 / 2) == run.summary()["it"]["bound"]
    assert run["it"].certificate == pytest.approx(2 * run["it"].regret, rel=1e-3)
    dashed = [s.y[-1] for s in run.panels()["regret"].series if s.style != "line"]
    assert dashed == [run["it"].bound]
    dotted = run.panels("certificate")["certificate"].series[1]
    assert (dotted.style, dotted.y[-1]) == ("dotted", run["it"].certificate)


def uphill(**settings):
    return nb.MirrorDescent(lambda theta: -np.tanh(theta), lambda w: w @ w / 2, **settings)


def test_a_learner_that_climbs_has_a_certificate_and_no_bound():
    run = raced(uphill(rate=1.0), nb.datasets.sparse_target(d=10, k=3))
    assert run["it"].bound is None and run["it"].certificate > run["it"].regret > 1000
    assert "bound=" in " ".join(run.summary().notes)


def test_a_claim_that_is_passed_is_reported():
    data = nb.datasets.sparse_target(d=10, k=3)
    run = raced(uphill(rate=1.0, bound=lambda t, rate, u: 50 / rate), data)
    row = run["it"].curves["t"][(run["it"].curves["regret"] > 50).argmax()]
    for text in " ".join(run.summary().notes), run.panels()["regret"].note:
        assert f"PASSED the bound (user's claim) by row {row}." in text
    assert raced(uphill(bound=lambda t, rate, u: 50 / rate), data)["it"].bound is None


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        (nb.GD, lambda rng, n: (nb.datasets.sparse_target(d=96).X[:n], None)),
        (nb.GD, numbers),
        (nb.EGPM, numbers),
        (nb.FixedShare, unit_interval),
        (nb.WeightedAverage, unit_interval),
        (nb.RLS, numbers),
        (nb.MLPoly, numbers),
    ],
)
def test_the_setting_that_the_summary_names_gives_a_bound(kind, rows):
    X, y = rows(np.random.default_rng(0), 300)
    data = nb.Stream(X, X[:, 0] if y is None else y, loss="square")
    said = " ".join(raced(kind(), data).summary().notes)
    name, value = re.search(r"such as (\w+)=([\d.e-]*\d)", said).groups()
    track = raced(kind(**{name: float(value)}), data)["it"]
    assert track.regret <= track.bound


@pytest.mark.parametrize("learner", [nb.Auto(), nb.MLPoly(), nb.Hedge(1, gradient=True)], ids=repr)
def test_an_account_of_its_own_steps_is_no_bound(learner):
    track = raced(learner, nb.Stream(*numbers(np.random.default_rng(0), 100)))["it"]
    assert track.bound is None and track.regret <= track.certificate


def test_the_summary_explains_a_negative_regret():
    for data, negative in (nb.datasets.shifting(d=10), True), (nb.datasets.sparse_target(), False):
        run = raced(nb.GD(), data)
        assert (run["it"].regret < 0) == negative == ("regret is negative" in repr(run.summary()))
