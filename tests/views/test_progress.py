import io
import sys

import pytest

from nbonline.views import progress


class Counter:
    watchers = ()

    def __init__(self, rows, known=True):
        self.t, self.rows, self.total = 0, rows, rows if known else None

    def advance(self, limit):
        assert isinstance(limit, int) and limit >= 1
        learned = min(limit, self.rows - self.t, 700)
        self.t += learned
        return learned


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize(("rows", "expected"), [(0, 0), (3, 3), (9999, 5000), (None, 5000)])
def test_play_takes_just_the_rows_asked_for(known, rows, expected):
    run = Counter(5000, known)
    progress.play(run, rows)
    assert run.t == expected


@pytest.mark.parametrize("terminal", [True, False])
def test_a_bar_shows_only_on_a_terminal(monkeypatch, terminal):
    stderr = io.StringIO()
    stderr.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setattr(progress, "BAR_AFTER_SECONDS", 0)
    progress.play(Counter(5000))
    assert ("/5.00k" in stderr.getvalue()) == terminal
