"""A material's images on the GPU, with mips that keep colour and coverage.

Where alpha matters, colour is stored multiplied by it, so that invisible texels never tint visible ones.
A cut-out's smaller levels hold the share of texels that pass its cutoff; material.wgsl dithers that.
"""

import numpy as np
import wgpu
from PIL import Image

from trompe.geometry.arrays import Bytes
from trompe.gpu.device import max_texture_side
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Attachment, Recorder, Resources
from trompe.gpu.shaders import flags_of
from trompe.gpu.textures import create_texture, level_view, sampler, upload_texture
from trompe.models.material import Texture

_ADDRESS_MODES = {"repeat": "repeat", "clamp": "clamp-to-edge", "mirror": "mirror-repeat"}


def upload_with_mips(
    recorder: Recorder, pixels: Bytes, *, srgb: bool, has_alpha: bool, cutoff: float | None
) -> wgpu.GPUTextureView:
    format = "rgba8unorm-srgb" if srgb else "rgba8unorm"
    if (excess := -(-max(pixels.shape) // max_texture_side())) > 1:
        pixels = np.asarray(Image.fromarray(pixels).reduce(excess))
    source = upload_texture(pixels, format)
    levels = max(source.width, source.height).bit_length()
    texture = create_texture((source.width, source.height), format, levels=levels)

    # The first two levels come from the source, whose alpha is still straight.
    parent = source.create_view()
    for level in range(levels):
        size = max(source.width >> level, 1), max(source.height >> level, 1)
        flags = flags_of(PREMULTIPLY=has_alpha and level < 2, CUT_OUT=cutoff is not None and level == 1)
        settings = recorder.put(np.array([*size, cutoff or 0, 0], np.float32))
        resources: Resources = {"parent": parent, "settings": settings}
        target = level_view(texture, level)
        pipeline = Pipeline("render/meshes/mips.wgsl", (Output(format),), flags)
        recorder.fill(pipeline, resources, [Attachment(target).cleared()])
        parent = target if level else parent
    return texture.create_view()


def sampler_for(texture: Texture) -> wgpu.GPUSampler:
    return sampler(
        address_mode_u=_ADDRESS_MODES[texture.wrap[0]],
        address_mode_v=_ADDRESS_MODES[texture.wrap[1]],
        mag_filter="nearest" if texture.nearest else "linear",
    )
