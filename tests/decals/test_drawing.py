"""What decals look like. Most receivers are unlit, so that a pixel shows the painted colour itself."""

import numpy as np
import pytest
from pictures import (
    assert_same_frame,
    both_qualities,
    centroid,
    changed_pixels,
    decoded,
    draw,
    front,
    linear,
    middle,
    scene_of,
    towards,
)
from shapes import baked, ball, box, cut_out, disc, floor, panel

import trompe as tp

WHITE = np.full((4, 4, 4), 255, np.uint8)
AWAY, HERE = (0, 0, -1), [(0, 0, 0)]
BLACK = {"color": "black", "unlit": True}


def wall(half=5, at=(0, 0, 0), **options):
    return tp.Actor(panel(half, **BLACK), at, **options)


def paint(frame):
    """How white each pixel is."""
    return linear(frame)[..., 1]


def flat_map(normal):
    return np.full((4, 4, 3), np.add(normal, 1) / 2)


@both_qualities
def test_size_two_covers_two_metres_and_is_not_mirrored(quality):
    top_right = np.zeros((32, 32), bool)
    top_right[:16, 16:] = True
    whole, arrow = (tp.Decals(image, HERE, AWAY, size=2) for image in (WHITE, cut_out(top_right)))
    assert paint(draw([wall(), whole], front(4), quality)).sum() == pytest.approx(32 * 32, abs=2)
    np.testing.assert_allclose(centroid(paint(draw([wall(), arrow], front(4), quality))), (40, 24), atol=0.3)
    arrow.update(roll=90)
    np.testing.assert_allclose(centroid(paint(draw([wall(), arrow], front(4), quality))), (24, 24), atol=0.3)


def test_one_size_keeps_the_images_shape():
    shown = paint(draw([wall(), tp.Decals(WHITE[:1], HERE, AWAY, size=2)], front(4), "fast")) > 0.5
    assert (shown.any(axis=0).sum(), shown.any(axis=1).sum()) == (32, 8)


def test_decals_change_neither_depth_nor_ids():
    camera = tp.Camera((3, 2, 6))
    bare, painted = (
        draw([wall(), *more], camera, "fast") for more in ([], [tp.Decals(WHITE, HERE, AWAY, size=3)])
    )
    assert changed_pixels(bare, painted) > 200
    np.testing.assert_array_equal(bare.depth, painted.depth)
    np.testing.assert_array_equal(bare.ids, painted.ids)


@pytest.mark.parametrize("azimuth", [-70, 0, 50])
@pytest.mark.parametrize("sizes", [(1, 1), (0.5, 40), (40, 0.5)])
def test_red_stays_over_blue_from_any_side_whatever_their_sizes(azimuth, sizes):
    camera, sizes = tp.Camera(towards(azimuth, 20) * 3), np.array(sizes)[:, None]
    later = tp.Decals(WHITE, [(0, 0, 0.05), (0, 0, -0.05)], AWAY, size=sizes, color=["blue", "red"])
    explicit = tp.Decals(WHITE, np.zeros((2, 3)), AWAY, size=sizes, color=["red", "blue"], order=[-1, -2])
    for decals in (later, explicit):
        assert middle(draw([wall(), decals], camera, "fast")).tolist() == [255, 0, 0, 255]


def test_order_holds_across_collections():
    red, blue = (tp.Decals(WHITE, HERE, AWAY, color=color) for color in ("red", "blue"))
    assert middle(draw([wall(), red, blue], front(), "fast")).tolist() == [0, 0, 255, 255]
    red.update(order=1)
    assert middle(draw([wall(), red, blue], front(), "fast")).tolist() == [255, 0, 0, 255]


@pytest.mark.parametrize("count", [31, 33, 65, 257])
def test_in_a_stack_the_last_is_on_top_and_the_first_still_counts(count):
    colors = ["blue", *["lime"] * (count - 2), "red"]
    decals = tp.Decals(WHITE, np.zeros((count, 3)), AWAY, color=colors)
    assert middle(draw([wall(), decals], front(), "fast", (8, 8))).tolist() == [255, 0, 0, 255]
    decals.update(opacity=[1] + [0] * (count - 1))
    assert middle(draw([wall(), decals], front(), "fast", (8, 8))).tolist() == [0, 0, 255, 255]


@both_qualities
@pytest.mark.parametrize("height", [2, 8, 20])
def test_an_odd_oval_beside_an_opaque_image_has_no_box_round_it(quality, height):
    y, x = np.mgrid[-1:1:45j, -1:1:77j]
    oval = cut_out(np.hypot(x, y) < 0.7) * np.uint8([0, 1, 0, 1])
    red = np.full((50, 50, 4), (255, 0, 0, 255), np.uint8)
    decals = tp.Decals([red, oval, red], HERE, AWAY, size=(1.875, 1.875), image_index=1)
    picture = linear(draw([wall(20), decals], front(height), quality))
    assert picture[..., 0].max() == 0
    assert picture[..., 1].sum() == pytest.approx(
        oval[..., 3].mean() / 255 * (1.875 * 64 / height) ** 2, rel=0.12
    )


@both_qualities
def test_fine_stripes_far_away_turn_evenly_grey_up_to_the_edge(quality):
    stripes = np.tile(np.arange(256) % 2 * 255, (256, 1)).astype(np.uint8)
    picture = paint(draw([wall(), tp.Decals(stripes, HERE, AWAY, size=1)], front(4), quality))
    np.testing.assert_allclose(picture[24:40, 24:40], 0.5, atol=0.02)


@pytest.mark.parametrize(
    ("pitch", "origin"), [(0, 0), (-10, 0), (-45, 0), (-90, 0), (-45, (500_000, 0, 4_100_000))]
)
def test_a_floor_of_decals_is_what_brute_force_gives(pitch, origin):
    random, count = np.random.default_rng(0), 300
    places, rolls = random.uniform(-8, 8, (count, 3)) * (1, 0, 1), random.uniform(0, 360, count)
    sizes = random.choice([0.1, 0.5, 1, 6, 40], (count, 1), p=[0.3, 0.3, 0.33, 0.06, 0.01]) * random.uniform(
        0.5, 1, (count, 2)
    )
    colors, orders = random.random((count, 3)), random.integers(0, 3, count)
    decals = tp.Decals(
        WHITE, places + origin, size=sizes, roll=rolls, color=colors, order=orders, opacity=0.6
    )
    eye = np.array([0.3, 3, 0.2])
    camera = tp.Camera(eye + origin, eye + origin + towards(180, pitch), fov=90)
    frame = draw([tp.Actor(floor(9, **BLACK), np.add(origin, (0, 0, 0))), decals], camera, "fast")

    y, x = (np.indices((64, 64)) - 31.5) / 32
    points = (
        eye
        + np.dstack([x, -y, -np.ones_like(x)]) @ camera.axes * np.nan_to_num(frame.depth, posinf=0)[..., None]
    )
    truth = np.zeros((64, 64, 3))
    for index in np.argsort(orders, kind="stable"):
        east, _, south = np.moveaxis(points - places[index], 2, 0)
        turned = (east - 1j * south) * np.exp(-1j * np.radians(rolls[index]))
        inside = (np.abs(turned.real) <= sizes[index, 0] / 2) & (np.abs(turned.imag) <= sizes[index, 1] / 2)
        truth[inside] += 0.6 * (decoded(colors[index] * 255) - truth[inside])
    seen = np.isfinite(frame.depth)
    assert truth[seen].std() > 0.05
    assert (np.abs(linear(frame)[..., :3] - truth)[seen].max(axis=1) > 0.02).sum() <= 3


@pytest.mark.parametrize("z", [3, 1.9, 0.5])
def test_it_stays_while_the_camera_flies_through_its_volume(z):
    decals = tp.Decals(WHITE, HERE, AWAY, size=(2, 2, 4))
    assert middle(draw([wall(), decals], tp.Camera((0, 0, z)), "fast"))[1] == 255


def test_an_attached_decal_follows_its_cube_and_the_other_stays_clean():
    left, right = (tp.Actor(box(**BLACK), (x, 0, 0)) for x in (-0.5, 0.5))
    decals = tp.Decals(WHITE, [(0, 0, 0.5)], AWAY, size=(1, 0.5, 1), attach_to=left)
    scene, renderer = scene_of(left, right, decals), tp.Renderer((64, 64), "fast")
    np.testing.assert_allclose(centroid(paint(renderer.render(scene, front(4)))), (28, 32))
    left.position, left.rotation = (-1, 1, 0), (0, 0, 90)
    np.testing.assert_allclose(centroid(paint(renderer.render(scene, front(4)))), (16, 12))


@pytest.mark.parametrize("by_ray", [False, True])
def test_a_decal_lands_where_an_actor_that_faces_the_camera_was_clicked(by_ray):
    sign, renderer = wall(1, facing="eye"), tp.Renderer((64, 64), "fast")
    scene, camera = scene_of(sign), tp.Camera.orthographic((9, 0, 0), height=2)
    renderer.render(scene, camera)
    click, hit = renderer.pick(48, 16), scene.raycast((9, 0.5, -0.5), (-1, 0, 0))
    point, normal = (hit.points, hit.normals) if by_ray else (click.point, click.normal)
    scene.add(tp.Decals(WHITE, point, -normal, size=0.25, attach_to=sign))
    for camera.position in [(9, 0, 0), (0, 0, -9)]:
        np.testing.assert_allclose(centroid(paint(renderer.render(scene, camera))), (48, 16), atol=1)


def test_only_receivers_in_the_mask_are_painted():
    walls = [wall(1, (x, 0, 0), layers=layers) for x, layers in [(-1, 1), (1, 2)]]
    picture = paint(draw([*walls, tp.Decals(WHITE, HERE, AWAY, size=2, receiver_layers=2)], front(4), "fast"))
    np.testing.assert_allclose(centroid(picture), (40, 32))


@pytest.mark.parametrize("scale", [(3, 1, 0.4), (-3, 1, 0.4)])
def test_bumps_on_a_turned_and_stretched_receiver_face_the_right_way(scale):
    receiver = tp.Actor(panel(color="grey"), rotation=(0, 30, 40), scale=scale)
    normal, sun = towards(30, 0), tp.Sun((1, 1.5, 1))
    decals = tp.Decals(WHITE, HERE, -normal, paint=0, normal_map=flat_map((0.36, 0.48, 0.8)))
    bumped = 0.36 * towards(120, 0) + (0, 0.48, 0) + 0.8 * normal
    model = tp.Model.from_arrays([(-9, -9, 0), (9, -9, 0), (0, 9, 0)], normals=[bumped] * 3, color="grey")
    truth, bare, ours = (
        middle(draw(each, front(), "fast", sun=sun))
        for each in ([tp.Actor(model)], [receiver], [receiver, decals])
    )
    assert np.abs(ours - truth).max() <= 1 < 8 < np.abs(bare - truth).max()


def test_a_painted_surface_is_lit_and_shadowed_as_if_made_so():
    sun, roof = tp.Sun((0.3, 0.3, 1), shadows=True), tp.Actor(box(0.2), (0.8, 0.8, 2))
    made = tp.Actor(
        ball(color="#c08040", roughness=0.4, metallic=0.7, emissive="#c08040", emissive_strength=0.25)
    )
    options = {
        "color": "#c08040",
        "roughness": 0.4,
        "metalness": 0.7,
        "emission": 0.25,
        "fade_angles": (180, 180),
    }
    painted = [
        tp.Actor(ball(color="blue", emissive="green")),
        tp.Decals(WHITE, HERE, AWAY, size=9, **options),
    ]
    painted[1].update(attach_to=painted[0])
    truth = draw([roof, made], front(3), "fast", sun=sun)
    assert changed_pixels(draw([roof, *painted], front(3), "fast", sun=sun), truth, by=2) == 0


def test_it_fades_at_a_slant_and_at_its_ends():
    def shown(direction=AWAY, z=0):
        decals = tp.Decals(WHITE, [(0, 0, z)], direction, size=(9, 9, 2), fade_ends=0.25)
        return paint(draw([wall(), decals], front(0.01), "fast"))[32, 32]

    halfway = np.degrees(np.arccos(np.cos(np.radians([65, 85])).mean()))
    assert [shown(-towards(angle, 0)) for angle in (60, halfway, 86)] == pytest.approx([1, 0.5, 0], abs=0.02)
    assert [shown(z=z) for z in (0.5, 0.75, -0.75, 1.01)] == pytest.approx([1, 0.5, 0.5, 0], abs=0.02)


def test_it_fades_in_and_out_with_time_even_after_a_month():
    born = 30 * 86_400
    scene = scene_of(wall(), tp.Decals(WHITE, HERE, AWAY, born=born, lifetime=1, fade_in=0.1, fade_out=0.4))
    renderer = tp.Renderer((8, 8), "fast")
    shown = [paint(renderer.render(scene, front(), born + age))[4, 4] for age in (2, -1, 0.05, 0.5, 0.9, 1)]
    assert shown == pytest.approx([0, 0, 0.5, 1, 0.25, 0], abs=0.01)


@pytest.mark.parametrize("lens", [{"size": (2, 2, 9), "occlusion": True}, {"fov": 60}])
def test_no_paint_on_a_thin_walls_back_nor_with_occlusion_behind_it(lens):
    thin, behind = tp.Actor(box((0.3, 0.3, 0.001), **BLACK)), wall(at=(0, 0, -1))
    decals = tp.Decals(WHITE, [(0, 0, 1)], AWAY, **lens)
    assert paint(draw([thin, decals], tp.Camera((0, 0, -3)), "fast")).max() == 0
    assert middle(draw([thin, behind, decals], front(), "fast"))[1] == 255

    between = tp.Camera.orthographic((0, 0, -0.5), (0, 0, -1), height=1.6)
    shade = 1 - paint(draw([thin, behind, decals], between, "fast"))
    assert shade.sum() == pytest.approx((48 if "fov" in lens else 24) ** 2, rel=0.03)
    decals.update(occlusion=False)
    assert paint(draw([thin, behind, decals], between, "fast")).min() == 1


def test_a_projectors_picture_grows_with_distance_and_lands_only_ahead():
    decals, both = tp.Decals(WHITE, HERE, AWAY, fov=90, occlusion=False), {"double_sided": True, **BLACK}
    areas = [
        paint(draw([tp.Actor(panel(5, **both), (0, 0, z)), decals], front(8), "fast")).sum()
        for z in (-1, -2, 1)
    ]
    assert areas == [16**2, 32**2, 0]


@both_qualities
@pytest.mark.parametrize("make", [tp.Camera, tp.Camera.orthographic])
def test_a_photograph_thrown_back_from_its_camera_is_itself(quality, make):
    photograph = np.kron(np.random.default_rng(0).random((4, 6, 3)), np.ones((12, 12, 1)))
    camera = make((2, 5, 6), (0, 0.5, 0), far=100)
    things = [tp.Actor(floor(**BLACK)), tp.Actor(box(**BLACK), (0, 0.5, 0))]
    frame = draw([*things, tp.Decals.from_camera(photograph, camera, fade_ends=0)], camera, quality, (72, 48))
    away_from_edges = np.ix_(np.arange(48) % 12 % 11 > 0, np.arange(72) % 12 % 11 > 0)
    assert np.abs(frame.rgba[..., :3] - photograph * 255)[away_from_edges].max() < 2


def test_an_off_centre_projector_casts_its_shadow_in_the_right_place():
    decals = tp.Decals(WHITE, [(2, 1, 2)], AWAY, fov=60, aspect=1.5, shift=(-1.1, -0.8))
    between = tp.Camera.orthographic((0, 0, 0.5), height=1)
    shade = 1 - paint(draw([wall(), wall(0.1, (1, 0.5, 1)), decals], between, "fast"))
    np.testing.assert_allclose(centroid(shade), (32, 32), atol=0.6)
    assert shade.sum() == pytest.approx((0.4 * 64) ** 2, rel=0.08)


@both_qualities
def test_a_sticker_on_glass_is_opaque(quality):
    glass = tp.Actor(panel(color="blue", opacity=0.25, unlit=True))
    frame = draw([glass, tp.Decals(WHITE, HERE, AWAY, color="red")], front(), quality)
    assert middle(frame).tolist() == [255, 0, 0, 255]
    assert frame.rgba[4, 4].tolist() == pytest.approx([0, 0, 255, 64], abs=2)


def test_paint_does_not_hang_in_the_holes_of_a_blended_leaf():
    leaf = tp.Actor(panel(texture=disc(), alpha_mode="blend", opacity=0.5, unlit=True))
    frame = draw([leaf, tp.Decals(WHITE, HERE, AWAY, size=3, color="red")], front(), "fast")
    assert middle(frame).tolist() == [255, 0, 0, 255]
    assert frame.rgba[2, 2, 3] == 0


def test_a_normal_map_keeps_its_detail_beside_a_tiny_image():
    ridges = np.tile([flat_map((0.6, 0, 0.8))[0, 0], flat_map((-0.6, 0, 0.8))[0, 0]], (16, 8, 1))
    decals = tp.Decals(WHITE[:1, :1], HERE, AWAY, size=2, normal_map=ridges)
    row = paint(draw([tp.Actor(panel()), decals], front(), "fast", (16, 16), sun=tp.Sun((1, 0, 1))))[8]
    assert (row[::2] > row[1::2] + 0.2).all()


def test_a_scatters_near_meshes_are_painted_and_block_a_projector():
    model = box(**BLACK)
    scatter = tp.Scatter(
        baked(model, views=25, resolution=16), [(0, 0, 0), (0, 0, -3)], near=model, switch_size=0
    )
    decals = tp.Decals(WHITE, [(0, 0, 5)], AWAY, fov=8)
    scene, renderer = scene_of(scatter, decals), tp.Renderer((64, 64), "fast")
    between = tp.Camera.orthographic((0, 0, -1), (0, 0, -3), height=1)
    assert middle(renderer.render(scene, front()))[1] == 255
    assert middle(renderer.render(scene, between))[1] == 0
    scatter.remove([0])
    assert middle(renderer.render(scene, between))[1] == 255


def test_the_debug_view_outlines_each_volume():
    decals = tp.Decals(WHITE, [(0, 0, 0), (9, 9, 9)], AWAY, size=(1.01, 0.51, 1), show_volumes=True)
    rows, columns = np.nonzero(draw([decals], front(), "fast").rgba[..., 3])
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (15, 48, 23, 40)
    assert len(rows) < 110


@pytest.mark.parametrize("seed", range(2))
def test_a_renderer_that_has_followed_every_edit_draws_what_a_new_one_does(seed):
    random, model = np.random.default_rng(seed), box(**BLACK)
    decals = tp.Decals([disc(), WHITE], directions=AWAY, opacity=0.7, capacity=150)
    projector = tp.Decals(WHITE, [(1, 1, 6)], AWAY, fov=50, color="red", opacity=0.4)
    actors = [tp.Actor(model, random.uniform(-2, 2, 3) * (1, 1, 0.2)) for _ in range(4)]
    scene, renderer = scene_of(wall(), decals, projector, *actors), tp.Renderer((48, 48), "fast")

    def places(count):
        return random.uniform(-2, 2, (count, 3)) * (1, 1, 0.2)

    def add(count):
        size = random.choice([0.02, 0.3, 1, 8, 300], p=[0.1, 0.4, 0.3, 0.1, 0.1])
        options = {
            "order": random.integers(3),
            "image_index": random.integers(2),
            "color": random.random((count, 3)),
        }
        decals.add(places(count), size=size, attach_to=random.choice([None, *actors]), **options)

    def toggle(actor):
        scene.remove(actor) if actor in list(scene) else scene.add(actor)

    edits = [
        lambda: add(1),
        lambda: add(3),
        lambda: decals.remove(random.choice(decals.ids, 2)),
        lambda: decals.update(random.choice(decals.ids, 1), positions=places(1), order=random.integers(3)),
        lambda: setattr(random.choice(actors), "position", places(1)[0]),
        lambda: setattr(random.choice(actors), "visible", random.random() < 0.6),
        lambda: toggle(random.choice(actors)),
        lambda: projector.update(positions=np.add(places(1), (0, 0, 6))),
    ]
    add(60)
    for step in range(60):
        for edit in random.choice(edits, random.integers(1, 3)):
            edit()
        frame = renderer.render(scene, front(5))
        if step % 12 == 11:
            assert_same_frame(frame, tp.Renderer((48, 48), "fast").render(scene, front(5)))
            add(60)


def test_adding_or_moving_one_among_many_uploads_little(monkeypatch):
    from trompe.gpu.tables import TextureTable

    decals = tp.Decals(WHITE, np.random.default_rng(0).uniform(-99, 99, (40_000, 3)) * (1, 1, 0), AWAY)
    scene, renderer = scene_of(wall(100), decals), tp.Renderer((8, 8), "fast")
    renderer.render(scene, front())
    sent, write = [], TextureTable._write_texels
    monkeypatch.setattr(
        TextureTable,
        "_write_texels",
        lambda self, start, stop: (sent.append(stop - start), write(self, start, stop)),
    )
    decals.add(HERE, color="red")
    decals.update([7], positions=(50, 50, 0))
    assert middle(renderer.render(scene, front())).tolist() == [255, 0, 0, 255]
    assert 0 < sum(sent) < 4000


@pytest.mark.parametrize("origin", [(500_000.3, 77.7, -4_100_000.6), (2.0**27, -(2.0**27), 3e9)])
def test_a_small_decal_is_the_same_anywhere_on_a_map(origin):
    def picture(at):
        decals = tp.Decals(disc(), np.add(at, (0.004, 0.003, 0)), AWAY, size=0.03)
        return paint(
            draw([wall(at=at), decals], tp.Camera(np.add(at, (-0.01, -0.01, 0.06)), at, near=0.01), "fast")
        )

    near = picture((0, 0, 0))
    assert near.sum() > 300
    assert np.abs(picture(origin) - near).max() < 0.03
