"""Impostors that trompe draws, against three.js's supersampled pictures of models made by code."""

import numpy as np
import pytest
from pictures import draw, linear, shrunk, towards
from shapes import baked, toy, tree

import trompe as tp
from trompe.impostors.checking import metrics
from web.tab import camera_options, seen

SIDE, SAMPLES = 64, 6
# Azimuth and elevation in degrees, none of them baked, and the direction of the sun.
VIEWS = [(11, 3, (4, 8, 6)), (148, 22, (-7, 3, -5)), (286, 41, (6, 5, -6)), (63, 67, (4, 8, 6))]

# Mips would thin the leaves, and there are samples enough to do without.
ADD_MODEL = """
const model = await stage.loadModel("model.glb");
model.traverse((part) => {
  if (part.material?.map) part.material.map.minFilter = THREE.LinearFilter;
});
scene.add(model);
"""


@pytest.mark.parametrize("make_model", [tree, toy])
def test_an_impostor_passes_for_three_js_own_picture(tab, make_model):
    model, pairs = make_model(), []
    stage = tab.stage(model=model, size=(SIDE * SAMPLES,) * 2)
    stage.run(ADD_MODEL)
    scatter = tp.Scatter(baked(model, views=181, samples=3), (0, 0, 0))
    centre, diagonal = model.bounds.mean(axis=0), np.linalg.norm(np.ptp(model.bounds, axis=0))
    for azimuth, elevation, sun in VIEWS:
        view = camera_options(centre + 4 * diagonal * towards(azimuth, elevation), centre, fov=14.25)
        stage.run("stage.aim(view); sun.position.set(...direction)", view=view, direction=sun)
        light = {"sun": tp.Sun(sun), "sky": tp.Sky(reflects=False)}
        ours = linear(draw(scatter, tp.Camera(**view), size=(SIDE, SIDE), **light))
        pairs.append(metrics.compare(shrunk(seen(stage), SAMPLES), ours))
    score = metrics.score(pairs)
    assert score.flip < 0.07
    assert (score.coverage, score.brightness) == pytest.approx((1, 1), abs=0.04)
    assert score.worst_view < 0.1
