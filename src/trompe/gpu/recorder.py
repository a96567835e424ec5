"""Recording passes. Resources are given by the names that the shader uses; bind groups follow from them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.geometry.arrays import Area
from trompe.gpu.buffers import Span, create_buffer, power_of_two_above, write_buffer
from trompe.gpu.device import allocating, device
from trompe.gpu.pipelines import (
    WORKGROUP_SIZE,
    Compiled,
    GroupLayout,
    Kernel,
    Pipeline,
    compile_kernel,
    compile_pipeline,
)
from trompe.gpu.timing import Stopwatch

# The strictest offset alignment that an adapter may ask for.
ALIGNMENT = 256
BLOCK_BYTES = 1 << 16


class _Block:
    def __init__(self, size: int) -> None:
        self.buffer = create_buffer(size, "UNIFORM|STORAGE")
        self.bytes = np.zeros(size, np.uint8)
        self.used = 0


class Arena:
    """Small arrays that live for one submit, packed together so that they go up in one write.

    Spans are rounded to powers of two, so similar frames get the same spans and keep their bind groups.
    """

    def __init__(self) -> None:
        self._blocks: list[_Block] = []

    def put(self, array: NDArray[Any]) -> Span:
        size = max(power_of_two_above(array.nbytes), ALIGNMENT)
        block = next((block for block in self._blocks if block.used + size <= len(block.bytes)), None)
        if block is None:
            block = _Block(max(size, BLOCK_BYTES))
            self._blocks.append(block)
        offset, block.used = block.used, block.used + size
        block.bytes[offset : offset + array.nbytes] = array.reshape(-1).view(np.uint8)
        return Span(block.buffer, offset, size)

    def flush(self, *, keep: bool = False) -> None:
        """Upload what was put, and start again unless it is to `keep`. Blocks that went unused are let go."""
        self._blocks = [block for block in self._blocks if block.used]
        for block in self._blocks:
            write_buffer(block.buffer, block.bytes[: block.used])
        if not keep:
            self.discard()

    def discard(self) -> None:
        for block in self._blocks:
            block.used = 0


Resource: TypeAlias = wgpu.GPUBuffer | Span | wgpu.GPUTextureView | wgpu.GPUSampler
Resources = Mapping[str, Resource]

# A bind group keeps its resources alive, so one that goes unused for this many submits is dropped.
BIND_GROUP_LIFETIME = 8


@dataclass(eq=False)
class Attachment:
    """Something to draw on. If `clear` is set, the next pass clears it first; depth clears to its red.

    scissor: for depth, the only texels that passes may draw on.
    """

    view: wgpu.GPUTextureView
    clear: tuple[float, ...] | None = None
    scissor: Area | None = None

    def cleared(self, color: tuple[float, ...] = (0, 0, 0, 0)) -> "Attachment":
        self.clear = color
        return self


class Recorder:
    """Collects the commands of one submit after another."""

    def __init__(self) -> None:
        self._stopwatch: Stopwatch | None = None
        self._stage_has_passes = False
        self._arena = Arena()
        self._encoder: wgpu.GPUCommandEncoder | None = None
        self._computing: Pass | None = None
        self._submits = 0
        self._bind_groups: dict[tuple[object, ...], tuple[wgpu.GPUBindGroup, int]] = {}

    def time_with(self, stopwatch: Stopwatch) -> None:
        """Time the stages of the next submit."""
        self._stopwatch, self._stage_has_passes = stopwatch, False
        stopwatch.stages.clear()

    def end_stage(self, name: str) -> None:
        """Name the passes since the last stage, if there were any, for the stopwatch."""
        if self._stopwatch and self._stage_has_passes:
            self._stopwatch.stages.append(name)
            self._end_computing()
        self._stage_has_passes = False

    def put(self, array: NDArray[Any]) -> Span:
        """`array` as a uniform or read-only storage buffer, until the next submit."""
        return self._arena.put(array)

    def dispatch(self, kernel: Kernel, resources: Resources, threads: int) -> None:
        """Run at least `threads` threads; the kernel must ignore the surplus."""
        if self._computing is None:
            self._computing = Pass(self, self.encoder.begin_compute_pass(timestamp_writes=self._begin_pass()))
        self._computing.bind(compile_kernel(kernel), resources)
        self._computing.encoder.dispatch_workgroups(-(-threads // WORKGROUP_SIZE))

    @contextmanager
    def render_pass(self, colors: Sequence[Attachment], depth: Attachment | None = None) -> Iterator["Pass"]:
        encoder = self.encoder.begin_render_pass(
            color_attachments=[_color_attachment(color) for color in colors],
            depth_stencil_attachment=depth and _depth_attachment(depth),
            timestamp_writes=self._begin_pass(),
        )
        try:
            if depth and depth.scissor:
                encoder.set_scissor_rect(*depth.scissor)
            yield Pass(self, encoder)
        finally:
            encoder.end()

    def fill(
        self,
        pipeline: Pipeline,
        resources: Resources,
        colors: Sequence[Attachment],
        depth: Attachment | None = None,
        area: Area | None = None,
    ) -> None:
        """Shade every pixel, or those in `area`, with a shader built on gpu/screen.wgsl."""
        with self.render_pass(colors, depth) as drawing:
            if area:
                drawing.encoder.set_scissor_rect(*area)
            drawing.use(pipeline, resources).draw(3)

    def copy(self, source: Attachment, destination: Attachment, area: Area) -> None:
        source_at, destination_at = (
            {"texture": each.view.texture, "origin": (area.x, area.y, 0)} for each in (source, destination)
        )
        self.encoder.copy_texture_to_texture(source_at, destination_at, (area.width, area.height, 1))

    def wait_for(self, drawn: Attachment) -> None:
        """Hold later commands back until `drawn` is finished, by copying a pixel out of it."""
        pixel = {"buffer": create_buffer(16), "bytes_per_row": 256}
        self.encoder.copy_texture_to_buffer({"texture": drawn.view.texture}, pixel, (1, 1, 1))

    def clear(self, colors: Sequence[Attachment], depth: Attachment | None = None) -> None:
        """Carry out the clears that no drawing has."""
        with self.render_pass(colors, depth):
            pass

    @property
    def encoder(self) -> wgpu.GPUCommandEncoder:
        """For copies and clears between passes."""
        if self._encoder is None:
            self._encoder = device().create_command_encoder()
        self._end_computing()
        return self._encoder

    @allocating("what is being drawn")
    def submit(self, *, midway: bool = False) -> None:
        """midway: more of the same frame follows, so what was `put` stays valid."""
        self._arena.flush(keep=midway)
        if self._stopwatch and not midway:
            self._stopwatch.stop(self.encoder)
            self._stopwatch = None
        commands, self._encoder = self.encoder.finish(), None
        device().queue.submit([commands])
        self._submits += 1
        oldest = self._submits - BIND_GROUP_LIFETIME
        self._bind_groups = {key: entry for key, entry in self._bind_groups.items() if entry[1] >= oldest}

    def discard(self) -> None:
        """Forget whatever an interrupted caller recorded and never submitted."""
        self._encoder = self._computing = self._stopwatch = None
        self._arena.discard()

    def bind_group(self, group: GroupLayout, resources: Resources) -> wgpu.GPUBindGroup:
        bound = [resources[binding.name] for binding in group.bindings]
        key = (group, *bound)
        if entry := self._bind_groups.get(key):
            bind_group = entry[0]
        else:
            entries = [
                {"binding": binding.index, "resource": _binding_resource(resource)}
                for binding, resource in zip(group.bindings, bound, strict=True)
            ]
            bind_group = device().create_bind_group(layout=group.layout, entries=entries)
        self._bind_groups[key] = bind_group, self._submits
        return bind_group

    def _begin_pass(self) -> dict[str, Any] | None:
        """The timestamp that a new pass takes, if it is the first of its stage."""
        is_first, self._stage_has_passes = not self._stage_has_passes, True
        return self._stopwatch.timestamp_writes() if self._stopwatch and is_first else None

    def _end_computing(self) -> None:
        if self._computing is not None:
            self._computing.encoder.end()
            self._computing = None


class Pass:
    """An open pass, which sets only the state that changes."""

    def __init__(self, recorder: Recorder, encoder: Any) -> None:
        self.recorder = recorder
        self.encoder = encoder
        self._pipeline = None
        self._bind_groups: dict[int, wgpu.GPUBindGroup] = {}

    def use(self, pipeline: Pipeline, resources: Resources) -> wgpu.GPURenderPassEncoder:
        """Set up a draw, and return the encoder to issue it on."""
        self.bind(compile_pipeline(pipeline), resources)
        encoder: wgpu.GPURenderPassEncoder = self.encoder
        return encoder

    def bind(self, compiled: Compiled, resources: Resources) -> None:
        if compiled.pipeline is not self._pipeline:
            self._pipeline = compiled.pipeline
            self.encoder.set_pipeline(compiled.pipeline)
        for index, group in enumerate(compiled.groups):
            bind_group = self.recorder.bind_group(group, resources)
            if self._bind_groups.get(index) is not bind_group:
                self._bind_groups[index] = bind_group
                self.encoder.set_bind_group(index, bind_group)


def _binding_resource(resource: Resource) -> Any:
    if isinstance(resource, Span):
        return resource._asdict()
    return {"buffer": resource} if isinstance(resource, wgpu.GPUBuffer) else resource


def _color_attachment(attachment: Attachment) -> dict[str, Any]:
    clear, attachment.clear = attachment.clear, None
    return {
        "view": attachment.view,
        "load_op": "clear" if clear else "load",
        "clear_value": clear or (0, 0, 0, 0),
        "store_op": "store",
    }


def _depth_attachment(attachment: Attachment) -> dict[str, Any]:
    clear, attachment.clear = attachment.clear, None
    start = {"depth_load_op": "clear", "depth_clear_value": clear[0]} if clear else {"depth_load_op": "load"}
    return {"view": attachment.view, "depth_store_op": "store", **start}
