"""Pictures of a metric as it is learned."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nbonline.batch.metrics import halves
from nbonline.core.arrays import Floats, Matrix
from nbonline.core.chunk import stack_rows
from nbonline.core.panel import Image, Panel, Series
from nbonline.learners.evidence import Evidence
from nbonline.learners.metric import packed
from nbonline.learners.metric.forms import Form
from nbonline.learners.metric.kernels import dense
from nbonline.learners.metric.metric import Metric, oriented
from nbonline.learners.metric.projections import THRESHOLD

POINTS, LINKS, CLASSES = 300, 40, 10
EIGENVALUES, SPECTRA, CELLS = 5, 40, 100
_NO_PAIRS = "This needs kept pairs: similar ones, or any drawn from classes."


def spectrum(form: Form, evidence: Evidence) -> Panel:
    t = evidence.t.astype(float)
    # A large matrix gets fewer, as each takes a solve.
    count = SPECTRA if packed.order(evidence.state["matrix"]) <= 200 else SPECTRA // 4
    chosen = np.unique(np.searchsorted(t, np.linspace(0, t[-1], count)))
    values = np.zeros((min(EIGENVALUES, packed.order(evidence.state["matrix"])), len(chosen)))
    for column, A in zip(values.T, form.matrices(evidence, chosen), strict=True):
        found = packed.leading(A, EIGENVALUES)[0][: len(column)]
        column[: len(found)] = found
    series = [Series(f"λ{i + 1}", t[chosen], row, colour=i) for i, row in enumerate(values)]
    thresholds = evidence.snapshots["figures"][:, THRESHOLD]
    # Eigenvalues scale with the inputs and the threshold does not, so it may need shrinking.
    ratio = thresholds.max() / (values.max(initial=0) or thresholds.max())
    unit = 10.0 ** np.round(np.log10(ratio)) if not 0.1 < ratio < 5 else 1.0
    label = "threshold" if unit == 1 else f"threshold ÷ {unit:g}"
    series.append(Series(label, t, thresholds / unit, "dashed", -1))
    return Panel("Spectrum and threshold", series, ylabel="eigenvalue")


def weights(form: Form, evidence: Evidence) -> Panel:
    A = packed.symmetric(evidence.state["matrix"])
    chosen = np.sort(np.argsort(-A.diagonal(), kind="stable")[:CELLS])
    note = f"The {CELLS} of {len(A):,} rows with the largest diagonal." if len(A) > CELLS else ""
    names = () if "points" in evidence.state or len(A) > 12 else evidence.task.features
    ticks = [(i + 0.5, name) for i, name in enumerate(names)]
    return _grid("Matrix", A[np.ix_(chosen, chosen)], note, ticks)


@dataclass(frozen=True)
class _Sample:
    """The first points: sorted by class where that is known, or else similar pairs in turn."""

    points: Matrix
    classes: Floats | None

    @staticmethod
    def of(evidence: Evidence) -> "_Sample | None":
        blocks = [rows for rows in evidence.rows() if rows.start < POINTS]
        if not blocks:
            return None
        pairs = stack_rows([rows.X[:POINTS] for rows in blocks])[:POINTS]
        (first, second), classes = halves(pairs), dense(pairs[:, -1:])[:, 0]
        if not np.isnan(classes).any():
            shown = np.flatnonzero(np.isin(classes, np.unique(classes)[:CLASSES]))
            shown = shown[np.argsort(classes[shown], kind="stable")]
            return _Sample(first[shown], classes[shown])
        labels = np.concatenate([rows.Y[:, 0] for rows in blocks])[:POINTS]
        similar = np.flatnonzero(labels > 0)[:LINKS]
        order = np.c_[similar, similar + len(labels)].ravel()
        return _Sample(stack_rows([first, second])[order], None) if len(similar) else None

    def scatter(self, title: str, placed: Floats) -> Panel:
        x, y = placed.T
        if self.classes is None:
            apart = [np.insert(v, np.arange(2, len(v), 2), np.nan) for v in (x, y)]
            series = [Series("", apart[0], apart[1], colour=-1), Series("", x, y, "points")]
            note = "Lines join similar pairs."
        else:
            members = [(name, self.classes == name) for name in np.unique(self.classes)]
            series = [
                Series(f"{name:g}", x[member], y[member], "points", colour)
                for colour, (name, member) in enumerate(members)
            ]
            note = f"The first points of {len(x)} pairs, by class."
        # A square window, so that distances on the page are to scale.
        reach = 0.55 * np.ptp(placed, axis=0).max() or 1.0
        across, up = ((m - reach, m + reach) for m in (placed.max(axis=0) + placed.min(axis=0)) / 2)
        panel = Panel(title, series, "first axis", "second axis", note=note, over_time=False)
        return replace(panel, xlim=across, ylim=up, equal=True)


def embedding(form: Form, evidence: Evidence) -> Panel:
    title = "Learned embedding"
    if (sample := _Sample.of(evidence)) is None:
        return Panel(title, note=_NO_PAIRS, over_time=False, axes=False)
    return sample.scatter(title, Metric(form, evidence.state).transform(sample.points, 2))


def pca(form: Form, evidence: Evidence) -> Panel:
    title = "PCA of the same points"
    if (sample := _Sample.of(evidence)) is None:
        return Panel(title, note=_NO_PAIRS, over_time=False, axes=False)
    points = sample.points
    points = points - points.mean(axis=0) if isinstance(points, np.ndarray) else points
    gram = dense(points @ points.T)
    gram = gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean()
    values, vectors = packed.leading(gram[np.tri(len(gram), dtype=bool)], 2)
    placed = oriented(vectors) * np.sqrt(values)
    return sample.scatter(title, np.pad(placed, ((0, 0), (0, 2 - len(values)))))


def distances(form: Form, evidence: Evidence) -> Panel:
    title = "Pairwise distances"
    if (sample := _Sample.of(evidence)) is None:
        return Panel(title, note=_NO_PAIRS, over_time=False, axes=False)
    n, state = sample.points.shape[0], evidence.state
    chosen = np.arange(0, n, -(-n // CELLS))
    placed = dense(form.coordinates(state, sample.points[chosen]))
    placed = placed - placed.mean(axis=0)
    gram = placed @ packed.symmetric(state["matrix"]) @ placed.T
    squared = gram.diagonal() + gram.diagonal()[:, None] - 2 * gram
    # As a share of the threshold, so that the colours mean the same throughout a run.
    values = np.clip(squared / state["figures"][THRESHOLD], 0, 2) - 1
    note = "Squared distance ÷ threshold − 1, cut off at 1: below zero is similar."
    if sample.classes is None:
        return _grid(title, values, f"{note} Similar pairs are side by side.", [])
    groups = np.unique(sample.classes[chosen], return_index=True, return_counts=True)
    ticks = [(start + size / 2, f"{name:g}") for name, start, size in zip(*groups, strict=True)]
    return _grid(title, values, note, ticks)


def _grid(title: str, values: Floats, note: str, ticks: list[tuple[float, str]]) -> Panel:
    """A square matrix with its first row at the top."""
    image = Image(values[::-1], (0, len(values), 0, len(values))) if values.size else None
    panel = Panel(title, xlabel="", image=image, note=note, over_time=False, equal=True)
    down = [(len(values) - at, name) for at, name in ticks]
    return replace(panel, xticks=ticks, yticks=down, axes=bool(ticks))


PANELS: dict[str, Callable[[Form, Evidence], Panel]] = {
    "spectrum": spectrum,
    "weights": weights,
    "embedding": embedding,
    "pca": pca,
    "distances": distances,
}
