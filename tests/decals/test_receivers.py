"""Which actors a decal may paint."""

import numpy as np
import pytest
from pictures import front, scene_of
from shapes import box, disc
from solids import SIGNS, meet, unit_corners

import trompe as tp

TWINS = tp.Model.merged([box(0.3, (-1, 0, 0), color="red"), box(0.3, (1, 0, 0), color="blue")])


def meets_a_mesh(corners, actor):
    world_from_model = actor.world_from_model
    for mesh in actor.model.meshes:
        own = np.where(SIGNS > 0, mesh.positions.max(axis=0), mesh.positions.min(axis=0))
        if meet(corners, own @ world_from_model[:3, :3].T + world_from_model[:3, 3]):
            return True
    return False


@pytest.mark.parametrize("seed", range(3))
def test_receivers_are_those_of_brute_force_as_actors_come_go_and_move(seed):
    random, scene = np.random.default_rng(seed), tp.Scene()
    parent = tp.Actor(None, rotation=30, scale=(1, 1.5, -0.8))

    def add_actor():
        place = {"position": random.normal(size=3) * 2, "rotation": random.uniform(0, 360, 3)}
        scene.add(
            tp.Actor(
                TWINS, **place, scale=random.uniform(0.3, 2, 3), parent=parent, layers=random.integers(1, 4)
            )
        )

    for _ in range(20):
        add_actor()
    masks = random.integers(1, 4, 6)
    decals = tp.Decals(
        disc(),
        random.normal(size=(6, 3)),
        random.normal(size=(6, 3)),
        size=random.uniform(0.5, 4, (6, 3)),
        receiver_layers=masks,
    )
    scene.add(decals).update([0, 1, 2], fov=40, near=0.5, far=6, shift=(0.3, -0.6))
    volumes, found = decals.volumes(slice(None)), 0
    for _ in range(2):
        actors = [each for each in scene if isinstance(each, tp.Actor)]
        for id in range(6):
            corners = unit_corners(volumes.starts[id]) @ volumes.axes[id].T + volumes.origins[id]
            truth = [
                each
                for each in actors
                if each.visible and each.layers & masks[id] and meets_a_mesh(corners, each)
            ]
            assert decals.receivers(id) == truth
            found += len(truth)
        actors[0].visible, actors[1].position = False, (0, 0, 0)
        for actor in actors[8:]:
            scene.remove(actor)
        for _ in range(8):
            add_actor()
    assert found > 10


def test_a_projector_is_culled_by_its_frustum_and_reaches_nothing_behind():
    ahead, beside_the_eye, behind = (tp.Actor(box(0.2), at) for at in [(3, 0, -9), (3, 0, -1), (0, 0, 2)])
    decals = tp.Decals(disc(), [(0, 0, 0)], (0, 0, -1), fov=45, far=10)
    assert decals.receivers(0, scene_of(ahead, beside_the_eye, behind)) == [ahead]


def test_a_box_keeps_to_its_actor_but_a_projector_or_a_pivots_does_not():
    first, second = tp.Actor(box()), tp.Actor(box(), (0.2, 0, 0))
    decals = tp.Decals(disc(), np.zeros((4, 3)), attach_to=[first, first, tp.Actor(None), tp.Actor(box())])
    scene = scene_of(first, second, decals)
    decals.update([1], fov=90)
    assert [decals.receivers(id, scene) for id in range(4)] == [[first], [first, second], [first, second], []]


def test_the_frame_counts_the_survivors_of_each_phase():
    # The diagonal stick holds one of a pair, passes by another, and is out of reach of a third.
    actors = [tp.Actor(TWINS, at) for at in [(1, 0, 0), (0.6, -1.6, 0), (20, 0, 0)]]
    stick = tp.Decals(disc(), [(0, 0, 0)], (0, 0, -1), size=(4.4, 0.1, 1), roll=45)
    scene, renderer = scene_of(*actors, stick), tp.Renderer((8, 8), "fast")
    for _ in range(2):
        stats = renderer.render(scene, front()).stats
        assert (stats.decals, stats.decal_actors, stats.decal_meshes, stats.decal_receivers) == (1, 2, 3, 1)
