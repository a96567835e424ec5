"""Picks, against the planes that they fall on."""

import numpy as np
import pytest
from pictures import both_qualities, front, scene_of
from shapes import baked, box, floor, panel, toy

import trompe as tp

MAP = np.array([500_000, 0, 4_100_000])


def rendered(drawables, camera, quality="fast"):
    renderer = tp.Renderer((64, 48), quality)
    return renderer, renderer.render(scene_of(*drawables), camera)


@both_qualities
@pytest.mark.parametrize("lens", [{"fov": 30}, {"height": 2.5}])
def test_every_pick_lies_on_a_side_of_the_cube_and_has_its_normal(quality, lens):
    cube = tp.Actor(box(), MAP, rotation=(10, 30, 0))
    camera = (tp.Camera if "fov" in lens else tp.Camera.orthographic)(np.add(MAP, (1, 2, 4)), MAP, **lens)
    renderer, frame = rendered([cube], camera, quality)
    picks = [renderer.pick(x, y) for y, x in np.argwhere(frame.ids[..., 0] == 0)[::7]]
    turn = cube.world_from_model[:3, :3]
    points = (np.array([pick.point for pick in picks]) - MAP) @ turn
    normals = np.array([pick.normal for pick in picks]) @ turn
    assert len(picks) > 60
    assert np.abs(np.abs(points).max(axis=1) - 0.5).max() < (0.05 if quality == "high" else 1e-3)
    # Only where a side is under three pixels wide, as in a corner, is there too little to go by.
    is_true = (np.abs(normals).max(axis=1) > 0.999) & (np.sum(normals * points, axis=1) > 0.45)
    assert is_true.mean() > (0.8 if quality == "high" else 0.93)


def test_the_ground_faces_up_at_a_grazing_angle_and_at_the_pictures_corner():
    renderer, _ = rendered([tp.Actor(floor())], tp.Camera((0, 1.7, 20), (0, 1.7, 0)))
    for x, y in [(32, 27), (0, 47), (63.9, 47.9)]:
        pick = renderer.pick(x, y)
        np.testing.assert_allclose(pick.normal, (0, 1, 0), atol=1e-2)
        assert pick.point[1] == pytest.approx(0, abs=1e-2)
        assert pick.distance == pytest.approx(20 - pick.point[2])


def test_pixels_count_from_the_top_left():
    actor = tp.Actor(panel(0.2), (-1, 0.7, 0))
    renderer, _ = rendered([tp.Actor(panel(0.2)), actor], front())
    pick = renderer.pick(8, 7)
    assert (pick.object, pick.item) == (actor, 0)
    np.testing.assert_allclose(pick.point, ((8.5 - 32) / 24, (24 - 7.5) / 24, 0), atol=1e-5)


def test_an_impostor_gives_its_instance():
    toys = tp.Scatter(baked(toy()), [(-2, 0, 0), (2, 0, 0)])
    renderer, _ = rendered([toys], front(6, y=1), "high")
    pick = renderer.pick(48, 24)
    assert (pick.object, pick.item) == (toys, 1)
    assert pick.point[2] == pytest.approx(0.3, abs=0.1)
    assert pick.normal[2] > 0.9


def test_a_billboard_and_a_label_give_their_items():
    signs = tp.Billboards(np.ones((4, 4)), [(-1, 0, 0), (0, 0, 1)], size=0.5, alpha="blend")
    labels = tp.Labels(["A", "█"], [(9, 0, 0), (1, 0, 2)], size=24)
    renderer, frame = rendered([signs, labels], front())
    for drawable, id, z in ((signs, 0, 1), (labels, 1, 2)):
        pixels = np.argwhere((frame.ids == (id, 1)).all(axis=-1))
        pick = renderer.pick(*pixels[len(pixels) // 2, ::-1])
        assert (pick.object, pick.item) == (drawable, 1)
        np.testing.assert_allclose([pick.point[2], *pick.normal], (z, 0, 0, 1), atol=1e-3)


def test_there_is_nothing_in_the_sky_outside_the_picture_or_once_removed():
    scene, renderer = scene_of(actor := tp.Actor(panel(0.5))), tp.Renderer((64, 48), "fast")
    renderer.render(scene, front())
    assert renderer.pick(32, 24).object is actor
    assert [renderer.pick(*pixel) for pixel in [(0, 0), (-0.5, 24), (64, 24), (32, 48)]] == [None] * 4
    scene.remove(actor)
    assert renderer.pick(32, 24) is None


def test_a_pick_needs_a_frame_and_numbers():
    with pytest.raises(tp.TrompeError, match="render first"):
        tp.Renderer((8, 8)).pick(1, 1)
    with pytest.raises(tp.TrompeError, match="x must be a finite number"):
        rendered([], front())[0].pick(float("nan"), 1)
