"""The manual's examples run, its links lead somewhere, and it names all that is public."""

import re
import sys
from importlib import import_module
from pathlib import Path

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = ["", ".datasets", ".batch", ".labs", ".sklearn", ".river"]


def prose(path):
    if path.suffix == ".md":
        return re.sub(r"(?s)```.*?```", "", path.read_text("utf-8"))
    cells = nbformat.read(path, 4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    try:
        # Under another name, an example that guards itself does not start its cluster.
        shell.run_cell("%load_ext nbonline\nimport nbonline as nb\n__name__ = 'docs'").raise_error()
        for example in re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8")):
            shell.run_cell(example).raise_error()
    finally:
        shell.cleanup()
        InteractiveShell.clear_instance()


def test_links_lead_somewhere():
    broken, notebooks = [], ROOT / "notebooks"
    for page in [*PAGES, notebooks / "README.md", *notebooks.glob("*.ipynb")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
            target = page.parent / file if file else page
            headings = re.findall(r"(?m)^#+ (.*)", prose(target)) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert not broken


def test_every_page_and_tutorial_is_listed():
    for index, pattern in ("README.md", "docs/*.md"), ("notebooks/README.md", "notebooks/*.ipynb"):
        assert not [
            path.name for path in ROOT.glob(pattern) if path.name not in prose(ROOT / index)
        ]


@pytest.mark.parametrize("module", MODULES)
def test_each_public_name_is_in_the_reference_and_has_an_example(module):
    module, reference = import_module(f"nbonline{module}"), prose(ROOT / "docs/reference.md")
    for name in module.__all__:
        assert re.search(rf"`{name}[`(]", reference), name
        thing = getattr(module, name)
        assert not callable(thing) or ">>>" in thing.__doc__, name


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_each_tutorial_opens_with_a_kernel(path):
    assert nbformat.read(path, 4).metadata.kernelspec.name == "python3"


@pytest.mark.filterwarnings("ignore")
def test_the_data_tutorial_never_writes_to_a_file_of_the_readers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    content = "Date,Temperature,Sky,Sold\n2025-01-01,3.5,sun,70\n2025-01-02,4.5,rain,41\n"
    (own := tmp_path / "sales.csv").write_text(content)
    cells = nbformat.read(ROOT / "notebooks/03_your_own_data.ipynb", 4).cells
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    try:
        for cell in (cell for cell in cells if cell.cell_type == "code"):
            shell.run_cell(cell.source).raise_error()
            # The reader points every path that the tutorial names at their own file.
            paths = [name for name, value in shell.user_ns.items() if isinstance(value, Path)]
            shell.user_ns.update(dict.fromkeys(paths, own))
    finally:
        shell.cleanup()
        InteractiveShell.clear_instance()
    assert "sales" in paths and list(tmp_path.iterdir()) == [own] and own.read_text() == content
