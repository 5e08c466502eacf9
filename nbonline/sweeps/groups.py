"""The members that differ in their seed alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbonline.sweeps.outcome import Outcome
from nbonline.sweeps.plan import Member


@dataclass(frozen=True, eq=False)
class Group:
    first: Member
    outcomes: list[Outcome]

    @property
    def label(self) -> str:
        return labelled(self.first.learner, self.first.settings)

    @property
    def done(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == "done"]

    @property
    def complete(self) -> bool:
        return len(self.done) == len(self.outcomes)

    @property
    def spoilt(self) -> bool:
        """Whether some seed blew up or failed, so that a mean of the others would flatter it."""
        return any(outcome.status in ("unstable", "failed") for outcome in self.outcomes)

    @property
    def mean_losses(self) -> list[float]:
        return [outcome.figures["mean loss"] for outcome in self.done]

    @property
    def mean(self) -> float:
        return float(np.mean(self.mean_losses))

    @property
    def contest(self) -> tuple[str, str | None, bytes]:
        """Groups rank against each other only on the same data and loss."""
        member, outcome = self.first, self.done[0]
        data = labelled(member.data, {p: member.settings[p] for p in member.of_data})
        return data, outcome.loss, outcome.yardstick


def grouped(members: Sequence[Member], outcomes: Sequence[Outcome]) -> list[Group]:
    groups: dict[int, Group] = {}
    for member, outcome in zip(members, outcomes, strict=True):
        groups.setdefault(member.group, Group(member, [])).outcomes.append(outcome)
    return list(groups.values())


def labelled(name: str, settings: Mapping[str, Any]) -> str:
    return ", ".join([name, *(f"{key}={wording(value)}" for key, value in settings.items())])


def wording(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return str(getattr(value, "name", None) or getattr(value, "__name__", None) or value)
