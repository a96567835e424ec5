"""Cutting the chunks in view into slices that are drawn near to far.

What one slice covers is culled from the next. Each slice has the cheapest kind of card that its largest
instance allows, and chunks whose instances are only a few pixels across are set aside as splats.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Area
from trompe.geometry.transforms import project
from trompe.impostors.drawing.chunk_lists import OVERHANG, THREADS_PER_CHUNK, Candidates
from trompe.impostors.instances import CHUNK
from trompe.scene.view import View

# The thresholds hold while neighbouring views are within this many degrees, as a default bake's are.
USUAL_SPACING = 13.5


class Thresholds(NamedTuple):
    """Sizes on screen, as the diameter in pixels of the sphere round an instance.

    cuts: where one slice ends and the next begins.
    blend: above this, three views are blended on an octagon; below, one is shown on a rectangle.
    splat: below this, there is no card at all.
    splats_per_pixel: where a chunk crowds more than this into a pixel, fewer and wider ones stand for them.
    """

    cuts: tuple[float, ...]
    blend: float
    splat: float
    splats_per_pixel: float

    def for_spacing(self, degrees: float) -> "Thresholds":
        """Views that are further apart than usual would jump visibly at a smaller size."""
        blend = self.blend * min(USUAL_SPACING / degrees, 1)
        # The last cut moves too, or every smaller card would pay for the shader that blends.
        return self._replace(
            blend=blend, cuts=tuple(blend if cut == self.blend else cut for cut in self.cuts)
        )


THRESHOLDS = {
    "fast": Thresholds(cuts=(128, 56), blend=56, splat=16, splats_per_pixel=0.5),
    "high": Thresholds(cuts=(160, 48, 20), blend=20, splat=3.5, splats_per_pixel=3),
}
NO_SHORTCUTS = Thresholds(cuts=(256, 96, 16), blend=0, splat=0, splats_per_pixel=math.inf)


class Slice(NamedTuple):
    """The instances of `candidates` whose view distance is from `start` up to `end`."""

    candidates: Candidates
    view: View
    start: float = -math.inf
    end: float = math.inf
    # Views are blended in instances larger than this; infinite if none is.
    blend_size: float = math.inf

    @property
    def is_blended(self) -> bool:
        return self.blend_size < math.inf

    def span(self) -> tuple[float, float]:
        """The distances to sort between. They go by what is in view, so culling cannot change the order."""
        chunks, view = self.candidates, self.view
        radius = chunks.radii.max(where=chunks.seen, initial=0)
        nearest = max(chunks.nearest.min(where=chunks.seen, initial=view.far), view.near - radius)
        farthest = min(chunks.farthest.max(where=chunks.seen, initial=view.near), view.far + radius)
        return max(nearest, self.start), min(farthest, self.end)

    def area(self) -> Area:
        """The pixels that it may touch."""
        chunks = self.candidates
        return self.view.band_of(chunks.centres, chunks.reaches, self.start - OVERHANG * chunks.radii.max())


def card_slices(candidates: Candidates, view: View, thresholds: Thresholds, radius: float) -> Iterator[Slice]:
    """Cut where an instance of `radius` has the thresholds' sizes."""
    reach = 2 * view.focal_length * radius
    cuts = [reach / size for size in thresholds.cuts] if view.perspective else []
    for start, end in pairwise([-math.inf, *cuts, math.inf]):
        within = candidates[(candidates.farthest >= start) & (candidates.nearest < end)]
        largest = within.largest_sizes(view, start).max(where=within.seen, initial=0)
        blend_size = thresholds.blend if largest > thresholds.blend * 1.001 else math.inf
        for batch in within[~within.from_below].batches():
            yield Slice(batch, view, start, end, blend_size)
        # These need a slower shader, and a second view however small they are.
        for batch in within[within.from_below].batches():
            yield Slice(batch, view, start, end, thresholds.blend)


def thinned(splats: Candidates, view: View, thresholds: Thresholds) -> Candidates:
    """`splats`, keeping of each chunk only about as many as it has pixels to show them in."""
    x, y, z = splats.half_sizes
    faces = 4 * view.focal_length**2 * np.array([y * z, x * z, x * y])
    if view.perspective:
        distances = np.maximum(splats.nearest, 1e-9)
        pixels = np.einsum("kn,kn->n", faces, np.abs(splats.centres)) / (distances * distances * distances)
    else:
        pixels = project(np.abs(view.axes[2]), faces)
    share = pixels * thresholds.splats_per_pixel / splats.counts
    rounds = np.clip(np.ceil(share * CHUNK / THREADS_PER_CHUNK), 1, CHUNK // THREADS_PER_CHUNK)
    # The first slots of a chunk that is far from full are no fair sample of it.
    kept = np.where(splats.counts >= 0.75 * CHUNK, rounds * THREADS_PER_CHUNK, CHUNK)
    return replace(splats, kept=kept.astype(np.int64))
