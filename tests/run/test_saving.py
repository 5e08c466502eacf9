import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nbonline as nb
from nbonline.run.archive import FORMAT
from tests.run.test_run import assert_same, finished, noisy


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.nbo"


def test_another_process_goes_on_exactly(path):
    run = nb.Run({"gd": nb.GD(), "eg": nb.EGPM(radius=3)})
    run.stream(noisy(100), rows=50)
    run.save(path)
    script = (
        "import sys, nbonline as nb; run = nb.load(sys.argv[1]); "
        "run.stream(nb.datasets.sparse_target(d=6, k=2, n=100, noise=0.3)); run.save(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)
    assert_same(nb.load(path), finished(noisy(100)))


@pytest.mark.parametrize("rows", [True, False])
@pytest.mark.parametrize("options", [{}, {"labels": "classes"}, {"delay": 5}])
def test_a_loaded_run_predicts_plots_and_goes_on(path, rows, options):
    run = nb.Run({"gd": nb.GD(), "eg": nb.EGPM(radius=3)})
    run.stream(data := noisy(**options), rows=200)
    run.save(path, rows=rows)
    loaded = nb.load(path)
    assert_array_equal(loaded["gd"].predict(data.X), run["gd"].predict(data.X))
    assert_allclose(loaded["eg"].curves["regret"], run["eg"].curves["regret"], atol=1e-5)
    assert len(loaded.plot().axes) >= 4
    loaded.stream(data)
    assert_array_equal(loaded["eg"].weights, finished(data)["eg"].weights)
    assert loaded["eg"].loss == pytest.approx(finished(data)["eg"].loss)
    assert (data.y[150:200].tobytes() in path.read_bytes()) == rows or options.get("labels")


def test_a_change_of_rate_by_hand_is_saved(path):
    run = nb.Run({"gd": nb.GD(rate=0.1)})
    run.stream(noisy(), rows=100)
    run.learners["gd"].rate = 0.01
    run.save(path)
    loaded = nb.load(path)
    for each in (run, loaded):
        each.stream(noisy())
    assert_same(loaded, run)
    assert loaded["gd"].inspect(99) == run["gd"].inspect(99)


def test_a_run_against_an_adversary_goes_on(path):
    spite = nb.Adversary(lambda t, w: ([1.0], -1.0 if w[0] > 0 else 1.0), d=1, rows=40)
    run = nb.Run({"gd": nb.GD(), "eg": nb.EGPM()})
    run.stream(spite, rows=20)
    run.save(path)
    run = nb.load(path)
    run.save(path)
    run = nb.load(path)
    run.stream(spite)
    assert_same(run, finished(spite, gd=nb.GD(), eg=nb.EGPM()))
    assert run["gd"].regret == pytest.approx(finished(spite, gd=nb.GD())["gd"].regret)


def test_code_is_not_saved_and_must_be_declared_again(path):
    def schedule(t):
        return 0.1 / t

    run = nb.Run({"gd": nb.GD(rate=schedule)})
    run.stream(noisy(), rows=100)
    run.save(path)
    with pytest.raises(ValueError, match=r"rate of 'gd'.*learners="):
        nb.load(path)
    with pytest.raises(ValueError, match="other settings"):
        nb.load(path, {"gd": nb.GD(rate=schedule, radius=1)})
    run = nb.load(path, {"gd": nb.GD(rate=schedule)})
    run.stream(noisy())
    assert_same(run, finished(noisy(), gd=nb.GD(rate=schedule)))


def test_a_damaged_or_foreign_file_is_refused(path):
    finished(noisy()).save(path)
    whole = path.read_bytes()
    flipped = bytearray(whole)
    flipped[whole.index(noisy().y[:9].tobytes())] ^= 1
    for content in (b"", b"a,b\n1,2\n", whole[: len(whole) // 2], whole[:-1], flipped):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a saved nbonline run"):
            nb.load(path)


def test_a_later_format_asks_for_an_upgrade(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("nbonline.json", json.dumps({"format": FORMAT + 1}))
    with pytest.raises(ValueError, match="Upgrade"):
        nb.load(path)


def test_a_pickled_array_is_never_opened(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("nbonline.json", json.dumps({"format": 1, "run": {"array": "0.npy"}}))
        with archive.open("0.npy", "w") as member:
            np.save(member, np.array([{}]), allow_pickle=True)
    with pytest.raises(ValueError, match="not a saved") as refusal:
        nb.load(path)
    assert "allow_pickle" in str(refusal.value.__cause__)


def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch):
    finished(noisy(100)).save(path)

    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        finished(noisy(200)).save(path)
    assert nb.load(path).t == 100
    assert list(path.parent.iterdir()) == [path]
