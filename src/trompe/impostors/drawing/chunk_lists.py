"""The chunks that a view may need, as arrays."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.impostors.instances import CHUNK
from trompe.scene.view import View

# A kernel gives each chunk this many threads.
THREADS_PER_CHUNK = 8
# A view seen from off its own direction can show this much further out than the sphere round the model.
OVERHANG = 1.04
# The instances of one batch. Their cards take 32 MB, and splat_layout.wgsl names them in 20 bits.
MAX_SLOTS = 1 << 19


@dataclass(frozen=True)
class Candidates:
    """Chunks in view, by scatter and then by `Chunks.order`. The last axis of each array runs over them.

    scatters: an index into the painter's list. chunks: an index within that scatter.
    centres, half_sizes: (3, n), relative to the camera.
    radii, counts: the largest instance's radius, and how many there are.
    nearest, farthest: bounds on the view distance of their instances' centres.
    kept: how many of the slots to draw.
    seen: whether each is in view. Only with culling off are there any that are not.
    from_below: whether any of its instances may be seen from below its baked views.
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
    seen: Bools
    from_below: Bools

    def __len__(self) -> int:
        return len(self.chunks)

    def __getitem__(self, which: Bools | Ints) -> "Candidates":
        indices = np.flatnonzero(which) if which.dtype == bool else which
        if len(indices) == len(self):
            return self
        return Candidates(*(getattr(self, field.name).take(indices, axis=-1) for field in fields(self)))

    @classmethod
    def joined(cls, parts: Collection["Candidates"]) -> "Candidates":
        if len(parts) == 1:
            return next(iter(parts))
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts], axis=-1) for f in fields(cls)))

    @cached_property
    def slots(self) -> int:
        return int(self.kept.sum())

    @cached_property
    def reaches(self) -> Floats:
        """`half_sizes`, grown for cards that overhang their spheres and for splats that stand for several."""
        return np.asarray(self.half_sizes + self.radii * (OVERHANG * CHUNK / self.kept - 1))

    def largest_sizes(self, view: View, start: float = 0) -> Floats:
        distances = np.maximum(self.nearest, max(start, 1e-9)) if view.perspective else 1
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
