import os

import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.error import UsageError

import nbonline as nb


def test_a_cell_equals_the_plain_python(cells, capsys):
    cells("a", "%%online race\ngd = GD()\neg = EGPM(radius=3)\nstream(data, rows=200)")
    cells("b", "%%online race\nstream()")
    plain = nb.Run({"gd": nb.GD(), "eg": nb.EGPM(radius=3)})
    plain.stream(cells["data"])
    for name in ("gd", "eg"):
        assert cells["race"][name].predictions.tolist() == plain[name].predictions.tolist()
    assert repr(plain.summary()) in capsys.readouterr().out


def test_only_top_level_assignments_join(cells):
    cells(
        "a",
        """%%online
a, (b, n) = GD(), (GD(rate=0.1), 3)
c: GD = GD()
if n:
    d = GD()
best = a
others = [GD()]
for each in others:
    pass
def make():
    local = GD()
    return local
make()""",
    )
    assert list(cells["run"].learners) == ["a", "b", "c", "d"]


def test_the_users_names_win_but_for_stream(cells):
    cells("a", "datasets = 'mine'\nstream = [1, 2]\nfrom nbonline import EGPM as GD")
    value = cells("b", "%%online\nx = GD(radius=2)\nstream(data, rows=len(stream))\ndatasets")
    assert (value, cells["stream"], cells["run"].t) == ("mine", [1, 2], 2)
    assert isinstance(cells["x"], nb.EGPM)


def test_a_function_keeps_its_names_and_its_run_after_the_cell(cells):
    source = "%%online race\ngd = GD()\ndef more():\n    stream(data, rows=5)\n    return EG"
    cells("a", source)
    assert cells("b", "more()") is nb.EG
    cells("c", "%%online other\nmore()")
    assert (cells["race"].t, cells["other"].t) == (10, 0)


def test_line_magics_work_in_the_body(cells):
    cells("a", "%%online\ngd = GD()\n%time stream(data, rows=7)")
    assert cells["run"].t == 7


def test_a_traceback_points_at_the_cells_own_line(cells, capsys):
    with pytest.raises(ZeroDivisionError):
        cells("a", "%%online\n\ngd = GD()\nstream(data, rows=5)\n1 / 0")
    shown = capsys.readouterr().out
    assert "----> 5 1 / 0" in shown
    assert "body.py" not in shown
    assert cells["run"].t == 5


def test_a_syntax_error_sets_nothing_aside(cells):
    cells("a", "%%online\ngd = GD()\nstream(data, rows=5)")
    with pytest.raises(SyntaxError):
        cells("a", "%%online\ngd = GD(")
    assert cells["run"].t == 5


def test_a_run_made_in_plain_python_is_taken_up(cells):
    run = cells.names["race"] = nb.Run({"gd": nb.GD()}, against="linear")
    cells("a", "%%online race\nstream(data, rows=5)")
    assert cells["race"] is run
    assert run.t == 5


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("%%online data\npass", "already a variable"),
        ("%%online my-run\npass", "becomes a variable"),
        ("%%online --speed fast\npass", "rows a second"),
        ("%%online --speed 0\npass", "rows a second"),
        ("%%online gd\ngd = GD()", "the run's own name"),
        ("%online absent", "no run named absent"),
    ],
)
def test_a_bad_line_is_explained(cells, source, message):
    data = cells["data"]
    with pytest.raises(UsageError, match=message):
        cells("a", source)
    assert cells["data"] is data


def test_panels_are_chosen_by_name(cells, capsys):
    cells("a", "%%online --show regret,recent loss\ngd = GD()\nstream(data, rows=20)")
    assert "['regret', 'recent', 'loss']" in capsys.readouterr().out
    with pytest.raises(ValueError, match="regert"):
        cells("b", "%%online --show regert\nstream()")
    assert cells["run"].t == 20


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%%online race\neg = EGP", "EGPM"),
        ("%%online race\nstr", "stream"),
        ("%%online race\nstream(datasets.spa", "sparse_target"),
        ("%%online race\neg = EGPM(\n    rad", "radius="),
        ("%%online race\nstream(read('a.csv'), ro", "rows="),
        ("%%online race --con", "--continue"),
        ("%online rac", "race"),
        ("%online race --show regret rec", "recent"),
    ],
)
def test_tab_completion(cells, text, expected):
    cells("a", "%%online race\ngd = GD()\nstream(data, rows=5)")
    cells.shell.Completer.use_jedi = False
    with provisionalcompleter():
        found = list(cells.shell.Completer.completions(text, len(text)))
        elsewhere = list(cells.shell.Completer.completions("EGP", 3))
    typed = text[: len(text) - next(n for n in range(9, 0, -1) if text.endswith(expected[:n]))]
    assert typed + expected in [text[: one.start] + one.text for one in found]
    assert not elsewhere


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pola = POLA(); stream(data)", "pairs"),
        ("gd = GD(rate=-1)", "above zero"),
        ("stream(read('nowhere.csv'))", "no file"),
        ("stream({'y': [1]}, target='y')", r"Stream\(data, target="),
        ("stream(datasets.diabetes)", "Call it"),
    ],
)
def test_a_refusal_ends_at_the_cells_own_line(cells, capsys, line, message):
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=message):
        cells("a", f"%%online\n{line}")
    assert f"nbonline{os.sep}" not in capsys.readouterr().out


def test_an_error_in_the_users_own_function_keeps_its_frame(cells, capsys):
    with pytest.raises(ValueError, match="invalid literal"):
        cells("a", "%%online\ndef pace(t):\n    return int('x')\ngd = GD(rate=pace)\nstream(data)")
    assert "----> 3     return int('x')" in capsys.readouterr().out


def test_stream_takes_new(cells):
    cells("a", "%%online\ngd = GD()\nstream(data)\nstream(data, new=True)")
    assert cells["run"].t == 600


def test_show_keeps_the_columns_of_a_panel_together(cells):
    cells("a", "%%online --show regret,weights[x1, x2] loss\ngd = GD()\nstream(data, rows=0)")
    magics = cells.shell.magics_manager.registry["OnlineMagics"]
    assert magics._dashboards["a"][0].chart.names == ["regret", "weights[x1, x2]", "loss"]
