"""Making, filling and reading textures."""

from functools import cache
from typing import Any

import numpy as np
import wgpu
from numpy.typing import DTypeLike, NDArray

from trompe.errors import TrompeError
from trompe.gpu.device import allocating, device, max_texture_side


def create_texture(
    size: tuple[int, int], format: str, *, levels: int = 1, layers: int = 1
) -> wgpu.GPUTexture:
    """A (width, height) texture to draw to and sample; a colour one can be copied too."""
    if max(size) > max_texture_side():
        raise TrompeError(
            f"a {size[0]}x{size[1]} picture is past this device's limit of {max_texture_side()} a side; "
            "make it smaller"
        )
    copies = "" if format.startswith("depth") else "|COPY_SRC|COPY_DST"
    with allocating(f"a {size[0]}x{size[1]} texture"):
        return device().create_texture(
            size=(*size, layers),
            format=format,
            mip_level_count=levels,
            usage=f"RENDER_ATTACHMENT|TEXTURE_BINDING{copies}",
        )


def upload_texture(pixels: NDArray[np.uint8], format: str) -> wgpu.GPUTexture:
    """(h, w, channels) bytes as a texture without mips."""
    height, width, _ = pixels.shape
    texture = create_texture((width, height), format)
    write_level(texture, pixels)
    return texture


def write_level(texture: wgpu.GPUTexture, pixels: NDArray[np.uint8], level: int = 0) -> None:
    height, width, channels = pixels.shape
    destination, layout = {"texture": texture, "mip_level": level}, {"bytes_per_row": width * channels}
    with allocating(f"a {width}x{height} texture"):
        device().queue.write_texture(destination, np.ascontiguousarray(pixels), layout, (width, height, 1))


@allocating("a picture to read back")
def read_texture(texture: wgpu.GPUTexture, dtype: DTypeLike = np.uint8, channels: int = 4) -> NDArray[Any]:
    """The top level as (h, w, channels)."""
    layout = {"bytes_per_row": texture.width * channels * np.dtype(dtype).itemsize}
    data = device().queue.read_texture({"texture": texture}, layout, texture.size)
    return np.frombuffer(data, dtype).reshape(texture.height, texture.width, channels)


def level_view(texture: wgpu.GPUTexture, level: int) -> wgpu.GPUTextureView:
    return texture.create_view(base_mip_level=level, mip_level_count=1)


@cache
def sampler(**options: Any) -> wgpu.GPUSampler:
    """A shared sampler: trilinear and clamped, unless `options` say otherwise."""
    filters: dict[str, Any] = {"mag_filter": "linear", "min_filter": "linear", "mipmap_filter": "linear"}
    return device().create_sampler(**(filters | options))
