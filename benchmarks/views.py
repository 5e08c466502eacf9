"""The dashboard against matplotlib and ipympl, in JupyterLab and headless Chromium."""

import statistics
import sys
import tempfile
from pathlib import Path

from harness import report

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.browser.jupyter import CHROMIUM, serve

SET_UP = f"""
%load_ext nbonline
import sys, time, numpy as np, matplotlib.pyplot as plt, nbonline as nb
from IPython.display import clear_output
sys.path.insert(0, {str(Path(__file__).parent)!r})
from harness import race

def dense(rows, d):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, d))
    return X, X @ rng.standard_normal(d) / d**0.5 + rng.standard_normal(rows)

data = nb.Stream(*dense(100_000, 20))
run = nb.Run({{"gd": nb.GD(rate=0.001)}})
run.stream(data)
panels = list(run.panels(live=True).values())

def bare_figure():
    "The same curves with no legend or caption, as a user would write them."
    figure, grid = plt.subplots(1, len(panels), figsize=(11, 3))
    return figure, [(a.plot(s.x, s.y)[0], s) for a, p in zip(grid, panels) for s in p.series]
"""

# Both kinds of frame are timed in the kernel, up to and including the message to the browser.
FRAME = """
chart = nb.Chart(run)
plt.switch_backend("module://ipympl.backend_nbagg")
with plt.ioff():
    figure, lines = bare_figure()
display(chart, figure.canvas)

def ipympl_frame():
    scale = np.random.default_rng().uniform(0.9, 1)
    for line, series in lines:
        line.set_data(series.x, scale * series.y)
    figure.canvas.draw()

with chart.player.cell():
    times = race({"ours": chart.refresh, "theirs": ipympl_frame}, repeats=20)
chart.close()
plt.close(figure)
plt.switch_backend("inline")
"""

# The clock stops when the regret is known. The picture that the cell then leaves is timed apart.
WATCHING = """
long = nb.Stream(X, 1.0 * (y > 0), loss="logistic", epochs={epochs})
body = "gd = GD(); stream(long); seen['gd'].regret; known = time.perf_counter()"
laps = []

def watched():
    globals().pop("seen", None)
    clear_output()
    start = time.perf_counter()
    get_ipython().run_cell_magic("online", "seen --speed max", body)
    laps.append(known - start)

def unwatched():
    alone = nb.Run({{"gd": nb.GD()}})
    alone.stream(long)
    return alone["gd"].regret

times = race({{"whole": watched, "theirs": unwatched}})
times["ours"] = min(laps[1:])
"""

CLEAR_OUTPUT = """
for _ in range(25):
    bare_figure()
    clear_output(wait=True)
    plt.show()
"""

# Notes the time of every frame that reaches the page: ours once drawn, matplotlib's once inserted.
COUNT_FRAMES = """() => {
    window.frames_ = [];
    const isFrame = (change) => change.type == "attributes"
        ? change.target.matches(".nbo-plots")
        : [...change.addedNodes].some((n) => n.matches?.("img") || n.querySelector?.("img"));
    new MutationObserver((changes) => changes.some(isFrame) && frames_.push(performance.now()))
        .observe(panel.node, {subtree: true, childList: true, attributeFilter: ["data-serial"]});
}"""

WHAT_IF = """async (slider, place) => {
    const seen = frames_.length, start = performance.now();
    slider.value = place;
    slider.dispatchEvent(new Event("input"));
    while (frames_.length == seen) await new Promise((wake) => setTimeout(wake, 5));
    return frames_[seen] - start;
}"""


def frame_seconds(notebook, source):
    notebook.page.evaluate("frames_ = []")
    notebook.run(0, source)
    times = notebook.page.evaluate("frames_")[2:-2]
    return (times[-1] - times[0]) / (len(times) - 1) / 1000


def in_kernel(notebook, source):
    notebook.run(0, source)
    return notebook.value("[times['ours'], times['theirs']]")


def main(notebook):
    (cell,) = notebook.write(SET_UP)
    notebook.run(0)
    notebook.page.evaluate(COUNT_FRAMES)

    theirs = frame_seconds(notebook, CLEAR_OUTPUT)
    ours = frame_seconds(notebook, "%%online live --speed 25000\ngd = GD(rate=0.001)\nstream(data)")
    report("From one frame to the next in the browser", ours, "matplotlib, clear_output", theirs, 4)

    notebook.run(0, "%online run")
    cell.locator(".nbo-legend button").first.wait_for()
    slider = cell.get_by_label("gd what if")
    ours = statistics.median(slider.evaluate(WHAT_IF, -4 + i / 10) for i in range(15)) / 1000
    report("What-if on 100,000 x 20, from slider to redraw", ours, "one such frame", theirs, 1)

    ours, theirs = in_kernel(notebook, FRAME)
    report("A live frame, in the kernel", ours, "ipympl", theirs, 20)

    notebook.run(0, "X, y = dense(1_000_000, 100)")
    for epochs in (1, 6):
        ours, theirs = in_kernel(notebook, WATCHING.format(epochs=epochs))
        work, peer = f"{epochs},000,000 x 100 logistic and its regret", "the same, unwatched"
        report(f"Watching {work}", ours, peer, theirs, round(1 / 1.15, 3))
        report("The same with its picture", notebook.value("times['whole']"), peer, theirs)


if __name__ == "__main__":
    if CHROMIUM is None:
        sys.exit("This benchmark needs Chromium or Chrome on PATH.")
    with tempfile.TemporaryDirectory() as folder, serve(Path(folder)) as open_notebook:
        main(open_notebook("lab", "views.ipynb"))
