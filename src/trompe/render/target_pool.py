"""The textures that a renderer needs at one size and quality, each made when first used."""

import weakref
from functools import cached_property

from trompe.errors import TrompeError
from trompe.gpu.device import max_texture_side
from trompe.gpu.pipelines import DEPTH_FORMAT
from trompe.gpu.recorder import Attachment
from trompe.render.counters import FrameCounters
from trompe.render.occlusion import DepthPyramid
from trompe.render.quality import Quality
from trompe.render.shadows import ShadowMaps
from trompe.render.targets import COLOR_FORMAT, HIT_FORMAT, RenderTarget, attachment

# Dropped frames hand their textures on to later ones. A loop needs two; any more are let go.
MAX_SPARE_OUTPUTS = 2
# Nearly twice 8K. The depth pyramid's kernel has too many workgroups for a device soon after.
MAX_PIXELS = 64_000_000


class TargetPool:
    def __init__(self, size: tuple[int, int], quality: Quality) -> None:
        if max(size) > (limit := max_texture_side() // quality.samples_a_side):
            raise TrompeError(
                f"size {size[0]}x{size[1]} is past this device's limit of {limit} a side "
                f"at quality {quality.name!r}; render a smaller picture"
            )
        if size[0] * size[1] > MAX_PIXELS:
            raise TrompeError(
                f"size {size[0]}x{size[1]} is past the limit of {MAX_PIXELS:,} pixels; render fewer"
            )
        self.size, self.quality = size, quality
        self._size_in_samples = size[0] * quality.samples_a_side, size[1] * quality.samples_a_side
        self.pyramid = DepthPyramid(size)
        self._spare_outputs: list[tuple[RenderTarget, FrameCounters]] = []

    @cached_property
    def opaque(self) -> RenderTarget:
        """Used only when a resolve follows. Otherwise opaque things go straight on the output."""
        return RenderTarget(self._size_in_samples)

    @cached_property
    def transparent(self) -> Attachment:
        return attachment(self._size_in_samples, COLOR_FORMAT)

    @cached_property
    def glass(self) -> tuple[Attachment, Attachment]:
        """Hits and depth, for the nearest transparent mesh at each sample."""
        return attachment(self._size_in_samples, HIT_FORMAT), attachment(self._size_in_samples, DEPTH_FORMAT)

    @cached_property
    def shadow_maps(self) -> ShadowMaps:
        return ShadowMaps(self.quality.shadow_map_side)

    def lend_output(self) -> tuple[RenderTarget, FrameCounters]:
        spares = self._spare_outputs
        return spares.pop() if spares else (RenderTarget(self.size), FrameCounters())

    def take_back_after(self, frame: object, output: RenderTarget, counters: FrameCounters) -> None:
        """Reuse `output` and `counters` once nobody holds `frame`."""
        spares = self._spare_outputs

        def keep() -> None:
            output.finish_hits = None
            if len(spares) < MAX_SPARE_OUTPUTS:
                spares.append((output, counters))

        weakref.finalize(frame, keep)
