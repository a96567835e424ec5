"""Finding a material's images, and what their channels mean."""

import numpy as np
import pytest
import trimesh
from models.model_files import LEAF, SQUARE, Gltf, dae, encoded, fbx_scene, grid, loaded, write
from numpy.testing import assert_allclose, assert_array_equal

from trompe.errors import TrompeError
from trompe.models.sources import would_find_the_same
from trompe.models.triangles import texture_uvs

RED, BLUE = np.full((2, 2, 3), (255, 0, 0), np.uint8), np.full((2, 2, 3), (128, 128, 255), np.uint8)
QUAD = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nusemtl {}\nf 1/1 2/2 3/3 4/4\n"


def card(folder, statements, images, material="Leaves", encoding="utf-8"):
    """Writes pack/trees/oak.obj. The paths of `images` start beside it."""
    home = folder / "pack/trees"
    write(home / "oak.mtl", f"newmtl {material}\n{statements}\n".encode(encoding))
    for name, pixels in images.items():
        write((home / name).resolve(), pixels if isinstance(pixels, bytes) else encoded(pixels))
    return write(home / "oak.obj", ("mtllib oak.mtl\n" + QUAD.format(material)).encode(encoding))


def material_of(path, **options):
    model, said = loaded(path, **options)
    return model.meshes[0].material, said


@pytest.mark.parametrize(
    ("stated", "stored", "is_said"),
    [
        ("res://art/plants/leaf.png", "../../art/plants/leaf.png", False),
        ("model://pack/skins/leaf.png", "../skins/leaf.png", False),
        ("Assets\\Oak\\leaf.png", "../../Assets/Oak/leaf.png", False),
        ("leaf.png", "../Oak_Textures/2K/leaf.png", False),
        ("C:\\art\\leaf.psd", "textures/Leaf.DDS", True),
        ("/Game/Trees/T_Leaf.T_Leaf", "T_Leaf.png", True),
        ("leaf.png.001", "leaf.png", True),
        ("leaf.png", "summer/leaf.png", True),
        ("oak leaf 4k.tif", "oak_leaf_2K.tif.png", True),
        ("canopy_frond_diffuse.dds", "oak_frond_diffuse.png", True),
        ("Map #7.tga", "T_Oak_Leaves_D.png", True),
    ],
)
def test_a_texture_that_is_there_is_found(tmp_path, stated, stored, is_said):
    decoys = {"oak.png": BLUE, "oak_bark_diffuse.png": BLUE, "leaf_normal.png": BLUE}
    material, said = material_of(card(tmp_path, f"map_Kd {stated}", {stored: RED, **decoys}))
    assert_array_equal(material.base_color_texture.pixels[..., :3], RED)
    assert ("under other names" in said) == is_said


@pytest.mark.parametrize(
    "others", [["oak.png"], ["leaf_2.png"], ["leaf_1_normal.png"], ["leaf_1_red.png", "leaf_1_tan.png"]]
)
def test_another_picture_is_not_taken_for_a_lost_one(tmp_path, others):
    with pytest.raises(TrompeError, match=r"'leaf_1\.png' is missing.*textures option"):
        loaded(card(tmp_path, "map_Kd leaf_1.png", dict.fromkeys(others, RED), "m"))


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Blätter"),
        ("cp1250", "kůra"),
        ("cp949", "소나무"),
        ("shift_jis", "表面"),
        ("gbk", "树叶"),
        ("cp866", "кора"),
    ],
)
def test_names_in_a_code_page(tmp_path, encoding, name):
    images = {f"{name}.png": RED, f"{name[::-1]}.png": BLUE}
    statements = f"map_Kd C:\\art\\{name}.png\nnewmtl {name[::-1]}\n# Größe\n".encode(
        encoding, "ignore"
    ).decode(encoding)
    material, _ = material_of(card(tmp_path, statements, images, name, encoding))
    assert_array_equal(material.base_color_texture.pixels[..., :3], RED)


@pytest.mark.parametrize("images", [{}, {"dents.exr": b"v/1\x01"}])
def test_a_lost_minor_map_is_only_a_warning(tmp_path, images):
    material, said = material_of(card(tmp_path, "map_Kd red.png\nbump dents.exr", {"red.png": RED, **images}))
    assert (len(material.textures), "left out the normal map of 'Leaves'" in said) == (1, True)


def test_a_lost_gltf_map_takes_its_factor_with_it(tmp_path):
    gltf = Gltf().material(
        "gone.png", pbrMetallicRoughness={}, emissiveTexture={"index": 0}, emissiveFactor=[1, 1, 1]
    )
    material, said = material_of(gltf.save(tmp_path))
    assert (material.emissive, "'gone.png' is missing" in said) == ((0, 0, 0), True)


def test_unlinked_textures_are_guessed_by_name(tmp_path):
    images = {"Leaf_Albedo": RED, "Leaf_Opacity": LEAF[..., 3], "Leaf_Normal": BLUE, "Bark_Albedo": BLUE}
    path = card(tmp_path, "Kd 0.8", {f"../Textures/Oak_{name}.png": each for name, each in images.items()})
    model, said = loaded(path)
    material = model.meshes[0].material
    assert_array_equal(material.base_color_texture.pixels, np.dstack([RED, LEAF[..., 3]]))
    assert (material.alpha_mode, material.base_color, "guessed" in said) == ("mask", (1, 1, 1, 1), True)
    assert {entry.slot for entry in model.report.textures} == {"color", "opacity", "normal"}

    write(path.with_name("Rock_Albedo.png"), encoded(RED))
    assert would_find_the_same(path, model.report.searches)
    write(path.with_name("Oak_Leaf_Albedo.png"), encoded(BLUE))
    assert not would_find_the_same(path, model.report.searches)


@pytest.mark.parametrize(
    ("color", "image", "is_said"), [("0.8", "oak.png", True), ("0.1 0.5 0.1", "leaves.png", False)]
)
def test_no_guess_from_a_preview_or_over_a_flat_colour(tmp_path, color, image, is_said):
    material, said = material_of(card(tmp_path, f"Kd {color}", {image: RED}))
    assert (material.textures, "found no texture" in said) == ([], is_said)


@pytest.mark.parametrize("suffix", ["obj", "glb"])
def test_the_users_textures_replace_lost_ones(tmp_path, suffix):
    path = card(tmp_path, "map_Kd gone.png\nmap_d gone.png", {})
    if suffix == "glb":
        path = Gltf(TEXCOORD_0=[(0, 0), (1, 0), (0, 1)]).material("gone.png", name="Leaves").save(path.parent)
    write(path.with_name("a.png"), encoded(LEAF))
    chosen = {"*": {"normal": write(tmp_path / "b.png", encoded(BLUE))}, "leaves": "a.png"}
    material, said = material_of(path, textures=chosen, alpha="blend")
    assert_array_equal(material.base_color_texture.pixels, LEAF)
    assert (len(material.textures), material.alpha_mode, said) == (2, "blend", "")
    assert material_of(path, textures="")[0].textures == []
    with pytest.raises(TrompeError, match="names the material 'Bark', but it has 'Leaves'"):
        loaded(path, textures="a.png", alpha={"Bark": "mask"})


RADII = np.hypot(*np.ogrid[-1:1:64j, -1:1:64j])
ALPHAS = {
    "disc": 255 * (RADII < 0.7),
    "soft disc": np.clip(1200 * (0.8 - RADII), 0, 255),
    "window": np.where(RADII < 0.7, 89, 255),
    "gloss": np.clip(200 * RADII, 0, 255),
    "unused": 0 * RADII,
}


@pytest.mark.parametrize(
    ("alpha", "alone", "with_map_d"),
    [
        ("disc", "mask", "mask"),
        ("soft disc", "mask", "mask"),
        ("window", "opaque", "blend"),
        ("gloss", "opaque", "blend"),
        ("unused", "opaque", "opaque"),
    ],
)
def test_what_alpha_means(tmp_path, alpha, alone, with_map_d):
    images = {"a.png": np.dstack([np.full((64, 64, 3), 99), ALPHAS[alpha]]).astype(np.uint8)}
    material, said = material_of(card(tmp_path, "d 1\nmap_Kd a.png", images))
    assert (material.alpha_mode, "the alpha option" in said) == (alone, True)
    assert material_of(card(tmp_path, "map_Kd a.png\nmap_d a.png", images))[0].alpha_mode == with_map_d


def test_a_mask_on_a_closed_body_is_data_but_on_a_fine_card_is_holes(tmp_path):
    ball, (points, triangles) = trimesh.creation.icosphere(2), grid(12)
    write(tmp_path / "a.png", encoded(np.dstack([np.full((64, 64, 3), 99), ALPHAS["disc"]]).astype(np.uint8)))
    write(tmp_path / "a.mtl", "newmtl m\nmap_Kd a.png\n")
    for positions, faces, mode in (
        (ball.vertices, ball.faces, "opaque"),
        (points / 6 - 1, triangles, "mask"),
    ):
        lines = [f"v {x} {y} {z}\nvt {x / 2 + 0.5} {y / 2 + 0.5}\n" for x, y, z in positions]
        lines += [f"f {a}/{a} {b}/{b} {c}/{c}\n" for a, b, c in faces + 1]
        assert material_of(write(tmp_path / "a.obj", "usemtl m\n" + "".join(lines)))[0].alpha_mode == mode


def test_a_colour_map_that_repeats_within_its_opacity_map(tmp_path):
    images = {"stripes.png": np.uint8([[10, 200]]), "holes.png": np.uint8([[255, 255, 255, 0]])}
    texture = material_of(card(tmp_path, "map_Kd -s 2 1 stripes.png\nmap_d holes.png", images))[
        0
    ].base_color_texture
    assert texture.pixels[0, :, ::3].tolist() == [[10, 255], [200, 255], [10, 255], [200, 0]]
    assert_allclose(texture.transform, np.eye(3)[:2])


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 1, 2, 0)], ids=["BC5", "DXT5nm"])
def test_two_channel_normal_maps(tmp_path, order):
    stored = np.uint8([[(52, 128, 0, 255)]])[..., order]
    material, _ = material_of(card(tmp_path, "norm n.png", {"n.png": np.ascontiguousarray(stored)}))
    assert_allclose(material.normal_texture.pixels[0, 0], (52, 128, 230, 255), atol=1)


def test_fbx_tiling_clamping_and_uv_sets(tmp_path):
    write(tmp_path / "leaf.png", encoded(RED))
    texture = {
        "Translation": [0.25, 0.5, 0.0],
        "Scaling": [3.0, 2.0, 1.0],
        "WrapModeV": [np.int32(1)],
        "UVSet": ["b"],
    }
    (mesh,) = loaded(write(tmp_path / "a.fbx", fbx_scene([{"name": "card"}], texture=texture)))[0].meshes
    texture = mesh.material.base_color_texture
    assert texture.wrap == ("repeat", "clamp")
    x, y, _ = mesh.positions.T
    expected = np.column_stack([3 * x + 0.25, 1 - (2 * y + 0.5)])
    assert_allclose(texture_uvs(texture, mesh.uvs[texture.uv_set]), expected)


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({"DiffuseFactor": [0.5], "TransparencyFactor": [1.0]}, 1),
        ({"TransparencyFactor": [1.0], "TransparentColor": [0.25] * 3}, 0.75),
        ({"TransparencyFactor": [0.75]}, 0.25),
    ],
)
def test_fbx_factors(tmp_path, stated, expected):
    data = fbx_scene([{"name": "card"}], material={"DiffuseColor": [0.1, 0.2, 0.3], **stated})
    assert material_of(write(tmp_path / "a.fbx", data))[0].base_color == (0.1, 0.2, 0.3, expected)


def test_dae_with_an_embedded_image_and_uvs_numbered_from_one(tmp_path):
    text = dae(f"<hex>{encoded(LEAF).hex()}</hex>").replace('source="#st"', 'source="#st" set="1"')
    (mesh,) = loaded(write(tmp_path / "a.dae", text))[0].meshes
    assert_array_equal(mesh.material.base_color_texture.pixels, LEAF)
    assert np.ptp(mesh.uvs[0], axis=0).tolist() == [1, 1]


@pytest.mark.parametrize(("metallic", "mode", "alpha"), [(0, "blend", 0.1), (1, "opaque", 1)])
def test_transmission_glass_is_see_through(tmp_path, metallic, mode, alpha):
    gltf = Gltf().material(
        pbrMetallicRoughness={"metallicFactor": metallic, "roughnessFactor": 0},
        extensions={"KHR_materials_transmission": {"transmissionFactor": 1}},
    )
    material, _ = material_of(gltf.save(tmp_path))
    assert (material.alpha_mode, material.base_color[3]) == (mode, pytest.approx(alpha, abs=1e-3))
    assert material_of(gltf.save(tmp_path), alpha="opaque")[0].alpha_mode == "opaque"


def test_a_transmission_map_keeps_the_frame_solid(tmp_path):
    gltf = Gltf(TEXCOORD_0=SQUARE[:3, :2]).material(
        np.uint8([[0, 255]]),
        pbrMetallicRoughness={"metallicFactor": 0, "roughnessFactor": 0},
        extensions={
            "KHR_materials_transmission": {"transmissionFactor": 1, "transmissionTexture": {"index": 0}}
        },
    )
    assert_allclose(material_of(gltf.save(tmp_path))[0].base_color_texture.pixels[0, :, 3], (255, 25), atol=1)
