"""The table that ends a run."""

import html
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nbonline.core.errors import DataError
from nbonline.core.names import numbered_apart
from nbonline.learners import labels
from nbonline.tracks.scorecard import LEARNER
from nbonline.tracks.track import Track

if TYPE_CHECKING:
    import polars

FIGURES = ("total loss", "mean loss", "RMSE", "error rate", "comparator loss", "regret", "bound")
NEGATIVE = (
    "regret is negative, so it lost less than the comparator. That is no error: a learner can "
    "change as the data does, and the comparator is one choice for all the rows."
)


@dataclass(frozen=True, repr=False)
class Summary:
    """Learners and baselines, best first within each loss, and what to know about them.

    >>> import nbonline as nb
    >>> run = nb.Run({"gd": nb.GD(rate=0.5)})
    >>> run.stream(nb.Stream([[1.0], [1.0], [1.0]], [2.0, 2.0, 2.0], loss="square"))
    >>> run.summary()["gd"]["mean loss"]
    0.875
    """

    t: int
    rows: list[dict[str, Any]]
    notes: list[str]

    def __getitem__(self, name: str) -> dict[str, Any]:
        """The row of this learner or baseline."""
        for row in self.rows:
            if row["learner"] == name:
                return row
        raise KeyError(name)

    def to_frame(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.rows, self._columns(), infer_schema_length=None)

    def _columns(self) -> list[str]:
        shown = (f for f in FIGURES if any(f in row or _cell(row, f) for row in self.rows))
        return ["learner", "loss", *shown]

    def _table(self) -> list[list[str]]:
        columns = self._columns()
        return [columns] + [[_cell(row, name) for name in columns] for row in self.rows]

    def __repr__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join(
                (c.ljust if i < 2 else c.rjust)(widths[i]) for i, c in enumerate(row)
            ).rstrip()
            for row in table
        ]
        return "\n".join(filter(None, [_counted(self.t), *lines, *self.notes]))

    def _repr_html_(self) -> str:
        def cells(row: list[str], tag: str) -> str:
            side = [' style="text-align:left"'] * 2 + [""] * len(row)
            return "".join(f"<{tag}{side[i]}>{html.escape(c)}</{tag}>" for i, c in enumerate(row))

        head, *body = self._table()
        rows = "".join(f"<tr>{cells(row, 'td')}</tr>" for row in body)
        table = f"<table><thead><tr>{cells(head, 'th')}</tr></thead><tbody>{rows}</tbody></table>"
        # JupyterLab takes $x$ for mathematics whatever the class, unless the signs are apart.
        notes = "<br>".join(map(html.escape, [_counted(self.t), *self.notes]))
        page = f"{table if body else ''}<p>{notes}</p>".replace("$", "<span>$</span>")
        page = page.replace("\\", "<span>\\</span>")
        return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'


def summarise(t: int, tracks: Mapping[str, Track], notes: Sequence[str]) -> Summary:
    rows: dict[tuple[str, str, bool], dict[str, Any]] = {}
    remarks: dict[str, list[str]] = {}
    begun = {name: track for name, track in tracks.items() if track.record}
    loss_names = _loss_names(begun)
    for name, track in begun.items():
        record, own, loss = track.begun, _scores(track), loss_names[name]
        about = list(record.view.learner.notes(record.state, record.view.task))
        row = rows[name, loss, True] = {"learner": name, "loss": loss}
        if track.unstable:
            about.append(track.instability)
            row["unstable"] = True
        elif track.t > record.history.unscored:
            row |= own.pop(LEARNER) | _against_comparator(track, about)
            for rival, figures in own.items():
                rows.setdefault((rival, loss, False), {"learner": rival, "loss": loss} | figures)
        for remark in about:
            remarks.setdefault(remark, []).append(name)
    losses = list(dict.fromkeys(loss for _, loss, _ in rows))
    ranked = sorted(
        rows.values(), key=lambda row: (losses.index(row["loss"]), row.get("total loss", math.inf))
    )
    said = [f"{', '.join(names)}: {remark}" for remark, names in remarks.items()]
    if cold := max((min(t, track.begun.history.unscored) for track in begun.values()), default=0):
        said.append(
            f"No label had arrived by row {cold:,}, so the rows up to there are not scored."
        )
    return Summary(t, ranked, [*said, *notes])


def _loss_names(tracks: Mapping[str, Track]) -> dict[str, str]:
    """The name of each track's loss, numbered where losses that charge differently share one."""
    losses = [track.begun.view.task.loss for track in tracks.values()]
    keys = [(loss.name, loss.yardstick) for loss in losses]
    distinct = list(dict.fromkeys(keys))
    names = numbered_apart(name for name, _ in distinct)
    return {track: names[distinct.index(key)] for track, key in zip(tracks, keys, strict=True)}


def _scores(track: Track) -> dict[str, dict[str, float]]:
    """The figures of the learner and of its baselines."""
    record = track.begun
    if record.unstable:
        return {}
    task, card, figures = record.view.task, record.scorecard, {}
    for name, (total, errors) in card.totals.items():
        total, weight = record.loss if name == LEARNER else float(total), card.weight or 1.0
        figures[name] = {"total loss": total, "mean loss": total / weight}
        if labels.counts_mistakes(task):
            figures[name]["error rate"] = float(errors) / weight
        elif task.loss.labels != "none":
            figures[name]["RMSE"] = math.sqrt(errors / weight)
    return figures


def _against_comparator(track: Track, about: list[str]) -> dict[str, float | None]:
    try:
        standing = track.standing()
        bound = standing.bounds[0]
    except DataError as error:
        about.append(f"no regret. {error}")
        return {}
    paid_in = track.begun.reference[1].loss.name
    unit = f", in {paid_in} loss" if paid_in != track.begun.view.task.loss.name else ""
    kind = f"no bound, as {bound.reason}" if bound.values is None else f"the bound is {bound.label}"
    about.append(f"regret is against {standing.label}{unit}; {kind}.")
    about += [*standing.breaches, *filter(None, [standing.fit.note])]
    if track.regret < -1e-9 * abs(track.loss):
        about.append(NEGATIVE)
    # A comparator that fits exactly pays only rounding error, which differs between machines.
    paid = float(standing.paid[-1])
    paid = 0.0 if abs(paid) <= min(1e-10 * abs(track.loss), 1e-6) else paid
    return {"comparator loss": paid, "regret": track.regret, "bound": track.bound}


def _counted(t: int) -> str:
    return f"After {t:,} row{'s' * (t != 1)}."


def _cell(row: dict[str, Any], column: str) -> str:
    value = row.get(column, "unstable" if column == "total loss" and "unstable" in row else "")
    if value is None or isinstance(value, str):
        return "none" if value is None else value
    if column == "error rate":
        return f"{value:.1%}"
    return f"{float(f'{value:.4g}'):,.0f}" if 1e3 <= abs(value) < 1e10 else f"{value:.4g}"
