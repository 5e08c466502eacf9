"""Bundles the front end with Deno, whose PyPI package is a build requirement: no Node is needed."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from deno import find_deno_bin
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

VIEWS = Path(__file__).parent / "nbonline" / "views"


def bundle() -> None:
    static = VIEWS / "static"
    static.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        # A copy, so that the node_modules from which we take uPlot's files is left nowhere.
        source = Path(shutil.copytree(VIEWS / "frontend", Path(folder, "frontend")))
        command = ["bundle", "--quiet", "--minify", "--platform=browser", "--node-modules-dir=auto"]
        subprocess.run(
            [find_deno_bin(), *command, "--output", static / "widget.js", "main.ts"],
            cwd=source,
            env={**os.environ, "DENO_NO_UPDATE_CHECK": "1"},
            check=True,
        )
        uplot = source / "node_modules" / "uplot"
        sheets = [uplot / "dist" / "uPlot.min.css", source / "style.css", source / "controls.css"]
        (static / "widget.css").write_bytes(b"\n".join(sheet.read_bytes() for sheet in sheets))
        shutil.copy(uplot / "LICENSE", static / "uPlot-LICENSE.txt")


class FrontEndHook(BuildHookInterface):
    def initialize(self, version, build_data):
        # An sdist already carries the bundle.
        if not Path(self.root, "PKG-INFO").exists():
            bundle()


if __name__ == "__main__":
    bundle()
