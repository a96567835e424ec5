"""Which changes of a scene make a kept depth map stale."""

from types import SimpleNamespace

import numpy as np
import pytest

import trompe as tp
from trompe.render.depth_cache import DepthCache
from trompe.scene.view import View

TRIANGLE = tp.Model.from_arrays(np.eye(3), [(0, 1, 2)])


class Maps:
    """Two maps that look down, at x = 0 and x = 100."""

    def __init__(self, height):
        self.scene, self.cache = tp.Scene(), DepthCache(2)
        cameras = [tp.Camera((x, 20, 1), (x, 0, 0), far=50, layers=1) for x in (0, 100)]
        for camera in cameras:
            camera.height = height
        self.views = [View.of_camera(camera, (8, 8)) for camera in cameras]

    def drawn(self):
        entries = []
        job = SimpleNamespace(scene=self.scene, time=0.0, draw_depth=lambda _, entry: entries.append(entry))
        self.scene.actors.refreshed()
        self.cache.invalidate(job, self.views[0])
        for entry, view in enumerate(self.views):
            self.cache.update(job, entry, view, entry)
        return entries


@pytest.mark.parametrize("height", [None, 10])
def test_only_maps_that_see_a_change_are_drawn_again(height):
    maps = Maps(height)
    actor = maps.scene.add(tp.Actor(TRIANGLE))
    assert maps.drawn() == [0, 1]
    assert maps.drawn() == []
    for x, expected in ((1, [0]), (100, [0, 1]), (500, [1]), (600, []), (100, [1])):
        actor.position = (x, 0, 0)
        assert maps.drawn() == expected
    maps.scene.add(tp.Actor(TRIANGLE, layers=2))
    assert maps.drawn() == []
    maps.scene.remove(actor)
    assert maps.drawn() == [1]


def test_removing_the_last_actor_or_changing_the_scene_is_noticed():
    maps = Maps(10)
    actor = maps.scene.add(tp.Actor(TRIANGLE))
    maps.drawn()
    maps.scene.remove(actor)
    assert maps.drawn() == [0]
    maps.scene = tp.Scene()
    assert maps.drawn() == [0, 1]
