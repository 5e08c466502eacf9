"""nbonline as a person meets it, in JupyterLab and in Notebook 7. Each has one page and kernel."""

import re

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.jupyter import CHROMIUM, serve, until
from tests.views import gallery

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium or Chrome is on PATH")

SET_UP = """
get_ipython().run_line_magic("load_ext", "nbonline")
import ipywidgets, numpy as np, nbonline as nb
data = nb.datasets.sparse_target(d=10, k=2, n=1000)

def endless():
    return nb.Stream(noisy_rows())

def noisy_rows():
    rng = np.random.default_rng(0)
    while True:
        x = rng.normal(size=3)
        yield x, x[0] + rng.normal()

def alone(rows, rate):
    run = nb.Run({"gd": nb.GD(rate=rate)})
    run.stream(data, rows=rows)
    return run["gd"].weights.tolist()
"""
DECLARE = "gd = GD(rate=0.01)\n"
NAMES = ["divergence", "regret", "weights"]
PICTURE = ".jp-RenderedImage img"


@pytest.fixture(scope="module")
def open_notebook(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("jupyter")) as opener:
        yield opener


@pytest.fixture(scope="module", params=["lab", "notebook"])
def opened(request, open_notebook):
    notebook = open_notebook(request.param, f"{request.param}.ipynb")
    yield notebook
    notebook.close()


@pytest.fixture
def notebook(opened):
    opened.value("0", first=SET_UP + "globals().pop('race', None)")
    opened.errors.clear()
    yield opened
    opened.interrupt()  # A test that failed may have left a cell paused.
    assert not [error for error in opened.errors if "blob:" in error]  # Our module is a blob.


def press(cell, name):
    cell.get_by_role("button", name=name, exact=True).first.click()


def row(cell):
    text = cell.locator(".nbo-place").first.inner_text()
    return int(re.search(r"\d+", text.replace(",", "") or "0")[0])


def expect_row(cell, number):
    expect(cell.locator(".nbo-place").first).to_have_text(re.compile(rf"row {number:,}( |$)"))


def pixels(cell, plots=3):
    canvases = cell.locator("canvas")
    expect(canvases).to_have_count(plots)
    return canvases.evaluate_all("all => all.map(canvas => canvas.toDataURL())")


def expect_every_plot_to_change(cell, before):
    def changed():
        return all(old != new for old, new in zip(before, pixels(cell, len(before)), strict=True))

    until(changed, "every plot to change")


def settled(cell):
    """The plots, once the latest frame has rows in it."""
    expect(cell.locator(".nbo-legend button").first).to_be_visible()
    return pixels(cell)


def test_controls_steer_a_busy_cell_and_run_all_stays_in_order(notebook):
    cell, after = notebook.write(
        f"%%online race --paused\n{DECLARE}stream(data)", "print('after', race.t)"
    )
    notebook.start_all()
    for number in (1, 2, 3):
        press(cell, "Step")
        expect_row(cell, number)
    cell.get_by_label("gd rate").fill("-1.5")
    cell.get_by_label("gd rate").fill("-1")
    cell.get_by_label("Speed").select_option("100")
    cell.get_by_label("Speed").select_option("1")
    press(cell, "Resume")
    until(lambda: row(cell) > 3, "a row")
    press(cell, "Pause")
    expect(cell.get_by_role("button", name="Resume")).to_be_visible()
    expect(after.locator(".jp-OutputArea-output")).to_have_count(0)
    press(cell, "Stop")
    notebook.finish()

    t = notebook.value("race.t")
    assert 3 < t < 1000
    expect(after).to_contain_text(f"after {t}")
    expect(cell.locator(PICTURE)).to_be_visible()
    by_code = f"""
same = nb.Run({{"gd": nb.GD(rate=0.01)}})
same.stream(data, rows=3)
same.learners["gd"].rate = 0.1
same.stream(rows={t - 3})
"""
    figures = "[[*run['gd'].weights, run['gd'].certificate] for run in (race, same)]"
    by_hand, by_code = notebook.value(figures, first=by_code)
    assert by_hand == pytest.approx(by_code)
    assert notebook.value("[text.x for text in race.panels(['regret'])['regret'].texts]") == [3]


def test_plots_move_until_an_interrupt_and_prints_come_through(notebook):
    source = f"%%online race --speed 20\n{DECLARE}print('before')\nstream(endless(), rows=5)\n"
    (cell,) = notebook.write(source + "print('between', race.t)\nstream()")
    notebook.start(0)
    expect(cell.locator(".jp-OutputArea")).to_contain_text(re.compile("before.*between 5", re.S))
    expect(cell.locator(".nbo-title")).to_have_text([re.compile(n, re.I) for n in NAMES])
    expect_every_plot_to_change(cell, settled(cell))
    notebook.interrupt()
    notebook.finish()
    expect(cell).to_contain_text("KeyboardInterrupt")
    expect(cell.locator(PICTURE)).to_be_visible()
    t = notebook.value("race.t")
    assert notebook.value("[race['gd'].t, len(race['gd'].predictions)]") == [t, t]
    assert notebook.value("race.t", first="race.stream(rows=2)") == t + 2


def test_stop_ends_a_cell_that_would_stream_for_ever(notebook):
    source = f"%%online race\n{DECLARE}rows = endless()\nwhile True:\n    stream(rows, rows=50)"
    (cell,) = notebook.write(source)
    notebook.start(0)
    until(lambda: row(cell) > 100, "a few turns of the loop")
    press(cell, "Stop")
    notebook.finish()
    expect(cell.locator(PICTURE)).to_be_visible()
    expect(cell).not_to_contain_text("Traceback")


def test_running_a_cell_again_replays_it(notebook):
    first = "%%online race --speed max\ngd = GD(rate={})\nstream(data, rows=20)"
    cells = notebook.write(first.format(0.01), "%%online race --speed max\nstream(rows=30)")
    weights = "race['gd'].weights.tolist()"
    notebook.start_all()
    notebook.finish()
    notebook.run(1)
    assert notebook.value(f"{weights} == alone(50, 0.01)")
    notebook.run(0)
    expect(cells[0]).to_contain_text("Rows 21 to 50, learned after this cell, were set aside")
    assert notebook.value(f"{weights} == alone(20, 0.01)")
    notebook.run(0, first.format(0.02))
    notebook.run(1)
    assert notebook.value(f"{weights} == alone(50, 0.02)")


def test_the_explorer(notebook):
    _, cell = notebook.write(
        f"%%online race --speed max\n{DECLARE}stream(data, rows=200)", "%online race"
    )
    notebook.start_all()
    expect_row(cell, 200)
    present = settled(cell)

    cell.get_by_text("Inspect this row").click()
    cell.get_by_label("Row", exact=True).fill("50")
    expect(cell.locator(".nbo-steps")).to_contain_text("gd, row 50")
    expect(cell.locator(".nbo-steps th")).to_have_text(
        ["feature", "x", "before", "after", "change"]
    )
    expect_every_plot_to_change(cell, present)
    cell.get_by_label("Row", exact=True).press("ArrowRight")
    expect(cell.locator(".nbo-steps")).to_contain_text("gd, row 51")
    cell.get_by_label("Row", exact=True).press("End")
    expect(cell.locator(".nbo-steps")).to_contain_text("gd, row 200")

    cell.get_by_label("gd what if").fill("-1.3")
    expect(cell.locator(".nbo-as-ghost").first).to_be_visible()
    assert notebook.value("race['gd'].weights.tolist() == alone(200, 0.01)")
    press(cell, "clear")
    expect(cell.locator(".nbo-as-ghost")).to_have_count(0)

    press(cell, "recent")
    expect(cell.locator("canvas")).to_have_count(4)
    cell.get_by_role("button", name="Step").press("Enter")
    expect_row(cell, 201)
    cell.get_by_label("Speed").select_option("max")
    press(cell, "Play")
    expect(cell.get_by_role("button", name="Replay")).to_be_visible()
    assert notebook.value("race['gd'].weights.tolist() == alone(1000, 0.01)")
    press(cell, "auto")
    until(lambda: notebook.value("gd.rate") is None, "the rate to tune itself")


def test_the_toolkit_follows_one_run_and_a_users_slider(notebook):
    own, streaming = notebook.write(
        """race = nb.Run({"gd": nb.GD(rate=0.01)})
slider = ipywidgets.IntSlider(1, min=1, max=9)
chart, controls = nb.Chart(race, "regret"), nb.Controls(race)
ipywidgets.dlink((slider, "value"), (controls, "speed"), float)
ipywidgets.VBox([slider, ipywidgets.HBox([chart, nb.Chart(race, "recent")]), controls])""",
        "%%online race --paused\nstream(data)",
    )
    notebook.start_all()
    expect(streaming.get_by_role("button", name="Resume")).to_be_visible()
    own.locator(".noUi-handle").hover()
    track = own.locator(".noUi-base").bounding_box()
    notebook.page.mouse.down()
    for speed in (3, 5, 7):  # A slider that a busy kernel does not answer sticks after one move.
        notebook.page.mouse.move(track["x"] + track["width"] * (speed - 1) / 8, track["y"])
        expect(streaming.get_by_label("Speed")).to_have_value(str(speed))
    notebook.page.mouse.up()
    press(own, "Step")
    expect_row(streaming, 1)
    expect(own.locator(".nbo-legend button").first).to_be_visible()
    before = pixels(own, 2)
    press(streaming, "Resume")
    expect_every_plot_to_change(own, before)
    press(own, "Stop")
    notebook.finish()


def test_a_second_view_moves_too(notebook):
    cell, other = notebook.write(
        f"%%online race\n{DECLARE}stream(data, rows=0)\nboard = race.show()\ndisplay(board)",
        "board",
    )
    notebook.start_all()
    notebook.finish()
    for number in (1, 2):
        press(other, "Step")
        expect_row(cell, number)
    before = settled(other)
    press(cell, "Play")
    expect_every_plot_to_change(other, before)
    press(other, "Pause")


def test_without_the_kernels_hooks_plots_and_interrupt_still_work(notebook):
    hide = "from nbonline.views import kernel; hook, kernel._inbox = kernel._inbox, lambda: None"
    notebook.value("0", first=hide)
    try:
        (cell,) = notebook.write(f"%%online race --paused --speed 20\n{DECLARE}stream(endless())")
        notebook.start(0)
        expect_every_plot_to_change(cell, settled(cell))
        expect(cell.get_by_role("button", name="Pause")).to_be_disabled()
    finally:
        notebook.interrupt()
        notebook.value("0", first="kernel._inbox = hook")
    expect(cell.locator(PICTURE)).to_be_visible()


def test_a_reload_in_mid_run_finds_the_stream(notebook):
    (cell,) = notebook.write(f"%%online race --speed 20\n{DECLARE}stream(endless())")
    notebook.start(0)
    settled(cell)
    notebook.save()
    notebook.load()
    expect_every_plot_to_change(cell, settled(cell))
    press(cell, "Stop")
    expect_row(cell, notebook.value("race.t"))


def test_the_picture_outlives_the_kernel(notebook):
    (cell,) = notebook.write(f"%%online race\n{DECLARE}stream(data)")
    notebook.run(0)
    notebook.page.evaluate("panel.sessionContext.restartKernel()")
    assert notebook.value("'race' in globals()") is False
    expect(cell.locator(PICTURE)).to_be_visible()
    notebook.save()
    saved = nbformat.read(notebook.path, 4)
    assert sorted(saved.cells[0].outputs[0].data) == ["image/png", "text/plain"]

    reopened = notebook.copy_without_kernel()
    expect(reopened.cell(0).locator(PICTURE)).to_be_visible()
    expect(reopened.cell(0).locator("table")).to_contain_text("gd")
    assert reopened.page.evaluate("panel.sessionContext.session") is None
    reopened.page.close()


def test_reading_a_plot(notebook):
    source = f"import runpy\ngallery = runpy.run_path({gallery.__file__!r})['gallery']\n"
    (cell,) = notebook.write(source + "nb.Plots(gallery())")
    notebook.run(0)
    plain = pixels(cell, 9)
    assert len(set(plain)) == 9
    expect(cell.locator(".nbo-legend").nth(2).get_by_role("button")).to_have_text(gallery.AWKWARD)
    card = cell.locator(".nbo-card").first
    plot, tooltip = card.locator(".u-over"), card.locator(".nbo-tooltip")

    plot.hover()
    expect(tooltip).to_contain_text(re.compile(r"rows10[01]regret10(\.05)?near"))
    box = plot.bounding_box()
    notebook.page.mouse.down()
    notebook.page.mouse.move(box["x"] + box["width"] * 0.9, box["y"] + 40, steps=3)
    notebook.page.mouse.up()
    plot.hover()
    expect(tooltip).to_contain_text(re.compile(r"rows14[01]"))
    expect(cell.get_by_role("button", name="reset zoom")).to_have_count(
        4
    )  # All that run over time.
    plot.press("0")
    expect(cell.get_by_role("button", name="reset zoom")).to_have_count(0)
    press(card, "log x")
    plot.hover()
    expect(tooltip).to_contain_text("rows14regret")
    press(card, "regret")
    plot.hover()
    expect(tooltip).to_contain_text("rows14near")

    light = pixels(cell, 9)
    notebook.theme("JupyterLab Dark")
    expect_every_plot_to_change(cell, light)
    notebook.theme("JupyterLab Light")


def test_a_narrow_window_holds_the_dashboard(notebook):
    (cell,) = notebook.write(f"%%online race\n{DECLARE}eg = EGPM(radius=3)\nstream(data, rows=0)")
    notebook.run(0)
    press(cell, "Step")
    expect(cell.locator(".nbo-legend button").first).to_be_visible()
    wide = notebook.page.viewport_size
    notebook.page.set_viewport_size({"width": 420, "height": 900})
    try:
        fits = "all => all.every(part => part.scrollWidth <= Math.min(part.clientWidth, 420))"
        until(lambda: cell.locator(".nbo").evaluate_all(fits), "the dashboard to fit")
        lefts = cell.locator(".nbo-card").evaluate_all("all => all.map(card => card.offsetLeft)")
        assert len(lefts) > 3 and len(set(lefts)) == 1
    finally:
        notebook.page.set_viewport_size(wide)
