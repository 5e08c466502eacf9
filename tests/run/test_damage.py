"""A damaged save gets the usual error, and never reaches compiled code."""

import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import nbonline as nb
from nbonline.run import archive
from tests.run.test_formats import RUNS, begun

DAMAGED = "not a saved nbonline run"


def rewritten(whole, name, change):
    """The save with one array changed, and a sound zip around it."""
    result = io.BytesIO()
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(result, "w") as copy:
        for member in source.namelist():
            with copy.open(member, "w") as file:
                if member == name:
                    np.save(file, change(np.load(io.BytesIO(source.read(member)))))
                else:
                    file.write(source.read(member))
    return result.getvalue()


def arrays_in(node, place=()):
    """The member that holds each array of a save's document, with the keys that lead to it."""
    if isinstance(node, dict) and "array" in node:
        yield node["array"], place
    elif isinstance(node, dict | list):
        for key, item in node.items() if isinstance(node, dict) else enumerate(node):
            yield from arrays_in(item, (*place, key))


@pytest.mark.parametrize("kind", RUNS)
def test_an_array_that_compiled_code_reads_must_fit_the_schema(tmp_path, kind):
    begun(kind).save(whole := tmp_path / "whole.nbo")
    with zipfile.ZipFile(whole) as source:
        document, tried = json.loads(source.read("nbonline.json")), 0
        shapes = {n: np.load(io.BytesIO(source.read(n))).shape for n in source.namelist()[1:]}
    for name, place in dict(arrays_in(document)).items():
        read = {"log", "state", "arrays", "moments", "waiting", "scores"} & set(
            place
        ) and "card" not in place
        if read and shapes[name] and np.prod(shapes[name]):
            (tmp_path / "run.nbo").write_bytes(rewritten(whole, name, lambda a: a[:-1]))
            with pytest.raises(ValueError, match=DAMAGED):
                nb.load(tmp_path / "run.nbo")
            tried += 1
    assert tried > 5


@pytest.mark.parametrize(
    "change",
    [lambda a: a[:, :-1], lambda a: a.astype("f4"), lambda a: a.ravel(), lambda a: np.tile(a, 9)],
)
def test_in_its_width_type_and_axes_too(tmp_path, change):
    run = nb.Run({"gd": nb.GD()})
    run.stream(nb.datasets.sparse_target(d=5), rows=20)
    run.save(path := tmp_path / "run.nbo")
    tree = archive.read(path)
    state = tree["tracks"][0]["record"]["state"]
    state["theta"] = change(state["theta"])
    archive.write(path, tree)
    with pytest.raises(ValueError, match=DAMAGED):
        nb.load(path)


def test_whichever_byte_is_damaged_it_opens_whole_or_is_refused(tmp_path):
    (run := begun("named")).save(path := tmp_path / "run.nbo")
    whole, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for at in random.choice(len(whole), 400, replace=False).tolist():
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            assert nb.load(path)["GD 0"].weights.tolist() == run["GD 0"].weights.tolist()
        except ValueError as error:
            assert DAMAGED in str(error)
            refused += 1
    assert refused > 200


def test_a_file_that_is_not_there_is_not_called_damaged(tmp_path):
    with pytest.raises(FileNotFoundError):
        nb.load(tmp_path / "run.nbo")


def test_a_run_that_began_at_given_weights_and_then_grew_is_sound(tmp_path):
    run = nb.Run({"gd": nb.GD(start=[1.0, 2.0])})
    run.stream(nb.Stream(iter([({"a": 1.0}, 1.5), ({"a": 2.0, "b": 1.0}, 2.5)])))
    run.save(tmp_path / "run.nbo")
    assert nb.load(tmp_path / "run.nbo")["gd"].features == ["a", "constant", "b"]


def test_the_drafts_of_a_killed_save_are_cleaned_up_and_no_others(tmp_path):
    path = tmp_path / "run[1].nbo"
    code = "import os, sys, nbonline as nb; os.fsync = os._exit; nb.Run().save(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, path], check=False)
    assert len(list(tmp_path.glob(".*.part"))) == 1
    others = [tmp_path / name for name in (".run1.nbo.0123abcd.part", ".run[1].nbo.mine.part")]
    for other in others:
        other.touch()
    with open(busy := tmp_path / ".run[1].nbo.0123abcd.part", "wb") as file:
        archive._lock(file)
        nb.Run().save(path)
    assert set(tmp_path.iterdir()) == {path, busy, *others}
