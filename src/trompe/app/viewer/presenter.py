"""Putting frames and the panel on a canvas, without their leaving the GPU.

They are gathered in a texture that outlasts the frame, so the panel is drawn only when it changes.
Pictures are copied wherever formats allow: on a software adapter, a shader takes several times as long.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import wgpu

from trompe.app.viewer.state import Viewport
from trompe.geometry.arrays import Area
from trompe.gpu.buffers import Scratch
from trompe.gpu.device import device
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Attachment, Recorder, Resources
from trompe.gpu.textures import sampler
from trompe.render.targets import COLOR_FORMAT, attachment

_ROW_ALIGNMENT = 256


class Presenter:
    def __init__(self, canvas: Any) -> None:
        self._context = canvas.get_wgpu_context()
        self._format = self._context.get_preferred_format(device().adapter)
        # A screen's own textures can only be relied on to be drawn to.
        self._copies = self._format == COLOR_FORMAT and "screen" not in self._context.present_methods
        usage = "COPY_DST" if self._copies else "RENDER_ATTACHMENT"
        self._context.configure(device=device(), format=self._format, usage=usage)
        self._recorder, self._staging = Recorder(), Scratch()
        self._composite = attachment((1, 1), COLOR_FORMAT)

    def present(
        self, viewports: Sequence[Viewport], draw_panel: Callable[[wgpu.GPURenderPassEncoder], None] | None
    ) -> None:
        """Without `draw_panel`, the panel stays as it was. Give it whenever the size has changed."""
        recorder, target = self._recorder, self._context.get_current_texture()
        if self._composite.view.texture.size != target.size:
            self._composite = attachment((target.width, target.height), COLOR_FORMAT)
        for viewport in viewports:
            self._gather(viewport.frame.texture, viewport.area)
        if draw_panel:
            with recorder.render_pass([self._composite]) as drawing:
                draw_panel(drawing.encoder)
        if self._copies:
            self._copy(self._composite.view.texture, target, Area(0, 0, target.width, target.height))
        else:
            pipeline = Pipeline("app/viewer/present.wgsl", (Output(self._format),))
            recorder.fill(
                pipeline, {"picture": self._composite.view}, [Attachment(target.create_view()).cleared()]
            )
        recorder.submit()

    def _gather(self, picture: wgpu.GPUTextureView, area: Area) -> None:
        if picture.texture.size[:2] == (area.width, area.height):
            self._copy(picture.texture, self._composite.view.texture, area)
            return
        place = self._recorder.put(np.array(area, np.float32))
        pipeline = Pipeline("app/viewer/stretch.wgsl", (Output(COLOR_FORMAT),))
        resources: Resources = {"picture": picture, "bilinear": sampler(), "area": place}
        self._recorder.fill(pipeline, resources, [self._composite], area=area)

    def _copy(self, source: wgpu.GPUTexture, target: wgpu.GPUTexture, area: Area) -> None:
        """By way of a buffer, which Mesa's OpenGL does six times as fast as the direct way."""
        row_bytes = -(-4 * area.width // _ROW_ALIGNMENT) * _ROW_ALIGNMENT
        rows = {"buffer": self._staging.of(row_bytes * area.height), "bytes_per_row": row_bytes}
        encoder, size = self._recorder.encoder, (area.width, area.height, 1)
        encoder.copy_texture_to_buffer({"texture": source}, rows, size)
        encoder.copy_buffer_to_texture(rows, {"texture": target, "origin": (area.x, area.y, 0)}, size)
