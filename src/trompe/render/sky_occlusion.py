"""How much of the sky each place sees, kept in volumes that are fixed in the world.

1. The scene's depth is drawn from 13 directions of the sky, and once from below to find the ground.
2. sky_columns.wgsl finds where each column of cells starts and ends, so that layers follow the ground.
3. sky_gather.wgsl tests every cell against the depth maps.
4. sky_filter.wgsl smooths the result, and fills cells that are buried from their neighbours.

The coarsest *level* holds the whole scene. Finer ones surround the camera, with centres that snap to a grid,
so a level depends only on the scene and on its `Placement`. While the camera nears a line of that grid, the
level beyond it is drawn ahead, a few maps a frame.

Details smaller than a cell are lost, and a cell is a metre wide at best in a large scene.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import look_along
from trompe.gpu.pipelines import DEPTH_FORMAT, Output, Pipeline
from trompe.gpu.recorder import Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.textures import sampler
from trompe.render.depth_cache import DepthCache, bounds_of
from trompe.render.painter import FrameJob
from trompe.render.targets import attachment, layered_attachments
from trompe.scene.bounds import solid_bounds, union
from trompe.scene.view import View

# A level has this many cells a side, and this many in each column.
CELLS, LAYERS = 128, 8
# The width in metres of the cells of each level that follows the camera.
CELL_WIDTHS = (1.0, 4.0, 16.0, 64.0)
MAX_LEVELS = len(CELL_WIDTHS) + 1
# Of the texture array: one for each level, and one for each that may be drawn ahead.
SLOTS = MAX_LEVELS + len(CELL_WIDTHS)
# In cells: the grid that a level's centre snaps to, and how far from the camera the level is used.
GRID_STEP = 16
USED_RADIUS = (CELLS - GRID_STEP) / 2 - 4
MAP_SIDE = 256
# Half a depth map's width, in cells. It must hold the used sphere, or the whole scene.
MAP_RADIUS, WHOLE_MAP_RADIUS = 72, 88
# Levels are drawn ahead for where the camera will be after these numbers of frames.
FRAMES_AHEAD = (2, 4, 8, 16)
VOLUME_FORMAT = "rgba16float"


def _sky_directions(rings: int) -> Floats:
    """The zenith, then rings of three. Each direction gives level ground the same light."""
    ring, third = np.divmod(np.arange(3 * rings), 3)
    sines = np.sqrt((3 * ring + 2.5) / (3 * rings + 1))
    # Each odd ring is opposite the one before, so that any wall hides half of the two.
    angles = np.radians(10 + 120 * third + 180 * (ring % 2) + 30 * (ring // 2))
    slanted = np.column_stack([sines * np.cos(angles), np.sqrt(1 - sines**2), sines * np.sin(angles)])
    return np.vstack([(0, 1, 0), slanted])


DIRECTIONS = _sky_directions(4)
_AXES = [look_along(direction) for direction in DIRECTIONS]
# The last map is the one from below.
MAPS = len(DIRECTIONS) + 1

share_constants(
    "SkyConstants", SKY_CELLS=CELLS, SKY_LAYERS=LAYERS, SKY_DIRECTIONS=len(DIRECTIONS), SKY_MAP_SIDE=MAP_SIDE
)
# Lengths are in cells, from the level's centre.
SKY_MAPS = Record(
    "SkyMaps",
    # Each map's right, up and back, with the place on that axis of its far plane's centre.
    axes=f"array<mat3x4f, {len(DIRECTIONS)}>",
    # Each map's depth, and what its direction counts for on a wall.
    depths_weights=f"array<vec4f, {len(DIRECTIONS)}>",
    texel="f32",
    top="f32",
    bottom="f32",
)
SKY_LEVELS = Record(
    "SkyLevels",
    places=f"array<vec4f, {MAX_LEVELS}>",  # the centre from the camera, and cells to the metre
    slots=f"array<vec4f, {MAX_LEVELS}>",  # x is where it is in the texture
    ends="vec4f",  # how far from the camera each is used
)


class Placement(NamedTuple):
    """Where a level is. top, bottom: heights between which the whole scene lies."""

    centre: tuple[float, ...]
    cell: float
    map_radius: int
    top: float
    bottom: float
    layers: int

    def sky_view(self, index: int) -> View:
        axes, radius = _AXES[index], self.map_radius * self.cell
        # Whole texels, so that the places where two placements overlap get the same values from both.
        texel = 2 * radius / MAP_SIDE
        origin = np.round(axes @ self.centre / texel) * texel @ axes
        standoff = max((self.top - self.centre[1] + radius * axes[1, 1]) / axes[2, 1], radius)
        view = self._view(origin, axes, radius, standoff, standoff + radius, MAP_SIDE)
        return replace(view, is_sun=True)

    def ground_view(self) -> View:
        """Unlike the others, it also sees ground that casts no shadow."""
        origin = np.array([self.centre[0], self.bottom, self.centre[2]])
        axes = look_along(np.array([0.0, -1.0, 0.0]))
        return self._view(origin, axes, CELLS / 2 * self.cell, 0, self.top - self.bottom, CELLS)

    def _view(
        self, origin: Floats, axes: Floats, radius: float, standoff: float, far: float, side: int
    ) -> View:
        return View(
            origin=origin,
            position=axes[2] * standoff,
            axes=axes,
            perspective=False,
            half_extent=(radius, radius),
            near=0.0,
            far=far,
            size=(side, side),
            layers=self.layers,
            # Small things hide little and move often. So people are in no level of a large scene, cars are
            # in the finest, and houses in most.
            smallest=min(2 * self.cell, 2.5 * math.sqrt(self.cell)),
        )


class _Level:
    """slot: where it is in the texture. views: the sky's, and then the one from below."""

    def __init__(self, job: FrameJob, placement: Placement, slot: int) -> None:
        self.slot, self.maps_done = slot, 0
        self.views = [*map(placement.sky_view, range(len(DIRECTIONS))), placement.ground_view()]
        # The view from below sees other things than the rest do.
        self._caches = [(DepthCache(1), view) for view in (self.views[0], self.views[-1])]
        bounds = union(np.array([bounds_of(view) for view in self.views]))
        for cache, view in self._caches:
            cache.invalidate(job, view)
            cache.place(np.array([0]), bounds[None])
            cache.stale[0] = False

    def is_stale(self, job: FrameJob) -> bool:
        for cache, view in self._caches:
            cache.invalidate(job, view)
        return any(cache.stale[0] for cache, _ in self._caches)


class SkyOcclusion:
    """One renderer's levels."""

    def __init__(self) -> None:
        self._maps, self._all_maps = layered_attachments((MAP_SIDE, MAP_SIDE), DEPTH_FORMAT, len(DIRECTIONS))
        self._maps.append(attachment((CELLS, CELLS), DEPTH_FORMAT))
        self._columns = attachment((CELLS, CELLS), VOLUME_FORMAT)
        self._gathered = attachment((CELLS * LAYERS, CELLS), VOLUME_FORMAT)
        self._volumes, self._all_volumes = layered_attachments(
            (CELLS * (LAYERS + 1), CELLS), VOLUME_FORMAT, SLOTS
        )
        # The one that was last worked on comes last. Only that one may be unfinished.
        self._levels: dict[Placement, _Level] = {}
        self._last_eye: Floats | None = None

    def update(self, job: FrameJob) -> None:
        """Bring the levels up to date, and give the job what sky_light.wgsl needs."""
        eye, bounds = job.view.origin, solid_bounds(job.scene, job.view.layers)
        if not np.isfinite(bounds).all():
            return
        whole = _whole_placement(bounds, job.view.layers)
        near = _near_placements(whole, bounds, eye)
        self._levels = {place: level for place, level in self._levels.items() if not level.is_stale(job)}
        for placement in (whole, *near):
            self._draw(job, placement, [whole, *near], frames=1)
        if self._last_eye is not None:
            self._draw_ahead(job, [whole, *near], bounds, eye - self._last_eye)
        self._last_eye = eye.copy()

        record = SKY_LEVELS.pack(ends=np.full(len(CELL_WIDTHS), 1e30))
        record["ends"][0, : len(near)] = [USED_RADIUS * each.cell for each in near]
        for index, placement in enumerate((*near, whole)):
            record["places"][0, index] = *(placement.centre - eye), 1 / placement.cell
            record["slots"][0, index, 0] = self._levels[placement].slot
        job.flags |= {"SKY_OCCLUSION"}
        job.resources = {
            **job.resources,
            "sky_levels": job.recorder.put(record),
            "sky_volumes": self._all_volumes,
            "sky_sampler": sampler(),
        }

    def _draw_ahead(self, job: FrameJob, used: list[Placement], bounds: Floats, step: Floats) -> None:
        """Go on with the level that will be needed soonest, if the camera keeps making this step."""
        kept, speed = list(used), np.linalg.norm(step)
        for frames in FRAMES_AHEAD if speed else ():
            for placement in _near_placements(used[0], bounds, job.view.origin + frames * step):
                # A longer step is a cut, after which the camera may go anywhere.
                if placement not in kept and speed < GRID_STEP / 2 * placement.cell and len(kept) < SLOTS:
                    kept.append(placement)
                    if self._draw(job, placement, kept, frames):
                        return

    def _draw(self, job: FrameJob, placement: Placement, kept: list[Placement], frames: int) -> bool:
        """Draw one frame's share of a level, and say whether there was any left to draw.

        kept: the levels whose slots must not be taken.
        """
        if placement not in self._levels:
            # The depth maps are shared, so a level that was left unfinished must start again.
            self._levels = {place: level for place, level in self._levels.items() if level.maps_done == MAPS}
            if len(self._levels) == SLOTS:
                del self._levels[next(each for each in self._levels if each not in kept)]
            slot = min(set(range(SLOTS)) - {level.slot for level in self._levels.values()})
            self._levels[placement] = _Level(job, placement, slot)
        level = self._levels[placement]
        maps = range(level.maps_done, level.maps_done + math.ceil((MAPS - level.maps_done) / frames))
        for index in maps:
            job.draw_depth(level.views[index], self._maps[index])
        level.maps_done = maps.stop
        if maps and maps.stop == MAPS:
            self._gather(job, placement, level)
        return bool(maps)

    def _gather(self, job: FrameJob, placement: Placement, level: _Level) -> None:
        resources: Resources = {
            "maps": job.recorder.put(_maps_record(placement, level.views[:-1])),
            "depths": self._all_maps,
            "ground_depths": self._maps[-1].view,
            "columns": self._columns.view,
            "gathered": self._gathered.view,
        }
        passes = {"columns": self._columns, "gather": self._gathered, "filter": self._volumes[level.slot]}
        for shader, target in passes.items():
            pipeline = Pipeline(f"render/sky_{shader}.wgsl", (Output(VOLUME_FORMAT),))
            job.recorder.fill(pipeline, resources, [target])


def _whole_placement(bounds: Floats, layers: int) -> Placement:
    """Its size and centre go by steps, so that they stay the same while things move about."""
    sizes = np.ptp(bounds, axis=0)
    # Cells much narrower than the layers are high would show as bands on what is round.
    least = np.clip(sizes[1] / LAYERS, 1e-5, CELL_WIDTHS[0])
    cell = 2 ** (math.ceil(4 * math.log2(max(sizes.max() / (CELLS - GRID_STEP), least))) / 4)
    step = GRID_STEP / 2 * cell
    bottom, top = (math.floor(bounds[0, 1] / step - 0.5) * step, math.ceil(bounds[1, 1] / step + 0.5) * step)
    x, _, z = _snapped(bounds.mean(axis=0), step)
    return Placement((x, (top + bottom) / 2, z), cell, WHOLE_MAP_RADIUS, top, bottom, layers)


def _near_placements(whole: Placement, bounds: Floats, eye: Floats) -> list[Placement]:
    """From fine to coarse, those that reach the scene and are clearly finer than the whole."""
    distance = np.linalg.norm(eye - np.clip(eye, *bounds))
    return [
        whole._replace(centre=_snapped(eye, GRID_STEP * cell), cell=cell, map_radius=MAP_RADIUS)
        for cell in CELL_WIDTHS
        if distance < USED_RADIUS * cell and 1.5 * cell < whole.cell
    ]


def _snapped(point: Floats, step: float) -> tuple[float, ...]:
    return tuple((np.round(point / step) * step).tolist())


def _maps_record(placement: Placement, views: list[View]) -> NDArray[np.void]:
    cell, height = placement.cell, placement.centre[1]
    record = SKY_MAPS.pack(
        texel=2 * placement.map_radius / MAP_SIDE,
        top=(placement.top - height) / cell,
        bottom=(placement.bottom - height) / cell,
    )
    # A wall gets light in proportion to the tangent of the angle from the zenith, where the ground gets 1.
    tangents = np.sqrt(1 - DIRECTIONS[:, 1] ** 2) / DIRECTIONS[:, 1]
    record["depths_weights"][0, :, 1] = tangents / tangents.sum()
    for index, view in enumerate(views):
        far_centre = view.origin - placement.centre + view.position - view.axes[2] * view.far
        record["axes"][0, index] = np.column_stack([view.axes, view.axes @ far_centre / cell])
        record["depths_weights"][0, index, 0] = view.far / cell
    return record
