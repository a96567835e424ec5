import sys

import numpy as np
import pytest
import trimesh
from models.model_files import LEAF, SQUARE, area_vectors
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import trompe as tp

FACES = [(0, 1, 2), (0, 2, 3)]
FAR = (500_000.001, 0, 4_100_000.002)


def leaf():
    options = {"color": "#ff8000", "texture": LEAF, "roughness": 0.25, "emissive": "#0000ff"}
    return tp.Model.from_arrays(
        SQUARE + FAR, FACES, normals=[(0, 0.6, 0.8)] * 4, uvs=SQUARE[:, :2], **options
    )


def assert_alike(mesh, expected):
    assert_allclose(mesh.normals, expected.normals, atol=1e-6)
    assert_allclose(mesh.uvs, expected.uvs, atol=1e-6)
    assert_array_equal(mesh.material.base_color_texture.pixels, LEAF)
    assert mesh.material.base_color == pytest.approx(expected.material.base_color, abs=1 / 255)
    for name in ("roughness", "metallic", "emissive", "alpha_mode", "double_sided"):
        assert getattr(mesh.material, name) == getattr(expected.material, name)


def test_there_and_back_keeps_map_coordinates_and_the_material():
    (mesh,) = tp.Model.from_trimesh(leaf().to_trimesh()).meshes
    assert_array_equal(mesh.positions, SQUARE + FAR)
    assert_alike(mesh, leaf().meshes[0])


def test_agrees_with_trimeshs_own_gltf_reader_and_writer(tmp_path):
    leaf().save(tmp_path / "ours.glb")
    assert_alike(tp.Model.from_trimesh(trimesh.load(tmp_path / "ours.glb")).meshes[0], leaf().meshes[0])
    near = leaf().to_trimesh()
    near.export(tmp_path / "theirs.glb", include_normals=True)
    assert_alike(tp.load_model(tmp_path / "theirs.glb").meshes[0], leaf().meshes[0])


def test_a_scenes_copies_are_placed_and_a_mirrored_one_stays_outside_out():
    scene = trimesh.Scene([trimesh.PointCloud(SQUARE + 50)])
    scene.add_geometry(trimesh.creation.box(), geom_name="box")
    scene.graph.update("twin", geometry="box", matrix=np.diag([-2.0, 2, 2, 1]))
    model = tp.Model.from_trimesh(scene)
    assert model.meshes[0].normals is None
    assert_allclose(model.bounds, [[-1] * 3, [1] * 3])
    assert model.to_trimesh().to_mesh().volume == pytest.approx(9)
    assert tp.Model.from_trimesh(model.to_trimesh()).meshes[0].normals is None


def test_colours_are_srgb_by_face_or_by_vertex():
    square = trimesh.Trimesh(SQUARE, FACES, face_colors=[(188, 0, 0, 255), (0, 0, 255, 255)])
    model = tp.Model.from_trimesh(square)
    (mesh,) = model.meshes
    assert_allclose(mesh.colors[mesh.indices, 0], [[0.503] * 3, [0] * 3], atol=1e-3)
    assert_allclose(area_vectors(mesh), [(0, 0, 0.5)] * 2)
    back = model.to_trimesh().to_mesh()
    assert back.visual.vertex_colors[0].tolist() == [188, 0, 0, 255]
    assert_allclose(tp.Model.from_trimesh(back).meshes[0].colors, mesh.colors, atol=1e-6)


def test_a_plain_image_is_the_right_way_up():
    visual = trimesh.visual.TextureVisuals(uv=SQUARE[:, :2], image=Image.fromarray(LEAF))
    (mesh,) = tp.Model.from_trimesh(trimesh.Trimesh(SQUARE, FACES, visual=visual)).meshes
    assert mesh.uvs[0][3].tolist() == [0, 0]
    assert (mesh.material.alpha_mode, mesh.material.metallic) == ("mask", 0)


@pytest.mark.parametrize(
    ("geometry", "cause"),
    [
        ("oak.glb", "not str"),
        (trimesh.Scene(), "no triangles"),
        (trimesh.Trimesh(SQUARE * np.nan, FACES, process=False), "NaN"),
    ],
)
def test_bad_geometry(geometry, cause):
    with pytest.raises(tp.TrompeError, match=cause):
        tp.Model.from_trimesh(geometry)


def test_without_trimesh_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "trimesh", None)
    monkeypatch.delitem(sys.modules, "trompe.models.trimesh_bridge", raising=False)
    with pytest.raises(tp.TrompeError, match=r"trompe\[trimesh\]"):
        leaf().to_trimesh()
