"""Choosing the chunks that a view needs, and cutting them into slices that are drawn near to far.

What one slice covers is culled from the next. Each slice has the cheapest kind of card that its largest
instance allows, and chunks whose instances are only a few pixels across are set aside as splats.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.gpu.recorder import Area
from trompe.impostors.instances import CHUNK
from trompe.render.view import View

# A kernel gives each chunk this many threads.
THREADS_PER_CHUNK = 8
# A view seen from off its own direction can show this much further out than the sphere round the model.
OVERHANG = 1.04
# Cards and splats are named by 20 bits. The buffer for that many is the 64 MB that a renderer may take.
MAX_SLOTS = 1 << 20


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


THRESHOLDS = {
    "fast": Thresholds(cuts=(128, 56), blend=56, splat=16, splats_per_pixel=0.5),
    "high": Thresholds(cuts=(200, 64, 20), blend=20, splat=3.5, splats_per_pixel=3),
}
NO_SHORTCUTS = Thresholds(cuts=(256, 96, 16), blend=0, splat=0, splats_per_pixel=math.inf)


@dataclass(frozen=True)
class Candidates:
    """Chunks in view, in order of scatter and then of chunk. The last axis of each array runs over them.

    scatters: an index into the painter's list. chunks: an index within that scatter.
    centres, half_sizes: (3, n), relative to the camera.
    radii, counts: the largest instance's radius, and how many there are.
    nearest, farthest: bounds on the view distance of their instances' centres.
    kept: how many of the slots to draw.
    """

    scatters: Ints
    chunks: Ints
    centres: Floats
    half_sizes: Floats
    radii: Floats
    counts: Ints
    nearest: Floats
    farthest: Floats
    kept: Ints

    def __len__(self) -> int:
        return len(self.chunks)

    def __getitem__(self, which: Bools | Ints) -> "Candidates":
        indices = np.flatnonzero(which) if which.dtype == bool else which
        return Candidates(*(getattr(self, field.name).take(indices, axis=-1) for field in fields(self)))

    @classmethod
    def joined(cls, parts: Collection["Candidates"]) -> "Candidates":
        if len(parts) == 1:
            return next(iter(parts))
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts], axis=-1) for f in fields(cls)))

    @property
    def slots(self) -> int:
        return int(self.kept.sum())

    @property
    def reaches(self) -> Floats:
        """`half_sizes`, grown for cards that overhang their spheres and for splats that stand for several."""
        return np.asarray(self.half_sizes + self.radii * (OVERHANG * CHUNK / self.kept - 1))

    def largest_sizes(self, view: View) -> Floats:
        distances = np.maximum(self.nearest, 1e-9) if view.perspective else 1
        return np.asarray(2 * view.focal_length * self.radii / distances)

    def batches(self) -> Iterator["Candidates"]:
        """These, or if they are too many for one go, runs of them from near to far."""
        if self.slots <= MAX_SLOTS:
            yield from [self] if len(self) else []
            return
        order = np.argsort(self.nearest, kind="stable")
        batch_of = np.cumsum(self.kept[order]) // (MAX_SLOTS - CHUNK)
        for run in np.split(order, np.flatnonzero(np.diff(batch_of)) + 1):
            yield self[np.sort(run)]


class Slice(NamedTuple):
    """The instances of `candidates` whose view distance is from `start` up to `end`.

    blend_size: views are blended in those larger than this; infinite if none is.
    """

    candidates: Candidates
    start: float = -math.inf
    end: float = math.inf
    blend_size: float = math.inf

    @property
    def is_blended(self) -> bool:
        return self.blend_size < math.inf

    def area(self, view: View) -> Area:
        """The pixels that it may touch."""
        chunks = self.candidates
        return view.area_of(chunks.centres, chunks.reaches, self.start - OVERHANG * float(chunks.radii.max()))


def card_slices(candidates: Candidates, view: View, thresholds: Thresholds, radius: float) -> Iterator[Slice]:
    """Cut where an instance of `radius` has the thresholds' sizes."""
    reach = 2 * view.focal_length * radius
    cuts = [reach / size for size in thresholds.cuts] if view.perspective else []
    for start, end in pairwise([-math.inf, *cuts, math.inf]):
        within = candidates[(candidates.farthest >= start) & (candidates.nearest < end)]
        for batch in within.batches():
            largest = replace(batch, nearest=np.maximum(batch.nearest, start)).largest_sizes(view).max()
            yield Slice(
                batch, start, end, thresholds.blend if largest > thresholds.blend * 1.001 else math.inf
            )


def thinned(splats: Candidates, view: View, thresholds: Thresholds) -> Candidates:
    """`splats`, keeping of each chunk only about as many as it has pixels to show them in."""
    scale = view.focal_length / np.maximum(splats.nearest, 1e-9) if view.perspective else view.focal_length
    toward = splats.centres / np.linalg.norm(splats.centres, axis=0) if view.perspective else view.axes[2:].T
    x, y, z = splats.half_sizes
    pixels = 4 * (np.abs(toward) * [y * z, x * z, x * y]).sum(axis=0) * scale**2
    share = pixels * thresholds.splats_per_pixel / splats.counts
    rounds = np.clip(np.ceil(share * CHUNK / THREADS_PER_CHUNK), 1, CHUNK // THREADS_PER_CHUNK)
    # The first slots of a chunk that is far from full are no fair sample of it.
    kept = np.where(splats.counts >= 0.75 * CHUNK, rounds * THREADS_PER_CHUNK, CHUNK)
    return replace(splats, kept=kept.astype(np.int64))
