"""A run's cursor, its errors, and that a step is all or nothing."""

import os
import signal
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nbonline as nb


def noisy(n=300, **options):
    return nb.datasets.sparse_target(d=6, k=2, n=n, noise=0.3, **options)


def finished(data, **learners):
    run = nb.Run(learners or {"gd": nb.GD(), "eg": nb.EGPM(radius=3)})
    run.stream(data)
    return run


def assert_same(run, other):
    assert (run.t, run.names) == (other.t, other.names)
    for name in run.names:
        assert_array_equal(run[name].predictions, other[name].predictions)
        assert_array_equal(run[name].weights, other[name].weights)


def test_the_same_data_goes_on_from_its_cursor_and_says_when_it_ends():
    run = nb.Run({"gd": nb.GD(), "eg": nb.EGPM(radius=3)})
    for _ in range(3):
        run.stream(noisy(), rows=100)
    with pytest.warns(UserWarning, match="at its end"):
        run.stream(noisy())
    assert_same(run, finished(noisy()))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_value_stops_all_learners_at_its_row(bad):
    data, run = noisy(), nb.Run({"gd": nb.GD(), "eg": nb.EGPM(radius=3)})
    X = data.X.copy()
    X[50, 4] = bad
    with pytest.raises(nb.DataError, match="x4"):
        run.stream(nb.Stream(X, data.y))
    assert (run.t, run["gd"].t, run["eg"].t) == (50, 50, 50)
    run.stream(data)
    assert_same(run, finished(data))


def test_a_label_that_one_loss_cannot_take_stops_all_and_can_be_skipped():
    X, y = noisy().X, np.linspace(0, 1, 300)
    y[70] = 7
    run = nb.Run({"square": nb.GD(), "logistic": nb.GD(loss="logistic")})
    with pytest.raises(nb.DataError, match=r"Row 71.*logistic.*is 7.*Correct the label"):
        run.stream(nb.Stream(X, y))
    assert run["square"].t == run["logistic"].t == 70
    run.skip()
    run.stream()
    clean = nb.Stream(np.delete(X, 70, 0), np.delete(y, 70))
    assert_same(run, finished(clean, square=nb.GD(), logistic=nb.GD(loss="logistic")))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda run: run.stream(nb.Stream(np.ones((5, 2)), np.ones(5))), "2"),
        (lambda run: run.stream(nb.Stream(np.ones((5, 6)), np.ones(4))), "4"),
        (lambda run: run.stream(nb.Stream(np.ones((0, 6)), [])), "empty"),
        (lambda run: run.stream(np.ones((5, 6))), "Wrap it"),
        (lambda run: run.stream(rows=-1), "whole number"),
        (lambda run: run.stream(noisy(seed=1, delay=3)), "delay"),
        (lambda run: run.stream(nb.Adversary(lambda t, w: [1.0])), "cannot share"),
        (lambda run: run.add("x", nb.GD), r"Call it: GD\(\)"),
        (lambda run: run.add("x", nb.GD(start=[1.0])), "6 features"),
        (lambda run: run.add("x", nb.GD(loss="softmax")), "needs classes"),
        (lambda run: run.add("x", nb.Perceptron()), "two classes"),
        (lambda run: run.add("x", nb.GD(rate=lambda t: 5.0 - t)), "row 5"),
        (lambda run: run.plot("regrets"), "Choose from"),
        (lambda run: run["gd"].predict(np.ones((2, 5))), "5"),
        (lambda run: setattr(run.learners["gd"], "rate", -1), "above zero"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_run_usable(mistake, message):
    run = nb.Run({"gd": nb.GD(), "eg": nb.EGPM(radius=3)})
    run.stream(noisy(), rows=100)
    with pytest.raises((ValueError, TypeError), match=message):
        mistake(run)
    run.stream()
    assert_same(run, finished(noisy()))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nb.GD(rate=0), "rate must be"),
        (lambda: nb.GD(rate="fast"), "rate must be"),
        (lambda: nb.GD(rate=np.nan), "rate must be"),
        (lambda: nb.GD(loss="squared"), "Choose one of square"),
        (lambda: nb.GD(momentum=1), "below 1"),
        (lambda: nb.EGPM(radius=-1), "radius must be"),
        (lambda: nb.EGPM(radius=1, start=[1.0, 1.0]), "inside the domain"),
        (lambda: nb.EG(start=[0.5, 0.6]), "inside the domain"),
        (lambda: nb.PNorm(p=1.5), "at least 2"),
        (lambda: nb.Run([nb.GD()]), "by name"),
        (lambda: nb.Run(against="best"), "against= takes"),
        (lambda: nb.Run({"gd": nb.GD()}).stream(), "no data"),
        (lambda: nb.Run().stream(noisy()), "no learners"),
        (lambda: nb.Run({"gd": nb.GD()}, against=[1.0]).stream(noisy()), "one for each feature"),
    ],
)
def test_a_bad_setting_is_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def test_only_the_rate_can_be_reassigned():
    with pytest.raises(AttributeError, match="declare it anew"):
        nb.EGPM().radius = 2


def test_a_learner_that_blows_up_is_stopped_and_the_others_go_on():
    stops = []
    for rows in (1, 300):
        run = nb.Run({"gd": nb.GD(), "wild": nb.GD(rate=3)})
        with pytest.warns(nb.UnstableWarning, match="wild.*Lower its rate"):
            while run.t < 300:
                run.stream(noisy(), rows)
        stops.append((run["wild"].t, run["wild"].loss, *run["wild"].weights))
        assert run["wild"].unstable and run["wild"].bound is None
        assert_array_equal(run["gd"].weights, finished(noisy())["gd"].weights)
    assert_allclose(*stops, rtol=1e-12)
    assert stops[0][0] < 20 and np.isfinite(stops).all()
    assert "unstable" in repr(run.summary())
    with pytest.raises(ValueError, match="unstable"):
        run["wild"].predict(np.ones(6))


@dataclass(repr=False, eq=False)
class Troubled(nb.GD):
    """Calls `trouble` once, in the middle of a chunk."""

    trouble: list = None

    def learn(self, state, rows, task, marks):
        learned = super().learn(state, rows, task, marks)
        if rows.start and self.trouble:
            self.trouble.pop()()
        return learned


def interrupt():
    os.kill(os.getpid(), signal.SIGINT)


@pytest.mark.parametrize("trouble", [interrupt, lambda: [interrupt(), interrupt()], lambda: 1 / 0])
@pytest.mark.parametrize("one_shot", [False, True])
def test_trouble_inside_a_chunk_loses_nothing(trouble, one_shot):
    data = noisy(2000)
    run = nb.Run({"first": nb.GD(), "second": Troubled(trouble=[trouble])})
    with pytest.raises((KeyboardInterrupt, ZeroDivisionError)):
        run.stream(nb.Stream(zip(data.X, data.y, strict=True)) if one_shot else data)
    assert 0 < run.t == run["first"].t == run["second"].t
    if run.t < 2000:
        run.stream()
    assert_same(run, finished(data, first=nb.GD(), second=nb.GD()))


def test_a_learner_that_joins_late_catches_up():
    run = nb.Run({"gd": nb.GD()})
    run.stream(noisy(), rows=120)
    run.add("eg", nb.EGPM(radius=3))
    run.stream()
    assert_same(run, finished(noisy()))


def test_a_rate_assigned_between_calls_is_recorded_and_the_certificate_follows():
    gd = nb.GD(rate=0.1)
    run = nb.Run({"gd": gd})
    run.stream(noisy(), rows=100)
    gd.rate = 0.01
    run.stream()
    scheduled = finished(noisy(), gd=nb.GD(rate=lambda t: 0.1 if t <= 100 else 0.01))
    assert_same(run, scheduled)
    assert run["gd"].certificate == pytest.approx(scheduled["gd"].certificate)
    assert "by hand" in run["gd"].bounds[0].reason
    assert [(text.text, text.x) for text in run.panels("loss")["loss"].texts] == [
        ("gd rate 0.01", 100)
    ]
    for t in (100, 101, 7):
        assert run["gd"].inspect(t) == scheduled["gd"].inspect(t)


def test_rewinding_restores_rows_learners_and_rates():
    gd = nb.GD(rate=0.1)
    run = nb.Run({"gd": gd})
    run.stream(noisy(), rows=100)
    bookmark, regret = run.bookmark(), run["gd"].regret
    gd.rate = 0.01
    run.add("eg", nb.EG())
    run.stream()
    assert run["gd"].regret != regret
    run.rewind(bookmark)
    assert (run.t, gd.rate, run["gd"].regret) == (100, 0.1, regret)
    run.stream()
    assert_same(run, finished(noisy(), gd=nb.GD(rate=0.1)))
    gd.rate = 0.05
    run.rewind(bookmark)
    assert gd.rate == 0.05


def test_rows_that_cannot_be_read_again_are_never_dropped():
    data, run = noisy(), nb.Run({"gd": nb.GD()})
    run.stream(nb.Stream(zip(data.X, data.y, strict=True)), rows=10)
    bookmark = run.bookmark()
    run.stream(rows=10)
    with pytest.raises(ValueError, match="only once"):
        run.rewind(bookmark)
    assert run.t == 20


def test_a_what_if_is_the_run_at_that_rate_and_changes_nothing():
    run = finished(noisy())
    ghost = run.what_if("gd", 0.02)
    real = finished(noisy(), gd=nb.GD(rate=0.02))["gd"]
    assert_array_equal(ghost.predictions, real.predictions)
    assert ghost.regret == pytest.approx(real.regret)
    assert_same(run, finished(noisy()))
    assert "ghost" in [s.style for s in run.panels(ghosts={"gd": ghost})["regret"].series]


def test_inspecting_a_row():
    data, track = noisy(), finished(noisy(), gd=nb.GD(rate=0.1))["gd"]
    step = track.inspect(42)
    before, after, x = (np.array([*part.values()]) for part in (step.before, step.after, step.x))
    assert (step.label, step.prediction) == (data.y[41], pytest.approx(before @ data.X[41]))
    assert step.loss == pytest.approx(0.5 * (step.prediction - step.label) ** 2)
    assert_allclose(after, before - 0.1 * (step.prediction - step.label) * x)


@pytest.mark.parametrize("learner", [nb.GD(rate=0.05), nb.EGPM(radius=3)])
@pytest.mark.parametrize("delay", [1, 25])
def test_late_labels(learner, delay):
    from scipy import sparse

    data, prompt = noisy(100), finished(noisy(100), it=learner)["it"]
    known = prompt.curves["weights"][np.maximum(np.arange(100) - delay, 0)]
    for X in (data.X, sparse.csr_array(data.X)):
        run = nb.Run({"it": learner})
        for rows in (1, 10, 40, None):
            run.stream(nb.Stream(X, data.y, delay=delay), rows)
        assert_allclose(run["it"].predictions, np.vecdot(known, data.X), atol=1e-12)
        errors = (run["it"].predictions - data.y)[delay + 1 :]
        assert run["it"].loss == pytest.approx(0.5 * errors @ errors)
        assert run["it"].bound is None


def test_an_adversary_answers_each_learner_separately():
    def spite(t, w):
        return [1.0], -1.0 if w[0] > 0 else 1.0

    run = nb.Run({"slow": nb.GD(rate=0.1)})
    run.stream(nb.Adversary(spite, d=1, rows=30), rows=20)
    run.add("fast", nb.GD(rate=0.9))
    run.stream()
    for name, rate in (("slow", 0.1), ("fast", 0.9)):
        w = 0.0
        for t in range(30):
            w -= rate * (w - spite(t, [w])[1])
        assert run[name].weights[0] == pytest.approx(w)


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [1, 2], [-1, 1], [0.1, 0.2]])
def test_labels_come_back_as_given(labels):
    X = noisy().X
    y = np.array(labels)[(X[:, 0] > 0).astype(int)]
    run = finished(nb.Stream(X, y), gd=nb.GD(), tanh=nb.GD(loss="tanh"), p=nb.Perceptron())
    for name in run:
        assert run[name].predict(X).tolist() == y.tolist()
        assert run[name].classes == labels
    assert_array_equal(run["gd"].predict_proba(X).argmax(axis=1), X[:, 0] > 0)
    assert run.to_frame("predictions")["gd"][-50:].to_list() == y[-50:].tolist()
