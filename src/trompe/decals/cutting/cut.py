"""From decals and meshes to painted polygons: clip to each volume, then remove what the decal cannot see.

Dividing by depth makes a projector's rays parallel and keeps planes flat, so shadows can be cut along one
axis. Each decal of a batch gets its own square in that space, and all are cut at once.
"""

import math
from collections.abc import Iterator

import numpy as np

from trompe.arguments import number
from trompe.decals.cutting.batch import DecalBatch, occluders, receivers
from trompe.decals.cutting.clipped_mesh import ClippedMesh, clip_mesh
from trompe.decals.cutting.subdivision import without_holes
from trompe.decals.decals import Decals
from trompe.decals.fading import opacities_at
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.clipping import Polygons
from trompe.geometry.shadowing import unshaded
from trompe.models.model import Model
from trompe.scene.scene import Scene

# Batch sizes: large enough to hide Python's overhead, and small enough to stay in the CPU's cache.
DECALS_AT_ONCE, OCCLUDED_AT_ONCE = 128, 16
# How many triangles may make up the shadow of a cut-out.
SHADOW_DETAIL = 10_000
# Shadows start this share of the picture's width behind what casts them, so that faces which coincide
# do not shade each other.
BIAS = 1e-4
# From the middle of one decal's square to the next. Each is 2 wide.
PITCH = 3
# Depths are scaled by this. Shadows are searched along the depth, so the BVH should not split by it.
THICKNESS = 1e-4


def showing(decals: Decals, time: float | None) -> tuple[Ints, Floats]:
    """The rows of the decals that show at `time`, or at any time, from the bottom up; and every opacity."""
    decals.attachments.follow()
    items = decals.items
    opacities = items["opacity"] if time is None else opacities_at(items, slice(None), number("time", time))
    rows = np.flatnonzero(items.alive & ~items["hidden"] & (opacities > 0))
    return rows[np.argsort(items["order"][rows], kind="stable")], opacities


def cut(decals: Decals, rows: Ints, onto: Scene | Model) -> Iterator[tuple[DecalBatch, list[ClippedMesh]]]:
    """Batches of those rows, each with the polygons inside its volumes. Some of these may face away."""
    at_once = OCCLUDED_AT_ONCE if decals.occludes(rows).any() else DECALS_AT_ONCE
    for start in range(0, len(rows), at_once):
        indices = np.arange(start, min(start + at_once, len(rows)))
        batch = DecalBatch(decals, rows[indices], indices / len(rows))
        painted = [
            clip_mesh(batch, target, two_sided=target.mesh.material.double_sided)
            for target in receivers(onto, decals, batch)
        ]
        if painted and batch.occludes.any():
            inside = (clip_mesh(batch, target, two_sided=False) for target in occluders(onto, batch))
            painted = _visible(
                batch,
                [clipped.facing(batch) for clipped in painted],
                [without_holes(batch, clipped, SHADOW_DETAIL) for clipped in inside],
            )
        yield batch, [clipped for clipped in painted if not clipped.is_empty]


def _visible(batch: DecalBatch, painted: list[ClippedMesh], blocking: list[ClippedMesh]) -> list[ClippedMesh]:
    casters = np.concatenate([np.zeros((0, 3, 3)), *(_casters(batch, clipped) for clipped in blocking)])
    firsts = np.cumsum([0, *(len(clipped.decals) for clipped in painted)])
    decal_of = np.concatenate([clipped.decals for clipped in painted])
    everything = Polygons.joined(
        [
            each.polygons._replace(labels=each.polygons.labels + first)
            for each, first in zip(painted, firsts, strict=False)
        ]
    )
    occludes = batch.occludes[decal_of[everything.labels]]
    free, tested = everything.take(np.flatnonzero(~occludes)), everything.take(np.flatnonzero(occludes))

    flat = _flattened(batch, tested.points, decal_of[tested.point_labels])
    lit = unshaded(tested._replace(points=flat), casters)
    everything = Polygons.joined([free, lit._replace(points=lit.points[:, 4:] / lit.points[:, 3:4])])

    owners = np.searchsorted(firsts, everything.labels, side="right") - 1
    parts = (everything.take(np.flatnonzero(owners == index)) for index in range(len(painted)))
    return [
        clipped._replace(polygons=part._replace(labels=part.labels - first))
        for clipped, part, first in zip(painted, parts, firsts, strict=False)
    ]


def _casters(batch: DecalBatch, clipped: ClippedMesh) -> Floats:
    """(n, 3, 3) triangles, flattened."""
    points, which = clipped.polygons.points[:, :3].copy(), clipped.point_decals
    steps = BIAS * batch.widths(points, which) / np.linalg.norm(batch.volumes.axes[..., 2], axis=1)[which]
    rays = np.where(
        batch.perspective[which, None], points / batch.half_sizes(points, which)[:, None], (0, 0, 1)
    )
    return _flattened(batch, points + steps[:, None] * rays, which)[clipped.polygons.fans()[0], :3]


def _flattened(batch: DecalBatch, points: Floats, which: Ints) -> Floats:
    """x, y and depth with parallel rays; then 1 and the points' own columns, divided so as to stay linear."""
    scales = 1 / batch.half_sizes(points, which)[:, None]
    squares = np.column_stack(np.divmod(which, math.isqrt(len(batch.rows)))) * PITCH
    depths = np.where(
        batch.perspective[which, None], -scales * batch.volumes.starts[which, None], points[:, 2:3]
    )
    columns = points[:, :2] * scales + squares, depths * THICKNESS, scales, points * scales
    return np.vstack([each.T for each in columns]).T
