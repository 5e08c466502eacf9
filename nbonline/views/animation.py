"""A run as an animated GIF, for slides."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nbonline.core.panel import Panel
from nbonline.views.figure import draw
from nbonline.views.runs import RunLike

MOST_FRAMES = 500
LAST_FRAME_MILLISECONDS = 1500


def animate(
    run: RunLike,
    path: str | os.PathLike[str],
    names: str | Sequence[str] | None = None,
    frames: int = 40,
    seconds: float = 4.0,
    dpi: float = 90,
) -> None:
    """Write the run so far as a GIF of the panels named, from its first row to its last.

    >>> import nbonline as nb, pathlib, tempfile
    >>> run = nb.Run({"gd": nb.GD()})
    >>> _ = run.stream(nb.datasets.sparse_target(), rows=50)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     animate(run, gif := pathlib.Path(folder, "run.gif"), "regret", frames=3)
    ...     gif.read_bytes()[:3]
    b'GIF'
    """
    if not run.t:
        raise ValueError("There is nothing to animate yet: stream some rows first.")
    if not (1 <= frames <= MOST_FRAMES and seconds > 0):
        raise ValueError(f"frames must be from 1 to {MOST_FRAMES}, and seconds above 0.")
    names = [names] if isinstance(names, str) else names
    last = run.panels(names)
    figure = draw(last.values())
    images = [figure.raster(dpi)]
    # Every frame takes the axes and the layout of the last, so that only the data moves.
    final = dict(zip(last, figure.axes, strict=False))
    for row in np.unique(np.linspace(0, run.t, frames + 1)[1:-1].round().clip(1)):
        panels = run.panels(names, at=int(row))
        frame = draw(
            replace(panels.get(key, Panel(last[key].title)), xlim=a.get_xlim(), ylim=a.get_ylim())
            for key, a in final.items()
        )
        frame.set_layout_engine("none")
        frame.set_size_inches(*figure.get_size_inches())
        for axes, model in zip(frame.axes, final.values(), strict=False):
            axes.set_position(model.get_position())
        images.insert(-1, frame.raster(dpi))
    durations = [1000 * seconds / len(images)] * (len(images) - 1) + [LAST_FRAME_MILLISECONDS]
    images[0].save(path, "gif", save_all=True, append_images=images[1:], duration=durations, loop=0)
