"""Mips, block compression and KTX2, and measuring an impostor as it ships."""

import base64
import json
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from pictures import decoded, difference, draw
from shapes import baked, panel, toy, tree

import trompe as tp
from trompe.impostors.cells import COMPRESSIONS
from trompe.impostors.shipping.compression import compress, decompress
from trompe.impostors.shipping.decoded import as_shipped
from trompe.impostors.shipping.ktx2 import encode_ktx2
from trompe.impostors.shipping.mips import make_mips

# The copy of ktx-parse that three.js has. Written again by it, a file without supercompression is the same.
KTX_PARSE = """
import { readFileSync } from "node:fs";
import * as ktx from "three/addons/libs/ktx-parse.module.js";
const { levels, dataFormatDescriptor: [format], ...header } = ktx.read(new Uint8Array(readFileSync(0)));
const named = (prefix, value) => Object.keys(ktx).find((key) => key.startsWith(prefix) && ktx[key] === value);
console.log(JSON.stringify({
  ...header,
  ...format,
  vkFormat: named("VK_FORMAT_", header.vkFormat),
  scheme: named("KHR_SUPERCOMPRESSION_", header.supercompressionScheme),
  levels: levels.map((each) => [Buffer.from(each.levelData).toString("base64"), each.uncompressedByteLength]),
}));
"""


def test_every_level_keeps_the_coverage_and_the_colour():
    impostor = baked(tree())
    albedo = impostor.maps["albedo"]
    light = (decoded(albedo[..., :3]) * albedo[..., 3:] / 255).mean(axis=(0, 1))
    levels = make_mips(impostor)["albedo"]
    assert len(levels) == impostor.cells.levels >= 4
    for level in levels:
        root, coverage = level[..., :3] / 255, level[..., 3:] / 255
        assert coverage.mean() == pytest.approx(albedo[..., 3].mean() / 255, rel=0.005)
        assert (root**2 / coverage.clip(1e-9)).mean(axis=(0, 1)) == pytest.approx(light, rel=0.02)


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_what_is_solid_or_empty_stays_so(compression):
    """Either would show: as pinholes in a wall, or as a haze over the whole card."""
    texels = np.zeros((18, 33, 4), np.uint8)
    texels[:8] = np.random.default_rng(0).integers(80, 90, texels[:8].shape)
    texels[:8, :, 3] = 255
    restored = decompress(compress(texels, compression), (33, 18), compression)
    np.testing.assert_array_equal(restored[..., 3], texels[..., 3])
    assert not restored[8:].any()
    assert np.abs(restored - texels.astype(int)).mean() < 1


@pytest.mark.parametrize("deflate", [True, False])
@pytest.mark.parametrize(
    ("compression", "vk_format", "model", "side"),
    [
        ("bc7", "BC7_UNORM_BLOCK", 134, 4),
        ("astc", "ASTC_4x4_UNORM_BLOCK", 162, 4),
        (None, "R8G8B8A8_UNORM", 1, 1),
    ],
)
def test_ktx_parse_reads_our_files(compression, vk_format, model, side, deflate):
    levels = make_mips(baked(toy(), views=13, resolution=(8, 24)))["albedo"]
    command = ["node", "--input-type=module", "-e", KTX_PARSE]
    file = encode_ktx2(levels, compression, deflate=deflate)
    read = json.loads(subprocess.check_output(command, input=file, cwd=Path(__file__).parent))
    assert (read["vkFormat"], read["colorModel"]) == (f"VK_FORMAT_{vk_format}", model)
    assert read["scheme"] == f"KHR_SUPERCOMPRESSION_{'ZLIB' if deflate else 'NONE'}"
    assert (read["pixelHeight"], read["pixelWidth"]) == levels[0].shape[:2]
    assert read["texelBlockDimension"] == [side - 1, side - 1, 0, 0]
    assert sum(sample["bitLength"] + 1 for sample in read["samples"]) == 8 * read["bytesPlane"][0]
    assert read["keyValue"] == {"KTXwriter": "trompe"}
    for texels, (text, length) in zip(levels, read["levels"], strict=True):
        data = zlib.decompress(base64.b64decode(text)) if deflate else base64.b64decode(text)
        assert len(data) == length
        assert data == (compress(texels, compression) if compression else texels.tobytes())


def test_the_compressed_size_is_that_of_the_blocks():
    impostor = baked(tree(), views=13, resolution=(8, 24))
    levels = [level for each in make_mips(impostor).values() for level in each]
    assert impostor.nbytes == sum(level.nbytes for level in levels)
    assert impostor.compressed_nbytes == sum(len(compress(level, "bc7")) for level in levels)


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("side", [96, 12])
def test_it_is_drawn_from_the_compressed_levels(compression, side):
    glow = panel(roughness=0.3, emissive=(0.2, 0.5, 0.1), diffuse_transmission=0.5)
    impostor = baked(tp.Model.merged([tree(), glow]), views=41, resolution=48)
    assert len(impostor.maps) == 5
    camera = tp.Camera((3, 4, 9), (0, 2, 0), fov=30)
    whole, shipped = (
        draw(tp.Scatter(each, [(0, 0, 0)]), camera, size=(side, side))
        for each in (impostor, as_shipped(impostor, compression))
    )
    assert 0.0002 < difference(shipped, whole) < 0.02


def test_check_sees_what_compression_loses():
    noise = np.random.default_rng(0).integers(256, size=(16, 16, 4), dtype=np.uint8) | np.uint8(
        [0, 0, 0, 255]
    )
    model = panel(texture=noise)
    impostor = baked(model, views=41, resolution=24)
    whole, shipped = (
        tp.check(impostor, model, sizes=48, directions=3, levels=False, compression=each).error
        for each in (None, "bc7")
    )
    assert whole < shipped < whole + 0.1
    with pytest.raises(tp.TrompeError, match="compression must be"):
        tp.check(impostor, model, compression="dxt1")


def test_a_compressed_budget_buys_four_times_the_texels():
    impostor = tp.bake(toy(), views=13, budget="60kB", compression="astc", samples=1)
    assert 45_000 < impostor.compressed_nbytes <= 60_000 < impostor.nbytes / 2.9
    assert impostor.mips == {}
