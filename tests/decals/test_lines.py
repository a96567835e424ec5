"""Lines, against the distance from each pixel to their points."""

import numpy as np
import pytest
from pictures import both_qualities, changed_pixels, draw, linear
from shapes import baked, box, floor

import trompe as tp

ZIGZAG = np.array([(-14, 12), (9, 10), (-8, 6), (-7.9, 6), (-7.9, 6), (3, -13), (4, 14)])
BLACK = {"color": "black", "unlit": True}
# Hills from 300 m to 320 m, 32 m across.
HILLS = tp.Terrain(300 + np.random.default_rng(0).random((3, 3)) * 20, 32, **BLACK)


def from_above(x=0, z=0, height=32):
    return tp.Camera.orthographic((x, 500, z), (x, 0, z), height=height, up=(0, 0, -1), far=1000)


def paint(drawables, camera=None, quality="high"):
    return linear(draw(drawables, camera or from_above(), quality))[..., 1]


def distances(points, line):
    starts, legs = line[:-1], np.diff(line, axis=0)
    offsets = points[..., None, :] - starts
    shares = np.clip((offsets * legs).sum(-1) / np.maximum((legs * legs).sum(-1), 1e-30), 0, 1)
    return np.linalg.norm(offsets - shares[..., None] * legs, axis=-1).min(axis=-1)


def covered(line, width):
    """The share of each of 64x64 pixels, from 8x8 samples."""
    side = (np.arange(512) + 0.5) / 16 - 16
    inside = distances(np.stack(np.meshgrid(side, side), axis=-1), line) < width / 2
    return inside.reshape(64, 8, 64, 8).mean(axis=(1, 3))


@both_qualities
@pytest.mark.parametrize("opacity", [1, 0.4])
def test_joins_and_crossings_have_no_gap_and_no_second_coat(quality, opacity):
    road = tp.Decals.along(ZIGZAG, width=3, color="white", opacity=opacity)
    shown, expected = paint([tp.Actor(HILLS.model), road], quality=quality), covered(ZIGZAG, 3) * opacity
    assert np.abs(shown - expected).mean() < 0.004
    assert shown.max() < opacity + 0.01
    assert np.abs(shown - expected).max() < 0.35 * opacity


def test_a_line_thinner_than_a_pixel_is_faint_but_unbroken():
    line = tp.Decals.along([(-20, -3), (20, 4)], width=0.3, color="white")
    columns = paint([tp.Actor(HILLS.model), line], quality="fast").sum(axis=0)
    np.testing.assert_allclose(columns, 0.6, atol=0.04)


def test_it_lies_right_at_map_coordinates_among_decals_of_other_sizes():
    corner = np.array([500_000, -4_100_000])
    land = tp.Terrain([[900, 910], [905, 900]], 32, centre=corner, **BLACK)
    spots = [tp.Decals(np.zeros((2, 2, 3)), [(500_000, 904, -4_100_000)], size=8**n / 64) for n in range(4)]
    wide = tp.Decals.along(ZIGZAG + corner, width=200, color="black")
    road = tp.Decals.along(ZIGZAG + corner, width=2, color="white")
    camera = tp.Camera.orthographic(
        (500_000, 999, -4_100_000), (500_000, 0, -4_100_000), height=32, up=(0, 0, -1)
    )
    shown = paint([tp.Actor(land.model), *spots, wide, road], camera)
    assert np.abs(shown - covered(ZIGZAG, 2)).mean() < 0.004


def test_each_line_has_its_own_width_and_colour_and_later_ones_lie_on_top():
    lines = [[(-20, 0), (20, 0)], [(0, 77, -20), (0, -5, 0), (0, 0, 20)]]
    roads = tp.Decals.along(lines, width=[4, 2], color=["red", "lime"])
    red, green = linear(draw([tp.Actor(HILLS.model), roads], from_above()))[..., :2].sum(axis=(0, 1))
    assert (red, green) == pytest.approx((8 * 60, 4 * 64), abs=4)


def test_depth_keeps_a_road_off_the_bridge_above_it():
    things = [tp.Actor(floor(16, **BLACK)), tp.Actor(box((2, 0.1, 16), (0, 6, 0), **BLACK))]
    points = [(-20, 0, 0), (20, 0, 0)]
    under, over = (tp.Decals.along(points, width=2, color="white", depth=depth) for depth in (2, None))
    assert paint([*things, under]).sum() == pytest.approx(4 * 56, abs=2)
    assert paint([*things, over]).sum() == pytest.approx(4 * 64, abs=2)


def test_trees_are_painted_only_if_asked():
    trees = tp.Scatter(baked(box((4, 4, 4), color="navy")), [(0, 0, 0)])
    bare = draw([trees], from_above())
    for asked in (False, True):
        line = tp.Decals.along([(-9, 0), (9, 0)], width=2, paints_scatters=asked)
        assert (changed_pixels(draw([trees, line], from_above()), bare, by=9) > 40) == asked


def test_clipped_triangles_have_round_ends():
    line = np.array([(-5, 2), (4, -3)])
    mesh = tp.clip_decals(tp.Decals.along(line, width=3), HILLS.model, lift=0)
    corners = mesh.positions[mesh.indices][..., ::2]
    area = np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 2
    assert area == pytest.approx(3 * np.hypot(9, 5) + np.pi * 1.5**2, rel=0.005)
    assert distances(corners, line).max() < 1.5 * 1.02
    np.testing.assert_allclose(mesh.positions[:, 1], HILLS.height_at(*mesh.positions.T[::2]), atol=1e-3)


def test_no_lines_are_an_empty_collection():
    assert len(tp.Decals.along([])) == 0


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([(0, 0)], {}, "two or more points"),
        ([1, 2, 3], {}, "two or more points"),
        (None, {}, "points"),
        ([(0, 0), (1, np.nan)], {}, "points must"),
        (ZIGZAG, {"width": 0}, "width must"),
        (ZIGZAG, {"width": [1, 2]}, "width"),
        (ZIGZAG, {"depth": 3}, r"\(x, y, z\)"),
        (ZIGZAG, {"fov": 30}, "a line has no fov"),
        ([(0, 0), (1e6, 0)], {"width": 0.001}, "past the limit"),
    ],
)
def test_refusals(points, options, message):
    with pytest.raises(tp.TrompeError, match=message):
        tp.Decals.along(points, **options)
