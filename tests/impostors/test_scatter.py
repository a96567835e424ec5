"""Placing and editing instances, against actors and against a scatter made afresh."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pictures import (
    assert_same_frame,
    both_qualities,
    brightness,
    changed_pixels,
    coverage,
    decoded,
    difference,
    draw,
    front,
    linear,
    mean_color,
    middle,
    overlap,
    scene_of,
    towards,
    truth,
)
from shapes import baked, ball, box, floor, globe, lattice, leaves, panel, toy, tree

import trompe as tp

ORIGIN = (0, 0, 0)
ROW = [(x, 0, 0) for x in (-4.5, -1.5, 1.5, 4.5)]
ABOVE = tp.Camera.orthographic((0, 50, 0), height=64)
VEIL = panel(opacity=0.2, double_sided=True)
BUSH = leaves(60, 0.15, color="#80ff80", unlit=True)
PARASOL = tp.Model.merged([box((2, 0.5, 2), (0, 3.5, 0)), box((0.25, 1.5, 0.25), (0, 1.5, 0))])
COLORED_BALLS = {
    ball(color="red", unlit=True): "hemisphere",
    ball(color="lime", unlit=True): "ring",
    ball(color="blue", unlit=True): "sphere",
}


def items(frame):
    return set(frame.ids[..., 1].flat) - {-1}


@both_qualities
@pytest.mark.parametrize(
    "placement",
    [
        {"yaw": 130},
        {"yaw": -1e6},
        {"rotation": (30, 70, -50)},
        {"rotation": (180, 0, 0)},
        {"rotation": (1, 2, 3, 4)},
        {"rotation": (0, 40, 25), "scale": (1.5, 0.7, 1)},
    ],
    ids=str,
)
def test_an_instance_stands_as_an_actor_does(placement, quality):
    actor = tp.Actor(
        toy(),
        (3, 1, -2),
        rotation=placement.get("yaw") or placement["rotation"],
        scale=placement.get("scale", 1),
    )
    camera = tp.Camera.framing(toy().transformed(actor.world_from_model).bounds, fov=20)
    scatter = tp.Scatter(baked(toy(), layout="sphere", views=146), (3, 1, -2), **placement)
    assert (
        difference(draw(scatter, camera, quality), truth(actor, camera))
        < {"high": 0.08, "fast": 0.16}[quality]
    )


@both_qualities
@pytest.mark.parametrize("switch_size", [1e6, 0], ids=["card", "mesh"])
def test_a_tint_multiplies_the_albedo(switch_size, quality):
    scatter = tp.Scatter(
        baked(globe(), elevation=(0, 90)), ORIGIN, tint="#ff8040", near=globe(), switch_size=switch_size
    )
    actor = tp.Actor(ball(color="#d0d0d0", colors=["#ff8040"] * len(globe().meshes[0].positions)))
    assert_allclose(mean_color(draw(scatter, front(), quality)), mean_color(draw(actor, front())), rtol=0.05)


@both_qualities
def test_fog_lies_on_an_impostor_as_on_its_mesh(quality):
    fog = tp.Fog("red", 0, 20)
    frame = draw(
        tp.Scatter(baked(globe(), elevation=(0, 90)), ORIGIN, scale=0.3), front(0.7), quality, fog=fog
    )
    assert_allclose(
        mean_color(frame), mean_color(draw(tp.Actor(globe(), scale=0.3), front(0.7), fog=fog)), atol=0.02
    )


@both_qualities
def test_count_draws_the_first_so_many(quality):
    scatter = tp.Scatter(baked(globe()), ROW)
    renderer, scene = tp.Renderer((64, 64), quality), scene_of(scatter)
    for count, shown in [(2, {0, 1}), (0, set()), (99, {0, 1, 2, 3}), (3, {0, 1, 2})]:
        scatter.count = count
        frame = renderer.render(scene, front(12))
        assert (items(frame), frame.stats.instances) == (shown, len(shown))
    scatter.remove([1])
    assert items(renderer.render(scene, front(12))) == {0, 2, 3}


@pytest.mark.parametrize("option", [{"visible": False}, {"layers": 0}, {"positions": []}])
def test_a_hidden_or_empty_scatter_draws_nothing(option):
    scatter = tp.Scatter(baked(globe()), **{"positions": ORIGIN} | option)
    assert coverage(draw(scatter, front(), sun=tp.Sun(shadows=True))) == 0


@pytest.mark.parametrize("seed", range(4))
def test_any_edits_give_the_picture_of_a_fresh_scatter(seed):
    random, quality = np.random.default_rng(seed), ["high", "fast"][seed % 2]
    scatter, expected = tp.Scatter(baked(toy())), {}
    renderer, scene = tp.Renderer((128, 128), quality, shortcuts=False), scene_of(scatter)

    def traits(count):
        return {
            "positions": random.uniform((-30, -9, -30), (30, 9, 30), (count, 3)),
            "yaw": random.uniform(0, 360, count),
            "scale": random.uniform(1.5, 2.5, (count, 3)),
            "tint": random.random((count, 3)),
        }

    for step in range(24):
        count = random.choice([1, 2, 40, 150])
        ids = random.permutation(list(expected))[:count].astype(int)
        if (edit := random.integers(3)) == 0 or not expected:
            given = traits(count)
            for row, new in enumerate(scatter.add(**given)):
                expected[new] = {name: values[row] for name, values in given.items()}
        elif edit == 1:
            given = {name: values for name, values in traits(len(ids)).items() if random.random() < 0.6}
            scatter.update(ids, **given)
            for row, old in enumerate(ids):
                expected[old] |= {name: values[row] for name, values in given.items()}
        else:
            scatter.remove(ids)
            expected = {old: row for old, row in expected.items() if old not in ids}

        frame = renderer.render(scene, ABOVE)
        assert scatter.ids.tolist() == list(expected)
        assert frame.stats.instances == len(scatter) == len(expected)
        if expected and step % 3 == 2:
            given = {name: np.array([row[name] for row in expected.values()]) for name in traits(0)}
            assert_array_equal(scatter.positions, given["positions"])
            fresh = draw(tp.Scatter(baked(toy()), **given), ABOVE, quality, (128, 128), shortcuts=False)
            # An id seeds its instance's dither, so edges may differ.
            assert difference(frame, fresh, blur=4) < {"high": 0.01, "fast": 0.2}[quality]
            both = (frame.ids[..., 1] >= 0) & (fresh.ids[..., 1] >= 0)
            assert (frame.ids[both, 1] == scatter.ids[fresh.ids[both, 1]]).mean() > {
                "high": 0.95,
                "fast": 0.8,
            }[quality]


@pytest.mark.parametrize("rotation", [(0, -200, 0), (30, 70, -50), (-80, 170, 120)])
def test_a_rotation_reads_back_as_a_quaternion_and_as_its_yaw(rotation):
    scatter = tp.Scatter(baked(toy()), ORIGIN, rotation=rotation)
    assert_allclose(scatter.yaw, [rotation[1]], atol=1e-3)
    given, read = (tp.Actor(None, rotation=each).world_from_model for each in (rotation, scatter.rotation[0]))
    assert_allclose(read, given, atol=1e-6)


def test_a_yaw_and_a_rotation_replace_each_other():
    scatter = tp.Scatter(baked(toy()), ORIGIN, yaw=40)
    scatter.add(ORIGIN, rotation=(10, 20, 30))
    scatter.add(ORIGIN, yaw=None, rotation=(10, 20, 30))
    scatter.update([1], yaw=90, rotation=None)
    assert_allclose(scatter.yaw, [40, 90, 20], atol=1e-3)
    assert_allclose(scatter.rotation[1], np.sqrt([0, 0.5, 0, 0.5]), atol=1e-6)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_three_scales_are_x_y_and_z_unless_there_are_three_instances(count):
    scatter = tp.Scatter(baked(toy()), ROW[:count], scale=(1, 2, 3))
    scatter.add(ORIGIN)
    each = [[1] * 3, [2] * 3, [3] * 3, [1] * 3]
    assert scatter.scale.tolist() == (each if count == 3 else [[1, 2, 3]] * (count + 1))


def test_churn_does_not_grow_a_scatter():
    random = np.random.default_rng(0)
    scatter = tp.Scatter(baked(toy()), random.uniform(-50, 50, (500, 3)))
    for _ in range(200):
        scatter.remove(random.choice(scatter.ids, 50, replace=False))
        scatter.add(random.uniform(-50, 50, (50, 3)))
        assert scatter.items.chunks.slots.size < 4 * 500


MISTAKES = {
    "scale must be more than 0.*item 3": lambda s: s.add(ROW, scale=[1, 1, 1, 0]),
    "rotation must not be a zero quaternion; item 1": lambda s: s.add(
        ROW[:2], rotation=[(0, 0, 0, 1), (0,) * 4]
    ),
    "yaw and rotation": lambda s: s.update(yaw=1, rotation=(1, 2, 3)),
    "for an angle about Y, use yaw": lambda s: s.update(rotation=30),
    "tint": lambda s: s.update(positions=ORIGIN, tint="greenish"),
    "count": lambda s: setattr(s, "count", -1),
    "near must be a trompe.Model": lambda s: setattr(s, "near", s.impostor),
    "impostor must be a trompe.Impostor": lambda s: tp.Scatter(toy(), ROW),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named_and_changes_nothing(message):
    scatter = tp.Scatter(baked(toy()), ROW)
    scatter.remove([2])
    before = draw(scatter, front(12))
    with pytest.raises(tp.TrompeError, match=message):
        MISTAKES[message](scatter)
    assert scatter.ids.tolist() == [0, 1, 3]
    assert_same_frame(draw(scatter, front(12)), before)


@both_qualities
def test_without_blending_the_nearest_view_is_shown_alone(quality):
    sides = tp.Model.merged(
        [ball(1, (0, 0, 0.01), color="red", unlit=True), ball(1, (0.01, 0, 0), color="blue", unlit=True)]
    )
    scatter = tp.Scatter(tp.bake(sides, layout="ring", views=4, resolution=32), ORIGIN)

    def seen(azimuth):
        return linear(draw(scatter, tp.Camera.orthographic(9 * towards(azimuth, 0), height=2.2), quality))

    between = seen(44)
    scatter.blend = False
    assert difference(between, seen(44)) > 0.03
    assert difference(seen(44), seen(46)) > 2 * difference(seen(42), seen(44))


@both_qualities
def test_show_cards_fills_one_scatters_cards_with_pink(quality):
    left, right = (tp.Scatter(baked(tree()), (x, 0, 0)) for x in (-2.5, 2.5))
    plain = draw([left, right], front(5, y=2), quality, (128, 64))
    left.show_cards = True
    shown = draw([left, right], front(5, y=2), quality, (128, 64))
    red, green, blue, _ = shown.rgba[(plain.rgba[..., 3] == 0) & (shown.rgba[..., 3] > 0)].mean(axis=0)
    assert red > blue > green
    assert_array_equal(shown.rgba[:, 64:], plain.rgba[:, 64:])


@both_qualities
@pytest.mark.parametrize("first", range(3))
def test_species_and_layouts_interleave_by_distance(first, quality):
    species = [baked(model, layout=layout, views=25) for model, layout in COLORED_BALLS.items()]
    # Nine balls, each behind and a little to the right of the last.
    places = np.arange(9)[:, None] * (0.5, 0, -3) + (-2, 0, 0)
    scatters = [tp.Scatter(species[kind], places[(kind - first) % 3 :: 3]) for kind in range(3)]
    frame = draw(scatters, front(2), quality, (96, 32))
    kinds = (np.arange(9) + first) % 3
    assert_array_equal(frame.ids[16, 28::8], np.column_stack([kinds, np.arange(9) // 3]))
    assert_allclose(frame.rgba[16, 28::8, :3], 255 * np.eye(3)[kinds], atol=8)


@both_qualities
@pytest.mark.parametrize("pixels", [12, 40, 96])
@pytest.mark.parametrize("elevation", [7, 38, 89.9])
def test_depth_is_the_surfaces_and_not_the_cards(elevation, pixels, quality):
    impostor = baked(toy())
    camera = tp.Camera(impostor.centre + 8 * towards(23, elevation), impostor.centre, fov=20)
    mesh = draw(tp.Actor(toy()), camera, "fast", (pixels, pixels)).depth
    flat = draw(tp.Scatter(impostor, ORIGIN), camera, quality, (pixels, pixels)).depth
    both = np.isfinite(mesh) & np.isfinite(flat)
    assert np.median(np.abs(flat[both] - mesh[both])) < (0.02 + 0.4 / pixels) * impostor.radius


@both_qualities
@pytest.mark.parametrize("pixels", [14, 40, 100])
@pytest.mark.parametrize("elevation", [-30, -45, -80])
@pytest.mark.parametrize("model", [PARASOL, tree()], ids=["parasol", "tree"])
def test_from_far_below_its_views_an_impostor_keeps_its_outline(model, elevation, pixels, quality):
    impostor, size = baked(model), (pixels, pixels)
    camera = tp.Camera(
        impostor.centre + 12 * impostor.radius * towards(23, elevation), impostor.centre, fov=10
    )
    mesh, flat = (
        truth(tp.Actor(model), camera, size),
        draw(tp.Scatter(impostor, ORIGIN), camera, quality, size),
    )
    assert coverage(flat) == pytest.approx(coverage(mesh), rel={"high": 0.06, "fast": 0.2}[quality])
    assert overlap(flat, mesh) > {"high": 0.8, "fast": 0.55}[quality]


@both_qualities
@pytest.mark.parametrize("pixels", [30, 100])
def test_from_below_an_impostor_still_shows_its_near_side(pixels, quality):
    sides = [
        box((1, 1, 0.5), (0, 0, z), color=color, unlit=True) for z, color in ((0.5, "red"), (-0.5, "blue"))
    ]
    scatter = tp.Scatter(baked(tp.Model.merged(sides)), ORIGIN)
    camera = tp.Camera(20 * towards(0, -28), ORIGIN, fov=10)
    red, _, blue, _ = middle(draw(scatter, camera, quality, (pixels, pixels)))
    assert red > 2 * blue


@both_qualities
def test_an_instance_that_leans_away_is_seen_from_below_too(quality):
    mesh, flat = (
        draw(thing, front(9, y=1.5), quality)
        for thing in (
            tp.Actor(PARASOL, rotation=(-50, 0, 0)),
            tp.Scatter(baked(PARASOL), ORIGIN, rotation=(-50, 0, 0)),
        )
    )
    assert overlap(flat, mesh) > 0.85


@both_qualities
def test_ids_and_depth_are_true_where_a_low_thing_stands_over_a_tall_ones_foot(quality):
    # From above, the tall one's plane is at 5 m, the other's at 2 m, and the roof at 7 m.
    tall = tp.Model.merged([box((3, 0.25, 3), (0, 0.25, 0)), box((0.5, 5, 0.5), (0, 5, 0))])
    low, roof = tp.Scatter(baked(box((0.6, 2, 0.6), (0, 2, 0))), (2, 0, 0)), tp.Actor(floor(1), (0, 7, 0))
    scene, renderer = scene_of(tp.Scatter(baked(tall), ORIGIN), low, roof), tp.Renderer((64, 64), quality)
    camera = tp.Camera.orthographic((0, 20, 0), height=8)
    frame = renderer.render(scene, camera)
    # They are worked out late, and must still be those of their own frame.
    low.update(positions=(-2, 0, 0))
    for _ in range(3):
        renderer.render(scene, camera)
    assert frame.ids[32, [16, 32, 38, 48], 0].tolist() == [0, 0, 2, 1]
    assert_allclose(20 - frame.depth[32, [16, 32, 38, 48]], [0.5, 10, 7, 4], atol=0.1)


def test_an_impostor_meets_a_slope_as_its_mesh_does():
    slope, camera = tp.Actor(floor(), rotation=(25, 0, 20)), tp.Camera((0, 2, 6), fov=25)
    card, mesh = (
        draw([slope, each], camera).ids[..., 0] == 1
        for each in (tp.Scatter(baked(globe()), ORIGIN), tp.Actor(globe()))
    )
    assert (card & mesh).sum() / (card | mesh).sum() > 0.93


@pytest.mark.parametrize("distance", [7, 14])
def test_impostors_meet_each_other_as_meshes_do(distance):
    places, camera = [(-0.4, 0, 0.2), (0.4, 0.1, 0), (0, 0.7, 0.1)], tp.Camera((0, 1, distance), fov=25)
    cards = draw(tp.Scatter(baked(globe()), places), camera).ids[..., 1]
    meshes = draw([tp.Actor(globe(), place) for place in places], camera).ids[..., 0]
    assert (cards == meshes)[(cards >= 0) & (meshes >= 0)].mean() > 0.93


@both_qualities
@pytest.mark.parametrize("count", [1, 2, 6])
def test_fractional_coverage_accumulates(count, quality):
    veil = baked(VEIL, layout="ring", views=4, samples=3)
    places = np.concatenate([3 * lattice(8) - (0, 0, 3 * layer) for layer in range(count)])
    alpha = linear(draw(tp.Scatter(veil, places), front(24), quality, (192, 192)))[..., 3]
    assert alpha.reshape(8, 24, 8, 24)[:, 6:18, :, 6:18].mean() == pytest.approx(1 - 0.8**count, abs=0.03)


@both_qualities
def test_instances_over_the_switch_size_are_meshes(quality):
    camera = tp.Camera((0, 1, 5), (0, 1, 0))
    scatter = tp.Scatter(baked(toy()), [ORIGIN, (-9, 0, -30)], yaw=30, near=toy(), switch_size=12)
    frame = draw(scatter, camera, quality)
    assert (frame.stats.near_meshes, frame.stats.cards + frame.stats.splats, items(frame)) == (1, 1, {0, 1})
    assert_allclose(
        frame.rgba[:, 22:], draw(tp.Actor(toy(), rotation=30), camera, quality).rgba[:, 22:], atol=2
    )
    scatter.near = None
    assert draw(scatter, camera, quality).stats.near_meshes == 0


@both_qualities
@pytest.mark.parametrize("model", [toy, tree])
def test_the_cross_fade_has_no_pop(model, quality):
    scatter = tp.Scatter(baked(model()), ORIGIN, near=model())
    renderer, scene = tp.Renderer((64, 64), quality), scene_of(scatter)
    camera, frames = tp.Camera.framing(model().bounds, fov=15), []
    pixels = (
        64
        * scatter.impostor.radius
        / np.linalg.norm(camera.position - camera.target)
        / np.tan(np.radians(7.5))
    )
    for switch_size in pixels * np.linspace(1.03, 0.84, 20):
        scatter.switch_size = switch_size
        frames.append(renderer.render(scene, camera))
    kinds = [(frame.stats.cards, frame.stats.near_meshes) for frame in frames]
    assert list(dict.fromkeys(kinds)) == [(1, 0), (1, 1), (0, 1)]
    for measure in (coverage, brightness):
        values = np.array([measure(frame) for frame in frames]) / measure(frames[-1])
        assert np.abs(np.diff(values)).max() < 0.04
        assert min(values[0], 1) - 0.04 < values.min() <= values.max() < max(values[0], 1) + 0.04


@both_qualities
def test_a_blended_near_model_keeps_its_coverage(quality):
    frame = draw(
        tp.Scatter(baked(VEIL, layout="ring", views=4, samples=3), ORIGIN, near=VEIL, switch_size=0),
        front(),
        quality,
    )
    assert coverage(frame) / 64**2 == pytest.approx(0.2, abs=0.02)


@both_qualities
@pytest.mark.parametrize("eye", [(0, 0, 0), (0, 0, 0.05), (0.3, 0.2, 0.5), (0, 0, 1.05)])
def test_a_camera_inside_an_instance_still_sees_what_is_round_it(eye, quality):
    bush = baked(BUSH)
    frame = draw(
        [tp.Scatter(bush, ORIGIN), tp.Actor(panel(99), (0, 0, -9))], tp.Camera(eye, (0, 0, -9)), quality
    )
    assert (frame.rgba[..., 3] == 255).all()
    assert frame.rgba[..., 1].min() > 30
    assert (frame.depth >= 0.1).all()
    assert (frame.depth < 11).all()


@both_qualities
@pytest.mark.parametrize(("distance", "least"), [(1.5, 0.5), (2.5, 0.8)])
def test_a_very_near_instance_fills_much_of_what_its_mesh_does(distance, least, quality):
    camera = tp.Camera(distance * towards(20, 15), fov=100)
    frame = draw(tp.Scatter(baked(globe()), ORIGIN), camera, quality)
    assert overlap(frame, draw(tp.Actor(globe()), camera)) > least


@both_qualities
def test_an_instance_whose_centre_is_behind_the_camera_is_no_trouble(quality):
    scatter = tp.Scatter(baked(globe()), [(0, 0, 3), (0, 0, 0.5), (0, 0, -5)], scale=[1, 0.2, 1])
    camera = tp.Camera(ORIGIN, (0, 0, -1))
    assert items(draw(scatter, camera, quality)) == {2}


@both_qualities
@pytest.mark.parametrize("yaw", [0, 50])
def test_from_straight_above(yaw, quality):
    camera = tp.Camera((0, 20, 0), fov=8)
    frame = draw(tp.Scatter(baked(toy()), ORIGIN, yaw=yaw), camera, quality)
    assert difference(frame, truth(tp.Actor(toy(), rotation=yaw), camera)) < 0.12


@both_qualities
def test_an_impostor_casts_the_shadow_of_its_mesh(quality):
    camera, sun = (
        tp.Camera.orthographic((0, 9, 0), height=4),
        tp.Sun((2, 1, 0.3), shadows=True, shadow_distance=40),
    )
    scatter = tp.Scatter(baked(toy()), (2.5, 0, 0), yaw=70)

    def shadow(caster):
        return draw([tp.Actor(floor()), caster], camera, quality, sun=sun, sky=None).rgba[:, :56, 0] < 80

    card, mesh = shadow(scatter), shadow(tp.Actor(toy(), (2.5, 0, 0), rotation=70))
    assert (card & mesh).sum() / (card | mesh).sum() > 0.85
    scatter.casts_shadow = False
    assert not shadow(scatter).any()


@both_qualities
def test_a_ring_casts_a_shadow_under_a_high_sun(quality):
    camera, sun = (
        tp.Camera.orthographic((0, 2, 0), height=8),
        tp.Sun((0.3, 1, 0), shadows=True, shadow_distance=40),
    )
    ring = tp.Scatter(baked(globe(), layout="ring", views=8), (0, 4, 0))
    shaded = draw([tp.Actor(floor()), ring], camera, quality, sun=sun, sky=None).rgba[..., 0] < 80
    assert shaded.sum() == pytest.approx(np.pi * 8**2 * np.hypot(0.3, 1), rel=0.25)


@both_qualities
def test_an_impostor_receives_shadows(quality):
    scatter, roof = tp.Scatter(baked(globe()), ORIGIN), tp.Actor(floor(2), (0, 5, 5))
    sun = tp.Sun((0, 1, 1), shadows=True)
    shaded = draw([scatter, roof], front(), quality, sun=sun)
    assert changed_pixels(shaded, draw(scatter, front(), quality, sun=None), by=3) == 0
    assert decoded(middle(draw(scatter, front(), quality, sun=sun))[0]) > 2 * decoded(middle(shaded)[0])


@both_qualities
@pytest.mark.parametrize("azimuth", [30, 100, 170])
def test_a_crown_is_shaded_inside_as_its_mesh_is(azimuth, quality):
    camera = tp.Camera.framing(tree().bounds, direction=(0, 0.2, 1), fov=20)
    sun = tp.Sun(towards(azimuth, 35), shadows=True, shadow_distance=40)
    frame = draw(tp.Scatter(baked(tree()), ORIGIN), camera, quality, sun=sun)
    mesh = truth(tp.Actor(tree()), camera, sun=sun)
    assert brightness(frame) == pytest.approx(brightness(mesh), rel={"high": 0.1, "fast": 0.2}[quality])


@both_qualities
def test_a_ring_blends_its_two_nearest_sides_even_when_small(quality):
    # Red from the front and blue from the right, so a quarter of the way round is a quarter blue.
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    sides = [
        tp.Model.from_arrays(corners, [(0, 1, 2), (0, 2, 3)], color=color, unlit=True)
        for corners, color in ((square, "red"), (square[:, ::-1] * (1, 1, -1), "blue"))
    ]
    ring = tp.bake(tp.Model.merged(sides), layout="ring", views=4, resolution=32)
    camera = tp.Camera.orthographic((10 * np.sin(np.pi / 8), 0, 10 * np.cos(np.pi / 8)), height=6)
    for blend, expected in ((True, (0.75, 0, 0.25)), (False, (1, 0, 0))):
        frame = draw(tp.Scatter(ring, ORIGIN, blend=blend), camera, quality, (64, 64))
        assert_allclose(linear(frame)[32, 32, :3], expected, atol=0.03)
