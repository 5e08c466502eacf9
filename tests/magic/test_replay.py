"""Running a cell again gives what a fresh run of the cells up to it would."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from IPython.core.error import UsageError

import nbonline as nb

FIRST = "%%online\ngd = GD(rate=0.01)\nstream(data, rows=10)"
MORE = "%%online\nstream(rows=20)"


def fresh(cells, *stages):
    """The predictions of a plain run through (rate, rows) stages."""
    run = nb.Run({"gd": (gd := nb.GD(rate=stages[0][0]))})
    for gd.rate, rows in stages:
        run.stream(cells["data"], rows=rows)
    return run["gd"].predictions.tolist()


def predictions(cells, name="gd"):
    return cells["run"][name].predictions.tolist()


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([0.01, 0.02, 0.03])), max_size=7))
def test_any_order_of_edits_equals_a_fresh_run(cells, edits):
    cells.names.pop("run", None)
    stages = []
    for place, rate in [(0, 0.01), *edits]:
        place = min(place, len(stages))
        stages[place:] = [(rate, 5 + place)]
        assign = f"gd.rate = {rate}" if place else f"gd = GD(rate={rate})"
        cells(str(place), f"%%online\n{assign}\nstream(data, rows={5 + place})")
        assert predictions(cells) == fresh(cells, *stages)


def test_one_line_says_when_later_progress_is_set_aside(cells, capsys):
    cells("a", FIRST)
    cells("b", MORE)
    cells("b", MORE)
    assert "set aside" not in capsys.readouterr().out
    cells("a", FIRST)
    assert capsys.readouterr().out.splitlines()[0] == (
        "Replaying from row 0. Rows 11 to 30, learned after this cell, were set aside."
    )


def test_continue_goes_on(cells):
    cells("a", FIRST)
    for _ in range(3):
        cells("b", "%%online --continue\nstream(rows=20)")
    assert predictions(cells) == fresh(cells, (0.01, 70))


def test_rows_that_cannot_be_read_again_are_never_dropped(cells, capsys):
    cells.names["once"] = nb.Stream(zip(cells["data"].X, cells["data"].y, strict=True))
    for _ in range(2):
        cells("a", FIRST.replace("data", "once"))
    assert "Continuing from row 10" in capsys.readouterr().out
    np.testing.assert_allclose(predictions(cells), fresh(cells, (0.01, 20)))


def test_a_learner_that_joins_late_catches_up(cells):
    cells("a", FIRST)
    cells("b", "%%online\nlate = GD(rate=0.02)\nstream(rows=20)")
    assert predictions(cells, "late") == fresh(cells, (0.02, 30))
    cells("b", MORE)
    assert list(cells["run"].learners) == ["gd"]


def test_a_replay_gives_a_replaced_learner_its_name_back(cells):
    cells("a", FIRST)
    cells("b", MORE)
    cells("c", "%%online\ngd = GD(rate=0.03)")
    assert predictions(cells) == fresh(cells, (0.03, 30))
    cells("b", "%%online\ngd.rate = 0.02\nstream(rows=20)")
    assert predictions(cells) == fresh(cells, (0.01, 10), (0.02, 20))


def test_a_rate_assigned_between_cells_holds_from_the_next_row(cells):
    cells("a", FIRST)
    for rate in (0.02, 0.03):
        cells("between", f"gd.rate = {rate}")
        for _ in range(2):
            cells("b", MORE)
            assert predictions(cells) == fresh(cells, (0.01, 10), (rate, 20))


def test_a_front_end_that_names_no_cells_goes_on(cells):
    cells(None, FIRST)
    cells(None, MORE)
    cells(None, MORE)
    assert cells["run"].t == 50


def test_a_learner_from_a_plain_cell_is_replayed_at_its_first_rate(cells):
    cells("plain", "import nbonline as nb; mine = nb.GD(rate=0.05)")
    source = "%%online\ngd = mine\nstream(data, rows=10)\ngd.rate = 0.001\nstream(rows=10)"
    cells("a", source)
    first = cells["run"]["gd"].loss
    cells("a", source)
    assert cells["run"]["gd"].loss == first


def test_a_replay_names_the_learners_that_it_sets_aside(cells, capsys):
    cells("a", "%%online\ngd = GD()")
    cells("c", "%%online\nstream(data, rows=10)")
    cells("b", "%%online\nrls = RLS()")
    cells("c", "%%online\nstream(data, rows=10)")
    assert "If the cell that declared rls is above, run all" in capsys.readouterr().out


def test_a_cell_cannot_swap_its_own_run(cells):
    with pytest.raises(UsageError, match="in a plain cell"):
        cells("a", "%%online race\nrace = Run()\ngd = GD()\nstream(data)")
