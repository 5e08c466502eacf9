"""Run the first tutorial in JupyterLab and Chromium, with the nbonline that this Python has."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests" / "browser"))  # not the root, whose nbonline would be found
from jupyter import serve  # noqa: E402

NAME = "01_first_five_minutes.ipynb"

with tempfile.TemporaryDirectory() as folder:
    shutil.copy(ROOT / "notebooks" / NAME, folder)
    with serve(Path(folder)) as open_notebook:
        notebook = open_notebook("lab", NAME)
        notebook.command("notebook:clear-all-cell-outputs")
        outputs = notebook.page.locator(".jp-OutputArea")
        expect(outputs.locator("img")).to_have_count(0)
        notebook.start_all()
        notebook.finish()
        expect(outputs.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(
            0
        )
        expect(outputs.locator("img")).to_have_count(4)
        expect(outputs.locator(".nbo-card")).to_have_count(3)
        place = notebook.value("__import__('nbonline').__file__")
        assert Path(place).is_relative_to(sys.prefix) and not notebook.errors, notebook.errors
print("It ran, with four pictures and a live explorer.")
