"""Building, moving and saving models."""

import json
import re
from dataclasses import asdict, replace

import numpy as np
import pytest
import trimesh
from models.model_files import LEAF, SQUARE, TRIANGLE, Gltf, area_vectors, write
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from trompe.errors import TrompeError
from trompe.geometry.transforms import compose
from trompe.models.glb import GlbWriter, split_glb
from trompe.models.load import load_model
from trompe.models.material import Material, Texture
from trompe.models.model import Model

UVS = TRIANGLE[:, :2]


def test_from_arrays_takes_srgb_and_copies():
    positions = SQUARE.astype(float)
    colors = np.uint8([(255, 128, 0, 51)] * 4)
    model = Model.from_arrays(positions, [0, 1, 2, 0, 2, 3], colors=colors, color="#808080", roughness=0.3)
    positions += 1
    assert_array_equal(model.bounds, [(0, 0, 0), (1, 1, 0)])
    assert_allclose(model.meshes[0].colors[0], (1, 0.216, 0, 0.2), atol=1e-3)
    assert_allclose(model.meshes[0].material.base_color, (0.216, 0.216, 0.216, 1), atol=1e-3)


@pytest.mark.parametrize(
    ("texture", "expected"), [(LEAF, ("mask", True)), (LEAF[..., :3], ("opaque", False))]
)
def test_a_texture_with_holes_makes_a_leaf(texture, expected):
    material = Model.from_arrays(TRIANGLE, uvs=UVS, texture=texture).meshes[0].material
    assert (material.alpha_mode, material.double_sided) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"positions": [(0, 0, 0), (1, np.nan, 0), (0, 1, 0)]}, "positions must be finite; item 1"),
        ({"positions": SQUARE}, "three to a triangle"),
        ({"indices": []}, "indices must hold at least one triangle"),
        ({"indices": [(0, 1, 2), (0, 1, 3)]}, "from 0 to 2; item 1"),
        ({"indices": [(0, 1, 1.5)]}, "whole numbers"),
        ({"normals": SQUARE}, "normals must have one item for each of 3"),
        ({"colors": [(255, 0, 0)] * 3}, "colors must be from 0 to 1"),
        ({"texture": LEAF}, "needs uvs"),
        ({"roughness": 2}, "roughness must be from 0 to 1"),
        ({"colour": "red"}, "colour is no option"),
        ({"material": Material(), "metallic": 1}, "one or the other"),
    ],
)
def test_from_arrays_names_the_argument(arguments, message):
    with pytest.raises(TrompeError, match=re.escape(message)):
        Model.from_arrays(**{"positions": TRIANGLE} | arguments)


def test_normals_follow_the_surface_through_any_transform():
    matrices = np.tile(np.eye(4), (50, 1, 1))
    matrices[:, :3] = np.random.default_rng(0).normal(size=(50, 3, 4))
    (mesh,) = Model.from_arrays(TRIANGLE, normals=[(0, 0, 1)] * 3).transformed(matrices).meshes
    faces = area_vectors(mesh)
    assert_allclose(mesh.normals[::3], faces / np.linalg.norm(faces, axis=1, keepdims=True), atol=1e-5)


def test_a_transposed_matrix_is_caught():
    with pytest.raises(TrompeError, match="transpose"):
        Model.from_arrays(TRIANGLE).transformed(compose((1, 2, 3)).T)


def test_merging_joins_meshes_of_one_material():
    one = Model.from_arrays(TRIANGLE)
    model = Model.merged([one, Model.from_arrays(TRIANGLE, color="red"), one.transformed(compose((0, 0, 5)))])
    assert [len(mesh.indices) for mesh in model.meshes] == [2, 1]
    assert_array_equal(model.meshes[0].positions[model.meshes[0].indices[1]], TRIANGLE + np.array([0, 0, 5]))


def test_everything_survives_saving(tmp_path):
    texture = Texture(LEAF, ("clamp", "mirror"), nearest=True, transform=((2, 0, 0.5), (0, -3, 0.25)))
    material = Material(
        name="잎",
        base_color=(0.1, 0.2, 0.3, 0.4),
        base_color_texture=texture,
        normal_texture=replace(texture, uv_set=1),
        normal_scale=0.5,
        emissive=(4, 2, 0),
        alpha_mode="mask",
        alpha_cutoff=0.3,
        double_sided=True,
        unlit=True,
    )
    (mesh,) = Model.from_arrays(
        TRIANGLE, normals=np.eye(3), uvs=UVS, colors=np.eye(3), material=material
    ).meshes
    mesh = replace(mesh, tangents=np.float32([(0, 1, 0, -1)] * 3), uvs=(UVS, UVS * 2))
    Model((mesh,)).save(tmp_path / "a.glb")
    Model((mesh,)).save(tmp_path / "b.glb")
    assert (tmp_path / "a.glb").read_bytes() == (tmp_path / "b.glb").read_bytes()
    assert_equal(asdict(load_model(tmp_path / "a.glb").meshes[0]), asdict(mesh))
    assert_array_equal(trimesh.load_mesh(tmp_path / "a.glb").triangles, [TRIANGLE])


def test_map_coordinates_keep_their_millimetres(tmp_path):
    positions = TRIANGLE + np.array([500_000.001, 0, 4_100_000.001])
    Model.from_arrays(positions).save(tmp_path / "a.glb")
    assert_allclose(load_model(tmp_path / "a.glb").meshes[0].positions, positions, rtol=0, atol=1e-6)


def test_a_source_is_not_saved_over(tmp_path):
    with pytest.raises(TrompeError, match="this is an input"):
        Gltf().load(tmp_path).save(tmp_path / "thing.glb")


def test_the_writer_can_add_to_a_file(tmp_path):
    gltf = Gltf()
    gltf.node["extras"] = {"kept": True}
    text, binary = split_glb(gltf.glb(), "thing")
    writer = GlbWriter(json.loads(text), binary)
    writer.add_meshes(Model.from_arrays(TRIANGLE + 2).meshes, "model")
    assert writer.document["nodes"][0] == gltf.node
    assert_array_equal(
        load_model(write(tmp_path / "a.glb", writer.to_bytes())).bounds, [(0, 0, 0), (3, 3, 2)]
    )


def test_a_texture_takes_any_image_and_names_what_is_none():
    assert Texture(np.full((2, 3, 3), 9, np.uint8)).pixels.tolist() == [[[9, 9, 9, 255]] * 3] * 2
    with pytest.raises(TrompeError, match="pixels must be"):
        Texture(np.zeros(5))
