"""A person of ten joints, who walks, runs and cheers. They are 1.75 m tall, and face +Z."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import compose, quaternion_from_euler
from trompe.models.animation.rig import Part, Rig, Skeleton
from trompe.models.animation.skinning import Influences
from trompe.models.animation.tracks import Animation, Track
from trompe.models.mesh import Mesh, merged, smooth_normals
from trompe.models.model import Model

# Each joint's parent, and where it is at rest. The left side is +X.
JOINTS = {
    "hips": (None, (0, 0.93, 0)),
    "chest": ("hips", (0, 1.02, 0)),
    **{f"{side} thigh": ("hips", (0.095 * x, 0.9, 0)) for side, x in (("left", 1), ("right", -1))},
    **{f"{side} shin": (f"{side} thigh", (0.095 * x, 0.5, 0)) for side, x in (("left", 1), ("right", -1))},
    **{f"{side} arm": ("chest", (0.215 * x, 1.41, 0)) for side, x in (("left", 1), ("right", -1))},
    **{f"{side} forearm": (f"{side} arm", (0.23 * x, 1.13, 0)) for side, x in (("left", 1), ("right", -1))},
}
NAMES = list(JOINTS)
PLACES = np.array([place for _, place in JOINTS.values()], float)
# The progress of each key of a clip.
KEYS = np.linspace(0, 1, 33)
SEGMENTS = 8


def person(
    shirt: str = "#c8322b",
    trousers: str = "#2a3550",
    skin: str = "#d9a27c",
    hair: str = "#35241a",
    animations: Mapping[str, Animation] | None = None,
) -> Model:
    """animations: by default Walk and Run, which travel, and Cheer."""
    # Each piece's joint, colour, centre and half size.
    pieces: list[tuple[str, str, ArrayLike, ArrayLike]] = [
        ("hips", trousers, (0, 0.95, 0), (0.17, 0.14, 0.12)),
        ("chest", shirt, (0, 1.22, 0), (0.2, 0.27, 0.125)),
        ("chest", skin, (0, 1.5, 0), (0.05, 0.06, 0.05)),
        ("chest", skin, (0, 1.62, 0.01), (0.09, 0.11, 0.1)),
        ("chest", hair, (0, 1.66, -0.02), (0.1, 0.09, 0.1)),
    ]
    for side, x in (("left", 1), ("right", -1)):
        pieces += [
            (f"{side} thigh", trousers, (0.095 * x, 0.7, 0), (0.08, 0.26, 0.085)),
            (f"{side} shin", trousers, (0.095 * x, 0.3, 0), (0.06, 0.25, 0.065)),
            (f"{side} shin", "#e8e6e0", (0.095 * x, 0.045, 0.05), (0.055, 0.045, 0.13)),
            (f"{side} arm", shirt, (0.225 * x, 1.28, 0), (0.058, 0.19, 0.06)),
            (f"{side} forearm", skin, (0.23 * x, 0.97, 0), (0.042, 0.2, 0.045)),
        ]
    material = _rounded_box(*pieces[0][1:]).material
    (mesh,) = merged(replace(_rounded_box(*piece[1:]), material=material) for piece in pieces)
    count = len(mesh.positions)
    joints = np.repeat([NAMES.index(piece[0]) for piece in pieces], count // len(pieces))
    skin_part = Part(
        mesh, np.arange(len(NAMES)), compose(-PLACES), Influences(joints[:, None], np.ones((count, 1)))
    )
    animations = animations or {"Walk": stride(1.05, 1.35, 0), "Run": stride(0.7, 3.6, 1), "Cheer": _cheer()}
    return Model((mesh,), "person", rig=Rig(_skeleton(), [skin_part], animations, [np.arange(count)]))


def keyed(
    seconds: float, hips: tuple[ArrayLike, ...], angles: Mapping[str, tuple[ArrayLike, ...]]
) -> Animation:
    """hips: how far they move along X, Y and Z. angles: degrees about those, by joint. Each is at `KEYS`."""

    def rows(columns: tuple[ArrayLike, ...]) -> Floats:
        return np.column_stack(np.broadcast_arrays(KEYS, *columns)[1:])

    tracks = [
        Track(NAMES.index(joint), "rotation", KEYS * seconds, quaternion_from_euler(rows(columns)))
        for joint, columns in angles.items()
    ]
    return Animation(seconds, (Track(0, "translation", KEYS * seconds, PLACES[0] + rows(hips)), *tracks))


def stride(seconds: float, speed: float, effort: float) -> Animation:
    """Two steps. effort: 0 for a walk, and 1 for a run."""
    cycle = 2 * np.pi * KEYS
    angles: dict[str, tuple[ArrayLike, ...]] = {"chest": (3 + 9 * effort, 7 * np.sin(cycle), 0)}
    for side, x in (("left", 1), ("right", -1)):
        ahead, lifting = x * np.sin(cycle), np.maximum(x * np.cos(cycle + 0.5), 0)
        angles |= {
            f"{side} thigh": (-(24 + 16 * effort) * ahead - 5 - 10 * effort, 0, 0),
            f"{side} shin": (8 + 12 * effort + (48 + 35 * effort) * lifting**2, 0, 0),
            f"{side} arm": ((22 + 20 * effort) * ahead, 0, 5 * x),
            f"{side} forearm": (-20 - 65 * effort + 10 * ahead, 0, 0),
        }
    bounce = (0.03 - 0.06 * effort) * np.cos(2 * cycle) - 0.03
    return keyed(seconds, (0, bounce, speed * seconds * KEYS), angles)


def _cheer() -> Animation:
    """From a seat, up with both arms in the air, and down again."""
    up = np.sin(np.pi * KEYS) ** 2
    bend = 85 * (1 - up)
    angles: dict[str, tuple[ArrayLike, ...]] = {"chest": (12 - 18 * up, 0, 0)}
    for side, x in (("left", 1), ("right", -1)):
        angles |= {
            f"{side} thigh": (-bend, 0, 0),
            f"{side} shin": (bend, 0, 0),
            f"{side} arm": (-20 - 150 * up, 0, x * (4 + 16 * up)),
            f"{side} forearm": (-60 + 50 * up, 0, 0),
        }
    # The feet stay where they are.
    thigh = PLACES[NAMES.index("left thigh"), 1] - PLACES[NAMES.index("left shin"), 1]
    radians = np.radians(bend)
    return keyed(2.0, (0, thigh * (np.cos(radians) - 1), -thigh * np.sin(radians)), angles)


def _skeleton() -> Skeleton:
    parents = np.array([NAMES.index(parent) if parent else -1 for parent, _ in JOINTS.values()])
    offsets = PLACES - np.where(parents[:, None] < 0, 0, PLACES[parents])
    return Skeleton(parents, offsets, np.tile([0, 0, 0, 1.0], (len(NAMES), 1)), np.ones_like(PLACES), {})


def _rounded_box(color: str, centre: ArrayLike, half_size: ArrayLike) -> Mesh:
    around, down = np.meshgrid(np.arange(SEGMENTS) * 2 * np.pi / SEGMENTS, np.linspace(0, np.pi, 7))
    radii = np.abs(np.sin(down)) ** 0.5
    unit = np.stack([radii * np.sin(around), np.cos(down), radii * np.cos(around)], axis=-1).reshape(-1, 3)
    upper = np.arange(len(unit)).reshape(-1, SEGMENTS)[:-1]
    beside = np.roll(upper, -1, axis=1)
    corners = upper, upper + SEGMENTS, beside, beside, upper + SEGMENTS, beside + SEGMENTS
    positions, indices = unit * half_size + centre, np.stack(corners, axis=-1).reshape(-1, 3)
    normals, colors = smooth_normals(positions, indices), [color] * len(unit)
    return Model.from_arrays(positions, indices, normals=normals, colors=colors, roughness=0.85).meshes[0]
