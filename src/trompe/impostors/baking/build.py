"""From a plan to a finished impostor: render the views, then check and clean up the atlases."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Bytes
from trompe.impostors.baking.capture import render_views
from trompe.impostors.baking.framing import Hull, fit_frames, fit_outlines
from trompe.impostors.baking.options import Progress
from trompe.impostors.baking.plan import BakeInput, BakePlan
from trompe.impostors.clips import baked_poses
from trompe.impostors.impostor import Impostor
from trompe.impostors.statistics import measure_statistics
from trompe.impostors.switch_size import estimate_switch_size

# A model whose best view covers less of its frame than this is as good as invisible.
LEAST_COVERAGE = 2e-4
# For each channel of a map: the step that it is rounded to, and the jump from a neighbour that hides that.
STEPS = {
    "albedo": (5, 5, 5, 1),
    "normal": (15, 15, 15, 3),
    "material": (15, 5, 15, 5),
    "emission": (4, 4, 4, 1),
    "transmission": (5, 5, 5, 5),
}
JUMPS = {"albedo": 4, "normal": 20, "material": 8, "emission": 3, "transmission": 4}


def build_impostor(source: BakeInput, plan: BakePlan, progress: Progress | None = None) -> Impostor:
    model, grid, cells = source.model, plan.grid, plan.cells
    hulls = Hull.of_each(baked_poses(plan.clips, model)) if plan.clips else [source.hull]
    frames = np.array([fit_frames(hull, grid.axes, cells.size) for hull in hulls])
    maps = render_views(source, plan, hulls[0], frames, progress)
    coverage = cells.split(maps["albedo"][..., 3])
    by_pose = zip(hulls, frames, np.split(coverage > 0, len(hulls)), strict=True)
    outlines = [fit_outlines(hull, grid.axes, own, covered) for hull, own, covered in by_pose]
    _check_coverage(model.name, coverage)
    round_busy_texels(maps)
    _dilate_colors(maps["albedo"])
    for atlas in maps.values():
        atlas.flags.writeable = False
    impostor = Impostor(
        name=model.name,
        grid=grid,
        cells=cells,
        maps=maps,
        bounds=hulls[0].bounds,
        radius=hulls[0].radius,
        frames=np.concatenate(frames),
        outlines=np.concatenate(outlines),
        material=source.material,
        emission_scale=source.emission_scale,
        switch_size=0,
        source_triangles=model.triangle_count,
        statistics=measure_statistics(maps, cells, grid),
        cut_out_share=source.cut_out_share,
        sources=model.sources,
        clips=plan.clips,
    )
    return replace(impostor, switch_size=estimate_switch_size(impostor))


def _check_coverage(name: str, views: Bytes) -> None:
    best = views.sum(axis=(1, 2), dtype=np.uint64).max() / (255 * views[0].size)
    if best < LEAST_COVERAGE:
        raise TrompeError(
            f"{name}: the bake is empty, as the model covers {best:.3%} of its own box; check for "
            "transparent materials, triangles that have no area or face away, and strays far from the rest"
        )
    if views[:, [0, -1]].any() or views[..., [0, -1]].any():
        raise TrompeError(
            f"{name}: the bake is clipped, as the model touches the edge of a view; "
            "its coordinates are too large or too small to frame, so scale it nearer to a metre"
        )


def _dilate_colors(albedo: Bytes) -> None:
    """Colour empty texels like their neighbours, so that filtering straight alpha shows no halo."""
    texels = albedo.view("<u4")[..., 0]
    covered = albedo[..., 3] > 0
    mean = albedo[::3, ::3][covered[::3, ::3]] if covered[::3, ::3].any() else albedo[covered]
    unfilled = ~covered
    for axis in (0, 1):
        colors, sources = texels & 0xFFFFFF, ~unfilled
        for shift in (1, -1):
            taking = np.roll(sources, shift, axis) & unfilled
            np.copyto(texels, np.roll(colors, shift, axis), where=taking)
            unfilled &= ~taking
    np.copyto(texels, np.uint32(mean[:, :3].mean(axis=0).astype(int) @ (1, 1 << 8, 1 << 16)), where=unfilled)


def round_busy_texels(maps: Mapping[str, Bytes], steps: Mapping[str, tuple[int, ...]] = STEPS) -> None:
    """Round away, in place, low bits that cannot be seen. A tree's file shrinks by a third.

    Where a map jumps from texel to texel, as on foliage, rounding errors are far smaller than the jumps, and
    they cancel in the mips. Smooth parts would show them as bands or a colour cast, so those stay exact.
    """
    for name, atlas in maps.items():
        _round(atlas, steps[name], JUMPS[name])


def _round(atlas: Bytes, steps: tuple[int, ...], jump: int) -> None:
    busy = np.zeros(atlas.shape[:2], bool)
    busy[:, 1:] = _differ(atlas[:, 1:], atlas[:, :-1], jump)
    busy[1:] |= _differ(atlas[1:], atlas[:-1], jump)
    texels, indices = atlas.view(np.uint32).reshape(-1), np.flatnonzero(busy)
    chosen = texels[indices].view(np.uint8).reshape(-1, 4)
    for channel, step in enumerate(steps):
        # Ties go to even multiples, so that nothing drifts up.
        table = np.minimum(np.rint(np.arange(256) / step) * step, 255).astype(np.uint8)
        chosen[:, channel] = table.take(chosen[:, channel])
    texels[indices] = chosen.view(np.uint32)[:, 0]


def _differ(first: Bytes, second: Bytes, jump: int) -> Bools:
    """(h, w): whether any channel differs by `jump` or more."""
    gaps = np.maximum(first, second) - np.minimum(first, second)
    return (gaps >= jump).view(np.uint32)[..., 0].astype(bool)
