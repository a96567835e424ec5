"""A real Jupyter kernel, with this test in the browser's place."""

import base64
import io
import sys
import time

import numpy as np
import pytest
from app.command_line import environment, octahedron
from jupyter_client.manager import start_new_kernel
from PIL import Image

import trompe as tp

PATIENCE_SECONDS = 90


class Notebook:
    def __init__(self, client):
        self.client = client

    def run(self, code):
        """What the cell shows."""
        messages = []
        reply = self.client.execute_interactive(code, output_hook=messages.append, timeout=PATIENCE_SECONDS)
        assert reply["content"]["status"] == "ok", reply["content"]
        return [
            each["content"]["data"]
            for each in messages
            if each["msg_type"] in ("display_data", "execute_result")
        ]

    def tell(self, widget, **data):
        self.client.shell_channel.send(self.client.session.msg("comm_msg", {"comm_id": widget, "data": data}))

    def send_event(self, widget, type, **event):
        self.tell(widget, method="custom", content={"type": type, "timestamp": 0, **event})

    def wait_for_width(self, widget, width):
        """Until a picture comes in which what is red is that wide."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            message = self.client.get_iopub_msg(timeout=deadline - time.monotonic())
            if message["buffers"]:
                sent = message["content"]["data"]["content"]
                feedback = {"index": sent["index"], "timestamp": sent["timestamp"], "localtime": 0}
                self.tell(widget, method="update", state={"_frame_feedback": feedback})
                if red_width(message["buffers"][0]) == pytest.approx(width, abs=6):
                    return


def red_width(encoded):
    colors = np.asarray(Image.open(io.BytesIO(encoded))).astype(int)
    return (colors[..., 0] > colors[..., 2] + 80).any(axis=0).sum()


@pytest.fixture
def notebook(tmp_path):
    manager, client = start_new_kernel(cwd=tmp_path, env=environment(IPYTHONDIR=str(tmp_path)))
    yield Notebook(client)
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_frame_shows_itself_and_the_widget_follows_the_pointer_and_later_cells(notebook, tmp_path):
    octahedron((2, 1, 0.5), unlit=True).save(tmp_path / "gem.glb")
    (still,) = notebook.run("""
import trompe as tp
scene = tp.Scene()
gem = scene.add(tp.Actor(tp.load_model("gem.glb")))
camera = tp.Camera.orthographic((0, 0, 10), height=8)
tp.Renderer((150, 100), "fast").render(scene, camera)
""")
    assert red_width(base64.b64decode(still["image/png"])) == pytest.approx(50, abs=2)

    shown = notebook.run("(viewer := tp.show(scene, camera))")
    (live,) = (each for each in shown if "Canvas" in each["text/plain"] or "Viewer" in each["text/plain"])
    widget = live["application/vnd.jupyter.widget-view+json"]["model_id"]
    notebook.send_event(widget, "resize", pwidth=300, pheight=200, ratio=2)
    notebook.tell(widget, method="update", state={"_has_visible_views": True})
    notebook.wait_for_width(widget, 100)

    for type, x, buttons in (("pointer_down", 10, [1]), ("pointer_move", 60, [1]), ("pointer_up", 60, [])):
        notebook.send_event(widget, type, x=x, y=10, button=1, buttons=buttons, modifiers=[])
    notebook.wait_for_width(widget, 25)
    notebook.client.execute("gem.scale = 3")
    notebook.wait_for_width(widget, 75)

    (left,) = notebook.run("viewer.close(); get_ipython().events.callbacks['post_run_cell']")
    assert "open_widget" not in left["text/plain"]


def test_widget_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "simplejpeg", None)
    with pytest.raises(tp.TrompeError, match=r"trompe\[notebook\]"):
        tp.show(tp.Scene(), widget=True)
