import subprocess
import sys

import DracoPy
import meshopt
import numpy as np
import pytest
from models.model_files import (
    LEAF,
    SQUARE,
    TRIANGLE,
    Gltf,
    area_vectors,
    assert_refused,
    data_uri,
    encoded,
    write,
)
from numpy.testing import assert_allclose, assert_array_equal

from trompe.models.load import load_model

FACING_Z = [(0, 0, 1)] * 3
QUARTER_TURN_ABOUT_Z = [0, 0, 0.5**0.5, 0.5**0.5]


def only_mesh(gltf, folder):
    (mesh,) = gltf.load(folder).meshes
    return mesh


def test_defaults_are_gltfs(tmp_path):
    model = Gltf().load(tmp_path)
    assert (model.name, model.sources) == ("thing", (tmp_path / "thing.glb",))
    assert (model.meshes[0].material.metallic, model.meshes[0].normals) == (1, None)


def test_a_plain_file_imports_no_decoder(tmp_path):
    code = "import sys; from trompe.models.load import *; load_model(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, Gltf().save(tmp_path)], text=True).split()
    assert not {"DracoPy", "meshopt", "opengl_basisu", "assimp_py"} & set(loaded)


@pytest.mark.parametrize("up", ["x", "Y", "+z", "-X", "-y", "-z"])
def test_the_up_axis_ends_on_y(tmp_path, up):
    axis = np.eye(3)["xyz".index(up[-1].lower())] * (-1 if up[0] == "-" else 1)
    (mesh,) = Gltf([axis, (1, 2, 3), (3, 1, 2)]).load(tmp_path, up=up, scale=2).meshes
    assert_allclose(mesh.positions[0], (0, 2, 0))
    assert mesh.indices.tolist() == [[0, 1, 2]]  # Turned, not mirrored.


def test_parents_apply_after_children_and_matrices_are_by_column(tmp_path):
    gltf = Gltf()
    gltf.node["matrix"] = [2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 0, 0, 1]
    gltf.json["nodes"] += [{"children": [0], "rotation": QUARTER_TURN_ABOUT_Z}]
    gltf.json["scenes"] = [{"nodes": [1]}]
    assert_allclose(only_mesh(gltf, tmp_path).positions, [(0, 5, 0), (0, 7, 0), (-1, 5, 0)], atol=1e-9)


@pytest.mark.parametrize("depth", [1, 2, 3, 4, 7, 8, 10_000])
def test_a_chain_of_nodes_of_any_depth_is_one_mesh(tmp_path, depth):
    gltf = Gltf()
    gltf.json["nodes"] = [{"mesh": 0, "translation": [1, 0, 0], "children": [i + 1]} for i in range(depth)]
    del gltf.json["nodes"][-1]["children"]
    assert_array_equal(only_mesh(gltf, tmp_path).positions[::3, 0], np.arange(depth) + 1)


def test_hidden_nodes_and_other_scenes_are_left_out(tmp_path):
    gltf = Gltf()
    hidden = {"children": [2], "extensions": {"KHR_node_visibility": {"visible": False}}}
    gltf.json["nodes"] += [hidden, {"mesh": 0}, {"mesh": 0}]
    gltf.json |= {"scene": 1, "scenes": [{"nodes": [0, 3]}, {"nodes": [0, 1]}]}
    assert gltf.load(tmp_path).triangle_count == 1


def test_a_mirror_keeps_the_outside_out(tmp_path):
    gltf = Gltf(NORMAL=FACING_Z, TANGENT=[(1, 0, 0, 1)] * 3).material(LEAF, normalTexture={"index": 0})
    gltf.node["scale"] = [-2, 1, 1]
    mesh = only_mesh(gltf, tmp_path)
    assert_allclose(area_vectors(mesh), [(0, 0, 1)])
    assert_allclose(mesh.normals, FACING_Z)
    assert_allclose(mesh.tangents, [(-1, 0, 0, -1)] * 3)


def test_instances_sit_inside_their_node(tmp_path):
    gltf = Gltf()
    attributes = {
        "TRANSLATION": gltf.accessor([(0, 0, 1), (0, 0, 2)]),
        "SCALE": gltf.accessor([(1, 1, 1), (-3, 1, 1)]),
    }
    gltf.node |= {"scale": [1, 1, 10], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}
    model = gltf.load(tmp_path)
    assert_allclose(model.bounds, [(-3, 0, 10), (1, 1, 20)])
    assert_allclose(area_vectors(model.meshes[0])[:, 2], [0.5, 1.5])


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_keep_their_winding(tmp_path, mode, order):
    gltf = Gltf(SQUARE)
    gltf.primitive |= {"mode": mode, "indices": gltf.accessor(np.uint8(order))}
    assert_allclose(area_vectors(only_mesh(gltf, tmp_path)), [(0, 0, 0.5)] * 2)


def test_lines_count_in_the_bounds_but_unused_vertices_do_not(tmp_path):
    gltf = Gltf([(np.nan, 9, 9), *TRIANGLE])
    gltf.primitive["indices"] = gltf.accessor(np.uint16([1, 2, 3]))
    line = {"mode": 1, "attributes": {"POSITION": gltf.accessor([(0, 0, 0), (0, 0, 4)])}}
    gltf.json["meshes"][0]["primitives"].append(line)
    model = gltf.load(tmp_path, scale=2)
    assert model.triangle_count == 1
    assert_array_equal(model.bounds, [(0, 0, 0), (2, 2, 8)])


def test_sparse_values_over_strided_quantized_ones(tmp_path):
    gltf = Gltf()
    padded = np.int16([(-32768, 0, 0, 7), (32767, 0, 0, 7), (0, 0, 0, 7)])
    sparse = {
        "count": 1,
        "indices": {"bufferView": gltf.view(bytes([2])), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.int16([0, 32767, 0]).tobytes())},
    }
    view = gltf.view(padded.tobytes(), byteStride=8)
    gltf.json["accessors"][0] |= {
        "bufferView": view,
        "componentType": 5122,
        "normalized": True,
        "sparse": sparse,
    }
    assert_array_equal(only_mesh(gltf, tmp_path).positions, [(-1, 0, 0), (1, 0, 0), (0, 1, 0)])


def test_a_nodes_morph_weights_beat_its_meshs(tmp_path):
    gltf = Gltf()
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor(FACING_Z)}]
    gltf.json["meshes"][0]["weights"] = [0.5]
    assert gltf.load(tmp_path).bounds[0, 2] == 0.5
    gltf.node["weights"] = [2]
    assert gltf.load(tmp_path).bounds[0, 2] == 2


def skinned_triangle():
    weights = [(1, 0, 0, 0), (0.5, 0.5, 0, 0), (0, 1, 0, 0)]
    gltf = Gltf(NORMAL=[(1, 0, 0)] * 3, JOINTS_0=np.uint8([(0, 1, 0, 0)] * 3), WEIGHTS_0=weights)
    inverse_binds = np.tile(np.eye(4, dtype=np.float32).ravel(), (2, 1))
    inverse_binds[:, 14] = -1
    gltf.json["skins"] = [{"joints": [1, 2], "inverseBindMatrices": gltf.accessor(inverse_binds)}]
    gltf.json["nodes"] += [{"children": [2], "translation": [0, 0, 4]}, {"rotation": QUARTER_TURN_ABOUT_Z}]
    gltf.node |= {"skin": 0, "translation": [100, 0, 0]}
    return gltf


def test_a_skin_follows_its_joints_and_not_its_node(tmp_path):
    mesh = only_mesh(skinned_triangle(), tmp_path)
    assert_allclose(mesh.positions, [(0, 0, 3), (0.5, 0.5, 3), (-1, 0, 3)], atol=1e-6)
    assert_allclose(mesh.normals[[0, 2]], [(1, 0, 0), (0, 1, 0)], atol=1e-6)


def test_draco(tmp_path):
    data = DracoPy.encode(SQUARE, np.array([(0, 1, 2), (0, 2, 3)]), tex_coord=SQUARE[:, :2].astype(float) / 2)
    ids = {entry["attribute_type"]: entry["unique_id"] for entry in DracoPy.decode(data).attributes}
    gltf = Gltf(SQUARE, TEXCOORD_0=SQUARE[:, :2])
    gltf.primitive["indices"] = gltf.accessor(np.zeros(6, np.uint16))
    for accessor in gltf.json["accessors"]:
        del accessor["bufferView"]
    draco = {"bufferView": gltf.view(data), "attributes": {"POSITION": ids[0], "TEXCOORD_0": ids[3]}}
    gltf.primitive["extensions"] = {"KHR_draco_mesh_compression": draco}
    mesh = only_mesh(gltf, tmp_path)
    assert_allclose(area_vectors(mesh), [(0, 0, 0.5)] * 2, atol=1e-3)
    assert_allclose(mesh.uvs[0], mesh.positions[:, :2] / 2, atol=1e-3)
    gltf.json["bufferViews"][-1]["byteLength"] = 20
    assert_refused(gltf.save(tmp_path), "Draco data")


@pytest.mark.parametrize(
    ("name", "version"), [("EXT_meshopt_compression", 0), ("KHR_meshopt_compression", 1)]
)
def test_meshopt_with_a_filter(tmp_path, name, version):
    gltf = Gltf()
    data = meshopt.encode_gltf_buffer(meshopt.encode_filter_exp(TRIANGLE * 3, 16), "ATTRIBUTES", version)
    packed = gltf.json["bufferViews"][gltf.view(data)]
    packed |= {"byteStride": 12, "count": 3, "mode": "ATTRIBUTES", "filter": "EXPONENTIAL"}
    gltf.json["bufferViews"][0] = {"buffer": 1, "byteLength": 36, "extensions": {name: packed}}
    gltf.json["extensionsRequired"] = [name]
    assert_allclose(only_mesh(gltf, tmp_path).positions, TRIANGLE * 3)
    packed["count"] = 10**8
    assert_refused(gltf.save(tmp_path), "cannot hold")


def test_bad_normals_are_taken_from_the_triangles(tmp_path):
    mesh = only_mesh(Gltf(NORMAL=[(0, 0, 0), (np.nan, 0, 0), (0, 5, 0)]), tmp_path)
    assert_allclose(mesh.normals, [(0, 0, 1), (0, 0, 1), (0, 1, 0)])


def test_material_fields(tmp_path):
    transform = {"offset": [0.1, 0.2], "rotation": np.pi / 2, "scale": [2, 3], "texCoord": 3}
    gltf = Gltf(TEXCOORD_3=TRIANGLE[:, :2], COLOR_0=np.uint8([(255, 51, 0)] * 3)).material(
        LEAF,
        pbrMetallicRoughness={
            "baseColorTexture": {"index": 0, "extensions": {"KHR_texture_transform": transform}}
        },
        emissiveFactor=[1, 0.5, 0],
        alphaMode="MASK",
        alphaCutoff=0.25,
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 4}, "KHR_materials_unlit": {}},
    )
    gltf.json["accessors"][2]["normalized"] = True
    gltf.json["samplers"] = [{"magFilter": 9728, "wrapS": 33071, "wrapT": 33648}]
    gltf.json["textures"][0]["sampler"] = 0
    mesh = only_mesh(gltf, tmp_path)
    material, texture = mesh.material, mesh.material.base_color_texture
    assert (material.emissive, material.alpha_mode, material.alpha_cutoff) == ((4, 2, 0), "mask", 0.25)
    assert (material.unlit, texture.nearest, texture.wrap) == (True, True, ("clamp", "mirror"))
    assert_allclose(texture.transform, [(0, 3, 0.1), (-2, 0, 0.2)], atol=1e-9)
    assert_array_equal(mesh.uvs[texture.uv_set], TRIANGLE[:, :2])
    assert_allclose(mesh.colors[0], (1, 0.2, 0, 1))


def test_only_used_images_are_read_and_each_once(tmp_path):
    gltf = Gltf().material("missing.png", emissiveTexture={"index": 0})
    gltf.json["images"].append({"uri": data_uri(encoded(LEAF, "WEBP", lossless=True, exact=True))})
    gltf.json["textures"][0]["extensions"] = {"EXT_texture_webp": {"source": 1}}
    color, emissive = only_mesh(gltf, tmp_path).material.textures
    assert color.pixels is emissive.pixels
    assert_array_equal(color.pixels, LEAF)


@pytest.mark.parametrize("metallic", [0, 0.5, 1])
def test_specular_glossiness_gives_back_the_metal_rough_that_it_came_from(tmp_path, metallic):
    base = 0.6
    specular = 0.04 * (1 - metallic) + base * metallic
    diffuse = base * 0.96 * (1 - metallic) / (1 - specular)
    glossy = {"diffuseFactor": [diffuse] * 3 + [1], "specularFactor": [specular] * 3, "glossinessFactor": 0.8}
    gltf = Gltf().material(np.full((2, 2, 4), 255, np.uint8))
    gltf.json["materials"][0]["extensions"] = {"KHR_materials_pbrSpecularGlossiness": glossy}
    plain = only_mesh(gltf, tmp_path).material
    assert_allclose([plain.base_color[0], plain.metallic, plain.roughness], [base, metallic, 0.2], atol=1e-4)
    glossy["specularGlossinessTexture"] = {"index": 0}
    mapped = only_mesh(gltf, tmp_path).material
    assert_allclose(mapped.base_color_texture.pixels[0, 0], (203, 203, 203, 255), atol=1)
    assert_allclose(mapped.metallic_roughness_texture.pixels[0, 0, 1:3], (51, 255 * metallic), atol=1)


def test_escaped_uris_a_byte_order_mark_and_an_upper_case_extension(tmp_path):
    gltf = Gltf().material("%EB%82%98%EB%AC%B4%20leaf.png")
    files = write(tmp_path / "나무 leaf.png", encoded(LEAF)), write(tmp_path / "100%25.bin", gltf.binary)
    path = write(tmp_path / "TREE.GLTF", "\ufeff" + gltf.text("100%25.bin"))
    assert load_model(path).sources == (path, *files)


def test_required_extensions(tmp_path):
    gltf = Gltf()
    gltf.json["extensionsRequired"] = ["KHR_lights_punctual", "KHR_materials_clearcoat"]
    assert gltf.load(tmp_path).triangle_count == 1
    gltf.json["extensionsRequired"] = ["ACME_magic\n"]
    assert_refused(gltf.save(tmp_path), "unknown extension ACME_magic")


FAULTS = {
    "version 1.0": lambda g: g.json.update(asset={"version": "1.0"}, nodes={}),
    "no triangles": lambda g: g.primitive.update(mode=1),
    "NaN": lambda g: g.primitive["attributes"].update(POSITION=g.accessor(TRIANGLE * np.nan)),
    "uses vertex 3": lambda g: g.primitive.update(indices=g.accessor(np.uint8([0, 1, 3]))),
    "cycle": lambda g: g.node.update(children=[0]),
    "two parents": lambda g: g.json["nodes"].extend([{"children": [0]}] * 2),
    "material 7": lambda g: g.primitive.update(material=7),
    "$.nodes[0].mesh": lambda g: g.node.update(mesh=-1),
    "past the limit": lambda g: g.json["accessors"][0].update(count=2**40),
    "do not fit": lambda g: g.json["accessors"][0].update(count=6),
    "has no data": lambda g: g.json["accessors"][0].update(count=10**7, bufferView=None),
    "NORMAL has shape": lambda g: g.primitive["attributes"].update(NORMAL=g.accessor(SQUARE)),
    "'bark.png' is missing": lambda g: g.material("bark.png"),
    "cannot decode": lambda g: g.material(data_uri(encoded(LEAF)[:50])),
    "past 1e+15 m": lambda g: g.node.update(scale=[1e30] * 3),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faults_are_named(tmp_path, cause):
    gltf = Gltf()
    FAULTS[cause](gltf)
    assert_refused(gltf.save(tmp_path), cause)


def test_instances_count_towards_the_limit(tmp_path):
    gltf = Gltf(np.zeros((3000, 3), np.float32))
    attributes = {"TRANSLATION": gltf.accessor(np.zeros((60_000, 3), np.float32))}
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    assert_refused(gltf.save(tmp_path), "60,000,000 triangles")
