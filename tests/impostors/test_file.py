"""The impostor file: exact, valid glTF, sensible in a plain viewer, and safe to load whatever it holds."""

import io
import json
import random
import shutil
import struct
import subprocess
from dataclasses import fields, replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from corpus import CORPUS, needs_corpus
from PIL import Image

import trompe as tp
from trompe.impostors.baking.build import round_busy_texels
from trompe.impostors.storage.extension import is_impostor_file
from trompe.impostors.storage.png import encode_maps
from trompe.models.glb import join_glb, split_glb

ROOT = Path(__file__).parents[2]
BAKES = {
    "hemisphere": {"views": 25},
    "sphere": {"layout": "sphere", "views": 18},
    "band": {"views": 24, "elevation": (0, 30)},
    "ring": {"layout": "ring"},
    "odd ring, lit": {"layout": "ring", "views": 5, "bake_lighting": True},
}


@cache
def gem() -> tp.Model:
    """A lopsided octahedron away from the origin, with a colour to each face. Its top half glows."""
    tips = np.array([(1, 0, 0), (0, 0, -0.7), (-0.5, 0, 0), (0, 0, 0.8), (0, 1.5, 0), (0, -0.6, 0)])
    corners = np.add(tips, (3, 1, -2))
    top = corners[[(side, (side + 1) % 4, 4) for side in range(4)]].reshape(-1, 3)
    bottom = corners[[((side + 1) % 4, side, 5) for side in range(4)]].reshape(-1, 3)
    colors = np.repeat(["red", "lime", "blue", "yellow"], 3)
    upper = tp.Model.from_arrays(top, colors=colors, emissive="#202020", roughness=0.7, name="gem")
    return tp.Model.merged([upper, tp.Model.from_arrays(bottom, colors=colors)])


@cache
def baked(kind: str) -> tp.Impostor:
    return tp.bake(gem(), resolution=(32, 48), samples=2, **BAKES[kind])


@pytest.fixture
def saved(tmp_path) -> Path:
    baked("hemisphere").save(tmp_path / "gem.glb")
    return tmp_path / "gem.glb"


def parts(path: Path) -> tuple[dict, bytearray]:
    text, binary = split_glb(path.read_bytes(), "")
    return json.loads(text), bytearray(binary)


def rewrite(path: Path, document: dict, binary: bytearray) -> None:
    path.write_bytes(join_glb(json.dumps(document).encode(), binary))


def refusal(path: Path) -> str:
    with pytest.raises(tp.TrompeError) as caught:
        tp.load_impostor(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert str(caught.value).isprintable()
    return str(caught.value).removeprefix(f"{path}: ")


@pytest.mark.parametrize("kind", BAKES)
def test_every_field_survives_and_saves_to_the_same_bytes(kind, tmp_path):
    baked(kind).save(tmp_path / "first.glb")
    loaded = tp.load_impostor(tmp_path / "first.glb")
    for name in {field.name for field in fields(loaded)} - {"sources"}:
        np.testing.assert_equal(getattr(loaded, name), getattr(baked(kind), name), name)
    loaded.save(tmp_path / "second.glb")
    assert (tmp_path / "first.glb").read_bytes() == (tmp_path / "second.glb").read_bytes()


@pytest.mark.skipif(
    not (shutil.which("node") and (ROOT / "node_modules" / "gltf-validator").is_dir()),
    reason="needs node and the Khronos validator; run `npm ci`",
)
def test_the_khronos_validator_finds_no_fault(tmp_path):
    paths = [tmp_path / f"{index}.glb" for index in range(len(BAKES) + 1)]
    for kind, path in zip(BAKES, paths, strict=False):
        baked(kind).save(path)
    document, binary = parts(paths[0])
    document["accessors"][0]["count"] += 1
    rewrite(paths[-1], document, binary)
    run = subprocess.run(["node", ROOT / "tests/validate_gltf.mjs", *paths], capture_output=True, check=True)
    *faults, planted = json.loads(run.stdout)
    assert faults == [[]] * len(BAKES)
    assert planted


@pytest.mark.parametrize("direction", [(0, 0, 1), (1, 0, 0), (0, 0, -1), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
def test_a_plain_viewer_sees_each_side_unmirrored_and_in_place(direction, tmp_path):
    baked("sphere").save(tmp_path / "gem.glb")
    centre = gem().bounds.mean(axis=0)
    camera = tp.Camera.orthographic(centre + 5 * np.array(direction), centre, height=2.4)
    hues = []
    for model in (gem(), tp.load_model(tmp_path / "gem.glb")):
        scene = tp.Scene()
        scene.add(tp.Actor(model))
        rgba = tp.Renderer((64, 64), "fast").render(scene, camera).rgba
        hues.append((rgba[..., :3] > 0.7 * rgba[..., :3].max(axis=2, keepdims=True)) @ (1, 2, 4))
    either = (hues[0] > 0) | (hues[1] > 0)
    assert (hues[0] == hues[1])[either].mean() > 0.8


def test_cards_are_unlit_only_if_light_is_baked_in(tmp_path):
    for kind, unlit in (("ring", False), ("odd ring, lit", True)):
        baked(kind).save(tmp_path / "gem.glb")
        material = tp.load_model(tmp_path / "gem.glb").meshes[0].material
        assert (material.unlit, material.alpha_mode) == (unlit, "mask")


def test_saving_spares_its_sources_and_wants_a_glb(saved):
    before = saved.read_bytes()
    with pytest.raises(tp.TrompeError, match="is an input"):
        replace(tp.load_impostor(saved), name="other").save(saved)
    with pytest.raises(tp.TrompeError, match=r"end the name with \.glb"):
        baked("ring").save(saved.with_suffix(".gltf"))
    assert list(saved.parent.iterdir()) == [saved]
    assert saved.read_bytes() == before


def test_what_is_saved_can_be_loaded(saved):
    replace(baked("ring"), name="참나무\udcff").save(saved)
    with pytest.raises(tp.TrompeError, match=r"cannot hold.*switchSize"):
        replace(baked("ring"), switch_size=np.inf).save(saved)
    assert tp.load_impostor(saved).name == "참나무?"


def test_other_files_are_told_apart(saved, tmp_path):
    gem().save(tmp_path / "model.glb")
    (tmp_path / "empty.glb").touch()
    (tmp_path / "text.glb").write_text("v 0 0 0")
    (tmp_path / "short.glb").write_bytes(saved.read_bytes()[:100])
    causes = {
        "model": "a model, not an impostor",
        "empty": "empty",
        "text": "not an impostor",
        "short": "cut short",
        "missing": "no such file",
    }
    for name, cause in causes.items():
        assert cause in refusal(tmp_path / f"{name}.glb")
        assert not is_impostor_file(tmp_path / f"{name}.glb")
    assert is_impostor_file(saved)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3, "rows": "unheard of"}, "version 3, and this trompe reads up to 2; upgrade"),
        ({"rows": [1, 4, 9, 11]}, "make no hemisphere"),
        ({"rows": [4096, 4096]}, "past the limit"),
        ({"rows": [1, 4, 8]}, "frames hold 50 points"),
        ({"elevation": [90, -10]}, "make no hemisphere"),
        ({"cellSize": [16384, 16384]}, "where its cells need"),
        ({"cellSize": [30, 48]}, "multiple of 8"),
        ({"columns": 0}, "columns"),
        ({"radius": "nan"}, "radius"),
        ({"bounds": [[0, 0, 0], [-1, 1, 1]]}, "bounds"),
        ({"maps": {"normal": 1}}, "no albedo"),
        ({"maps": {"albedo": 9}}, "image 9"),
        ({"statistics": {"edge": 2, "softness": 0, "reversal": 0, "leafiness": 0}}, "statistics.edge"),
    ],
)
def test_bad_parameters_are_named(saved, change, cause):
    document, binary = parts(saved)
    document["extensions"]["TROMPE_impostor"] |= change
    rewrite(saved, document, binary)
    assert cause in refusal(saved)


def test_statistics_are_read_from_the_file_and_measured_if_it_has_none(saved, tmp_path):
    whole, (document, binary) = saved.read_bytes(), parts(saved)
    document["extensions"]["TROMPE_impostor"]["statistics"]["edge"] = 0.125
    rewrite(saved, document, binary)
    assert tp.load_impostor(saved).statistics.edge == 0.125

    del document["extensions"]["TROMPE_impostor"]["statistics"]
    rewrite(saved, document, binary)
    tp.load_impostor(saved).save(tmp_path / "again.glb")
    assert (tmp_path / "again.glb").read_bytes() == whole


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
@pytest.mark.parametrize("name", ["frames", "outlines"])
def test_absurd_points_are_refused(saved, name, value):
    document, binary = parts(saved)
    view = document["accessors"][document["extensions"]["TROMPE_impostor"][name]]["bufferView"]
    struct.pack_into("<f", binary, document["bufferViews"][view]["byteOffset"], value)
    rewrite(saved, document, binary)
    assert f"its {name} are not finite" in refusal(saved)


def test_no_other_file_is_read(saved):
    document, binary = parts(saved)
    (saved.parent / "gem.bin").write_bytes(binary)
    document["buffers"][0]["uri"] = "gem.bin"
    rewrite(saved, document, bytearray())
    assert "outside" in refusal(saved)


def entries(node):
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from entries(node[key])


@pytest.mark.filterwarnings("error")
def test_mutations_load_or_give_one_line(saved):
    rng, original, refused = random.Random(7), saved.read_bytes(), 0
    strange = [None, -1, 0, 1, 3, 2**31, 2**70, 1e308, 0.5, "", "a\nb", [], {}, [[]], True, float("nan")]
    for attempt in range(600):
        saved.write_bytes(original)
        if attempt % 2:
            document, binary = parts(saved)
            read = [document[key] for key in ("extensions", "images", "bufferViews", "accessors", "buffers")]
            holder, key = rng.choice([*entries(rng.choice(read)), *entries(read[0])])
            holder[key] = rng.choice(strange)
            rewrite(saved, document, binary)
        else:
            data = bytearray(original)
            for _ in range(rng.choice([1, 4])):
                data[rng.randrange(rng.choice([24, 3000, len(data)]))] = rng.randrange(256)
            saved.write_bytes(data)
        is_impostor_file(saved)
        try:
            loaded = tp.load_impostor(saved)
        except tp.TrompeError:
            refused += bool(refusal(saved))
            continue
        assert {atlas.shape for atlas in loaded.maps.values()} == {(*loaded.cells.atlas_size[::-1], 4)}
        assert np.isfinite(
            [loaded.radius, loaded.switch_size, *loaded.bounds.flat, *loaded.frames.flat]
        ).all()
    assert 300 < refused < 600


def test_maps_of_every_kind_decode_exactly_and_are_no_larger_than_pillows_default():
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:264, :512]
    smooth = np.dstack([x, y, x + y, x // 3])
    maps = {
        "smooth": smooth,
        "palette": rng.integers(0, 256, (40, 4))[rng.integers(0, 40, x.shape)],
        "noisy": smooth + rng.integers(0, 6, smooth.shape),
        "smallest": smooth[:8, :8],
    }
    maps = {name: atlas.astype(np.uint8) for name, atlas in maps.items()}
    for name, png in encode_maps(maps).items():
        np.testing.assert_array_equal(Image.open(io.BytesIO(png)), maps[name])
        Image.fromarray(maps[name]).save(plain := io.BytesIO(), "PNG")
        assert len(png) <= (0.5 if name == "palette" else 1) * plain.tell()


def test_rounding_keeps_coverage_smooth_parts_and_means():
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 4), np.uint8)
    ramp = np.tile(np.arange(64, dtype=np.uint8)[:, None], (64, 1, 4))
    before = np.vstack([ramp, noise])
    after = before.copy()
    round_busy_texels({"albedo": after})
    np.testing.assert_array_equal(after[:64], ramp)
    np.testing.assert_array_equal(after[..., 3], before[..., 3])
    assert len(np.unique(after[64:, :, 0])) < 80
    assert abs(after.mean() - before.mean()) < 0.05


@needs_corpus
@pytest.mark.parametrize(("options", "most"), [({}, 4e6), ({"layout": "ring", "bake_lighting": True}, 3e5)])
def test_the_oak_is_a_small_download(options, most, tmp_path):
    tp.bake(tp.load_model(CORPUS / "data/models/eztree_oak_medium.glb"), **options).save(tmp_path / "oak.glb")
    assert (tmp_path / "oak.glb").stat().st_size <= most


def test_only_an_impostor_or_an_empty_file_is_replaced(tmp_path):
    path = tmp_path / "other.glb"
    path.touch()
    baked("ring").save(path)
    baked("ring").save(path)
    tp.Model.from_arrays([(0, 0, 0), (1, 0, 0), (0, 1, 0)]).save(path)
    before = path.read_bytes()
    with pytest.raises(tp.TrompeError, match="not an impostor, and would be lost"):
        baked("ring").save(path)
    assert path.read_bytes() == before


def test_the_options_that_a_model_was_loaded_with_are_kept(tmp_path):
    options = {"file": "dub.fbx", "scale": 0.01, "nodes": ["Trunk"]}
    replace(baked("ring"), source_options=options).save(tmp_path / "a.glb")
    assert tp.load_impostor(tmp_path / "a.glb").source_options == options
