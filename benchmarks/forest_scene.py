"""The timed forest and its cameras, described once so that trompe and its peer draw the same thing."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from trompe.geometry.arrays import Floats

View = Literal["eye", "air"]
Point = tuple[float, float, float]

SIZE = (1280, 720)
FOV = 50.0
NEAR = 0.1
FAR = 8000.0

TREE_HEIGHT = 7.0
SCALE_RANGE = (0.8, 1.3)
AREA_PER_TREE = 25.0
CLEARING_RADIUS = 10.0

TURN_PER_FRAME = 0.5
EYE_HEIGHT = 1.7
AIR_HEIGHT = 400.0
AIR_PITCH = -25.0


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees on flat ground, in a square centred on the origin.

    positions: (n, 3) float64, metres.
    yaw: (n,) degrees about Y.
    scale: (n,) relative to a tree of `TREE_HEIGHT`.
    side: of the square, in metres.
    """

    positions: Floats
    yaw: Floats
    scale: Floats
    side: float


def forest(count: int, seed: int = 0) -> Forest:
    """`count` trees spread uniformly over their square, but for a clearing at its centre."""
    side = math.sqrt(count * AREA_PER_TREE)
    if side < 2 * CLEARING_RADIUS:
        raise ValueError(f"{count} trees cover too little ground to surround the clearing")
    rng = np.random.default_rng(seed)
    positions = np.zeros((count, 3))
    unplaced = np.arange(count)
    while len(unplaced):
        spots = rng.uniform(-side / 2, side / 2, (len(unplaced), 2))
        positions[unplaced, ::2] = spots
        unplaced = unplaced[np.hypot(*spots.T) < CLEARING_RADIUS]
    return Forest(positions, rng.uniform(0, 360, count), rng.uniform(*SCALE_RANGE, count), side)


def camera_pose(view: View, side: float, frame: int) -> tuple[Point, Point]:
    """The camera's position and target. It turns on the spot, and looks along -Z at frame 0."""
    (x, y, z), pitch = {
        "eye": ((0.0, EYE_HEIGHT, 0.0), 0.0),
        "air": ((0.0, AIR_HEIGHT, side / 2), math.radians(AIR_PITCH)),
    }[view]
    heading = math.radians(TURN_PER_FRAME * frame)
    level = math.cos(pitch)
    return (x, y, z), (x + level * math.sin(heading), y + math.sin(pitch), z - level * math.cos(heading))
