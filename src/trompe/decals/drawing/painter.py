"""Drawing every decal of a scene, as one modifier of the surfaces that they land on.

Each decal has a record (records.py), and is listed in those cells of its receivers that its volume meets
(binning.py). A fragment of a mesh or an impostor looks up its own cell, and blends those decals into its
surface (paint_decals.wgsl). So a decal is lit and shadowed with what it lies on, and cannot z-fight.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from trompe.decals.decals import Decals
from trompe.decals.drawing.binning import Binning
from trompe.decals.drawing.bins import MAX_GRIDS, STEP_BITS, cell_sides, in_steps, wrapped
from trompe.decals.drawing.depth_maps import ProjectorDepthMaps, tile_layout
from trompe.decals.drawing.records import FEATURES, ORIGIN_STEP, DecalAtlas, DecalTable
from trompe.geometry.arrays import Bools, Floats
from trompe.gpu.pipelines import Pipeline
from trompe.gpu.recorder import Pass, Resources
from trompe.gpu.records import Record, split_steps
from trompe.gpu.shaders import flags_of
from trompe.gpu.textures import sampler
from trompe.render.blending import BLENDED_OUTPUTS, TransparentDraw
from trompe.render.painter import FrameJob, ModifierScope, Painter
from trompe.scene.actor_table import NOWHERE

SETTINGS = Record(
    "DecalSettings",
    # For each grid: the eye's position in whole steps, and 1 if the grid has layers; then its fraction of a
    # step, and the steps in a metre.
    eye_steps=f"array<vec4u, {MAX_GRIDS}>",
    eye_within_step=f"array<vec4f, {MAX_GRIDS}>",
    only_image="vec4u",  # the fifth texel, if it is the same in every record
    eye="vec3i",  # in units of ORIGIN_STEP
    bucket_shift="u32",
    eye_rest="vec3f",
    tiles_across="u32",
    atlas_size="vec2f",
    tile_side="u32",
)
EDGE_VERTICES = 24


class DecalGpuState:
    """All that the GPU holds of a scene's decals, kept up to date from frame to frame.

    flags: the shader flags that the decals need. scope: the objects and the AABB that they paint.
    counts: the pairs that pass each phase of the search for receivers, as `Stats` names them.
    """

    def __init__(
        self, job: FrameJob, collections: Sequence[Decals], atlas: DecalAtlas, *, is_dynamic: bool
    ) -> None:
        self.atlas, self.table = atlas, DecalTable(collections, atlas)
        self.binning = Binning(self.table, job.scene, is_dynamic)
        self.depth_maps: ProjectorDepthMaps | None = None
        self.flags: frozenset[str] = frozenset()
        self.counts: dict[str, int] = {}
        self.scope = ModifierScope(np.zeros(0, np.int64), NOWHERE)
        self.follow(job, collections)

    def follow(self, job: FrameJob, collections: Sequence[Decals]) -> bool:
        """Catch up with whatever has changed. Returns False if the state must be built anew."""
        table, binning = self.table, self.binning
        if not (table.can_hold(collections) and binning.can_follow(job.scene)):
            return False
        stale, filled = table.take_changes()
        queries = table.queries(filled, job.scene) if len(filled) else None
        if queries and not binning.can_hold(queries):
            return False
        if has_changed := stale.any() or not self.counts:
            table.rewrite(stale, filled, queries.volumes if queries else None, job.time)
            binning.follow_decals(stale, filled, queries)
            self.flags = self._needed_flags()
        if binning.follow_actors(binned=stale) or has_changed:
            self._count()
        self._assign_tiles(job, stale)
        table.set_time(job.time)
        table.upload()
        return True

    def _needed_flags(self) -> frozenset[str]:
        grids = len(self.binning.grids)
        return flags_of(
            **{name: needs.any() for name, needs in zip(FEATURES, self.table.features, strict=True)},
            DECAL_BUMPS=self.atlas.has_bumps,
            DECAL_IMAGES=len(self.atlas.packing.sizes) > 1,
            DECAL_GRIDS_2=grids == 2,
            DECAL_GRIDS_4=grids > 2,
        )

    def _count(self) -> None:
        pairs = self.binning.bins.pairs
        meshes, touched = (pairs[name] * pairs.alive for name in ("meshes", "touched"))
        self.counts = {
            "decal_actors": pairs.count,
            "decal_meshes": int(meshes.sum()),
            "decal_receivers": int(touched.sum()),
        }
        self.scope = ModifierScope(np.unique(pairs["receiver"][touched > 0]), self.binning.extent)

    def _assign_tiles(self, job: FrameJob, stale: Bools) -> None:
        if "DECAL_OCCLUSION" not in self.flags:
            self.depth_maps = None
            return
        layout = tile_layout(int(np.count_nonzero(self.table.occludes)), job.quality.shadow_map_side)
        if self.depth_maps is None or self.depth_maps.layout != layout:
            self.depth_maps, stale = ProjectorDepthMaps(layout, self.table), self.table.occludes
        if stale.any():
            self.depth_maps.assign_tiles(stale, self.binning.bounds)


class DecalPainter(Painter[Decals]):
    def __init__(self) -> None:
        self._atlas: DecalAtlas | None = None
        self._state: DecalGpuState | None = None

    def assign(self, drawables: dict[Decals, int]) -> None:
        self._collections = list(drawables)
        if self._atlas is None or list(self._atlas.first_images) != self._collections:
            self._atlas = self._state = None  # Frees the old ones first.
            self._atlas = DecalAtlas(self._collections)

    def upload(self, job: FrameJob) -> None:
        assert self._atlas
        shown = [each for each in self._collections if each.visible and each.layers & job.view.layers]
        job.scene.actors.refreshed(job.view)
        for decals in shown:
            decals.attachments.follow(job.view)
        state = self._state
        if state is None or not state.follow(job, shown):
            is_dynamic = bool(state and state.binning.is_dynamic)
            state = DecalGpuState(job, shown, self._atlas, is_dynamic=is_dynamic)
        self._state = state
        job.counters.counts.update(state.counts, decals=sum(map(len, shown)))

    def prepare_surfaces(self, job: FrameJob) -> None:
        state = self._state
        assert state
        if state.depth_maps:
            state.depth_maps.update(job)
        self._resources: Resources = {
            "decal_settings": job.recorder.put(_settings(state, job.view.origin)),
            "decal_records": state.table.records.view,
            "decal_bins": state.binning.bins.table.view,
            "decal_sampler": sampler(mipmap_filter="linear" if job.quality.supersampled else "nearest"),
            **state.atlas.resources,
            **({"decal_depth_maps": state.depth_maps.maps.view} if state.depth_maps else {}),
        }
        if len(state.scope.object_ids):
            job.modify_surfaces(
                "decals/drawing/paint_decals.wgsl",
                state.flags,
                self._resources,
                order=0,
                impostors=True,
                scope=state.scope,
            )

    def transparent_draws(self, job: FrameJob) -> list[TransparentDraw]:
        assert self._state
        outlined = [decals for decals in self._state.table.ranges if decals.show_volumes and len(decals)]
        return [TransparentDraw(-np.inf, partial(self._draw_volumes, decals)) for decals in outlined]

    def _draw_volumes(self, decals: Decals, drawing: Pass, _: frozenset[str], resources: Resources) -> None:
        assert self._state
        flags, first = self._state.flags, self._state.table.ranges[decals].start
        pipeline = Pipeline("decals/drawing/volumes.wgsl", BLENDED_OUTPUTS, flags, "test", lines=True)
        encoder = drawing.use(pipeline, {**resources, **self._resources})
        encoder.draw(EDGE_VERTICES * decals.items.rows_used, first_vertex=EDGE_VERTICES * first)


def _settings(state: DecalGpuState, origin: Floats) -> NDArray[np.void]:
    exponents = np.resize(state.binning.grids or [0], MAX_GRIDS)
    steps, sides = in_steps(origin[None], exponents), cell_sides(exponents)
    eye, eye_rest = split_steps(origin, ORIGIN_STEP)
    tiles_across, tile_side = state.depth_maps.layout if state.depth_maps else (1, 1)
    settings = SETTINGS.pack(
        eye_within_step=np.column_stack([steps % 1, 2**STEP_BITS / sides[:, 0]]),
        only_image=state.atlas.first_image_texel,
        eye=eye,
        eye_rest=eye_rest,
        bucket_shift=32 - state.binning.bins.bits,
        atlas_size=state.atlas.packing.size,
        tiles_across=tiles_across,
        tile_side=tile_side,
    )
    settings["eye_steps"] = np.column_stack([wrapped(steps), sides[:, 0] == sides[:, 1]])
    return settings
