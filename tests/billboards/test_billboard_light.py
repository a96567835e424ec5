"""Billboards in light, shadow and fog."""

import numpy as np
import pytest
from pictures import both_qualities, changed_pixels, draw, front, linear, middle, towards
from shapes import ball, box, disc, floor, panel

import trompe as tp

WHITE = np.full((4, 4, 3), 255, np.uint8)
CLAY = "#c08050"


def sun_from(direction, shadows=True):
    return tp.Sun(direction, shadows=shadows, shadow_distance=40)


@pytest.mark.parametrize("alpha", ["cutout", "blend"])
def test_light_and_fog_are_those_of_a_mesh(alpha):
    fog = tp.Fog("#4060ff", near=5, far=20)
    item = tp.Billboards(WHITE, [(0, 0, 0)], color=CLAY, lit=True, alpha=alpha)
    mesh = middle(draw(tp.Actor(panel(color=CLAY)), front(), "fast", fog=fog))
    np.testing.assert_allclose(middle(draw(item, front(), "fast", fog=fog)), mesh, atol=1)
    item.lit = item.fog = False
    assert tuple(middle(draw(item, front(), "fast", fog=fog))) == (0xC0, 0x80, 0x50, 255)


@both_qualities
@pytest.mark.parametrize(
    ("options", "is_snowy"),
    [
        ({}, True),
        ({"normals": "up"}, True),
        ({"alpha": "blend", "facing": "upright"}, True),
        ({"alpha": "blend"}, False),
        ({"lit": False}, False),
    ],
    ids=["cut-out", "facing up", "blended grass", "smoke", "marker"],
)
def test_snow_lies_on_plants_in_the_open_but_not_under_a_roof(quality, options, is_snowy):
    look = {"color": "#206010", "lit": True, "pivot": (0.5, 0)} | options
    tufts = tp.Billboards(WHITE, [(-2, 0, 0), (2, 0, 0)], size=1.5, **look)
    things = [tufts, tp.Actor(box((1.9, 0.1, 2)), (2, 2.5, 0)), tp.Decals(WHITE, [(0, 2.5, 0)], size=9)]
    bare, snowy = (
        linear(draw(things + weather, front(8), quality))[22:30, :, 2]
        for weather in ([], [tp.Snow(0, cover=1)])
    )
    gain = (snowy - bare).mean(axis=0)
    assert (gain[12:20].mean() > 0.1) == is_snowy
    assert abs(gain[44:52].mean()) < 0.02


def test_fog_dims_added_light_without_colouring_it():
    glow = tp.Billboards(WHITE, [(0, 0, 0)], color="red", alpha="add")
    frame = draw(glow, front(), "fast", fog=tp.Fog("#00ff00", near=5, far=15), background="black")
    np.testing.assert_allclose(linear(frame)[32, 32], (0.5, 0, 0, 1), atol=0.01)


def test_round_normals_shade_as_a_ball_and_upward_ones_as_the_ground():
    item = tp.Billboards(disc(128), [(0, 0, 0)], size=2, color=CLAY, lit=True, normals="round")
    inside = np.hypot(*np.indices((64, 64)) - 31.5) < 29
    errors = linear(draw(item, front(), "fast")) - linear(draw(tp.Actor(ball(color=CLAY)), front(), "fast"))
    assert np.abs(errors[inside]).max() < 0.02
    item.normals, camera = "up", tp.Camera((0, 3, 3), (0, 0, 0))
    ground = middle(draw(tp.Actor(floor(color=CLAY)), camera, "fast"))
    np.testing.assert_allclose(middle(draw(item, camera, "fast")), ground, atol=1)


@both_qualities
@pytest.mark.parametrize("facing", ["view", "upright", "eye"])
def test_a_lit_one_that_casts_a_shadow_does_not_shadow_itself(quality, facing):
    options = {"size": 2, "pivot": (0.3, 0), "lit": True, "normals": "up", "casts_shadow": True}
    item, camera = (
        tp.Billboards(WHITE, [(0, 0, 0)], facing=facing, **options),
        tp.Camera((0, 2, 4), (0, 1, 0)),
    )
    for direction in (towards(0, 20), towards(80, 30), towards(-130, 70)):
        shadowed, plain = (draw(item, camera, quality, sun=sun_from(direction, it)) for it in (True, False))
        assert changed_pixels(shadowed, plain, by=2) == 0


@pytest.mark.parametrize(("alpha", "opacity"), [("cutout", 1), ("blend", 0.5)])
def test_a_shadow_has_the_pictures_shape_and_opacity_wherever_the_camera_is(alpha, opacity):
    item = tp.Billboards(disc(128), [(0, 30, 0)], size=2, alpha=alpha, opacity=opacity, casts_shadow=True)
    ground, light = tp.Actor(floor()), {"sun": sun_from((0, 1, 0.01)), "sky": None}
    for eye in ((0, 5, 0.1), (3, 4, 0)):
        camera = tp.Camera.orthographic(eye, (0, 0, 0), height=4)
        shaded, plain = (linear(draw(it, camera, "fast", **light))[..., 0] for it in ([ground, item], ground))
        area = (1 - shaded / plain).sum() / 16**2 / (eye[1] / np.linalg.norm(eye))
        assert area == pytest.approx(np.pi * opacity, rel=0.06)
    item.casts_shadow = False
    np.testing.assert_array_equal(linear(draw([ground, item], camera, "fast", **light))[..., 0], plain)


def test_shadows_fall_on_lit_ones_unless_refused():
    item = tp.Billboards(WHITE, [(0, 0, 0)], lit=True, casts_shadow=True)
    things, light = [item, tp.Actor(box(1.5), (0, 4, 4))], {"sun": sun_from((0, 1, 1)), "sky": None}
    assert middle(draw(things, front(), "fast", **light))[0] == 0
    item.receives_shadow = False
    assert middle(draw(things, front(), "fast", **light))[0] > 150
