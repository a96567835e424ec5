"""Fitting each view tightly round a model, and the outline that its card is cut to."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Bools, Floats
from trompe.models.model import Model

# The outward normals of a card's edges, anticlockwise from the right.
EDGE_NORMALS = np.column_stack([f(np.arange(8) * np.pi / 4) for f in (np.cos, np.sin)])
# The tangent of the angle, off a view's own direction, up to which its outline holds.
OUTLINE_SLOPE = 0.4
# A model with more vertices than this is framed by the top and bottom of a grid of columns.
MAX_HULL_POINTS = 1 << 16
# Keeps a flat model's edge-on views, and its depth face on, from having no size. A share of the radius.
THINNEST = 0.01


class Hull(NamedTuple):
    """points: (n, 3) about the middle of `bounds`. Every vertex is within `slack` of their convex hull."""

    bounds: Floats
    points: Floats
    slack: float
    radius: float

    @classmethod
    def of(cls, model: Model) -> "Hull":
        points = np.concatenate([mesh.positions for mesh in model.meshes])
        bounds = np.array([points.min(axis=0), points.max(axis=0)])
        points = (points - bounds.mean(axis=0)).astype(np.float32)
        points, slack = (points, 0.0) if len(points) <= MAX_HULL_POINTS else _column_ends(points)
        return cls(bounds, points, slack, _radius(points, slack))

    @classmethod
    def of_each(cls, models: Iterable[Model]) -> list["Hull"]:
        """With the `bounds` and `radius` that hold them all."""
        hulls = [cls.of(model) for model in models]
        if len(hulls) == 1:
            return hulls
        corners = np.concatenate([hull.bounds for hull in hulls])
        bounds = np.array([corners.min(axis=0), corners.max(axis=0)])
        moved = [hull.points + (hull.centre - bounds.mean(axis=0)).astype(np.float32) for hull in hulls]
        pairs = list(zip(moved, (hull.slack for hull in hulls), strict=True))
        radius = max(_radius(*pair) for pair in pairs)
        return [cls(bounds, *pair, radius) for pair in pairs]

    @property
    def centre(self) -> Floats:
        centre: Floats = self.bounds.mean(axis=0)
        return centre

    def support(self, directions: Floats) -> Floats:
        """(..., 3) -> (...): the support function, the greatest dot product of each with any vertex."""
        flat = directions.reshape(-1, 3).astype(np.float32)
        # Blocks small enough to stay in the cache.
        blocks = np.array_split(flat, min(max(len(flat) * len(self.points) >> 16, 1), len(flat)))
        columns = np.ascontiguousarray(self.points.T)
        distances = np.concatenate([(block @ columns).max(axis=1) for block in blocks])
        return np.asarray(distances + self.slack * np.linalg.norm(flat, axis=1)).reshape(
            directions.shape[:-1]
        )


def fit_frames(hull: Hull, axes: Floats, cell: tuple[int, int]) -> Floats:
    """(views, 2, 3): the box that each view shows, along its axes. It leaves a rim of one empty texel."""
    low, high = -hull.support(-axes), hull.support(axes)
    sizes = np.maximum(high - low, THINNEST * hull.radius)
    sizes *= [cell[0] / (cell[0] - 2.1), cell[1] / (cell[1] - 2.1), 1.01]
    middles = (low + high) / 2
    return np.stack([middles - sizes / 2, middles + sizes / 2], axis=1).astype(np.float32)


def fit_outlines(hull: Hull, axes: Floats, frames: Floats, covered: Bools) -> Floats:
    """(views, 8, 3): for each edge of each view's card, its distance from the centre and two heights.

    covered: (views, height, width), the texels that show anything. The edges just touch them.

    Seen from off the view's axis, or in perspective, the model overhangs its flat outline. Two points
    above each edge, one at each height along the view's back axis, overhang at least as far (a hull's
    support function is convex), so a shader need only project those.
    """
    normals, tilt = EDGE_NORMALS @ axes[:, :2], OUTLINE_SLOPE * axes[:, 2:]
    distances = np.minimum(hull.support(normals), _silhouette_support(frames, covered))
    in_front = (hull.support(normals + tilt) - distances) / OUTLINE_SLOPE
    behind = (distances - hull.support(normals - tilt)) / OUTLINE_SLOPE
    return np.stack([distances, in_front, behind], axis=-1).astype(np.float32)


def _silhouette_support(frames: Floats, covered: Bools) -> Floats:
    """(views, 8): how far the covered texels go along each edge's normal; infinite in an empty view."""
    _, height, width = covered.shape
    low, high = frames[:, :1, :2], frames[:, 1:, :2]
    texel = (high - low) / (width, height)
    columns = np.hstack([covered.argmax(axis=2), width - 1 - covered[..., ::-1].argmax(axis=2)])
    rows_up = np.broadcast_to(np.tile(np.arange(height)[::-1], 2), columns.shape)
    row_ends = low + (np.stack([columns, rows_up], axis=-1) + 0.5) * texel
    distances = row_ends @ EDGE_NORMALS.T + texel @ np.abs(EDGE_NORMALS.T) / 2
    support = distances.max(axis=1, where=np.tile(covered.any(axis=2), 2)[..., None], initial=-np.inf)
    return np.where(np.isfinite(support), support, np.inf)


def _radius(points: Floats, slack: float) -> float:
    return float(np.linalg.norm(points.astype(np.float64), axis=1).max()) + slack


def _column_ends(points: Floats) -> tuple[Floats, float]:
    side = int(np.sqrt(MAX_HULL_POINTS / 2))
    low = points[:, ::2].min(axis=0)
    pitch = np.maximum(np.ptp(points[:, ::2], axis=0), 1e-30) / (side - 1)
    cells = np.rint((points[:, ::2] - low) / pitch).astype(np.int64) @ (side, 1)
    tops, bottoms = np.full(side * side, -np.inf, np.float32), np.full(side * side, np.inf, np.float32)
    np.maximum.at(tops, cells, points[:, 1])
    np.minimum.at(bottoms, cells, points[:, 1])
    used = np.flatnonzero(tops >= bottoms)
    x, z = (low + np.column_stack(np.divmod(used, side)) * pitch).T
    ends = [np.column_stack([x, heights[used], z]) for heights in (tops, bottoms)]
    return np.concatenate(ends, dtype=np.float32), float(np.hypot(*pitch)) / 2
