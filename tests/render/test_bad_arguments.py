"""Mistakes are refused with an error that names the argument."""

import numpy as np
import pytest
from pictures import assert_same_frame, draw, front, scene_of
from shapes import box

import trompe as tp

MISTAKES = {
    "far .* beyond": lambda: tp.Camera(near=5, far=5),
    "target is at its position": lambda: tp.Camera((1, 2, 3), (1, 2, 3)),
    "fov": lambda: tp.Camera(fov=180),
    "near": lambda: tp.Camera(near=0),
    "height": lambda: tp.Camera.orthographic(height=-1),
    "bounds": lambda: tp.Camera.framing(box()),
    "direction": lambda: tp.Camera.framing(box().bounds, direction=(0, 0, 0)),
    "position must be 3 numbers": lambda: tp.Actor(box(), (1, 2)),
    "position must be finite": lambda: tp.Actor(box(), (1, np.nan, 2)),
    "scale must not be zero": lambda: tp.Actor(box(), scale=(1, 0, 1)),
    "zero quaternion": lambda: tp.Actor(box(), rotation=(0, 0, 0, 0)),
    "model must be a trompe.Model": lambda: tp.Actor("oak.glb"),
    "wrap a model in an Actor": lambda: tp.Scene().add(box()),
    "not in the scene": lambda: tp.Scene().remove(tp.Actor(None)),
    "background": lambda: tp.Scene(background="bluish"),
    "sun must be a trompe.Sun": lambda: tp.Scene(sun=(1, 2, 3)),
    "sun's direction": lambda: tp.Sun((0, 0, 0)),
    "intensity": lambda: tp.Sky(intensity=-1),
    "fog's far": lambda: tp.Fog(near=9, far=3),
    "width": lambda: tp.Renderer((0, 8)),
    "quality must be one of high, fast": lambda: tp.Renderer((8, 8), "best"),
    "limit": lambda: tp.Renderer((100_000, 8)),
    "camera must be a trompe.Camera": lambda: tp.Renderer((8, 8)).render(front(), tp.Scene()),
    "time": lambda: tp.Renderer((8, 8)).render(tp.Scene(), front(), time=np.nan),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises(tp.TrompeError, match=message):
        MISTAKES[message]()


def test_a_renderer_works_after_an_error():
    actor, camera = tp.Actor(box()), front()
    renderer, scene = tp.Renderer((64, 64)), scene_of(actor)
    camera.near = 500
    with pytest.raises(tp.TrompeError, match="far"):
        renderer.render(scene, camera)
    camera.near = 0.1
    assert_same_frame(renderer.render(scene, camera), draw(actor, front()))


def test_a_position_is_copied_and_cannot_change_unnoticed():
    position = np.zeros(3)
    actor = tp.Actor(None, position)
    position[0] = 5
    with pytest.raises(ValueError, match="read-only"):
        actor.position[1] = 5
    assert not actor.position.any()


def test_a_position_can_be_stepped():
    actor = tp.Actor(None)
    actor.position += (1, 0, 0)
    assert actor.position.tolist() == [1, 0, 0]


def test_a_model_without_meshes_is_refused():
    with pytest.raises(tp.TrompeError, match="model has no triangles"):
        tp.Actor(tp.Model(()))


def test_lights_compare_by_value():
    assert tp.Sun(np.array([1, 2, 3])) == tp.Sun(np.array([1, 2, 3])) != tp.Sun(np.array([3, 2, 1]))


def test_a_picture_of_too_many_pixels_is_refused():
    with pytest.raises(tp.TrompeError, match="past the limit of 64,000,000 pixels"):
        tp.Renderer((9000, 9000), "fast")


def test_a_colours_alpha_is_refused_rather_than_dropped():
    assert tp.Scene(background="#ff0000ff").plain_background.tolist() == [1, 0, 0]
    with pytest.raises(tp.TrompeError, match="background takes no alpha"):
        tp.Scene(background="#ff000080")


def test_ids_that_a_frame_could_not_hold_are_refused():
    sparks = tp.Billboards(np.ones((2, 2)))
    sparks.items.next_id = 2**31
    sparks.add((0, 0, 0))
    scene = tp.Scene()
    scene.add(sparks)
    with pytest.raises(tp.TrompeError, match="make them anew"):
        tp.Renderer((8, 8), "fast").render(scene, tp.Camera())
