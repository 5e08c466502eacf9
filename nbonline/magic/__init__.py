"""The `%%online` and `%online` magics."""

from typing import Any

from nbonline.magic.completion import matcher
from nbonline.magic.online import OnlineMagics


def load_ipython_extension(ipython: Any) -> None:
    """Called by `%load_ext nbonline`."""
    if "OnlineMagics" in ipython.magics_manager.registry:
        return  # `%reload_ext` keeps the runs' histories.
    magics = OnlineMagics(ipython)
    ipython.register_magics(magics)
    ipython.events.register("pre_run_cell", magics.note_cell)
    ipython.Completer.custom_matchers.append(matcher(ipython))
