"""Which prepared feature each column, category and calendar unit of a table became."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from nbonline.core.arrays import Tree
from nbonline.core.names import Names
from nbonline.streams import limits
from nbonline.streams.rows import keys_for, matched

CALENDAR = {
    "weekday": "Mon Tue Wed Thu Fri Sat Sun".split(),  # noqa: SIM905
    "month": "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(),  # noqa: SIM905
    "hour": [f"{hour:02}h" for hour in range(24)],
}


@dataclass
class Slot:
    """One column of the table."""

    name: str
    kind: str
    at: dict[str, int] = field(default_factory=dict)
    """Where its features are: under "" for a number, else by category or by calendar unit."""


@dataclass
class Layout:
    """Features only ever join at the end. Change only a `copy()`, and before reading its names."""

    prepare: bool
    slots: dict[str, Slot] = field(default_factory=dict)
    dense: list[str] = field(default_factory=list)
    """The names of all features but the hashed ones."""
    constant: int | None = None
    hashed: int | None = None
    """The position before which the hashed features come."""
    origins: dict[str, float] = field(default_factory=dict)
    """By key, the first value of each numeric column that began with a gap.

    Such a gap has no mean to take. Unscaled it is zero, so the column is measured from that value.
    """
    scales_for_all: bool = False
    """Whether even learners that take any units get scaled numbers, as runs of format 1 do."""

    @cached_property
    def numbers(self) -> dict[str, Slot]:
        return {key: slot for key, slot in self.slots.items() if slot.kind in ("number", "flag")}

    @cached_property
    def raw_features(self) -> Names:
        return Names(slot.name for slot in self.numbers.values())

    @cached_property
    def features(self) -> Names:
        if self.hashed is None:
            return Names(self.dense)
        block = ("hashed ", 0, limits.HASHED)
        return Names([*self.dense[: self.hashed], block, *self.dense[self.hashed :]])

    @cached_property
    def described(self) -> dict[str, Any]:
        """What a `Schema` says of these features."""
        unscaled_on_request = self.prepare and not self.scales_for_all
        numbers = self.numbers.values() if unscaled_on_request else ()
        return {
            "features": self.features,
            "raw_features": self.raw_features,
            "scaled": tuple(self._position(slot.at[""]) for slot in numbers),
            "origins": tuple(self.origins.get(key, 0.0) for key in self.numbers if self.origins),
            "constant": None if self.constant is None else self._position(self.constant),
        }

    def _position(self, at: int) -> int:
        """From a place in `dense` to one in `features`."""
        return at + limits.HASHED * (self.hashed is not None and at >= self.hashed)

    def keys(self, names: Iterable[str]) -> dict[str, str]:
        """For each of a table's columns, the key of its slot or, if it has none, a free key."""
        names, slots = list(names), {slot.name: key for key, slot in self.slots.items()}
        found = {name: slots[ours] for name, ours in matched(names, slots).items()}
        return found | keys_for((name for name in names if name not in found), self.slots)

    def copy(self) -> "Layout":
        slots = {key: Slot(slot.name, slot.kind, dict(slot.at)) for key, slot in self.slots.items()}
        return replace(self, slots=slots, dense=list(self.dense), origins=dict(self.origins))

    def add_column(self, key: str, name: str, kind: str) -> None:
        slot = self.slots[key] = Slot(name, kind)
        if kind in ("number", "flag"):
            self._append(slot, "", [name])
        elif not self.prepare:
            slot.kind = "id"
        elif kind in ("text", "hashed"):
            self.add_hashed()
        elif kind in ("date", "time"):
            for unit in ("weekday", "month") if kind == "date" else ("hour",):
                self.add_calendar(key, unit)

    def add_category(self, key: str, word: str) -> None:
        self._append(self.slots[key], word, [f"{self.slots[key].name}={word}"])

    def add_calendar(self, key: str, unit: str) -> None:
        slot = self.slots[key]
        self._append(slot, unit, [f"{slot.name}={value}" for value in CALENDAR[unit]])

    def add_hashed(self) -> None:
        self.hashed = len(self.dense) if self.hashed is None else self.hashed

    def add_constant(self) -> None:
        self.constant = len(self.dense)
        self.dense.append("(constant)" if "constant" in self.dense else "constant")

    def _append(self, slot: Slot, tag: str, names: list[str]) -> None:
        slot.at[tag] = len(self.dense)
        self.dense += names

    def dump(self) -> Tree:
        # Lists, since a column or category may have any text for a name.
        slots = [
            [key, s.name, s.kind, list(s.at), list(s.at.values())] for key, s in self.slots.items()
        ]
        return asdict(self) | {"slots": slots}

    @classmethod
    def restore(cls, tree: Tree) -> "Layout":
        slots = {
            key: Slot(name, kind, dict(zip(tags, at, strict=True)))
            for key, name, kind, tags, at in tree["slots"]
        }
        return cls(**(tree | {"slots": slots}))
