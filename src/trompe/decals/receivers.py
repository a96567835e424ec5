"""Which meshes each decal may paint, in three phases. Each costs more for a pair, and sees fewer pairs.

1. The decal's AABB against the scene's BVH of actors.
2. That AABB against the AABB of each of those actors' meshes.
3. The decal's own volume against each mesh's oriented box, by separating axes.
"""

from typing import NamedTuple

import numpy as np

from trompe.decals.volumes import Volumes
from trompe.geometry.arrays import Bools, Ints
from trompe.geometry.separating import touch_unit_box, touch_unit_frustum
from trompe.scene.actor_table import ActorTable

# The first includes the instances of Scatters, and the last does not.
ANY_ACTOR, NO_ACTOR, ACTORS_ONLY = -1, -2, -3
# Test this many pairs at a time, to stay in the cache.
PAIRS_AT_ONCE = 8192


class DecalQueries(NamedTuple):
    """What the search needs to know of each decal.

    masks: the layers that each paints; 0 for one that is hidden.
    only: the object id of the one actor that each paints, or `ANY_ACTOR`, `NO_ACTOR` or `ACTORS_ONLY`.
    """

    volumes: Volumes
    masks: Ints
    only: Ints


class Candidates(NamedTuple):
    """The pairs of a decal and a row of the actor table that survived the broad phase.

    meshes, touched: how many of that actor's meshes survived the second phase, and the third.
    """

    decals: Ints
    rows: Ints
    meshes: Ints
    touched: Ints


class Receivers(NamedTuple):
    """Pairs of an index into the queries and a part of the actor table, sorted by decal."""

    decals: Ints
    parts: Ints
    candidates: Candidates


def find_receivers(table: ActorTable, queries: DecalQueries) -> Receivers:
    return receivers_among(table, queries, *table.bvh.overlaps(*queries.volumes.bounds))


def receivers_among(table: ActorTable, queries: DecalQueries, decals: Ints, rows: Ints) -> Receivers:
    """As `find_receivers`, given the pairs of decals and rows that a broad phase found."""
    only = queries.only[decals]
    allowed = (only == ANY_ACTOR) | (only == ACTORS_ONLY) | (only == table.rows["object_id"][rows])
    allowed &= table.rows["layers"][rows] & queries.masks[decals] != 0
    decals, rows = decals[allowed], rows[allowed]

    pairs, parts = table.parts_of(rows)
    lows, highs = (corners[decals[pairs]] for corners in queries.volumes.bounds)
    near = table.parts_meet(parts, lows, highs)
    pairs, parts = pairs[near], parts[near]

    touching = np.zeros(len(parts), bool)
    for start in range(0, len(parts), PAIRS_AT_ONCE):
        some = slice(start, start + PAIRS_AT_ONCE)
        touching[some] = touch(table, queries.volumes, decals[pairs[some]], parts[some])
    meshes, touched = (np.bincount(each, minlength=len(rows)) for each in (pairs, pairs[touching]))
    return Receivers(decals[pairs[touching]], parts[touching], Candidates(decals, rows, meshes, touched))


def touch(table: ActorTable, volumes: Volumes, decals: Ints, parts: Ints) -> Bools:
    """Whether each of those decals' volumes meets the oriented box of its part."""
    world_from_model = table.rows["world_from_model"][table.parts["row"][parts]]
    low, high = table.parts["bounds"][parts].swapaxes(0, 1)
    inverses, starts = volumes.inverses[decals], volumes.starts[decals]
    centres = np.einsum("nij,nj->ni", inverses, table.parts["centre"][parts] - volumes.origins[decals])
    half_edges = inverses @ (world_from_model[..., :3] * (high - low)[:, None] / 2)

    touching, is_projector = np.empty(len(parts), bool), starts > 0
    if is_projector.any():
        touching[is_projector] = touch_unit_frustum(
            centres[is_projector], half_edges[is_projector], starts[is_projector]
        )
    if not is_projector.all():
        touching[~is_projector] = touch_unit_box(centres[~is_projector], half_edges[~is_projector])
    return touching
