"""What a frame drew and culled, and how long it took."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from trompe.gpu.buffers import create_buffer, read_buffer
from trompe.gpu.recorder import Recorder
from trompe.gpu.records import share_constants
from trompe.gpu.timing import Stopwatch

# What only the GPU knows. Shaders add to `counters` at these indices, named in upper case.
_GPU_COUNTS = (
    "actor_meshes_occluded",
    "triangles",
    "near_meshes",
    "cards",
    "splats",
    "instances_occluded",
    "labels",
)
share_constants("CounterIndices", **{name.upper(): index for index, name in enumerate(_GPU_COUNTS)})


@dataclass(frozen=True)
class Stats:
    """Counts are of the picture itself, without its shadows.

    actor_meshes: meshes of visible actors. Each is drawn, outside the view, or occluded.
    instances: those of visible scatters. Each is drawn as a near mesh, a card or a splat, or else is
        occluded or culled; one in a cross-fade is both a mesh and a card.
    instances_culled: outside the view, or left out of a crowd of sub-pixel instances.
    decals: those of visible collections.
    decal_actors, decal_meshes, decal_receivers: pairs of a decal and an actor or a mesh that survived the
        broad phase, box against box, and the separating axes.
    billboards, flakes: those sent to be drawn.
    labels: those that show.
    pass_ms: GPU time by pass; empty on an adapter without timestamps.
    python_ms: time spent in `Renderer.render`, less the submit.
    """

    actor_meshes: int = 0
    actor_meshes_drawn: int = 0
    actor_meshes_outside: int = 0
    actor_meshes_occluded: int = 0
    instances: int = 0
    near_meshes: int = 0
    cards: int = 0
    splats: int = 0
    instances_occluded: int = 0
    instances_culled: int = 0
    decals: int = 0
    decal_actors: int = 0
    decal_meshes: int = 0
    decal_receivers: int = 0
    billboards: int = 0
    labels: int = 0
    flakes: int = 0
    triangles: int = 0
    draws: int = 0
    pass_ms: dict[str, float] = field(default_factory=dict)
    python_ms: float = 0.0


class FrameCounters:
    """A frame's counts and times as they are gathered, on the host and on the GPU."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.buffer = create_buffer(4 * len(_GPU_COUNTS))
        self.python_ms = 0.0
        self._stopwatch = Stopwatch()

    def start(self, recorder: Recorder) -> None:
        self.counts.clear()
        recorder.time_with(self._stopwatch)
        recorder.encoder.clear_buffer(self.buffer)

    def read(self) -> Stats:
        counts = self.counts.copy()
        counts.update(dict(zip(_GPU_COUNTS, read_buffer(self.buffer, np.uint32).tolist(), strict=False)))
        left_out = counts["actor_meshes_outside"] + counts["actor_meshes_occluded"]
        counts["actor_meshes_drawn"] = counts["actor_meshes"] - left_out
        found = sum(counts[kind] for kind in ("near_meshes", "cards", "splats", "instances_occluded"))
        counts["instances_culled"] = max(counts["instances"] - found, 0)
        return Stats(**counts, pass_ms=self._stopwatch.milliseconds(), python_ms=self.python_ms)
