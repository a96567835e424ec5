"""How labels are drawn and changed. Most use a font of plain blocks, whose pictures are easy to work out."""

import copy
import pickle

import numpy as np
import pytest
from lettering import SQUARE, alpha, dejavu, drawn, freetype, in_pixels, likeness, save_font
from pictures import (
    assert_same_frame,
    both_qualities,
    centroid,
    changed_pixels,
    draw,
    front,
    linear,
    middle,
    scene_of,
)
from shapes import baked, globe, panel

import trompe as tp
from trompe.gpu.device import device
from trompe.labels.drawing import glyph_atlas, gpu_labels
from trompe.labels.drawing.placement import declutter

pytestmark = pytest.mark.filterwarnings("error")

ORIGIN = (0, 0, 0)
# The block "S" is 0.7 em square. This pivot is its middle.
ON_THE_BLOCK = (0.45, 0.59 / 1.2)
both_ways = pytest.mark.parametrize("units", ["px", "m"], ids=["bitmaps", "glyphs"])


@pytest.fixture(scope="module")
def blocks(tmp_path_factory):
    font = save_font(tmp_path_factory.mktemp("fonts") / "blocks.ttf", "Blocks")

    def make(texts="S", positions=ORIGIN, **options):
        return tp.Labels(
            texts, positions, **{"font": font, "size": 20, "outline": 0, "pivot": ON_THE_BLOCK} | options
        )

    return make


def ink_box(frame):
    """Left, top, right and bottom."""
    rows, columns = np.nonzero(alpha(frame) > 0.5)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def shown(frame):
    return set(np.unique(frame.ids[..., 1]).tolist()) - {-1}


@both_qualities
@pytest.mark.parametrize(("em", "least"), [(8, 0.8), (12, 0.88), (30, 0.95), (50, 0.96), (180, 0.985)])
def test_text_matches_freetype_at_any_size(quality, em, least):
    text, size = "Rg&e8", (4 * em, 4 * (em // 3 + 1))
    reference = freetype(text, dejavu(), em, size, times=min(16, 1500 // em))
    ours = drawn(text, em, size, quality, font=dejavu(), snap=False)
    assert likeness(ours, reference) > least
    assert ours.sum() == pytest.approx(reference.sum(), rel=0.06)


def test_a_corner_is_sharp_and_its_outline_round_when_an_em_is_a_hundred_pictures_wide(blocks):
    labels = blocks(size=6400, pivot=(0.1, 0.2), outline=20 / 6400, color="white", outline_color="#ff0000")
    frame = in_pixels(labels)
    y, x = np.indices((64, 64)) - 31.5
    outside = np.hypot(np.minimum(x, 0), np.maximum(y, 0))
    np.testing.assert_array_equal(frame.rgba[..., 1] > 128, outside == 0)
    assert np.abs(alpha(frame) - np.clip(20.5 - outside, 0, 1)).max() < 0.15


@pytest.mark.parametrize("size", [30, 80])
def test_overlapping_strokes_leave_no_seams(blocks, size):
    coverage = alpha(in_pixels(blocks("X", size=size, units="m", offset=(0.4, 0.4))))
    assert coverage[31, 32 - size // 4 : 32 + size // 4].min() == 1
    assert coverage.sum() == pytest.approx((2 * 0.7 * 0.2 - 0.2**2) * size**2, rel=0.02)


@both_ways
def test_a_wide_outline_does_not_cover_the_next_letter(tmp_path, units):
    font = save_font(tmp_path / "close.ttf", "Close", {"S": [[(0, 0), (0, 700), (900, 700), (900, 0)]]})
    labels = tp.Labels("SSS", ORIGIN, font=font, size=20, units=units, outline=0.25, color="#00ff00")
    frame = in_pixels(labels, (80, 32))
    assert (frame.rgba[16, :, 1] > 200).sum() == 3 * 18
    assert ink_box(frame) == [5, 4, 73, 28]


@both_ways
def test_opacity_is_of_fill_and_outline_together(blocks, units):
    frame = in_pixels(blocks(size=30, units=units, outline=0.2, opacity=0.4, color="#3366cc"))
    np.testing.assert_allclose(middle(frame), (0x33, 0x66, 0xCC, 102), atol=2)
    np.testing.assert_allclose(frame.rgba[32, 18:46, 3], 102, atol=2)
    assert not shown(frame)


@pytest.mark.parametrize(
    ("options", "box"),
    [
        ({"pivot": (0, 0)}, [34, 13, 48, 27]),
        ({"pivot": (1, 1)}, [14, 37, 28, 51]),
        ({"offset": (10, 5)}, [35, 20, 49, 34]),
        ({"pivot": (0, 0.2), "roll": 90}, [18, 16, 32, 30]),
        ({"pivot": (0, 0.2), "roll": 90, "offset": (10, 0)}, [28, 16, 42, 30]),
    ],
)
def test_pivot_offset_and_roll(blocks, options, box):
    assert ink_box(in_pixels(blocks(**options))) == box


def test_text_is_not_mirrored_from_any_side(blocks):
    for eye in [(0, 0, 10), (0, 0, -10), (10, 0, 0), (0, 10, 0)]:
        frame = draw(blocks("T", size=30), tp.Camera(eye, ORIGIN), "fast")
        np.testing.assert_allclose(centroid(alpha(frame)), (28.5, 35.5), atol=0.7)


@both_ways
@pytest.mark.parametrize(("align", "left"), [("left", 18), ("center", 28), ("right", 38)])
def test_lines_are_aligned_and_spaced(blocks, units, align, left):
    labels = blocks(
        "SSS\n\nS", (-15, 25, 0), size=10, units=units, align=align, line_spacing=1.5, pivot=(0, 1)
    )
    coverage = alpha(in_pixels(labels))
    np.testing.assert_allclose(centroid(coverage[32:]), (left + 3.5, 7 + 9.6 + 30 - 3.5 - 32), atol=0.5)


def test_metres_shrink_with_distance_and_pixels_do_not(blocks):
    def side(units, size, distance):
        camera = tp.Camera((0, 0, distance), ORIGIN, fov=90)
        return np.sqrt(alpha(draw(blocks(size=size, units=units), camera, "fast")).sum())

    assert [side("m", 2, 2), side("m", 2, 4)] == pytest.approx([22.4, 11.2], rel=0.02)
    assert [side("px", 20, 2), side("px", 20, 400)] == pytest.approx([14, 14], rel=0.02)


def test_pixels_are_larger_on_a_denser_screen(blocks):
    labels = blocks(
        "S", [ORIGIN, (24, 0, -1)], size=10, offset=(-5, 0), outline=0.1, declutter=True, spacing=4
    )
    scene, renderer = scene_of(labels), tp.Renderer((64, 64), "fast")
    assert shown(renderer.render(scene, front(64))) == {0, 1}
    renderer.pixel_ratio = 2
    assert ink_box(renderer.render(scene, front(64))) == [13, 23, 31, 41]


@both_qualities
@both_ways
def test_geometry_hides_a_label_unless_told_otherwise(blocks, quality, units):
    wall = tp.Actor(panel(16, color="#0000ff"), position=(-16, 0, 2))

    def row(**options):
        labels = blocks(**{"positions": (-2, 0, 0), "units": units, "color": "#ff0000"} | options)
        frame = in_pixels([wall, labels], quality=quality)
        np.testing.assert_array_equal(frame.ids[32, :, 0] == 1, linear(frame)[32, :, 0] > 0.5)
        return np.flatnonzero(frame.ids[32, :, 0] == 1).tolist()

    assert row() == row(depth_bias=1.9) == []
    assert row(depth_test=False) == row(depth_bias=2.1) == list(range(23, 37))
    assert row(depth_test="per_pixel") == row(depth_test="per_pixel", depth_bias=1.9) == list(range(32, 37))
    assert row(positions=(2, 0, 0)) == list(range(27, 41))


def strip_of(heights):
    """From -4 to 4 across and up, with evenly spaced heights towards the viewer from left to right."""
    xs = np.linspace(-4, 4, len(heights))
    points = [(x, y, z) for x, z in zip(xs, heights, strict=True) for y in (-4, 4)]
    faces = [np.add(face, 2 * i) for i in range(len(heights) - 1) for face in [(0, 2, 1), (1, 2, 3)]]
    return points, faces


@both_qualities
@both_ways
@pytest.mark.parametrize(
    "camera", [front(8), tp.Camera((0, 0, 30), ORIGIN, fov=15)], ids=["parallel", "lens"]
)
@pytest.mark.parametrize(
    ("heights", "opacity"),
    [((8, -8), 1), ((8, 0, 8), 1), ((-8, 0, -8), 1), ((8, -8), 0.45)],
    ids=["slope", "valley", "ridge", "glass"],
)
def test_a_label_on_a_surface_shows_whole(blocks, quality, units, camera, heights, opacity):
    surface = tp.Actor(tp.Model.from_arrays(*strip_of(heights), color="#0000ff", opacity=opacity))
    labels = blocks(units=units, size=20 if units == "px" else 2.5, color="#ff0000")
    frame = draw([surface, labels], camera, quality)
    labels.depth_test = False
    assert_same_frame(frame, draw([surface, labels], camera, quality))


@both_qualities
def test_labels_on_rough_ground_show_where_a_ray_reaches_them(blocks, quality):
    random = np.random.default_rng(3)
    land = tp.Actor(tp.Terrain(random.uniform(0, 12, (9, 9)), 100).model)
    scene, eye = scene_of(land), np.array([0, 22, 90])
    points = scene.raycast(random.uniform(-35, 35, (300, 3)) * (1, 0, 1) + (0, 50, 0), (0, -1, 0)).points
    is_seen = np.linalg.norm(scene.raycast(eye, points - eye).points - points, axis=1) < 1e-3
    assert 60 < is_seen.sum() < 240

    def count(which):
        things = [land, blocks("S", points[which], size=2)]
        return draw(things, tp.Camera(eye, ORIGIN), quality, (400, 200)).stats.labels

    # Within a pixel of a ridge, it may go either way.
    assert count(is_seen) >= 0.98 * is_seen.sum()
    assert count(~is_seen) <= 0.25 * (~is_seen).sum()


@both_qualities
@pytest.mark.parametrize("x", [-3, 3])
def test_an_anchor_just_outside_the_picture_is_tested_against_the_surface_at_the_edge(blocks, quality, x):
    slope = tp.Actor(tp.Model.from_arrays(*strip_of((4, -4))))
    for z, expected in [(-x, {0}), (-x - 1.3, set())]:
        frame = draw([slope, blocks("SSSSS", (x, 0, z))], front(4), quality)
        assert set(frame.ids[frame.ids[..., 0] == 1, 1]) == expected


def test_ids_of_an_old_frame_have_the_labels_that_showed_then(blocks):
    wall = tp.Actor(panel(10), position=(-16, 0, 2))
    scene, renderer = scene_of(wall, blocks("S", [(-16, 0, 0), (16, 0, 0)])), tp.Renderer((64, 64), "fast")
    frame = renderer.render(scene, front(64))
    wall.position = (16, 0, 2)
    assert renderer.render(scene, front(64)).ids[32, [16, 48], 0].tolist() == [1, 0]
    assert frame.ids[32, [16, 48], 0].tolist() == [0, 1]
    assert frame.stats.labels == 1


@both_qualities
def test_an_impostor_hides_a_label(blocks, quality):
    ball = tp.Scatter(baked(globe(), views=16, resolution=32), [(0, 0, 3)], near=None)
    for depth_test, is_red in [(True, False), ("per_pixel", False), (False, True)]:
        frame = draw([ball, blocks(size=70, color="#ff0000", depth_test=depth_test)], front(4), quality)
        assert (frame.ids[..., 0] == 1).any() == (depth_test is not True)
        assert (tuple(middle(frame)) == (255, 0, 0, 255)) == (frame.ids[32, 32, 0] == 1) == is_red


@both_qualities
def test_labels_on_a_model_still_show_on_its_impostor_and_those_behind_do_not(blocks, quality):
    eye, aims = np.array([2, 1, 6]), np.random.default_rng(0).uniform(-0.4, 0.4, (100, 3))
    points = scene_of(tp.Actor(globe())).raycast(eye, aims - eye).points
    ball = tp.Scatter(baked(globe()), [ORIGIN], near=None)
    for where, count in [(points, 100), (eye + 1.3 * (points - eye), 0)]:
        assert draw([ball, blocks("S", where)], tp.Camera(eye, fov=22), quality).stats.labels == count


@both_ways
def test_labels_blend_from_far_to_near_across_collections(blocks, units):
    def at(depths, colors):
        return blocks("S", [(0, 0, z) for z in depths], units=units, color=colors, opacity=0.5)

    frame = in_pixels([at([3, 1], ["#ff0000", "#0000ff"]), at([2], "#00ff00")], background="black")
    np.testing.assert_allclose(middle(frame)[:3], (188, 137, 99), atol=2)


@both_ways
def test_a_pane_of_glass_tints_only_the_labels_behind_it(blocks, units):
    glass = tp.Actor(panel(40, color="#000000", opacity=0.5), rotation=5)
    labels = blocks("S", [(-16, 0, 0.5), (16, 0, 0.5)], units=units, opacity=0.5)
    frame = in_pixels([glass, labels], background="black", sun=None, sky=None)
    assert linear(frame)[32, [16, 48], 0] == pytest.approx([0.25, 0.5], abs=0.01)


def test_ids_depth_and_picking_are_of_the_frame_that_was_drawn(blocks):
    labels = blocks("S", [(99, 0, 0), (-16, 0, 1), (16, 0, 2)], outline=0.1)
    labels.remove([0])
    scene, renderer = scene_of(tp.Actor(panel(), position=(0, 20, 0)), labels), tp.Renderer((64, 64), "fast")
    frame = renderer.render(scene, front(64))
    labels.update(texts=["TX", "X"], positions=[(0, 0, 0), (0, 20, 5)])
    renderer.render(scene, front(64))
    picked = renderer.pick(32, 12)
    assert (picked.object, picked.item) == (labels, 2)
    assert frame.ids[32, [16, 32, 48]].tolist() == [[1, 1], [-1, -1], [1, 2]]
    assert frame.depth[32, [16, 48]].tolist() == [9, 8]
    np.testing.assert_array_equal(frame.ids[20:, :, 0] == 1, alpha(frame)[20:] > 0.5)
    assert frame.stats.labels == 2


@both_ways
def test_fog_and_fading(blocks, units):
    fog = tp.Fog("#0000ff", near=0, far=5)
    assert middle(in_pixels(blocks(units=units), fog=fog)).tolist() == [0, 0, 255, 255]
    assert middle(in_pixels(blocks(units=units, fog=False), fog=fog)).tolist() == [255] * 4
    assert middle(in_pixels(blocks(units=units, fade_far=(9, 13))))[3] == pytest.approx(191, abs=1)
    assert middle(in_pixels(blocks(units=units, fade_near=(9, 13))))[3] == pytest.approx(64, abs=1)


def test_a_long_label_shows_when_its_position_is_out_of_view_but_not_when_behind(blocks):
    assert alpha(in_pixels(blocks("S" * 20, (-300, 0, 0), pivot=(0, 0.5)))).any()
    assert alpha(in_pixels(blocks("S" * 20, (0, -300, 0), pivot=(0, 0.5), roll=90))).any()
    frame = draw(blocks("S", [(0, 0, 20), (0, 0, 10)]), tp.Camera((0, 0, 10), ORIGIN), "fast")
    assert not alpha(frame).any()
    assert frame.stats.labels == 0


def test_map_coordinates_cost_no_precision(blocks):
    def frame(origin):
        labels = blocks("T", np.add(origin, (0.013, 0.007, 0)), size=0.1, units="m")
        return draw(labels, tp.Camera(np.add(origin, (0, 0.01, 0.3)), origin), "fast")

    assert alpha(frame(ORIGIN)).any()
    assert changed_pixels(frame(ORIGIN), frame((500_000.3, 77.7, 4_100_000.6)), by=3) == 0


def test_bitmaps_are_the_same_as_glyphs():
    random = np.random.default_rng(0)
    texts = ["Ágj\nÅ_y", "fjord", "سمك باب", "(f)\nW\nij"] * 3
    style = {"size": random.uniform(8, 30, 12), "outline": random.choice([0, 0.1, 0.25], 12)}
    labels = tp.Labels(texts, random.uniform(-60, 60, (12, 3)) * (1, 1, 0.1), font=dejavu(), **style)
    cached, uncached = (in_pixels(labels, (128, 128), shortcuts=on) for on in (True, False))
    assert alpha(cached).sum() > 3000
    assert np.abs(alpha(cached) - alpha(uncached)).max() < 0.02


@both_qualities
@pytest.mark.parametrize("options", [{}, {"outline": 0}, {"opacity": 0.5}, {"opacity": 0.5, "outline": 0.25}])
def test_bitmaps_and_glyphs_agree_where_letters_overlap(quality, options):
    labels = tp.Labels("AVAffi wo سمك باب", ORIGIN, font=dejavu(), size=20, **options)
    cached, uncached = (in_pixels(labels, (224, 32), quality, shortcuts=on) for on in (True, False))
    assert alpha(uncached).max() == pytest.approx(options.get("opacity", 1), abs=0.02)
    assert (np.abs(linear(cached) - linear(uncached)).max(axis=-1) > 0.04).sum() < 40


def test_a_label_that_counts_for_ever_takes_no_more_room():
    counter, glyphs = tp.Labels("0", ORIGIN), glyph_atlas.GlyphAtlas()
    held = gpu_labels.GpuLabels(counter.items, glyphs)
    for number in range(100):
        counter.update(texts=f"{number:0500}")
        held = gpu_labels.GpuLabels(counter.items, glyphs) if held.is_outgrown else held
        held.refresh()
    assert held.resources["letters"].size < 200_000


@pytest.mark.parametrize("target", [(0, 0, -1), (0.7, 0, -1)])
def test_a_fade_stays_the_same_as_the_camera_turns(blocks, target):
    labels = blocks(positions=(0, 0, -10), fade_far=(9, 13))
    frame = draw(labels, tp.Camera(ORIGIN, target, fov=120), "fast")
    assert alpha(frame).max() == pytest.approx(0.75, abs=0.01)


@both_ways
def test_the_picture_does_not_depend_on_earlier_edits(monkeypatch, units):
    monkeypatch.setattr(gpu_labels, "MAX_STALE_LETTERS", 150)
    random = np.random.default_rng(1)

    def words(count):
        return ["".join(map(chr, random.integers(0xC0, 0x17F, 5))) + "\nx" for _ in range(count)]

    def places(count):
        return random.uniform(-50, 50, (count, 3)) * (1, 1, 0.1)

    labels = tp.Labels(words(6), places(6), units=units, size=14, font=dejavu())
    scene, renderer = scene_of(labels), tp.Renderer((96, 96), "fast")
    for step in range(12):
        renderer.render(scene, front(96))
        labels.add(places(9), words(9), outline=0.2)
        labels.update(labels.ids[::2][:4], texts=words(4), size=10 + step, color=random.random(3))
        labels.remove(labels.ids[1 :: 2 if step % 5 else 1][:30])
        labels.align, labels.bold = ("left", "right")[step // 4 % 2], step > 7
    fresh = tp.Renderer((96, 96), "fast").render(scene, front(96))
    assert_same_frame(renderer.render(scene, front(96)), fresh)


def test_a_full_atlas_of_glyphs_is_emptied_and_too_many_at_once_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(glyph_atlas, "max_texture_side", lambda: 512)
    characters = "".join(map(chr, range(0x4E00, 0x4E00 + 80)))
    font = save_font(tmp_path / "many.ttf", "Many", dict.fromkeys(characters, (SQUARE,)))
    labels = tp.Labels(characters[:40], ORIGIN, font=font)
    scene, renderer = scene_of(labels), tp.Renderer((64, 64), "fast")
    first = renderer.render(scene, front(64))
    labels.update(texts=characters)
    with pytest.raises(tp.TrompeError, match="more different glyphs"):
        renderer.render(scene, front(64))
    labels.update(texts=characters[40:])
    assert_same_frame(renderer.render(scene, front(64)), first)


@both_ways
def test_editing_one_of_10_000_labels_uploads_only_that_one(blocks, monkeypatch, units):
    positions = np.random.default_rng(0).uniform(-30, 30, (10_000, 3)) * (1, 1, 0.1)
    labels = blocks("ST", positions, size=2, units=units)
    scene, renderer, sent = scene_of(labels), tp.Renderer((64, 64), "fast"), []
    write = device().queue.write_buffer
    monkeypatch.setattr(
        device().queue, "write_buffer", lambda *given: (sent.append(given[2].nbytes), write(*given))
    )

    def bytes_sent(**changes):
        labels.update([4321], **changes)
        sent.clear()
        return renderer.render(scene, front(64)), sum(sent)

    (before, whole), (_, idle) = bytes_sent(), bytes_sent()
    assert whole > 1_000_000
    assert idle < 4000
    for changes in [
        {"texts": "TSTST"},
        {"positions": positions[4321] * (-1, 1, 1)},
        {"size": 20, "color": "red"},
    ]:
        after, edited = bytes_sent(**changes)
        assert edited - idle < 1500
    assert changed_pixels(before, after) > 0


def test_decluttering_keeps_the_higher_priority_and_then_the_nearer(blocks):
    labels = blocks("S", [(-20, 0, 0), (-10, 0, 1), (0, 0, 0), (20, 20, 0)], declutter=True)
    assert shown(in_pixels(labels)) == {1, 3}
    labels.update([0], priority=1)
    assert shown(in_pixels(labels)) == {0, 2, 3}
    labels.spacing = 8
    assert shown(frame := in_pixels(labels)) == {0, 3}
    assert frame.stats.labels == 2


@both_qualities
@pytest.mark.parametrize(
    "unseen",
    [
        {"positions": (24, 0, -5)},
        {"positions": (24, 0, -5), "depth_test": "per_pixel"},
        {"opacity": 0.01},
        {"fade_far": (1, 10)},
        {"fade_near": (9.9, 20)},
        {"positions": (24, 0, -50), "depth_test": False},
        {"positions": (40, 0, 0)},
        {"size": 0.3},
    ],
    ids=["hidden", "hidden by pixel", "clear", "faded out", "faded in", "fogged", "outside", "speck"],
)
def test_a_label_that_does_not_show_pushes_out_no_other(blocks, quality, unseen):
    wall, fog = tp.Actor(panel(20), position=(24, 0, -2)), tp.Fog(near=30, far=50)
    rival = {"positions": (24, 0, 0), "priority": 1, "declutter": True}

    def is_shown(options):
        things = [wall, blocks("S", (24, 0, 0), declutter=True), blocks(**options)]
        return (in_pixels(things, quality=quality, fog=fog).ids[..., 0] == 1).any()

    assert not is_shown(rival)
    assert is_shown(rival | unseen)


def test_collections_that_declutter_do_so_together(blocks):
    low, high = blocks("S", (-5, 0, 1), declutter=True), blocks("S", (5, 0, 0), declutter=True, priority=1)
    frame = in_pixels([low, high, blocks("S", (5, 10, 0))])
    assert np.unique(frame.ids[..., 0]).tolist() == [-1, 1, 2]


def test_decluttering_agrees_with_testing_every_pair():
    random = np.random.default_rng(2)
    corners = random.integers(0, 300, (2, 1500))
    boxes = np.concatenate([corners, corners + random.integers(1, (60, 20), (1500, 2)).T])
    kept = []
    for index, box in enumerate(boxes.T):
        others = boxes[:, kept].T
        if not ((box[:2] < others[:, 2:]) & (others[:, :2] < box[2:])).all(axis=1).any():
            kept.append(index)
    assert np.flatnonzero(declutter(boxes.astype(float), (400, 400))).tolist() == kept


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_has_the_same_font_and_texts_of_its_own(blocks, copied):
    labels = blocks(["S", "T", "X"], [(-20, 0, 0), ORIGIN, (20, 0, 0)], color="red")
    labels.remove([1])
    other = copied(labels)
    assert_same_frame(in_pixels(other), in_pixels(labels))
    other.update([2], texts="T")
    assert (labels.texts, other.texts) == (["S", "X"], ["S", "T"])


def test_nothing_to_draw(blocks):
    cleared = blocks()
    cleared.clear()
    cleared.update(positions=[], texts=[], color=[])
    cleared.bold = True
    empty = [cleared, blocks([], []), blocks(["", " ", "\n"], [ORIGIN] * 3, declutter=True), blocks(size=0)]
    frame = in_pixels([*empty, blocks(opacity=0), blocks(visible=False), blocks(layers=0)])
    assert not frame.rgba.any()
    assert not shown(frame)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"texts": ["a", "b", "c"]}, "3 texts for 2 labels"),
        ({"texts": ["a", None]}, "texts must be strings; item 1 is None"),
        ({"texts": b"oak"}, "texts must be a string or a list"),
        ({"texts": {"a", "b"}}, "texts must be a string or a list"),
        ({"texts": ["a", "\udc80"]}, "item 1 is not valid Unicode"),
        ({"texts": "a" * 10_001}, "10,001 characters"),
        ({"size": [1, -1]}, "size must be from 0 .*item 1"),
        ({"outline": 2}, "outline must be from 0 to 0.25, as a share of the size"),
        ({"color": "blurple"}, "color must be a colour"),
        ({"pivot": (0, 0, 0)}, "pivot has shape"),
    ],
)
def test_bad_values_are_refused_and_change_nothing(given, message):
    good = {"texts": ["a", "b"], "positions": [(1, 2, 3)] * 2}
    labels = tp.Labels(**good)
    revision = labels.items.revision
    for change in (tp.Labels, labels.add, labels.update):
        with pytest.raises(tp.TrompeError, match=message):
            change(**good | given)
    assert labels.items.revision == revision


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("font", "No Such Sans", "no installed font is called 'No Such Sans'"),
        ("font", "missing.ttf", "missing.ttf: no such file"),
        ("font", 12, "font must be a file or the name"),
        ("language", "Korean", "language must be a tag"),
        ("align", "middle", "align must be one of left, center, right"),
        ("depth_test", "false", "depth_test must be True, False or 'per_pixel'"),
        ("units", "pt", "units must be one of"),
        ("fade_far", (9, 1), "fade_far must be two distances"),
    ],
)
def test_bad_settings_are_refused(name, value, message):
    with pytest.raises(tp.TrompeError, match=message):
        setattr(tp.Labels("Oak", ORIGIN), name, value)


def test_too_much_text_is_refused():
    with pytest.raises(tp.TrompeError, match="5,000,000 characters in all"):
        tp.Labels("a" * 5000, np.zeros((1000, 3)))
