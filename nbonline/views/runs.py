"""What the views need of a run, which lives in a layer above them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from nbonline.core.panel import Panel


class RunLike(Protocol):
    watchers: list[Callable[[], None]]

    @property
    def t(self) -> int: ...
    @property
    def total(self) -> int | None: ...
    @property
    def learners(self) -> Mapping[str, Any]: ...
    @property
    def shown(self) -> Sequence[str]: ...
    @property
    def panel_names(self) -> Sequence[str]: ...
    def __getitem__(self, name: str) -> Any: ...
    def advance(self, limit: int) -> int: ...
    def what_if(self, name: str, rate: float) -> Any: ...
    def panels(
        self,
        names: Sequence[str] | None = None,
        at: int | None = None,
        live: bool = False,
        ghosts: dict[str, Any] | None = None,
    ) -> dict[str, Panel]: ...
