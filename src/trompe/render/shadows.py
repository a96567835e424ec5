"""Cascaded shadow maps for the sun, which are kept between frames and scroll with the camera.

shadow_layout.py says which tiles the view needs. One is drawn only if its place in the map holds another, or
if something in it has changed. A *page* is a block of tiles that fills a map exactly. Every tile is drawn
with its page's view under a scissor, so its texels are the same whichever tiles are drawn with it, and
wherever the camera is.

What sways or walks is drawn at a *moment* that it chooses for each cascade: see `Drawable.moment_in`.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Area, Floats, Ints
from trompe.geometry.transforms import look_along
from trompe.gpu.buffers import upload_buffer
from trompe.gpu.pipelines import DEPTH_FORMAT, Pipeline
from trompe.gpu.recorder import Attachment, Resource, Resources
from trompe.gpu.records import Record, share_constants
from trompe.render.depth_cache import DepthCache
from trompe.render.painter import FrameJob
from trompe.render.shadow_layout import (
    DEPTH,
    HANDOVER,
    MAX_CASCADES,
    RATIO,
    TILES,
    USABLE,
    Cascade,
    Layout,
    lay_out,
    rectangles,
)
from trompe.render.targets import layered_attachments
from trompe.scene.bounds import lit_bounds
from trompe.scene.camera import NO_FAR_PLANE
from trompe.scene.lights import Sun
from trompe.scene.view import View

share_constants(
    "ShadowConstants", HANDOVER=HANDOVER, CASCADE_RATIO=float(RATIO), DEPTH_IN_WIDTHS=float(DEPTH)
)
CASCADES = Record(
    "Cascades",
    map_from_world="mat3x4f",  # for a map that is one metre wide
    maps=f"array<vec4f, {MAX_CASCADES}>",  # by layer: where the eye is in the map, and one over its width
    start="f32",
    first_end="f32",
    last="f32",
    first_layer="f32",
    layers="f32",
    shadow_distance="f32",
    texel="f32",  # as a share of a map's width
)
_CLEAR = Pipeline("render/clear_depth.wgsl", (), depth="replace")
# A card may reach this many texels beyond the box that it is culled by.
_OVERHANG_TEXELS = 4


class ShadowMaps:
    def __init__(self, side: int) -> None:
        self._side = side
        self.layers: list[Attachment] = []
        self._drawn_for: object = None

    def update(self, job: FrameJob, sun: Sun) -> None:
        """Draw the tiles that the frame lacks, and give the frame what shadows.wgsl needs."""
        axes, distance = look_along(sun.unit_direction), sun.shadow_distance or math.inf
        layout = lay_out(job.view, axes, lit_bounds(job.scene, job.view), distance)
        self._allocate(len(layout.cascades))
        # A frame that was cut short leaves new painters, and tiles that were never drawn.
        if self._drawn_for != (drawn_for := (axes.tolist(), len(self.layers), job.painters)):
            self._drawn_for, self._cache = drawn_for, DepthCache(len(self.layers) * TILES**2, axes)
            # The tile that each entry holds, and its cascade's width and back.
            self._held = np.full((len(self._cache.stale), 4), np.nan)
            self._moments: list[dict[int, float | None]] = [{} for _ in self.layers]
        self._cache.invalidate(job, replace(job.view, is_sun=True))
        for number, cascade in enumerate(layout.cascades, layout.first_number):
            self._expire_moved(job, axes, cascade, number % len(self.layers))
            self._draw_missing(job, axes, cascade, number % len(self.layers))
        job.flags |= {"SHADOWS"}
        record = self._record(layout, axes, job.view.origin, distance)
        job.resources = {**job.resources, **self._resources(job.recorder.put(record))}

    def aim_at_sphere(self, radius: float, sun: Sun) -> tuple[View, Resources]:
        """The view for `layers[0]` that sees all within `radius` of the origin, and the resources."""
        self._allocate(1)
        axes, width = look_along(sun.unit_direction), 2 * radius / USABLE
        cascade = Cascade(width, -width, np.zeros((0, 2), np.int64))
        view = self._page_view(axes, cascade, np.zeros(2, np.int64))
        record = self._record(Layout([cascade], 0, 0.0, width), axes, view.origin + axes[2] * width, math.inf)
        view = replace(view, origin=np.zeros(3), position=view.position - axes[2] * width)
        return view, self._resources(upload_buffer(record, "UNIFORM"))

    def _allocate(self, count: int) -> None:
        if count > len(self.layers):
            self.layers, self._all_layers = layered_attachments((self._side, self._side), DEPTH_FORMAT, count)

    def _expire_moved(self, job: FrameJob, axes: Floats, cascade: Cascade, layer: int) -> None:
        view = replace(self._page_view(axes, cascade, np.zeros(2, np.int64)), wind=job.view.wind)
        moments = {id: each.moment_in(view, job.time) for each, id in job.scene.others().items()}
        moved = (id for id, moment in moments.items() if moment != self._moments[layer].get(id))
        self._cache.expire(moved, slice(layer * TILES**2, (layer + 1) * TILES**2))
        self._moments[layer] = moments

    def _draw_missing(self, job: FrameJob, axes: Floats, cascade: Cascade, layer: int) -> None:
        entries = _entries(cascade.tiles, layer)
        is_other = (self._held[entries] != _names(cascade, cascade.tiles)).any(axis=1)
        missing = cascade.tiles[is_other | self._cache.stale[entries] | (not job.shortcuts)]
        for first, last in rectangles(missing) if len(missing) else ():
            (left, top), (right, bottom) = first % TILES / TILES, (last % TILES + 1) / TILES
            area = Area(*(round(self._side * each) for each in (left, top, right - left, bottom - top)))
            spare = 2 * _OVERHANG_TEXELS / self._side
            window = 2 * left - 1 - spare, 1 - 2 * bottom - spare, 2 * right - 1 + spare, 1 - 2 * top + spare
            view = self._page_view(axes, cascade, first // TILES)
            view = replace(view, layers=job.view.layers, window=window, wind=job.view.wind)
            depth = Attachment(self.layers[layer].view, scissor=area)
            job.recorder.fill(_CLEAR, {}, [], depth)
            for painter in job.painters:
                painter.draw_depth(job, view, depth)

            tiles = np.indices((last - first + 1).tolist()).reshape(2, -1).T + first
            entries = _entries(tiles, layer)
            self._held[entries] = _names(cascade, tiles)
            self._cache.place(entries, self._bounds_of(cascade, tiles))
            self._cache.stale[entries] = False
            job.counters.counts["shadow_tiles"] += len(tiles)

    def _page_view(self, axes: Floats, cascade: Cascade, page: Ints) -> View:
        width = cascade.width
        return View(
            origin=np.array([*(page + 0.5) * (width, -width), cascade.back]) @ axes,
            position=axes[2] * DEPTH * width,
            axes=axes,
            perspective=False,
            half_extent=(width / 2, width / 2),
            near=0.0,
            far=DEPTH * width,
            size=(self._side, self._side),
            is_sun=True,
        )

    def _bounds_of(self, cascade: Cascade, tiles: Ints) -> Floats:
        """(n, 2, 3), on the sun's axes."""
        middles = np.insert((tiles + 0.5) * (1, -1) / TILES, 2, DEPTH / 2, axis=1)
        half_side = 0.5 / TILES + _OVERHANG_TEXELS / self._side
        boxes = middles[:, None] + np.outer((-1, 1), (half_side, half_side, DEPTH / 2))
        return np.asarray(boxes * cascade.width + (0, 0, cascade.back))

    def _record(self, layout: Layout, axes: Floats, eye: Floats, distance: float) -> NDArray[np.void]:
        maps, (x, y, z) = np.zeros((MAX_CASCADES, 4)), axes @ eye
        for number, (width, back, _) in enumerate(layout.cascades, layout.first_number):
            maps[number % len(self.layers)] = (
                x / width % 1,
                -y / width % 1,
                (z - back) / (DEPTH * width),
                1 / width,
            )
        return CASCADES.pack(
            map_from_world=np.column_stack([axes * [[1], [-1], [1 / DEPTH]], np.zeros(3)]),
            maps=maps,
            start=layout.start,
            first_end=layout.first_end,
            last=len(layout.cascades) - 1,
            first_layer=layout.first_number % len(self.layers),
            layers=len(self.layers),
            shadow_distance=min(distance, NO_FAR_PLANE),
            texel=1 / self._side,
        )

    def _resources(self, cascades: Resource) -> Resources:
        return {"cascades": cascades, "shadow_maps": self._all_layers}


def _entries(tiles: Ints, layer: int) -> Ints:
    return np.asarray(tiles % TILES @ (1, TILES) + layer * TILES**2)


def _names(cascade: Cascade, tiles: Ints) -> Floats:
    return np.column_stack([tiles, np.broadcast_to(cascade[:2], tiles.shape)])
