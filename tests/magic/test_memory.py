import ast

from jupyter_client.manager import start_new_kernel

SET_UP = """
%load_ext nbonline
import gc, ipywidgets.widgets.widget, psutil

def usage():
    gc.collect()
    widgets = len(ipywidgets.widgets.widget._instances)
    return widgets, len(gc.get_objects()), psutil.Process().memory_info().rss
"""
# Each run makes 1.6 MB of data, so that a leak would show.
CELL = """%%online race --speed max --show regret
gd = GD()
stream(datasets.sparse_target(d=100, k=3, n=2000))
"""


def test_200_reruns_leave_memory_and_widgets_flat():
    manager, client = start_new_kernel(startup_timeout=120)

    def run(code, cell):
        """As a front end does it: with the cell's id, and a person to answer."""
        content = {"code": code, "silent": False, "allow_stdin": True}
        content["user_expressions"] = {"usage": "usage()"} if cell == "usage" else {}
        client.shell_channel.send(
            client.session.msg("execute_request", content, metadata={"cellId": cell})
        )
        while (message := client.get_shell_msg(timeout=300))["msg_type"] != "execute_reply":
            pass
        reply = message["content"]
        while client.iopub_channel.msg_ready():
            client.get_iopub_msg()
        assert reply["status"] == "ok", reply
        return reply

    def usage_after(reruns):
        for _ in range(reruns):
            run(CELL, "stream")
        run("%online race", "explorer")
        return ast.literal_eval(
            run("pass", "usage")["user_expressions"]["usage"]["data"]["text/plain"]
        )

    try:
        run(SET_UP, "set-up")
        widgets, objects, memory = zip(*[usage_after(20) for _ in range(10)], strict=True)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert min(widgets) == max(widgets) > 0
    assert objects[-1] - objects[0] < 1000  # IPython itself keeps each cell's source.
    # The allocator moves the resident size about by a few megabytes.
    assert min(memory[-3:]) - min(memory[:3]) < 15e6
