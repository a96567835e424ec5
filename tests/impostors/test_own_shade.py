"""An impostor's shade on itself, as measured from its atlas and as drawn far away."""

import numpy as np
import pytest
from pictures import brightness, draw, scene_of
from shapes import baked, globe, leaves, panel

import trompe as tp
from trompe.impostors.own_shade import unshaded_share

CROWN = leaves(300, 0.12, color="green")


def test_a_convex_model_does_not_shade_itself():
    assert unshaded_share(baked(globe())) > 0.99


def test_a_crown_has_the_shade_that_rays_find_in_its_mesh():
    impostor, scene, rng = baked(CROWN), scene_of(tp.Actor(CROWN)), np.random.default_rng(0)
    eyes, lights = impostor.grid.axes[rng.integers(impostor.views, size=(2, 4000)), 2]
    beside = rng.uniform(-1.2, 1.2, (4000, 3))
    hits = scene.raycast(beside + 5 * eyes, -eyes)
    seen = np.isfinite(hits.distances)
    normals = hits.normals[seen] * np.sign((hits.normals * eyes)[seen].sum(axis=1, keepdims=True))
    is_open = ~np.isfinite(scene.raycast(hits.points[seen] + 1e-3 * normals, lights[seen]).distances)
    weights = np.maximum((normals * lights[seen]).sum(axis=1), 0)
    assert unshaded_share(impostor) == pytest.approx(np.average(is_open, weights=weights), abs=0.08)


@pytest.mark.parametrize(("occluded", "has_shade"), [(True, True), (False, False)])
def test_a_far_crown_keeps_it_under_an_occluded_sky_alone(occluded, has_shade):
    # The far panel makes the scene large, and so the sky's cells coarse.
    things = [tp.Scatter(baked(CROWN), (0, 0, 0)), tp.Actor(panel(), (900, 0, 0))]
    camera = tp.Camera((0, 0, 150), (0, 0, 0), fov=2)
    near = tp.Camera((0, 0, 150), (0, 0, 0), fov=1)
    sky = tp.Sky(occluded=occluded)
    small = brightness(draw(things, camera, sun=None, sky=sky))
    large = brightness(draw(things, near, size=(160, 160), sun=None, sky=sky))
    assert small / large == pytest.approx(unshaded_share(baked(CROWN)) if has_shade else 1, abs=0.08)
