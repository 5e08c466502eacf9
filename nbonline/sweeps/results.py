"""What a sweep gives back."""

from collections import Counter
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from nbonline.core.panel import Panel
from nbonline.sweeps import panels
from nbonline.sweeps.groups import Group, grouped, wording
from nbonline.sweeps.outcome import Outcome
from nbonline.sweeps.plan import Member

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from polars import DataFrame

FIGURES = ("total loss", "mean loss", "RMSE", "error rate", "regret")
SHOWN = 8


class Sweep:
    """The members of a sweep and how each did.

    >>> import nbonline as nb
    >>> from nbonline.sweeps import sweep
    >>> sweep(nb.GD(), nb.Stream([[1.0]] * 3, [2.0] * 3), rate=[0.5, 1.0])
    2 members: 2 done. By mean loss:
    GD, rate=1      0.6667
    GD, rate=0.5     0.875
    """

    def __init__(self, grid: dict[str, list[Any]], members: list[Member]) -> None:
        self.grid, self.members = grid, members
        self.outcomes = [Outcome()] * len(members)

    @property
    def best(self) -> dict[str, Any]:
        """The learner and settings with the least mean loss over seeds, of those always done."""
        groups = [group for group in self._groups() if group.complete]
        if not groups:
            raise ValueError("No learner was done on every seed. See the notes in to_frame().")
        if len({group.contest for group in groups}) > 1:
            raise ValueError(
                "Losses on different data, or of different kinds, do not rank. "
                "Pick from to_frame() instead."
            )
        best = min(groups, key=lambda group: group.mean).first
        return {"learner": best.learner} | best.settings

    def to_frame(self, what: Literal["members", "curves"] = "members") -> "DataFrame":
        """A Polars frame with a row a member, or a row a checkpoint of those that are done."""
        import polars as pl

        if what not in ("members", "curves"):
            raise ValueError(f"to_frame takes 'members' or 'curves', not {what!r}.")
        keys, outcomes = pl.DataFrame(self._keys(), strict=False), self.outcomes
        if what == "curves":
            lengths = [len(outcome.curves.get("t", ())) for outcome in outcomes]
            done = [outcome.curves for outcome in outcomes if outcome.curves]
            curves = {
                column: np.concatenate([np.empty(0, int), *(one[name] for one in done)])
                for name, column in {"t": "t", "loss": "total loss", "regret": "regret"}.items()
            }
            return keys[np.repeat(np.arange(len(outcomes)), lengths)].hstack(pl.DataFrame(curves))
        found = {name for outcome in outcomes for name in outcome.figures}
        figures = [name for name in FIGURES if name in found or name not in ("RMSE", "error rate")]
        # A loss in the grid is shown as it was given.
        loss = [] if "loss" in self.grid else [o.loss for o in outcomes]
        return keys.with_columns(
            *([pl.Series("loss", loss, pl.String)] if loss else []),
            pl.Series("status", [outcome.status for outcome in outcomes]),
            pl.Series("rows", [outcome.rows for outcome in outcomes], pl.Int64),
            *(pl.Series(f, [o.figures.get(f) for o in outcomes], pl.Float64) for f in figures),
            pl.Series("note", [outcome.note for outcome in outcomes], pl.String),
        )

    def panels(self) -> list[Panel]:
        """Regret with bands over seeds, and mean loss against each parameter, as data."""
        return panels.draw(self._groups(), self.grid)

    def plot(self) -> "Figure":
        """The panels as a matplotlib figure."""
        from nbonline.views.figure import draw

        return draw(self.panels())

    def problems(self) -> list[str]:
        """What the user must not miss. Blowing up is a result, not a problem."""
        failed = [outcome.note for outcome in self.outcomes if outcome.status == "failed"]
        left = sum(outcome.status == "unfinished" for outcome in self.outcomes)
        of = f"of {len(self.members):,} members"
        said = [f"{len(failed):,} {of} failed, the first with {failed[0]}"] if failed else []
        return said + [f"The sweep was interrupted, with {left:,} {of} unfinished."] * bool(left)

    def _groups(self) -> list[Group]:
        return grouped(self.members, self.outcomes)

    def _keys(self) -> dict[str, list[Any]]:
        members = self.members
        keys: dict[str, list[Any]] = {"learner": [member.learner for member in members]}
        if len({member.data for member in members}) > 1:
            keys["data"] = [member.data for member in members]
        for name, values in self.grid.items():
            plain = all(isinstance(value, int | float | None) for value in values)
            column = [member.settings.get(name) for member in members]
            keys[name] = [v if plain or v is None else wording(v) for v in column]
        if any(member.seed is not None for member in members):
            keys["seed"] = [member.seed for member in members]
        return keys

    def __repr__(self) -> str:
        counts = Counter(outcome.status for outcome in self.outcomes)
        counted = ", ".join(f"{count:,} {status}" for status, count in sorted(counts.items()))
        groups = [group for group in self._groups() if group.complete]
        contests = list(dict.fromkeys(group.contest for group in groups))
        lines = [f"{len(self.members):,} members: {counted}.{' By mean loss:' * bool(groups)}"]
        width = max((len(group.label) for group in groups), default=0)
        for data, loss, yardstick in contests:
            own = [group for group in groups if group.contest == (data, loss, yardstick)]
            if len(contests) > 1:
                lines.append(f"{data}; {loss} loss")
            for group in sorted(own, key=lambda group: group.mean)[:SHOWN]:
                each = group.mean_losses
                spread = f"  ({min(each):.4g} to {max(each):.4g})" * (len(each) > 1)
                indent = "  " * (len(contests) > 1)
                lines.append(f"{indent}{group.label:{width}}  {group.mean:9.4g}{spread}")
            lines += [f"and {len(own) - SHOWN} more"] * (len(own) > SHOWN)
        return "\n".join(lines)
