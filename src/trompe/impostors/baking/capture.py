"""Rendering a model from every view of a grid, into atlases.

Each view is drawn at several samples a texel, with the surface of each sample kept unlit. A second pass
averages the samples into the view's cell, counting only those that the model covers. Small views cost
less than their passes do, so a *strip* of them, side by side as in the atlas, shares both passes.

Glass is blended, far to near. Leaves with blended edges are dithered, which looks the same in half the time.
"""

from collections.abc import Iterator

import numpy as np

from trompe.geometry.arrays import Area, Bytes, Floats
from trompe.gpu.buffers import upload_buffer
from trompe.gpu.device import allocating, wait_until_idle
from trompe.gpu.pipelines import DEPTH_FORMAT, Blend, Output, Pipeline
from trompe.gpu.recorder import Attachment, Pass, Recorder, Resource, Resources
from trompe.gpu.records import Record
from trompe.gpu.shaders import flags_of
from trompe.gpu.textures import read_texture
from trompe.impostors.baking.framing import Hull
from trompe.impostors.baking.options import Progress
from trompe.impostors.baking.plan import BakeInput, BakePlan
from trompe.impostors.clips import baked_poses
from trompe.impostors.impostor import MAP_FORMATS
from trompe.models.material import Material
from trompe.models.model import Model
from trompe.render.meshes.gpu_model import GpuMesh, on_gpu
from trompe.render.meshes.pipelines import bind_mesh, placements, use_mesh
from trompe.render.shading.records import light_record, view_record
from trompe.render.shadows import ShadowMaps
from trompe.render.targets import attachment
from trompe.scene.view import View

FIXED_OUTPUTS = ("albedo", "normal", "material")
VIEWS_PER_SUBMIT = 8
# The most samples across a strip of several views.
MAX_STRIP_WIDTH = 1024
SHADOW_MAP_SIDE = 2048
# Drawing near to far saves shading, but takes up to 26 copies of the indices. Past this, vertices cost more.
MAX_SORTED_TRIANGLES = 1 << 18
# A blended texture counts as a cut-out, not as glass, if this share of it is fully transparent.
CUT_OUT_SHARE = 0.1

CAPTURE = Record("Capture", corner="vec2u", samples_a_side="u32", emission_scale="f32")


@allocating("the bake")
def render_views(
    source: BakeInput, plan: BakePlan, hull: Hull, frames: Floats, progress: Progress | None
) -> dict[str, Bytes]:
    """The atlases, as (h, w, 4) with straight alpha. frames: (poses, views, 2, 3), from `hull.centre`."""
    maps = source.maps(plan.grid)
    # WebGPU promises only four such outputs. Emission and transmission share the last, so both take two runs.
    shared = [name for name in maps if name not in FIXED_OUTPUTS]
    # Outputs have fixed locations, so a map that is not needed is left out only from the end.
    fixed = FIXED_OUTPUTS[: sum(name in maps for name in FIXED_OUTPUTS)]
    runs: list[tuple[str, ...]] = [(*FIXED_OUTPUTS, name) for name in shared] or [fixed]
    atlases: dict[str, Bytes] = {}
    count = plan.cells.count
    for index, drawn in enumerate(runs):
        targets = {name: attachment(plan.cells.atlas_size, MAP_FORMATS[name]).cleared() for name in drawn}
        for pose, model in enumerate(baked_poses(plan.clips, source.model)):
            first_cell = pose * len(plan.grid)
            for done in _draw_views(source, plan, model, hull, frames[pose], first_cell, targets):
                if progress:
                    progress(index * count + first_cell + done, len(runs) * count)
        atlases |= {name: read_texture(targets[name].view.texture).copy() for name in drawn if name in maps}
    return atlases


def _draw_views(
    source: BakeInput,
    plan: BakePlan,
    pose: Model,
    hull: Hull,
    frames: Floats,
    first_cell: int,
    atlases: dict[str, Attachment],
) -> Iterator[int]:
    """Of one pose. Yields how many views are done."""
    recorder, model, cells = Recorder(), on_gpu(source.model), plan.cells
    # Poses share the model's textures.
    meshes = model.meshes if pose is source.model else [model.upload_mesh(mesh) for mesh in pose.meshes]
    drawn, emission_scale = list(atlases), source.emission_scale
    size = cells.size[0] * plan.samples_a_side, cells.size[1] * plan.samples_a_side
    glass = [mesh for mesh in meshes if _is_glass(mesh.mesh.material)]
    # Normals that are blended must be weighted first, and 8 bits are too few for that.
    formats = {**MAP_FORMATS, "normal": "rgba16float"} if glass else MAP_FORMATS
    longest = min(max(MAX_STRIP_WIDTH // size[0], 1), cells.columns, VIEWS_PER_SUBMIT)
    samples = {name: attachment((longest * size[0], size[1]), formats[name]) for name in drawn}
    depth = attachment((longest * size[0], size[1]), DEPTH_FORMAT)
    outputs = tuple(Output(MAP_FORMATS[name]) for name in drawn)
    flags = flags_of(WEIGHTED_NORMALS=bool(glass), **{f"WITH_{name.upper()}": True for name in drawn})
    average = Pipeline("impostors/baking/average.wgsl", outputs, flags)
    scene_flags, scene_resources = _place_and_light(recorder, source, meshes, hull)

    def pipeline(mesh: GpuMesh, *, clear: bool) -> Pipeline:
        blends: dict[str, Blend] = {
            name: "over" if name in ("albedo", "transmission") else "over_rgb" for name in drawn
        }
        return Pipeline(
            "impostors/baking/capture.wgsl",
            tuple(Output(formats[name], blends[name] if clear else "replace") for name in drawn),
            mesh.flags | flags | scene_flags | flags_of(GLASS=mesh in glass, CLEAR_PART=clear),
            depth="test" if clear else "write",
            cull_back=not mesh.mesh.material.double_sided,
            vertices=mesh.layout,
        )

    solid_parts = {mesh: pipeline(mesh, clear=False) for mesh in meshes}
    clear_parts = {mesh: pipeline(mesh, clear=True) for mesh in glass}

    done = submitted = 0
    while done < len(frames):
        count = min(longest, len(frames) - done, cells.columns - (first_cell + done) % cells.columns)
        x, y = cells.corners(first_cell + done)
        capture = CAPTURE.pack(
            corner=(x, y), samples_a_side=plan.samples_a_side, emission_scale=emission_scale
        )
        resources: dict[str, Resource] = {
            **scene_resources,
            **{f"{name}_samples": target.view for name, target in samples.items()},
            "capture": recorder.put(capture),
        }
        with recorder.render_pass(
            [target.cleared() for target in samples.values()], depth.cleared()
        ) as drawing:
            for place in range(count):
                axes, frame = plan.grid.axes[done + place], frames[done + place]
                resources["view"] = recorder.put(view_record(_view_of(axes, frame, size)))
                drawing.encoder.set_viewport(place * size[0], 0, *size, 0, 1)
                for mesh, solid in solid_parts.items():
                    _draw(drawing, mesh, solid, resources, first_toward=axes[2])
                for mesh in sorted(glass, key=lambda mesh: mesh.bounds.sum(axis=0) @ axes[2]):
                    _draw(drawing, mesh, clear_parts[mesh], resources, first_toward=-axes[2])
        area = Area(int(x), int(y), count * cells.size[0], cells.size[1])
        recorder.fill(average, resources, list(atlases.values()), area=area)
        done += count
        if done >= min(submitted + VIEWS_PER_SUBMIT, len(frames)):
            # The GPU has had the last batch to work on while this one was recorded.
            wait_until_idle()
            recorder.submit()
            yield (submitted := done)


def _is_glass(material: Material) -> bool:
    if material.alpha_mode != "blend":
        return False
    texture = material.base_color_texture
    return texture is None or bool((texture.pixels[::5, ::5, 3] < 8).mean() < CUT_OUT_SHARE)


def _draw(
    drawing: Pass, mesh: GpuMesh, pipeline: Pipeline, resources: Resources, first_toward: Floats
) -> None:
    order = first_toward if mesh.index_count <= 3 * MAX_SORTED_TRIANGLES else None
    bind_mesh(drawing, mesh, pipeline, resources, order).draw_indexed(mesh.index_count)


def _place_and_light(
    recorder: Recorder, source: BakeInput, meshes: list[GpuMesh], hull: Hull
) -> tuple[frozenset[str], Resources]:
    """Place the model about the origin, and light it if need be."""
    model = on_gpu(source.model)
    placement = placements(np.column_stack([np.eye(3), model.centre - hull.centre])[None])
    resources: dict[str, Resource] = {"placements": upload_buffer(placement)}
    if source.lighting is None:
        return frozenset(), resources
    sun, sky = source.lighting
    resources["light"] = upload_buffer(light_record(sun, sky), "UNIFORM")
    if not sun.shadows:
        return flags_of(LIGHTING=True), resources

    shadow_maps = ShadowMaps(SHADOW_MAP_SIDE)
    view, shadows = shadow_maps.aim_at_sphere(hull.radius, sun)
    casting = {**resources, "view": recorder.put(view_record(view))}
    with recorder.render_pass([], shadow_maps.layers[0].cleared()) as drawing:
        for mesh in meshes:
            use_mesh(drawing, mesh, flags_of(CASTER=True), casting).draw_indexed(mesh.index_count)
    return flags_of(LIGHTING=True, SHADOWS=True), {**resources, **shadows}


def _view_of(axes: Floats, frame: Floats, size: tuple[int, int]) -> View:
    low, high = frame.astype(np.float64)
    (x, y, _), (half_width, half_height, half_depth) = (low + high) / 2, (high - low) / 2
    return View(
        origin=np.zeros(3),
        position=np.array([x, y, high[2]]) @ axes,
        axes=axes,
        perspective=False,
        half_extent=(half_width, half_height),
        near=0.0,
        far=2 * half_depth,
        size=size,
    )
