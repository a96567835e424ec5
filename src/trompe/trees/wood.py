"""Trunks and branches: tapering tubes along paths, flaring into roots where they meet the ground."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize
from trompe.models.mesh import Mesh, grid_triangles
from trompe.models.roots import root_depth
from trompe.trees.bark import TILE_METRES, Bark
from trompe.trees.curves import UP, distances_along

# In the trunk's radii: the heights of the rings at its foot, where it curves fastest, and of its flare.
_FOOT_RINGS = np.array([0.0, 0.3, 0.75, 1.4, 2.4, 3.6])
_FLARE_HEIGHT = 1.1
_TRUNK_SIDES = 20


@dataclass(frozen=True, eq=False)
class Limb:
    """path: (k, 3) from foot to tip. radii: (k,)."""

    path: Floats
    radii: Floats


def foot_heights(trunk_radius: float) -> Floats:
    """Where a trunk's path should have its first points."""
    return np.asarray(_FOOT_RINGS * trunk_radius)


def wood_mesh(limbs: Sequence[Limb], bark: Bark, rng: np.random.Generator) -> Mesh:
    """The first limb is the trunk."""
    trunk, *branches = limbs
    trunk, rings = _rooted(trunk, rng)
    limbs = [trunk, *branches]
    tubes = [rings, *(_rings(limb, sides=int(np.clip(3 + 45 * limb.radii[0], 3, 9))) for limb in branches)]
    firsts = np.cumsum([0] + [len(tube) * (tube.shape[1] + 1) for tube in tubes[:-1]])
    uvs = [_bark_uvs(limb, tube.shape[1]) for limb, tube in zip(limbs, tubes, strict=True)]
    triangles = [
        first + grid_triangles(len(tube), tube.shape[1] + 1, rows_go_up=True)
        for first, tube in zip(firsts, tubes, strict=True)
    ]
    positions = np.concatenate([_with_seam(tube) for tube in tubes])
    radii = np.concatenate(
        [limb.radii.repeat(tube.shape[1] + 1) for limb, tube in zip(limbs, tubes, strict=True)]
    )
    colors = np.ones((len(positions), 4), np.float32)
    colors[:, :3] = bark.tints(positions[:, 1] / trunk.path[-1, 1], radii)
    return Mesh(
        positions=positions,
        indices=np.concatenate(triangles).astype(np.uint32),
        material=bark.material,
        normals=np.concatenate([_with_seam(_normals(tube)) for tube in tubes]).astype(np.float32),
        uvs=(np.concatenate(uvs).astype(np.float32),),
        colors=colors,
    )


def _rings(limb: Limb, sides: int) -> Floats:
    """(k, sides, 3), anticlockwise about the limb's direction."""
    forward = normalize(np.gradient(limb.path, axis=0))
    # Measuring every ring from the axis that the limb follows least keeps the tube from twisting.
    across = normalize(np.cross(forward, np.eye(3)[np.abs(forward).max(axis=0).argmin()]))
    angle = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    outward = np.cos(angle) * across[:, None] + np.sin(angle) * np.cross(forward, across)[:, None]
    return np.asarray(limb.path[:, None] + limb.radii[:, None, None] * outward)


def _rooted(trunk: Limb, rng: np.random.Generator) -> tuple[Limb, Floats]:
    """The trunk with a part below the ground, and its rings, which swell into five uneven buttresses."""
    rings = _rings(trunk, _TRUNK_SIDES)
    angle = np.linspace(0, 2 * np.pi, rings.shape[1], endpoint=False)
    phases = rng.uniform(0, 2 * np.pi, 2)
    buttress = (0.5 + 0.5 * np.cos(5 * angle + np.sin(2 * angle + phases[0]))) ** 1.5
    buttress *= 1 + 0.3 * np.sin(angle + phases[1])
    height = trunk.path[:, 1:2] / trunk.radii[0]
    swell = (0.2 + 0.5 * buttress) * np.exp(-height / _FLARE_HEIGHT) + 0.1 * buttress * np.exp(-height / 8)
    flared = rings + swell[..., None] * (rings - trunk.path[:, None]) * (1, 0, 1)
    flared[0, :, 1] = 0
    roots = flared[0] * 1.12
    roots[:, 1] = -root_depth(roots)
    longer = Limb(np.vstack([roots[0] * UP, trunk.path]), np.append(trunk.radii[0], trunk.radii))
    return longer, np.concatenate([roots[None], flared])


def _normals(rings: Floats) -> Floats:
    around = np.roll(rings, -1, axis=1) - np.roll(rings, 1, axis=1)
    return normalize(np.cross(around, np.gradient(rings, axis=0)))


def _with_seam(rings: Floats) -> Floats:
    """(k * (sides + 1), 3): each ring ends on a copy of its first vertex, where the texture wraps."""
    return np.concatenate([rings, rings[:, :1]], axis=1).reshape(-1, 3)


def _bark_uvs(limb: Limb, sides: int) -> Floats:
    tiles_around = max(1, round(2 * np.pi * limb.radii[0] / TILE_METRES))
    u, v = np.meshgrid(np.linspace(0, tiles_around, sides + 1), -distances_along(limb.path) / TILE_METRES)
    return np.column_stack([u.ravel(), v.ravel()])
