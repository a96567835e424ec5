"""A crowd's instances on the GPU, as columns in one buffer. crowd.wgsl is the other half.

A column is uploaded as the host keeps it, and only when it changes. The GPU finds each chunk's members in it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats
from trompe.gpu.buffers import create_buffer, write_buffer
from trompe.gpu.records import Record, share_constants, split_steps
from trompe.impostors.crowd import Crowd
from trompe.impostors.drawing.pages import tints_and_sways
from trompe.impostors.instances import STEPS
from trompe.impostors.scatter import Scatter

CROWD = Record(
    "Crowd",
    # The point of the crowd's box that is nearest the camera, and how many steps that is from its middle.
    anchor="vec3f",
    step_size="f32",
    anchor_steps="vec3i",
    count="u32",
    centre="vec3f",  # the impostor's
    views="u32",
    seconds="i32",  # the time: whole seconds, and the rest
    rest="f32",
    # The first word of each column. The chunks' slots come first.
    steps="u32",
    rotations="u32",
    scales="u32",
    tints="u32",
    items="u32",
    playing="u32",
)
# A column that is built from several.
PLAYING = np.dtype(
    [
        ("phase", "f4"),  # at the whole second `start`
        ("start", "i4"),
        ("rate", "f4"),  # plays a second
        ("rate_fraction", "u4"),  # what is left of a play after each second, in fixed point
        ("poses", "u2", 2),  # the first, and the count with LOOPS
        ("samples", "u2", 2),  # the near model's first, and the intervals
    ]
)
LOOPS = 1 << 15
share_constants("CrowdConstants", LOOPS=LOOPS)


class CrowdTable:
    def __init__(self) -> None:
        self.buffer = create_buffer(4)
        self._record, self._revision = CROWD.pack(), -1
        self._near_poses: object = None

    def upload_changes(self, scatter: Scatter) -> None:
        crowd = scatter.items
        assert isinstance(crowd, Crowd)
        if (self._revision, self._near_poses) == (crowd.revision, scatter.near_poses):
            return
        # Each with its words for an instance, and the host's columns that it comes from.
        columns: dict[str, tuple[int, tuple[str, ...], Callable[[], NDArray[Any]]]] = {
            "steps": (3, ("positions",), lambda: crowd.steps),
            "rotations": (4, ("rotation",), lambda: crowd["rotation"]),
            "scales": (3, ("scale",), lambda: crowd["scale"]),
            "tints": (1, ("tint", "sway"), lambda: tints_and_sways(crowd["tint"], crowd["sway"])),
            "items": (1, (), lambda: crowd["id"].astype(np.uint32)),
            "playing": (6, ("animation", "phase", "speed", "start"), lambda: _playing(scatter)),
        }
        word = crowd.chunks.slots.size
        size = 4 * (word + crowd.count * sum(words for words, *_ in columns.values()))
        if size > self.buffer.size:
            self.buffer = create_buffer(size)
        since = self._revision if self._near_poses is scatter.near_poses else -1
        if crowd.has_changed(("positions", "alive"), since):
            write_buffer(self.buffer, crowd.chunks.slots, 0)
        for name, (words, sources, values) in columns.items():
            if crowd.has_changed((*sources, "alive"), since):
                write_buffer(self.buffer, values(), 4 * word)
            self._record[name] = word
            word += words * crowd.count
        record, impostor, self._middle = self._record, scatter.impostor, crowd.middle
        record["step_size"] = self._step_size = crowd.step_size
        record["count"] = crowd.count
        record["centre"], record["views"] = impostor.centre, impostor.views
        self._revision, self._near_poses = crowd.revision, scatter.near_poses

    def record(self, origin: Floats, time: float) -> NDArray[np.void]:
        record, middle = self._record.copy(), self._middle - origin
        record["anchor_steps"] = steps = (middle / -self._step_size).clip(-STEPS, STEPS).astype(np.int32)
        record["anchor"] = middle + steps * self._step_size
        record["seconds"], record["rest"] = split_steps(np.array([time]), 1)
        return record


def _playing(scatter: Scatter) -> NDArray[np.void]:
    crowd, clips, near = scatter.items, scatter.impostor.clips, scatter.near_poses
    of_clips = np.zeros(len(clips), PLAYING)
    of_clips["poses"] = [(clip.first, clip.count + LOOPS * clip.loops) for clip in clips]
    if near:
        of_clips["samples"] = np.column_stack([near.firsts, near.intervals])
    which = crowd["animation"]
    playing = of_clips.view(np.uint32).reshape(len(clips), -1).take(which, axis=0).view(PLAYING)[:, 0]
    playing["rate"] = rates = crowd["speed"] / np.array([clip.seconds for clip in clips]).take(which)
    playing["rate_fraction"] = ((rates - np.floor(rates)) * 2**32).astype(np.int64)
    playing["start"], rests = split_steps(crowd["start"], 1)
    playing["phase"] = crowd["phase"] - rates * rests
    return playing
