"""Drawing meshes: the pipeline for each purpose, and the record that places a copy."""

from functools import cache

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats
from trompe.gpu.pipelines import Output, Pipeline, VertexLayout
from trompe.gpu.recorder import Pass, Resources
from trompe.gpu.records import Record
from trompe.render.blending import BLENDED_OUTPUTS, HIT_OUTPUTS
from trompe.render.meshes.gpu_model import GpuMesh
from trompe.render.targets import HIT_FORMAT, OPAQUE_OUTPUTS

PLACEMENT = Record(
    "Placement",
    world_from_model="mat3x4f",  # its rows
    tint="u32",
    hit_id="u32",
    seed="u32",
    presence="f32",  # below 1 in a cross-fade
    object_id="u32",
    pose="f32",  # see poses.wgsl
    bend="vec2f",  # how far the wind has moved its top along X and Z
)
WHITE = 0xFFFFFFFF

# See g_buffer.wgsl.
SURFACE_FORMAT, EXTRAS_FORMAT = "rgba32uint", "rg32uint"


def placements(world_from_model: Floats, **fields: object) -> NDArray[np.void]:
    """Records for (n, 3, 4) transforms, untinted and wholly present."""
    return PLACEMENT.pack(
        len(world_from_model), world_from_model=world_from_model, tint=WHITE, presence=1, **fields
    )


def use_mesh(
    drawing: Pass,
    mesh: GpuMesh,
    flags: frozenset[str],
    resources: Resources,
    *,
    mirrored: bool = False,
    first_toward: Floats | None = None,
) -> wgpu.GPURenderPassEncoder:
    """Set up an indexed draw of `mesh` for the part of mesh.wgsl that `flags` select."""
    if "TRIMMED" in flags and mesh.coarsest_level is not None:
        resources = {**resources, "coarsest_level": mesh.coarsest_level}
    else:
        flags -= {"TRIMMED"}
    pipeline = _pipeline(mesh.flags | flags, mesh.layout, mesh.mesh.material.double_sided, mirrored)
    return bind_mesh(drawing, mesh, pipeline, resources, first_toward)


def bind_mesh(
    drawing: Pass, mesh: GpuMesh, pipeline: Pipeline, resources: Resources, first_toward: Floats | None
) -> wgpu.GPURenderPassEncoder:
    encoder = drawing.use(pipeline, {**resources, **mesh.resources})
    encoder.set_vertex_buffer(0, mesh.vertices)
    encoder.set_index_buffer(mesh.indices(first_toward), "uint32")
    return encoder


@cache
def _pipeline(flags: frozenset[str], layout: VertexLayout, double_sided: bool, mirrored: bool) -> Pipeline:
    casting, clear = "CASTER" in flags, "CLEAR_PART" in flags
    blending = clear and not flags & {"GLASS_HITS", "HITS"}
    opaque: tuple[Output, ...] = OPAQUE_OUTPUTS
    if "G_BUFFER" in flags:
        extras = [Output(EXTRAS_FORMAT)] if "G_BUFFER_EXTRAS" in flags else []
        opaque = (Output(SURFACE_FORMAT), Output(HIT_FORMAT), *extras)
    return Pipeline(
        "render/meshes/mesh.wgsl",
        () if casting else BLENDED_OUTPUTS if blending else HIT_OUTPUTS if clear else opaque,
        flags,
        depth="test" if blending else "write",
        # A wall or a leaf casts a shadow whichever side the sun is on.
        cull_back=not double_sided and not casting,
        clockwise=mirrored,
        vertices=layout,
    )
