"""The order of blended billboards, their soft edges, and their ids."""

import numpy as np
import pytest
from pictures import both_qualities, changed_pixels, coverage, decoded, draw, front, linear, middle, scene_of
from shapes import baked, disc, floor, globe, panel, tree

import trompe as tp
from trompe.billboards.drawing.tiled import blender
from trompe.gpu.costs import costs
from trompe.render.blending import MAX_PIECES, TransparentDraw, TransparentRun, far_to_near
from trompe.render.quads import sorted_far_to_near

WHITE = np.full((4, 4, 3), 255, np.uint8)

only_in_software = pytest.mark.skipif(not costs().tiles_sprites, reason="hardware needs no tiled sprites")


def veils(positions, colors, opacity=0.5, **options):
    return tp.Billboards(WHITE, positions, color=colors, opacity=opacity, **{"alpha": "blend"} | options)


def glass(model=panel, color="#0000ff", **options):
    return model(color=color, opacity=0.5, unlit=True, **options)


def composite(*far_to_near):
    """Of half-opaque linear colours, premultiplied."""
    result = np.zeros(4)
    for color in far_to_near:
        result = 0.5 * np.append(color, 1) + 0.5 * result
    return result


def test_the_sort_agrees_with_numpy_and_keeps_ties_in_turn():
    distances = np.random.default_rng(0).uniform(0, 50, 5000).round(1).astype(np.float32)
    order, falling = sorted_far_to_near(distances)
    np.testing.assert_array_equal(order, np.argsort(-distances, kind="stable"))
    np.testing.assert_array_equal(falling, distances[order])


@pytest.mark.parametrize("seed", range(5))
def test_runs_and_single_things_are_each_drawn_once_from_far_to_near(seed):
    random, drawn = np.random.default_rng(seed), []
    runs = [-np.sort(-random.random(count)) for count in (0, 1, MAX_PIECES, 1000)]
    singles = random.random(20)
    blended = [
        TransparentRun(run, lambda start, stop, run=run: drawn.extend(run[start:stop])) for run in runs
    ]
    blended += [TransparentDraw(one, lambda one=one: drawn.append(one)) for one in singles]
    for step in far_to_near(blended):
        step.draw()
    assert drawn == sorted(np.concatenate([*runs, singles]), reverse=True)


@both_qualities
def test_collections_and_meshes_interleave_in_depth_from_either_side(quality):
    random = np.random.default_rng(0)
    depths, colors = random.permutation(9) / 2 - 2, random.integers(0, 256, (9, 3), np.uint8)
    positions = np.outer(depths, (0, 0, 1))
    things = [veils(positions[:4], colors[:4]), veils(positions[4:7], colors[4:7], facing="eye")]
    things += [tp.Actor(glass(color=colors[at], double_sided=True), positions[at]) for at in (7, 8)]
    for side in (1, -1):
        frame = draw(things, tp.Camera((0, 0, 6 * side), (0, 0, 0)), quality)
        expected = composite(*decoded(colors[np.argsort(side * depths)]))
        np.testing.assert_allclose(linear(frame)[32, 32], expected, atol=0.012)


def test_equally_far_ones_lie_in_the_order_of_adding():
    for alpha in ("blend", "cutout"):
        frame = draw(veils(np.zeros((3, 3)), ["red", "blue", "lime"], 1, alpha=alpha), front(), "fast")
        assert tuple(middle(frame)) == (0, 255, 0, 255)
        assert frame.ids[32, 32, 1] == 2


@both_qualities
@pytest.mark.parametrize("z", [-10, 10])
def test_one_that_stands_in_a_lake_is_over_it_above_and_under_it_below(quality, z):
    """The lake's centre is nearer than the billboard in one case, and farther in the other."""
    camera = tp.Camera((0, 2, z + 5), (0, 0, z))
    frame = draw(
        [tp.Actor(glass(floor)), veils([(0, 0, z)], "red", size=2, facing="upright")], camera, quality
    )
    np.testing.assert_allclose(linear(frame)[26, 32], composite((0, 0, 1), (1, 0, 0)), atol=0.01)
    np.testing.assert_allclose(linear(frame)[38, 32], composite((1, 0, 0), (0, 0, 1)), atol=0.01)


@both_qualities
def test_light_is_added_and_is_dimmed_by_what_is_blended_before_it(quality):
    glows = veils([(0, 0, -1), (0, 0, 1)], ["red", "lime"], alpha="add")
    frame = draw([glows, veils([(0, 0, 0)], "black")], front(), quality, background="#0000ff")
    np.testing.assert_allclose(linear(frame)[32, 32], (0.25, 0.5, 0.5, 1), atol=0.01)
    assert coverage(draw(glows, front(), quality)) > 400


@both_qualities
def test_soft_ones_fade_into_what_is_behind_them(quality):
    positions = [(-0.75, 0, -0.1), (-0.25, 0, 0.1), (0.25, 0, 0.3), (0.75, 0, 0.9)]
    puffs = veils(positions, "white", 1, size=0.375, softness=0.4)
    frame = draw([tp.Actor(panel(color="black", unlit=True)), puffs], front(), quality)
    np.testing.assert_allclose(linear(frame)[32, 8::16, 0], (0, 0.25, 0.75, 1), atol=0.01)
    assert frame.ids[32, 8::16].tolist() == [[0, 0], [0, 0], [1, 2], [1, 3]]
    assert coverage(draw(puffs, front(), quality)) == 4 * 12**2


@both_qualities
def test_impostors_hide_what_is_behind_them(quality):
    ball = tp.Scatter(baked(globe()), [(0, 0, 0)])
    bare = draw(ball, front(3), quality)
    for alpha in ("blend", "cutout"):
        behind, before = (
            draw([ball, veils([(0, 0, z)], "red", 1, alpha=alpha)], front(3), quality) for z in (-2, 2)
        )
        assert tuple(middle(behind)) == tuple(middle(bare))
        assert behind.ids[32, 32, 0] == 0
        assert tuple(middle(before)) == (255, 0, 0, 255)
        assert before.ids[32, 32, 0] == 1


@both_qualities
@pytest.mark.parametrize("alpha", ["cutout", "blend", "add"])
def test_ids_depth_and_picking_respect_alpha(quality, alpha):
    discs = tp.Billboards(disc(128), [(9, 9, 9), (0, 0, 1), (0, 0, -1)], size=2, alpha=alpha)
    discs.remove([0])
    discs.update([2], size=4)
    renderer = tp.Renderer((64, 64), quality)
    frame = renderer.render(scene_of(tp.Actor(panel(4), (0, 0, -0.5)), discs), front())
    radii = np.hypot(*np.indices((64, 64)) - 31.5)
    assert (frame.ids[radii < 31] == (1, 1)).all()
    assert (frame.ids[radii > 33] == (0, 0)).all()
    np.testing.assert_allclose([frame.depth[32, 32], frame.depth[0, 0]], (9, 10.5), atol=1e-4)
    assert renderer.pick(32, 32).object is discs
    assert renderer.pick(1, 1).object is not discs


def test_a_frame_keeps_its_ids_however_late_they_are_asked_for():
    item = veils([(-0.5, 0, 0)], "red", size=0.5)
    scene, renderer = scene_of(item), tp.Renderer((64, 64), "fast")
    early = renderer.render(scene, front())
    item.update(positions=[(0.5, 0, 0)], size=0.25)
    late = renderer.render(scene, front())
    item.clear()
    renderer.render(scene, front())
    for frame in (late, early):
        np.testing.assert_array_equal(frame.ids[..., 0] == 0, frame.rgba[..., 3] > 0)
    assert (coverage(early), coverage(late)) == pytest.approx((128, 32), rel=0.01)


@only_in_software
@pytest.mark.parametrize(("alpha", "has_wall"), [("blend", False), ("blend", True), ("add", True)])
def test_tiled_sprites_draw_what_triangles_do(alpha, has_wall, monkeypatch):
    random, count = np.random.default_rng(1), 2500
    blob = np.dstack([*np.indices((32, 32)) * 8, np.full((32, 32), 200), disc()[..., 3]]).astype(np.uint8)

    def crowd(images, **options):
        traits = {"color": random.random((count, 3)), "roll": random.uniform(0, 360, count)}
        traits["opacity"] = 0.4 if alpha == "blend" else 0.2
        return tp.Billboards(images, random.uniform(-3, 3, (count, 3)), **traits | options)

    sizes, which = random.uniform(0.3, 11, (count, 2)), random.integers(0, 2, count)
    things = [
        crowd([blob, WHITE], size=sizes, image_index=which, units="px", alpha=alpha, softness=0.5),
        crowd(blob, size=0.15, alpha=alpha, pivot=(0, 1)),
        veils([(0, 0, 0.2)], "white", size=2, alpha=alpha),
        *[tp.Actor(panel(color="#804020", unlit=True), (1, 1, -1))] * has_wall,
    ]
    tiled, blend = [], blender.TiledBlender._blend
    monkeypatch.setattr(
        blender.TiledBlender, "_blend", lambda *it: tiled.append(it[-1] - it[-2]) or blend(*it)
    )
    camera = tp.Camera((0, 0, 7), (0, 0, 0), near=4.2)
    quick, plain = (
        draw(things, camera, "fast", (150, 107), shortcuts=it, background="black") for it in (True, False)
    )
    assert len(tiled) == 2
    assert sum(tiled) == 2 * count
    errors = np.abs(linear(quick) - linear(plain))
    assert errors.mean() < 0.004
    assert np.quantile(errors, 0.999) < 0.05


@only_in_software
@pytest.mark.parametrize("among", ["impostors", "added light"])
def test_no_pixel_changes_much_once_a_crowd_is_enough_to_tile(among, monkeypatch):
    random = np.random.default_rng(0)
    radii = np.hypot(*np.indices((32, 32)) - 15.5) / 16
    puff = np.dstack([np.ones((32, 32, 3)), np.clip(1 - radii**2, 0, 1) ** 2])

    def crowd(alpha):
        options = {"size": 8, "units": "px", "color": random.random((1500, 3)), "alpha": alpha}
        return tp.Billboards(puff, random.uniform(-1.5, 1.5, (1500, 3)), **options)

    other = tp.Scatter(baked(tree()), [(0, -2.5, 0)]) if among == "impostors" else crowd("add")
    things, camera = [crowd("blend"), other], tp.Camera((0, 3, 6), (0, 0, 0))
    tiled = draw(things, camera, "fast", (99, 67), background="black")
    monkeypatch.setattr(costs(), "min_tiled_sprites", 10_000)
    assert changed_pixels(tiled, draw(things, camera, "fast", (99, 67), background="black"), by=12) == 0


@only_in_software
@pytest.mark.parametrize("chunk", [blender.CHUNK, 2 * blender.ROUND])
def test_every_one_of_a_great_heap_of_tiled_sprites_counts(chunk, monkeypatch):
    monkeypatch.setattr(blender, "CHUNK", chunk)
    count, opacity = 3 * blender.ROUND, 1 / 65535
    heap = veils(np.zeros((count, 3)), "white", opacity, size=4, units="px")
    assert linear(draw(heap, front(), "fast"))[32, 32, 3] == pytest.approx(
        1 - (1 - opacity) ** count, abs=0.01
    )


def test_labels_and_snow_before_a_lake_are_drawn_once():
    """They lie within the lake's depth, so they are split round it; above the horizon, it hides nothing."""
    camera = tp.Camera((0, 2, 5), (0, 2, 0))
    things = [tp.Labels(["Mm"], [(0, 3, 0)], opacity=0.5), tp.Snow(), veils([(0, 3, 1)], "red")]
    with_lake, without = (
        linear(draw(it, camera, "fast")) for it in ([*things, tp.Actor(glass(floor))], things)
    )
    assert without[:30, :, 1].sum() > 20
    np.testing.assert_allclose(with_lake[:30], without[:30], atol=0.02)


@only_in_software
def test_tiled_sprites_may_stop_where_the_nearest_are_opaque():
    random = np.random.default_rng(0)
    positions = np.column_stack([random.integers(-24, 24, (4000, 2)) / 32, random.random(4000)])
    crowd = veils(positions, random.random((4000, 3)), 1, size=6, units="px")
    quick, plain = (linear(draw(crowd, front(), "fast", shortcuts=it)) for it in (True, False))
    np.testing.assert_allclose(quick, plain, atol=0.01)
