"""How a model moves in each clip that is to be baked: whether it loops, where it travels, and how much.

It is measured from the vertices, so it holds for skins, morphs and nodes, whatever a rig calls its root.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec.structs import replace

from trompe.geometry.arrays import Floats, starts_of
from trompe.geometry.transforms import normalize
from trompe.impostors.baking.options import BakeOptions
from trompe.impostors.clips import Clip
from trompe.models.animation.rig import clips_matching
from trompe.models.model import Model

T = TypeVar("T")

MEASURED_VERTICES = 4096
MEASURED_STEPS = 24
# A gap of this share of the model's size is not noticed.
NEGLIGIBLE = 0.005
# Exporters often leave out a loop's last frame, since it equals the first. The gap is at most this long.
DROPPED_SECONDS = 1.5 / 24
# More poses in a second than this would seldom be shown.
MAX_POSE_RATE = 60
# If error is the square of the step between poses, its sum is least when counts grow as this power of motion.
SHARE_POWER = 2 / 3


class Motion(NamedTuple):
    """clip: as yet without its poses.
    path: how far a typical vertex goes in one play, as a share of the model's size.
    poses: as many as the user asked for, if they did.
    """

    clip: Clip
    path: float
    poses: int | None

    @property
    def useful_poses(self) -> tuple[int, int]:
        """The fewest and the most."""
        if self.poses or self.path < NEGLIGIBLE:
            return (self.poses or 1,) * 2
        return 2, max(round(self.clip.seconds * MAX_POSE_RATE), 2)


def measure_motions(model: Model, options: BakeOptions) -> list[Motion]:
    names = clips_matching(options.animations, model.playable_animations(), f"the model {model.name!r}")
    loops, poses = _by_clip("loop", options.loop, names), _by_clip("poses", options.poses, names)
    return [_measure(model, name, loops.get(name), poses.get(name)) for name in names]


def share_poses(motions: Sequence[Motion], total: float) -> tuple[Clip, ...]:
    """The clips, with about `total` poses between them. One that moves more gets more."""
    counts, most = np.array([motion.useful_poses for motion in motions]).T
    shares = np.array([motion.path for motion in motions]) ** SHARE_POWER
    for _ in range(min(round(total), most.sum()) - counts.sum()):
        counts[np.where(counts < most, shares / counts, -1).argmax()] += 1
    rows = zip(motions, starts_of(counts).tolist(), counts.tolist(), strict=True)
    return tuple(replace(motion.clip, first=first, count=count) for motion, first, count in rows)


def _by_clip(option: str, value: T | Mapping[str, T] | None, names: list[str]) -> Mapping[str, T | None]:
    if not isinstance(value, Mapping):
        return dict.fromkeys(names, value)
    owner = f"{option} names a clip, but this bake"
    return {name: each for key, each in value.items() for name in clips_matching([key], names, owner)}


def _measure(model: Model, name: str, loops: bool | None, poses: int | None) -> Motion:
    def vertices(time: float) -> Floats:
        points = np.concatenate([mesh.positions for mesh in model.posed(name, time).meshes])
        return points[:: len(points) // MEASURED_VERTICES + 1].copy()

    # A clip of one key is a pose. It is held, for a nominal second.
    seconds = model.animations[name] if model.animations[name] > 1e-6 else 1.0
    times = np.linspace(0, seconds, MEASURED_STEPS + 1)
    points = np.array([vertices(time) for time in times])
    size = float(np.linalg.norm(np.ptp(points, axis=1), axis=1).max()) or 1.0

    shifts = points[-1] - points[0]
    instant = min(DROPPED_SECONDS, seconds / 8)
    last_moves = points[-1] - vertices(seconds - instant)
    tolerance = max(NEGLIGIBLE * size, _typical_length(last_moves - last_moves.mean(axis=0)))
    travel = shifts.mean(axis=0)
    ends_as_it_began = _typical_length(shifts - travel) <= tolerance
    if not ends_as_it_began:
        # Only what all of it travels over the ground. Someone who falls over has stayed where their feet are.
        heading = normalize(travel * (1, 0, 1))
        travel = heading * max((shifts @ heading).min(), 0)
    velocity = travel / seconds if np.linalg.norm(travel) > tolerance else np.zeros(3)

    steps = np.diff(points - np.multiply.outer(times, velocity)[:, None], axis=0)
    x, y, z = (velocity.round(9) + 0).tolist()
    clip = Clip(name, seconds, 0, 1, ends_as_it_began if loops is None else loops, (x, y, z))
    return Motion(clip, sum(map(_typical_length, steps)) / size, poses)


def _typical_length(vectors: Floats) -> float:
    return float(np.sqrt((vectors**2).sum(axis=1).mean()))
