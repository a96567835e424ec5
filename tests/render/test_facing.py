"""Actors that turn to the camera."""

import numpy as np
import pytest
from pictures import centroid, coverage, draw, linear, scene_of, towards
from shapes import panel

import trompe as tp
from trompe.scene.view import View

PLATE = panel(0.5, unlit=True)


def axes_of(actor, camera):
    """Its X, Y and Z as rows."""
    return tp.Actor.world_matrices([actor], View.of_camera(camera, (8, 8)))[0, :3, :3].T


@pytest.mark.parametrize("facing", ["eye", "view"])
def test_it_shows_its_whole_front_from_anywhere_as_the_camera_moves(facing):
    scene, renderer = scene_of(tp.Actor(PLATE, facing=facing, rotation=70)), tp.Renderer((64, 64), "fast")
    for azimuth, elevation in [(0, 0), (170, 40), (-60, -70), (0, 90)]:
        frame = renderer.render(scene, tp.Camera.orthographic(towards(azimuth, elevation) * 9, height=2))
        assert coverage(frame) == 32 * 32


def test_upright_turns_only_about_its_own_up():
    actor = tp.Actor(PLATE, facing="upright", rotation=(0, 0, -90), scale=(2, 3, 4))
    np.testing.assert_allclose(
        axes_of(actor, tp.Camera((5, 9, 0))), [(0, 0, 2), (3, 0, 0), (0, 4, 0)], atol=1e-12
    )


def test_facing_the_eye_does_not_swing_when_the_camera_only_turns():
    cameras = [
        tp.Camera((0, 1, 3), target, up=up) for target, up in [((0, 0, 0), (0, 1, 0)), ((2, 1, 0), (1, 1, 0))]
    ]
    for facing, swings in [("eye", False), ("view", True)]:
        first, second = (axes_of(tp.Actor(PLATE, facing=facing), camera) for camera in cameras)
        assert np.allclose(first, second) != swings


@pytest.mark.parametrize("facing", ["eye", "view", "upright"])
@pytest.mark.parametrize("camera", [tp.Camera((0, 5, 0)), tp.Camera((0, 0, 0), (1, 0, 0))])
def test_from_straight_above_or_from_its_own_place_it_keeps_its_shape(facing, camera):
    axes = axes_of(tp.Actor(PLATE, facing=facing), camera)
    np.testing.assert_allclose(axes @ axes.T, np.eye(3), atol=1e-12)
    assert np.linalg.det(axes) > 0


def test_it_follows_its_parent_and_its_children_turn_with_it():
    walker = tp.Actor(None, (0, 0, 0.5), rotation=123)
    bar = tp.Actor(None, (0, 1, 0), parent=walker, facing="view")
    fill = tp.Actor(PLATE, (1, 0, 0), parent=bar)
    frame = draw([fill], tp.Camera.orthographic((9, 0, 0), height=4), "fast")
    np.testing.assert_allclose(centroid(linear(frame)[..., 3]), (32 - 8 + 16, 16))


def test_an_unknown_facing_is_named():
    with pytest.raises(tp.TrompeError, match="facing must be one of eye, view, upright"):
        tp.Actor(PLATE, facing="camera")
