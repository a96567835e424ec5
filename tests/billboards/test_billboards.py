"""Where billboards stand, how they turn and what they show."""

import numpy as np
import pytest
from pictures import (
    assert_same_frame,
    both_qualities,
    centroid,
    changed_pixels,
    coverage,
    draw,
    front,
    linear,
    middle,
    scene_of,
    towards,
)
from shapes import disc, fence, panel

import trompe as tp
from trompe.render.quads import QUADS_PER_DRAW

WHITE = np.full((4, 4, 3), 255, np.uint8)
RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
QUARTERS = np.array([[RED, GREEN], [BLUE, YELLOW]], np.uint8).repeat(16, 0).repeat(16, 1)
ORIGIN = [(0, 0, 0)]

each_alpha = pytest.mark.parametrize("alpha", ["cutout", "blend"])


def box_of(frame):
    """Left, top, right and bottom of what is covered, in pixels."""
    rows, columns = np.nonzero(frame.rgba[..., 3] > 127)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def quarters_of(frame):
    return [tuple(frame.rgba[y, x, :3]) for y in (24, 40) for x in (24, 40)]


def at_time(billboards, time, camera=None):
    return tp.Renderer((64, 64), "fast").render(scene_of(billboards), camera or front(), time)


@both_qualities
@each_alpha
def test_a_picture_is_upright_and_not_mirrored_along_any_parallel_view(quality, alpha):
    for direction in ((0, 0, 1), (0, 0, -1), towards(70, 40)):
        camera = tp.Camera.orthographic(10 * np.array(direction), (0, 0, 0), height=2)
        frame = draw(tp.Billboards(QUARTERS, ORIGIN, alpha=alpha), camera, quality)
        assert box_of(frame) == [16, 16, 48, 48]
        assert quarters_of(frame) == [RED, GREEN, BLUE, YELLOW]


def test_facing_the_eye_of_a_parallel_view_is_facing_along_its_axis():
    camera = tp.Camera.orthographic(3 * towards(30, 20), (0, 0, 0), height=4)
    eye, view = (draw(tp.Billboards(QUARTERS, [(1, 0.3, 0)], facing=it), camera) for it in ("eye", "view"))
    assert coverage(eye) > 200
    assert changed_pixels(eye, view, by=8) == 0


def test_size_pivot_and_roll():
    def box(image=WHITE, **traits):
        return box_of(draw(tp.Billboards(image, ORIGIN, **traits), front(), "fast"))

    assert box(size=(1.5, 0.5)) == [8, 24, 56, 40]
    assert box(WHITE[:2], size=0.5) == [16, 24, 48, 40]
    assert box(size=0.5, pivot=(0, 0)) == [32, 16, 48, 32]
    assert box(size=(0.75, 0.25), pivot=(0, 0), roll=90) == [24, 8, 32, 32]
    turned = draw(tp.Billboards(QUARTERS, ORIGIN, roll=90), front(), "fast")
    assert quarters_of(turned) == [GREEN, YELLOW, RED, BLUE]


@both_qualities
def test_metres_shrink_with_distance_and_pixels_do_not(quality):
    for distance in (2, 4):
        camera = tp.Camera((0, 0, distance), (0, 0, 0), fov=90)
        assert coverage(draw(tp.Billboards(WHITE, ORIGIN), camera, quality)) == (32 / distance) ** 2
        assert coverage(draw(tp.Billboards(WHITE, ORIGIN, size=10, units="px"), camera, quality)) == 100
    dense = tp.Renderer((64, 64), quality, pixel_ratio=2)
    assert coverage(dense.render(scene_of(tp.Billboards(WHITE, ORIGIN, size=10, units="px")), camera)) == 400


@pytest.mark.parametrize(
    ("options", "up", "height"),
    [
        ({"facing": "upright"}, (0, 1, 0), 1),
        ({"facing": "axis", "axis": (2, 2, 1)}, (2, 2, 1), 1),
        ({"facing": "velocity", "velocity": (-4, 0, 3), "stretch": 0.1}, (-4, 0, 3), 1.5),
        ({"facing": "velocity"}, (0, 1, 0), 1),
        ({"facing": "eye"}, None, 1),
    ],
)
def test_each_facing_matches_a_mesh_turned_by_hand(options, up, height):
    centre, eye = np.array([0.6, 0.2, 0]), np.array([-1, 1.5, 2.5])
    up = np.cross(eye - centre, np.cross((0, 1, 0), eye - centre)) if up is None else np.array(up)
    axes = [vector / np.linalg.norm(vector) for vector in (np.cross(up, eye - centre), up)]
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([axes[0], height * axes[1], np.cross(*axes), centre])
    camera = tp.Camera(eye, (0, 0, 0))
    mesh = draw(tp.Actor(panel(0.5, texture=QUARTERS, unlit=True).transformed(matrix)), camera, "fast")
    frame = draw(tp.Billboards(QUARTERS, [centre], **options), camera, "fast")
    assert coverage(frame) > 200
    assert np.abs(linear(frame) - linear(mesh)).mean() < 0.002
    both = np.isfinite(frame.depth + mesh.depth)
    np.testing.assert_allclose(frame.depth[both], mesh.depth[both], atol=1e-3)


def test_a_large_near_quad_that_faces_the_eye_does_not_swing_as_the_camera_turns():
    def planes(facing):
        """How far along +Z the quad's pixels lie, from each of three directions of view."""
        scene, renderer = scene_of(tp.Billboards(WHITE, ORIGIN, size=3, facing=facing)), tp.Renderer((64, 64))
        for target in ((0, 0, 0), (1, 0, 0), (-0.5, 0.8, 0)):
            camera = tp.Camera((0, 0, 2), target, fov=90)
            depth = renderer.render(scene, camera).depth
            y, x = np.nonzero(np.isfinite(depth))
            rays = np.column_stack([(x + 0.5) / 32 - 1, 1 - (y + 0.5) / 32, -np.ones(len(x))]) @ camera.axes
            yield np.abs(2 + rays[:, 2] * depth[y, x]).max()

    assert max(planes("eye")) < 0.05 < 0.5 < max(planes("view"))


@each_alpha
@pytest.mark.parametrize("facing", ["upright", "eye"])
def test_degenerate_quads_spoil_nothing(alpha, facing):
    """One is straight below the camera, one at the camera, and two have a side of nothing."""
    camera = tp.Camera((0, 4, 0), (0, 0, 0), up=(0, 0, -1))
    positions, sizes = [(0, 0, 0), (0, 4, 0), (1, 0, 1), (-1, 0, 1)], [(1, 1), (1, 1), (0, 1), (1, 0)]
    options = {"facing": facing, "alpha": alpha}
    frame = draw(tp.Billboards(WHITE, positions, size=sizes, **options), camera, "fast")
    assert not np.isnan(frame.depth).any()
    assert set(frame.ids[..., 1].flat) <= {-1, 0}
    assert coverage(frame) == (
        pytest.approx(17**2, rel=0.15) if facing == "eye" else pytest.approx(0, abs=20)
    )


@each_alpha
def test_a_wide_one_is_drawn_with_its_centre_off_screen(alpha):
    # Enough others, far away, for culling to be worth while.
    positions = np.vstack([(1.5, 0, 0), np.full((3000, 3), 50.0)])
    frame = draw(tp.Billboards(WHITE, positions, size=(2, 0.5), alpha=alpha), front(), "fast")
    assert box_of(frame) == [48, 24, 64, 40]


def test_culling_changes_no_pixel():
    random = np.random.default_rng(0)
    traits = {"roll": random.uniform(0, 360, 4000), "pivot": random.uniform(-2, 3, (4000, 2))}
    positions = random.uniform(-20, 20, (4000, 3)).round()
    crowd = tp.Billboards(disc(), positions, color=random.random((4000, 3)), **traits)
    crowd.remove(crowd.ids[::7])
    camera = tp.Camera((0, 0, 0.5), (0, 0, -1))
    assert_same_frame(draw(crowd, camera, "fast"), draw(crowd, camera, "fast", culling=False))


@each_alpha
def test_each_item_has_its_own_image_and_colour_with_no_bleeding(alpha):
    images = [np.full(shape, color, np.uint8) for shape, color in (((7, 7, 3), RED), ((64, 64, 3), YELLOW))]
    for size in (0.5, 0.07):
        traits = {"image_index": [0, 1, 1], "color": ["white", "white", "#00ff00"], "size": size}
        items = tp.Billboards(images, [(-0.6, 0, 0), (0, 0, 0), (0.6, 0, 0)], alpha=alpha, **traits)
        frame = draw(items, front(), "fast")
        for item, color in enumerate((RED, YELLOW, GREEN)):
            assert {tuple(pixel) for pixel in frame.rgba[frame.ids[..., 1] == item, :3]} == {color}


def test_a_flipbook_plays_from_its_birth_even_after_a_month():
    for born in (0.0, 30 * 86400 + 0.02):
        book = tp.Billboards(QUARTERS, ORIGIN, grid=(2, 2), fps=10, born=born)
        shown = [tuple(middle(at_time(book, born + age))[:3]) for age in (0, 0.1, 0.29, 0.3, 0.4, -0.05)]
        assert shown == [RED, GREEN, BLUE, YELLOW, RED, YELLOW]
        book.loop = False
        assert [coverage(at_time(book, born + age)) for age in (-0.01, 0, 0.39, 0.41)] == [0, 1024, 1024, 0]
    assert book.is_animated
    assert not tp.Billboards(QUARTERS, ORIGIN).is_animated


def test_a_flipbook_keeps_to_its_own_image_and_may_crossfade():
    books = tp.Billboards([QUARTERS // 2, QUARTERS], ORIGIN, grid=(2, 2), fps=1, image_index=7, alpha="blend")
    assert tuple(middle(at_time(books, 1.25))[:3]) == RED
    books.crossfade = True
    np.testing.assert_allclose(linear(at_time(books, 1.25))[32, 32], (0.75, 0.25, 0, 1), atol=0.01)


def test_a_cut_out_keeps_what_reaches_its_threshold():
    ramp = np.full((64, 64, 4), 255, np.uint8)
    ramp[..., 3] = np.linspace(0, 255, 64)
    cut = tp.Billboards(ramp, ORIGIN, size=2)
    assert coverage(draw(cut, front(), "fast")) == pytest.approx(0.7 * 64**2, rel=0.02)
    cut.threshold = 0.8
    assert coverage(draw(cut, front(), "fast")) == pytest.approx(0.2 * 64**2, rel=0.05)


@both_qualities
def test_a_thin_fence_keeps_its_coverage_and_colour_as_it_shrinks(quality):
    for pixels in (400, 120, 24, 8):
        bars = tp.Billboards(fence(256), ORIGIN, size=pixels, units="px", roll=20)
        frame = draw(bars, front(), quality, (2 * pixels, 2 * pixels))
        assert coverage(frame) == pytest.approx(pixels**2 / 4, rel=0.05, abs=2)
        assert frame.rgba[frame.rgba[..., 3] > 0, :3].min() >= 250


def test_blended_specks_smaller_than_a_pixel_do_not_flicker():
    for x in np.linspace(0, 1 / 32, 5):
        speck = tp.Billboards(WHITE, [(x + 0.003, 0.01, 0)], size=0.5, units="px", alpha="blend")
        assert coverage(draw(speck, front(), "fast")) == pytest.approx(0.25, abs=0.01)


@each_alpha
def test_fading_and_scaling_follow_the_distance(alpha):
    options = {"size": 40, "units": "px", "alpha": alpha, "fade_near": (1, 3), "fade_far": (10, 20)}
    item = tp.Billboards(WHITE, ORIGIN, **options)

    def shown(distance):
        return coverage(draw(item, tp.Camera((0, 0, distance), (0, 0, 0)), "fast")) / 1600

    assert [shown(distance) for distance in (0.9, 2, 5, 17.5, 21)] == pytest.approx(
        [0, 0.5, 1, 0.25, 0], abs=0.02
    )
    item.scale_by_distance = ((4, 1.5), (8, 0.5))
    assert [shown(distance) for distance in (3.5, 6, 9)] == pytest.approx([2.25, 1, 0.25], abs=0.02)


def test_wind_moves_the_tip_and_leaves_the_root():
    blade = tp.Billboards(WHITE, [(0, -0.75, 0)], size=(0.1, 1.5), pivot=(0.5, 0), wind=(0.5, 0, 0))
    alphas = [linear(at_time(blade, time))[..., 3] for time in np.arange(0, 6, 0.5)]
    roots, tips = (
        np.array([centroid(alpha[rows])[0] for alpha in alphas]) for rows in (np.s_[55:], np.s_[:20])
    )
    assert np.abs(roots - 32).max() < 1
    assert np.ptp(tips) > 5
    assert 35 < tips.mean() < tips.max() < 32 + 0.5 * 48
    assert changed_pixels(at_time(blade, 1), at_time(blade, 1 + 30 * 86400)) == 0


@each_alpha
def test_map_coordinates_draw_what_the_origin_does(alpha):
    positions = np.random.default_rng(0).uniform(-1, 1, (30, 3))

    def seen_at(place):
        items = tp.Billboards(QUARTERS, positions + place, size=0.2, alpha=alpha)
        return draw(items, tp.Camera(np.add(place, (0, 0, 3)), place))

    assert changed_pixels(seen_at((0, 0, 0)), seen_at((500_000.3, 120, 4_100_000.7)), by=8) < 10


@each_alpha
def test_edits_draw_what_a_new_renderer_does(alpha):
    random = np.random.default_rng(2)

    def places(count):
        return random.uniform(-1, 1, (count, 3))

    first, second = (tp.Billboards(it, places(20), size=0.3, alpha=alpha) for it in (disc(), QUARTERS))
    scene, renderer, camera = scene_of(first, second), tp.Renderer((64, 64), "fast"), front()
    edits = [
        lambda: first.update(positions=places(20)),
        lambda: first.update([3, 17], color=["red", "blue"], roll=30),
        lambda: first.add(places(50), opacity=0.7),
        lambda: first.remove(first.ids[:5]),
        lambda: first.remove(first.ids[:45]),
        lambda: second.add(places(2)),
        lambda: setattr(second, "visible", False),
        lambda: setattr(second, "visible", True),
        lambda: setattr(camera, "position", (0, 0, 600)) or setattr(camera, "far", 1000),
        lambda: setattr(first, "alpha", "add"),
        lambda: first.clear(),
        lambda: first.add(places(3)),
        lambda: scene.remove(second),
    ]
    renderer.render(scene, camera)
    for edit in edits:
        edit()
        frame = renderer.render(scene, camera)
        assert_same_frame(frame, tp.Renderer((64, 64), "fast").render(scene, camera))
        assert frame.stats.billboards == sum(len(each) for each in scene if each.visible)


@both_qualities
@each_alpha
def test_nothing_is_drawn_of_what_is_empty_hidden_or_on_another_layer(quality, alpha):
    emptied = tp.Billboards(WHITE, ORIGIN, alpha=alpha)
    emptied.remove([0])
    emptied.update(positions=[])
    others = [tp.Billboards(WHITE, ORIGIN, alpha=alpha, **it) for it in ({"visible": False}, {"layers": 2})]
    camera = front()
    camera.layers = 1
    frame = draw([tp.Billboards(WHITE, alpha=alpha), emptied, *others], camera, quality)
    assert coverage(frame) == 0
    assert (frame.ids == -1).all()


@each_alpha
def test_the_last_of_more_than_one_draw_holds_is_drawn(alpha):
    positions = np.vstack([np.full((QUADS_PER_DRAW + 5, 3), -50.0), ORIGIN])
    frame = draw(
        tp.Billboards(WHITE, positions, alpha=alpha), front(), "fast", culling=False, shortcuts=False
    )
    assert coverage(frame) == 32**2
    assert frame.ids[32, 32, 1] == len(positions) - 1


def test_a_cut_out_has_a_clean_edge_at_one_sample_a_pixel():
    picture = np.dstack([np.ones((256, 256, 3)), np.hypot(*np.indices((256, 256)) - 127.5) < 120])
    frame = draw(tp.Billboards(picture, ORIGIN, size=48), front(64), "fast")
    inside = np.hypot(*np.indices((64, 64)) - 31.5) < 22.5
    assert ((frame.rgba[..., 3] > 0) != inside).sum() < 0.2 * np.pi * 45


def test_a_long_beam_is_whole_under_parallel_rays_though_its_far_end_lies_beyond_all_else():
    beam = tp.Billboards(WHITE, ORIGIN, size=(1, 500), pivot=(0.5, 0), facing="axis", axis=(0, 0.002, -1))
    assert box_of(draw(beam, tp.Camera.orthographic((0, 0, 1), height=4), "fast")) == [24, 16, 40, 32]
