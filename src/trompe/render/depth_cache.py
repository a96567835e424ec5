"""Depth maps of the scene that are kept between frames, and drawn again only when what they see changes.

A cache has numbered *entries*. Each is one depth map, or one tile of a map, with an AABB round all that it
sees. An entry goes stale when an actor changes inside its AABB, or when any other drawable changes its
`depth_state`. The owner keeps the textures, and decides which stale entries are worth drawing in this frame.

For a map that scrolls, make each tile an entry, and `place` only the tiles that come in at the edge.
"""

from itertools import product

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.bvh import Bvh
from trompe.gpu.recorder import Attachment
from trompe.render.painter import FrameJob
from trompe.scene.actor_table import NOWHERE, ActorTable
from trompe.scene.view import View


class DepthCache:
    """Call `invalidate` once a frame, and then `update`, or `place` and `draw`.

    stale: whether each entry needs drawing. One that was never placed does not.
    bounds: (entries, 2, 3), each one's AABB in the world.
    """

    def __init__(self, entries: int) -> None:
        self.stale = np.zeros(entries, bool)
        self.bounds = np.tile(NOWHERE, (entries, 1, 1))
        self._views: dict[int, View] = {}
        self._bvh: Bvh | None = None
        self._unfitted = np.zeros(entries, bool)
        self._state: object = None
        # Each actor's AABB at that revision of their table, or NOWHERE if these maps do not see it.
        self._actor_bounds, self._revision = np.zeros((0, 2, 3)), -1

    def invalidate(self, job: FrameJob, view: View) -> None:
        """Mark what the scene's changes have made stale. `view` has the entries' `layers` and `is_sun`."""
        state = job.scene, view.is_sun, job.scene.depth_state(view, job.time)
        is_all_stale = state != self._state
        if is_all_stale:
            self._state, self._revision = state, -1
            self.stale = self.bounds[:, 0, 0] <= self.bounds[:, 1, 0]
        if self._revision != job.scene.actors.rows.revision:
            boxes = self._changed_boxes(job.scene.actors, view)
            if len(boxes) and not is_all_stale:
                self.stale[self._fitted_bvh().overlaps(boxes[:, 0], boxes[:, 1])[1]] = True

    def update(self, job: FrameJob, entry: int, view: View, depth: Attachment) -> None:
        """Make `depth` hold what `view` sees. Pass the same View object for as long as the map stays put."""
        if self._views.get(entry) is not view:
            self._views[entry] = view
            self.place(np.array([entry]), _bounds_of(view))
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
        boxes = np.concatenate([before, now])
        return boxes[boxes[:, 0, 0] <= boxes[:, 1, 0]]

    def _fitted_bvh(self) -> Bvh:
        moved = np.flatnonzero(self._unfitted)
        if self._bvh is None:
            self._bvh = Bvh(self.bounds[:, 0], self.bounds[:, 1])
        elif len(moved):
            self._bvh.refit(moved, self.bounds[moved, 0], self.bounds[moved, 1])
        self._unfitted[:] = False
        return self._bvh


def actors_in_depth(actors: ActorTable, view: View, rows: Ints | slice) -> Bools:
    """Which of those actors are drawn in a depth map from `view`."""
    # Other maps than the sun's are kept while the camera moves, so they leave out what faces the camera.
    blocks = actors.rows["casts_shadow"][rows] if view.is_sun else ~actors.rows["faces_camera"][rows]
    return np.asarray(blocks & (actors.rows["layers"][rows] & view.layers != 0))


def _bounds_of(view: View) -> Floats:
    """The (2, 3) AABB round a view's volume in the world, with a pixel to spare."""
    corners = np.array([*product((-1, 1), (-1, 1), (-view.near, -view.far))], np.float64)
    corners[:, :2] *= np.multiply(view.half_extent, 1 + 2 / min(view.size))
    if view.perspective:
        corners[:, :2] *= -corners[:, 2:]
    corners = view.origin + view.position + corners @ view.axes
    return np.array([corners.min(axis=0), corners.max(axis=0)])
