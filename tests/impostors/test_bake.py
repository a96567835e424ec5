"""What a bake holds, and what it refuses."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pictures import (
    both_qualities,
    brightness,
    changed_pixels,
    coverage,
    difference,
    draw,
    encoded,
    front,
    linear,
    overlap,
    towards,
    truth,
)
from shapes import SQUARE, baked, ball, box, disc, floor, globe, panel, quads, toy, tree

import trompe as tp
from trompe.impostors.baking import build, framing

ORIGIN = (0, 0, 0)
SMALL = {"views": 25, "resolution": 32, "samples": 2}


def pair(model, impostor, direction=(0.5, 0.35, 1), quality="high", **options):
    camera = tp.Camera.framing(model.bounds, direction=direction, fov=15)
    return draw(tp.Scatter(impostor, ORIGIN), camera, quality, **options), truth(
        tp.Actor(model), camera, **options
    )


@both_qualities
@pytest.mark.parametrize(
    ("options", "elevations"),
    [
        ({}, (-8, 20, 55, 90)),
        ({"layout": "sphere", "views": 146}, (-90, -50, 10, 90)),
        ({"layout": "ring", "views": 24}, (0, 3)),
        ({"elevation": (20, 50)}, (20, 33, 50)),
        ({"elevation": (-90, -30)}, (-90, -60, -30)),
    ],
    ids=["hemisphere", "sphere", "ring", "band", "underside"],
)
def test_a_layout_matches_the_mesh_over_its_elevations(options, elevations, quality):
    for turn, elevation in enumerate(elevations):
        frame, mesh = pair(toy(), baked(toy(), **options), towards(37 + 101 * turn, elevation), quality)
        assert difference(frame, mesh) < {"high": 0.07, "fast": 0.14}[quality], elevation


def test_the_default_ring_is_eight_sides_for_a_phone():
    ring = tp.bake(toy(), layout="ring", bake_lighting=True, samples=1)
    assert (ring.layout, ring.views, ring.resolution) == ("ring", 8, (128, 256))
    assert 8 * 128 * 256 * 4 < ring.nbytes <= 8 * 128 * 256 * 4 * 4 / 3


@both_qualities
@pytest.mark.parametrize(
    "material",
    [{"roughness": 0.4}, {"metallic": 1, "roughness": 0.6}, {"emissive": "#20c040"}, {"unlit": True}],
    ids=["roughness", "metalness", "emission", "unlit"],
)
def test_each_part_keeps_its_own_material(material, quality):
    def twins(**options):
        return tp.Model.merged(
            [ball(1, (-1, 0, 0), color="#804030"), ball(1, (1, 0, 0), color="#804030", **options)]
        )

    model = twins(**material)
    frame = draw(tp.Scatter(baked(model, views=25, elevation=(0, 90)), ORIGIN), front(4), quality)
    mesh, plain = (truth(tp.Actor(each), front(4)) for each in (model, twins()))

    def error(first, second):
        inside = mesh[..., 3] * linear(first)[..., 3] * second[..., 3] == 1
        return np.square(linear(first) - second)[inside].mean()

    assert error(frame, mesh) < error(plain, mesh) / 4


def test_an_emission_above_one_is_kept():
    model = box(emissive="white", emissive_strength=4, color="black")
    dim = tp.Model.merged([model, box(0.5, (0, 1, 0), emissive="#808080", color="black")])
    assert difference(*pair(dim, tp.bake(dim, **SMALL), (0, 0.1, 1), sun=None, sky=None)) < 0.1


def test_a_normal_map_is_baked():
    tilt = np.tile(np.uint8([220, 128, 215, 255]), (2, 2, 1))
    model, sun = box(normal_texture=tilt), tp.Sun((1, 0, 0.3))
    frame, mesh = pair(model, tp.bake(model, **SMALL), (0, 0, 1), sun=sun)
    assert brightness(frame) == pytest.approx(brightness(mesh), rel=0.05)


def test_depth_is_baked():
    frame = draw(tp.Scatter(baked(globe()), ORIGIN), front())
    radii = np.hypot(*np.indices((64, 64)) - 31.5) / 32
    assert_allclose(frame.depth[radii < 0.8], 10 - np.sqrt(1 - radii[radii < 0.8] ** 2), atol=0.06)


@both_qualities
@pytest.mark.parametrize("layout", ["hemisphere", "ring"])
def test_baked_lighting_shows_under_any_light_or_none(layout, quality):
    light = {"sun": tp.Sun((-1, 1, 1), "#ff8040", 3), "sky": tp.Sky("blue", "black")}
    scatter = tp.Scatter(baked(globe(), layout=layout, views=25, **light), ORIGIN)
    dark, lit = draw(scatter, front(2.5), quality, sun=None, sky=None), draw(scatter, front(2.5), quality)
    assert difference(dark, truth(tp.Actor(globe()), front(2.5), **light)) < 0.04
    assert changed_pixels(dark, lit) == 0


@pytest.mark.parametrize("size", [1, 0.001, 1000])
def test_baked_lighting_has_the_models_own_shadows(size):
    table = tp.Model.merged([floor(size), box(0.3 * size, (0, 0.7 * size, 0))])
    shaded, lit = (
        draw(
            tp.Scatter(tp.bake(table, sun=tp.Sun((1, 1, 0), shadows=on), **SMALL), ORIGIN, scale=1 / size),
            tp.Camera.orthographic((0, 9, 0), height=2),
        )
        for on in (True, False)
    )
    assert shaded.rgba[32, 10, 0] < lit.rgba[32, 10, 0] - 30
    assert_allclose(shaded.rgba[8, 8:56], lit.rgba[8, 8:56], atol=6)


def test_the_same_bake_gives_the_same_bytes(tmp_path):
    tp.bake(tree(), **SMALL).save(tmp_path / "first.glb")
    tp.bake(toy(), **SMALL)
    tp.bake(tree(), **SMALL).save(tmp_path / "second.glb")
    assert (tmp_path / "first.glb").read_bytes() == (tmp_path / "second.glb").read_bytes()


def test_progress_rises_to_the_end():
    calls = []
    tp.bake(toy(), progress=lambda done, total: calls.append(done / total), **SMALL)
    assert calls == sorted(calls)
    assert calls[-1] == 1


@both_qualities
@pytest.mark.parametrize(("size", "origin"), [(1e-5, 0), (1e6, 0), (1, 4e6)], ids=["tiny", "huge", "far"])
def test_size_and_place_make_no_difference(size, origin, quality):
    matrix = np.diag([size, size, size, 1.0])
    matrix[:3, 3] = origin
    model = toy().transformed(matrix)
    frame, _ = pair(model, baked(model), quality=quality)
    assert difference(frame, pair(toy(), baked(toy()), quality=quality)[0]) < 0.01


@both_qualities
def test_a_far_off_model_turns_about_its_origin_as_its_mesh_does(quality):
    model = box(0.5, (20_000, 0, 0))
    actor = tp.Actor(model, rotation=37)
    centre = (actor.world_from_model @ (20_000, 0, 0, 1))[:3]
    camera = tp.Camera(centre + 6 * towards(37, 0), centre, fov=15)
    frame = draw(tp.Scatter(tp.bake(model, **SMALL), ORIGIN, yaw=37), camera, quality)
    assert overlap(frame, truth(actor, camera)) > 0.8


@both_qualities
@pytest.mark.parametrize(("make", "direction"), [(panel, (0.2, 0.2, 1)), (floor, (0.2, 1, 0.4))])
def test_a_flat_model_can_be_baked(make, direction, quality):
    model = make(1, double_sided=True)
    assert overlap(*pair(model, baked(model), direction, quality)) > 0.85


def test_a_model_of_very_many_points_is_framed_whole(monkeypatch):
    monkeypatch.setattr(framing, "MAX_HULL_POINTS", 2000)
    model = tp.Model.merged([ball(rings=40), box((0.6, 0.03, 0.03), (1.3, 0.4, 0.2))])
    hull, points = framing.Hull.of(model), np.concatenate([mesh.positions for mesh in model.meshes])
    directions = np.random.default_rng(0).normal(size=(200, 3))
    exact = (directions @ (points - hull.centre).T).max(axis=1)
    assert len(hull.points) <= 2000
    assert (hull.support(directions) >= exact - 1e-5).all()
    frame, mesh = pair(model, baked(model))
    assert coverage(frame) == pytest.approx(coverage(mesh), rel=0.04)


def test_no_view_touches_its_neighbours():
    impostor = baked(tree())
    views = impostor.cells.split(impostor.maps["albedo"][..., 3])
    assert_array_equal(views.sum(axis=(1, 2)), views[:, 1:-1, 1:-1].sum(axis=(1, 2)))
    assert views.any(axis=(1, 2)).all()


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda: box(opacity=0), "empty.*transparent"),
        (lambda: quads(SQUARE * (1, 0, 0)), "empty.*no area"),
        (lambda: quads(SQUARE * 0), "empty.*0 m across"),
        (lambda: tp.Model(()), "no triangles"),
        (lambda: tp.Model.merged([box(), box(0.5, (5000, 5000, 5000))]), "empty.*stray"),
        (lambda: "oak.glb", "model must be a trompe.Model"),
    ],
)
def test_an_empty_bake_says_why(model, cause):
    with pytest.raises(tp.TrompeError, match=cause):
        tp.bake(model(), **SMALL)


def test_a_clipped_bake_is_refused(monkeypatch):
    monkeypatch.setattr(build, "fit_frames", lambda *given: framing.fit_frames(*given) * np.float32(0.8))
    with pytest.raises(tp.TrompeError, match="clipped"):
        tp.bake(toy(), **SMALL)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"resolution": 8192}, "atlas of .* limit"),
        ({"resolution": (30, 30)}, "multiples"),
        ({"resolution": 0}, "resolution"),
        ({"views": 3}, "too few"),
        ({"views": 10**6}, "views"),
        ({"layout": "cube"}, "layout must be one of"),
        ({"elevation": (40, 10)}, "elevation"),
        ({"elevation": (0, 10), "layout": "ring"}, "ring"),
        ({"samples": 0}, "samples"),
        ({"sun": (1, 2, 3)}, "sun must be"),
        ({"sun": np.array([1, 2, 3])}, "sun must be"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(tp.TrompeError, match=cause):
        tp.bake(toy(), **options)


def pane(z, color, alpha):
    (mesh,) = quads(np.add(SQUARE, (0, 0, z))).meshes
    return replace(mesh, material=tp.Material(base_color=(*color, alpha), alpha_mode="blend", metallic=0))


@pytest.mark.parametrize("order", [1, -1])
def test_layers_of_glass_are_blended_in_every_texel(order):
    panes = [pane(1, (1, 0, 0), 0.2), pane(0, (0, 1, 0), 0.5)]
    impostor = tp.bake(tp.Model(panes[::order]), layout="ring", views=4, resolution=(32, 32))
    albedo = impostor.maps["albedo"][4:28, 4:28].reshape(-1, 4)
    assert_allclose(albedo - [*encoded(np.array([0.2, 0.4, 0]) / 0.6), 0.6 * 255], 0, atol=2)
    assert impostor.maps["normal"][4:28, 4:28, 3].min() > 250


def test_a_solid_behind_glass_keeps_its_depth():
    model = tp.Model([pane(1, (1, 0, 0), 0.3), *panel(color="blue").meshes])
    impostor = tp.bake(model, layout="ring", views=4, resolution=(32, 32))
    albedo, normal = (impostor.maps[name][4:28, 4:28].reshape(-1, 4) for name in ("albedo", "normal"))
    assert_allclose(albedo - encoded(np.array([0.3, 0, 0.7, 1])), 0, atol=2)
    assert_allclose(normal - np.array([127.5, 127.5, 255, 1]), 0, atol=2)


def test_the_share_of_area_that_is_cut_out_is_recorded_and_saved(tmp_path):
    leaf = panel(0.5, texture=disc())
    tp.bake(tp.Model.merged([box(0.5), leaf, leaf]), **SMALL).save(tmp_path / "bush.glb")
    assert tp.load_impostor(tmp_path / "bush.glb").cut_out_share == pytest.approx(0.25)
    assert [tp.bake(model, **SMALL).cut_out_share for model in (box(), leaf)] == [0, 1]
