"""A browser tab in which tests build scenes, and helpers to compare those with the Python renderer."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from pictures import linear

from benchmarks.browser import encode_model, files_in
from benchmarks.stage import Stage
from trompe.impostors.impostor import encode_impostor

both_releases = pytest.mark.parametrize("tab", ["three", "three-newest"], indirect=True)
SIZE = (64, 64)


def listen(page):
    """A list that gains each error and warning of the page's. The driver's notes on speed are none."""
    complaints = []

    def hear(message):
        if message.type in ("error", "warning") and "GPU stall" not in message.text:
            complaints.append(message.text)

    page.on("console", hear)
    page.on("pageerror", lambda error: complaints.append(str(error)))
    return complaints


class Tab:
    def __init__(self, first_page, routes, three):
        self.routes, self._stages = routes, []
        routes |= files_in(three, "/three")
        self.page = first_page.context.browser.new_page()
        self._complaints = listen(self.page)
        self.page.goto(first_page.url)
        revision = self.stage().run("return THREE.REVISION")
        assert f'"version": "0.{revision}.' in (three / "package.json").read_text()

    def stage(self, impostor=None, view=None, size=SIZE, renderer=(), model=None, **options):
        """With a scatter of `impostor`, by default one at the origin. `model` is served as model.glb."""
        stage = Stage(self.page, size, **dict(renderer))
        self._stages.append(stage)
        if model:
            self.routes["/model.glb"] = encode_model(model)
        if impostor:
            self.routes["/impostor.glb"] = encode_impostor(impostor)
            text = json.dumps({"positions": [0, 0, 0]} | options, default=np.ndarray.tolist)
            stage.run("await stage.addScatter('impostor.glb', JSON.parse(text))", text=text)
        if view:
            stage.run("stage.aim(view)", view=view)
        return stage

    def clear(self):
        """Close its stages, and return what the page has complained of."""
        complaints = self._complaints.copy()
        while self._stages:
            self._stages.pop().close()
        self._complaints.clear()
        return [text for text in complaints if "CONTEXT_LOST_WEBGL" not in text]


def camera_options(position, target=(0, 2, 0), **options):
    """Arguments for both `stage.aim` and `tp.Camera`."""
    place = {"position": np.asarray(position).tolist(), "target": np.asarray(target).tolist()}
    return place | {"near": 0.5, "far": 5000} | (options or {"fov": 30})


def seen(stage):
    """Linear and premultiplied."""
    return linear(SimpleNamespace(rgba=stage.picture()))
