"""A batch of decals that are cut together, and the meshes that they paint or are blocked by.

A *point* is a corner of a clipped polygon. It is a row of numbers that all vary linearly across a triangle,
so clipping interpolates them without knowing what they mean.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trompe.decals.decals import Decals
from trompe.decals.fading import facing_ramps
from trompe.decals.receivers import ANY_ACTOR, find_receivers
from trompe.geometry.arrays import Floats, Ints, each_times, take_rows
from trompe.geometry.transforms import normalize, transform_boxes
from trompe.models.heightfield.tiles import TerrainTiles
from trompe.models.mesh import Mesh
from trompe.models.model import Model
from trompe.scene.camera import ALL_LAYERS
from trompe.scene.raycasting import Found, find_others
from trompe.scene.scene import Scene

# A point's columns: its position in its decal's space, the world normal that the angle fade uses, and its
# barycentric weights for the second and third corners of its triangle.
LOCAL, NORMAL, WEIGHTS = slice(0, 3), slice(3, 6), slice(6, 8)
COLUMNS = 8

# Keeps a decal with `fade_ends=0` at full strength right up to its ends.
END_MARGIN = 2e-6
# The default lift, in widths of the picture; and the least share of a lift that is along the normal.
LIFT, MIN_CLEARANCE = 1e-3, 0.25


def corner_weights(points: Floats) -> Floats:
    """(n, 3) barycentric weights."""
    second, third = points[:, WEIGHTS].T
    return np.column_stack([1 - second - third, second, third])


class DecalBatch:
    """Some `rows` of a collection. Methods take (n, COLUMNS) points, and each one's decal in the batch.

    ranks: how high each lies among all the decals, from 0 to 1.
    """

    def __init__(self, decals: Decals, rows: Ints, ranks: Floats) -> None:
        self.items, self.rows, self.ranks, self.volumes = decals.items, rows, ranks, decals.volumes(rows)
        self.perspective, self.occludes = self.volumes.perspective, decals.occludes(rows)
        self.are_strokes = decals.are_strokes
        self.ramps, self.ends = facing_ramps(decals.items, rows), decals.items["fade_ends"][rows]
        self._full_widths = 2 * np.linalg.norm(self.volumes.axes[..., 0], axis=1)
        self._forwards = normalize(self.volumes.axes[..., 2])

    def half_sizes(self, points: Floats, decals: Ints) -> Floats:
        """The picture's half size in the decal's space, at each point's depth."""
        if not self.perspective.any():
            return np.broadcast_to(1.0, len(points))
        return np.where(self.perspective[decals], points[:, 2], 1)

    def widths(self, points: Floats, decals: Ints) -> Floats:
        """How many metres wide the picture is there."""
        return np.asarray(self._full_widths[decals] * self.half_sizes(points, decals))

    def uvs(self, points: Floats, decals: Ints) -> Floats:
        halves = 0.5 / self.half_sizes(points, decals)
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

    def ray_directions(self, points: Floats, decals: Ints) -> Floats:
        """(n, 3) unit vectors, along the projection."""
        forwards = take_rows(self._forwards, decals)
        if not self.perspective.any():
            return forwards
        return np.where(self.perspective[decals, None], normalize(self.offsets(points, decals)), forwards)

    def cosines(self, points: Floats, decals: Ints) -> Floats:
        """The cosine of the angle between each point's normal and the way to its decal."""
        (x, y, z), (a, b, c) = points[:, NORMAL].T, self.ray_directions(points, decals).T
        return np.asarray((x * a + y * b + z * c) / -np.sqrt(x * x + y * y + z * z + 1e-30))

    def fades(self, points: Floats, decals: Ints) -> Floats:
        """(n,) from 0 to 1, by angle and by depth, for points inside their decals' volumes."""
        start, width = take_rows(self.ramps, decals).T
        facing = np.clip((self.cosines(points, decals) - start) / width, 0, 1)
        depths = np.clip(points[:, 2], END_MARGIN, 1 - END_MARGIN)
        from_end = np.where(self.perspective[decals], 1 - depths, np.minimum(depths, 1 - depths))
        return np.asarray(facing * np.clip(from_end / np.maximum(self.ends[decals], 1e-6), 0, 1))

    def lifts(self, points: Floats, decals: Ints, lift: float | None, floors: Floats | None = None) -> Floats:
        """(n, 3) offsets from the surface. Going back along the ray leaves no crack at a sharp edge.

        floors: for each decal, the lift of the decals that the model has already.
        """
        steps, normals = -self.ray_directions(points, decals), points[:, NORMAL]
        clearances = np.einsum("nk,nk->n", steps, normals)
        slanted = np.flatnonzero(clearances < MIN_CLEARANCE)
        steps[slanted] += normals[slanted] * (MIN_CLEARANCE - clearances[slanted, None])
        heights = (1 + self.ranks[decals]) * (LIFT * self.widths(points, decals) if lift is None else lift)
        if floors is not None:
            heights += floors[decals] / np.maximum(clearances, MIN_CLEARANCE)
        return np.asarray(steps * heights[:, None])


class Target(NamedTuple):
    """Pairs of a decal of the batch and a copy of `mesh`. Each array has a row for each pair."""

    mesh: Mesh
    decals: Ints
    objects: Ints
    world_from_model: Floats


def receivers(onto: Scene | Model, decals: Decals, batch: DecalBatch) -> Iterator[Target]:
    if isinstance(onto, Model):
        yield from _of_model(onto, batch, np.arange(len(batch.rows)))
        return
    table, queries = onto.actors.refreshed(), decals.queries(batch.rows, onto)
    found_decals, parts, _ = find_receivers(table, queries)
    for kind in np.unique(kinds := table.parts["kind"][parts]):
        alike = parts[kinds == kind]
        rows = table.parts["row"][alike]
        mesh = table.rows["model"][rows[0]].meshes[table.parts["index"][alike[0]]]
        matrices = table.rows["world_from_model"][rows]
        yield Target(mesh, found_decals[kinds == kind], table.rows["object_id"][rows], matrices)

    masks = queries.masks * (queries.only == ANY_ACTOR)
    for found in find_others(onto.others(), lambda bvh: bvh.overlaps(*batch.volumes.bounds), ALL_LAYERS, 0):
        yield from _of_found(
            found, batch, np.flatnonzero(masks[found.queries] & onto[found.objects[0]].layers)
        )


def occluders(onto: Scene | Model, batch: DecalBatch) -> Iterator[Target]:
    """Every visible mesh blocks a decal, even one that is not painted, unless it faces the camera."""
    if isinstance(onto, Model):
        yield from _of_model(onto, batch, np.flatnonzero(batch.occludes))
        return
    table = onto.actors.refreshed()
    turning = table.rows["object_id"][table.rows["faces_camera"]]
    for found in onto.find_solids(lambda bvh: bvh.overlaps(*batch.volumes.bounds), ALL_LAYERS):
        blocks = batch.occludes[found.queries] & ~np.isin(found.objects, turning)
        yield from _of_found(found, batch, np.flatnonzero(blocks))


def _of_model(model: Model, batch: DecalBatch, decals: Ints) -> Iterator[Target]:
    no_ids, in_place = np.zeros_like(decals), np.broadcast_to(np.eye(3, 4), (len(decals), 3, 4))
    return _of_found(Found(model, decals, no_ids, no_ids, in_place), batch, np.arange(len(decals)))


def _of_found(found: Found, batch: DecalBatch, pairs: Ints) -> Iterator[Target]:
    meshes, decals, matrices = found.model.meshes, found.queries[pairs], found.world_from_model[pairs]
    lows, highs = (corners[decals] for corners in batch.volumes.bounds)
    for index in range(len(meshes)) if len(pairs) else ():
        # Reading a terrain's tile builds it.
        if isinstance(meshes, TerrainTiles):
            centres, half_sizes = transform_boxes(matrices, meshes.tile_bounds[index, None])
            if not ((centres - half_sizes <= highs) & (centres + half_sizes >= lows)).all(axis=1).any():
                continue
        yield Target(meshes[index], decals, found.objects[pairs], matrices)
