"""Rays, against every triangle tried in turn."""

import numpy as np
import pytest
from pictures import scene_of
from shapes import baked, ball, box, disc, floor, lattice, leaves, panel, toy

import trompe as tp

DOWN, AWAY = (0, -1, 0), (0, 0, -1)


def brute_force(models, origins, directions):
    """Each ray's distance, unit normal and model, by solving for its meeting with every triangle."""
    corners = [mesh.positions[mesh.indices] for model in models for mesh in model.meshes]
    owners = np.repeat(np.arange(len(models)), [model.triangle_count for model in models])
    a, b, c = np.concatenate(corners).swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    with np.errstate(all="ignore"):
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        distances = np.vecdot(a - origins[:, None], normals) / (directions @ normals.T)
        points = origins[:, None] + distances[..., None] * directions[:, None]
        sides = [np.vecdot(np.cross(q - p, points - p), normals) > 0 for p, q in ((a, b), (b, c), (c, a))]
    distances = np.where(np.all(sides, axis=0) & (distances > 0), distances, np.inf)
    first = distances.argmin(axis=1)
    facing = normals[first] * -np.sign(np.vecdot(normals[first], directions))[:, None]
    return distances.min(axis=1), facing, owners[first]


def random_rays(random, count):
    directions = random.normal(size=(count, 3))
    return random.uniform(-3, 3, (count, 3)), directions / np.linalg.norm(directions, axis=1, keepdims=True)


def assert_hits(hits, found, expected):
    distances, normals, owners = expected
    hit = distances < np.inf
    assert 0.1 < hit.mean() < 0.95
    np.testing.assert_allclose(hits.distances, distances, atol=1e-6)
    np.testing.assert_allclose(hits.normals[hit], normals[hit], atol=1e-6)
    np.testing.assert_array_equal(found, np.where(hit, owners, -1))


@pytest.mark.parametrize("seed", range(4))
def test_rays_meet_turned_stretched_and_mirrored_actors_as_they_move(seed):
    random, models = np.random.default_rng(seed), [ball(rings=4), toy(), leaves(10, 0.4)]
    actors = [tp.Actor(models[index % 3]) for index in range(18)]
    scene = scene_of(*actors)
    for moved in (actors, actors[::4]):
        for actor in moved:
            actor.position, actor.rotation = random.uniform(-3, 3, 3), random.uniform(0, 360, 3)
            actor.scale = random.uniform(0.4, 1.5, 3) * random.choice([-1, 1], 3)
        origins, directions = random_rays(random, 200)
        hits = scene.raycast(origins, 7 * directions)
        placed = [actor.model.transformed(actor.world_from_model) for actor in actors]
        assert_hits(hits, hits.objects, brute_force(placed, origins, directions))
        np.testing.assert_allclose(
            hits.points[hits.hit], (origins + hits.distances[:, None] * directions)[hits.hit]
        )


def test_rays_meet_the_near_models_of_the_instances_that_are_drawn():
    random = np.random.default_rng(0)
    places, yaws, scales = (
        random.uniform(-3, 3, (150, 3)),
        random.uniform(0, 360, 150),
        random.uniform(0.2, 0.5, 150),
    )
    larger = toy().transformed(np.diag([2, 2, 2, 1]))
    toys = tp.Scatter(baked(toy()), places, yaw=yaws, scale=scales, near=larger, count=100)
    actors = [tp.Actor(None, places[id], rotation=yaws[id], scale=scales[id]) for id in range(100)]
    origins, directions = random_rays(random, 100)
    hits = scene_of(toys).raycast(origins, directions)
    placed = [larger.transformed(actor.world_from_model) for actor in actors]
    assert_hits(hits, hits.items, brute_force(placed, origins, directions))
    toys.near = None
    assert not scene_of(toys).raycast(origins, directions).hit.any()


def test_no_ray_slips_through_the_corners_and_edges_of_a_terrain_on_a_map():
    place = np.array([500_000, 0, 4_100_000])
    scene = scene_of(tp.Actor(tp.Terrain(np.zeros((17, 17)), size=16).model, place))
    origins = lattice(31)[:, [0, 2, 1]] / 2 + place + np.array([0, 3, 0])
    np.testing.assert_allclose(scene.raycast(origins, DOWN).distances, 3)


def test_rays_pass_through_what_is_hidden_removed_or_on_other_layers():
    pivot = tp.Actor(None, visible=False)
    layers = [
        tp.Actor(panel(), (0, 0, 3), parent=pivot),
        tp.Actor(panel(), (0, 0, 2), layers=2),
        tp.Actor(panel()),
    ]
    scene = scene_of(*layers)
    assert scene[scene.raycast((0, 0, 5), AWAY).objects[0]] is layers[1]
    assert scene[scene.raycast((0, 0, 5), AWAY, layers=1).objects[0]] is layers[2]
    scene.remove(layers[1])
    assert scene.raycast((0, 0, 5), AWAY).distances == [5]


@pytest.mark.parametrize("alpha_mode", ["mask", "blend"])
def test_rays_pass_through_the_holes_of_a_cut_out(alpha_mode):
    scene = scene_of(tp.Actor(panel(texture=disc(), alpha_mode=alpha_mode)), tp.Actor(panel(), (0, 0, -1)))
    assert scene.raycast([(0.6, 0.6, 1), (0.8, 0.8, 1)], AWAY).objects.tolist() == [0, 1]


@pytest.mark.parametrize("scale", [1, -1])
def test_back_faces_can_be_passed_through(scale):
    scene = scene_of(
        tp.Actor(box(), scale=scale), tp.Actor(panel(double_sided=True), (0, 0, -2), rotation=180)
    )
    assert scene.raycast((0, 0, 0), AWAY).distances == [0.5]
    assert scene.raycast((0, 0, 0), AWAY, back_faces=False).distances == pytest.approx([2])


def test_a_miss_is_marked_and_so_is_what_lies_past_the_limit():
    hits = scene_of(tp.Actor(floor())).raycast(
        (0, 2, 0), [DOWN, DOWN, (0, 1, 0)], max_distance=[2, 1.9, np.inf]
    )
    assert (hits.hit.tolist(), hits.items.tolist()) == ([True, False, False], [0, -1, -1])
    assert np.isnan([hits.points[1:], hits.normals[1:]]).all()
    assert len(tp.Scene().raycast([], DOWN)) == 0
    assert tp.Scene().raycast((0, 0, 0), DOWN).distances == [np.inf]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"directions": [DOWN, (0, 0, 0)]}, "directions must not be zero; item 1"),
        ({"origins": [(0, np.nan, 0)]}, "origins must be finite"),
        ({"origins": np.zeros((3, 3)), "directions": [DOWN, DOWN]}, "there are 3 items"),
        ({"max_distance": np.nan}, "max_distance must be at least 0"),
        ({"max_distance": "far"}, "max_distance must be numbers"),
    ],
)
def test_bad_rays_are_refused(arguments, message):
    with pytest.raises(tp.TrompeError, match=message):
        tp.Scene().raycast(**{"origins": (0, 1, 0), "directions": DOWN} | arguments)
