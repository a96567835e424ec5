"""Orbiting and flying, without a window."""

import math

import numpy as np
import pytest

import trompe as tp
from trompe.app.viewer.controls import MAX_ELEVATION, Controls, focus, orbit, orbit_path, pan, rise_to, zoom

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
    orbit(camera, 90)
    assert camera.position - target == pytest.approx((10, 3, 0), abs=1e-8)


def test_turns_about_the_cameras_own_up():
    camera = tp.Camera((0, -10, 3), up=(0, 0, 2))
    orbit(camera, 90)
    assert camera.position == pytest.approx((10, 0, 3))


@pytest.mark.parametrize("sign", [1, -1])
def test_stops_short_of_the_poles(sign):
    camera = tp.Camera((0, 0, 10))
    orbit(camera, 0, sign * 500)
    angle = math.radians(MAX_ELEVATION)
    assert camera.position == pytest.approx((0, sign * 10 * math.sin(angle), 10 * math.cos(angle)))


def test_camera_that_looks_straight_down_turns_and_tilts():
    camera = tp.Camera((0, 10, 0))
    orbit(camera, 90)
    assert camera.axes[0] == pytest.approx((0, 0, -1), abs=1e-6)
    orbit(camera, 0, -45)
    assert camera.position == pytest.approx((50**0.5, 50**0.5, 0), abs=1e-3)


@pytest.mark.parametrize("kind", CAMERAS)
@pytest.mark.parametrize(("button", "modifiers"), [(2, ()), (3, ()), (1, ("Shift",))])
def test_pan_keeps_the_target_under_the_pointer(kind, button, modifiers):
    controls = Controls(CAMERAS[kind]())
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
    controls = Controls(tp.Camera((0, 0, 10)))
    drag(controls, 20, 20)
    right, up = on_screen(controls.camera, (0, 0, 1))
    assert up < 0 < right


def test_spins_through_hovering_until_touched():
    home = tp.Camera((0, 0, 10))
    controls = Controls(home, orbit_path(home, 45))
    assert not controls.handle({"event_type": "pointer_move", "x": 1, "y": 2, "buttons": ()}, 200)
    controls.advance(0.1, time=2)
    drag(controls, 0, 0)
    controls.advance(0.1, time=3)
    assert controls.camera.position == pytest.approx((10, 0, 0))
    controls.go_home()
    controls.advance(0.1, time=4)
    assert controls.camera.position == pytest.approx((0, 0, -10))


def key(controls, name, action="down", modifiers=()):
    return controls.handle({"event_type": f"key_{action}", "key": name, "modifiers": modifiers}, 200)


@pytest.mark.parametrize(
    ("keys", "step"),
    [
        (["w"], (0, -3, -4)),
        (["ArrowDown"], (0, 3, 4)),
        (["a", "e"], (-5, 5, 0)),
        (["Shift", "D"], (20, 0, 0)),
        (["w", "ArrowUp"], (0, -3, -4)),
        (["w", "s", "x"], (0, 0, 0)),
    ],
)
def test_held_keys_fly_half_way_to_the_target_in_a_second(keys, step):
    controls = Controls(tp.Camera((0, 6, 8)))
    for name in keys:
        key(controls, name)
    controls.advance(0.25, 0)
    controls.advance(0.75, 0)
    assert controls.camera.target == pytest.approx(step)
    assert controls.camera.position - step == pytest.approx((0, 6, 8))


def test_tap_between_two_frames_counts_once():
    controls = Controls(tp.Camera((0, 0, 10)))
    key(controls, "w")
    key(controls, "W", "up")
    controls.advance(1, 0)
    controls.advance(1, 0)
    assert controls.camera.position == pytest.approx((0, 0, 5))
    assert not controls.is_steered


def test_another_programs_shortcut_does_not_fly():
    assert not key(Controls(tp.Camera()), "s", modifiers=("Control",))


def test_in_flight_a_drag_turns_the_head_and_the_wheel_sets_the_speed():
    controls = Controls(tp.Camera((0, 0, 10)))
    controls.is_flying = True
    drag(controls, 200, -100)
    controls.handle({"event_type": "wheel", "dy": -300}, 200)
    assert controls.camera.position == pytest.approx((0, 0, 10))
    assert controls.camera.target == pytest.approx((50**0.5, 50**0.5, 10))
    assert controls.speed == pytest.approx(10, rel=0.02)


def test_flight_skims_the_ground_without_turning():
    controls = Controls(tp.Camera((0, 0, 10)))
    controls.is_flying = True
    controls.stay_above(tp.Terrain([[5, 5], [5, 5]], 100))
    assert [*controls.camera.position, *controls.camera.target] == pytest.approx([0, 6, 10, 0, 6, 0])


@pytest.mark.parametrize("kind", CAMERAS)
def test_focus_centres_a_point_without_turning(kind):
    camera, point = CAMERAS[kind](), np.array([2.0, 1.0, 3.0])
    axes = camera.axes
    focus(camera, point)
    assert on_screen(camera, point) == pytest.approx((0, 0))
    assert camera.axes == pytest.approx(axes)
