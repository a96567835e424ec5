"""Running a kernel over a slice's instances, whichever scatters and pages they are in: see chunks.wgsl."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.runs import starts_of
from trompe.gpu.pipelines import Kernel
from trompe.gpu.recorder import Recorder, Resource, Resources
from trompe.gpu.records import Record
from trompe.impostors.drawing.chunk_lists import THREADS_PER_CHUNK, Candidates
from trompe.impostors.drawing.pages import CHUNKS_PER_PAGE
from trompe.impostors.drawing.residents import Resident
from trompe.impostors.drawing.slices import Slice
from trompe.impostors.instances import STEPS, step_sizes

CHUNK_REF = Record(
    "ChunkRef",
    centre="vec3f",
    index="u32",
    half_size="vec3f",
    kept="u32",
    # The chunk's point that is nearest the camera, and how many steps that is from its centre.
    anchor="vec3f",
    step_size="f32",
    anchor_steps="vec3i",
    first_slot="u32",
    count="u32",
)
# Ranks run from 0 at `nearest` to 1 at `farthest`.
RUN = Record(
    "Run", chunks="u32", start="f32", end="f32", nearest="f32", farthest="f32", blend_size="f32", slack="f32"
)


class Sweep(NamedTuple):
    """The scatters that candidates refer to, and the flags and resources of one view of them.

    slack: how far behind the depth pyramid a thing must be to count as hidden.
    """

    recorder: Recorder
    residents: Sequence[Resident]
    flags: frozenset[str]
    resources: Resources
    slack: float = 0.0

    def plus(self, flags: Iterable[str] = (), /, **resources: Resource) -> "Sweep":
        return self._replace(flags=self.flags.union(flags), resources={**self.resources, **resources})

    def over(self, part: Slice, kernel: Kernel) -> None:
        candidates = part.candidates
        refs = _chunk_refs(candidates)
        start, end, blend_size = max(part.start, -3e38), min(part.end, 3e38), min(part.blend_size, 3e38)
        nearest, farthest = part.span()
        run = RUN.pack(
            start=start, end=end, nearest=nearest, farthest=farthest, blend_size=blend_size, slack=self.slack
        )

        scatters, pages = candidates.scatters, candidates.chunks // CHUNKS_PER_PAGE
        breaks = np.flatnonzero((scatters[1:] != scatters[:-1]) | (pages[1:] != pages[:-1])) + 1
        for first, last in pairwise([0, *breaks.tolist(), len(candidates)]):
            run["chunks"] = last - first
            resources = {
                **self.resources,
                **self.residents[scatters[first]].resources(pages[first]),
                "run": self.recorder.put(run),
                "chunk_refs": self.recorder.put(refs[first:last]),
            }
            self.recorder.dispatch(kernel, resources, (last - first) * THREADS_PER_CHUNK)


def _chunk_refs(candidates: Candidates) -> NDArray[np.void]:
    step = step_sizes(candidates.half_sizes)
    anchor_steps = (candidates.centres / -step).clip(-STEPS, STEPS).astype(np.int32)
    return CHUNK_REF.pack(
        len(candidates),
        centre=candidates.centres.T,
        index=candidates.chunks & (CHUNKS_PER_PAGE - 1),
        half_size=candidates.reaches.T,
        kept=candidates.kept,
        anchor=(candidates.centres + anchor_steps * step).T,
        step_size=step,
        anchor_steps=anchor_steps.T,
        first_slot=starts_of(candidates.kept),
        count=candidates.counts,
    )
