"""Deferred lighting, for meshes that overlap many times, as a forest's leaves do.

1. The meshes are drawn with `GBufferPass.flags`. They write hits and depth as usual, and a packed surface
   in the place of a colour: see g_buffer.wgsl.
2. One pass marks the samples that have a surface, in a depth buffer of its own.
3. Another lights those samples. A depth test is the only way to skip the rest on a software adapter.

Nothing else may be drawn on the opaque target between the first step and the last.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from trompe.gpu.pipelines import DEPTH_FORMAT, Output, Pipeline
from trompe.gpu.recorder import Attachment
from trompe.gpu.shaders import flags_of
from trompe.models.material import Material
from trompe.render.meshes.pipelines import EXTRAS_FORMAT, SURFACE_FORMAT
from trompe.render.painter import FrameJob
from trompe.render.targets import COLOR_FORMAT, attachment

SHADER = "render/meshes/light_g_buffer.wgsl"
MARKING = Pipeline(SHADER, (), flags_of(MARKING=True), "write")


class GBufferPass(NamedTuple):
    flags: frozenset[str]
    targets: list[Attachment]


class GBuffer:
    def __init__(self) -> None:
        self._size = 0, 0
        self._targets: dict[str, Attachment] = {}

    @contextmanager
    def lit_afterwards(self, job: FrameJob, materials: Iterable[Material]) -> Iterator[GBufferPass]:
        """How to draw meshes of those materials. What was drawn is then lit, onto `job.opaque`.

        Without shortcuts, they are lit as they are drawn.
        """
        materials, opaque = list(materials), job.opaque
        if not job.shortcuts:
            yield GBufferPass(frozenset(), [opaque.color, opaque.hits])
            return
        has_extras = job.modifies_meshes or any(each.unlit or any(each.emissive) for each in materials)
        flags = flags_of(G_BUFFER=True, G_BUFFER_EXTRAS=has_extras)
        surfaces = self._cleared(opaque.size, SURFACE_FORMAT)
        targets = {"surfaces": surfaces, "hits": opaque.hits}
        if has_extras:
            targets["extras"] = self._cleared(opaque.size, EXTRAS_FORMAT)
        yield GBufferPass(flags, list(targets.values()))
        if surfaces.clear:
            return

        resources = {**job.resources, **{name: target.view for name, target in targets.items()}}
        marks = self._cleared(opaque.size, DEPTH_FORMAT)
        job.recorder.fill(MARKING, resources, [], marks)
        flags |= job.flags | flags_of(TRANSLUCENT=any(each.is_translucent for each in materials))
        lighting = Pipeline(SHADER, (Output(COLOR_FORMAT),), flags, "equal")
        job.recorder.fill(lighting, resources, [opaque.color], marks)

    def _cleared(self, size: tuple[int, int], format: str) -> Attachment:
        if size != self._size:
            self._size, self._targets = size, {}
        if format not in self._targets:
            self._targets[format] = attachment(size, format)
        return self._targets[format].cleared()
