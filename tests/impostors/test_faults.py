"""Faults that other impostor bakers have had. Each impostor is compared with its own mesh."""

import numpy as np
import pytest
from models.model_files import Gltf
from numpy.testing import assert_allclose
from pictures import (
    both_qualities,
    brightness,
    centroid,
    coverage,
    difference,
    draw,
    front,
    linear,
    mean_color,
    middle,
    overlap,
    towards,
    truth,
)
from shapes import SIDES, baked, ball, box, disc, fence, floor, globe, lattice, leaves, panel, toy, tree

import trompe as tp

ORIGIN = (0, 0, 0)
FENCE = panel(texture=fence(128))
FINE_BUSH = leaves(12_000, 0.012, opacity=0.6)
WHITE_LEAVES = leaves(60, 0.3, texture=disc(), unlit=True)


def pair(model, camera, quality, impostor=None, size=(64, 64), **options):
    """Its impostor's frame, and the true picture."""
    scatter = tp.Scatter(impostor or baked(model), ORIGIN)
    return draw(scatter, camera, quality, size, **options), truth(tp.Actor(model), camera, size, **options)


def gltf_of(model):
    return Gltf(np.float32(np.concatenate([mesh.positions[mesh.indices.ravel()] for mesh in model.meshes])))


@both_qualities
def test_an_opaque_trunk_and_masked_leaves_are_both_baked(quality):
    frame, mesh = pair(tree(), front(4.5, y=2), quality)
    for part in (np.s_[:36], np.s_[42:]):
        assert coverage(linear(frame)[part]) == pytest.approx(coverage(mesh[part]), rel=0.15)
        assert_allclose(mean_color(linear(frame)[part]), mean_color(mesh[part]), atol=0.02)


@both_qualities
def test_an_off_origin_model_under_rotated_scaled_parents_stands_where_its_mesh_does(quality, tmp_path):
    gltf = gltf_of(toy())
    gltf.node["translation"] = [4, 1, -2]
    gltf.json["nodes"].append({"children": [0], "rotation": [0.2, 0.4, 0.4, 0.8], "scale": [2, 3, 2]})
    gltf.json["scenes"][0]["nodes"] = [1]
    model = gltf.load(tmp_path)
    frame, mesh = pair(model, tp.Camera.framing(model.bounds, fov=20), quality)
    assert overlap(frame, mesh) > 0.82
    assert_allclose(centroid(linear(frame)[..., 3]), centroid(mesh[..., 3]), atol=1)


@both_qualities
@pytest.mark.parametrize(
    ("views", "resolution", "tolerance"),
    # Views 35 degrees apart each miss a crescent round the edge, which parallax cannot bring back.
    [(85, 64, 0.05), (181, 32, 0.05), (25, 32, 0.08)],
    ids=["fine", "few texels", "few views"],
)
def test_blended_leaves_smaller_than_a_texel_keep_their_coverage(views, resolution, tolerance, quality):
    impostor = baked(FINE_BUSH, views=views, resolution=resolution, samples=3)
    frame, mesh = pair(FINE_BUSH, tp.Camera.framing(FINE_BUSH.bounds), quality, impostor, (96, 96))
    assert coverage(frame) == pytest.approx(coverage(mesh), rel=tolerance)


@both_qualities
def test_leaves_placed_by_gpu_instancing_are_all_baked(quality, tmp_path):
    places = [(x, y, 0) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    gltf = gltf_of(box(0.25))
    gltf.node["extensions"] = {
        "EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": gltf.accessor(places)}}
    }
    alpha = draw(tp.Scatter(baked(gltf.load(tmp_path)), ORIGIN), front(4), quality).rgba[..., 3]
    assert (alpha[16:49:16, 16:49:16] == 255).all()
    assert not alpha[24:41:16].any()


@both_qualities
def test_a_sphere_lit_from_the_side_has_no_shadow_line_across_it(quality):
    scatter = tp.Scatter(baked(globe()), ORIGIN)
    lit, shadowed = (
        linear(draw(scatter, tp.Camera((0, 0, 6), fov=22), quality, sun=tp.Sun((1, 0, 0), shadows=on)))[
            ..., 1
        ]
        for on in (False, True)
    )
    assert (lit - shadowed).max() < 0.1
    assert shadowed.sum() == pytest.approx(lit.sum(), rel=0.03)


@both_qualities
def test_a_lettered_cube_reads_correctly_from_all_sides_once_saved_and_loaded(quality, tmp_path):
    letter = np.array(
        [[mark == "#" for mark in row] for row in [".....", ".###.", ".#...", ".##..", ".#..."]]
    )
    pixels = np.where(letter[..., None], np.uint8([0, 0, 0, 255]), np.uint8(255))
    cube = box(1, texture=tp.Texture(pixels, nearest=True), unlit=True)
    tp.bake(cube, layout="sphere", views=66, resolution=48, samples=2).save(tmp_path / "cube.glb")
    scatter = tp.Scatter(tp.load_impostor(tmp_path / "cube.glb"), ORIGIN)
    for _, up, normal in SIDES:
        frame = draw(scatter, tp.Camera.orthographic(9 * normal, height=2, up=up), quality, (45, 45))
        np.testing.assert_array_equal(frame.rgba[4::9, 4::9, 0] < 128, letter)


@both_qualities
def test_a_blue_sphere_baked_after_a_red_cube_is_blue(quality):
    for make, color in [(box, (255, 0, 0)), (ball, (0, 0, 255))]:
        impostor = tp.bake(make(color=np.uint8(color), unlit=True), views=13, resolution=16)
        assert_allclose(middle(draw(tp.Scatter(impostor, ORIGIN), front(), quality)), (*color, 255), atol=4)


@both_qualities
@pytest.mark.parametrize("scale", [0.5, 2, (1, 3, 1)])
def test_scaled_instances_have_the_outline_of_the_mesh(scale, quality):
    camera = tp.Camera.framing(toy().bounds * scale, fov=20)
    frame = draw(tp.Scatter(baked(toy()), ORIGIN, scale=scale), camera, quality)
    assert overlap(frame, truth(tp.Actor(toy(), scale=scale), camera)) > {"high": 0.9, "fast": 0.8}[quality]


@both_qualities
@pytest.mark.parametrize("yaw", [0, 90, 180, 270])
def test_every_yaw_is_lit_from_the_side_of_a_low_red_sun(yaw, quality):
    light = {"sun": tp.Sun((5, 0.5, 1), "#ff4020", 3), "sky": None}
    frame = draw(tp.Scatter(baked(globe()), ORIGIN, yaw=yaw), front(2.5), quality, **light)
    mesh = truth(tp.Actor(globe(), rotation=yaw), front(2.5), **light)
    assert_allclose(centroid(linear(frame)[..., 0]), centroid(mesh[..., 0]), atol=1)
    assert brightness(frame) == pytest.approx(brightness(mesh), rel=0.05)


@both_qualities
def test_a_trees_shadow_stays_still_as_the_camera_orbits(quality):
    drawables = [tp.Actor(floor()), tp.Scatter(baked(tree()), (8.4, 0, 0))]
    sun, shadows = tp.Sun((3, 1, 0), shadows=True, shadow_distance=60), []
    for turn in range(4):
        camera = tp.Camera.orthographic(10 * towards(90 * turn, 89), height=8)
        shadows.append(np.rot90(linear(draw(drawables, camera, quality, sun=sun, sky=None))[..., 1], turn))
    assert (shadows[0] < shadows[0].max() / 2).sum() > 300
    assert np.abs(np.array(shadows) - shadows[0]).max() < 0.2 * shadows[0].max()


@both_qualities
@pytest.mark.parametrize("side", [256, 64, 32, 16, 8])
def test_a_one_texel_fence_keeps_its_coverage(side, quality):
    # As many fences as fill the picture, since one of 8 pixels is too few to measure.
    count = 256 // side
    places = 3 * lattice(count) + np.random.default_rng(0).uniform(-0.25, 0.25, (count**2, 3))
    scatter = tp.Scatter(baked(FENCE, layout="ring", views=4, resolution=(128, 128), samples=3), places)
    frame = draw(scatter, front(3 * count), quality, (384, 384))
    assert coverage(frame) / 256**2 == pytest.approx(0.25, rel=0.06)


@both_qualities
@pytest.mark.parametrize("layout", ["hemisphere", "ring"])
def test_a_trunk_stays_upright_at_the_screens_edge_with_the_eye_below_the_crown(layout, quality):
    camera = tp.Camera((0, 0.5, 0), (0, 0.5, -1), fov=60)
    impostor = baked(tree(), layout="ring", views=8) if layout == "ring" else baked(tree())
    frame = draw(tp.Scatter(impostor, (7, 0, -8)), camera, quality, (256, 128))
    foot, top = (centroid(frame.rgba[rows, :, 3])[0] for rows in (np.s_[64:69], np.s_[52:57]))
    assert foot == pytest.approx(128 + 64 / np.tan(np.radians(30)) * 7 / 8, abs=1.5)
    assert top == pytest.approx(foot, abs=1)


@both_qualities
@pytest.mark.parametrize("distance", [4, 12, 40])
def test_white_leaves_over_transparent_black_have_no_dark_rim_and_no_bleed(distance, quality):
    frame, mesh = pair(WHITE_LEAVES, tp.Camera(distance * towards(20, 25)), quality)
    assert frame.rgba[frame.rgba[..., 3] > 16][:, :3].min() >= 240
    y, x = np.nonzero(frame.rgba[..., 3] > 8)
    true_y, true_x = np.nonzero(mesh[..., 3])
    assert np.hypot(y[:, None] - true_y, x[:, None] - true_x).min(axis=1).max() <= 3
    assert difference(frame, mesh, blur=4) < 0.35


def test_a_solid_ring_does_not_blot_its_own_sunny_side():
    corners = [(-1, -0.6, 1), (1, -0.6, 1), (1, -0.6, -1), (-1, -0.6, -1), (0, 0.6, 0)]
    pyramid = tp.Model.from_arrays(corners, [(0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)])
    ring = tp.Scatter(baked(pyramid, layout="ring", views=8), [(0, 0, 0)])
    suns = (tp.Sun((0, 8, 6), shadows=on, shadow_distance=30) for on in (False, True))
    lit, shadowed = (draw(ring, front(2.5), sun=sun) for sun in suns)
    assert brightness(shadowed) > 0.97 * brightness(lit)
