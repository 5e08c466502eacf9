"""From `%load_ext` to the first picture of a small run, each time in a new process."""

import harness  # isort: skip

import os
import subprocess
import sys
import tempfile

# IPython is loaded before the clock starts, as it is in a kernel.
FRAME = """
import time
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.display_formatter.active_types = ["text/plain", "text/html", "image/png"]
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
IMPORTS = "import numba, scipy.linalg, matplotlib.pyplot"
CELL = """
shell.run_line_magic("load_ext", "nbonline")
body = "gd = GD(); eg = EGPM(radius=3); stream(datasets.sparse_target(), rows=200)"
shell.run_cell_magic("online", "", body)
"""


def timed(code, **environment):
    command = [sys.executable, "-c", FRAME.format(code)]
    environment["PYTHONDONTWRITEBYTECODE"] = ""  # or the imports, too, would be timed compiling
    return harness.Lap(subprocess.check_output(command, env=os.environ | environment).split()[-1])


def first_ever():
    with tempfile.TemporaryDirectory() as empty:
        return timed(CELL, NUMBA_CACHE_DIR=empty)


if __name__ == "__main__":
    jobs = {"imports": lambda: timed(IMPORTS), "usual": lambda: timed(CELL), "first": first_ever}
    times = harness.race(jobs, patience=10)
    for name, work, most in (
        ("usual", "`%load_ext` to the first picture, over importing Numba, SciPy and pyplot", 2),
        ("first", "The same on the very first run, which compiles", 6),
    ):
        harness.report_growth(work, times[name], times["imports"], "s", most)
