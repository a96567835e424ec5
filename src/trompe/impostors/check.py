"""Comparing an impostor with the mesh that it stands for."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, instance_of, one_of, whole_number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.impostors.baking.options import checked_compression
from trompe.impostors.checking.comparer import (
    Comparer,
    at_unbaked_moments,
    band_of,
    suns_for,
    unbaked_viewpoints,
)
from trompe.impostors.checking.metrics import Pair
from trompe.impostors.checking.report import Report
from trompe.impostors.clips import baked_bounds
from trompe.impostors.impostor import Impostor
from trompe.impostors.scatter import Scatter
from trompe.impostors.shipping.decoded import as_shipped
from trompe.models.levels.making import checked_levels
from trompe.models.model import Model
from trompe.render.quality import QUALITIES
from trompe.scene.lights import Sky, Sun

__all__ = ["Report", "check"]

DEFAULT_SIZES = (192, 96, 48)
DEFAULT_DIRECTIONS = 12
# Levels are compared from at most this many of them.
LEVEL_DIRECTIONS = 4
# Each clip is compared from at least this many.
CLIP_DIRECTIONS = 6
SIZE_LIMITS = (8, 1024)
MAX_DIRECTIONS = 360
# A report keeps its pictures, at 36 bytes a pixel.
MAX_PIXELS = 50_000_000
# How far the two boxes' corners may be apart, as a share of the diagonal. A simplified mesh is within it.
BOUNDS_TOLERANCE = 0.02


def check(
    impostor: Impostor,
    model: Model | Sequence[Model],
    *,
    sizes: ArrayLike = DEFAULT_SIZES,
    directions: int = DEFAULT_DIRECTIONS,
    quality: str = "high",
    compression: str | None = None,
    sun: Sun | None = None,
    sky: Sky | None = None,
    levels: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Draw both from directions that were not baked, the mesh at 4x4 samples a pixel or more, and compare.

    An animated impostor is compared at moments that were not baked either.

    model: the one that was baked, or a list of its own levels of detail, the finest first.
    sizes: the pictures' sides in pixels. A picture spans the diagonal of the box round the model.
    directions: how many, spread over the elevations that were baked. A ring is seen from near the horizon.
    quality: the renderer's quality for the impostor.
    compression: "bc7" or "astc", to measure the impostor as an export ships it.
    sun, sky: by default the views alternate between three suns. If lighting is baked in, give the same as to
        `bake`, since an impostor does not record it; the defaults are those of `bake`.
    levels: whether to compare the levels of detail too, which a Scatter draws for `near=model`.
    progress: called with the work done and the work in all.
    """
    instance_of("impostor", impostor, Impostor)
    near = model if isinstance(model, Model) else checked_levels("model", model)
    model = near if isinstance(near, Model) else near[0]
    count = whole_number("directions", directions, 1, MAX_DIRECTIONS)
    count = min(max(count, CLIP_DIRECTIONS * len(impostor.clips)), MAX_DIRECTIONS)
    sides, quality = _sizes(sizes, count), one_of("quality", quality, QUALITIES)
    suns = suns_for(impostor, None if sun is None else instance_of("sun", sun, Sun))
    sky = Sky() if sky is None else instance_of("sky", sky, Sky)
    _check_same_model(impostor, model)
    impostor = as_shipped(impostor, checked_compression(compression))

    comparer = Comparer(model, impostor.bounds, suns, sky, quality)
    viewpoints = unbaked_viewpoints(impostor.grid, count, band_of(impostor.grid))
    viewpoints = at_unbaked_moments(viewpoints, impostor.clips)
    pairs: dict[int, list[Pair]] = {size: [] for size in sides}
    for size in sides:
        for pair in comparer.pairs(impostor, viewpoints, size):
            pairs[size].append(pair)
            if progress:
                progress(sum(map(len, pairs.values())), count * len(sides))
    # A crowd's levels stand in its first pose.
    still = [each._replace(clip=next(iter(impostor.clips), None), progress=0.0) for each in viewpoints]
    some = still[:: -(-count // LEVEL_DIRECTIONS)]
    drawn = Scatter(impostor, near=near, levels=levels).drawn_levels()
    level_pairs = [(level, comparer.level_pairs(level.model, still, some, sides[0])) for level in drawn]
    return Report(
        impostor, quality, viewpoints, pairs, impostor.sources + model.sources, level_pairs, comparer
    )


def _sizes(sizes: ArrayLike, directions: int) -> list[int]:
    """Each once, the largest first."""
    sides = {whole_number("sizes", size, *SIZE_LIMITS) for size in finite_array("sizes", sizes).ravel()}
    if not sides:
        raise TrompeError("sizes must hold at least one size in pixels, as in (192, 48)")
    if (pixels := directions * sum(side * side for side in sides)) > MAX_PIXELS:
        raise TrompeError(
            f"these sizes and directions make {pixels:,} pixels, past the limit of {MAX_PIXELS:,}; "
            "check fewer at a time"
        )
    return sorted(sides, reverse=True)


def _check_same_model(impostor: Impostor, model: Model) -> None:
    if not model.triangle_count:
        raise TrompeError(f"{model.name}: the model has no triangles; give the one that was baked")
    bounds = baked_bounds(impostor.clips, model)
    diagonal = np.linalg.norm(impostor.bounds[1] - impostor.bounds[0])
    if np.abs(bounds - impostor.bounds).max() > BOUNDS_TOLERANCE * diagonal:
        raise TrompeError(
            f"{model.name}: this is not the model of the impostor {impostor.name!r}, as it is "
            f"{_describe(bounds)} and that was {_describe(impostor.bounds)}; "
            "give the same model, with the same up and scale as for the bake"
        )


def _describe(bounds: Floats) -> str:
    size = " x ".join(f"{side:.3g}" for side in bounds[1] - bounds[0])
    centre = ", ".join(f"{value:g}" for value in bounds.mean(axis=0).round(3) + 0)
    return f"{size} m about ({centre})"
