"""Descriptions of pipelines. They are plain values; equal ones are compiled once."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, NamedTuple

import wgpu

from trompe.gpu.device import device
from trompe.gpu.shaders import Binding, assemble, find_bindings

# Depth runs from 1 at the near plane to 0 at the far one, where floats are densest.
DEPTH_FORMAT = "depth32float"

# Colours are premultiplied. "over_rgb" leaves the target's alpha as it is.
Blend = Literal["replace", "over", "over_rgb", "under"]
_BLEND_FACTORS = {
    "over": ("one", "one-minus-src-alpha"),
    "over_rgb": ("one", "one-minus-src-alpha"),
    "under": ("one-minus-dst-alpha", "one"),
}


class Output(NamedTuple):
    format: str
    blend: Blend = "replace"


class VertexLayout(NamedTuple):
    """attributes: (location, format, offset) of each, in one interleaved buffer."""

    stride: int
    attributes: tuple[tuple[int, str, int], ...]


@dataclass(frozen=True)
class Kernel:
    """A compute shader's entry point. Every kernel has workgroups of `WORKGROUP_SIZE`."""

    shader: str
    entry_point: str = "main"
    flags: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Pipeline:
    """A shader with entry points `vertex` and `fragment`, and the state that it is drawn with."""

    shader: str
    outputs: tuple[Output, ...]
    flags: frozenset[str] = frozenset()
    depth: Literal["none", "test", "write", "equal", "replace"] = "none"
    cull_back: bool = False
    clockwise: bool = False
    lines: bool = False
    vertices: VertexLayout | None = None


@dataclass(frozen=True, eq=False)
class GroupLayout:
    bindings: tuple[Binding, ...]
    layout: wgpu.GPUBindGroupLayout


class Compiled(NamedTuple):
    pipeline: Any
    groups: tuple[GroupLayout, ...]


WORKGROUP_SIZE = 64


@cache
def compile_kernel(kernel: Kernel) -> Compiled:
    return _compute_pipeline(assemble(kernel.shader, kernel.flags), replace(kernel, flags=frozenset()))


@cache
def compile_pipeline(pipeline: Pipeline) -> Compiled:
    return _render_pipeline(assemble(pipeline.shader, pipeline.flags), replace(pipeline, flags=frozenset()))


# Many sets of flags give the same code, so what follows is kept by the code.
@cache
def _compute_pipeline(code: str, kernel: Kernel) -> Compiled:
    module, groups, layout = _module(kernel.shader, code, wgpu.ShaderStage.COMPUTE)
    stage = {"module": module, "entry_point": kernel.entry_point}
    return Compiled(device().create_compute_pipeline(layout=layout, compute=stage), groups)


@cache
def _render_pipeline(code: str, pipeline: Pipeline) -> Compiled:
    stages = wgpu.ShaderStage.VERTEX | wgpu.ShaderStage.FRAGMENT
    module, groups, layout = _module(pipeline.shader, code, stages)
    depth = {
        "format": DEPTH_FORMAT,
        "depth_compare": {"equal": "equal", "replace": "always"}.get(pipeline.depth, "greater-equal"),
        "depth_write_enabled": pipeline.depth in ("write", "replace"),
    }
    compiled = device().create_render_pipeline(
        label=pipeline.shader,
        layout=layout,
        vertex={"module": module, "entry_point": "vertex", "buffers": _vertex_buffers(pipeline.vertices)},
        fragment={"module": module, "entry_point": "fragment", "targets": [*map(_target, pipeline.outputs)]},
        primitive={
            "topology": "line-list" if pipeline.lines else "triangle-list",
            "cull_mode": "back" if pipeline.cull_back else "none",
            "front_face": "cw" if pipeline.clockwise else "ccw",
        },
        depth_stencil=None if pipeline.depth == "none" else depth,
    )
    return Compiled(compiled, groups)


@cache
def _module(
    shader: str, code: str, stages: int
) -> tuple[wgpu.GPUShaderModule, tuple[GroupLayout, ...], wgpu.GPUPipelineLayout]:
    bindings = find_bindings(code)
    groups = tuple(
        _group_layout(tuple(binding for binding in bindings if binding.group == group), stages)
        for group in range(max((binding.group + 1 for binding in bindings), default=0))
    )
    layout = device().create_pipeline_layout(bind_group_layouts=[group.layout for group in groups])
    return device().create_shader_module(label=shader, code=code), groups, layout


@cache
def _group_layout(bindings: tuple[Binding, ...], stages: int) -> GroupLayout:
    entries = [binding.layout_entry(stages) for binding in bindings]
    return GroupLayout(bindings, device().create_bind_group_layout(entries=entries))


def _target(output: Output) -> dict[str, Any]:
    if output.blend == "replace":
        return {"format": output.format}
    source, destination = _BLEND_FACTORS[output.blend]
    equation = {"src_factor": source, "dst_factor": destination}
    alpha = {"src_factor": "zero", "dst_factor": "one"} if output.blend == "over_rgb" else equation
    return {"format": output.format, "blend": {"color": equation, "alpha": alpha}}


def _vertex_buffers(layout: VertexLayout | None) -> list[dict[str, Any]]:
    if layout is None:
        return []
    attributes = [
        {"shader_location": location, "format": format, "offset": offset}
        for location, format, offset in layout.attributes
    ]
    return [{"array_stride": layout.stride, "step_mode": "vertex", "attributes": attributes}]
