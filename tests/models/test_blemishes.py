"""Files as people really get them: misnamed, slightly broken, or holding an engine's data."""

import gzip

import numpy as np
import pytest
from models.model_files import (
    TEXT_STL,
    TRIANGLE,
    Gltf,
    area_vectors,
    assert_refused,
    dae,
    grid,
    loaded,
    ply,
    write,
)
from numpy.testing import assert_allclose, assert_array_equal

from trompe.errors import TrompeError
from trompe.models.model import Model

CORNERS = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("avatar.vrm", Gltf().glb()),
        ("download", Gltf().text()),
        ("a.fbx", Gltf().glb()),
        ("a.glb", gzip.compress(Gltf().glb())),
        ("a.obj.gz", gzip.compress(f"{CORNERS}f 1 2 4\n".encode())),
        ("a.txt", f"# exported\no thing\n{CORNERS}f 1 2 4\n"),
        ("a.obj", ply("ascii", [(0, 1, 3)])),
        ("a.dat", TEXT_STL),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_a_file_is_known_by_its_contents(tmp_path, name, content):
    assert_array_equal(loaded(write(tmp_path / name, content))[0].meshes[0].positions, TRIANGLE)


def test_gzip_is_unpacked_only_so_far(tmp_path):
    assert_refused(write(tmp_path / "a.obj.gz", gzip.compress(bytes(2**25))), "unpacks to over")
    assert_refused(write(tmp_path / "a.glb", gzip.compress(Gltf().glb())[:-9]), "cut short")


def test_nan_skin_weights(tmp_path):
    gltf = Gltf(
        JOINTS_0=np.zeros((3, 4), np.uint8), WEIGHTS_0=[(1, 0, 0, 0), (1, np.nan, 0, 0), [np.nan] * 4]
    )
    gltf.json["nodes"].append({"translation": [0, 0, 2]})
    gltf.json["skins"], gltf.node["skin"] = [{"joints": [1]}], 0
    model, said = loaded(gltf.save(tmp_path))
    assert_array_equal(model.meshes[0].positions - TRIANGLE, [(0, 0, 2)] * 3)
    assert "skin weights" in said


def test_a_few_nan_positions_cost_only_their_triangles(tmp_path):
    positions, triangles = grid(4)
    positions[0] = np.nan
    gltf = Gltf(positions)
    gltf.json["accessors"][0]["max"] = [np.nan, np.inf, 0]
    gltf.primitive["indices"] = gltf.accessor(triangles.ravel())
    model, said = loaded(gltf.save(tmp_path))
    assert (model.triangle_count, "NaN" in said) == (len(triangles) - 2, True)


def test_nulls_in_a_gltf(tmp_path):
    gltf = Gltf().material(extensions=None, alphaMode=None, name="bark")
    gltf.node["children"] = None
    assert loaded(gltf.save(tmp_path))[0].meshes[0].material.name == "bark"


def test_blemishes_in_an_mtl(tmp_path):
    write(tmp_path / "a.mtl", "newmtl one\nKd 0,25 0,5 1\nNs nan\nmap_Kd .\n")
    faces = "usemtl one\nf 1 2 3\nusemtl two\nf 1 3 4\n"
    model, said = loaded(write(tmp_path / "a.obj", f"mtllib a.mtl\n{CORNERS}{faces}"))
    assert model.meshes[0].material.base_color == (0.25, 0.5, 1, 1)
    assert (model.triangle_count, "'ns nan'" in said, "defines 'two'" in said) == (2, True, True)


@pytest.mark.parametrize("back", ["1 4 3 2", "4 3 2 1"])
def test_faces_back_to_back_show_their_fronts(tmp_path, back):
    write(tmp_path / "a.mtl", "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\n")
    # The fin touches the wall, and the last face lies beside it but is wound the other way.
    faces = f"usemtl blue\nf {back}\nusemtl red\nf 1 2 3 4\nf 1 2 5\nf 2 3 6\n"
    model, _ = loaded(write(tmp_path / "a.obj", f"mtllib a.mtl\n{CORNERS}v 0 0 1\nv 2 0 0\n{faces}"))
    one_sided = {
        m.material.name: area_vectors(m).sum(axis=0).tolist()
        for m in model.meshes
        if not m.material.double_sided
    }
    assert (one_sided, model.triangle_count) == ({"red": [0, 0, 1], "blue": [0, 0, -1]}, 6)


WIND, SHADE = [(0, 0, 0), (0.5, 0, 0), (1, 0, 0)], [(0.2, 0.2, 0.2), (0.5, 0.5, 0.5), (1, 1, 1)]


@pytest.mark.parametrize(
    ("color", "colors", "choice", "is_drawn"),
    [
        ((0.1, 0.5, 0.1), WIND, None, False),
        ((0.1, 0.5, 0.1), WIND, True, True),
        ((0.1, 0.5, 0.1), SHADE, None, True),
        ((0.1, 0.5, 0.1), SHADE, False, False),
        ((1, 1, 1), WIND, None, True),
    ],
)
def test_gltf_vertex_colours_that_are_data(tmp_path, color, colors, choice, is_drawn):
    gltf = Gltf(COLOR_0=colors).material(pbrMetallicRoughness={"baseColorFactor": [*color, 1]})
    model, said = loaded(gltf.save(tmp_path), vertex_colors=choice)
    assert (model.meshes[0].colors is not None, bool(said)) == (is_drawn, choice is None and not is_drawn)


def test_older_formats_show_vertex_colours_only_on_grey(tmp_path):
    path = write(tmp_path / "a.obj", CORNERS.replace("\n", " 1 0.5 0.5\n") + "usemtl m\nf 1 2 3\n")
    for color, is_drawn in (("0.8", True), ("0.1 0.5 0.1", False)):
        write(tmp_path / "a.mtl", f"newmtl m\nKd {color}\n")
        assert (loaded(path)[0].meshes[0].colors is not None) == is_drawn


def test_animations_are_listed(tmp_path):
    gltf = Gltf()
    gltf.json["animations"] = [{"name": "Sway", "samplers": [{"input": gltf.accessor([0, 2.5], max=[2.5])}]}]
    assert loaded(gltf.save(tmp_path))[0].report.animations == [("Sway", 2.5)]
    clip = (
        '<library_animation_clips><animation_clip name="Sway" start="1" end="3"/></library_animation_clips>'
    )
    path = write(tmp_path / "a.dae", dae().replace("<scene>", f"{clip}<scene>"))
    assert loaded(path, textures="")[0].report.animations == [("Sway", 2)]


POINTS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (2, 0, 0), (2, 1, 0)]


@pytest.mark.parametrize(
    ("indices", "area"),
    [
        ([3, 0, 1, 2, 3, 0, 2, 3, 3, 1, 4, 2], 1.5),
        ([4, 0, 1, 2, 3, 3, 1, 4, 2], 1.5),
        ([[4, 0, 1, 2, 3], [4, 1, 4, 5, 2]], 2),
        ([5, 2, 4, 0, 1, 3], 1),  # Plain triangles, though the first number counts the rest.
    ],
)
def test_faces_that_start_with_their_size(indices, area):
    (mesh,) = Model.from_arrays(POINTS, indices).meshes
    assert_allclose(area_vectors(mesh), [(0, 0, 0.5)] * int(2 * area))


def test_copies_are_counted_before_they_are_made():
    with pytest.raises(TrompeError, match="past the limit"):
        Model.from_arrays(TRIANGLE).transformed(np.broadcast_to(np.eye(4), (10**10, 4, 4)))
