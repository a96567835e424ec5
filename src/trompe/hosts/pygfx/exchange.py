"""Taking depth from pygfx's device, and putting a picture back. Nothing here touches trompe's own device."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.geometry.arrays import Bytes
from trompe.gpu.records import Record
from trompe.gpu.shaders import assemble

PICTURE_FIT = Record(
    "PictureFit",
    distance_from_depth="vec4f",
    corner="vec2f",  # the sample at which trompe's picture starts
    samples_a_pixel="vec2f",  # x is negative where it is mirrored
)
# The bindings of exchange.wgsl.
FIT, THEIR_DEPTH, THEIR_COLOR, OUR_COLOR, OUR_DISTANCES = range(5)

Distances = NDArray[np.float32]


class Exchange:
    """For pictures of `size` pixels, and a target of pygfx's in `target_format`."""

    def __init__(self, device: wgpu.GPUDevice, size: tuple[int, int], target_format: str) -> None:
        self.size, self._device = size, device
        module = device.create_shader_module(code=assemble("hosts/pygfx/exchange.wgsl", frozenset()))
        self._measure, self._combine = (
            device.create_render_pipeline(
                layout="auto",
                vertex={"module": module, "entry_point": "vertex"},
                fragment={"module": module, "entry_point": name, "targets": [{"format": format}]},
            )
            for name, format in (("measure", "r32uint"), ("combine", target_format))
        )
        self._fit = device.create_buffer(size=PICTURE_FIT.size, usage="UNIFORM|COPY_DST")
        usage = "RENDER_ATTACHMENT|TEXTURE_BINDING|COPY_SRC|COPY_DST"
        self._color, self._distances = (
            device.create_texture(size=(*size, 1), format=format, usage=usage)
            for format in ("rgba8unorm-srgb", "r32uint")
        )
        self._layout = {"bytes_per_row": 4 * size[0]}

    def place(self, fit: NDArray[np.void]) -> None:
        self._device.queue.write_buffer(self._fit, 0, fit.tobytes())

    def measure(self, depth: wgpu.GPUTextureView) -> Distances:
        """(h, w): how far away pygfx's picture is. This waits until it has been drawn."""
        queue, encoder = self._device.queue, self._device.create_command_encoder()
        self._fill(encoder, self._measure, {THEIR_DEPTH: depth}, self._distances.create_view())
        queue.submit([encoder.finish()])
        data = queue.read_texture({"texture": self._distances}, self._layout, self._distances.size)
        return np.frombuffer(data, np.float32).reshape(self.size[::-1])

    def upload(self, rgba: Bytes, distances: Distances) -> None:
        for texture, data in ((self._color, rgba), (self._distances, distances)):
            self._device.queue.write_texture({"texture": texture}, data, self._layout, texture.size)

    def combine(
        self,
        encoder: wgpu.GPUCommandEncoder,
        color: wgpu.GPUTextureView,
        depth: wgpu.GPUTextureView,
        target: wgpu.GPUTextureView,
    ) -> None:
        """Lay what was uploaded over pygfx's colour."""
        ours = {OUR_COLOR: self._color.create_view(), OUR_DISTANCES: self._distances.create_view()}
        self._fill(encoder, self._combine, {THEIR_DEPTH: depth, THEIR_COLOR: color, **ours}, target)

    def _fill(
        self,
        encoder: wgpu.GPUCommandEncoder,
        pipeline: wgpu.GPURenderPipeline,
        textures: Mapping[int, wgpu.GPUTextureView],
        target: wgpu.GPUTextureView,
    ) -> None:
        resources: dict[int, Any] = {FIT: {"buffer": self._fit}, **textures}
        group = self._device.create_bind_group(
            layout=pipeline.get_bind_group_layout(0),
            entries=[{"binding": binding, "resource": resource} for binding, resource in resources.items()],
        )
        drawing = encoder.begin_render_pass(
            color_attachments=[{"view": target, "load_op": "clear", "store_op": "store"}]
        )
        drawing.set_pipeline(pipeline)
        drawing.set_bind_group(0, group)
        drawing.draw(3)
        drawing.end()
