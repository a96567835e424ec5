"""Depth maps of the scene that are kept between frames, and drawn again only when what they see changes.

A cache has numbered *entries*. Each is one depth map, or one tile of a map, with an AABB round all that it
sees. An entry goes stale when an actor changes inside its AABB, or when any other drawable changes its
`depth_state` there. The owner keeps the textures, and decides which stale entries are worth drawing.

For a map that scrolls, make each tile an entry, and `place` only the tiles that come in at the edge.
"""

from collections.abc import Iterable
from itertools import product

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.bvh import Bvh
from trompe.gpu.recorder import Attachment
from trompe.render.painter import FrameJob
from trompe.scene.actor_table import NOWHERE, ActorTable
from trompe.scene.bounds import union
from trompe.scene.drawable import DepthRegions
from trompe.scene.view import View

# So many changes at once leave few entries untouched, and one box round them all is quicker to test.
MAX_BOXES = 2000


class DepthCache:
    """Call `invalidate` once a frame, and then `update`, or `place` and `draw`.

    stale: whether each entry needs drawing. One that was never placed does not.
    bounds: (entries, 2, 3), each one's AABB in the world, or on `axes` if those are given. Maps that look
        along a slant have far smaller AABBs on their own axes.
    """

    def __init__(self, entries: int, axes: Floats | None = None) -> None:
        self._axes = np.eye(3) if axes is None else axes
        self.stale = np.zeros(entries, bool)
        self.bounds = np.tile(NOWHERE, (entries, 1, 1))
        self._views: dict[int, View] = {}
        self._bvh: Bvh | None = None
        self._unfitted = np.zeros(entries, bool)
        self._state: object = None
        self._others: dict[int, tuple[object, DepthRegions | None]] = {}
        # Each actor's AABB at that revision of their table, or NOWHERE if these maps do not see it.
        self._actor_bounds, self._revision = np.zeros((0, 2, 3)), -1

    def invalidate(self, job: FrameJob, view: View) -> None:
        """Mark what the scene's changes have made stale. `view` has the entries' `layers` and `is_sun`."""
        others = job.scene.others().items()
        states = {id: state for each, id in others if (state := each.depth_state(view, job.time)) is not None}
        state = job.scene, view.is_sun, view.layers, list(states)
        is_all_stale = state != self._state
        if is_all_stale:
            self._state, self._revision, self._others = state, -1, {}
        changed = []
        for id, own_state in states.items():
            known_state, before = self._others.get(id, (None, None))
            if own_state != known_state:
                now = job.scene[id].depth_regions(view, job.time)
                self._others[id] = own_state, now
                if before and now:
                    changed.append(_changed_regions(before, now))
                else:
                    is_all_stale = True
        if self._revision != job.scene.actors.rows.revision:
            changed.append(self._changed_boxes(job.scene.actors, view))
        if is_all_stale:
            self.stale = self.bounds[:, 0, 0] <= self.bounds[:, 1, 0]
        elif changed:
            self._mark_stale(np.concatenate(changed))

    def expire(self, ids: Iterable[int], entries: slice) -> None:
        """Mark those of `entries` that see any of some drawables, which have moved in them."""
        regions = (self._others[id][1] for id in ids if id in self._others)
        if boxes := [each.boxes for each in regions if each]:
            self._mark_stale(np.concatenate(boxes), entries)

    def update(self, job: FrameJob, entry: int, view: View, depth: Attachment) -> None:
        """Make `depth` hold what `view` sees. Pass the same View object for as long as the map stays put."""
        if self._views.get(entry) is not view:
            self._views[entry] = view
            self.place(np.array([entry]), bounds_of(view))
        if self.stale[entry]:
            self.draw(job, entry, view, depth)

    def place(self, entries: Ints, bounds: Floats) -> None:
        """Give entries new AABBs, which makes them stale. NOWHERE takes them out of use."""
        self.bounds[entries], self._unfitted[entries] = bounds, True
        self.stale[entries] = bounds[..., 0, 0] <= bounds[..., 1, 0]

    def draw(self, job: FrameJob, entry: int, view: View, depth: Attachment) -> None:
        job.draw_depth(view, depth)
        self.stale[entry] = False

    def _changed_boxes(self, actors: ActorTable, view: View) -> Floats:
        """(n, 2, 3): where the changed actors were, and where they are now."""
        rows, known = actors.rows, self._actor_bounds
        changed = rows.changed_since(self._revision)
        if is_renumbered := self._revision < rows.renumbered:
            before, known = known, known[:0]
        if arrivals := rows.rows_used - len(known):
            known = np.concatenate([known, np.tile(NOWHERE, (arrivals, 1, 1))])
        if not is_renumbered:
            before = known[changed]
        is_seen = actors_in_depth(actors, view, changed)
        known[changed] = now = np.where(is_seen[:, None, None], rows["bounds"][changed], NOWHERE)
        self._actor_bounds, self._revision = known, rows.revision
        return np.concatenate([before, now])

    def _mark_stale(self, boxes: Floats, entries: slice = slice(None)) -> None:
        boxes = boxes[boxes[:, 0, 0] <= boxes[:, 1, 0]]
        if len(boxes):
            low, high = (union(boxes)[None] if len(boxes) > MAX_BOXES else boxes).swapaxes(0, 1)
            centres, half_sizes = (low + high) / 2 @ self._axes.T, (high - low) / 2 @ np.abs(self._axes.T)
            (least, most), low, high = union(self.bounds[entries]), centres - half_sizes, centres + half_sizes
            near = ((low <= most) & (high >= least)).all(axis=1)
            met = np.zeros_like(self.stale)
            met[self._fitted_bvh().overlaps(low[near], high[near])[1]] = True
            self.stale[entries] |= met[entries]

    def _fitted_bvh(self) -> Bvh:
        moved = np.flatnonzero(self._unfitted)
        if self._bvh is None:
            self._bvh = Bvh(self.bounds[:, 0], self.bounds[:, 1])
        elif len(moved):
            self._bvh.refit(moved, self.bounds[moved, 0], self.bounds[moved, 1])
        self._unfitted[:] = False
        return self._bvh


def _changed_regions(before: DepthRegions, now: DepthRegions) -> Floats:
    """(n, 2, 3): where they were, and where they are now."""
    shared = min(len(before.boxes), len(now.boxes)) if before.settings == now.settings else 0
    same = np.flatnonzero(before.revisions[:shared] == now.revisions[:shared])
    return np.concatenate([np.delete(each.boxes, same, axis=0) for each in (before, now)])


def actors_in_depth(actors: ActorTable, view: View, rows: Ints | slice) -> Bools:
    """Which of those actors are drawn in a depth map from `view`."""
    # Other maps than the sun's are kept while the camera moves, so they leave out what faces the camera.
    blocks = actors.rows["casts_shadow"][rows] if view.is_sun else ~actors.rows["faces_camera"][rows]
    if view.smallest:
        bounds = actors.rows["bounds"][rows]
        is_large = (bounds[:, 1] - bounds[:, 0]).max(axis=1) >= view.smallest
        blocks = blocks & is_large & ~actors.rows["faces_camera"][rows]
    return np.asarray(blocks & (actors.rows["layers"][rows] & view.layers != 0))


def bounds_of(view: View) -> Floats:
    """The (2, 3) AABB round a view's volume in the world, with a pixel to spare."""
    corners = np.array([*product((-1, 1), (-1, 1), (-view.near, -view.far))], np.float64)
    corners[:, :2] *= view.outer_extent * (1 + 2 / min(view.size))
    if view.perspective:
        corners[:, :2] *= -corners[:, 2:]
    corners = view.origin + view.position + corners @ view.axes
    return np.array([corners.min(axis=0), corners.max(axis=0)])
