"""What a site downloads: the real model, and a ring that is made small enough for a phone."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
from PIL import Image

from trompe.geometry.arrays import Bytes
from trompe.hosts.levels import add_levels
from trompe.impostors.baking.build import STEPS, round_busy_texels
from trompe.impostors.impostor import Impostor, encode_impostor
from trompe.models.glb import GlbWriter
from trompe.models.images import encode_png
from trompe.models.material import Material
from trompe.models.model import Model

# The sides of the blocks that are tried in turn, each for the texels that the last left without a colour.
FILL_BLOCKS = (4, 16, 64, 256, 1024)
# An opaque texture whose PNG is larger is like a photograph. Palettes and flat colours pack far smaller.
PHOTO_BYTES = 250_000

RING_BYTES = 300_000
# A multiple of the bake's own step, since rounding twice to unrelated steps would shift the colours.
COARSE_STEPS = STEPS | {"albedo": (15, 15, 15, 1)}
# The side of the blocks that each map is averaged in. A ring's sides are so far apart that its lighting is
# never exact enough to show finer detail.
RING_BLOCKS = {"albedo": 1, "normal": 2, "material": 4, "emission": 1, "transmission": 4}


def encode_near_model(model: Model) -> bytes:
    """For an engine that makes plain mips."""
    writer = _writer_for(model := padded(model))
    writer.add_meshes(model.meshes, model.name)
    return writer.to_bytes()


def encode_near_levels(impostor: Impostor, model: Model) -> bytes:
    """For the three.js runtime, which reads levels of detail and makes mips of its own."""
    writer = _writer_for(model)
    add_levels(writer, impostor, model, "model")
    return writer.to_bytes()


def _writer_for(model: Model) -> GlbWriter:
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


def padded(model: Model) -> Model:
    """The same model, with the transparent texels of its base colours given the colour around them.

    Plain mips mix in their colour, which is often black, and would darken the real trees.
    """

    @cache
    def padded_material(material: Material) -> Material:
        if (texture := material.base_color_texture) is None or material.alpha_mode == "opaque":
            return material
        return replace(material, base_color_texture=replace(texture, pixels=_filled(texture.pixels)))

    return replace(
        model, meshes=tuple(replace(mesh, material=padded_material(mesh.material)) for mesh in model.meshes)
    )


def _filled(pixels: Bytes) -> Bytes:
    filled, image = pixels.copy(), Image.fromarray(pixels)
    y, x = np.nonzero(pixels[..., 3] == 0)
    for block in FILL_BLOCKS:
        means = np.asarray(image.reduce(block))[y // block, x // block]  # Pillow weighs them by alpha.
        filled[y, x, :3] = means[:, :3]
        # A faint mean is too coarsely rounded to trust.
        is_faint = means[:, 3] < 16
        y, x = y[is_faint], x[is_faint]
    return filled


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
