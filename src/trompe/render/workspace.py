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
from trompe.render.targets import COLOR_FORMAT, HIT_FORMAT, Canvas, attachment

# Dropped frames hand their textures on to later ones. A loop needs two; any more are let go.
MAX_SPARE_OUTPUTS = 2
# Nearly twice 8K. The depth pyramid's kernel has too many workgroups for a device soon after.
MAX_PIXELS = 64_000_000


class Workspace:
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
        self.pyramid = DepthPyramid(size)
        self._spare_outputs: list[tuple[Canvas, FrameCounters]] = []

    @cached_property
    def samples(self) -> Canvas:
        return Canvas(
            (self.size[0] * self.quality.samples_a_side, self.size[1] * self.quality.samples_a_side)
        )

    @cached_property
    def transparent(self) -> Attachment:
        return attachment(self.samples.size, COLOR_FORMAT)

    @cached_property
    def glass(self) -> tuple[Attachment, Attachment]:
        """Hits and depth, for the nearest transparent mesh at each sample."""
        size = self.size[0] * self.quality.samples_a_side, self.size[1] * self.quality.samples_a_side
        return attachment(size, HIT_FORMAT), attachment(size, DEPTH_FORMAT)

    @cached_property
    def shadow_maps(self) -> ShadowMaps:
        return ShadowMaps(self.quality.shadow_map_side)

    def lend_output(self) -> tuple[Canvas, FrameCounters]:
        return self._spare_outputs.pop() if self._spare_outputs else (Canvas(self.size), FrameCounters())

    def take_back_after(self, frame: object, output: Canvas, counters: FrameCounters) -> None:
        """Reuse `output` and `counters` once nobody holds `frame`."""
        spares = self._spare_outputs

        def keep() -> None:
            output.finish_hits = None
            if len(spares) < MAX_SPARE_OUTPUTS:
                spares.append((output, counters))

        weakref.finalize(frame, keep)
