"""Regret, the summary and the trace against direct computation, within and past the budget."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import nbonline as nb
from nbonline.tracks import trace
from tests.run.test_run import finished, noisy


def losses(data, u, stop=None):
    return 0.5 * (data.X[:stop] @ u - data.y[:stop]) ** 2


def best(data, stop=None):
    return np.linalg.lstsq(data.X[:stop], data.y[:stop])[0]


def learner_losses(data):
    return 0.5 * (finished(data)["gd"].predictions - data.y) ** 2


def test_curves_are_redrawn_against_one_comparator():
    data, run = noisy(1000), nb.Run({"gd": nb.GD()})
    for _ in range(10):
        run.stream(data, rows=100)
        run.panels(live=True)
    curves, u = run["gd"].curves, best(data)
    regret = np.r_[0, np.cumsum(learner_losses(data) - losses(data, u))]
    assert_allclose(curves["regret"], regret[curves["t"]], atol=1e-8)
    assert_allclose(curves["divergence"], 0.5 * ((curves["weights"] - u) ** 2).sum(axis=1))


def test_prefix_regret_is_append_only():
    data, run = noisy(), nb.Run({"gd": nb.GD()}, regret="prefix")
    run.stream(data, rows=128)
    early = run["gd"].curves["regret"]
    run.stream()
    curves, paid = run["gd"].curves, np.cumsum(learner_losses(data))
    assert_array_equal(curves["regret"][: len(early)], early)
    expected = [paid[t - 1] - losses(data, best(data, t), t).sum() for t in curves["t"][1:]]
    assert_allclose(curves["regret"][1:], expected, atol=1e-8)
    assert (curves["regret"] <= curves["certificate"]).all()


def test_against_given_weights():
    data = noisy()
    run = nb.Run({"gd": nb.GD(), "eg": nb.EG()}, against=data.target_weights)
    run.stream(data)
    for name in run:
        assert run[name].regret == pytest.approx(
            run[name].loss - losses(data, data.target_weights).sum()
        )
    assert run["gd"].regret <= run["gd"].certificate
    assert run["eg"].certificate is run["eg"].divergence is None


def test_against_one_linear_predictor():
    data, learners = noisy(), {"gd": nb.GD(), "wide": nb.EGPM(5), "narrow": nb.EGPM(1)}
    run = nb.Run(learners, against="linear")
    run.stream(data)
    for name in run:
        assert_allclose(run[name].comparator, best(data))
    assert [run[name].certificate is None for name in run] == [False, False, True]
    assert "loss" not in run.shown
    assert "loss" in finished(data, **learners).shown


def test_the_summary():
    data = noisy()
    summary = finished(data, narrow=nb.EGPM(0.5), gd=nb.GD()).summary()
    means = np.r_[0, np.cumsum(data.y)[:-1] / np.arange(1, 300)]
    assert [row["learner"] for row in summary.rows] == ["gd", "narrow", "running mean"]
    assert summary["running mean"]["RMSE"] == pytest.approx(np.sqrt(np.mean((means - data.y) ** 2)))
    assert summary["gd"]["mean loss"] == pytest.approx(learner_losses(data).mean())
    assert summary["gd"]["comparator loss"] == pytest.approx(losses(data, best(data)).sum())
    assert any("radius 0.5 binds" in note for note in summary.notes)
    assert summary.to_frame()["learner"].to_list() == ["gd", "narrow", "running mean"]


def test_the_error_rate():
    data = noisy(labels="classes")
    run = finished(data)
    wrong = (run["gd"].predictions > 0.5) != (data.y > 0)
    assert run.summary()["gd"]["error rate"] == pytest.approx(wrong.mean())


def test_names_stay_text_in_the_summary():
    page = finished(noisy(), **{"<b>$x$": nb.GD()}).summary()._repr_html_()
    assert "<b>" not in page and "$x$" not in page and "&lt;b&gt;" in page


def one_shot(data):
    return nb.Stream(zip(data.X, data.y, strict=True), loss=data.loss)


def test_square_loss_regret_stays_exact_past_the_budget():
    data, run = noisy(3000), nb.Run({"gd": nb.GD(), "eg": nb.EGPM(radius=1)}, keep=10_000)
    run.stream(one_shot(data))
    whole = finished(data, gd=nb.GD(), eg=nb.EGPM(radius=1))
    for name in run:
        for curve in ("regret", "certificate", "divergence"):
            assert_allclose(run[name].curves[curve], whole[name].curves[curve], 1e-6, 1e-6)
    with pytest.raises(ValueError, match="were kept"):
        run.add("late", nb.GD())


def test_otherwise_the_comparator_is_frozen_and_goes_on_paying():
    data, frozen = noisy(3000, labels="classes"), []
    for rows in (3000, 77):
        run = nb.Run({"gd": nb.GD()}, keep=20_000)
        stream = one_shot(data)
        while run.t < 3000:
            run.stream(stream, rows)
        frozen.append(run["gd"].standing().fit.label)
        paid = np.logaddexp(0, -data.y * (data.X @ run["gd"].comparator)).sum()
        assert run["gd"].regret == pytest.approx(run["gd"].loss - paid)
        given = nb.Run({"gd": nb.GD()}, against=run["gd"].comparator)
        given.stream(data)
        assert run["gd"].certificate == pytest.approx(given["gd"].certificate)
    assert frozen[0] == frozen[1] and frozen[0].startswith("best on the first")


def streamed_then_changed(data, last_chunk):
    """`stream` cuts chunks by the clock, and their length decides which rows are copied."""
    X, run = data.X.copy(), nb.Run({"gd": nb.GD()})
    run.attach(nb.Stream(X, data.y))
    assert run.advance(len(X) - last_chunk) + run.advance(last_chunk) == len(X)
    X[-5, 3] *= -1
    return X, run


def test_a_change_to_rows_that_were_copied_leaves_the_regret_as_it_was():
    data = nb.datasets.sparse_target(d=100, n=20_000, noise=0.3)
    _, run = streamed_then_changed(data, last_chunk=500)
    assert run["gd"].regret == pytest.approx(finished(data)["gd"].regret, rel=1e-10)


def test_an_array_changed_after_it_was_streamed_never_gives_a_wrong_regret():
    data = nb.datasets.sparse_target(d=100, n=20_000, noise=0.3)
    X, run = streamed_then_changed(data, last_chunk=10_000)
    with pytest.raises(nb.DataError, match="has changed"):
        _ = run["gd"].regret
    assert "regret" not in run.summary()["gd"] and "has changed" in repr(run.summary())
    X[-5, 3] *= -1
    assert run["gd"].regret == pytest.approx(finished(data)["gd"].regret)


@pytest.mark.parametrize("bits", [7, 3, 1, 0, -1])
def test_checkpoints_depend_on_the_row_alone(bits):
    whole = trace.positions(0, 5000, bits)
    cuts = [0, 1, 63, 64, 129, 1000, 4096, 5000]
    parts = [trace.positions(a, b, bits) for a, b in itertools.pairwise(cuts)]
    assert_array_equal(np.concatenate(parts), whole)
    assert set(trace.positions(0, 5000, bits - 1)) < set(whole)


def test_a_wide_trace_stays_in_its_budget():
    rng, n, d = np.random.default_rng(0), 3000, 2**20
    X = sparse.csr_array(
        (np.ones(5 * n), (np.arange(5 * n) // 5, rng.integers(0, 900, 5 * n) * 1001)), (n, d)
    )
    y, runs = X @ rng.normal(size=d) + rng.normal(size=n), []
    for rows in (n, 700):
        runs.append(run := nb.Run({"gd": nb.GD()}))
        while run.t < n:
            run.stream(nb.Stream(X, y), rows)
        blocks = run["gd"].record.trace.blocks
        assert sum(block["theta"].nbytes for block in blocks) <= trace.BUDGET
    assert_array_equal(*(run["gd"].curves["t"] for run in runs))
    narrow = finished(nb.Stream(X[:, np.arange(900) * 1001].toarray(), y))
    assert run["gd"].regret == pytest.approx(narrow["gd"].regret, rel=1e-4)
    # Its regret is still drawn in detail.
    drawn, curves = run.panels("regret")["regret"].series[0], narrow["gd"].curves
    assert len(drawn.x) > 100
    assert_allclose(drawn.y, curves["regret"][np.isin(curves["t"], drawn.x)], rtol=1e-3, atol=0.1)


def test_every_leader_of_a_sequence_gets_its_own_share_in_the_plot():
    losses = np.random.default_rng(0).uniform(size=(800, 8))
    losses[np.arange(800), np.arange(800) // 200] *= 0.2
    # Four (row, expert) pairs are as many numbers as there are weights.
    run = nb.Run({"share": nb.FixedShare(rate=1, alpha=3 / 799, shifts=3, loss="linear")})
    run.stream(nb.Stream(losses, features=list("ABCDEFGH")))
    assert {*"ABCD"} <= {series.label for series in run.panels("weights")["weights:share"].series}


def test_a_measure_becomes_a_panel():
    run = finished(noisy())
    run.measure("length", np.linalg.norm)
    assert run.panels()["length"].series[0].y[-1] == np.linalg.norm(run["gd"].weights)


def test_a_loose_bound_does_not_set_the_scale():
    run = finished(noisy(), gd=nb.GD(rate=0.166))
    regret, loose = run.panels()["regret"].series
    assert loose.y[-1] > 10 * regret.y[-1]
    assert (regret.scales, loose.style, loose.scales) == (True, "dashed", False)


def test_the_curves_as_a_frame():
    run = finished(noisy())
    frame = run.to_frame().filter(learner="eg")
    assert_array_equal(frame["regret"], run["eg"].curves["regret"])


def test_prefix_bounds_are_withdrawn_if_a_later_label_breaks_their_condition():
    run = nb.Run({"rls": nb.RLS(clip=1)}, regret="prefix")
    run.stream(nb.Stream(np.ones((50, 1)), np.linspace(0, 2, 50)))
    assert run["rls"].bound is None and "clip" in run["rls"].bounds[0].reason


@pytest.mark.parametrize("learner", [nb.Bernoulli, nb.Gaussian])
def test_a_density_has_no_linear_rival(learner):
    run = nb.Run({"it": learner()}, against="linear")
    with pytest.raises(nb.DataError, match="Leave against= out"):
        run.stream(nb.Stream(np.eye(3)))
        _ = run["it"].regret


@pytest.mark.parametrize("learner", [nb.GD, nb.Hedge])
def test_a_budget_smaller_than_a_row_keeps_one(learner):
    data, run = noisy(300), nb.Run({"it": learner()}, keep=1)
    run.stream(data)
    assert run["it"].loss == pytest.approx(finished(data, it=learner())["it"].loss)
    assert np.isfinite(run["it"].regret) and "it" in repr(run.summary()) and run.panels()


def test_a_network_on_categories_that_join_replays_alike_and_draws_its_past():
    rows = (({"c": "u" if t < 5 else "v"}, t % 3 / 2) for t in range(60))
    run = finished(nb.Stream(rows), first=nb.MLP(hidden=3))
    run.add("late", nb.MLP(hidden=3))
    assert_array_equal(run["late"].predictions, run["first"].predictions)
    assert run["first"].inspect(3).prediction == run["first"].predictions[2]
    for at in 0, 3, 60:
        assert len(run.panels(["network", "units"], at=at)) == 4
