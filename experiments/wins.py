"""What POLA's two experiments share: their command line, tables and scatter plots."""

import argparse
import os
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

DATA = os.environ.get("NBONLINE_DATA")
"""A folder that holds the data. Without it, the data is downloaded."""


def picture_path(description, name):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--picture", type=Path, default=Path(name), help=f"by default {name}")
    return parser.parse_args().picture


def table(title, head, rows):
    print(f"\n{title}\n\n| {' | '.join(head)} |\n{'|---' * len(head)}|")
    for row in rows:
        print("|", " | ".join(f"{c:.2%}" if isinstance(c, float) else str(c) for c in row), "|")


def best(title, settings, error):
    """The settings with the least validation error, after a table of all."""
    errors = [float(error(**each)) for each in settings]
    rows = [[*map(str, each.values()), e] for each, e in zip(settings, errors, strict=True)]
    table(f"Validation: {title}", [*settings[0], "error"], rows)
    chosen = settings[int(np.argmin(errors))]
    print(f"\nChosen: {chosen}", flush=True)
    return chosen


def wins(errors):
    """`errors` has an error rate for each problem, by method."""
    ours, rows = np.array(errors["POLA"]), []
    for name, theirs in errors.items():
        counts = [int((np.sign(theirs - ours) == side).sum()) for side in (1, 0, -1)]
        rows.append([name, float(np.mean(theirs)), *([""] * 3 if name == "POLA" else counts)])
    table("Test", ["method", "mean error", "POLA wins", "ties", "POLA loses"], rows)


def scatter(errors, rivals, path):
    """A point for each problem. POLA wins below the diagonal."""
    figure = Figure(figsize=(3 * len(rivals), 3.1), layout="constrained")
    for axes, rival in zip(figure.subplots(1, len(rivals)), rivals, strict=True):
        x, y = 100 * np.array([errors[rival], errors["POLA"]])
        ends = (0, 1.05 * max(x.max(), y.max()))
        axes.plot(ends, ends, color="grey", linewidth=0.8)
        axes.scatter(x, y, s=14)
        axes.set(xlabel=f"{rival} error, %", ylabel="POLA error, %", xlim=ends, ylim=ends)
        axes.set_aspect("equal")
    figure.savefig(path, dpi=90)
    print(f"\nSaved {path}")
