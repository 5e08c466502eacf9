"""A model that learns in place, made to behave as a value."""

import copy
from collections.abc import Callable
from time import perf_counter
from typing import Any, TypeVar

Result = TypeVar("Result")

PATIENCE = 10
"""A model is copied once it has spent this many times as long learning as a copy takes."""


class Lineage:
    """A model at one point of its training.

    A run keeps the state from before each chunk, but copying a forest can take longer than the
    chunk does. So a successor takes the model itself. A predecessor that is needed again, after a
    rewind or an error, rebuilds its own from an occasional copy and the lessons since.
    """

    def __init__(self, model: Any) -> None:
        self._base, self._live = model, None
        self._lessons: tuple[Callable[[Any], object], ...] = ()
        self._time_to_next_copy = 0.0

    @property
    def model(self) -> Any:
        """The model itself, to read and not to change."""
        if self._live is None:
            model = copy.deepcopy(self._base)
            for lesson in self._lessons:
                lesson(model)
            self._live = model
        return self._live

    def copy(self) -> Any:
        """A model that is the caller's to change."""
        return copy.deepcopy(self.model)

    def successor(self) -> "Lineage":
        """The same point, from which to go on while this one stays."""
        heir = copy.copy(self)
        self._live = None
        return heir

    def teach(self, lesson: Callable[[Any], Result]) -> Result:
        """Change the model by `lesson(model)`, which may be called again to rebuild it."""
        model, start = self.model, perf_counter()
        result, taught = lesson(model), perf_counter()
        self._lessons += (lesson,)
        self._time_to_next_copy -= taught - start
        if self._time_to_next_copy <= 0:
            self._base, self._lessons = self.copy(), ()
            self._time_to_next_copy = PATIENCE * (perf_counter() - taught)
        return result
