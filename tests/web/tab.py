"""A browser tab in which tests build scenes, and helpers to compare those with the Python renderer."""

import json
from functools import partial
from types import SimpleNamespace

import numpy as np
import pictures
import pytest
from pictures import brightness, coverage, difference, linear

import trompe as tp
from benchmarks.browser import encode_model, files_in
from benchmarks.stage import Stage
from trompe.impostors.impostor import encode_impostor

both_releases = pytest.mark.parametrize("tab", ["three", "three-newest"], indirect=True)
SIZE = (64, 64)
FLOOR = """
    renderer.shadowMap.enabled = true;
    const floor = new THREE.Mesh(new THREE.PlaneGeometry(40, 40), new THREE.MeshLambertMaterial());
    floor.rotation.x = -Math.PI / 2;
    floor.receiveShadow = scatter.castShadow = true;
    scene.add(floor);
"""
# For each pixel, the nearest hit's id and distance, or -1.
CAST = """
    const raycaster = new THREE.Raycaster(), side = renderer.domElement.width;
    return Array.from({ length: side * side }, (_, at) => {
      const [x, y] = [at % side, Math.floor(at / side)].map((pixel) => (2 * pixel + 1) / side - 1);
      raycaster.setFromCamera({ x, y: -y }, camera);
      const [hit] = raycaster.intersectObject(scene);
      if (hit && hit.object !== scatter) throw new Error('a batch was hit');
      return hit ? [hit.instanceId, hit.distance] : [-1, -1];
    });
"""

# The stage has a HemisphereLight and no environment map.
draw = partial(pictures.draw, sky=tp.Sky(reflects=False, occluded=False))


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
        self.routes, self._stages, self._three = routes, [], files_in(three, "/three")
        self.serve_its_release()
        self.page = first_page.context.browser.new_page()
        self._complaints = listen(self.page)
        self.page.goto(first_page.url)
        revision = self.stage().run("return THREE.REVISION")
        assert f'"version": "0.{revision}.' in (three / "package.json").read_text()

    def serve_its_release(self):
        """All tabs share the routes, and a test may import an add-on at any time."""
        self.routes |= self._three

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


def assert_alike(picture, expected, quality="high", most=0.03):
    """At "fast" there is only an even sheen in place of highlights, so its brightness may stray further."""
    assert coverage(picture) == pytest.approx(coverage(expected), rel=0.05)
    assert brightness(picture) == pytest.approx(brightness(expected), rel=0.15 if quality == "fast" else 0.05)
    assert difference(picture, expected, blur=4) < most


def with_mesh_instead(stage):
    """The picture with three.js drawing model.glb in the scatter's place."""
    stage.run(
        """const model = await stage.loadModel('model.glb');
        model.traverse((part) => { part.castShadow = scatter.castShadow });
        scene.remove(scatter).add(model)"""
    )
    return seen(stage)


def forest(count, spacing=4.0):
    random = np.random.default_rng(0)
    positions = random.uniform(-0.5, 0.5, (count, 3)) * (1, 0, 1) * spacing * count**0.5
    return positions, random.uniform(0, 360, count), random.uniform(0.8, 1.3, count)


def cast(stage):
    """(64, 64) ids and distances."""
    found = np.reshape(stage.run(CAST), (64, 64, 2))
    return found[..., 0], found[..., 1]


def agreement(first, second):
    return (first & second).sum() / (first | second).sum()
