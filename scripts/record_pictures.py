"""Record the pictures of the README and the manual from JupyterLab, into docs/images."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))
from tests.browser.jupyter import serve  # noqa: E402

RACE = """%%online race --show divergence regret weights:eg --speed 14
gd = GD(rate=1 / 100)
eg = EGPM(radius=3, rate=1 / 3)
stream(datasets.sparse_target(d=100, k=3), rows=300)"""
EXPLORER = "%online race --show regret error heatmap:gd"


def picture(cell):
    return Image.open(io.BytesIO(cell.screenshot())).convert("RGB")


with tempfile.TemporaryDirectory() as folder, serve(Path(folder)) as open_notebook:
    notebook = open_notebook("lab", "race.ipynb")
    _, cell, explorer = notebook.write("%load_ext nbonline", RACE, EXPLORER)
    notebook.run(0)
    notebook.start(1)
    cell.locator(".nbo-legend button").first.wait_for()
    frames = []
    while cell.locator(".nbo-card").count():
        frames.append(picture(cell))
    notebook.finish()
    frames = [frame for frame in frames[:-1] if frame.size == frames[-2].size]
    # One palette for all, so that what stands still is stored once.
    palette = frames[-1].quantize(96, Image.Quantize.MAXCOVERAGE)
    frames = [frames[i * (len(frames) - 1) // 39] for i in range(40)]
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    durations = [140] * (len(frames) - 1) + [2000]
    gif = ROOT / "docs/images/live.gif"
    frames[0].save(gif, save_all=True, append_images=frames[1:], duration=durations, loop=0)

    notebook.theme("JupyterLab Dark")
    notebook.run(2)
    explorer.get_by_label("gd what if").fill("-2.6")
    explorer.get_by_text("Inspect this row").click()
    explorer.locator("table").first.wait_for()
    notebook.page.wait_for_timeout(500)
    picture(explorer).save(ROOT / "docs/images/explorer.png", optimize=True)
