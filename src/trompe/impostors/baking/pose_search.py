"""Sharing an animated impostor's budget among views, texels and poses."""

from trompe.impostors.baking.build import build_impostor
from trompe.impostors.baking.motion import measure_motions, share_poses
from trompe.impostors.baking.options import BakeOptions, Progress
from trompe.impostors.baking.plan import DEFAULT_BUDGET, BakeInput, BakePlan, cell_for, largest_cell
from trompe.impostors.grid import ViewGrid
from trompe.impostors.impostor import Impostor


def bake_clips(source: BakeInput, options: BakeOptions, progress: Progress | None) -> Impostor:
    motions = measure_motions(source.model, options)
    clips = share_poses(motions, 20 * len(motions) ** 0.5)
    grid = ViewGrid.densest(options.layout or "hemisphere", options.views or 41, options.elevation)
    each = (options.budget or DEFAULT_BUDGET) / sum(clip.count for clip in clips)
    cell = (
        cell_for(options.resolution, source, grid) if options.resolution else largest_cell(each, source, grid)
    )
    return build_impostor(source, BakePlan.checked(grid, cell or (8, 8), options.samples, clips), progress)
