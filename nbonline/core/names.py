"""Feature names that cost nothing until they are read."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from nbonline.core.arrays import Tree

Numbered = tuple[str, int, int]


class Names(Sequence[str]):
    """A list of names in which `(prefix, first, count)` stands for many numbered ones.

    >>> list(Names(["constant", ("x", 0, 2)]))
    ['constant', 'x0', 'x1']
    """

    def __init__(self, parts: Iterable[str | Numbered]) -> None:
        self.parts = tuple(p if isinstance(p, str) else (p[0], p[1], p[2]) for p in parts)
        self._starts = [0, *accumulate(1 if isinstance(p, str) else p[2] for p in self.parts)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, at: Any) -> Any:
        position = range(len(self))[at]
        if isinstance(position, range):
            return [self[i] for i in position]
        which = bisect_right(self._starts, position) - 1
        part = self.parts[which]
        if isinstance(part, str):
            return part
        return f"{part[0]}{part[1] + position - self._starts[which]}"

    def __iter__(self) -> Iterator[str]:
        for part in self.parts:
            if isinstance(part, str):
                yield part
            else:
                yield from (f"{part[0]}{i}" for i in range(part[1], part[1] + part[2]))

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Names) and self.parts == other.parts:
            return True
        same_length = isinstance(other, Sequence) and len(self) == len(other)
        return same_length and all(a == b for a, b in zip(self, other, strict=True))  # type: ignore[call-overload]

    def __hash__(self) -> int:
        return len(self)

    def __repr__(self) -> str:
        return repr(list(self)) if len(self) <= 100 else f"Names({list(self.parts)})"


def dump_names(names: Sequence[str]) -> Tree:
    """What `Names` rebuilds `names` from."""
    parts = names.parts if isinstance(names, Names) else names
    return [part if isinstance(part, str) else list(part) for part in parts]


def numbered_apart(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with a number after each that has come before or is `taken`.

    >>> numbered_apart(["x", "y", "x"])
    ['x', 'y', 'x (2)']
    """
    found, used = [], set(taken)
    for given in names:
        name, copies = given, 1
        while name in used:
            copies += 1
            name = f"{given} ({copies})"
        found.append(name)
        used.add(name)
    return found
