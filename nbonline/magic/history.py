"""Where each cell found the run, so that running the cell again replays it."""

from dataclasses import dataclass, field
from typing import Any

from nbonline.run import Run


@dataclass
class Visit:
    cell: str
    bookmark: Any
    variables: dict[str, Any]
    """The notebook's variables for the run's learners, as the cell found them."""
    joined: list[tuple[Any, Any]] = field(default_factory=list)
    """Each learner that the cell joined, with the rate that it came with."""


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

    def join(self, variable: str, value: Any, learner: Any) -> None:
        """Add the learner that `value`, now assigned to `variable`, stands for."""
        self.run.add(variable, learner)
        self.variables[variable] = value
        if self._visits and hasattr(learner, "rate"):
            self._visits[-1].joined.append((learner, learner.rate))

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
        # A learner made in a plain cell outlives the replay, and must return as it first came.
        for learner, rate in reversed([pair for one in (visit, *later) for pair in one.joined]):
            if not any(learner is changed for changed, _ in assigned.values()):
                learner.rate = rate
        before_later = later[0].variables if later else self.variables
        dropped = [n for n, value in self.variables.items() if value is not before_later.get(n)]
        visit.joined = []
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
            aside = f"Rows {ended + 1:,} to {reached:,}, learned after this cell, were set aside."
        elif later:
            aside = "What later cells did was set aside."
        else:
            return None
        if dropped:  # a kernel knows the order in which cells ran, but not their order on the page
            aside += (
                f" If the cell that declared {', '.join(dropped)} is above, run all cells again."
            )
        return f"Replaying from row {run.t:,}. {aside}"

    def _read_rates(self) -> dict[str, tuple[Any, Any]]:
        learners = self.run.learners.items()
        return {name: (learner, getattr(learner, "rate", None)) for name, learner in learners}
