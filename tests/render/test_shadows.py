"""Sun shadows, against where a ray says that they fall."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pictures import both_qualities, centroid, changed_pixels, draw, linear, towards
from shapes import ball, bars, box, floor

import trompe as tp

SUN = tp.Sun((1, 1, 0), "white", 3, shadows=True, shadow_distance=60)
GROUND = tp.Actor(floor(500))
# Eight pixels a metre.
ABOVE = tp.Camera.orthographic((0, 8, 0), height=8)


def shade(casters, camera=ABOVE, quality="high", sun=SUN):
    """How much of the sun each pixel of the ground has lost."""
    lit = draw(GROUND, camera, quality, sun=tp.Sun(sun.direction, sun.color, sun.intensity), sky=None)
    frame = draw([GROUND, *casters], camera, quality, sun=sun, sky=None)
    return np.where(
        frame.ids[..., 0] == 0, 1 - linear(frame)[..., 1] / np.maximum(linear(lit)[..., 1], 1e-6), 0
    )


@both_qualities
@pytest.mark.parametrize("height", [4, 100])
def test_a_caster_out_of_view_shades_the_ground_down_the_suns_rays(height, quality):
    lost = shade([tp.Actor(floor(1, double_sided=True), (height + 1.5, height, -1))], quality=quality)
    assert_allclose(centroid(lost), (44, 24), atol=0.5)
    assert lost.sum() == pytest.approx(16**2, rel=0.05)


@both_qualities
def test_a_cut_out_casts_its_own_shape(quality):
    lost = shade([tp.Actor(floor(2, texture=bars(64, 32, 16)), (7, 7, 0))], quality=quality)
    assert_allclose(lost[32, [20, 28, 36, 44]], (1, 0, 1, 0), atol=0.05)


def test_glass_casts_a_partial_shadow():
    lost = shade([tp.Actor(floor(2, opacity=0.4), (7, 7, 0))])
    assert lost[20:44, 20:44].mean() == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("option", [{"casts_shadow": False}, {"visible": False}, {"layers": 0}])
def test_an_actor_can_cast_no_shadow(option):
    assert shade([tp.Actor(box(), (7, 7, 0), **option)]).max() < 0.02


@both_qualities
@pytest.mark.parametrize("elevation", [5, 30, 90])
def test_the_ground_does_not_shade_itself(elevation, quality):
    camera = tp.Camera((0, 2, 0), (0, 0, -6))
    lit, shadowed = (
        draw(GROUND, camera, quality, sun=tp.Sun(towards(70, elevation), shadows=on)) for on in (False, True)
    )
    assert changed_pixels(lit, shadowed, by=1) == 0


@both_qualities
def test_a_ball_does_not_shade_its_own_sunny_side(quality):
    actor, camera = tp.Actor(ball(rings=32)), tp.Camera((0, 0, 3))
    lit, shadowed = (
        draw(actor, camera, quality, sun=tp.Sun((1, 1, 0.3), shadows=on)) for on in (False, True)
    )
    assert changed_pixels(lit, shadowed, by=12) < 10


@pytest.mark.parametrize("height", [1.4, 4.8, 16, 35])
def test_a_shadow_is_whole_in_every_cascade_and_between_them(height):
    camera = tp.Camera.orthographic((0, height, 0), height=8)
    assert shade([tp.Actor(floor(1), (9, 9, 0))], camera).sum() == pytest.approx(16**2, rel=0.06)


def test_shadows_end_at_the_shadow_distance():
    assert shade([tp.Actor(floor(1), (9, 9, 0))], tp.Camera.orthographic((0, 70, 0), height=8)).max() < 0.02


@both_qualities
def test_a_shadow_stays_still_as_the_camera_slides(quality):
    caster = [tp.Actor(box(), (9, 9, 0), rotation=(10, 30, 0))]
    # So high that a texel of the shadow map is about a pixel, and its crawling would show.
    first, second = (
        shade(caster, tp.Camera.orthographic((x, 25, 0), (x, 0, 0), height=4), quality) for x in (0, 3 / 16)
    )
    assert first.sum() > 200
    assert_allclose(first[:, 3:], second[:, :-3], atol=0.03)
