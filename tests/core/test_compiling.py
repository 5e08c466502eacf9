"""The disk cache saves time, and no state of the disk stops the code or changes its results."""

import ctypes
import errno
import io
import os
import re
import shutil
import subprocess
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numba
import pytest
from numba.core import caching

import nbonline as nb

PACKAGE = Path(nb.__file__).parent
SOURCE = """
from nbonline.core.compiling import compiled
from nbonline.core.routines import FLOAT, routine
from nbonline.learners.by_hand.dicts import entry

@{decorator}
def shifted(x):
    return x + {shift}
"""
SHIFT = 0x12345678
"""A constant that is easy to find in a file."""


class Sample:
    """A module with one compiled function. Each `run` imports it afresh, as a new process would."""

    def __init__(self, folder, decorator):
        self.path, self.decorator = folder / "sample.py", decorator
        self.write(SHIFT)

    def write(self, shift):
        self.shift = shift
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text(SOURCE.format(decorator=self.decorator, shift=shift))

    def run(self, x=1.0):
        """Check the function's result, and say where its code came from."""
        spec = spec_from_file_location("sample", self.path)
        sys.modules["sample"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)
        if self.decorator.startswith("routine"):
            result = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(module.shifted.address)(x)
            hits = module.shifted._machine_code.cache_hits
        else:
            result, hits = module.shifted(x), module.shifted.stats.cache_hits
        assert repr(result) == repr(x + self.shift)
        return "loaded" if hits else "compiled"

    def files(self, pattern="*"):
        return sorted(self.path.parent.glob(f"__pycache__/{pattern}"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A folder whose modules are cached beside them."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    sys.modules.pop("sample", None)


@pytest.fixture(params=["compiled", "entry", "routine(FLOAT)"])
def sample(request, folder):
    return Sample(folder, request.param)


def refuse_folders(patch, code):
    def refuse(*_, **__):
        raise OSError(code, os.strerror(code))

    patch.setattr(os, "makedirs", refuse)


def fill_disk(patch, room, code=errno.ENOSPC):
    """Let Numba write `room` more bytes, and then fail in the middle of a file."""

    class File(io.FileIO):
        def write(self, data):
            nonlocal room
            written = super().write(data[:room])
            room -= written
            if written < len(data):
                raise OSError(code, os.strerror(code))
            return written

    patch.setattr(caching, "open", File, raising=False)


def test_code_is_compiled_once_and_again_after_an_edit(sample):
    assert [sample.run(), sample.run()] == ["compiled", "loaded"]
    sample.write(7)
    assert [sample.run(), sample.run()] == ["compiled", "loaded"]


def test_no_folder_is_writable(sample, monkeypatch):
    refuse_folders(monkeypatch, errno.EROFS)
    assert [sample.run(), sample.run()] == ["compiled", "compiled"]


def test_no_folder_is_writable_and_the_path_looks_like_an_archive(folder, monkeypatch):
    sample = Sample(folder / "george.zipf", "compiled")
    refuse_folders(monkeypatch, errno.EACCES)
    assert sample.run() == "compiled"


@pytest.mark.parametrize(
    ("room", "code", "left"),
    [(0, errno.ENOSPC, []), (100, errno.EDQUOT, []), (4000, errno.ENOSPC, [".nbi"])],
    ids=["at once", "in the index", "in the code"],
)
def test_the_disk_fills_and_is_cleared(sample, room, code, left):
    with pytest.MonkeyPatch.context() as patch:
        fill_disk(patch, room, code)
        assert [sample.run(), sample.run()] == ["compiled", "compiled"]
    assert [path.suffix for path in sample.files()] == left
    assert [sample.run(), sample.run()] == ["compiled", "loaded"]


def test_a_full_disk_is_still_read(sample, monkeypatch):
    sample.run()
    fill_disk(monkeypatch, 0)
    assert sample.run() == "loaded"


def test_a_failed_write_does_not_revive_older_code(sample):
    sample.run()
    sample.write(7)
    with pytest.MonkeyPatch.context() as patch:
        fill_disk(patch, 4000)
        sample.run()
    assert [sample.run(), sample.run()] == ["compiled", "loaded"]


def test_a_failed_write_does_not_give_one_signature_the_code_of_another(folder):
    sample = Sample(folder, "compiled")
    sample.run(1)
    sample.files("*.nbi")[0].unlink()
    with pytest.MonkeyPatch.context() as patch:
        fill_disk(patch, 4000)
        sample.run(0.5)
    assert [sample.run(0.5), sample.run(1)] == ["compiled", "compiled"]
    assert [sample.run(0.5), sample.run(1)] == ["loaded", "loaded"]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_file_is_replaced(sample, pattern):
    sample.run()
    (path,) = sample.files(pattern)
    whole = path.read_bytes()
    for damaged in b"", whole[: len(whole) // 2], bytes(len(whole)), whole[::-1]:
        path.write_bytes(damaged)
        assert [sample.run(), sample.run()] == ["compiled", "loaded"]


def test_damaged_machine_code_is_not_run(sample):
    sample.run()
    (path,) = sample.files("*.nbc")
    right, wrong = (bytes(ctypes.c_double(shift)) for shift in (SHIFT, SHIFT + 1))
    whole = path.read_bytes()
    # Some processors build the constant from instructions; then any byte will do.
    at = max(whole.find(right), 200)
    path.write_bytes(whole[:at] + wrong + whole[at + len(wrong) :])
    assert [sample.run(), sample.run()] == ["compiled", "loaded"]


def test_a_file_cannot_be_opened(sample):
    sample.run()
    for path in sample.files():
        path.unlink()
        path.mkdir()
    assert sample.run() == "compiled"


def test_nothing_asks_numba_for_its_own_cache():
    asks = re.compile(r"""cache["']?\s*[=:]\s*True|enable_caching""")
    assert not [path.name for path in PACKAGE.rglob("*.py") if asks.search(path.read_text("utf-8"))]


LEARN = """
import nbonline as nb
run = nb.Run({"gd": nb.GD(rate=0.1)})
run.stream(nb.datasets.sparse_target(d=5), 50)
weights = run["gd"].weights.tolist()
"""


def test_the_package_learns_the_same_with_nowhere_to_write(tmp_path):
    # Not even root can make a folder where a file stands.
    copy = tmp_path / "nbonline"
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    for parent in {path.parent for path in copy.rglob("*.py")}:
        (parent / "__pycache__").touch()
    blocked = str(copy / "__pycache__" / "home")
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], blocked)
    command = [sys.executable, "-c", f"{LEARN}print(nb.__file__, weights)"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    exec(LEARN, here := {})
    assert done.stdout == f"{copy / '__init__.py'} {here['weights']}\n"
    assert not list(tmp_path.rglob("*.nb[ic]"))
