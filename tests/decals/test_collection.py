"""Adding, editing and removing decals, and what is refused."""

import numpy as np
import pytest
from shapes import box, disc

import trompe as tp

BAD = [
    ({"size": 0}, "size must be positive"),
    ({"size": [(1, 1, 1), (0, 1, 1)]}, r"size must be positive.*item 1 is \[0.0, 1.0, 1.0\]"),
    ({"size": -1}, "size must be positive"),
    ({"size": [1.0, 2.0]}, "2 numbers for 2 items"),
    ({"size": (1, 2, 3, 4)}, "size has 4 numbers for 2 items"),
    ({"directions": [(0, 0, 1), (0, 0, 0)]}, "directions must not be zero; item 1"),
    ({"fov": 30, "near": 5, "far": 5}, "far beyond near"),
    ({"far": 0.05}, "far beyond near"),
    ({"fov": 180}, "fov must be from"),
    ({"opacity": [1, 2]}, "opacity must be from 0 to 1; item 1"),
    ({"image_index": 1}, "image_index must be below 1"),
    ({"order": 0.5}, "whole numbers"),
    ({"fade_angles": (80, 40)}, "start before they end"),
    ({"lifetime": 0}, "lifetime must be from"),
    ({"attach_to": "cart"}, "attach_to must be a trompe.Actor"),
]


@pytest.mark.parametrize(("options", "message"), BAD)
def test_bad_options_are_named_and_change_nothing(options, message):
    decals = tp.Decals(disc(), [(1, 2, 3), (4, 5, 6)])
    options, revision = {"positions": np.zeros((2, 3)), **options}, decals.items.revision
    for edit in (decals.add, decals.update):
        with pytest.raises(tp.TrompeError, match=message):
            edit(**options)
    assert decals.items.revision == revision
    assert decals.positions.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_an_unreadable_image_is_named(tmp_path):
    (tmp_path / "logo.png").write_text("not a picture")
    with pytest.raises(tp.TrompeError, match=r"logo\.png: not a whole PNG"):
        tp.Decals([disc(), tmp_path / "logo.png"])
    with pytest.raises(tp.TrompeError, match="one for each of the 2 images"):
        tp.Decals([disc(), disc()], normal_map=disc())


def test_a_capacity_retires_the_oldest():
    decals = tp.Decals(disc(), np.zeros((5, 3)), capacity=3)
    assert decals.ids.tolist() == [2, 3, 4]
    decals.add(np.zeros((2, 3)))
    assert decals.ids.tolist() == [4, 5, 6]
    decals.capacity = 1
    assert decals.ids.tolist() == [6]


def test_only_those_whose_lifetime_is_over_expire():
    decals = tp.Decals(disc(), [(0, 0, 0)])
    assert not decals.is_animated
    decals.add(np.zeros((3, 3)), born=[0, 5, 50], lifetime=10)
    assert decals.is_animated
    assert decals.remove_expired(12).tolist() == [1]
    assert decals.ids.tolist() == [0, 2, 3]


def test_an_attached_decal_is_placed_in_the_world_and_then_follows():
    cart = tp.Actor(box(), (10, 0, 0), scale=(4, 1, 2))
    decals = tp.Decals(disc(), [(10, 0, 1)], (0, 0, -1), attach_to=cart)
    cart.rotation = 90
    np.testing.assert_allclose(decals.positions, [(11, 0, 0)], atol=1e-12)
    np.testing.assert_allclose(decals.directions, [(-1, 0, 0)], atol=1e-12)
    assert np.isnan([*decals.up[0], *decals.fov]).all()
    decals.update(positions=(11, 0.5, 0))
    cart.position = (0, 0, 0)
    np.testing.assert_allclose(decals.positions, [(1, 0.5, 0)], atol=1e-12)
    decals.update(attach_to=None)
    cart.position = (5, 5, 5)
    np.testing.assert_allclose(decals.positions, [(1, 0.5, 0)], atol=1e-12)
    np.testing.assert_allclose(decals.volumes(slice(None)).axes[0, :, 2], (-0.5, 0, 0), atol=1e-12)


@pytest.mark.parametrize("convention", ["opencv", "opengl"])
def test_intrinsics_put_each_point_on_its_own_pixel(convention):
    intrinsics = np.array([(50, 0, 10), (0, 70, 14), (0, 0, 1)])
    pose = tp.Actor(None, (1, 2, 3), rotation=(20, 50, 70)).world_from_model
    given = pose if convention == "opencv" else pose * (1, -1, -1, 1)
    decals = tp.Decals.from_intrinsics(
        np.zeros((20, 40, 4), np.uint8), intrinsics, given, convention=convention
    )
    in_camera, volumes = np.array([0.4, -0.3, 5]), decals.volumes(slice(None))
    x, y, z = volumes.inverses[0] @ (pose[:3, :3] @ in_camera + pose[:3, 3] - volumes.origins[0])
    uv = 0.5 + np.array([x, -y]) / (2 * z)
    np.testing.assert_allclose(uv * (40, 20) - 0.5, (intrinsics @ in_camera)[:2] / 5)


@pytest.mark.parametrize(
    ("intrinsics", "pose", "message"),
    [
        (np.eye(3) * (0, 1, 1), np.eye(4), "fx and fy positive"),
        (np.array([(9, 0, 4), (0, 9, 4), (0, 0, 1)]).T, np.eye(4), "fx and fy positive"),
        (np.eye(3), np.eye(4) * 2, "only turn and move"),
        (np.eye(4), np.eye(4), "intrinsics must have shape"),
        ([np.eye(3)] * 2, [np.eye(4)] * 3, "2 intrinsics for 3 poses"),
    ],
)
def test_bad_cameras_are_named(intrinsics, pose, message):
    with pytest.raises(tp.TrompeError, match=message):
        tp.Decals.from_intrinsics(disc(), intrinsics, pose)
