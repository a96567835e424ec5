"""Diffuse transmission: by its formula on meshes, through files, and alike on impostors."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pictures import assert_same_frame, both_qualities, brightness, draw, front, mean_color, towards
from shapes import baked, box, disc, panel, tree

import trompe as tp

BEHIND = {"sun": tp.Sun((0, 0.6, -0.8), "white", 2), "sky": None}
# What a white surface that passes everything shows under that sun, less what its gloss reflects.
PASSED = 2 * 0.8 * 0.96 / np.pi


def flat(*rgba):
    return tp.Texture(np.full((4, 4, 4), rgba, np.uint8))


@cache
def thin_tree():
    return tree().with_diffuse_transmission(0.5)


def seen(model, **light):
    return mean_color(draw(tp.Actor(model), front(), **light))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (0.4, 0.2, 0.1)),
        ({"diffuse_transmission_color": (0, 1, 0.5)}, (0, 0.5, 0.25)),
        ({"diffuse_transmission_color_texture": flat(255, 0, 255, 255)}, (0.5, 0, 0.5)),
        ({"diffuse_transmission_texture": flat(0, 0, 0, 102)}, (0.16, 0.08, 0.04)),
        ({"metallic": 1}, (0, 0, 0)),
    ],
)
def test_the_sun_behind_a_leaf_follows_lamberts_law_from_a_file_too(options, expected, tmp_path):
    model = panel(material=tp.Material(base_color=(0.8, 0.4, 0.2, 1), diffuse_transmission=0.5, **options))
    model.save(tmp_path / "leaf.glb")
    for each in (model, tp.load_model(tmp_path / "leaf.glb")):
        assert seen(each, **BEHIND) == pytest.approx(PASSED * np.array(expected), abs=0.004)


def test_a_leaf_does_not_shadow_its_own_back():
    model = panel(diffuse_transmission=0.5, double_sided=True)
    shadowed = seen(model, sun=replace(BEHIND["sun"], shadows=True), sky=tp.Sky(intensity=0))
    assert shadowed == pytest.approx([PASSED / 2] * 3, rel=0.02)


def test_what_passes_through_is_not_also_reflected():
    even = {"sun": None, "sky": tp.Sky("white", "white", 1)}
    assert seen(panel(diffuse_transmission=0.6), **even) == pytest.approx(seen(panel(), **even), abs=0.004)


def test_the_sky_shines_through_from_above():
    light = {"sun": None, "sky": tp.Sky("white", "black", 1, reflects=False)}
    below = tp.Camera((0, -5, 0.01), (0, 0, 0))
    roof = tp.Actor(box((1, 0.01, 1), diffuse_transmission=0.5))
    assert brightness(draw(roof, below, **light)) == pytest.approx(0.5 / np.pi, rel=0.05)


def test_an_own_colour_takes_the_tint_but_not_the_vertex_colours():
    model = panel(colors=["red"] * 4, diffuse_transmission=1, diffuse_transmission_color="white")
    color = mean_color(
        draw(tp.Scatter(baked(tree()), (0, 0, 0), tint="cyan", near=model, switch_size=1), front(), **BEHIND)
    )
    assert color == pytest.approx([0, PASSED, PASSED], abs=0.004)


def test_one_number_is_for_the_leaves_and_a_table_is_by_name(tmp_path):
    assert [mesh.material.diffuse_transmission for mesh in thin_tree().meshes] == [0, 0.5]
    tree().save(tmp_path / "tree.glb")
    loaded = tp.load_model(tmp_path / "tree.glb", diffuse_transmission={"*": 0.25})
    assert [mesh.material.diffuse_transmission for mesh in loaded.meshes] == [0.25, 0.25]
    (tmp_path / "tree.glb.toml").write_text("diffuse_transmission = 0.3")
    assert tp.load_model(tmp_path / "tree.glb").meshes[1].material.diffuse_transmission == 0.3


@pytest.mark.parametrize(
    ("factor", "cause"),
    [(0.5, "has none"), ({"Leaf": 0.5}, "names the material"), (2, "diffuse_transmission")],
)
def test_a_factor_that_cannot_apply_is_refused(factor, cause):
    with pytest.raises(tp.TrompeError, match=cause):
        box().with_diffuse_transmission(factor)


@both_qualities
@pytest.mark.parametrize("shadows", [False, True])
@pytest.mark.parametrize("sun", [(0, 0.4, -1), (1, 0.5, 0), (0, 0.4, 1)])
def test_an_impostor_is_as_bright_as_its_mesh(sun, shadows, quality):
    camera = tp.Camera(towards(20, 10) * 8 + (0, 2, 0), (0, 2, 0))
    mesh, card = (
        brightness(draw(each, camera, quality, sun=tp.Sun(sun, shadows=shadows)))
        for each in (tp.Actor(thin_tree()), tp.Scatter(baked(thin_tree()), (0, 0, 0)))
    )
    assert card == pytest.approx(mesh, rel=0.1)


@both_qualities
def test_splats_are_as_bright_as_the_mesh(quality):
    rows, columns = np.indices((12, 12)).reshape(2, -1) * 5.13 - 30
    forest = tp.Scatter(baked(thin_tree()), np.column_stack([rows, columns, 0 * rows]))
    frame = draw(forest, front(160), quality, sun=BEHIND["sun"])
    assert frame.stats.splats == 144
    mesh = draw(tp.Actor(thin_tree()), front(5, 2), quality, sun=BEHIND["sun"])
    assert brightness(frame) == pytest.approx(brightness(mesh), rel=0.1)


def test_the_impostor_file_keeps_it_beside_emission(tmp_path):
    lamp = panel(
        texture=disc(), emissive="#800000", diffuse_transmission=0.5, diffuse_transmission_color="lime"
    )
    tp.bake(lamp, views=13, resolution=32).save(tmp_path / "lamp.glb")
    scatter = tp.Scatter(tp.load_impostor(tmp_path / "lamp.glb"), (0, 0, 0))
    assert mean_color(draw(scatter, front(), **BEHIND)) == pytest.approx(seen(lamp, **BEHIND), abs=0.02)


def test_other_impostors_have_no_such_map_and_do_not_change_beside_one():
    assert "transmission" not in baked(tree()).maps
    plain, unseen = tp.Scatter(baked(tree()), (0, 0, 0)), tp.Scatter(baked(thin_tree()), (50, 0, 0))
    assert_same_frame(draw(plain, front(5, 2)), draw([plain, unseen], front(5, 2)))
