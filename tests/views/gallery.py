"""Panels that between them use every feature, for both renderers' tests."""

import numpy as np

from nbonline.core.panel import Image, Panel, Series, Text

AWKWARD = ["<b>bold</b>", "$x$", "_a", r"$\frac$"]


def gallery():
    rng = np.random.default_rng(0)
    t = np.arange(1.0, 201.0)
    grid = np.linspace(-2, 2, 60)
    x, y = np.meshgrid(grid, grid)
    square = (-2, 2, -2, 2)
    cloud = rng.normal(size=(2, 120)) * 0.7
    inside = np.hypot(*cloud) < 0.8
    shares = np.exp(np.outer([0.01, 0, -0.01, 0.004], t))
    angle = np.linspace(0, 9, 80)
    flat = {"xlabel": "w₁", "ylabel": "w₂", "over_time": False}
    return [
        Panel(
            "Curves",
            [
                Series("regret", t, np.sqrt(t)),
                Series("near bound", t, 2 * np.sqrt(t), "dashed", scales=False),
                Series("what if", t, np.log(t), "ghost"),
                Series("gaps", t, np.where(t % 50 < 10, np.nan, t / 20), "dotted", 1),
                Series("loose bound", t, 40 * t, "dashed", 1, scales=False),
                Series("", t[-1:], np.array([12.0]), "level", 2),
            ],
            texts=[Text("rate 0.1", 120)],
            note="A caption long enough that it has to wrap over more than one line of the panel.",
        ),
        Panel(
            "Band on log axes",
            [Series("", t, 2 / t, "band", low=0.5 / t), Series("mean", t, 1 / t, width=2)],
            xlog=True,
            ylog=True,
        ),
        Panel(
            AWKWARD[0],
            [Series(AWKWARD[i], t, shares[i] / shares.sum(0), "stacked", i) for i in range(4)],
            xticks=[(1, "Jan $1$"), (100, "Apr"), (190, AWKWARD[3])],
            ylabel=AWKWARD[3],
            note=AWKWARD[3],
            ylim=(0, 1),
        ),
        Panel(
            "Heat map",
            image=Image(rng.normal(size=(4, 40)).cumsum(1), (0, 200, 0, 4)),
            yticks=[(i + 0.5, name) for i, name in enumerate(AWKWARD)],
        ),
        Panel(
            "Contours",
            [Series("path", np.cos(angle) * (9 - angle) / 5, np.sin(angle) * (9 - angle) / 5)],
            image=Image(x**2 + 3 * y**2 + x * y, square, "contours"),
            **flat,
        ),
        Panel(
            "Regions",
            [
                Series("in", *cloud[:, inside], "points", 1),
                Series("out", *cloud[:, ~inside], "points"),
            ],
            image=Image((np.hypot(x, y) < 0.8) * 1.0, square, "classes"),
            equal=True,
            **flat,
        ),
        Panel("Magnitude", image=Image(np.where(x > y, np.nan, x**2), square, "magnitude"), **flat),
        Panel(
            "Diagram",
            [
                Series("", np.array([0.0, 1]), np.array([0, 0.5]), width=3),
                Series("", np.array([0.0, 1]), np.array([1, 0.5]), colour=3, width=0.5),
                Series("", np.array([0.0, 0, 1]), np.array([0, 1, 0.5]), "points", 5, width=6),
            ],
            texts=[Text("a", 0, 0), Text("b", 0, 1), Text(AWKWARD[1], 1, 0.5)],
            axes=False,
            over_time=False,
        ),
        Panel(
            "Bars", [Series("count", np.arange(5.0), np.array([1.0, 4, -2, 3, 2]), "bars")], **flat
        ),
    ]
