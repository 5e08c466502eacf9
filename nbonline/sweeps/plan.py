"""From the arguments of `sweep` to its members."""

import copy
import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

from nbonline.learners import Learner, as_learner
from nbonline.learners.foreign.base import Foreign
from nbonline.streams import Adversary, Stream

SEEDS = ("seed", "random_state")
"""The names under which data and learners take a seed."""


@dataclass(frozen=True)
class Member:
    """One run of a sweep, and so one row of its table."""

    learner: str
    data: str
    settings: dict[str, Any]
    """Its point of the grid: those parameters that its learner or its data takes."""
    of_data: tuple[str, ...]
    """Which of them its data takes."""
    seed: int | None
    group: int
    """The same for members that differ in their seed alone."""
    make: Callable[[], Any]
    """Makes the learner, which may fail."""


@dataclass(frozen=True)
class Plan:
    grid: dict[str, list[Any]]
    members: list[Member]
    sources: list[tuple[Any, list[int]]]
    """Each stream, adversary or function that makes one, with the members that learn from it."""


def plan(learners: Any, data: Any, seeds: Any, grid: Mapping[str, Any]) -> Plan:
    values = {name: _listed(name, given) for name, given in grid.items()}
    seeds = [None] if seeds is None else _seeds(seeds)
    named = {name: _Maker.of_learner(one) for name, one in _named(learners, _name).items()}
    sets = {name: _Maker.of_data(one) for name, one in _named(data, lambda _: "data").items()}
    taken = {name for maker in (*named.values(), *sets.values()) for name in maker.takes}
    for name in (name for name in values if name in SEEDS or name not in taken):
        choices = ", ".join(sorted(taken - set(SEEDS))) or "none"
        raise ValueError(f"No learner or data here takes {name}=. Besides seeds=, use: {choices}.")
    if seeds != [None] and taken.isdisjoint(SEEDS):
        raise ValueError(
            "Nothing here takes a seed, so every seed would give the same result. Give the data "
            "as a function of one, such as lambda seed: Stream(X, y, shuffle=seed)."
        )

    members: list[Member] = []
    sources: dict[Any, tuple[Any, list[int]]] = {}
    for (data_name, source), (name, learner) in product(sets.items(), named.items()):
        own = {p: values[p] for p in values if p in source.takes or p in learner.takes}
        seeded = not {*source.takes, *learner.takes}.isdisjoint(SEEDS)
        for point in _points(own):
            settings = {p: own[p][position] for p, position in point.items()}
            described = name, data_name, settings, tuple(source.picked(settings))
            group = len(members)
            for seed in seeds if seeded else [None]:
                given = settings | ({} if seed is None else dict.fromkeys(SEEDS, seed))
                key = (data_name, *((p, point.get(p, seed)) for p in source.picked(given)))
                sources.setdefault(key, (source.bound(given), []))[1].append(len(members))
                members.append(Member(*described, seed, group, learner.bound(given)))
    return Plan(values, members, list(sources.values()))


@dataclass(frozen=True)
class _Maker:
    """A function and the keywords that it takes; or data as it is, which takes none."""

    make: Any
    takes: Collection[str] = ()

    @staticmethod
    def of_learner(given: Any) -> "_Maker":
        learner = as_learner(given)
        if isinstance(learner, Foreign):
            return _Maker(learner.with_parameters, learner.parameters())
        if learner is not None:
            return _Maker(partial(_changed, copy.copy(learner)), list(learner.settings()))
        if not callable(given):
            raise TypeError(f"Expected a learner, or a function that makes one, not {given!r}.")
        return _Maker(given, _keywords(given))

    @staticmethod
    def of_data(given: Any) -> "_Maker":
        if isinstance(given, Stream | Adversary):
            return _Maker(given)
        if not callable(given):
            raise TypeError(
                f"Expected a stream, or a function that makes one, not a {type(given).__name__}. "
                "Wrap it: Stream(X, y), Stream(frame, target=...) or read(path, target=...)."
            )
        return _Maker(given, _keywords(given))

    def picked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if name in self.takes}

    def bound(self, given: Mapping[str, Any]) -> Any:
        return partial(self.make, **self.picked(given)) if callable(self.make) else self.make


def _changed(learner: Learner, /, **settings: Any) -> Learner:
    return replace(learner, **settings)  # type: ignore[type-var]


def _keywords(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]


def _name(learner: Any) -> str:
    name = str(getattr(learner, "__name__", type(learner).__name__))
    return "learner" if name in ("<lambda>", "partial") else name


def _named(given: Any, name: Callable[[Any], str]) -> dict[str, Any]:
    if isinstance(given, Mapping) and not given:
        raise ValueError("A sweep needs at least one learner and one stream.")
    if isinstance(given, list | tuple):
        raise TypeError("Give several learners or streams by name, as in {'gd': GD(), 'eg': EG()}.")
    pairs = given.items() if isinstance(given, Mapping) else [(name(given), given)]
    return {str(key): value for key, value in pairs}


def _listed(name: str, values: Any) -> list[Any]:
    several = np.iterable(values) and not isinstance(values, str)
    listed = [
        v.item() if isinstance(v, np.generic) else v for v in (values if several else [values])
    ]
    if not listed:
        raise ValueError(f"{name}= is empty. Give at least one value.")
    return listed


def _seeds(seeds: Any) -> list[int]:
    listed = _listed("seeds", range(seeds) if isinstance(seeds, Integral) else seeds)
    if not all(isinstance(seed, int) for seed in listed) or len(set(listed)) < len(listed):
        raise ValueError(f"seeds= takes a count, or different whole numbers, not {seeds!r}.")
    return listed


def _points(grid: Mapping[str, list[Any]]) -> Iterator[dict[str, int]]:
    """Each combination, as positions, since values need not be hashable."""
    for positions in product(*(range(len(values)) for values in grid.values())):
        yield dict(zip(grid, positions, strict=True))
