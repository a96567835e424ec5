"""The chunks in view, and their division into slices that are drawn from near to far.

What one slice covers is culled from the next. Each slice has the cheapest kind of card that its largest
instance allows. Chunks whose instances are only a few pixels across are drawn as splats instead.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Area, Bools, Floats, Ints
from trompe.geometry.transforms import project
from trompe.impostors.regions import CHUNK
from trompe.scene.view import View

# A kernel gives each chunk this many threads.
THREADS_PER_CHUNK = 8
# A view seen from off its own direction can show this much further out than the sphere round the model.
OVERHANG = 1.04
# The instances of one batch. Their cards take 40 MB, and splat.wgsl names them in 20 bits.
MAX_SLOTS = 1 << 19


@dataclass(frozen=True)
class ChunkList:
    """Chunks in view, by scatter and then by `Chunks.order`. The last axis of each array runs over them.

    scatters: an index into the painter's list. indices: an index within that scatter.
    centres, half_sizes: (3, n), relative to the camera.
    radii, counts: the largest instance's radius, and how many there are.
    bends: how many metres the wind may move any point of them.
    nearest, farthest: bounds on the view distance of their instances' centres.
    kept: how many of the slots to draw.
    seen: whether each is in view. Only with culling off are there any that are not.
    from_below: whether any of its instances may be seen from below its baked views.
    """

    scatters: Ints
    indices: Ints
    centres: Floats
    half_sizes: Floats
    radii: Floats
    bends: Floats
    counts: Ints
    nearest: Floats
    farthest: Floats
    kept: Ints
    seen: Bools
    from_below: Bools

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, which: Bools | Ints) -> "ChunkList":
        indices = np.flatnonzero(which) if which.dtype == bool else which
        if len(indices) == len(self):
            return self
        return ChunkList(*(getattr(self, field.name).take(indices, axis=-1) for field in fields(self)))

    @classmethod
    def joined(cls, parts: Collection["ChunkList"]) -> "ChunkList":
        if len(parts) == 1:
            return next(iter(parts))
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts], axis=-1) for f in fields(cls)))

    @cached_property
    def slots(self) -> int:
        return int(self.kept.sum())

    @cached_property
    def padded_half_sizes(self) -> Floats:
        """`half_sizes`, grown for wind, for cards that overhang, and for splats that stand for several."""
        return np.asarray(self.half_sizes + self.radii * (OVERHANG * CHUNK / self.kept - 1) + self.bends)

    def largest_sizes(self, view: View, start: float = 0) -> Floats:
        distances = np.maximum(self.nearest, max(start, 1e-9)) if view.perspective else 1
        return np.asarray(2 * view.focal_length * self.radii / distances)

    def batches(self, copies: int = 1) -> Iterator["ChunkList"]:
        """These, or if they are too many for one batch, parts of them from near to far.

        copies: how many times each slot may need room.
        """
        max_slots = max(MAX_SLOTS // copies, 2 * CHUNK)
        if self.slots <= max_slots:
            yield from [self] if len(self) else []
            return
        order = np.argsort(self.nearest, kind="stable")
        batch_of = np.cumsum(self.kept[order]) // (max_slots - CHUNK)
        for run in np.split(order, np.flatnonzero(np.diff(batch_of)) + 1):
            yield self[np.sort(run)]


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
        # The last cut moves too, or every smaller card would be drawn with the slower shader that blends.
        return self._replace(
            blend=blend, cuts=tuple(blend if cut == self.blend else cut for cut in self.cuts)
        )


THRESHOLDS = {
    "fast": Thresholds(cuts=(128, 56), blend=56, splat=16, splats_per_pixel=0.5),
    "high": Thresholds(cuts=(160, 48, 20), blend=20, splat=3.5, splats_per_pixel=3),
}
# A jump from view to view shows less in a figure that also jumps from pose to pose.
# And a figure is solid, so a splat of it has little dither.
CROWD_THRESHOLDS = THRESHOLDS | {"fast": THRESHOLDS["fast"]._replace(cuts=(128,), blend=128, splat=26)}
NO_SHORTCUTS = Thresholds(cuts=(256, 96, 16), blend=0, splat=0, splats_per_pixel=math.inf)


class Slice(NamedTuple):
    """The instances of `chunks` whose view distance is from `start` up to `end`."""

    chunks: ChunkList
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
        chunks, view = self.chunks, self.view
        radius = chunks.radii.max(where=chunks.seen, initial=0)
        nearest = max(chunks.nearest.min(where=chunks.seen, initial=view.far), view.near - radius)
        farthest = min(chunks.farthest.max(where=chunks.seen, initial=view.near), view.far + radius)
        return max(nearest, self.start), min(farthest, self.end)

    def area(self) -> Area:
        """The pixels that it may touch."""
        chunks = self.chunks
        return self.view.band_of(
            chunks.centres,
            chunks.padded_half_sizes,
            self.start - (OVERHANG * chunks.radii + chunks.bends).max(),
        )


def card_slices(chunks: ChunkList, view: View, thresholds: Thresholds, radius: float) -> Iterator[Slice]:
    """Slices end at the distances where an instance of `radius` has the sizes in `thresholds.cuts`."""
    size_at_one_metre = 2 * view.focal_length * radius
    cuts = [size_at_one_metre / size for size in thresholds.cuts] if view.perspective else []
    for start, end in pairwise([-math.inf, *cuts, math.inf]):
        within = chunks[(chunks.farthest >= start) & (chunks.nearest < end)]
        largest = within.largest_sizes(view, start).max(where=within.seen, initial=0)
        blend_size = thresholds.blend if largest > thresholds.blend * 1.001 else math.inf
        for batch in within[~within.from_below].batches():
            yield Slice(batch, view, start, end, blend_size)
        # These need a slower shader, and a second view however small they are.
        for batch in within[within.from_below].batches():
            yield Slice(batch, view, start, end, thresholds.blend)


def thinned(splats: ChunkList, view: View, thresholds: Thresholds) -> ChunkList:
    """`splats`, with each chunk keeping only about as many instances as its pixels can show."""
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
