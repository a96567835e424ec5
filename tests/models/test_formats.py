"""OBJ, PLY, STL, FBX and DAE."""

import numpy as np
import pytest
import trimesh
from models.model_files import (
    BINARY_STL,
    LEAF,
    TEXT_STL,
    TRIANGLE,
    area_vectors,
    assert_refused,
    dae,
    encoded,
    fbx,
    ply,
    write,
)
from numpy.testing import assert_allclose, assert_array_equal

from trompe.models.formats import assimp
from trompe.models.formats.polygons import triangulate
from trompe.models.load import load_model

CORNERS = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
CARD = f"mtllib my leaf.mtl\n{CORNERS}vt 0 0\nvt 1 0\nvt 0 1\nusemtl oak leaf\nf 1/1 2/2 3/3\n"


def only_mesh(path, content, **options):
    (mesh,) = load_model(write(path, content), **options).meshes
    return mesh


def card_material(folder, statements, **images):
    for name, pixels in images.items():
        write(folder / f"{name}.png", encoded(np.uint8(pixels)))
    write(folder / "my leaf.mtl", f"newmtl oak leaf\n{statements}\nnewmtl unused\nmap_Kd missing.png\n")
    return only_mesh(folder / "card.obj", CARD).material


def assert_is_a_leaf(mesh):
    """Cut out, two-sided, and with the top of the image at the top."""
    assert (mesh.material.alpha_mode, mesh.material.double_sided) == ("mask", True)
    assert_array_equal(mesh.material.base_color_texture.pixels, LEAF)
    assert_allclose(mesh.uvs[0][mesh.positions[:, 1].argmax()], (0, 0))


@pytest.mark.parametrize("seed", range(20))
def test_concave_polygons_are_covered_once(seed):
    random = np.random.default_rng(seed)
    size = 4 + seed
    angles = (np.arange(size) + random.uniform(0, 0.9, size)) * 2 * np.pi / size
    outline = random.uniform(0.05, 1, size) * np.exp(1j * angles)
    area = (outline.conj() * np.roll(outline, -1)).imag.sum() / 2
    points = np.column_stack([outline.real, outline.imag]) @ np.linalg.qr(random.normal(size=(3, 3)))[0][:2]
    a, b, c = points[triangulate(points, np.arange(size), np.array([size]))[0].T]
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(area)


@pytest.mark.parametrize("name", ["ball.obj", "ball.ply", "ball.STL"])
def test_files_from_another_library(tmp_path, name):
    ball = trimesh.creation.icosphere(1)
    ball.export(tmp_path / name, file_type=name[-3:].lower())
    (mesh,) = load_model(tmp_path / name).meshes
    assert_allclose(mesh.positions[mesh.indices], ball.triangles, atol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + (CORNERS + "f 1 2 3\n").replace("\n", "\r\n"),
        (CORNERS + "f 1 2 3\n").encode("utf-16"),
        CORNERS.replace("1", "1,0") + "f 1 2 3\n\0\0\0",
        CORNERS + "f -3 -2 -1\nv 5 5 5\n",
        CORNERS + "l 1 2\np 3\nf 1 2\n\tf\t1  2 \\\n 3 # a comment\n",
        CORNERS + "vn 0 0 2\nf 1//1 2//1 3//1",
        CORNERS + "vn -1.#IND00 1.#QNAN -nan(ind)\nf 1//1 2//1 3//1\n",
        CORNERS + "f 1/1/ 2/2/ 3/3/\n",
        CORNERS + "mtllib gone.mtl\nusemtl None\nf 1 2 3\n",
    ],
)
def test_spellings_of_an_obj(tmp_path, text):
    mesh = only_mesh(tmp_path / "a.OBJ", text)
    assert_array_equal(mesh.positions[mesh.indices], [TRIANGLE])


def test_obj_vertex_colours_are_srgb(tmp_path):
    mesh = only_mesh(tmp_path / "a.obj", CORNERS.replace("\n", " 1 0.5 0\n") + "f 1 2 3\n")
    assert_allclose(mesh.colors * mesh.material.base_color, [(1, 0.214, 0, 1)] * 3, atol=1e-3)


def test_smoothing_groups_give_normals(tmp_path):
    roof = CORNERS + "v 0 0 1\ns 1\nf 1 2 3\ns {}\nf 1 3 4\n"
    assert_allclose(only_mesh(tmp_path / "a.obj", roof.format(1)).normals[0], (0.5**0.5, 0, 0.5**0.5))
    assert len(only_mesh(tmp_path / "a.obj", roof.format(2)).positions) == 6


def test_obj_leaf(tmp_path):
    material = card_material(tmp_path, "Kd 0 0 0\nmap_Kd C:\\art\\Leaf.png\nmap_d leaf.png", leaf=LEAF)
    assert material.base_color == (1, 1, 1, 1)
    assert_is_a_leaf(load_model(tmp_path / "card.obj").meshes[0])


def test_a_separate_opacity_map_becomes_alpha(tmp_path):
    material = card_material(tmp_path, "map_Kd rgb.png\nmap_d grey.png", rgb=LEAF[..., :3], grey=LEAF[..., 3])
    assert_array_equal(material.base_color_texture.pixels, LEAF)


@pytest.mark.parametrize(
    ("statement", "mode", "opacity"),
    [("d 0.25", "blend", 0.25), ("Tr 0.25", "blend", 0.75), ("Tr 1", "opaque", 1)],
)
def test_mtl_factors(tmp_path, statement, mode, opacity):
    material = card_material(tmp_path, f"Kd 0.1 0.2 0.3\nKe 2 1 0\nNs 250\n{statement}")
    assert (material.alpha_mode, material.base_color) == (mode, (0.1, 0.2, 0.3, opacity))
    assert (material.emissive, material.roughness) == ((2, 1, 0), 0.5)


def test_map_options(tmp_path):
    write(tmp_path / "2 leaves.png", encoded(LEAF))
    texture = card_material(
        tmp_path, "map_Kd -s 2 3 1 -o 0.5 -0.25 0 -clamp on 2 leaves.png"
    ).base_color_texture
    assert texture.wrap == ("clamp", "clamp")
    assert_allclose(np.dot(texture.transform, (1, 1 - 1, 1)), (2.5, 1 - 2.75))


def test_a_bump_map_is_either_normals_or_heights(tmp_path):
    material = card_material(tmp_path, "map_Bump -bm 0.5 flat.png", flat=[[(128, 128, 255)]])
    assert (material.normal_scale, material.normal_texture.pixels.tolist()) == (0.5, [[[128, 128, 255, 255]]])
    rising_right_and_down = np.add.outer(np.arange(100), np.arange(100)) * 50 % 256
    right, up, _, _ = card_material(tmp_path, "bump h.png", h=rising_right_and_down).normal_texture.pixels[
        1, 1
    ]
    assert right < 128 < up


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_with_mixed_polygons(tmp_path, encoding):
    mesh = only_mesh(tmp_path / "a.ply", ply(encoding))
    assert_allclose(area_vectors(mesh), [(0, 0, 0.5)] * 3)
    assert_allclose(mesh.colors[0], (1, 0.216, 0, 1), atol=1e-3)


def ply_triangle(face_properties, face_values):
    return (
        "ply\nformat ascii 1.0\ncomment TextureFile my leaf.png\nelement vertex 3\nproperty float x\n"
        "property float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_indices\n"
        f"{face_properties}\nend_header\n0 1 0\n0 0 0\n1 0 0\n3 1 2 0 {face_values}\n"
    )


def test_ply_with_uvs_or_colours_by_face(tmp_path):
    write(tmp_path / "my leaf.png", encoded(LEAF))
    assert_is_a_leaf(
        only_mesh(tmp_path / "a.ply", ply_triangle("property list uchar float texcoord", "6 0 0 1 0 0 1"))
    )
    colored = ply_triangle("property float red\nproperty float green\nproperty float blue", "0 1 0")
    assert_allclose(only_mesh(tmp_path / "a.ply", colored).colors, [(0, 1, 0, 1)] * 3)


@pytest.mark.parametrize("content", [TEXT_STL, TEXT_STL.upper().replace("\n", "\r\n"), BINARY_STL])
def test_stl(tmp_path, content):
    assert_array_equal(only_mesh(tmp_path / "a.stl", content).positions, TRIANGLE)


def test_dae_with_units_an_up_axis_and_lines(tmp_path, capfd):
    write(tmp_path / "my leaf.png", encoded(LEAF))
    lines = '<lines count="1"><input semantic="VERTEX" source="#points" offset="0"/><p>0 1</p></lines>'
    mesh = only_mesh(tmp_path / "나무.dae", dae("file:///C:/art/my%20leaf.png", lines))
    assert_is_a_leaf(mesh)
    assert_allclose(mesh.positions.max(axis=0), (1, 2, 0), atol=1e-6)
    assert_allclose(load_model(tmp_path / "나무.dae", up="y").bounds[1], (1, 0, 2), atol=1e-6)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("version", "text"), [(7400, False), (7500, False), (7400, True)])
def test_fbx_with_an_embedded_leaf(tmp_path, version, text):
    mesh = only_mesh(tmp_path / "a.fbx", fbx(version, text=text, image=encoded(LEAF)))
    assert_is_a_leaf(mesh)
    assert_allclose(mesh.positions.max(axis=0), (1, 2, 0), atol=1e-6)
    assert_allclose(load_model(tmp_path / "a.fbx", up="y").bounds[1], (1, 0, 2), atol=1e-6)


@pytest.mark.parametrize("text", [False, True])
def test_fbx_in_inches_with_its_texture_beside_it(tmp_path, text):
    write(tmp_path / "a.fbm/leaf.png", encoded(LEAF))
    mesh = only_mesh(tmp_path / "a.fbx", fbx(text=text, centimetres_per_unit=2.54))
    assert_is_a_leaf(mesh)
    assert_allclose(mesh.positions.max(axis=0), (2.54, 5.08, 0), atol=1e-5)


@pytest.mark.parametrize(
    "slot",
    [
        "Maya|baseColor",
        "3dsMax|Parameters|base_color_map",
        "Maya|TEX_color_map",
        "3dsMax|maps|texmap_diffuse",
    ],
)
def test_fbx_with_a_physical_material(tmp_path, slot):
    assert_is_a_leaf(only_mesh(tmp_path / "a.fbx", fbx(image=encoded(LEAF), slot=slot)))


@pytest.mark.parametrize(
    ("script", "cause"),
    [("import os; os._exit(9)", "it crashed"), ("import time; time.sleep(9)", "after 0.5 s")],
)
def test_a_crash_or_hang_in_assimp_is_an_error(tmp_path, monkeypatch, script, cause):
    monkeypatch.setattr(assimp, "WORKER", write(tmp_path / "worker.py", script))
    monkeypatch.setattr(assimp, "BASE_SECONDS", 0.5 if "sleep" in script else 30)
    assert_refused(write(tmp_path / "a.fbx", fbx()), cause)


FAULTS = [
    ("a.obj", CORNERS, "no triangles"),
    ("a.obj", CORNERS + "f 1 2", "line 4 is not a whole face"),
    ("a.obj", CORNERS + "f 1/1 2/2 3", "line 4 is not a whole face"),
    ("a.obj", CORNERS + "f 1 2 3\nf 1 x 3\n", "line 5 is not a whole face"),
    ("a.obj", CORNERS + "f 1 2 3\nv 1 2", "line 5 does not have 3 numbers"),
    ("a.obj", CORNERS + "v 1 1 1\nf 1 2 3", "cut short"),
    ("a.obj", CORNERS + "f 1 2 4\n", "line 4 uses a 'v'"),
    ("a.obj", CORNERS + "f 0 1 2\n", "line 4 uses a 'v'"),
    ("a.obj", CORNERS + "v nan 0 0\nf 1 2 4\n", "NaN"),
    ("a.obj", CARD, "'my leaf.mtl' is missing"),
    ("a.ply", ply("ascii", []), "no triangles"),
    ("a.ply", ply("ascii", [(0, 1, 5)]), "uses vertex 5"),
    ("a.ply", ply("binary_big_endian")[:-1], "cut short"),
    ("a.ply", ply("ascii").replace(b"vertex 5", b"vertex 5000000000000"), "declares too much"),
    ("a.stl", TEXT_STL[:-14], "cut short"),
    ("a.stl", BINARY_STL[:-3], "cut short"),
    ("a.dae", dae()[:-20], "cut short"),
    ("a.dae", dae(), "'leaf.png' is missing"),
    ("a.dae", dae("https://example.invalid/leaf.png"), "URL"),
    ("a.fbx", fbx()[:-200], "cut short"),
    ("a.fbx", fbx(text=True)[:-30], "cut short"),
    ("a.fbx", fbx(), "leaf.png' is missing"),
]


@pytest.mark.parametrize(
    ("name", "content", "cause"), FAULTS, ids=[f"{name} {cause}" for name, _, cause in FAULTS]
)
def test_faults_are_named(tmp_path, name, content, cause):
    assert_refused(write(tmp_path / name, content), cause)
