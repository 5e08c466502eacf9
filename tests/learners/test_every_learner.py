"""What holds for every learner. A learner that is exported without a case fails the first test."""

import importlib
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nbonline as nb
from tests.learners.ceilings import held

CASES = {
    name: case
    for path in sorted(Path(__file__).parent.glob("cases_*.py"))
    for name, case in importlib.import_module(f"tests.learners.{path.stem}").CASES.items()
}
ROWS = 150
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def arrays(case, seed=0):
    return case.arrays(np.random.default_rng(seed), ROWS)


def streamed(case, data=None, rows=None, **settings):
    run = nb.Run({"it": case.learner()}, **settings)
    run.stream(case.stream(*(data or arrays(case))), rows)
    return run


def assert_same(run, other):
    assert run.t == other.t
    assert not run["it"].unstable
    assert_array_equal(run["it"].predictions, other["it"].predictions)
    assert_array_equal(run["it"].weights, other["it"].weights)
    assert run["it"].loss == pytest.approx(other["it"].loss, rel=1e-12)


def test_every_exported_learner_has_a_case():
    exported = {getattr(nb.learners, name) for name in nb.learners.__all__}
    kinds = {kind for kind in exported if isinstance(kind, type) and issubclass(kind, nb.Learner)}
    assert kinds - {type(case.learner()) for case in CASES.values()} == {nb.Learner}


@every_case
def test_no_look_ahead(case):
    data, other, t = arrays(case), arrays(case, seed=1), 90
    # Row t keeps its inputs and gets another label; all later rows are new.
    kept = [t + 1] * (len(data) - 1) + [t if case.labelled else t + 1]
    mixed = [np.concatenate([a[:n], b[n:]]) for a, b, n in zip(data, other, kept, strict=True)]
    if case.labelled:
        mixed[-1][t] = next(y for y in data[-1] if not np.array_equal(y, data[-1][t]))
    before, after = streamed(case, data)["it"].predictions, streamed(case, mixed)["it"].predictions
    assert_array_equal(before[: t + 1], after[: t + 1])
    assert not np.array_equal(before, after)


@every_case
def test_cuts_change_nothing(case):
    whole, cut = streamed(case), streamed(case, rows=0)
    for rows in (1, 1, 7, 64, 3, None):
        cut.stream(rows=rows)
        cut.panels(live=True)
    assert_same(whole, cut)
    assert_array_equal(whole["it"].curves["t"], cut["it"].curves["t"])
    assert cut["it"].regret == pytest.approx(whole["it"].regret, abs=1e-3 * abs(whole["it"].loss))


@every_case
def test_predicting_changes_nothing(case):
    data, run = arrays(case), streamed(case, rows=70)
    first = run["it"].predict(case.stream(*data))
    assert len(first) == ROWS
    assert_array_equal(first, run["it"].predict(case.stream(*data)))
    run.stream()
    assert_same(streamed(case), run)


@every_case
def test_pickles(case):
    learner = case.learner()
    assert repr(pickle.loads(pickle.dumps(learner))) == repr(learner)
    run = pickle.loads(pickle.dumps(streamed(case, rows=70)))
    run.stream()
    assert_same(streamed(case), run)


@every_case
def test_saves_and_goes_on(case, tmp_path):
    run = streamed(case, rows=70)
    run.save(tmp_path / "run.nbo")
    has_code = any(map(callable, run["it"].learner.settings().values()))
    run = nb.load(tmp_path / "run.nbo", {"it": case.learner()} if has_code else None)
    run.stream(case.stream(*arrays(case)))
    assert_same(streamed(case), run)


@every_case
def test_no_bound_is_passed(case):
    for seed in range(3):
        held(streamed(case, arrays(case, seed))["it"], rounding=1e-9)


@every_case
def test_goes_on_past_the_memory_budget(case):
    whole, short = streamed(case), streamed(case, keep=1000)
    assert_array_equal(short["it"].weights, whole["it"].weights)
    with pytest.warns(UserWarning, match="Only the first"):
        assert 0 < len(short["it"].predictions) < ROWS
    for ceiling in short["it"].bound, short["it"].certificate:
        assert ceiling is None or short["it"].regret <= ceiling + 1e-9
    figures = ("total loss", "RMSE", "error rate")
    assert_allclose(*([run.summary()["it"].get(f, 0) for f in figures] for run in (short, whole)))


@every_case
def test_every_panel_draws(case):
    run = streamed(case, rows=0)
    assert run.panels(run.panel_names)
    run.stream()
    for at in (None, 0, 40):
        for panel in run.panels(run.panel_names, at=at).values():
            assert all(len(s.x) == len(s.y) and not np.isinf(s.y).any() for s in panel.series)
    assert run["it"].inspect(40).t == 40
