"""The pictures that a frame is drawn on."""

from collections.abc import Callable
from functools import cache, cached_property

import wgpu

from trompe.gpu.pipelines import DEPTH_FORMAT, Output
from trompe.gpu.recorder import Attachment, Recorder
from trompe.gpu.textures import create_texture

# Colour is premultiplied. Hits are an id and a distance: see hits.wgsl.
COLOR_FORMAT = "rgba8unorm-srgb"
HIT_FORMAT = "rg32uint"
OPAQUE_OUTPUTS = (Output(COLOR_FORMAT), Output(HIT_FORMAT))

# Many faint fragments add up in a layer, which 8 bits would round away.
LAYER_FORMAT = "rgba16float"


def attachment(size: tuple[int, int], format: str) -> Attachment:
    return Attachment(create_texture(size, format).create_view())


@cache
def no_hits() -> wgpu.GPUTextureView:
    """One texel with nothing in it, to bind in the place of hits that were never drawn."""
    return attachment((1, 1), HIT_FORMAT).view


class Canvas:
    """Colour and hits of one size, with a depth buffer if one is asked for."""

    def __init__(self, size: tuple[int, int], color_format: str = COLOR_FORMAT) -> None:
        self.size = size
        self.color = attachment(size, color_format)
        self.hits = attachment(size, HIT_FORMAT)
        # Work on the hits that is put off until somebody wants them.
        self.finish_hits: Callable[[Canvas], None] | None = None

    def finished_hits(self) -> wgpu.GPUTexture:
        """For reading back. Even clearing them waits until now, if nothing opaque was drawn."""
        if self.hits.clear:
            recorder = Recorder()
            recorder.clear([self.hits])
            recorder.submit()
        finish, self.finish_hits = self.finish_hits, None
        if finish:
            finish(self)
        return self.hits.view.texture

    @cached_property
    def depth(self) -> Attachment:
        return attachment(self.size, DEPTH_FORMAT)

    def clear(self, color: tuple[float, ...]) -> None:
        """Have the next pass that draws here start afresh."""
        self.color.cleared(color)
        self.hits.cleared()
        self.depth.cleared()

    @property
    def is_blank(self) -> bool:
        """Whether no pass has drawn here since `clear`, in which case it must not be read."""
        return self.color.clear is not None
