"""Many small collections are drawn as a few. The picture must be that of drawing each alone."""

import numpy as np
import pytest
from pictures import assert_same_frame, both_qualities, scene_of
from shapes import baked, floor, tree

import trompe as tp
from trompe.render import joining

CAMERA = tp.Camera((0, 14, 22), (0, 0, 0))


def assert_same_after_each(edits, scene, quality, monkeypatch):
    """Returns the sizes of the groups that were made."""
    renderer, sizes, group_of = tp.Renderer((96, 96), quality), [], joining.Group.of
    monkeypatch.setattr(joining.Group, "of", lambda members: sizes.append(len(members)) or group_of(members))
    for edit in [lambda: None, *edits]:
        edit()
        joined = renderer.render(scene, CAMERA)
        with monkeypatch.context() as apart:
            apart.setattr(joining, "SMALL_ROWS", 0)
            assert_same_frame(joined, tp.Renderer((96, 96), quality).render(scene, CAMERA))
    return sizes


@both_qualities
def test_joined_scatters_follow_their_members(quality, monkeypatch):
    places = np.random.default_rng(1).uniform(-9, 9, (12, 3, 3)) * (1, 0, 1)
    impostor = baked(model := tree())
    each = [
        tp.Scatter(impostor, own, yaw=30 * at, near=model, switch_size=25) for at, own in enumerate(places)
    ]
    each[0].count = 3
    scene = scene_of(tp.Actor(floor(30)), *each, sun=tp.Sun((1, 2, 1), shadows=True))
    edits = [
        lambda: (each[0].remove([0]), each[3].add([(1, 0, 9)]), each[5].update(tint="red")),
        lambda: (scene.remove(each[1]), setattr(each[0], "visible", False)),
        lambda: setattr(each[2], "count", 1),
    ]
    assert max(assert_same_after_each(edits, scene, quality, monkeypatch)) == 12


@pytest.mark.parametrize("options", [{}, {"depth_test": False}, {"declutter": True}])
def test_joined_labels_follow_their_members(options, monkeypatch):
    places = np.random.default_rng(2).uniform(-7, 7, (12, 2, 3))
    each = [
        tp.Labels([f"a{at}", "bc"], own, color=(at / 12, 1, 0), **options) for at, own in enumerate(places)
    ]
    scene = scene_of(tp.Actor(floor(8)), *each)
    edits = [
        lambda: (each[0].remove([0]), each[3].add([(1, 3, 9)], "new"), each[5].update(texts="x")),
        lambda: (scene.remove(each[1]), setattr(each[2], "bold", True)),
        lambda: setattr(each[0], "align", "left"),
    ]
    assert max(assert_same_after_each(edits, scene, "fast", monkeypatch)) == 12
