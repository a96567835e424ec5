"""Some decals, and what they make of the points that pieces of triangles have for corners.

A point is a row of numbers that all vary linearly across a triangle, so cutting need not know what they are.
"""

import numpy as np

from trompe.decals.decals import Decals
from trompe.decals.fading import facing_ramps, fade
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.batching import each_times, take_rows
from trompe.geometry.transforms import normalize

# Where it lies in its decal's space, the normal in the world that paint fades by, and the weights of its
# triangle's last corners.
LOCAL, NORMAL, WEIGHTS = slice(0, 3), slice(3, 6), slice(6, 8)
COLUMNS = 8

# A decal that does not fade at its ends is whole right up to them.
END_MARGIN = 2e-6
# The usual lift, in widths of the picture; and how much of a lift clears the surface, however slanted.
LIFT, LEAST_CLEARANCE = 1e-3, 0.25


def corner_weights(points: Floats) -> Floats:
    """(n, 3), of the corners of each point's triangle."""
    second, third = points[:, WEIGHTS].T
    return np.column_stack([1 - second - third, second, third])


class Beams:
    """The decals in `rows` of a collection. Methods take (n, COLUMNS) points, and the beam of each.

    ranks: how high each lies among all the decals, from 0 to 1.
    """

    def __init__(self, decals: Decals, rows: Ints, ranks: Floats) -> None:
        self.rows, self.ranks, self.volumes = rows, ranks, decals.volumes(rows)
        self.perspective, self.occludes = self.volumes.perspective, decals.occludes(rows)
        self.ramps, self.ends = facing_ramps(decals.items, rows), decals.items["fade_ends"][rows]
        self._full_widths = 2 * np.linalg.norm(self.volumes.axes[..., 0], axis=1)
        self._forwards = normalize(self.volumes.axes[..., 2])

    def spreads(self, points: Floats, beams: Ints) -> Floats:
        """What x and y are at the picture's top right corner, at each point's depth."""
        if not self.perspective.any():
            return np.broadcast_to(1.0, len(points))
        return np.where(self.perspective[beams], points[:, 2], 1)

    def widths(self, points: Floats, beams: Ints) -> Floats:
        """How many metres wide the picture is there."""
        return np.asarray(self._full_widths[beams] * self.spreads(points, beams))

    def uvs(self, points: Floats, beams: Ints) -> Floats:
        halves = 0.5 / self.spreads(points, beams)
        return np.array([0.5 + points[:, 0] * halves, 0.5 - points[:, 1] * halves]).T

    def offsets(self, points: Floats, beams: Ints) -> Floats:
        """(n, 3) in the world, from the origins of the volumes."""
        return each_times(self.volumes.axes, beams, points[:, LOCAL])

    def edge_lengths(self, corners: Floats, beams: Ints) -> Floats:
        """(n, 3) in widths of the picture, for the edge that starts at each corner of (n, 3, COLUMNS)."""
        starts, ends = (each[..., LOCAL].reshape(-1, 3) for each in (corners, np.roll(corners, -1, axis=1)))
        beams = np.repeat(beams, 3)
        lengths = np.linalg.norm(self.offsets(ends - starts, beams), axis=1)
        return np.asarray(lengths / self.widths((starts + ends) / 2, beams)).reshape(-1, 3)

    def throws(self, points: Floats, beams: Ints) -> Floats:
        """(n, 3) unit vectors, the way that the picture travels."""
        forwards = take_rows(self._forwards, beams)
        if not self.perspective.any():
            return forwards
        return np.where(self.perspective[beams, None], normalize(self.offsets(points, beams)), forwards)

    def cosines(self, points: Floats, beams: Ints) -> Floats:
        """Of the angle from face on."""
        (x, y, z), (a, b, c) = points[:, NORMAL].T, self.throws(points, beams).T
        return np.asarray((x * a + y * b + z * c) / -np.sqrt(x * x + y * y + z * z + 1e-30))

    def fades(self, points: Floats, beams: Ints) -> Floats:
        depths = np.clip(points[:, 2], END_MARGIN, 1 - END_MARGIN)
        ramps, cosines = take_rows(self.ramps, beams), self.cosines(points, beams)
        return fade(ramps, self.ends[beams], self.perspective[beams], cosines, depths)

    def lifts(self, points: Floats, beams: Ints, lift: float | None, floors: Floats | None = None) -> Floats:
        """(n, 3) steps off the surface. Going back along the throw leaves no crack at a sharp edge.

        floors: for each beam, the height of what lies there already.
        """
        steps, normals = -self.throws(points, beams), points[:, NORMAL]
        clearances = np.einsum("nk,nk->n", steps, normals)
        slanted = np.flatnonzero(clearances < LEAST_CLEARANCE)
        steps[slanted] += normals[slanted] * (LEAST_CLEARANCE - clearances[slanted, None])
        heights = (1 + self.ranks[beams]) * (LIFT * self.widths(points, beams) if lift is None else lift)
        if floors is not None:
            heights += floors[beams] / np.maximum(clearances, LEAST_CLEARANCE)
        return np.asarray(steps * heights[:, None])
