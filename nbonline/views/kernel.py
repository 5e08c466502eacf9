"""What we ask of the Jupyter kernel. Its private names are used here and nowhere else."""

import sys
import threading
from collections.abc import Callable
from typing import Any


def _kernel() -> Any:
    # A process that has not imported IPython is no kernel, and should not pay for the import.
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "kernel", None)


def present() -> bool:
    return _kernel() is not None


def attended() -> bool:
    """Whether a person ran this cell. Tools such as nbclient and nbval do not offer stdin."""
    return present() and bool(getattr(_kernel(), "_allow_stdin", True))


def later(callback: Callable[[], None], seconds: float = 0.0) -> bool:
    """Call back on the main thread, between cells. False if there is no event loop to do it."""
    loop = getattr(_kernel(), "io_loop", None)
    if loop is not None:
        loop.add_callback(loop.call_later, seconds, callback)
    return loop is not None


def _inbox() -> Any:
    """The stream on which requests queue up while a cell runs, if this kernel lets us at it."""
    kernel = _kernel()
    try:
        if thread := getattr(kernel, "shell_channel_thread", None):
            stream = thread.manager.get_shell_channel_to_subshell_pair(None).to_stream
        else:
            stream = kernel.shell_stream
        needed = stream._recv_callback, stream._recv_copy, kernel._publish_status
    except AttributeError:
        return None
    return stream if needed[0] is not None else None


def can_listen() -> bool:
    """Whether widgets can be heard while a cell runs."""
    return _inbox() is not None


_listening = threading.Lock()


def listen() -> None:
    """Handle the widget messages that wait behind the running cell. Other requests keep waiting."""
    stream, kernel = _inbox(), _kernel()
    if stream is None or threading.current_thread() is not threading.main_thread():
        return
    # A widget's callback may itself stream, and so come back here.
    if not _listening.acquire(blocking=False):
        return
    import zmq

    usual, copy = stream._recv_callback, stream._recv_copy
    heard: list[Any] = []

    def sort(frames: list[Any]) -> Any:
        identities, parts = kernel.session.feed_identities(frames, copy=False)
        # Reading the content marks a message as seen, and the kernel would then reject it.
        kind = kernel.session.deserialize(list(parts), content=False, copy=False)["msg_type"]
        if not kind.startswith("comm_") or kind == "comm_info_request":
            return usual(frames)
        return heard.append((identities, kernel.session.deserialize(parts, copy=False)))

    try:
        stream.on_recv(sort, copy=False)
        try:
            stream.flush(zmq.POLLIN)
        finally:
            stream.on_recv(usual, copy=copy)
        for identities, message in heard:
            kernel.shell_handlers[message["msg_type"]](stream, identities, message)
            if message["content"].get("data", {}).get("method") == "update":
                # A slider sends its next value only once the last has been answered with "idle".
                kernel._publish_status("idle", "shell", message)
                kernel._publish_status("busy", "shell")
    finally:
        _listening.release()
