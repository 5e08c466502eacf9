import json

import ipywidgets
import numpy as np
import PIL.Image
import pytest

import nbonline as nb
from nbonline.views import pace
from nbonline.views.wire import pack
from tests.views.gallery import gallery


@pytest.fixture
def run():
    run = nb.Run({"gd": nb.GD(rate=0.01)})
    run.stream(nb.datasets.sparse_target(d=10, k=2, n=300), rows=100)
    return run


def sent(frame):
    """A frame's panels, decoded as the browser does it."""
    numbers = np.frombuffer(frame["numbers"])
    return json.loads(
        frame["panels"],
        object_hook=lambda part: numbers[slice(*part["slice_"])] if "slice_" in part else part,
        parse_constant=pytest.fail,
    )


def last_row(chart):
    return sent(chart.frame)[0]["series"][0]["x"][-1]


def test_the_wire_carries_every_number():
    panels = gallery()
    decoded = sent(pack(panels))
    for original, copy in zip(panels[0].series, decoded[0]["series"], strict=True):
        np.testing.assert_array_equal([copy["x"], copy["y"]], [original.x, original.y])
    np.testing.assert_array_equal(decoded[6]["image"]["values"], panels[6].image.values.ravel())


def test_a_slider_moves_every_chart(run):
    charts, controls = [nb.Chart(run, "regret"), nb.Chart(run, "weights")], nb.Controls(run)
    slider = ipywidgets.IntSlider(100, max=500)
    ipywidgets.dlink((slider, "value"), (controls, "at"))
    for slider.value, shown in [(40, 40), (500, 100)]:
        assert [last_row(chart) for chart in charts] == [shown, shown]
    assert run.t == 100


def test_a_step_in_the_past_learns_nothing(run):
    controls = nb.Controls(run)
    controls.at = 98
    seen = []
    for _ in range(3):
        controls.step()
        seen.append((controls.at, run.t))
    assert seen == [(99, 100), (None, 100), (None, 101)]


def test_the_ghost_is_the_run_at_the_other_rate(run):
    chart, controls = nb.Chart(run, "loss"), nb.Controls(run)
    controls.what_if = {"gd": 0.05}
    other = nb.Run({"gd": nb.GD(rate=0.05)})
    for rows in (100, 101):
        other.stream(nb.datasets.sparse_target(d=10, k=2, n=300), rows=rows - other.t)
        (ghost,) = [s for s in sent(chart.frame)[0]["series"] if s["style"] == "ghost"]
        assert ghost["y"][-1] == pytest.approx(other.panels(["loss"])["loss"].series[0].y[-1])
        controls.step()
    assert run.learners["gd"].rate == 0.01


def test_a_what_if_above_the_dashed_line_is_not_left_to_look_like_a_breach(run):
    run.stream()
    slow = run.what_if("gd", 1e-5)
    assert slow.regret > run["gd"].bound
    assert "does not cover its what-if" in run.panels("regret", ghosts={"gd": slow})["regret"].note
    assert "what-if" not in run.panels("regret")["regret"].note


@pytest.mark.parametrize("wish", [{"gd": -1.0}, {"absent": 0.1}])
def test_a_bad_what_if_is_told_and_dropped(run, wish):
    chart, controls = nb.Chart(run, "regret"), nb.Controls(run)
    controls.what_if = wish
    assert controls.message
    assert controls.what_if == {}
    controls.step()
    assert last_row(chart) == 101


def test_the_inspector_shows_the_step(run):
    inspector = nb.Inspector(run)
    nb.Controls(run).at = 7
    (table,), step = inspector.frame["steps"], run["gd"].inspect(7)
    feature, *numbers = table["rows"][1]
    change = step.after[feature] - step.before[feature]
    assert [float(number.replace("−", "-")) for number in numbers] == pytest.approx(
        [step.x[feature], step.before[feature], step.after[feature], change], rel=1e-3
    )


def test_a_closed_dashboard_leaves_no_widget_behind(run):
    before = set(ipywidgets.widgets.widget._instances)
    run.show().close()
    with pytest.raises(ValueError, match="regert"):
        run.show(["regert"])
    assert set(ipywidgets.widgets.widget._instances) == before


def test_a_gif_has_a_frame_for_each_moment(run, tmp_path):
    nb.animate(run, tmp_path / "run.gif", "regret", frames=4)
    with PIL.Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 4  # Pillow merges frames that are alike.
    with pytest.raises(ValueError, match="frames"):
        nb.animate(run, tmp_path / "run.gif", frames=10**6)


@pytest.mark.parametrize(("speed", "expected"), [("auto", 250), (10, 10), (0.5, 0), (0, 0)])
def test_the_pace_over_one_second(monkeypatch, speed, expected):
    now = 0.0
    monkeypatch.setattr(pace, "perf_counter", lambda: now)
    meter, rows = pace.Pace(500, seconds=2), 0
    for _ in range(128):
        now += 1 / 128
        meter.spend(due := meter.due(speed))
        rows += due
    assert rows == expected


def test_an_open_chart_outlives_the_learner_of_its_panel():
    run = nb.Run()
    empty = run.bookmark()
    run.add("gd", nb.GD())
    chart = nb.Chart(run, ["regret", "split"])
    run.rewind(empty)
    regret, split = chart.panels
    assert (regret.title, split.note[:25]) == ("Regret", "There is no panel 'split'")
    with pytest.raises(ValueError, match="no panel"):
        nb.Chart(run, "split")


def test_only_panels_that_suit_the_run_are_offered():
    run = nb.Run({"gd": nb.GD()})
    run.stream(nb.datasets.sparse_target(d=2, k=1))
    assert {"path", "boundary", "wealth"} & set(run.panel_names) == {"path"}


def test_the_picker_has_one_button_for_each_kind_of_panel_on_show():
    run = nb.Run({"gd": nb.GD()})
    run.stream(nb.datasets.sparse_target(), rows=10)
    chart = nb.Chart(run, ["weights:gd", "wealth"], picker=True)
    assert chart.frame["choices"] == [*run.panel_names, "wealth"]
