"""Calibrated cameras, against OpenCV's projection and against parts of a plain camera's picture."""

import numpy as np
import pytest
from everything import everything, scene_with
from numpy.testing import assert_allclose
from pictures import both_qualities, centroid, changed_pixels, difference, draw, linear, scene_of
from shapes import baked, ball, box, disc, floor, globe, panel, tree

import trompe as tp

SIZE = (160, 120)
K = np.array([[210.0, 0, 41.3], [0, 140, 93.8], [0, 0, 1]])
PIXELS = np.array([(8.2, 9.0), (150.5, 12.7), (77.0, 60.0), (12.4, 110.1), (149.0, 108.6)])
DEPTHS = np.array([9.0, 20, 14, 31, 12])


def rolled_pose(position=(500_000, 320, -4_100_000)):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = np.linalg.qr([[0.9, 0.2, 0.3], [0.2, -1, -0.1], [0.3, 0.2, -1]]).Q, position
    pose[:3, 0] *= np.linalg.det(pose)
    return pose


def unprojected(pixels, depths, pose):
    rays = np.column_stack([pixels, np.ones(len(pixels))]) @ np.linalg.inv(K).T
    return (rays * np.reshape(depths, (-1, 1))) @ pose[:3, :3].T + pose[:3, 3]


MARKERS = {
    "meshes": lambda at, sizes: [tp.Actor(globe(), p, scale=s / 2) for p, s in zip(at, sizes, strict=True)],
    "cards": lambda at, sizes: [tp.Scatter(baked(globe(), layout="sphere"), at, scale=sizes / 2)],
    "splats": lambda at, sizes: [tp.Scatter(baked(globe(), layout="sphere"), at, scale=sizes / 8)],
    "billboards": lambda at, sizes: [tp.Billboards(disc(), at, size=sizes)],
    "labels": lambda at, sizes: [tp.Labels("+", at, size=14, pivot=(0.5, 0.5))],
}


@pytest.mark.parametrize("kind", MARKERS)
def test_known_points_are_drawn_where_opencv_projects_them(kind):
    pose = rolled_pose()
    things = MARKERS[kind](unprojected(PIXELS, DEPTHS, pose), DEPTHS * 0.06)
    alpha = linear(draw(things, tp.Camera.from_intrinsics(K, pose, SIZE), size=SIZE))[..., 3]
    rows, columns = np.indices(alpha.shape)
    for pixel in PIXELS:
        found = centroid(alpha * (np.hypot(columns - pixel[0], rows - pixel[1]) < 14)) - 0.5
        assert_allclose(found, pixel, atol={"labels": 1.6, "splats": 0.5}.get(kind, 0.3))


@both_qualities
def test_depth_normals_and_picks_lead_back_to_a_known_plane(quality):
    pose = rolled_pose()
    wall = tp.Actor(
        panel(300, double_sided=True), unprojected([(80, 60)], 20, pose)[0], rotation=(-20, 25, 0)
    )
    normal = wall.world_from_model[:3, 2] * np.sign(
        (pose[:3, 3] - wall.position) @ wall.world_from_model[:3, 2]
    )
    renderer = tp.Renderer(SIZE, quality)
    frame = renderer.render(scene_of(wall), tp.Camera.from_intrinsics(K, pose, SIZE))
    points = unprojected(np.indices(SIZE).T.reshape(-1, 2), frame.depth, pose)
    assert np.percentile(np.abs((points - wall.position) @ normal), 96) < 0.005
    assert_allclose(frame.normals[3:-3, 3:-3], np.broadcast_to(normal, (114, 154, 3)), atol=0.01)
    pick = renderer.pick(140, 15)
    assert_allclose(pick.point, points[15 * SIZE[0] + 140], rtol=0, atol=1e-4)
    assert_allclose(pick.normal, normal, atol=0.01)


@pytest.mark.parametrize("make", [tp.Camera, tp.Camera.orthographic])
def test_normals_are_true_up_to_edges_and_creases(make):
    frame = draw([tp.Actor(box(1, (0, 1, 0))), tp.Actor(floor(2.5))], make((4, 5, 6)), "fast", size=SIZE)
    is_solid = np.isfinite(frame.depth)
    assert frame.normals.dtype == np.float32
    assert not frame.normals[~is_solid].any()
    assert set(frame.normals[is_solid].argmax(axis=1)) == {0, 1, 2}
    assert np.mean(frame.normals[is_solid].max(axis=1) > 0.999) > 0.98


@pytest.mark.parametrize(("is_card", "degrees"), [(False, 3), (True, 12)])
def test_a_balls_normals_point_away_from_its_centre(is_card, degrees):
    thing = tp.Scatter(baked(globe()), (0, 0, 0)) if is_card else tp.Actor(ball(rings=64))
    frame = draw(thing, tp.Camera.orthographic((0, 0, 9), height=2), size=(48, 48))
    y, x = (np.indices((48, 48)) - 23.5) / 24
    inside = np.hypot(x, y) < 0.9
    true = np.column_stack([x[inside], -y[inside], np.sqrt(1 - (x * x + y * y)[inside])])
    assert np.degrees(np.arccos(np.sum(frame.normals[inside] * true, axis=1).clip(-1, 1))).mean() < degrees


def test_thousands_of_small_billboards_follow_too():
    """A software adapter blends these with a kernel of its own."""
    random, pose = np.random.default_rng(0), rolled_pose()
    at = unprojected(random.uniform(0, (60, 120), (6000, 2)), random.uniform(20, 30, 6000), pose)
    puffs = tp.Billboards(disc(), at, size=0.5, alpha="blend", opacity=0.1, color=random.random((6000, 3)))
    camera = tp.Camera.from_intrinsics(K, pose, SIZE)
    quick, plain = (draw(puffs, camera, "fast", SIZE, shortcuts=shortcuts) for shortcuts in (True, False))
    assert difference(quick, plain) < 0.02
    assert centroid(linear(quick)[..., 3]) == pytest.approx((30.5, 60.5), abs=1)


def test_labels_are_culled_and_decluttered_where_they_are_drawn():
    pose = rolled_pose()
    at = unprojected([*PIXELS, PIXELS[1] + (2, 1), (-60, 60)], 10, pose)
    labels = tp.Labels("H", at, size=1.2, units="m", pivot=(0.5, 0.5), declutter=True)
    shown = set(draw(labels, tp.Camera.from_intrinsics(K, pose, SIZE), size=SIZE).ids[..., 1].ravel())
    assert shown in ({-1, 0, 1, 2, 3, 4}, {-1, 0, 5, 2, 3, 4})


def test_a_camera_gives_back_its_intrinsics_and_pose():
    pose = rolled_pose()
    camera = tp.Camera.from_intrinsics(K, pose, SIZE)
    assert_allclose(camera.intrinsics(SIZE), K, atol=1e-9)
    assert_allclose(camera.pose, pose, rtol=0, atol=1e-9)
    assert_allclose(camera.intrinsics((320, 240))[:2], [[420, 0, 83.1], [0, 280, 188.1]], atol=1e-9)
    same = tp.Camera.from_intrinsics(K, (pose * (1, -1, -1, 1))[:3], SIZE, convention="opengl")
    assert_allclose(same.pose, pose, rtol=0, atol=1e-9)


def test_a_plain_camera_has_intrinsics_too():
    camera = tp.Camera((1, 2, 3), (1, 2, 0), fov=90)
    assert_allclose(camera.intrinsics((200, 100)), [[50, 0, 99.5], [0, 50, 49.5], [0, 0, 1]])
    assert_allclose(camera.pose[:3], [[1, 0, 0, 1], [0, -1, 0, 2], [0, 0, -1, 3]], atol=1e-12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((K.T, np.eye(4), SIZE), "fx, 0, cx"),
        ((K, np.diag([1, -1, 1, 1]), SIZE), "mirror"),
        ((K, rolled_pose().T, SIZE), "transpose"),
        ((K, [np.eye(4)] * 2, SIZE), "one matrix"),
        ((K, np.eye(4), (0, 5)), "width"),
    ],
)
def test_wrong_matrices_are_refused(arguments, message):
    with pytest.raises(tp.TrompeError, match=message):
        tp.Camera.from_intrinsics(*arguments)


@pytest.fixture(scope="module")
def busy():
    things = everything()
    del things["label"]
    far = np.random.default_rng(0).uniform((-300, 0, -400), (300, 0, -20), (3000, 3))
    scene = scene_with(things | {"forest": tp.Scatter(baked(tree()), far)})
    scene.fog, scene.background = None, tp.Gradient()
    plain = tp.Camera((0, 3, 8), (0, 1, 0))
    return scene, plain, tp.Renderer((256, 160)).render(scene, plain, time=1)


@pytest.mark.parametrize(("left", "top"), [(0, 0), (160, 32), (48, 96)])
def test_an_off_centre_camera_draws_that_part_of_the_whole(busy, left, top):
    scene, plain, whole = busy
    intrinsics = plain.intrinsics((256, 160)) - [[0, 0, left], [0, 0, top], [0, 0, 0]]
    part = tp.Renderer((96, 64)).render(scene, tp.Camera.from_intrinsics(intrinsics, plain.pose, (96, 64)), 1)
    area = np.s_[top : top + 64, left : left + 96]
    assert difference(part, linear(whole)[area]) < 0.006
    assert np.mean((part.ids == whole.ids[area]).all(axis=-1)) > 0.97


@pytest.mark.parametrize("steps", [(2, 1), (1, 2)])
def test_oblong_pixels_draw_the_whole_squeezed(busy, steps):
    scene, plain, whole = busy
    size = 256 // steps[0], 160 // steps[1]
    camera = tp.Camera(plain.position, plain.target, pixel_aspect=steps[0] / steps[1])
    squeezed = tp.Renderer(size).render(scene, camera, time=1)
    expected = linear(whole).reshape(size[1], steps[1], size[0], steps[0], 4).mean(axis=(1, 3))
    assert difference(squeezed, expected) < 0.01
    assert changed_pixels(squeezed, tp.Renderer(size, culling=False).render(scene, camera, time=1), by=8) < 20


@pytest.mark.parametrize("make", [tp.Camera, tp.Camera.orthographic])
def test_a_projector_made_from_a_camera_fills_that_cameras_picture(make):
    camera = make((0, 9, 1), shift=(0.6, -0.3), pixel_aspect=1.5, far=40)
    image = np.kron(np.eye(2), np.ones((32, 32))).astype(np.uint8)[..., None].repeat(3, axis=2) * 255
    frame = draw([tp.Actor(floor(color="grey", unlit=True)), tp.Decals.from_camera(image, camera)], camera)
    assert np.mean(np.abs(frame.rgba[..., 0].astype(int) - image[..., 0]) < 60) > 0.9
