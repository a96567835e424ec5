"""Putting frames and the panel on a canvas, without their leaving the GPU.

They are gathered in a texture that outlasts the frame, so the panel is drawn only when it changes.
Pictures are copied wherever formats allow: on a software adapter, a shader takes several times as long.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import wgpu

from trompe.app.viewer.state import Showing, ViewerState
from trompe.geometry.arrays import Area, Bytes
from trompe.gpu.buffers import Scratch
from trompe.gpu.device import device
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Attachment, Recorder, Resource
from trompe.gpu.textures import read_texture, sampler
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
        self, state: ViewerState, draw_panel: Callable[[wgpu.GPURenderPassEncoder], None] | None
    ) -> None:
        """Without `draw_panel`, the panel stays as it was. Give it whenever the size has changed."""
        recorder, target = self._recorder, self._context.get_current_texture()
        if self._composite.view.texture.size != target.size:
            self._composite = attachment((target.width, target.height), COLOR_FORMAT)
        self._gather(state, self._composite)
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

    def picture(self, state: ViewerState) -> Bytes:
        """(h, w, 4): what is shown, without the panel or captions."""
        last = state.shown[-1].area
        target = attachment((last.x + last.width, last.height), COLOR_FORMAT)
        self._gather(state, target)
        self._recorder.submit()
        return read_texture(target.view.texture)

    def _gather(self, state: ViewerState, target: Attachment) -> None:
        for viewport in state.shown:
            picture, area = viewport.frame.texture, viewport.area
            shader, resources = "stretch", dict[str, Resource](picture=picture, bilinear=sampler())
            if state.showing == Showing.DIFFERENCE:
                shader, resources["other"] = "difference", state.viewports[0].frame.texture
            elif picture.texture.size[:2] == (area.width, area.height):
                self._copy(picture.texture, target.view.texture, area)
                continue
            resources["area"] = self._recorder.put(np.array(area, np.float32))
            pipeline = Pipeline(f"app/viewer/{shader}.wgsl", (Output(COLOR_FORMAT),))
            self._recorder.fill(pipeline, resources, [target], area=area)

    def _copy(self, source: wgpu.GPUTexture, target: wgpu.GPUTexture, area: Area) -> None:
        """By way of a buffer, which Mesa's OpenGL does six times as fast as the direct way."""
        row_bytes = -(-4 * area.width // _ROW_ALIGNMENT) * _ROW_ALIGNMENT
        rows = {"buffer": self._staging.of(row_bytes * area.height), "bytes_per_row": row_bytes}
        encoder, size = self._recorder.encoder, (area.width, area.height, 1)
        encoder.copy_texture_to_buffer({"texture": source}, rows, size)
        encoder.copy_buffer_to_texture(rows, {"texture": target, "origin": (area.x, area.y, 0)}, size)
