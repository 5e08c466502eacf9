"""Where each cell found the run, so that running the cell again replays it."""

from dataclasses import dataclass
from typing import Any

from nbonline.run import Run


@dataclass
class Visit:
    cell: str
    bookmark: Any
    variables: dict[str, Any]
    """The notebook's variables for the run's learners, as the cell found them."""


class History:
    """The cells that brought a run to where it stands, in the order that they ran."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.variables: dict[str, Any] = {}
        """By name, the value whose assignment joined a learner to the run."""
        self._visits: list[Visit] = []
        self._rates = self._read_rates()
        self._last_end = run.t

    def begin(self, cell: str | None, namespace: dict[str, Any], go_on: bool) -> str | None:
        """Take the run back to where `cell` began, if it has run before. Returns a line to show."""
        if cell is None:
            return None
        place = next((i for i, visit in enumerate(self._visits) if visit.cell == cell), None)
        if place is None:
            self._visits.append(Visit(cell, self.run.bookmark(), dict(self.variables)))
            return None
        return None if go_on else self._replay(place, namespace)

    def end(self) -> None:
        self._rates, self._last_end = self._read_rates(), self.run.t

    def _replay(self, place: int, namespace: dict[str, Any]) -> str | None:
        run, visit, later = self.run, self._visits[place], self._visits[place + 1 :]
        if not run.can_rewind(visit.bookmark):
            return (
                f"Continuing from row {run.t:,} rather than replaying: "
                "the rows since this cell first ran cannot be read again."
            )
        reached, ended = run.t, later[0].bookmark.t if later else self._last_end
        assigned = {
            name: (learner, rate)
            for name, (learner, rate) in self._read_rates().items()
            if self._rates.get(name, (learner, rate)) != (learner, rate)
        }
        run.rewind(visit.bookmark)
        del self._visits[place + 1 :]
        for name, value in visit.variables.items():
            if name in namespace and namespace[name] is self.variables.get(name):
                namespace[name] = value
        self.variables = dict(visit.variables)
        # A rate assigned since the last of these cells was meant for the one that runs next.
        for name, (learner, rate) in assigned.items():
            if name in run and run[name].learner is learner:
                learner.rate = rate
        visit.bookmark = run.bookmark()
        if reached > ended:
            return (
                f"Replaying from row {run.t:,}. Rows {ended + 1:,} to {reached:,}, "
                "learned after this cell, were set aside."
            )
        return (
            f"Replaying from row {run.t:,}. What later cells did was set aside." if later else None
        )

    def _read_rates(self) -> dict[str, tuple[Any, Any]]:
        learners = self.run.learners.items()
        return {name: (learner, getattr(learner, "rate", None)) for name, learner in learners}
