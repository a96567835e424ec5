"""Keeping the bins up to date. When a decal or an actor changes, only its own pairs are found again."""

import numpy as np

from trompe.decals.drawing.bins import (
    MARGIN_STEPS,
    PAIR,
    Bins,
    can_hold,
    cell_centres,
    cell_sides,
    choose_grids,
    fitting_exponents,
    halvings_for,
    in_steps,
    with_grids_for,
    wrapped,
)
from trompe.decals.drawing.records import DecalTable
from trompe.decals.receivers import ANY_ACTOR, Candidates, DecalQueries, find_receivers, receivers_among
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.bvh import Bvh
from trompe.scene.actor_table import NOWHERE
from trompe.scene.items import Values
from trompe.scene.scene import Scene

# On the GPU, rounding moves a mesh by up to this share of its size.
ROUNDING = 1e-6
# A scene is dynamic once more pairs than this are binned in each of this many frames in a row.
BUSY_PAIRS, BUSY_FRAMES = 8, 3


class Binning:
    """bounds: (slots, 2, 3), each decal's AABB. extent: (2, 3), the AABB of all that were ever binned.
    grids: the exponent of each grid.
    is_dynamic: whether so much moves that cells are kept coarse, which makes binning quick.
    """

    def __init__(self, table: DecalTable, scene: Scene, is_dynamic: bool) -> None:
        self._table, self._scene, self._others = table, scene, scene.shared_receivers()
        self.is_dynamic = is_dynamic
        self._halvings = 0 if is_dynamic else halvings_for(table.count * (1 + len(self._others)))
        self._work = self._busy_frames = 0
        self.bins, self.grids = Bins(table.count), list[int]()
        self.bounds = np.tile(NOWHERE, (table.count, 1, 1))
        self.extent = NOWHERE
        self._actors_revision = scene.actors.rows.revision
        self._actor_bounds = scene.actors.rows["bounds"].copy()
        self._bvh: Bvh | None = None
        self._unfitted = np.zeros(table.count, bool)

    def can_follow(self, scene: Scene) -> bool:
        """Whether these bins can be updated rather than rebuilt. Call it once a frame."""
        self._busy_frames, self._work = (self._busy_frames + 1) * (self._work > BUSY_PAIRS), 0
        if self._halvings and self._busy_frames >= BUSY_FRAMES:
            self.is_dynamic = True
            return False
        is_same = scene is self._scene and self._others == scene.shared_receivers()
        return is_same and scene.actors.rows.renumbered <= self._actors_revision

    def can_hold(self, queries: DecalQueries) -> bool:
        """Whether there is a grid, or room for one, that is coarse enough."""
        exponents = self._exponents(queries)
        return can_hold(with_grids_for(self.grids, exponents), exponents)

    def follow_decals(self, stale: Bools, slots: Ints, queries: DecalQueries | None) -> None:
        """Empty the stale slots, and bin those of them that hold decals, which `queries` describes."""
        self.bounds[stale] = NOWHERE
        self._unfitted |= stale
        fresh = [_NO_PAIRS]
        if queries:
            self.bounds[slots, 0], self.bounds[slots, 1] = queries.volumes.bounds
            boxes = np.concatenate([self.bounds[slots], self.extent[None]])
            self.extent = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
            self.bins.orders[slots] = self._table.records.host["order"][slots]
            self.grids = with_grids_for(self.grids, self._exponents(queries))
            fresh.append(
                self._actor_pairs(slots, queries, find_receivers(self._scene.actors, queries).candidates)
            )
            for layers, receiver in self._others.items():
                decals = np.flatnonzero((queries.masks & layers != 0) & (queries.only == ANY_ACTOR))
                everywhere = np.broadcast_to(-NOWHERE, (len(decals), 2, 3))
                fresh.append(self._pairs(slots, queries, decals, np.full(len(decals), receiver), everywhere))
        pairs = {name: np.concatenate([each[name] for each in fresh]) for name in _NO_PAIRS}
        self.bins.replace(stale, None, pairs)

    def follow_actors(self, binned: Bools) -> bool:
        """Redo the pairs of changed actors, except with slots just `binned`. True if any is near a decal."""
        rows, seen = self._scene.actors.rows, self._actors_revision
        moved, self._actors_revision = rows.changed_since(seen), rows.revision
        if not len(moved):
            return False
        if arrivals := rows.rows_used - len(self._actor_bounds):
            self._actor_bounds = np.concatenate([self._actor_bounds, np.tile(NOWHERE, (arrivals, 1, 1))])
        boxes = np.concatenate([rows["bounds"][moved], self._actor_bounds[moved]])
        self._actor_bounds[moved] = rows["bounds"][moved]
        actors, near = self._fitted_bvh().overlaps(boxes[:, 0], boxes[:, 1])
        if (due := ~binned[near]).any():
            is_now = due & (actors < len(moved))
            slots, decals = np.unique(near[is_now], return_inverse=True)
            fresh = _NO_PAIRS
            if len(slots):
                queries = self._table.queries(slots, self._scene)
                found = receivers_among(self._scene.actors, queries, decals, moved[actors[is_now]])
                fresh = self._actor_pairs(slots, queries, found.candidates)
            self.bins.replace(~binned, rows["object_id"][moved], fresh)
        return len(near) > 0

    def _fitted_bvh(self) -> Bvh:
        if self._bvh is None:
            self._bvh = Bvh(self.bounds[:, 0], self.bounds[:, 1])
        elif len(slots := np.flatnonzero(self._unfitted)):
            self._bvh.refit(slots, self.bounds[slots, 0], self.bounds[slots, 1])
        self._unfitted[:] = False
        return self._bvh

    def _actor_pairs(self, slots: Ints, queries: DecalQueries, found: Candidates) -> Values:
        rows = self._scene.actors.rows
        boxes = rows["bounds"][found.rows]
        margins = ROUNDING * np.einsum("nk->n", boxes[:, 1] - boxes[:, 0])
        boxes += margins[:, None, None] * np.array([[-1], [1]])
        pairs = self._pairs(slots, queries, found.decals, rows["object_id"][found.rows], boxes)
        return {**pairs, "meshes": found.meshes.astype(np.uint32), "touched": found.touched.astype(np.uint32)}

    def _pairs(
        self, slots: Ints, queries: DecalQueries, decals: Ints, receivers: Ints, boxes: Floats
    ) -> Values:
        """Each decal is binned only where it meets its receiver's box."""
        self._work += len(decals)
        grids = choose_grids(self.grids, self._exponents(queries))[decals]
        exponents, (lows, highs) = np.array(self.grids)[grids], queries.volumes.bounds
        low = np.floor(in_steps(np.maximum(lows[decals], boxes[:, 0]), exponents) - MARGIN_STEPS)
        high = in_steps(np.minimum(highs[decals], boxes[:, 1]), exponents) + MARGIN_STEPS
        volumes, sides = queries.volumes, cell_sides(exponents)
        inverses, first_cells = volumes.inverses[decals], cell_centres(low, exponents)
        pairs = {
            "slot": slots[decals],
            "receiver": receivers,
            "grid": grids,
            "meshes": np.ones(len(decals)),
            "touched": np.ones(len(decals)),
            "low": wrapped(low),
            "spans": np.maximum(high - low, 0),
            "first_cell": np.einsum("nij,nj->ni", inverses, first_cells - volumes.origins[decals]),
            "cell": inverses * sides[:, None],
            "is_projector": volumes.perspective[decals],
        }
        return {name: values.astype(_NO_PAIRS[name].dtype) for name, values in pairs.items()}

    def _exponents(self, queries: DecalQueries) -> Ints:
        lows, highs = queries.volumes.bounds
        return fitting_exponents(highs - lows) - self._halvings


_NO_PAIRS: Values = {name: np.zeros(0, dtype) for name, dtype in PAIR.items()}
