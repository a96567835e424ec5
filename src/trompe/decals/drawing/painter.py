"""Drawing every decal of a scene, as one modifier of the surfaces that they land on.

Each decal has a record (slots.py), and is listed in the cells of its receivers that its volume meets
(binning.py). A fragment of a mesh or an impostor looks up its own cell and lays those decals on its surface
(paint_decals.wgsl), so a decal is lit and shadowed with what it lies on, and has no depth to fight over.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from trompe.decals.drawing.grids import MAX_GRIDS, STEP_BITS, in_steps, wrapped
from trompe.decals.drawing.records import ORIGIN_STEP
from trompe.decals.drawing.sheets import Sheets
from trompe.decals.drawing.upkeep import Upkeep
from trompe.geometry.arrays import Floats
from trompe.gpu.fixed_point import split_steps
from trompe.gpu.pipelines import Pipeline
from trompe.gpu.recorder import Pass, Resources
from trompe.gpu.records import Record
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
    eye="vec3i",  # in steps, as a decal's origin is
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
        self._upkeep: Upkeep | None = None

    def assign(self, drawables: dict["Decals", int]) -> None:
        self._collections = list(drawables)
        if self._sheets is None or list(self._sheets.first_images) != self._collections:
            self._sheets = self._upkeep = None  # Frees the old ones first.
            self._sheets = Sheets(self._collections)

    def upload(self, job: FrameJob) -> None:
        assert self._sheets
        shown = [each for each in self._collections if each.visible and each.layers & job.view.layers]
        job.scene.actors.refreshed(job.view)
        for decals in shown:
            decals.attachments.follow(job.view)
        upkeep = self._upkeep
        if upkeep is None or not upkeep.follow(job, shown):
            upkeep = Upkeep(job, shown, self._sheets, is_restless=bool(upkeep and upkeep.binning.is_restless))
        self._upkeep = upkeep
        job.counters.counts.update(upkeep.survivors, decals=sum(map(len, shown)))

    def prepare_surfaces(self, job: FrameJob) -> None:
        upkeep = self._upkeep
        assert upkeep
        upkeep.update_sight(job)
        self._resources: Resources = {
            "decal_settings": job.recorder.put(_settings(upkeep, job.view.origin)),
            "decal_records": upkeep.slots.records.view,
            "decal_bins": upkeep.binning.bins.table.view,
            "decal_sampler": sampler(mipmap_filter="linear" if job.quality.supersampled else "nearest"),
            **upkeep.sheets.resources,
            **({"decal_sight": upkeep.sight.maps.view} if upkeep.sight else {}),
        }
        if len(upkeep.scope.object_ids):
            job.modify_surfaces(
                "decals/drawing/paint_decals.wgsl",
                upkeep.flags,
                self._resources,
                order=0,
                impostors=True,
                scope=upkeep.scope,
            )

    def transparent_draws(self, job: FrameJob) -> list[TransparentDraw]:
        assert self._upkeep
        outlined = [decals for decals in self._upkeep.slots.ranges if decals.show_volumes and len(decals)]
        return [TransparentDraw(-np.inf, partial(self._draw_volumes, decals)) for decals in outlined]

    def _draw_volumes(
        self, decals: "Decals", drawing: Pass, flags: frozenset[str], resources: Resources
    ) -> None:
        assert self._upkeep
        pipeline = Pipeline(
            "decals/drawing/volumes.wgsl", BLENDED_OUTPUTS, self._upkeep.flags, "test", lines=True
        )
        first = self._upkeep.slots.ranges[decals].start
        encoder = drawing.use(pipeline, {**resources, **self._resources})
        encoder.draw(EDGE_VERTICES * decals.items.rows_used, first_vertex=EDGE_VERTICES * first)


def _settings(upkeep: Upkeep, origin: Floats) -> NDArray[np.void]:
    exponents = np.resize(upkeep.binning.grids or [0], MAX_GRIDS)
    steps = in_steps(origin[None], exponents)
    eye, eye_rest = split_steps(origin, ORIGIN_STEP)
    tiles_across, tile_side = upkeep.sight.layout if upkeep.sight else (1, 1)
    settings = SETTINGS.pack(
        eye_within_step=np.column_stack([steps % 1, np.exp2(STEP_BITS - exponents)]),
        only_image=upkeep.sheets.only_image,
        eye=eye,
        eye_rest=eye_rest,
        bucket_shift=32 - upkeep.binning.bins.bits,
        sheet_size=upkeep.sheets.packing.size,
        tiles_across=tiles_across,
        tile_side=tile_side,
    )
    settings["eye_steps"][..., :3] = wrapped(steps)
    return settings
