"""The pictures of several collections, packed in one texture with mips, as atlas.wgsl reads them."""

import math
from itertools import accumulate

import numpy as np

from trompe.billboards.pictures import Pictures
from trompe.geometry.arrays import Bytes
from trompe.gpu.buffers import upload_buffer
from trompe.gpu.device import max_texture_side
from trompe.gpu.recorder import Recorder, Resources
from trompe.gpu.textures import sampler
from trompe.models.image_atlas import pack
from trompe.render.meshes.textures import upload_with_mips
from trompe.render.shading.records import image_cells

# Larger pictures are halved until all fit. It also keeps half texels within 16 bits.
MAX_SIDE = 8192


class Atlas:
    """threshold: at which the pictures are cut out, or None if they are blended.

    first_picture: the index at which each collection's pictures start.
    """

    def __init__(self, distinct: list[Pictures], threshold: float | None) -> None:
        self.first_picture = dict(zip(distinct, accumulate(map(len, distinct), initial=0), strict=False))
        arrays = [array for pictures in distinct for array in pictures.arrays]
        self.picture_count = len(arrays)

        packing, recorder = pack(arrays, min(MAX_SIDE, max_texture_side())), Recorder()
        pixels = packing.atlas(arrays)
        if threshold is not None:
            pixels[..., 3] = _centred_on(threshold)[pixels[..., 3]]
        cutoff = None if threshold is None else 0.5
        self.resources: Resources = {
            "atlas": upload_with_mips(recorder, pixels, srgb=True, has_alpha=True, cutoff=cutoff),
            "atlas_sampler": sampler(),
            "atlas_scale": upload_buffer(1 / np.array(packing.size, np.float32), "UNIFORM"),
            "cells": upload_buffer(image_cells(packing)),
        }
        recorder.submit()


def _centred_on(threshold: float) -> Bytes:
    """A look-up table for alpha that maps `threshold` to one half.

    Filtering then puts a hard edge midway between two texels, so a thin line has the same coverage close up
    as in its mips. If it were cut at 0.3, it would be 40% wider.
    """
    first = math.ceil(255 * threshold)
    below, above = np.linspace(0, 127, first), np.linspace(255, 128, 256 - first)[::-1]
    return np.append(below, above).round().astype(np.uint8)
