"""Carrying a trunk on below the ground, so that on a slope its downhill side does not hang in the air.

The model is cut level, at its foot, and the cut's outline is drawn down into a wall. Nothing that
shows on level ground changes, and positions and heights stay true, as they would not if it were sunk.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.models.mesh import Mesh, map_vertices, with_unit_directions

# Degrees. Few trees stand on steeper ground.
STEEPEST_GROUND = 42
# As shares of the model's height: the highest cut, and the greatest radius that a trunk has there.
_CUT, _WIDEST_TRUNK = 0.004, 0.14
# A trunk is narrower than this share of what it carries. A post, a rock or a house is not.
_TRUNK_SHARE = 0.5

_Cut = tuple[Mesh, tuple[Floats, ...]]


def root_depth(outline: Floats) -> float:
    """How far a trunk with this (n, 3) outline about the origin must go down."""
    return float(np.hypot(outline[:, 0], outline[:, 2]).max() * np.tan(np.radians(STEEPEST_GROUND)))


def roots_of(meshes: Sequence[Mesh], bounds: Floats) -> list[Mesh]:
    """For a model whose foot is at the origin. There are none if it has no trunk, or has roots already."""
    height = bounds[1, 1]
    # A flared foot is widest at its very bottom, but a ragged one is whole only higher up.
    levels = np.linspace(bounds[0, 1] + _CUT * height / 4, _CUT * height, 4)
    cuts = max(([_cut(mesh, level) for mesh in meshes] for level in levels), key=_length)
    if not (cuts := [cut for cut in cuts if len(cut[0].positions)]):
        return []
    outline = np.concatenate([top.positions for top, _ in cuts])
    widest = min(_WIDEST_TRUNK * height, _TRUNK_SHARE * np.ptp(bounds, axis=0)[::2].max() / 2)
    depth = root_depth(outline)
    if np.hypot(outline[:, 0], outline[:, 2]).max() > widest or -bounds[0, 1] > 0.9 * depth:
        return []
    return [_wall(top, rates, depth) for top, rates in cuts]


def _length(cuts: list[_Cut]) -> float:
    return sum(np.linalg.norm(top.positions[::2] - top.positions[1::2], axis=1).sum() for top, _ in cuts)


def _cut(mesh: Mesh, level: float) -> _Cut:
    """Pairs of vertices, from left to right as seen from the front; and each UV's change in a metre up."""
    is_low = mesh.positions[mesh.indices, 1] < level
    edges = np.stack([mesh.indices, np.roll(mesh.indices, -1, axis=1)], axis=-1)
    next_is_low = np.roll(is_low, -1, axis=1)
    # Going anticlockwise, a triangle that crosses the level comes down on its left and goes up on its right.
    starts, ends = np.stack([edges[~is_low & next_is_low], edges[is_low & ~next_is_low]], 1).reshape(-1, 2).T
    heights = mesh.positions[:, 1:2]
    rises = heights[ends] - heights[starts]

    def per_metre(values: Floats) -> Floats:
        return np.asarray((values[ends] - values[starts]) / rises)

    def at_level(values: Floats) -> Floats:
        return np.asarray(values[starts] + per_metre(values) * (level - heights[starts]), values.dtype)

    no_triangles: Ints = np.zeros((0, 3), np.uint32)
    return map_vertices(replace(mesh, origins=None), at_level, no_triangles), tuple(map(per_metre, mesh.uvs))


def _wall(top: Mesh, uv_rates: tuple[Floats, ...], depth: float) -> Mesh:
    count = len(top.positions)
    quad = np.array([(count, count + 1, 1), (count, 1, 0)])
    indices = (np.arange(0, count, 2)[:, None, None] + quad).reshape(-1, 3).astype(np.uint32)
    wall = map_vertices(top, lambda values: np.concatenate([values, values]), indices)
    wall.positions[count:, 1] = -depth
    # The bark is mirrored, since what lies beyond it in an atlas is something else.
    for uvs, rates in zip(wall.uvs, uv_rates, strict=True):
        uvs[count:] += rates * depth
    return with_unit_directions(wall)
