"""A batch of decals that are cut together, and the meshes that they paint or are blocked by.

A *point* is a corner of a clipped polygon. It is a row of numbers that all vary linearly across a triangle,
so clipping interpolates them without knowing what they mean.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trompe.decals.decals import Decals
from trompe.decals.fading import facing_ramps, fade
from trompe.decals.receivers import ANY_ACTOR, find_receivers
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.batching import each_times, take_rows
from trompe.geometry.transforms import normalize
from trompe.models.mesh import Mesh
from trompe.models.model import Model
from trompe.scene.camera import ALL_LAYERS
from trompe.scene.raycasting import Found, find_others
from trompe.scene.scene import Scene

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


class DecalBatch:
    """The decals in `rows` of a collection. Methods take (n, COLUMNS) points, and the beam of each.

    ranks: how high each lies among all the decals, from 0 to 1.
    """

    def __init__(self, decals: Decals, rows: Ints, ranks: Floats) -> None:
        self.rows, self.ranks, self.volumes = rows, ranks, decals.volumes(rows)
        self.perspective, self.occludes = self.volumes.perspective, decals.occludes(rows)
        self.ramps, self.ends = facing_ramps(decals.items, rows), decals.items["fade_ends"][rows]
        self._full_widths = 2 * np.linalg.norm(self.volumes.axes[..., 0], axis=1)
        self._forwards = normalize(self.volumes.axes[..., 2])

    def spreads(self, points: Floats, decals: Ints) -> Floats:
        """What x and y are at the picture's top right corner, at each point's depth."""
        if not self.perspective.any():
            return np.broadcast_to(1.0, len(points))
        return np.where(self.perspective[decals], points[:, 2], 1)

    def widths(self, points: Floats, decals: Ints) -> Floats:
        """How many metres wide the picture is there."""
        return np.asarray(self._full_widths[decals] * self.spreads(points, decals))

    def uvs(self, points: Floats, decals: Ints) -> Floats:
        halves = 0.5 / self.spreads(points, decals)
        return np.array([0.5 + points[:, 0] * halves, 0.5 - points[:, 1] * halves]).T

    def offsets(self, points: Floats, decals: Ints) -> Floats:
        """(n, 3) in the world, from the origins of the volumes."""
        return each_times(self.volumes.axes, decals, points[:, LOCAL])

    def edge_lengths(self, corners: Floats, decals: Ints) -> Floats:
        """(n, 3) in widths of the picture, for the edge that starts at each corner of (n, 3, COLUMNS)."""
        starts, ends = (each[..., LOCAL].reshape(-1, 3) for each in (corners, np.roll(corners, -1, axis=1)))
        decals = np.repeat(decals, 3)
        lengths = np.linalg.norm(self.offsets(ends - starts, decals), axis=1)
        return np.asarray(lengths / self.widths((starts + ends) / 2, decals)).reshape(-1, 3)

    def throws(self, points: Floats, decals: Ints) -> Floats:
        """(n, 3) unit vectors, the way that the picture travels."""
        forwards = take_rows(self._forwards, decals)
        if not self.perspective.any():
            return forwards
        return np.where(self.perspective[decals, None], normalize(self.offsets(points, decals)), forwards)

    def cosines(self, points: Floats, decals: Ints) -> Floats:
        """Of the angle from face on."""
        (x, y, z), (a, b, c) = points[:, NORMAL].T, self.throws(points, decals).T
        return np.asarray((x * a + y * b + z * c) / -np.sqrt(x * x + y * y + z * z + 1e-30))

    def fades(self, points: Floats, decals: Ints) -> Floats:
        depths = np.clip(points[:, 2], END_MARGIN, 1 - END_MARGIN)
        ramps, cosines = take_rows(self.ramps, decals), self.cosines(points, decals)
        return fade(ramps, self.ends[decals], self.perspective[decals], cosines, depths)

    def lifts(self, points: Floats, decals: Ints, lift: float | None, floors: Floats | None = None) -> Floats:
        """(n, 3) steps off the surface. Going back along the throw leaves no crack at a sharp edge.

        floors: for each beam, the height of what lies there already.
        """
        steps, normals = -self.throws(points, decals), points[:, NORMAL]
        clearances = np.einsum("nk,nk->n", steps, normals)
        slanted = np.flatnonzero(clearances < LEAST_CLEARANCE)
        steps[slanted] += normals[slanted] * (LEAST_CLEARANCE - clearances[slanted, None])
        heights = (1 + self.ranks[decals]) * (LIFT * self.widths(points, decals) if lift is None else lift)
        if floors is not None:
            heights += floors[decals] / np.maximum(clearances, LEAST_CLEARANCE)
        return np.asarray(steps * heights[:, None])


class Target(NamedTuple):
    """Pairs of a beam and a copy of `mesh`. Each array has a row for each pair."""

    mesh: Mesh
    decals: Ints
    objects: Ints
    world_from_model: Floats


def receivers(onto: Scene | Model, decals: Decals, batch: DecalBatch) -> Iterator[Target]:
    if isinstance(onto, Model):
        yield from _of_model(onto, np.arange(len(batch.rows)))
        return
    table, queries = onto.actors.refreshed(), decals.queries(batch.rows, onto)
    seeking, parts, _ = find_receivers(table, queries)
    for kind in np.unique(kinds := table.parts["kind"][parts]):
        alike = parts[kinds == kind]
        rows = table.parts["row"][alike]
        mesh = table.rows["model"][rows[0]].meshes[table.parts["index"][alike[0]]]
        matrices = table.rows["world_from_model"][rows]
        yield Target(mesh, seeking[kinds == kind], table.rows["object_id"][rows], matrices)

    masks = queries.masks * (queries.only == ANY_ACTOR)
    for found in find_others(onto.others(), lambda bvh: bvh.overlaps(*batch.volumes.bounds), ALL_LAYERS):
        yield from _of_found(found, np.flatnonzero(masks[found.queries] & onto[found.objects[0]].layers))


def occluders(onto: Scene | Model, batch: DecalBatch) -> Iterator[Target]:
    """Whatever is shown stands in the way, painted or not, unless it turns to face the camera."""
    if isinstance(onto, Model):
        yield from _of_model(onto, np.flatnonzero(batch.occludes))
        return
    table = onto.actors.refreshed()
    turning = table.rows["object_id"][table.rows["faces_camera"]]
    for found in onto.find_solids(lambda bvh: bvh.overlaps(*batch.volumes.bounds), ALL_LAYERS):
        blocks = batch.occludes[found.queries] & ~np.isin(found.objects, turning)
        yield from _of_found(found, np.flatnonzero(blocks))


def _of_model(model: Model, decals: Ints) -> Iterator[Target]:
    for mesh in model.meshes:
        yield Target(mesh, decals, np.zeros_like(decals), np.broadcast_to(np.eye(3, 4), (len(decals), 3, 4)))


def _of_found(found: Found, pairs: Ints) -> Iterator[Target]:
    for mesh in found.model.meshes if len(pairs) else ():
        yield Target(mesh, found.queries[pairs], found.objects[pairs], found.world_from_model[pairs])
