"""The instances of an animated Scatter, which may all move in every frame.

They are sorted afresh along a Hilbert curve whenever any has moved, and each run of them is a chunk. That
is many times quicker than building the regions of instances.py, and also depends on the positions alone.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Ints
from trompe.impostors.instances import NONE, STEPS, Chunks, Instances
from trompe.impostors.regions import CHUNK, SPREAD

# They take 76 bytes each in one buffer, and WebGPU promises no storage binding over 128 MB.
MAX_CROWD = 1_500_000
# The curve fills a grid of this many cells a side. Its index has 16 bits, which NumPy sorts by radix.
GRID = 256


class Crowd(Instances):
    """Once `chunks` has been read, the rows have no gaps, and `steps` is up to date.

    steps: (3, count) int32, each position as a whole number of `step_size` from `middle`.
    """

    @property
    def chunks(self) -> Chunks:
        if self._chunks_revision < self.revision:
            if self.count < self.rows_used:
                self.close_gaps()
            if self.has_changed(("positions", "alive"), self._chunks_revision):
                self._sort()
            self._chunks, self._chunks_revision = self._measured(), self.revision
        return self._chunks

    def _sort(self) -> None:
        points = np.array(self["positions"].T, order="C")
        low, high = (points.min(axis=1), points.max(axis=1)) if self.count else np.zeros((2, 3))
        self.middle, self.step_size = (low + high) / 2, max(float((high - low).max()), 1e-20) / (2 * STEPS)
        points -= self.middle[:, None]
        points *= 1 / self.step_size
        self.steps = points.astype(np.int32)
        self._order = order = np.argsort(_curve_indices(self.steps), kind="stable")
        slots = np.full(-(-self.count // CHUNK) * CHUNK, NONE, np.int32)
        slots[: self.count] = order
        self._slots = slots.reshape(-1, CHUNK).take(SPREAD, axis=1)
        ordered = self.steps.take(order, axis=1)
        self._box = [self._reduced(end, ordered) * self.step_size for end in (np.minimum, np.maximum)]

    def _reduced(self, function: np.ufunc, ordered: NDArray[Any]) -> NDArray[Any]:
        """Over each chunk."""
        return np.asarray(function.reduceat(ordered, np.arange(0, self.count, CHUNK), axis=-1))

    def _measured(self) -> Chunks:
        before, chunks, (low, high) = self._chunks, Chunks(), self._box
        chunks.slots = self._slots
        chunks.order = np.arange(len(chunks))
        chunks.counts = np.minimum(self.count - CHUNK * chunks.order, CHUNK)
        chunks.first_ids = self["id"][self._reduced(np.minimum, self._order)]

        (least, most), rotations = self.range_of("scale"), self["rotation"]
        scales = np.full(len(chunks), most)
        if most > 2 * least:
            x, y, z = self["scale"].T
            scales = self._reduced(np.maximum, np.maximum(np.maximum(x, y), z).take(self._order))
        lean = np.sqrt(np.max(rotations[:, 0] ** 2 + rotations[:, 2] ** 2, initial=0).clip(max=1))
        chunks.radii, chunks.tilts = scales * self._radius, np.full(len(chunks), 2 * np.arcsin(lean))
        # The GPU finds each sphere's centre. Turning and scaling keep it this near to where it is guessed.
        x, y, z = self._centre
        chunks.centres = (low + high) / 2 + self.middle[:, None]
        chunks.centres[1] += y * (scales + least) / 2
        strays = (
            np.outer([np.hypot(x, z), 0, np.hypot(x, z)], scales)
            + 2 * lean * np.hypot(x, np.hypot(y, z)) * scales
        )
        strays[1] += abs(y) * (scales - least) / 2
        chunks.half_sizes = (high - low) / 2 + strays + chunks.radii

        chunks.revisions = np.full(len(chunks), self.revision)
        is_edited = self["revision"] > self._chunks_revision
        if len(before) == len(chunks) and not is_edited.all():
            is_same = ((chunks.slots == before.slots) & ~is_edited[chunks.slots]).all(axis=1)
            chunks.revisions[is_same] = before.revisions[is_same]
        return chunks


def _curve_indices(steps: Ints) -> NDArray[np.uint16]:
    """The grid lies on the two axes that (3, n) points spread along most. A few strays fall on its edge."""
    if not steps.size:
        return np.zeros(0, np.uint16)
    sample = np.sort(steps[:, :: max(steps.shape[1] // 1024, 1)])
    strays = sample.shape[1] // 200
    low, extents = sample[:, strays], sample[:, -1 - strays] - sample[:, strays]
    shift = (int(extents.max()) // GRID).bit_length()
    x, y = ((steps[axis] - low[axis] >> shift).clip(0, GRID - 1) for axis in np.argsort(extents)[1:])
    return np.asarray(_hilbert_curve().take(x * GRID + y))


@cache
def _hilbert_curve() -> NDArray[np.uint16]:
    """The index of each cell. Four copies of a curve, two of them mirrored, join into one twice as wide."""
    curve = np.zeros((1, 1), np.int64)
    while len(curve) < GRID:
        size = curve.size
        curve = np.block([[curve.T, curve + size], [curve[::-1, ::-1].T + 3 * size, curve + 2 * size]])
    return curve.astype(np.uint16).ravel()
