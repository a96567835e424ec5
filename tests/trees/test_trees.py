"""The generated trees: sound geometry, and the properties that make them look right."""

from functools import cache

import numpy as np
import pytest
from pictures import coverage, draw

import trompe as tp
from trompe.app.demos.painting import meadow_material
from trompe.models.mesh import Mesh
from trompe.trees.species import SPECIES
from trompe.trees.sprays import GRID

# Metres that a full-grown one has: its height, the width of its crown, and its trunk's diameter at 1.3 m.
SIZES = {
    "oak": (18, 14, 0.72),
    "spruce": (24, 8.5, 0.48),
    "pine": (22, 8.5, 0.46),
    "birch": (18, 7.5, 0.32),
    "bush": (2.5, 3.3, None),
}
every_species = pytest.mark.parametrize("name", SPECIES)
grown = cache(tp.tree)


def face_normals(mesh: Mesh) -> np.ndarray:
    a, b, c = mesh.positions[mesh.indices.T]
    return np.cross(b - a, c - a)


@every_species
@pytest.mark.parametrize(("seed", "leaves"), [(0, True), (1, True), (2**40, False)])
def test_a_tree_is_sound_and_of_a_natural_size(name, seed, leaves):
    tree, (height, width, diameter) = grown(name, seed=seed, leaves=leaves), SIZES[name]
    assert tree.triangle_count <= 20_000
    assert -0.1 * height < tree.bounds[0, 1] < 0
    assert tree.bounds[1, 1] == pytest.approx(height, rel=0.15)
    assert np.ptp(tree.bounds, axis=0)[::2] == pytest.approx([width, width], rel=0.25)
    if diameter:
        scene = tp.Scene()
        scene.add(tp.Actor(tp.Model(tree.meshes[:1])))
        sides = scene.raycast([(-1, 1.3, 0), (1, 1.3, 0)], [(1, 0, 0), (-1, 0, 0)])
        assert 2 - sides.distances.sum() == pytest.approx(diameter, rel=0.2)
    for mesh in tree.meshes:
        assert np.array_equal(np.unique(mesh.indices), np.arange(len(mesh.positions)))
        np.testing.assert_allclose(np.linalg.norm(mesh.normals, axis=1), 1, atol=1e-5)
        assert 0 < mesh.colors.min() <= mesh.colors.max() <= 1


@every_species
def test_the_seed_alone_decides_the_tree_and_winter_keeps_its_wood(name):
    first, again = grown(name, seed=1), tp.tree(name, seed=1)
    for mesh, twin in zip(first.meshes, again.meshes, strict=True):
        assert np.array_equal(mesh.positions, twin.positions)
        assert np.array_equal(mesh.colors, twin.colors)
    assert not np.allclose(first.bounds, grown(name).bounds, rtol=0.01)
    assert np.array_equal(first.meshes[0].positions, tp.tree(name, seed=1, leaves=False).meshes[0].positions)


@pytest.mark.parametrize("name", ["oak", "spruce"])
def test_a_bare_tree_is_thin_and_not_green(name):
    camera = tp.Camera.framing(grown(name).bounds)
    summer, winter = (draw(tp.Actor(grown(name, leaves=leaves)), camera) for leaves in (True, False))
    assert 0.2 < coverage(winter) / coverage(summer) < 0.7
    red, green = (
        np.array([each.rgba[each.rgba[..., 3] > 99, c].mean() for each in (summer, winter)]) for c in (0, 1)
    )
    assert (green > 1.1 * red).tolist() == [True, False]


@pytest.mark.parametrize(
    ("arguments", "message"), [({"name": "elm"}, "oak, spruce"), ({"name": "oak", "seed": -1}, "seed")]
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(tp.TrompeError, match=message):
        tp.tree(**arguments)


@every_species
def test_wood_is_wound_to_face_outwards(name):
    wood = grown(name).meshes[0]
    assert np.mean(np.sum(face_normals(wood) * wood.normals[wood.indices].sum(axis=1), axis=1) > 0) > 0.98


@every_species
def test_foliage_shows_from_both_sides_and_is_darker_inside(name):
    foliage = grown(name).meshes[1]
    assert not foliage.material.double_sided
    np.testing.assert_allclose(face_normals(foliage).sum(axis=0), 0, atol=1e-8)
    assert np.mean(np.sum(foliage.normals * foliage.positions * (1, 0, 1), axis=1) > 0) > 0.75
    x, y, z = foliage.positions.T
    radii, green = np.hypot(x, z)[y < np.median(y)], foliage.colors[y < np.median(y), 1]
    inner, outer = np.quantile(radii, (0.2, 0.8))
    assert green[radii < inner].mean() < 0.85 * green[radii > outer].mean()


@every_species
@pytest.mark.parametrize("kind", ["material", "bare_material"])
def test_sprays_stay_inside_their_cells_and_leave_no_dark_rim(name, kind):
    pixels = getattr(SPECIES[name].spray, kind).base_color_texture.pixels
    size = len(pixels) // GRID
    alpha = pixels[..., 3].reshape(GRID, size, GRID, size)
    assert not alpha[:, [0, -1]].any()
    assert not alpha[..., [0, -1]].any()
    assert alpha.mean(axis=(1, 3)).min() > (0.15 if kind == "material" else 0.03) * 255
    assert pixels[pixels[..., 3] == 0, 1].min() > 0.8 * pixels[pixels[..., 3] == 255, 1].mean()


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("name", ["meadow", *SPECIES])
def test_tiles_have_no_seam(name, axis):
    material = meadow_material() if name == "meadow" else SPECIES[name].bark.material
    green = material.base_color_texture.pixels[..., 1].astype(float)
    steps = np.abs(green - np.roll(green, 1, axis)).mean(axis=1 - axis)
    assert steps[0] <= steps[1:].max()
