"""Rotations and matrices, against Rodrigues' formula."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from trompe.geometry import transforms

X, Y, Z = np.eye(3)


def about(axis, degrees):
    cross, angle = np.cross(np.eye(3), axis), np.radians(degrees)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def test_a_quarter_yaw_takes_z_to_x():
    assert_allclose(transforms.rotation_matrix(transforms.quaternion_from_yaw(90)) @ Z, X, atol=1e-12)


def test_euler_angles_roll_then_pitch_then_yaw():
    angles = np.random.default_rng(0).uniform(-400, 400, (20, 3))
    expected = [about(Y, y) @ about(X, x) @ about(Z, z) for x, y, z in angles]
    assert_allclose(
        transforms.rotation_matrix(transforms.quaternion_from_euler(angles)), expected, atol=1e-12
    )


def test_a_quaternion_of_any_length_turns_about_its_axis():
    axis = np.array([2, -3, 6]) / 7
    quaternion = np.array([*axis * np.sin(np.radians(35)), np.cos(np.radians(35))])
    assert_allclose(transforms.rotation_matrix(-5 * quaternion), about(axis, 70), atol=1e-12)
    assert_allclose(transforms.rotate(np.tile(quaternion, (3, 1)), np.eye(3)), about(axis, 70).T, atol=1e-12)


def test_compose_scales_then_turns_then_moves():
    matrices = transforms.compose([(1, 2, 3), (0, 0, 0)], transforms.quaternion_from_yaw(90), (2, 3, 4))
    assert_allclose(transforms.transform_points(matrices, np.ones((1, 3))), [[(5, 5, 1)], [(4, 3, -2)]])


def test_normals_go_by_the_inverse_transpose_even_when_mirrored():
    matrices = np.random.default_rng(0).normal(size=(20, 4, 4))
    linear = matrices[:, :3, :3]
    expected = np.linalg.inv(linear).swapaxes(1, 2) * np.abs(np.linalg.det(linear))[:, None, None]
    assert 0 < transforms.mirrors(matrices).sum() < 20
    assert_allclose(transforms.normal_matrix(matrices), expected, atol=1e-9)


def test_flattening_leaves_the_normal_of_the_plane():
    assert_allclose(transforms.normal_matrix(np.diag([1.0, 0, 1, 1])) @ (0.6, 0.8, 0), (0, 0.8, 0))


def test_a_zero_vector_stays_zero():
    assert_allclose(transforms.normalize([(0, 0, 0), (3, 0, 4)]), [(0, 0, 0), (0.6, 0, 0.8)])


@pytest.mark.parametrize("up", [Y, Z, (1, 2, 3), (0, 0, 0)], ids=str)
@pytest.mark.parametrize("back", [(1, 2, 3), 5 * Y, -Y, Z, (1e-12, 1, 0)], ids=str)
def test_looking_along_anything_gives_a_rotation(back, up):
    axes = transforms.look_along(np.array(back, float), up)
    assert_allclose(axes @ axes.T, np.eye(3), atol=1e-12)
    assert_allclose(np.cross(axes[0], axes[1]), back / np.linalg.norm(back), atol=1e-12)
    assert abs(axes[0] @ up) < 1e-9
    assert axes[1] @ up > -1e-9
