"""Orbit controls and framing, without a window."""

import math
from itertools import product

import numpy as np
import pytest
from app.command_line import octahedron

import trompe as tp
from trompe.app.overview import overview
from trompe.app.viewer.controls import OrbitControls
from trompe.app.viewer.moves import MAX_ELEVATION, pan, rise_to, turn, zoom

CAMERAS = {
    "perspective": lambda: tp.Camera((3, 4, 12), (1, 0, -1)),
    "orthographic": lambda: tp.Camera.orthographic((3, 4, 12), (1, 0, -1), height=7),
}


def on_screen(camera, point):
    """Right and up from the picture's middle, in shares of its height."""
    x, y, z = camera.axes @ (np.asarray(point) - camera.position)
    return np.array([x, y]) / (camera.height or -2 * z * math.tan(math.radians(camera.fov / 2)))


def drag(controls, x, y, button=1, modifiers=()):
    steps = [("pointer_down", 0, (button,)), ("pointer_move", 1, (button,)), ("pointer_up", 1, ())]
    for kind, share, buttons in steps:
        event = {"x": 50 + share * x, "y": 50 + share * y, "buttons": buttons, "modifiers": modifiers}
        controls.handle({"event_type": kind, **event}, window_height=200)


def test_quarter_turn_at_map_coordinates():
    target = np.array([500_000, 20, -4_100_000])
    camera = tp.Camera(target + np.array([0, 3, 10]), target)
    turn(camera, 90)
    assert camera.position - target == pytest.approx((10, 3, 0), abs=1e-8)


def test_turns_about_the_cameras_own_up():
    camera = tp.Camera((0, -10, 3), up=(0, 0, 2))
    turn(camera, 90)
    assert camera.position == pytest.approx((10, 0, 3))


@pytest.mark.parametrize("sign", [1, -1])
def test_stops_short_of_the_poles(sign):
    camera = tp.Camera((0, 0, 10))
    turn(camera, 0, sign * 500)
    angle = math.radians(MAX_ELEVATION)
    assert camera.position == pytest.approx((0, sign * 10 * math.sin(angle), 10 * math.cos(angle)))


def test_camera_that_looks_straight_down_turns_and_tilts():
    camera = tp.Camera((0, 10, 0))
    turn(camera, 90)
    assert camera.axes[0] == pytest.approx((0, 0, -1), abs=1e-6)
    turn(camera, 0, -45)
    assert camera.position == pytest.approx((50**0.5, 50**0.5, 0), abs=1e-3)


@pytest.mark.parametrize("kind", CAMERAS)
@pytest.mark.parametrize(("button", "modifiers"), [(2, ()), (3, ()), (1, ("Shift",))])
def test_pan_keeps_the_target_under_the_pointer(kind, button, modifiers):
    controls = OrbitControls(CAMERAS[kind]())
    gripped = controls.camera.target
    drag(controls, 40, 20, button, modifiers)
    assert on_screen(controls.camera, gripped) == pytest.approx((0.2, -0.1))


@pytest.mark.parametrize("kind", CAMERAS)
def test_zoom_magnifies_what_is_at_the_target(kind):
    camera = CAMERAS[kind]()
    point = camera.target
    pan(camera, -0.1, 0)
    zoom(camera, 3)
    assert on_screen(camera, point) == pytest.approx((0.3, 0))


@pytest.mark.parametrize("magnification", [10, 0.1])
def test_endless_zoom_keeps_the_target_between_the_planes(magnification):
    camera = tp.Camera((500_000, 0, 4_100_010), (500_000, 0, 4_100_000))
    for _ in range(400):
        zoom(camera, magnification)
    assert camera.near < np.linalg.norm(camera.position - camera.target) < camera.far


@pytest.mark.parametrize(("height", "position"), [(-9, (0, -4, 3)), (3, (0, 3, 4)), (20, (0, 20, 3))])
def test_rising_keeps_the_distance_where_it_can(height, position):
    camera = tp.Camera((0, -4, 3))
    rise_to(camera, height)
    assert camera.position == pytest.approx(position)


def test_near_side_follows_a_drag():
    controls = OrbitControls(tp.Camera((0, 0, 10)))
    drag(controls, 20, 20)
    right, up = on_screen(controls.camera, (0, 0, 1))
    assert up < 0 < right


def test_spins_through_hovering_until_touched():
    controls = OrbitControls(tp.Camera((0, 0, 10)), spin=45)
    assert not controls.handle({"event_type": "pointer_move", "x": 1, "y": 2, "buttons": ()}, 200)
    controls.advance(2)
    drag(controls, 0, 0)
    controls.advance(1)
    assert controls.camera.position == pytest.approx((10, 0, 0))


@pytest.mark.parametrize("size", [(300, 100), (100, 300)])
def test_overview_holds_all_that_is_visible_and_little_more(size):
    gem, scene = octahedron(), tp.Scene()
    scene.add(tp.Actor(gem, (30, 0, 0), scale=2))
    scene.add(tp.Scatter(tp.bake(gem, views=13, resolution=(32, 32), samples=1), [(-30, 0, 0)], scale=5))
    scene.add(tp.Actor(gem, (9000, 0, 0), parent=tp.Actor(None, visible=False)))
    camera = overview(scene, size)
    corners = [on_screen(camera, corner) for corner in product((-35, 32), (-10, 10), (-5, 5))]
    assert 0.25 < np.abs(corners).max() * size[1] / min(size) < 0.5


def test_empty_scene_has_an_overview():
    assert overview(tp.Scene(), (100, 100)).target == pytest.approx((0, 0, 0))
