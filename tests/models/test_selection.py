"""Which nodes are the model."""

import numpy as np
import pytest
from models.model_files import LEAF, TRIANGLE, Gltf, dae, encoded, fbx_scene, loaded, write

from trompe.errors import TrompeError
from trompe.models.report import ModelReport
from trompe.models.selection import HIDDEN, Node, select_nodes


def drawn(paths, *patterns):
    """`paths` are like "Tree/Trunk". A node has triangles unless it is only ever named as a parent."""
    places, nodes = {"": -1}, []
    for path in paths:
        for depth, name in enumerate(path.split("/"), 1):
            key = "/".join(path.split("/")[:depth])
            if places.setdefault(key, len(nodes)) == len(nodes):
                left_out = HIDDEN if name == "Ghost" else ""
                nodes.append(Node(name, places[key.rpartition("/")[0]], int(key in paths), left_out))
    kept = select_nodes(nodes, patterns, ModelReport())
    return [path for path in paths if kept[places[path]]]


@pytest.mark.parametrize(
    ("kept", "left_out"),
    [
        ("Oak_LOD0", "Oak_LOD1 Oak_LOD2 UCX_Oak_LOD0_00 Oak_Billboard"),
        ("OakLod0 Pine_LOD1", "OakLod1 Pine_LOD2"),
        ("Trunk_LOD0 Leaves_LOD0", "Trunk_LOD1 Leaves_LOD1 Cards_LOD3"),
        ("Oak", "Oak_LOD1 Oak.lod2.001 Oak/$lod3"),
        ("Oak/Meshes/Oak_LOD1", "Oak/Meshes/Oak_LOD2"),
        ("Oak_LOD_High", "Oak_LOD_Medium Oak_LOD_Low"),
        ("A/LOD_0/Mesh B/LOD_1/Mesh", "A/LOD_1/Mesh B/LOD_2/Mesh"),
        ("LOD0_Oak", "LOD1_Oak"),
        ("Oak_LOD0_Cube.001", "Oak_LOD1_Cube.002 Oak_Collider_Cube.003"),
        ("Tyre_LOD300", "Tyre_LOD2 Tyre_LOD100"),
        (
            "Rock Wall-col Wall",
            "Rock-colonly Rock_convcolonly.001 Guide-noimp Floor-navmesh Rock_COL COL_Rock",
        ),
        ("Rock", "UBX_Rock_01 pack:USP_Rock Collision/Cube RockCollisionMesh Rock_ShadowProxy Ghost/Lamp"),
        ("base00/start00/tree500", "base00/start00/tree200 base00/start00/Col-1 bounds/box"),
        (
            "Lodge1 Lodge2 Melody1 Hall_Col Col-1 Billboard Base01 Wheel1 Wheel2 Bounds Fence_low Fence_high",
            "",
        ),
        ("UCX_Rock_00 UCX_Rock_01", ""),
    ],
)
def test_names_that_engines_do_not_draw(kept, left_out):
    assert drawn((left_out + " " + kept).split()) == kept.split()


PACK = ["Oak/Oak_LOD0", "Oak/Oak_LOD1", "Oak/UCX_Oak", "Pine[2]", "Ghost"]


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        (["oak"], PACK[:1]),
        (["Oak*"], PACK[:1]),
        (["*_LOD1"], PACK[1:2]),
        (["Pine[2]", "Ghost"], PACK[3:]),
        (["!Oak"], PACK[3:4]),
        (["*", "!UCX*"], PACK[:2] + PACK[3:]),
    ],
)
def test_nodes_are_picked(patterns, kept):
    assert drawn(PACK, *patterns) == kept


def test_a_misspelt_node_lists_the_others():
    with pytest.raises(TrompeError, match="'Elm'; it has 'Oak_LOD0', 'Oak_LOD1'"):
        drawn(PACK, "Elm")


NAMES = ["Oak_LOD1", "Oak_LOD0", "UCX_Oak"]


def game_tree(folder, suffix):
    """The triangle of each of NAMES is 1, 2 and 3 m tall."""
    if suffix == "obj":
        objects = (
            f"o {name}\nv 0 0 0\nv 1 0 0\nv 0 {size} 0\nf -3 -2 -1\n" for size, name in enumerate(NAMES, 1)
        )
        return write(folder / "a.obj", "".join(objects))
    if suffix == "fbx":
        return write(folder / "a.fbx", fbx_scene([{"name": name} for name in NAMES]))
    if suffix == "dae":
        write(folder / "leaf.png", encoded(LEAF[1:]))
        copy = '<node name="{}"><scale>1 1 {}</scale><instance_geometry url="#card"/></node>'
        start, end = dae().partition('<node id="node">')[0], dae().partition("</node>")[2]
        return write(
            folder / "a.dae", start + "".join(copy.format(n, i / 2) for i, n in enumerate(NAMES, 1)) + end
        )
    gltf = Gltf()
    gltf.json["nodes"] = [
        {"mesh": 0, "name": name, "scale": [1, size, 1]} for size, name in enumerate(NAMES, 1)
    ]
    gltf.json["scenes"] = [{"nodes": [0, 1, 2]}]
    return gltf.save(folder)


@pytest.mark.parametrize("suffix", ["obj", "fbx", "dae", "glb"])
def test_a_game_tree_in_each_format(tmp_path, suffix):
    path = game_tree(tmp_path, suffix)
    model, said = loaded(path)
    assert (model.triangle_count, model.bounds[1, 1]) == (1, pytest.approx(2))
    assert "'Oak_LOD1', as a coarser" in said
    assert "'UCX_Oak', as a collision shape; the nodes option" in said
    assert {node.name: not node.left_out for node in model.report.nodes} == {
        n: n == "Oak_LOD0" for n in NAMES
    }
    hull, said = loaded(path, nodes="UCX*")
    assert (hull.triangle_count, hull.bounds[1, 1], said) == (1, pytest.approx(3), "")


@pytest.mark.parametrize("text", [False, True])
def test_fbx_lod_groups_and_hidden_nodes(tmp_path, text):
    nodes = [
        {"name": "Tree", "kind": "LodGroup"},
        {"name": "near", "parent": 0, "properties": {"Visibility": [0.0]}},
        {"name": "far", "parent": 0},
        {"name": "near", "properties": {"Visibility": [0.0]}},
    ]
    model, _ = loaded(write(tmp_path / "a.fbx", fbx_scene(nodes, text=text)))
    assert (model.triangle_count, model.bounds[1, 1]) == (1, 2)


def test_msft_lod(tmp_path):
    gltf = Gltf()
    gltf.node["extensions"] = {"MSFT_lod": {"ids": [1]}}
    gltf.json["nodes"].append({"mesh": 0, "name": "far", "translation": [5, 0, 0]})
    gltf.json |= {"scenes": [], "extensionsRequired": ["MSFT_lod"]}
    np.testing.assert_array_equal(loaded(gltf.save(tmp_path))[0].meshes[0].positions, TRIANGLE)


@pytest.mark.parametrize("material", ["ghost\nd 0", "ghost\nTr 1", "M_Collision\nKd 1 0 1"])
def test_materials_that_are_not_drawn(tmp_path, material):
    name = material.split()[0]
    write(tmp_path / "a.mtl", f"newmtl wall\nKd 1 0 0\nnewmtl {material}\n")
    faces = f"usemtl wall\nf 1 2 3\nusemtl {name}\nf 1 2 4\n"
    path = write(tmp_path / "a.obj", f"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 9\n{faces}")
    model, said = loaded(path)
    assert (model.triangle_count, f"'{name}'" in said) == (1, True)
    assert loaded(path, alpha={name: "opaque"})[0].triangle_count == 2
    assert loaded(path, alpha="mask")[0].triangle_count == 1
