"""Panels for models small enough to draw whole: the path of the weights, and the boundary."""

from dataclasses import replace

import numpy as np

from nbonline.core.arrays import Floats
from nbonline.core.panel import Image, Panel, Series, Text
from nbonline.core.rows import Rows
from nbonline.learners import labels
from nbonline.learners.evidence import Task
from nbonline.tracks.panels.entry import Entry

GRID, SAMPLE, WIDEST = 48, 400, 9
_CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, 3**0.5 / 2]])


def path(entry: Entry) -> Panel:
    """The weights over the contours of the loss: on a plane for two, in a triangle for three."""
    weights, names = entry.standing.past.weights, entry.task.features
    on_simplex = weights.shape[1:] == (3,) and np.allclose(weights.sum(axis=1), 1)
    rows, title = _sample(entry), "Path of the weights"
    if (
        rows is None
        or not (on_simplex or weights.shape[1:] == (2,))
        or rows.X.shape[1] != len(weights.T)
    ):
        note = "This needs kept rows, and two weights or three that sum to one."
        return Panel(title, note=note, over_time=False, axes=False)
    placed = _CORNERS if on_simplex else np.eye(2)
    walked = weights @ placed
    series = [entry.series(*walked.T), _points("", walked[-1:], entry.colour, 2)]
    if not entry.standing.foreign and entry.standing.evidence.comparator.shape == weights.shape[1:]:
        best = entry.standing.evidence.comparator[None] @ placed
        series.append(_points("comparator", best, -1, 2))
    if entry.shadow:
        series.append(entry.shadow.series(*(entry.shadow.past.weights @ placed).T))
    seen = np.hstack([[one.x, one.y] for one in series if one.scales]).T
    # On unequal axes a narrow valley looks round, so they are equal unless the path would vanish.
    sides = np.ptp(seen, axis=0)
    if equal := bool(0 < sides.max() < 20 * sides.min()):
        middle, half = seen.min(axis=0) + sides / 2, np.maximum(sides, 0.8 * sides.max()) / 2
        seen = np.array([middle - half, middle + half])
    extent, grid = _grid(_CORNERS if on_simplex else seen, 0.1 if on_simplex else 0.25)
    if on_simplex:
        grid = np.c_[grid, np.ones(len(grid))] @ np.linalg.inv(np.c_[_CORNERS, np.ones(3)])
    scores = (grid @ np.nan_to_num(rows.X).T).reshape(-1, 1)
    losses = entry.standing.past.record.reference[1].loss.values(
        scores, np.tile(rows.Y, (len(grid), 1))
    )
    height = losses.reshape(len(grid), -1).mean(axis=1)
    height[~np.isfinite(height) | (on_simplex & (grid.min(axis=1) < 0))] = np.nan
    # The square root spaces the contours of a bowl evenly.
    image = Image(np.sqrt(height - np.nanmin(height)).reshape(GRID, GRID), extent, "contours")
    note = f"Contours of the loss on {len(rows):,} of the rows so far."
    panel = Panel(title, series, names[0], names[1], image, note=note, over_time=False, equal=equal)
    if not on_simplex:
        return panel
    outline = replace(_points("", _CORNERS[[0, 1, 2, 0]], -1), style="line")
    corners = [Text(name, *corner) for name, corner in zip(names, _CORNERS, strict=True)]
    return replace(panel, series=[outline, *series], texts=corners, axes=False, equal=True)


def may_have_boundary(task: Task) -> bool:
    return labels.predicts_classes(task.loss, task.schema) and len(task.features) <= WIDEST


def boundary(entry: Entry) -> Panel:
    """The class that it predicts at each point of the plane of its two varying features."""
    task, rows, title = entry.task, _sample(entry), "Decision boundary"
    varying: list[int] = [] if rows is None else np.flatnonzero(np.ptp(rows.X, axis=0)).tolist()
    if rows is None or len(varying) != 2 or not may_have_boundary(task) or entry.track.unstable:
        note = "This needs kept rows with classes and two varying features."
        return Panel(title, note=note, over_time=False, axes=False)
    points = rows.X[:, varying]
    extent, grid = _grid(points, 0.1, 3 * GRID)
    X = np.tile(rows.X[0], (len(grid), 1))
    X[:, varying] = grid
    scores = entry.track.begun.view.learner.scores(entry.state, X[:, : len(task.features)], task)
    predicted, actual = (v.argmax(1) if task.loss.joint else v[:, 0] > 0 for v in (scores, rows.Y))
    series = [
        _points(str(label), points[actual == i], i)
        for i, label in enumerate(entry.track.classes or [])
    ]
    image = Image(predicted.reshape(3 * GRID, -1).astype(float), extent, "classes")
    across, up = (task.features[i] for i in varying)
    return Panel(title, series, across, up, image, over_time=False)


def _points(label: str, points: Floats, colour: int, size: float = 1) -> Series:
    return Series(label, points[:, 0], points[:, 1], "points", colour, width=size)


def _sample(entry: Entry) -> Rows | None:
    """A spread of the kept rows so far, dense; None if there are none or they are wide."""
    blocks = [rows for rows, _ in entry.scored()] if len(entry.task.features) <= WIDEST else []
    if not blocks:
        return None
    # At random, as a stride can fall in step with a cycle in the data.
    share, rng = SAMPLE / sum(map(len, blocks)), np.random.default_rng(0)
    picks = [(block, np.flatnonzero(rng.random(len(block)) < share)) for block in blocks]
    inputs = [block.X[at] for block, at in picks]
    X = np.vstack([X if isinstance(X, np.ndarray) else X.toarray() for X in inputs])
    return Rows(X, np.vstack([block.Y[at] for block, at in picks]))


def _grid(
    points: Floats, margin: float, size: int = GRID
) -> tuple[tuple[float, float, float, float], Floats]:
    """An extent around the points, and the places of a square grid over it, bottom row first."""
    room = margin * np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1.0)
    (left, bottom), (right, top) = points.min(axis=0) - room, points.max(axis=0) + room
    across, up = np.meshgrid(np.linspace(left, right, size), np.linspace(bottom, top, size))
    return (left, right, bottom, top), np.c_[across.ravel(), up.ravel()]
