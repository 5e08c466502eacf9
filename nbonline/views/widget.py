"""The base of our widgets: the bundled front end, and frames sent no faster than they are drawn."""

from importlib.resources import files
from time import perf_counter
from typing import Any

import anywidget
from traitlets import Dict, Unicode, default

from nbonline.views import kernel

# How long to wait for word that a frame was drawn, when we can hear it and when we cannot.
RETRY_SECONDS, DEAF_SECONDS = 1.0, 0.1


def _bundled(name: str) -> str:
    if not (file := files(__package__) / "static" / name).is_file():
        raise FileNotFoundError(
            "The front end is not bundled. In the checkout, run: uv run python hatch_build.py"
        )
    return file.read_text(encoding="utf-8")


class Framed(anywidget.AnyWidget):
    """A widget whose views each draw its latest `frame`, and say when they have."""

    _esm = Unicode().tag(sync=True)
    _css = Unicode().tag(sync=True)
    _kind = Unicode().tag(sync=True)
    frame: Any = Dict().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        self._views: set[str] = set()
        self._serial = self._drawn = 0
        self._sent_at = -RETRY_SECONDS
        self._unanswered_since: float | None = None
        self._retired = False
        super().__init__(**traits)
        self.layout.width = "100%"
        self.layout.min_width = "0"
        self.on_msg(self._hear)

    @default("_esm")
    def _script(self) -> str:
        return _bundled("widget.js")

    @default("_css")
    def _style_sheet(self) -> str:
        return _bundled("widget.css")

    def __repr__(self) -> str:
        return f"<nbonline {type(self).__name__}>"

    @property
    def seen(self) -> bool:
        """Whether it is on some page, or may be for all that we can tell."""
        return bool(self._views) or not kernel.can_listen()

    @property
    def ready(self) -> bool:
        """Whether a new frame would be drawn rather than queued."""
        if self._drawn == self._serial or not kernel.present():
            return True
        patience = RETRY_SECONDS if kernel.can_listen() else DEAF_SECONDS
        return perf_counter() - self._sent_at > patience

    @property
    def silence(self) -> float:
        """For how many seconds frames have gone unanswered. Infinite if it is on no page."""
        if not self.seen:
            return float("inf")
        return perf_counter() - self._unanswered_since if self._unanswered_since else 0.0

    def close(self) -> None:
        if self.comm is not None:
            self.layout.close()
        super().close()

    def retire(self) -> None:
        """Close once it has left the page, as the kernel complains of any word that comes later."""
        self._retired = True
        if not kernel.attended():
            self.close()

    def _send_frame(self, content: dict[str, Any]) -> None:
        self._serial += 1
        self._sent_at = perf_counter()
        self._unanswered_since = self._unanswered_since or self._sent_at
        self.frame = content | {"serial": self._serial}

    def _hear(self, _: object, content: dict[str, Any], buffers: object) -> None:
        self._unanswered_since = None
        if "gone" in content:
            self._views.discard(content["view"])
            if self._retired and not self._views:
                self.close()
        elif "drawn" in content:
            self._views.add(content["view"])
            self._drawn = max(self._drawn, content["drawn"])
            self._catch_up()

    def _catch_up(self) -> None:
        """A view has drawn a frame: send whatever was held back meanwhile."""
