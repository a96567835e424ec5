"""Horizon culling: which patches of a terrain are behind nearer hills.

The eye's surroundings are cut into sectors and rings. The *horizon* of each is the slope below which a ray
has gone under some patch before it reaches that ring.
"""

import numpy as np

from trompe.geometry.arrays import Bools, Floats, starts_of, unroll
from trompe.models.heightfield.tiles import TerrainTiles

SECTORS, RINGS = 1024, 32


def is_above_ground(tiles: TerrainTiles, eye: Floats, clearance: float) -> bool:
    """Whether a point of the model is over the terrain, with no ground within that distance."""
    if ((eye < tiles.bounds[0]) | (eye > tiles.bounds[1]))[::2].any():
        return False
    ends = (eye[::2] - tiles.bounds[0, ::2] + [[-clearance], [clearance]]) / tiles.cell_size
    (west, north), (east, south) = ends.clip(0, tiles.cells).astype(int)
    return bool(tiles.heights[north : south + 2, west : east + 2].max() < eye[1] - clearance)


def behind_hills(lows: Floats, highs: Floats) -> Bools:
    """Which patches are hidden by others. Their (n, 3) corners are relative to an eye above the ground."""
    nearest = np.hypot(*np.maximum(np.maximum(lows, -highs), 0).T[::2])
    hidden, away = np.zeros(len(lows), bool), np.flatnonzero(nearest > 0)
    if not len(away):
        return hidden
    lows, highs, nearest = lows[away], highs[away], nearest[away]
    corners = np.array([x[:, 0] + 1j * z[:, 2] for x in (lows, highs) for z in (lows, highs)])
    distances = np.array([nearest, np.abs(corners).max(axis=0)])
    angles = (np.angle(corners[0]) + np.angle(corners / corners[0])) * SECTORS / (2 * np.pi)
    first, last = np.floor([angles.min(axis=0), angles.max(axis=0)]).astype(np.int64)
    rings = np.log(distances / nearest.min())
    rings = (rings * (RINGS - 1) / rings.max()).astype(np.int64)

    counts = last - first + 1
    patches, steps = unroll(counts)
    sectors = (first[patches] + steps) % SECTORS
    # A patch hides only in the sectors that it fills, and only from the next ring on.
    fills = (steps > 0) & (steps < counts[patches] - 1)
    horizons = np.full((RINGS + 1) * SECTORS, -np.inf)
    cells = (rings[1, patches] + 1) * SECTORS + sectors
    np.maximum.at(horizons, cells[fills], (lows[:, 1] / distances).min(axis=0)[patches[fills]])
    horizons = np.maximum.accumulate(horizons.reshape(-1, SECTORS))
    lowest = np.minimum.reduceat(horizons[rings[0, patches], sectors], starts_of(counts))
    hidden[away] = (highs[:, 1] / distances).max(axis=0) < lowest
    return hidden
