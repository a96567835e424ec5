"""The demos' generated art: sound geometry, and the properties that make it look right."""

from collections.abc import Callable

import numpy as np
import pytest

from trompe.app.demos.painting import meadow_material
from trompe.models.mesh import Mesh
from trompe.models.model import Model
from trompe.trees.bark import furrowed_bark, scaly_bark
from trompe.trees.oak import broadleaf
from trompe.trees.sprays import GRID, leaf_material, needle_material
from trompe.trees.spruce import conifer

Grow = Callable[[int], Model]
both_species = pytest.mark.parametrize("grow", [broadleaf, conifer])


def face_normals(mesh: Mesh) -> np.ndarray:
    a, b, c = mesh.positions[mesh.indices.T]
    return np.cross(b - a, c - a)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("grow", "height"), [(broadleaf, 8), (conifer, 11)])
def test_a_tree_is_sound_and_stands_at_the_origin(grow: Grow, height: float, seed: int) -> None:
    tree = grow(seed)
    assert 6_000 <= tree.triangle_count <= 15_000
    assert tree.bounds[:, 1] == pytest.approx([0, height], rel=0.12)
    wood = tree.meshes[0].positions
    assert np.abs(wood[wood[:, 1] == 0].mean(axis=0)).max() < 0.1
    for mesh in tree.meshes:
        assert np.array_equal(np.unique(mesh.indices), np.arange(len(mesh.positions)))
        np.testing.assert_allclose(np.linalg.norm(mesh.normals, axis=1), 1, atol=1e-5)
        assert 0 < mesh.colors.min() <= mesh.colors.max() <= 1


@both_species
def test_the_seed_alone_decides_the_tree(grow: Grow) -> None:
    first, other, again = grow(1), grow(2), grow(1)
    for mesh, twin in zip(first.meshes, again.meshes, strict=True):
        assert np.array_equal(mesh.positions, twin.positions)
        assert np.array_equal(mesh.colors, twin.colors)
    assert np.abs(first.bounds - other.bounds).max() > 0.3


@both_species
def test_wood_is_wound_to_face_outwards(grow: Grow) -> None:
    wood = grow(0).meshes[0]
    faces = face_normals(wood)
    assert np.mean(np.sum(faces * wood.normals[wood.indices].sum(axis=1), axis=1) > 0) > 0.99
    enclosed_volume = np.sum(faces * wood.positions[wood.indices[:, 0]]) / 6
    assert 0.2 < enclosed_volume < 2


@both_species
def test_foliage_shows_from_both_sides_without_flipping_its_normals(grow: Grow) -> None:
    foliage = grow(0).meshes[1]
    assert not foliage.material.double_sided
    np.testing.assert_allclose(face_normals(foliage).sum(axis=0), 0, atol=1e-9)
    away_from_trunk = np.sum(foliage.normals * foliage.positions * (1, 0, 1), axis=1)
    assert np.mean(away_from_trunk > 0) > 0.8


@both_species
def test_the_crown_is_darker_inside(grow: Grow) -> None:
    foliage = grow(0).meshes[1]
    x, y, z = foliage.positions.T
    low, radius, green = y < 5, np.hypot(x, z), foliage.colors[:, 1]
    assert green[low & (radius < 1.2)].mean() < 0.7 * green[low & (radius > 2.2)].mean()


@pytest.mark.parametrize("material", [leaf_material, needle_material])
def test_sprays_stay_inside_their_cells_and_leave_no_dark_rim(material) -> None:
    pixels = material().base_color_texture.pixels
    size = len(pixels) // GRID
    alpha = pixels[..., 3].reshape(GRID, size, GRID, size)
    assert not alpha[:, [0, -1]].any()
    assert not alpha[..., [0, -1]].any()
    assert alpha.mean(axis=(1, 3)).min() > 0.2 * 255
    assert pixels[pixels[..., 3] == 0, 1].min() > 100


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("material", [meadow_material, furrowed_bark, scaly_bark])
def test_tiles_have_no_seam(material, axis: int) -> None:
    green = material().base_color_texture.pixels[..., 1].astype(float)
    steps = np.abs(green - np.roll(green, 1, axis)).mean(axis=1 - axis)
    assert steps[0] <= steps[1:].max()
