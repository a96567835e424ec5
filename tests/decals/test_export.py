"""Exported decals: drawn beside the live ones, and checked as glTF."""

import json
import shutil
import subprocess
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from corpus import CORPUS, needs_corpus
from pictures import changed_pixels, draw
from PIL import Image
from shapes import SIDES, SQUARE, SQUARE_UVS, baked, ball, box, panel, quads

import trompe as tp
from trompe.files import SIGNATURE
from trompe.models.glb import ARRAY_BUFFER, GlbWriter, split_glb

ROOT = Path(__file__).parents[2]
AWAY = (0, 0, -1)
CAMERA = tp.Camera((1.5, 1, 4), (0, 0, 0), fov=30)
both_ways = pytest.mark.parametrize("into_texture", [False, True])


def flag():
    """No side of it is like another, and one quarter is half clear."""
    quarters = np.array(
        [[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (255, 255, 0, 128)]], np.uint8
    )
    return quarters.repeat(16, axis=0).repeat(16, axis=1)


def unwrapped_box(**options):
    """Each side has an island of its own, with room between."""
    corners = np.add(SQUARE, (0, 0, 1)) @ SIDES * 0.6
    cells = np.column_stack(np.divmod(np.arange(6), 2))[:, None]
    uvs = (cells + 0.1 + 0.8 * SQUARE_UVS) / (3, 2)
    indices = 4 * np.arange(6)[:, None] + (0, 1, 2, 0, 2, 3)
    return tp.Model.from_arrays(corners.reshape(-1, 3), indices.ravel(), uvs=uvs.reshape(-1, 2), **options)


def picture(model, *decals, camera=CAMERA):
    return draw(
        [tp.Actor(model), *decals], camera, size=(96, 96), sun=tp.Sun(shadows=False), background="grey"
    )


def assert_like_live(path, model, decals, camera=CAMERA):
    live = picture(model, decals, camera=camera)
    painted = changed_pixels(live, picture(model, camera=camera), by=24)
    assert painted > 200
    assert changed_pixels(picture(tp.load_model(path), camera=camera), live, by=40) < 0.06 * painted


def document_of(path):
    data = Path(path).read_bytes()
    return json.loads(split_glb(data, "")[0] if data.startswith(b"glTF") else data)


def faults_of(*paths):
    run = subprocess.run(["node", ROOT / "tests/validate_gltf.mjs", *paths], capture_output=True, check=True)
    return [{fault["code"] for fault in faults} for faults in json.loads(run.stdout)]


needs_validator = pytest.mark.skipif(
    not (shutil.which("node") and (ROOT / "node_modules/gltf-validator").is_dir()), reason="run `npm ci`"
)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.glb"


@both_ways
@pytest.mark.parametrize(
    "options",
    [
        {"size": (1.2, 0.8, 2), "roll": 20, "color": "#ffc0c0", "opacity": 0.9},
        {"fov": 25, "far": 10},
        {"size": (1.2, 0.8, 2), "emission": 0.6, "roughness": 0.3, "metalness": 1},
    ],
    ids=["box", "projector", "finish"],
)
def test_a_decal_round_a_corner_matches_the_live_one(out, options, into_texture):
    model = unwrapped_box(color="#a0c0e0", roughness=0.7)
    place = np.array([1, 0.2, 1]) * (1.7 if "fov" in options else 0.4)
    decals = tp.Decals(flag(), place, -place, **options)
    tp.export_decals(decals, model, out, into_texture=into_texture, texture_size=256)
    assert_like_live(out, model, decals)


@both_ways
def test_bumps_match_the_live_ones_on_a_mirrored_and_turned_texture(out, into_texture):
    bumps = np.array([[(220, 128, 215), (128, 220, 215)], [(36, 128, 215), (128, 36, 215)]], np.uint8)
    model = quads(SQUARE, SQUARE_UVS[:, ::-1])
    decals = tp.Decals(
        np.ones((32, 32)), (0, 0, 0), AWAY, normal_map=bumps.repeat(16, 0).repeat(16, 1), size=1.6, roll=30
    )
    tp.export_decals(decals, model, out, into_texture=into_texture, texture_size=128)
    assert_like_live(out, model, decals)


@both_ways
def test_order_and_occlusion_match_on_glass_and_on_a_back(out, into_texture):
    glass = tp.Material(base_color=(0.2, 0.4, 0.2, 0.3), alpha_mode="blend", double_sided=True)
    turned = tp.Actor(None, rotation=180).world_from_model
    model = tp.Model.merged(
        [panel(material=glass).transformed(turned), unwrapped_box().transformed(np.diag([0.3, 0.3, 0.6, 1]))]
    )
    images = [flag(), np.full((8, 8, 3), 255, np.uint8)]
    decals = tp.Decals(
        images,
        [(0, 0, 0), (0.3, 0.3, 0)],
        (0.4, 0, -1),
        size=(1, 1, 2),
        image_index=[0, 1],
        order=[1, 0],
        occlusion=True,
    )
    tp.export_decals(decals, model, out, into_texture=into_texture, texture_size=256)
    assert_like_live(out, model, decals)


def test_painting_leaves_no_seam_where_islands_end_and_the_rest_of_the_texture_alone(out):
    texture = np.random.default_rng(0).integers(0, 60, (48, 48, 3), np.uint8)
    model = unwrapped_box(texture=texture, unlit=True)
    tp.export_decals(
        tp.Decals(np.ones((2, 2)), (0.6, 0.6, 0.6), (-1, -1, -1), size=9), model, out, into_texture=True
    )
    result = tp.load_model(out)
    frame = picture(result, camera=tp.Camera((2, 2, 2), (0, 0, 0), fov=12))
    assert frame.rgba.min() >= 253
    pixels = result.meshes[0].material.base_color_texture.pixels
    np.testing.assert_array_equal(pixels[3:21, 18:30, :3], texture[3:21, 18:30])  # the back
    assert len(document_of(out)["images"]) == 1


def test_overlapping_uvs_and_coarse_textures_are_spoken_of(out):
    decals = tp.Decals(flag().repeat(8, 0).repeat(8, 1), (0, 0, 0.5), AWAY, size=0.5)
    with pytest.warns(UserWarning, match="overlap, so 100% of the paint shows in other places"):
        tp.export_decals(decals, box(texture=np.ones((256, 256))), out, into_texture=True)
    with pytest.raises(tp.TrompeError, match="has no texture, and UVs that overlap"):
        tp.export_decals(decals, box(), out, into_texture=True)
    with pytest.warns(UserWarning, match="under 64 texels across"):
        tp.export_decals(decals, unwrapped_box(texture=np.ones((32, 32))), out, into_texture=True)
    with warnings.catch_warnings(action="error"):
        tp.export_decals(decals, unwrapped_box(), out, into_texture=True, texture_size=1024)


def test_a_mesh_without_uvs_gets_triangles_unless_there_is_no_other(out):
    bare, decals = ball(0.3, (0, 0, 0.6)), tp.Decals(flag(), (0, 0, 0.7), AWAY, size=(1, 1, 1))
    with pytest.raises(tp.TrompeError, match="has no UVs; lay the decals over it as triangles"):
        tp.export_decals(decals, bare, out, into_texture=True)
    assert not out.exists()
    with pytest.warns(UserWarning, match="has no UVs, so its share lies over it"):
        tp.export_decals(
            decals, both := tp.Model.merged([bare, unwrapped_box()]), out, into_texture=True, texture_size=256
        )
    assert_like_live(out, both, decals)


def test_decals_that_miss_are_spoken_of_and_an_input_is_never_overwritten(out):
    with pytest.raises(tp.TrompeError, match="no decal lands"):
        tp.export_decals(tp.Decals(flag(), (5, 0, 0), AWAY), panel(), out)
    with pytest.warns(UserWarning, match="the first has id 1"):
        tp.export_decals(decals := tp.Decals(flag(), [(0, 0, 0), (5, 0, 0)], AWAY), panel(), out)
    with pytest.raises(tp.TrompeError, match="this is an input"):
        tp.export_decals(decals, out, out)


@pytest.mark.parametrize(
    "given", [Path, tp.load_model, lambda path: tp.load_model(path).transformed(np.eye(4))]
)
@pytest.mark.parametrize("name", ["model.gltf", "shape.bin", "bark.png", "unused data.bin"])
def test_a_file_of_the_model_is_not_overwritten_under_another_name(out, tmp_path, given, name):
    writer = GlbWriter()
    writer.add_meshes(panel(texture=flag()).meshes, "model")
    document, binary = split_glb(writer.to_bytes(), "")
    document = json.loads(document) | {"images": [{"uri": "bark.png"}]}
    document["buffers"][0]["uri"] = "shape.bin"
    unused = "missing.bin", "https:///no-host.bin", "unused%20data.bin"
    document["buffers"] += [{"uri": uri, "byteLength": 4} for uri in unused]
    (tmp_path / "unused data.bin").write_bytes(b"data")
    (tmp_path / "model.gltf").write_text(json.dumps(document))
    (tmp_path / "shape.bin").write_bytes(binary)
    Image.fromarray(flag()).save(tmp_path / "bark.png")
    out.hardlink_to(tmp_path / name)
    with pytest.raises(tp.TrompeError, match="this is an input"):
        tp.export_decals(tp.Decals(flag(), (0, 0, 0), AWAY), given(tmp_path / "model.gltf"), out)


def test_decals_land_where_the_settings_beside_a_gltf_put_it(out, tmp_path):
    tp.export_decals(tp.Decals(flag(), (0, 0, 0), AWAY, size=0.1), panel(), model := tmp_path / "sign.glb")
    (tmp_path / "sign.glb.toml").write_text("scale = 10")
    with pytest.warns(UserWarning, match="without its nodes and animations"):
        tp.export_decals(tp.Decals(flag(), (5, 0, 0), AWAY), model, out)
    assert tp.load_model(out).meshes[-1].positions[:, 0].mean() == pytest.approx(5, abs=0.2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("color", ["black", "red", "navy"])
def test_a_tint_is_not_taken_for_an_engines_data_when_the_file_is_read(out, color):
    tp.export_decals(decals := tp.Decals(flag(), (0, 0, 0), AWAY, size=1.5, color=color), panel(), out)
    assert_like_live(out, panel(), decals)


def rigged():
    """A strip that bends at its middle and has a morph; and two nodes, one mirrored, that share a panel."""
    writer, strip = GlbWriter(), quads([SQUARE * (1, 0.5, 1) + (0, y, 0) for y in (-0.5, 0.5)])
    skinned, plain = (
        writer.add_meshes(strip.meshes, strip.name),
        writer.add_meshes(panel(0.4).meshes, "model"),
    )
    document, heights = writer.document, strip.meshes[0].positions[:, 1:2]
    primitive = document["meshes"][0]["primitives"][0]
    primitive["attributes"] |= {
        "JOINTS_0": writer.add_accessor(
            np.uint8((np.abs(heights - (-1, 1, 9, 9)) < 2) * (0, 1, 0, 0)), ARRAY_BUFFER
        ),
        "WEIGHTS_0": writer.add_accessor((heights * (-1, 1, 0, 0) + (1, 1, 0, 0)) / 2, ARRAY_BUFFER),
    }
    primitive["targets"] = [{"POSITION": writer.add_accessor(heights**2 * (0, 0, 1), ARRAY_BUFFER)}]
    joints = [writer.add("nodes", {"name": "tip"})]
    joints.insert(0, writer.add("nodes", {"name": "root", "children": list(joints)}))
    document["nodes"][skinned] |= {"skin": writer.add("skins", {"joints": joints}), "weights": [0.0]}
    document["nodes"][plain] |= {"translation": [-1.5, 0, 0], "scale": [-1, 1, 1]}
    twin = writer.add("nodes", {"mesh": 1, "translation": [1.5, 0, 0], "extras": {"mine": "참"}})
    document["scenes"][0]["nodes"] += [joints[0], twin]
    sampler = {"input": writer.add_accessor(np.array([0.0, 1])), "output": writer.add_accessor(np.eye(2, 3))}
    writer.add(
        "animations",
        {
            "samplers": [sampler],
            "channels": [{"sampler": 0, "target": {"node": plain, "path": "translation"}}],
        },
    )
    document["extensions"] = {"VENDOR_notes": {"text": "kept"}}
    writer.use_extension("VENDOR_notes")
    return writer.to_bytes()


def posed(path):
    """Bent, morphed and moved."""
    json_bytes, binary = split_glb(path.read_bytes(), "")
    nodes = (document := json.loads(json_bytes))["nodes"]
    nodes[0]["weights"], nodes[2]["rotation"] = [0.4], [np.sin(0.5), 0, 0, np.cos(0.5)]
    nodes[1] |= {"translation": [-1.5, 1, 2], "rotation": [0, 0.6, 0, 0.8]}
    (moved := path.with_name("posed.glb")).write_bytes(GlbWriter(document, binary).to_bytes())
    return tp.load_model(moved)


@pytest.fixture
def rig(tmp_path, out):
    (source := tmp_path / "rig.glb").write_bytes(rigged())
    tp.export_decals(tp.Decals(flag(), [(0, 0, 0), (-1.5, 0, 0)], AWAY, size=0.6), source, out, lift=0.001)
    return source


def test_a_patched_file_keeps_all_that_it_had(rig, out):
    before, after = document_of(rig), document_of(out)
    for name in ("asset", "scenes", "skins", "animations", "extensions", "extensionsUsed"):
        assert after[name] == before[name]
    for name in ("accessors", "materials"):
        assert after[name][: len(before[name])] == before[name]
    # The panel that has a decal no longer shares its mesh.
    assert after["nodes"] == [
        node | ({"mesh": 2} if index == 1 else {}) for index, node in enumerate(before["nodes"])
    ]
    assert after["meshes"][1] == before["meshes"][1]
    binaries = [split_glb(path.read_bytes(), "")[1] for path in (rig, out)]
    for views in zip(before["bufferViews"], after["bufferViews"], strict=False):
        old, new = (
            data[view["byteOffset"] :][: view["byteLength"]]
            for data, view in zip(binaries, views, strict=True)
        )
        assert new == old


def test_decals_stay_just_over_a_surface_that_bends_morphs_or_moves(rig, out):
    model = posed(out)
    surface = tp.Scene()
    surface.add(
        tp.Actor(replace(model, meshes=tuple(mesh for mesh in model.meshes if not mesh.material.name)))
    )
    a, b, c = np.concatenate(
        [mesh.positions[mesh.indices] for mesh in model.meshes if mesh.material.name]
    ).swapaxes(0, 1)
    middles = (a + b + c) / 3
    assert middles[:, 2].max() > 1.5
    gaps = surface.raycast(middles, np.cross(c - a, b - a), back_faces=False).distances
    assert 0.0005 < gaps.min() <= gaps.max() < 0.002


def test_a_skinned_decal_matches_the_live_one(rig, out):
    decals = tp.Decals(flag(), [(0, 0, 0), (-1.5, 0, 0)], AWAY, size=0.6)
    assert_like_live(out, tp.load_model(rig), decals, tp.Camera((-0.7, 0, 3), (-0.7, 0, 0)))


@needs_validator
def test_the_khronos_validator_finds_no_fault(rig, out, tmp_path):
    decals = tp.Decals(
        [flag()] * 2, [(0, 0, 0.6)] * 2, AWAY, image_index=[0, 1], emission=[0, 3], roughness=0.2, opacity=0.5
    )
    tp.export_decals(
        decals, unwrapped_box(), painted := tmp_path / "painted.glb", into_texture=True, texture_size=256
    )
    tp.export_decals(
        tp.Decals(flag(), (0, 0, 0.6), AWAY, normal_map=flag()), painted, bumpy := tmp_path / "bumpy.glb"
    )
    assert faults_of(rig, out, painted, bumpy) == [set()] * 4


@needs_corpus
@needs_validator
def test_compressed_quantized_and_instanced_files_come_through(tmp_path):
    names = [
        "BoxDraco",
        "BoxMeshopt",
        "AnimatedMorphCubeQuantized",
        "SimpleInstancing",
        "BoxWebPUndeclared",
        "SimpleSkin",
    ]
    paths = [tmp_path / f"{name}.glb" for name in names]
    for name, path in zip(names, paths, strict=True):
        source = next((CORPUS / "data/conformance" / name).glob("*.gl*"))
        model = tp.load_model(source)
        width = np.ptp(model.bounds, axis=0)[0]
        decals = tp.Decals(flag(), model.bounds.mean(axis=0), AWAY, size=(width / 2, width / 2, 2 * width))
        tp.export_decals(decals, source, path)
        assert document_of(path).get("extensionsRequired") == document_of(source).get("extensionsRequired")
        own, *others = tp.load_model(path).meshes
        np.testing.assert_array_equal(own.positions, model.meshes[0].positions)
        added = np.concatenate([mesh.positions for mesh in others])
        expected = tp.clip_decals(decals, model).positions
        if name != "SimpleSkin":
            np.testing.assert_allclose(
                [added.min(0), added.max(0)], [expected.min(0), expected.max(0)], atol=1e-4
            )
    assert faults_of(*paths) == [set()] * len(names)


@both_ways
def test_clear_glass_stops_a_picture_as_it_does_live(out, into_texture):
    glass = tp.Material(base_color=(0.2, 0.4, 0.2, 0.1), alpha_mode="blend")
    pane = panel(0.4, material=glass).transformed(tp.Actor(None, (0, 0, 1.2)).world_from_model)
    model = tp.Model.merged([panel(), pane])
    decals = tp.Decals(flag(), (0, 0, 0.6), AWAY, size=(1.2, 1.2, 2), occlusion=True)
    tp.export_decals(decals, model, out, into_texture=into_texture, texture_size=128)
    assert_like_live(out, model, decals)


@both_ways
def test_paint_thins_out_where_a_blended_texture_does(out, into_texture):
    pixels = np.full((48, 48, 4), 255, np.uint8)
    pixels[:16, :, 3], pixels[16:32, :, 3] = 0, 60
    leaf = tp.Material(base_color_texture=tp.Texture(pixels, ("clamp", "clamp")), alpha_mode="blend")
    model, decals = panel(material=leaf), tp.Decals(flag()[:16], (0, 0, 0), AWAY, size=(1.6, 1.6))
    tp.export_decals(decals, model, out, into_texture=into_texture, texture_size=192)
    assert_like_live(out, model, decals)


def test_a_second_export_lays_its_decals_over_those_of_the_first(out, tmp_path):
    speckles = np.full((32, 32, 4), 255, np.uint8)
    speckles[..., 3] *= np.random.default_rng(0).random((32, 32)) < 0.7
    tp.export_decals(tp.Decals(speckles, (0, 0, 0), AWAY, size=2), panel(), once := tmp_path / "once.glb")
    tp.export_decals(
        tp.Decals(flag(), (0, 0, 0), (0.9, 0, -1), size=(0.2, 0.2, 1), occlusion=True), once, out
    )
    _, earlier, later = tp.load_model(out).meshes
    assert len(later.indices) < 10
    assert later.positions[:, 2].min() > earlier.positions[:, 2].max()
    with pytest.warns(UserWarning, match="earlier decals"):
        tp.export_decals(tp.Decals(flag(), (0, 0, 0), AWAY), once, out, into_texture=True, texture_size=64)


@pytest.mark.parametrize(("size", "distance"), [(0.2, 1), (0.02, 1), (0.2, 20)])
def test_layers_do_not_fight_under_parallel_rays(out, size, distance):
    decals = tp.Decals(np.ones((8, 8)), [(0, 0, 0)] * 2, AWAY, size=size, color=["blue", "red"])
    tp.export_decals(decals, panel(unlit=True), out)
    camera = tp.Camera.orthographic(np.multiply((1.5, 1, 5), distance), height=size / 2)
    things = [tp.Actor(tp.load_model(out)), tp.Labels("far away", (9, 0, -9)), tp.Decals(flag())]
    things.append(tp.Billboards(flag(), (9, 0, -9), facing="upright"))
    things += [tp.Snow(0), tp.Rain(0, origin=(5, 0, -9), extent=4), tp.Scatter(baked(ball()), [(9, 0, -9)])]
    red, green, blue = draw(things, camera, "fast").rgba[..., :3].T.astype(int)
    assert (red > green + blue + 50).all()


def test_a_decal_with_no_paint_is_sent_to_the_texture(out):
    with pytest.raises(tp.TrompeError, match="into_texture"):
        tp.export_decals(tp.Decals(flag(), (0, 0, 0), AWAY, paint=0, roughness=0.1), panel(), out)


@pytest.mark.parametrize("way", ["live", "triangles", "texture"])
@pytest.mark.parametrize("normal", [(0, 1, 0), (0, 0, -1), (0, 0.95, 0.31)])
def test_normals_that_stray_from_their_triangles_do_not_fade_paint(out, way, normal):
    good, bad = (quads(SQUARE, SQUARE_UVS, normals=[each] * 4, unlit=True) for each in [(0, 0, 1), normal])
    decals = tp.Decals(flag(), (0, 0, 0), AWAY, size=1.6)
    if way == "live":
        assert changed_pixels(picture(bad, decals), picture(good, decals)) == 0
    else:
        tp.export_decals(decals, bad, out, into_texture=way == "texture", texture_size=256)
        assert_like_live(out, good, decals)


def test_a_file_is_signed(out):
    tp.export_decals(tp.Decals(flag(), (0, 0, 0), AWAY), panel(), out)
    assert SIGNATURE in json.dumps(document_of(out))
