"""The clips of an animated impostor: which of its baked poses each has, and when each pose is shown."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import compose
from trompe.impostors.grid import MAX_CELLS
from trompe.models.gltf.schema import Vec3
from trompe.models.mesh import aabb_of
from trompe.models.model import Model


class Clip(msgspec.Struct, frozen=True):
    """first, count: its poses, among all the impostor's.
    loops: whether it starts again at its end. If not, it holds its last pose.
    velocity: the root motion that was taken out, in metres a second, in the model's space.

    `progress` is the time within a clip, where 1 is one whole play.
    """

    name: str
    seconds: Annotated[float, Meta(ge=1e-6, le=1e9)]
    first: Annotated[int, Meta(ge=0, lt=MAX_CELLS)]
    count: Annotated[int, Meta(ge=1, le=MAX_CELLS)]
    loops: bool
    velocity: Vec3 = (0.0, 0.0, 0.0)

    @property
    def speed(self) -> float:
        """Of its root motion, in metres a second."""
        return math.hypot(*self.velocity)

    @property
    def progresses(self) -> Floats:
        """(count,): where its poses stand."""
        return np.linspace(0, 1, self.count, endpoint=not self.loops)

    @property
    def steps(self) -> int:
        """From each pose to the next, in one play. A loop has one more, back to its first."""
        return max(self.count - (not self.loops), 1)

    def within(self, progress: ArrayLike) -> Floats:
        """Wrapped or held, so that it is from 0 to 1."""
        progress = np.asarray(progress, np.float64)
        return np.asarray(progress % 1 if self.loops else np.clip(progress, 0, 1))

    def pose_at(self, progress: ArrayLike) -> Ints:
        """The nearest pose, as maths.wgsl finds it."""
        steps = self.count if self.loops else self.count - 1
        return np.asarray(self.first + (self.within(progress) * steps + 0.5).astype(np.int64) % self.count)

    def posed(self, model: Model, progress: float) -> Model:
        """The model that was baked, as the clip shows it at any moment: with the root motion taken out."""
        time = float(self.within(progress)) * self.seconds
        posed = model.posed(self.name, time)
        return posed.transformed(compose(np.multiply(self.velocity, -time))) if any(self.velocity) else posed

    def __str__(self) -> str:
        travel = f", travels at {self.speed:.3g} m/s" if self.speed else ""
        plays = "loops" if self.loops else "plays once"
        return f"{self.name}: {self.count} poses in {self.seconds:.2f} s, {plays}{travel}"


def baked_poses(clips: Sequence[Clip], model: Model) -> Iterator[Model]:
    """What an impostor's cells show, in their order. With no clips, that is the model as it is."""
    if not clips:
        yield model
    for clip in clips:
        yield from (clip.posed(model, progress) for progress in clip.progresses)


def baked_bounds(clips: Sequence[Clip], model: Model) -> Floats:
    """(2, 3): the `bounds` that its impostor has. Unlike the model's own, they leave out points and lines."""
    return aabb_of(mesh for pose in baked_poses(clips, model) for mesh in pose.meshes)
