"""From a recipe to a finished impostor: photographing it, then checking and tidying the atlases."""

from dataclasses import replace

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes
from trompe.impostors.baking.framing import fit_frames, fit_outlines
from trompe.impostors.baking.photograph import Progress, Shoot, photograph
from trompe.impostors.baking.recipe import Recipe, Subject
from trompe.impostors.baking.rounding import round_busy_texels
from trompe.impostors.impostor import Impostor
from trompe.impostors.switch_size import estimate_switch_size

# A model whose best view covers less of its frame than this has left next to nothing to draw.
LEAST_COVERAGE = 2e-4


def develop(subject: Subject, recipe: Recipe, progress: Progress | None = None) -> Impostor:
    model, hull, grid, cells = subject.model, subject.hull, recipe.grid, recipe.cells
    frames = fit_frames(hull, grid.axes, cells.size)
    shoot = Shoot(
        model=model,
        hull=hull,
        axes=grid.axes,
        frames=frames,
        cells=cells,
        maps=subject.maps(grid),
        samples_a_side=recipe.samples_a_side,
        emission_scale=subject.emission_scale,
        lighting=subject.lighting,
    )
    maps = photograph(shoot, progress)
    coverage = cells.split(maps["albedo"][..., 3])
    _check_coverage(model.name, coverage)
    round_busy_texels(maps)
    _spread_colors(maps["albedo"])
    for atlas in maps.values():
        atlas.flags.writeable = False
    impostor = Impostor(
        name=model.name,
        grid=grid,
        cells=cells,
        maps=maps,
        bounds=hull.bounds,
        radius=hull.radius,
        frames=frames,
        outlines=fit_outlines(hull, grid.axes, frames, coverage > 0),
        material=subject.material,
        emission_scale=subject.emission_scale,
        switch_size=0,
        source_triangles=model.triangle_count,
        cut_out_share=subject.cut_out_share,
        sources=model.sources,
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


def _spread_colors(albedo: Bytes) -> None:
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
