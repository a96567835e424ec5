"""Drawing every decal of a scene, as one modifier of the surfaces that they land on.

Each decal has a record (slots.py), and is listed in the cells of its receivers that its volume meets
(binning.py). A mesh's fragment looks up its own cell and lays those decals on its surface
(paint_decals.wgsl), so a decal is lit and shadowed with what it lies on, and has no depth to fight over.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from trompe.decals.drawing.binning import Binning
from trompe.decals.drawing.grids import MAX_GRIDS, STEP_BITS, in_steps, wrapped
from trompe.decals.drawing.records import only_image, split
from trompe.decals.drawing.sheets import Sheets
from trompe.decals.drawing.sight import SightMaps, tile_layout
from trompe.decals.drawing.slots import FEATURES, Slots
from trompe.geometry.arrays import Bools, Ints
from trompe.gpu.pipelines import Pipeline
from trompe.gpu.recorder import Pass, Resources
from trompe.gpu.records import Record
from trompe.gpu.shaders import flags_of
from trompe.gpu.textures import sampler
from trompe.render.blending import BLENDED_OUTPUTS, TransparentDraw
from trompe.render.painter import FrameJob, Painter

if TYPE_CHECKING:
    from trompe.decals.decals import Decals

SETTINGS = Record(
    "DecalSettings",
    # For each grid: the eye's whole steps; and the rest of a step, with the steps in a metre.
    eye_steps=f"array<vec4u, {MAX_GRIDS}>",
    eye_within_step=f"array<vec4f, {MAX_GRIDS}>",
    only_image="vec4u",  # the fifth texel, where every record has the same
    eye="vec3f",
    bucket_shift="u32",
    eye_rest="vec3f",
    tiles_across="u32",
    sheet_size="vec2f",
    tile_side="u32",
)
EDGE_VERTICES = 24


class DecalPainter(Painter["Decals"]):
    def __init__(self) -> None:
        self._sheets: Sheets | None = None
        self._is_whole = False

    def assign(self, drawables: dict["Decals", int]) -> None:
        self._collections = list(drawables)
        if self._sheets is None or list(self._sheets.first_images) != self._collections:
            self._sheets, self._is_whole = None, False  # Frees the old one first.
            self._sheets = Sheets(self._collections)

    def upload(self, job: FrameJob) -> None:
        self._shown = [each for each in self._collections if each.visible and each.layers & job.view.layers]
        job.tally.counts["decals"] += sum(map(len, self._shown))
        job.scene.actors.refreshed(job.view)
        for decals in self._shown:
            decals.attachments.follow(job.view)
        can_follow = (
            self._is_whole and self._slots.can_hold(self._shown) and self._binning.can_follow(job.scene)
        )
        # An error from here on leaves things half done, and the next frame then starts afresh.
        was_whole, self._is_whole = self._is_whole, False
        if not (can_follow and self._follow(job)):
            assert self._sheets
            self._slots = Slots(self._shown, self._sheets)
            self._binning = Binning(
                self._slots, job.scene, is_restless=was_whole and self._binning.is_restless
            )
            self._sight: SightMaps | None = None
            self._flags: frozenset[str] | None = None
            self._follow(job)
        self._slots.age(job.time)
        self._slots.upload()
        job.tally.counts.update(self._survivors)

    def prepare_surfaces(self, job: FrameJob) -> None:
        assert self._sheets
        assert self._flags is not None
        self._resources = {
            "decal_settings": job.recorder.put(self._settings(job)),
            "decal_records": self._slots.records.view,
            "decal_bins": self._binning.bins.table.view,
            "decal_sampler": sampler(mipmap_filter="linear" if job.quality.supersampled else "nearest"),
            **self._sheets.resources,
        }
        if self._sight:
            self._update_sight(job, self._sight)
            self._resources["decal_sight"] = self._sight.maps.view
        if self._survivors["decal_receivers"]:
            job.modify_surfaces("decals/drawing/paint_decals.wgsl", self._flags, self._resources, turn=0)
        self._is_whole = True

    def transparent_draws(self, job: FrameJob) -> list[TransparentDraw]:
        outlined = [decals for decals in self._shown if decals.show_volumes and len(decals)]
        return [TransparentDraw(-np.inf, partial(self._draw_volumes, decals)) for decals in outlined]

    def _follow(self, job: FrameJob) -> bool:
        """Catch up with whatever has changed. False if that takes a fresh start."""
        slots, binning = self._slots, self._binning
        stale, filled = slots.take_changes()
        seekers = slots.seekers(filled, job.scene) if len(filled) else None
        if seekers and not binning.can_hold(seekers):
            return False
        if has_changed := self._flags is None or stale.any():
            slots.rewrite(stale, filled, seekers and seekers.volumes, job.time)
            binning.follow_decals(stale, filled, seekers)
            self._flags = self._needed_flags()
        disturbed = binning.follow_actors(binned=stale)
        if has_changed or len(disturbed):
            pairs = binning.bins.pairs
            meshes, touched = (int(pairs[name].sum(where=pairs.alive)) for name in ("meshes", "touched"))
            self._survivors = {
                "decal_actors": pairs.count,
                "decal_meshes": meshes,
                "decal_receivers": touched,
            }
        self._seat(job, stale, disturbed)
        return True

    def _needed_flags(self) -> frozenset[str]:
        assert self._sheets
        grids = len(self._binning.grids)
        return flags_of(
            **dict(zip(FEATURES, self._slots.features.any(axis=1), strict=True)),
            DECAL_BUMPS=self._sheets.has_bumps,
            DECAL_IMAGES=len(self._sheets.packing.sizes) > 1,
            DECAL_GRIDS_2=grids == 2,
            DECAL_GRIDS_4=grids > 2,
        )

    def _seat(self, job: FrameJob, stale: Bools, disturbed: Ints) -> None:
        """Keep a tile for each decal with occlusion, and note which are out of date."""
        sighted = self._slots.features[FEATURES.index("DECAL_SIGHT")]
        if not sighted.any():
            self._sight = None
            return
        layout = tile_layout(int(np.count_nonzero(sighted)), job.quality.shadow_map_side)
        if self._sight is None or self._sight.layout != layout:
            self._sight, self._depth_state = SightMaps(layout, self._slots.count), object()
        self._sight.stale |= stale
        self._sight.stale[disturbed] = True
        self._slots.seat(self._sight.seat(sighted), self._sight.tiles)

    def _update_sight(self, job: FrameJob, sight: SightMaps) -> None:
        if (state := job.scene.depth_state(job.view, job.time)) != self._depth_state:
            self._depth_state, sight.stale[:] = state, True
        slots = np.flatnonzero(sight.stale & (sight.tiles >= 0))
        low, high = self._binning.bounds[slots].transpose(1, 2, 0)
        slots = slots[job.view.sees((low + high) / 2 - job.view.origin[:, None], (high - low) / 2)]
        if len(slots):
            sight.draw(job, slots, self._slots.seekers(slots, job.scene).volumes)

    def _settings(self, job: FrameJob) -> NDArray[np.void]:
        assert self._sheets
        exponents = np.resize(self._binning.grids or [0], MAX_GRIDS)
        steps = in_steps(job.view.origin[None], exponents)
        eye, eye_rest = split(job.view.origin)
        tiles_across, tile_side = self._sight.layout if self._sight else (1, 1)
        settings = SETTINGS.pack(
            eye_within_step=np.column_stack([steps % 1, np.exp2(STEP_BITS - exponents)]),
            only_image=only_image(self._sheets.packing),
            eye=eye,
            eye_rest=eye_rest,
            bucket_shift=32 - self._binning.bins.bits,
            sheet_size=self._sheets.packing.size,
            tiles_across=tiles_across,
            tile_side=tile_side,
        )
        settings["eye_steps"][..., :3] = wrapped(steps)
        return settings

    def _draw_volumes(
        self, decals: "Decals", drawing: Pass, flags: frozenset[str], resources: Resources
    ) -> None:
        pipeline = Pipeline(
            "decals/drawing/volumes.wgsl",
            BLENDED_OUTPUTS,
            self._flags or frozenset(),
            depth="test",
            lines=True,
        )
        first = self._slots.ranges[decals].start
        encoder = drawing.use(pipeline, {**resources, **self._resources})
        encoder.draw(EDGE_VERTICES * decals.items.rows_used, first_vertex=EDGE_VERTICES * first)
