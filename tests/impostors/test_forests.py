"""The ways that large scatters are made quick must not show."""

from functools import cache

import numpy as np
import pytest
from pictures import (
    assert_same_frame,
    both_qualities,
    brightness,
    coverage,
    difference,
    draw,
    front,
    linear,
    scene_of,
    truth,
)
from shapes import baked, box, floor, globe, lattice, toy, tree

import trompe as tp
from trompe.gpu.adapters import is_software
from trompe.gpu.costs import costs
from trompe.gpu.device import device
from trompe.impostors import regions
from trompe.impostors.drawing import gpu_scatter, pages, slices
from trompe.impostors.drawing.slices import THRESHOLDS

SIZE = (160, 90)
EYE_LEVEL = tp.Camera((0, 1.7, 0), (3, 2, -10))
CAMERAS = {"perspective": EYE_LEVEL, "parallel": tp.Camera.orthographic((0, 4, 0), (3, 3.9, -10), height=9)}


def assert_culling_is_invisible(culled, whole):
    # Culling trims cards, and hardware snaps their new corners to other sub-pixel positions.
    share = 0 if is_software(device().adapter) else 0.0005
    # In a nearly clear pixel, straight alpha magnifies one step of rounding.
    changes = np.abs(culled.rgba.astype(int) - whole.rgba).max(axis=-1)
    allowed = np.where(np.maximum(culled.rgba, whole.rgba)[..., 3] < 32, 4, 2)
    assert (changes > allowed).mean() <= share


@cache
def forest(count=4000, model=tree, area_each=9):
    random = np.random.default_rng(0)
    places = random.uniform(-0.5, 0.5, (count, 3)) * (1, 0, 1) * np.sqrt(count * area_each)
    places = places[np.linalg.norm(places, axis=1) > 5]
    yaws, scales = random.uniform((0, 0.8), (360, 1.3), (len(places), 2)).T
    return tp.Scatter(baked(model()), places, yaw=yaws, scale=scales)


@both_qualities
@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize("shadows", [False, True], ids=["unshadowed", "shadowed"])
def test_culling_behind_meshes_does_not_change_the_picture(shadows, camera, quality, monkeypatch):
    monkeypatch.setattr(costs(), "cards_worth_culling", 0)
    drawables = [tp.Actor(floor(200)), tp.Actor(box((5, 12, 0.1)), (0, 0, -9)), forest()]
    sun = tp.Sun(shadows=shadows, shadow_distance=40)
    culled, whole = (
        draw(drawables, CAMERAS[camera], quality, SIZE, culling=on, sun=sun) for on in (True, False)
    )
    assert culled.stats.instances_occluded > 20
    assert whole.stats.instances_occluded == 0
    assert culled.stats.cards < whole.stats.cards
    assert_culling_is_invisible(culled, whole)


@both_qualities
@pytest.mark.parametrize("model", [tree, toy])
def test_culling_behind_other_impostors_does_not_change_the_picture(model, quality, monkeypatch):
    monkeypatch.setattr(costs(), "cards_worth_culling", 0)
    scatter = forest(6000, model, area_each=2)
    camera = tp.Camera((0, 1.5, 0), (3, 1.5, -10))
    culled, whole = (draw(scatter, camera, quality, (320, 180), culling=on) for on in (True, False))
    assert culled.stats.instances_occluded > 20
    assert_culling_is_invisible(culled, whole)


@both_qualities
@pytest.mark.parametrize(
    "camera", [tp.Camera((0, 0, 10), far=25), front(12)], ids=["perspective", "parallel"]
)
def test_tumbled_instances_at_the_frustums_edges_are_kept(camera, quality):
    random = np.random.default_rng(0)
    scatter = tp.Scatter(
        baked(toy(), layout="sphere", views=146),
        random.uniform(-20, 20, (600, 3)),
        rotation=random.normal(size=(600, 4)),
        scale=random.uniform(0.4, 2.5, (600, 3)),
    )
    culled, whole = (draw(scatter, camera, quality, SIZE, culling=on) for on in (True, False))
    assert culled.stats.instances_culled > 300
    assert_culling_is_invisible(culled, whole)


@both_qualities
@pytest.mark.parametrize(
    "camera",
    [
        tp.Camera((0, 60, 300), (0, 0, 100)),
        tp.Camera((0, 400, 1500)),
        tp.Camera.orthographic((0, 400, 500), height=500),
    ],
    ids=["splats", "thinned", "parallel"],
)
def test_splats_look_like_the_cards_that_they_stand_for(camera, quality):
    scatter = forest(12_000, area_each=25)
    quick = draw(scatter, camera, quality, SIZE)
    slow = truth(scatter, camera, SIZE, shortcuts=False)
    assert quick.stats.splats > 500
    assert coverage(quick) == pytest.approx(coverage(slow), rel=0.05)
    assert brightness(quick) == pytest.approx(brightness(slow), rel=0.08)
    assert difference(quick, slow, blur=10) < 0.08


@both_qualities
@pytest.mark.parametrize("pixels", [0.5, 2, 3, 5, 12, 20])
def test_small_instances_cover_their_true_area(pixels, quality):
    count = int(200 / (pixels + 2))
    places = (pixels + 2) * lattice(count) + np.random.default_rng(0).uniform(-0.5, 0.5, (count**2, 3))
    frame = draw(
        tp.Scatter(baked(globe()), places - (0, 0, 20), scale=pixels / 2), front(200), quality, (200, 200)
    )
    assert coverage(frame) == pytest.approx(count**2 * np.pi * (pixels / 2) ** 2, rel=0.06)


@both_qualities
def test_a_lone_tiny_instance_is_not_widened_as_if_it_stood_for_a_crowd(quality):
    places = 4 * lattice(16) + np.random.default_rng(0).uniform(-0.5, 0.5, (256, 3))
    radius = {"high": 0.2, "fast": 0.4}[quality]
    frame = draw([tp.Scatter(baked(globe()), place, scale=radius) for place in places], front(64), quality)
    assert coverage(frame) == pytest.approx(256 * np.pi * radius**2, rel=0.2)


@both_qualities
def test_splats_hide_behind_meshes_and_have_ids_and_depth(quality):
    places = np.random.default_rng(0).uniform((-90, -90, -40), (90, 90, -20), (3000, 3))
    wall = tp.Actor(box((50, 200, 1)), (-50, 0, 0))
    frame = draw([wall, tp.Scatter(baked(globe()), places)], front(180), quality, (180, 180))
    assert frame.stats.cards == 0
    assert (frame.ids[:, :90, 0] == 0).all()
    y, x = np.nonzero(frame.ids[..., 0] == 1)
    found = np.column_stack([x - 89.5, 89.5 - y, 10 - frame.depth[y, x]])
    assert len(found) > 1000
    assert np.abs(found - places[frame.ids[y, x, 1]]).max() < 2.5


def use_small_pages(monkeypatch, chunks):
    for module in (gpu_scatter, pages):
        monkeypatch.setattr(module, "CHUNKS_PER_PAGE", chunks)
    monkeypatch.setattr(pages, "CHUNKS_AT_ONCE", chunks // 2)


@both_qualities
def test_several_pages_give_the_same_picture(quality, monkeypatch):
    whole = draw(forest(), EYE_LEVEL, quality, SIZE)
    use_small_pages(monkeypatch, 8)
    assert_same_frame(draw(forest(), EYE_LEVEL, quality, SIZE), whole)


def test_pages_follow_a_scatter_as_it_grows_and_shrinks(monkeypatch):
    use_small_pages(monkeypatch, 4)
    random, scatter = np.random.default_rng(0), tp.Scatter(baked(toy()))
    renderer, scene = tp.Renderer((64, 64)), scene_of(scatter)
    for change in (100, 70, 70, 70, 400, -300, -380, 10, 300):
        if change > 0:
            scatter.add(random.uniform(-9, 9, (change, 3)))
        else:
            scatter.remove(scatter.ids[change:])
        assert_same_frame(renderer.render(scene, front(20)), draw(scatter, front(20)))


@both_qualities
@pytest.mark.parametrize("leaf_points", [300, regions.MAX_LEAF_POINTS])
def test_the_edits_that_led_to_some_instances_do_not_show(leaf_points, quality, monkeypatch):
    monkeypatch.setattr(regions, "MAX_LEAF_POINTS", leaf_points)
    random = np.random.default_rng(0)
    places = random.uniform(-100, 100, (3000, 3)) * (1, 0, 1)
    scatter, camera = tp.Scatter(baked(tree())), tp.Camera((0, 12, 105), (0, 0, 0))
    renderer, scene = tp.Renderer(SIZE, quality), scene_of(scatter)
    for some in np.split(places, 6):
        ids = scatter.add(some)
        renderer.render(scene, camera)
        strays = random.choice(ids, 40)
        scatter.update(strays, positions=random.uniform(-900, 900, (40, 3)), scale=9)
        renderer.render(scene, camera)
        scatter.update(strays, positions=places[strays])
        scatter.update(strays, scale=1)
    passing = scatter.add(random.uniform(0, 300, (900, 3)))
    renderer.render(scene, camera)
    scatter.remove(passing)
    fresh = draw(tp.Scatter(baked(tree()), places), camera, quality, SIZE)
    assert min(fresh.stats.cards, fresh.stats.splats) > 0
    assert_same_frame(renderer.render(scene, camera), fresh)


@pytest.mark.parametrize("seed", range(4))
def test_any_edits_give_the_chunks_of_a_fresh_scatter(seed, monkeypatch):
    monkeypatch.setattr(regions, "MAX_LEAF_POINTS", 200)
    random, scatter = np.random.default_rng(seed), tp.Scatter(baked(toy()))

    def described(scatter):
        chunks = scatter.items.chunks
        ids = scatter.items["id"][scatter.items.placements(chunks.order)[0]]
        assert chunks.counts.sum() == len(scatter)
        return np.searchsorted(scatter.ids, ids), np.vstack([chunks.centres, chunks.half_sizes])[
            :, chunks.order
        ]

    for _ in range(150):
        count = random.choice([1, 5, 60, 900])
        ids = random.choice(scatter.ids, count if len(scatter) else 0)
        places = random.integers(0, random.choice([4, 300]), (count, 3)) * (1, 0, 1)
        match random.integers(4):
            case 0:
                scatter.add(places)
            case 1:
                scatter.update(ids, positions=places[: len(ids)])
            case 2:
                scatter.update(ids, scale=random.uniform(0.5, 2), yaw=random.uniform(0, 360))
            case 3:
                scatter.remove(ids)
        if random.random() < 0.4:
            fresh = tp.Scatter(
                baked(toy()), scatter.positions, rotation=scatter.rotation, scale=scatter.scale
            )
            for actual, expected in zip(described(scatter), described(fresh), strict=True):
                np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_an_edit_changes_only_the_chunks_of_its_own_region():
    scatter = tp.Scatter(baked(toy()), np.random.default_rng(0).uniform(0, 1000, (100_000, 3)) * (1, 0, 1))
    instances = scatter.items
    for edit, most in (
        (lambda: scatter.update([7], tint="red"), 1),
        (lambda: scatter.update([7], positions=scatter.positions[7] + 1e-6), 1),
        (lambda: scatter.add([(500, 0, 500)]), 257),
        (lambda: scatter.remove([8]), 256),
    ):
        before = instances.chunks.revisions.max()
        edit()
        assert 0 < (instances.chunks.revisions > before).sum() <= most


def test_more_instances_than_a_region_holds_may_stand_in_one_place():
    scatter = tp.Scatter(baked(globe()), np.full((regions.MAX_LEAF_POINTS + 1, 3), 4e6))
    assert scatter.items.chunks.counts.sum() == len(scatter)


@both_qualities
@pytest.mark.parametrize("camera", [EYE_LEVEL, tp.Camera((0, 60, 200))], ids=["cards", "splats"])
def test_several_batches_give_the_same_picture(camera, quality, monkeypatch):
    whole = draw(forest(), camera, quality, SIZE)
    monkeypatch.setattr(slices, "MAX_SLOTS", 256)
    batched = draw(forest(), camera, quality, SIZE)
    assert batched.stats.draws > whole.stats.draws
    assert difference(batched, whole) < 0.03


@both_qualities
def test_stats_account_for_every_instance(quality):
    places = [(0, 0, -4), (6, 0, -12), (0, 0, 50), (90, 0, -5)]
    scatter = tp.Scatter(baked(globe()), places, near=globe(), switch_size=25)
    far = tp.Scatter(baked(globe()), [(-150, 0, -400), (150, 0, -400)])
    stats = draw([scatter, far], tp.Camera((0, 0, 0), (0, 0, -1)), quality, SIZE).stats
    assert (stats.instances, stats.near_meshes, stats.cards, stats.splats) == (6, 1, 1, 2)
    assert (stats.instances_occluded, stats.instances_culled) == (0, 2)
    assert 0 < stats.triangles - globe().triangle_count <= 6
    assert all(time >= 0 for time in stats.pass_ms.values())


def test_stats_leave_out_the_shadow_passes():
    plain, shadowed = (
        draw(forest(), EYE_LEVEL, "fast", SIZE, sun=tp.Sun(shadows=on, shadow_distance=30)).stats
        for on in (False, True)
    )
    assert (plain.cards, plain.triangles, plain.draws) == (shadowed.cards, shadowed.triangles, shadowed.draws)


@both_qualities
def test_splats_stay_out_of_the_pixels_of_nearer_cards(quality):
    crowd = np.random.default_rng(0).uniform((-300, -300, -900), (300, 300, -800), (5000, 3))
    near, camera = tp.Scatter(baked(globe()), (0, 0, -5)), tp.Camera((0, 0, 0), (0, 0, -1))
    alone, both = (
        draw(near, camera, quality),
        draw([near, tp.Scatter(baked(globe()), crowd, tint="red")], camera, quality),
    )
    solid = alone.rgba[..., 3] == 255
    np.testing.assert_allclose(linear(both)[solid], linear(alone)[solid], atol=0.01)


@pytest.mark.parametrize("spacing", [12, 20, 45])
def test_the_smallest_cards_have_a_slice_without_blending_at_any_spacing(spacing):
    for thresholds in THRESHOLDS.values():
        scaled = thresholds.for_spacing(spacing)
        assert scaled.cuts[-1] == scaled.blend <= thresholds.blend
