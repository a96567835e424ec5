"""Framing a whole scene."""

from itertools import product

import numpy as np
import pytest
from app.command_line import octahedron

import trompe as tp
from trompe.app.overview import overview

WHITE = np.full((4, 4, 4), 255, np.uint8)


def reach(camera, points, size):
    """The lowest and the highest of the points, across and up, where the picture runs from -1 to 1."""
    seen = (np.asarray(points) - camera.position) @ camera.axes.T
    assert ((camera.near < -seen[:, 2]) & (-seen[:, 2] < camera.far)).all()
    flat = seen[:, :2] / -seen[:, 2:] / np.tan(np.radians(camera.fov / 2)) / (size[0] / size[1], 1)
    return np.array([flat.min(axis=0), flat.max(axis=0)])


@pytest.fixture(scope="module")
def card():
    return tp.bake(octahedron(), views=13, resolution=(32, 32), samples=1)


@pytest.mark.parametrize("size", [(300, 100), (100, 300)])
def test_holds_all_that_is_visible_and_little_more(size, card):
    gem, scene = octahedron(), tp.Scene()
    scene.add(tp.Actor(gem, (500_030, 0, 0), scale=2))
    scene.add(tp.Scatter(card, [(499_970, 0, 0)], scale=5))
    scene.add(tp.Scatter(card, [(0, 0, 0)], visible=False))
    scene.add(tp.Actor(gem, (9000, 0, 0), parent=tp.Actor(None, visible=False)))
    scene.add(tp.Snow())
    points = [*product((499_965, 499_975), (-10, 10), (-5, 5)), (500_032, 0, 0), (500_030, 0, -2)]
    assert np.abs(reach(overview(scene, size), points, size)).max() == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("trees", [500, 70_000])
def test_wide_flat_stand_fills_the_picture(trees, card):
    positions = np.random.default_rng(1).uniform(-100, 100, (trees, 3)) * (1, 0, 1)
    scene = tp.Scene()
    scene.add(tp.Scatter(card, positions))
    low, high = reach(overview(scene, (160, 90)), positions, (160, 90))
    assert max(-low.min(), high.max()) < 0.9
    assert (high - low > 1.2).all()


def test_a_crowd_of_actors_fits():
    gem, scene = octahedron(), tp.Scene()
    positions = np.random.default_rng(2).uniform(-50, 50, (1200, 3))
    for position in positions:
        scene.add(tp.Actor(gem, position))
    assert 0.8 < np.abs(reach(overview(scene, (100, 100)), positions, (100, 100))).max() < 0.9


def test_billboards_take_room_by_their_size_and_a_projector_takes_none():
    scene = tp.Scene()
    scene.add(tp.Billboards(WHITE, [(100, 0, 0)], size=40))
    scene.add(tp.Billboards(WHITE, [(100, 0, 0)], size=4000, units="px"))
    scene.add(tp.Billboards(WHITE))
    scene.add(tp.Decals(WHITE, [(0, 9000, 0)], fov=20))
    assert (
        0.15 < np.abs(reach(overview(scene, (99, 99)), [(100, 20, 0), (100, -20, 0)], (99, 99))).max() < 0.9
    )


def test_labels_are_framed():
    scene, places = tp.Scene(), [(70, 0, 5), (90, 3, 5)]
    scene.add(tp.Labels(["a", "b"], places))
    assert 0.8 < np.abs(reach(overview(scene, (100, 100)), places, (100, 100))).max() <= 0.901


def test_an_empty_scene_and_a_single_point_have_an_overview():
    scene = tp.Scene()
    assert overview(scene, (100, 100)).target == pytest.approx((0, 0, 0), abs=0.5)
    scene.add(tp.Billboards(WHITE, [(7, 8, 9)], units="px"))
    assert overview(scene, (100, 100)).target == pytest.approx((7, 8, 9), abs=0.5)
