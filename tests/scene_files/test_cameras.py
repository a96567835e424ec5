"""Cameras that are left out, partly given or moving."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from trompe.app.scene_files.cameras.spline import Spline

LONG_FIELD = "[terrain]\nheights = 300\nmap_bounds = [500000, 4100000, 509000, 4102000]\n[camera]\n"
CORNERS = np.array([(x, 300, z) for x in (500_000, 509_000) for z in (-4_100_000, -4_102_000)])


def reach(camera):
    """How far towards the picture's edge, which is 1, the field's corners come."""
    right, up, back = ((CORNERS - camera.position) @ camera.axes.T).T
    assert camera.near < -back.max() < -back.min() < camera.far
    return np.abs([right * 9 / 16, up] / (back * np.tan(np.radians(camera.fov) / 2))).max()


@pytest.mark.parametrize(
    "keys", ["", "fov = 10", "fov = 100", "target = [500000, 300, -4100000]", "orbit = 30"]
)
def test_a_camera_with_no_position_just_frames_everything(load, keys):
    file = load(LONG_FIELD + keys)
    assert 0.8 < max(reach(file.camera_at(time)) for time in np.linspace(0, 12, 50)) < 1


def test_a_camera_with_only_a_position_looks_at_the_scene_however_far(load):
    camera = load(LONG_FIELD + "position = [504000, 9000, -4080000]").camera
    assert camera.position.tolist() == [504000, 9000, -4080000]
    assert reach(camera) < 0.5


def test_an_orbit_turns_anticlockwise_and_lasts_one_turn(load):
    file = load("[camera]\nposition = [5, 2, 10]\ntarget = [5, 0, 0]\norbit = 45")
    assert file.duration == 8
    assert_allclose(file.camera_at(2).position, (15, 2, 0), atol=1e-9)


def test_a_path_passes_through_its_keyframes_and_each_setting_has_its_own(load):
    file = load(
        """[camera]
        target = [0, 0, 0]
        path = [
            { time = 0, position = [0, 1, 9], fov = 20 },
            { time = 1, position = [9, 1, 0] },
            { time = 4, position = [0, 5, -9], fov = 60 },
        ]"""
    )
    cameras = [file.camera_at(time) for time in (-1, 1, 4, 9)]
    assert_allclose([camera.position for camera in cameras], [(0, 1, 9), (9, 1, 0), (0, 5, -9), (0, 5, -9)])
    assert_allclose([camera.fov for camera in cameras], [20, 30, 60, 60])
    assert file.duration == 4


def velocity(track, time, step):
    return (track.at(time + step) - track.at(time)) / step


def test_a_track_has_no_jolt_at_a_keyframe_nor_where_a_loop_closes():
    values = np.random.default_rng(0).normal(size=(5, 3))
    values[-1] = values[0]
    track = Spline(np.array([0, 1, 1.5, 4, 6]), values)
    for arriving, leaving in ((1, 1), (1.5, 1.5), (4, 4), (6, 0)):
        assert_allclose(velocity(track, arriving, -1e-7), velocity(track, leaving, 1e-7), atol=1e-4)


def test_a_track_rests_between_equal_keyframes_and_never_overshoots_them():
    track = Spline(np.array([0.0, 1, 3, 9]), np.array([[0.0], [50], [50], [51]]))
    values = np.array([track.at(time)[0] for time in np.arange(0, 9, 0.125)])
    assert (np.diff(values) >= 0).all()
    assert (values[8:25] == 50).all()


def test_a_track_that_is_not_smooth_runs_straight():
    assert Spline(np.array([0.0, 1, 2]), np.array([[0.0], [8], [0]]), smooth=False).at(0.25) == 2
