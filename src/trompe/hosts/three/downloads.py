"""What a site downloads: the real model, and a ring that is made small enough for a phone."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image

from trompe.geometry.arrays import Bytes
from trompe.hosts.levels import add_levels
from trompe.impostors.baking.build import STEPS, round_busy_texels
from trompe.impostors.impostor import Impostor, encode_impostor
from trompe.models.glb import GlbWriter
from trompe.models.images import encode_png
from trompe.models.model import Model

# An opaque texture whose PNG is larger is like a photograph. Palettes and flat colours pack far smaller.
PHOTO_BYTES = 250_000

RING_BYTES = 300_000
# A multiple of the bake's own step, since rounding twice to unrelated steps would shift the colours.
COARSE_STEPS = STEPS | {"albedo": (15, 15, 15, 1)}
# The side of the blocks that each map is averaged in. A ring's sides are so far apart that its lighting is
# never exact enough to show finer detail.
RING_BLOCKS = {"albedo": 1, "normal": 2, "material": 4, "emission": 1, "transmission": 4}


def encode_near_levels(impostor: Impostor, model: Model) -> bytes:
    """For the three.js runtime, which reads levels of detail and makes mips of its own."""
    writer = writer_for(model)
    add_levels(writer, impostor, model, "model")
    return writer.to_bytes()


def writer_for(model: Model) -> GlbWriter:
    """It writes those of the model's textures that are like photographs as JPEGs."""
    writer = GlbWriter()
    images = {
        id(texture.pixels): texture.pixels for mesh in model.meshes for texture in mesh.material.textures
    }
    writer.encodings = {key: _encoded(pixels) for key, pixels in images.items()}
    return writer


def _encoded(pixels: Bytes) -> tuple[bytes, str]:
    png = encode_png(pixels)
    if len(png) <= PHOTO_BYTES or pixels[..., 3].min() < 255:
        return png, "image/png"
    jpeg = io.BytesIO()
    # Subsampling would blur the channels of normals and roughness together.
    Image.fromarray(pixels[..., :3]).save(jpeg, "JPEG", quality=90, subsampling=0)
    return jpeg.getvalue(), "image/jpeg"


def slimmed(impostor: Impostor, over: int = RING_BYTES) -> Impostor:
    """A lit ring of more than `over` bytes, at about half its size. Any other impostor is unchanged."""
    if impostor.layout != "ring" or "normal" not in impostor.maps or len(encode_impostor(impostor)) <= over:
        return impostor
    coverage = impostor.maps["albedo"][..., 3:]
    small = {name: _block_means(atlas, coverage, RING_BLOCKS[name]) for name, atlas in impostor.maps.items()}
    round_busy_texels(small, COARSE_STEPS)
    # The file's maps are all of one size. PNG packs the repeats.
    maps = {
        name: atlas.repeat(RING_BLOCKS[name], 0).repeat(RING_BLOCKS[name], 1) for name, atlas in small.items()
    }
    return replace(impostor, maps=maps)


def _block_means(atlas: Bytes, coverage: Bytes, side: int) -> Bytes:
    """Weighted by coverage."""
    blocks = (atlas.shape[0] // side, side, atlas.shape[1] // side, side, -1)
    weights = coverage.reshape(blocks) + 1e-6
    means = (atlas.reshape(blocks) * weights).sum((1, 3)) / weights.sum((1, 3))
    return np.asarray(np.rint(means), np.uint8)
