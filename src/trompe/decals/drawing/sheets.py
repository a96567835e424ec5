"""The images of every collection, packed on the GPU."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from trompe.decals.drawing.records import only_image
from trompe.gpu.device import max_texture_side
from trompe.gpu.recorder import Recorder, Resource
from trompe.models.image_atlas import pack
from trompe.render.meshes.textures import upload_with_mips

if TYPE_CHECKING:
    from trompe.decals.decals import Decals

FLAT = np.array([[[128, 128, 255, 255]]], np.uint8)


class Sheets:
    """first_images: where each collection's images start in `packing`."""

    def __init__(self, collections: Sequence["Decals"]) -> None:
        images = [image for decals in collections for image in decals.images]
        firsts = np.cumsum([0] + [len(decals.images) for decals in collections]).tolist()
        self.first_images = dict(zip(collections, firsts, strict=False))
        maps = [each for decals in collections for each in decals.normal_maps or [FLAT] * len(decals.images)]
        self.packing = pack(
            [max(pair, key=np.size) for pair in zip(images, maps, strict=True)], max_texture_side()
        )
        self.only_image = only_image(self.packing)
        self.has_bumps = any(decals.normal_maps for decals in collections)

        recorder = Recorder()
        colors = upload_with_mips(
            recorder, self.packing.sheet(images), srgb=True, has_alpha=True, cutoff=None
        )
        self.resources: dict[str, Resource] = {"decal_images": colors}
        if self.has_bumps:
            self.resources["decal_normals"] = upload_with_mips(
                recorder, self.packing.sheet(maps), srgb=False, has_alpha=False, cutoff=None
            )
        recorder.submit()
