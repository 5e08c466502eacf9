"""Online learning in Jupyter: stream data through learners and watch regret meet its bound."""

from importlib import import_module
from typing import Any

from nbonline import batch, datasets, learners, streams
from nbonline.core.errors import DataError
from nbonline.core.panel import Panel, Series
from nbonline.learners import *
from nbonline.run import Run, UnstableWarning, load
from nbonline.streams import *
from nbonline.streams.transforms import continuous, depth_two

# These bring in matplotlib, ipywidgets or scikit-learn, so they load on first use.
_ON_FIRST_USE = {
    "Chart": "views.toolkit",
    "Controls": "views.toolkit",
    "Dashboard": "views.dashboard",
    "Inspector": "views.toolkit",
    "Plots": "views.plots",
    "animate": "views.animation",
    "labs": "labs",
    "sklearn": "sklearn",
    "sweep": "sweeps",
}

__all__ = ["DataError", "Panel", "Run", "Series", "UnstableWarning", "batch", "datasets", "load"]
__all__ += ["continuous", "depth_two"]
__all__ += [name for name in _ON_FIRST_USE if name != "sklearn"]  # which would hide the real one
__all__ += learners.__all__
__all__ += streams.__all__


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'nbonline' has no attribute {name!r}")
    module = import_module(f"nbonline.{_ON_FIRST_USE[name]}")
    return module if _ON_FIRST_USE[name] == name else getattr(module, name)


def __dir__() -> list[str]:
    return sorted(__all__)


def load_ipython_extension(ipython: Any) -> None:
    """What `%load_ext nbonline` calls."""
    import_module("nbonline.magic").load_ipython_extension(ipython)
