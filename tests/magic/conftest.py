import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import nbonline as nb
from nbonline.run import Run


class Cells:
    """A shell with the extension loaded. `cells("a", source)` runs the cell whose id is "a"."""

    def __init__(self, shell):
        self.shell, self.names = shell, shell.user_ns
        shell.run_line_magic("load_ext", "nbonline")

    def __call__(self, cell_id, source):
        result = self.shell.run_cell(source, cell_id=cell_id, store_history=True)
        result.raise_error()
        return result.result

    def __getitem__(self, name):
        return self.names[name]


@pytest.fixture
def cells(monkeypatch):
    # The picture takes most of a cell's time, and the browser tests look at it.
    monkeypatch.setattr(Run, "plot", lambda run, names=None: list(run.panels(names)))
    shell = InteractiveShell.instance(
        config=Config(HistoryManager={"enabled": False}), colors="nocolor"
    )
    shell.user_ns["data"] = nb.datasets.sparse_target(d=10, k=2, n=300)
    yield Cells(shell)
    shell.cleanup()
    InteractiveShell.clear_instance()
