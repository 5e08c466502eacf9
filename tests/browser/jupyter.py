"""A Jupyter server on loopback, and a notebook open in headless Chromium."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

PATIENCE = 120  # Seconds. Nothing waits this long unless the machine is overloaded.
CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
FLAGS = [
    "--disable-background-networking", "--disable-component-update", "--disable-gpu",
    "--disable-quic", "--disable-sync", "--no-first-run",
]  # fmt: skip
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
ROUTES = {"lab": "lab/tree/{}?reset", "notebook": "notebooks/{}"}


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


@contextmanager
def serve(folder: Path):
    """Yields a function that opens a new notebook in "lab" or "notebook"."""
    home, token = folder / "home", secrets.token_hex()
    for plugin, values in SETTINGS.items():
        path = home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    places = {
        "JUPYTER_CONFIG_DIR": "config", "JUPYTER_DATA_DIR": "data", "JUPYTER_RUNTIME_DIR": "run",
        "JUPYTERLAB_SETTINGS_DIR": "settings", "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }  # fmt: skip
    options = [
        "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0",
        f"--ServerApp.root_dir={folder}", f"--IdentityProvider.token={token}",
        "--LabApp.expose_app_in_browser=True", "--JupyterNotebookApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly", "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]  # fmt: skip
    environment = os.environ | {name: str(home / place) for name, place in places.items()}
    expect.set_options(timeout=PATIENCE * 1000)
    with (folder / "server.log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", *options]
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        url = until(lambda: _address(home / "run"), f"the server; see {log.name}")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)

            def open_notebook(front_end, name, **page_options):
                if not (folder / name).exists():
                    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
                    nbformat.write(nbformat.v4.new_notebook(metadata=kernel), folder / name)
                size = {"viewport": {"width": 1280, "height": 1400}}
                context = browser.new_context(**size | page_options)
                context.set_default_timeout(PATIENCE * 1000)
                page = context.new_page()
                page.request.get(f"{url}login?token={token}")
                return Notebook(page, url + ROUTES[front_end].format(name), folder / name)

            yield open_notebook
            browser.close()
    finally:
        server.terminate()
        server.wait(PATIENCE)


def _address(runtime):
    for path in runtime.glob("jpserver-*.json"):
        if (text := path.read_text()).endswith("}"):
            return json.loads(text)["url"]
    return None


class Notebook:
    def __init__(self, page, url, path, kernel=True):
        self.page, self.url, self.path = page, url, path
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("dialog", lambda dialog: dialog.accept())
        self.load(kernel)

    def load(self, kernel=True):
        self.page.goto(self.url)
        self.page.wait_for_function("window.jupyterapp?.shell.currentWidget?.context?.isReady")
        self.page.evaluate(
            "jupyterapp.restored.then(() => { window.panel = jupyterapp.shell.currentWidget })"
        )
        if kernel:
            self.page.wait_for_function(
                "panel.sessionContext.session?.kernel?.connectionStatus == 'connected'"
            )
        self.page.evaluate("jupyterapp.shell.collapseLeft()")

    def command(self, name, **arguments):
        self.page.evaluate("([n, a]) => { jupyterapp.commands.execute(n, a) }", [name, arguments])

    def write(self, *sources):
        """Replace all cells, and return the new ones."""
        self.page.evaluate(
            """sources => {
                const model = panel.model.sharedModel, old = model.cells.length;
                model.insertCells(old, sources.map(source => ({cell_type: "code", source})));
                model.deleteCellRange(0, old);
            }""",
            sources,
        )
        return [self.cell(i) for i in range(len(sources))]

    def cell(self, index):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def start(self, index, source=None):
        self.page.evaluate(
            """([index, source]) => {
                panel.content.deselectAll();
                panel.content.activeCellIndex = index;
                if (source) panel.content.activeCell.model.sharedModel.setSource(source);
                window.finished = jupyterapp.commands.execute("notebook:run-cell");
            }""",
            [index, source],
        )

    def start_all(self):
        self.page.evaluate(
            "() => { window.finished = jupyterapp.commands.execute('notebook:run-all-cells') }"
        )

    def finish(self):
        self.page.evaluate(
            "window.ended = false; finished.catch(() => {}).then(() => window.ended = true); 0"
        )
        self.page.wait_for_function("ended")

    def run(self, index, source=None):
        self.start(index, source)
        self.finish()

    def value(self, expression, first=""):
        """A JSON value from the kernel, once it is free."""
        self.page.evaluate(
            """([code, value]) => {
                window.reply = null;
                panel.sessionContext.session.kernel
                    .requestExecute({code, silent: true, user_expressions: {value}})
                    .done.then(message => window.reply = message.content);
            }""",
            [first, f"__import__('json').dumps({expression}).encode().hex()"],
        )
        reply = self.page.wait_for_function("reply").json_value()
        if reply["status"] == "aborted":  # It queued behind a cell that failed.
            return self.value(expression, first)
        result = reply["user_expressions"].get("value", reply)
        assert result["status"] == "ok", result
        return json.loads(bytes.fromhex(result["data"]["text/plain"].strip("'")))

    def interrupt(self):
        self.page.evaluate("panel.sessionContext.session.kernel.interrupt()")

    def save(self):
        self.page.evaluate("panel.context.save()")

    def copy_without_kernel(self):
        """Open the saved notebook as someone would who lacks its kernel."""
        saved, copy = nbformat.read(self.path, 4), self.path.with_stem(f"{self.path.stem}-copy")
        saved.metadata = {"kernelspec": {"name": "absent", "display_name": "Absent"}}
        nbformat.write(saved, copy)
        url = self.url.replace(self.path.name, copy.name).replace("lab/", "lab/workspaces/copy/")
        return Notebook(self.page.context.new_page(), url, copy, kernel=False)

    def theme(self, name):
        self.command("apputils:change-theme", theme=name)
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", name)
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def close(self):
        self.page.evaluate("panel.sessionContext.shutdown()")
        self.page.close()
