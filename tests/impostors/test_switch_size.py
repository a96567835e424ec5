"""At its switch size an impostor must be neither blurred nor torn, however it was baked."""

from dataclasses import replace

import numpy as np
import pytest
from pictures import draw, linear, towards, truth
from shapes import baked, box, toy, tree

import trompe as tp


def edge_shift(model, impostor, size, azimuth, elevation):
    """How many pixels its outline lies from the mesh's, on average, when its sphere is `size` across."""
    side, eye = round(size) + 4, impostor.centre + 9 * impostor.radius * towards(azimuth, elevation)
    camera = tp.Camera.orthographic(eye, impostor.centre, height=2 * impostor.radius * side / size, far=100)
    mesh = truth(tp.Actor(model), camera, (side, side), times=2)[..., 3]
    card = linear(draw(tp.Scatter(impostor, (0, 0, 0)), camera, size=(side, side)))[..., 3]
    return np.abs(card - mesh).sum() / np.hypot(*np.gradient(mesh)).sum()


@pytest.mark.parametrize("make_model", [tree, toy])
@pytest.mark.parametrize(
    "options",
    [
        {"resolution": 24},
        {"resolution": (16, 128)},
        {"views": 13},
        {"views": 38, "layout": "sphere"},
        {"views": 8, "layout": "ring", "bake_lighting": True},
        {"views": 24, "layout": "ring"},
    ],
    ids=["few texels", "oblong texels", "few views", "sphere", "lit ring", "ring"],
)
def test_the_switch_comes_neither_late_nor_needlessly_early(make_model, options):
    model = make_model()
    impostor = baked(model, **options)
    elevations = (-4, 3, 6, 9) if impostor.layout == "ring" else (5, 20, 35, 60)
    at_switch, far_past = (
        np.mean([edge_shift(model, impostor, size, 23 + 101 * i, up) for i, up in enumerate(elevations)])
        for size in (impostor.switch_size, 4 * impostor.switch_size)
    )
    assert at_switch < 0.6
    assert far_past > 0.4


def test_a_search_records_what_a_plain_bake_of_the_same_texels_does():
    found = tp.bake(toy(), budget="100kB", samples=1)
    plain = tp.bake(toy(), views=found.views, resolution=found.resolution, samples=1)
    assert found.switch_size == plain.switch_size


def test_a_slender_ring_serves_for_longer_than_a_squat_one():
    slender, squat = (baked(box((half, 1, half)), layout="ring", views=8) for half in (0.1, 1))
    assert slender.switch_size > 3 * squat.switch_size


def test_a_file_that_switches_late_is_mended_unless_that_was_chosen(tmp_path):
    impostor, path = baked(toy(), resolution=24), tmp_path / "toy.glb"
    replace(impostor, switch_size=285).save(path)
    assert tp.load_impostor(path).switch_size == 285
    key = b',"keepSwitchSize":true'
    path.write_bytes(path.read_bytes().replace(key, b" " * len(key)))
    assert tp.load_impostor(path).switch_size == impostor.switch_size
