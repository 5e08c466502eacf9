"""Labs and races, used as a reader would."""

import numpy as np
import pytest
from scipy import sparse

import nbonline as nb
from nbonline import batch, labs
from nbonline.views import kernel
from nbonline.views.figure import draw


def numbers(panels):
    return np.concatenate([series.y for panel in panels for series in panel.series])


@pytest.mark.parametrize("make", [labs.ravine, labs.line_search, labs.losses, labs.overfitting])
def test_every_control_redraws_at_both_of_its_ends(make):
    lab = make()
    for control in lab.controls.values():
        options = getattr(control, "options", None)
        seen = []
        for end in (options[0][1], options[-1][1]) if options else (control.min, control.max):
            control.value = end
            seen.append(numbers(lab.panels()))
            assert np.isfinite(seen[-1]).all()
        assert not np.array_equal(*seen)


def test_a_lab_leaves_a_picture_with_or_without_a_reader(monkeypatch):
    lab = labs.ravine(rate=0.5)
    assert lab.controls["rate"].value == 0.5 and "blew up" in lab.panels()[1].note
    assert set(lab._repr_mimebundle_()[0]) == {"image/png", "text/plain"}
    monkeypatch.setattr(kernel, "attended", lambda: True)
    assert {"image/png", "application/vnd.jupyter.widget-view+json"} < set(
        lab._repr_mimebundle_()[0]
    )


def test_a_setting_that_fails_is_shown_in_the_lab():
    @labs.lab(rate=labs.Number(0, 1))
    def descent(rate=0.5):
        return [nb.Panel(repr(batch.GradientDescent(rate)))]

    lab = descent()
    lab.controls["rate"].value = 0
    assert "rate must be" in lab.panels()[0].note


rng = np.random.default_rng(0)
X = rng.normal(size=(60, 2))
y = X @ [1.0, -2.0] + rng.normal(size=60)


def test_an_online_learner_races_by_its_own_updates():
    race = labs.optimise(nb.Stream(X, y), {"online": nb.GD(rate=0.02), "newton": batch.Newton()}, 3)
    w = np.zeros(2)
    for i in np.tile(np.random.default_rng(0).permutation(60), 3):
        w = w - 0.02 * (w @ X[i] - y[i]) * X[i]
    assert race["online"].passes[-1] == 3 and race["online"].path[-1] == pytest.approx(w)
    assert race["online"].values[-1] == pytest.approx(np.mean(0.5 * (X @ w - y) ** 2))
    assert race["newton"].weights == pytest.approx(np.linalg.lstsq(X, y)[0])
    replay = race.show()
    replay.controls["passes"].value = 0
    assert [len(s.x) for s in replay.panels()[-1].series if s.label] == [1, 1]


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_classes_held_out_rows_and_an_unstable_learner(layout):
    methods = {"cg": batch.ConjugateGradient(), "online": nb.GD()}
    data = nb.Stream(layout(X), np.array(["a", "b", "c"])[np.digitize(y, [-1, 1])])
    race = labs.optimise(data, methods, 200, hold_out=0.3, patience=3)
    assert all(d.held_out[0] == pytest.approx(np.log(3)) for d in race.values())
    assert all(d.held_out[d.best] < 0.9 for d in race.values())
    assert [panel.title for panel in race.panels()] == ["Objective", "Held-out loss"]
    wild = labs.optimise(nb.Stream(layout(X), y), {"wild": nb.GD(rate=5)})
    assert "unstable" in repr(wild) and np.isfinite(numbers(wild.panels())).all()


@pytest.mark.parametrize(
    "problem, options, words",
    [
        (batch.ravine(), {}, "need a Stream"),
        (nb.Stream(X, y, epochs=2), {}, "epochs"),
        (nb.Stream(X, y), {"loss": "absolute"}, "same loss"),
        (nb.Stream(X, y), {"hold_out": 0.001}, "one side"),
        (nb.Stream(X, y), {"model": nb.GD()}, "network"),
    ],
)
def test_a_race_that_makes_no_sense_is_refused(problem, options, words):
    with pytest.raises(ValueError, match=words):
        labs.optimise(problem, {"online": nb.GD(loss="square")}, **options)


def test_a_network_races_its_own_online_updates():
    data, net = nb.datasets.noisy_curve(100), nb.MLP(hidden=6)
    methods = {"cg": batch.ConjugateGradient(), "newton": batch.Newton(), "online": net}
    race = labs.optimise(data, methods, 300, model=net, restarts=2)
    linear = labs.optimise(data, {"newton": batch.Newton()})["newton"].value
    assert race["cg"].value < linear / 4 and race["online"].value < linear / 2
    assert "damping" in race["newton"].message


def test_the_studies_draw():
    data, model = nb.datasets.noisy_curve(12), batch.Tikhonov(0.1, loss="absolute")
    studies = [
        batch.risk_curves(model, data.distribution, [5, 10], 2),
        batch.lambda_path(model, data.X, data.y, [0.1, 1]),
        batch.lambda_path(model, X, y, [0.1, 1]),
        batch.leave_one_out(model, data.X, data.y),
    ]
    panels = [panel for study in studies for panel in study.panels()]
    assert np.isfinite(numbers(panels)).all() and len(draw(panels).axes) == 9


def test_a_race_tells_its_values_truly_and_holds_still_in_a_replay():
    rng = np.random.default_rng(0)
    X, noise = np.c_[rng.normal(size=(500, 3)), np.ones(500)], 0.1 * rng.normal(size=500)
    methods = {"newton": batch.Newton(), "slow": batch.GradientDescent(rate=0.1)}
    race = labs.optimise(nb.Stream(X, X[:, 0] + noise + 1e6), methods)
    assert f"{race['newton'].value:.3g}" in repr(race).split()
    early, late = race.panels(0), race.panels()
    assert [(p.title, p.ylog, p.ylim) for p in early] == [(p.title, p.ylog, p.ylim) for p in late]
    assert late[0].series[0].y[-1] < late[0].ylim[0]  # off the axis, not along its foot


def test_the_hidden_layer_says_when_training_has_stalled():
    notes = [labs.hidden_layer(unit="relu", passes=n).panels()[0].note for n in (1, 3000)]
    assert ["no lower" in note for note in notes] == [False, True]
