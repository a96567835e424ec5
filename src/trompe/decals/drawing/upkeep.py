"""Everything that the GPU holds of a scene's decals, and the steps that keep it true from frame to frame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from trompe.decals.drawing.binning import Binning
from trompe.decals.drawing.sheets import Sheets
from trompe.decals.drawing.sight import SightMaps, tile_layout
from trompe.decals.drawing.slots import FEATURES, Slots
from trompe.geometry.arrays import Bools, Ints
from trompe.gpu.shaders import flags_of
from trompe.render.painter import FrameJob, ModifierScope
from trompe.scene.actor_table import NOWHERE

if TYPE_CHECKING:
    from trompe.decals.decals import Decals


class Upkeep:
    """flags: what the shader must be able to do.
    survivors: the counts of each phase, as `Stats` names them.
    scope: whatever is painted.
    """

    def __init__(
        self, job: FrameJob, collections: Sequence["Decals"], sheets: Sheets, *, is_restless: bool
    ) -> None:
        self.sheets, self.slots = sheets, Slots(collections, sheets)
        self.binning = Binning(self.slots, job.scene, is_restless)
        self.sight: SightMaps | None = None
        self.flags: frozenset[str] = frozenset()
        self.survivors: dict[str, int] = {}
        self.scope = ModifierScope(np.zeros(0, np.int64), NOWHERE)
        self._depth_state: object = None
        self.follow(job, collections)

    def follow(self, job: FrameJob, collections: Sequence["Decals"]) -> bool:
        """Catch up with whatever has changed. False if that takes a fresh start."""
        slots, binning = self.slots, self.binning
        if not (slots.can_hold(collections) and binning.can_follow(job.scene)):
            return False
        stale, filled = slots.take_changes()
        seekers = slots.seekers(filled, job.scene) if len(filled) else None
        if seekers and not binning.can_hold(seekers):
            return False
        if has_changed := stale.any() or not self.survivors:
            slots.rewrite(stale, filled, seekers.volumes if seekers else None, job.time)
            binning.follow_decals(stale, filled, seekers)
            self.flags = self._needed_flags()
        disturbed = binning.follow_actors(binned=stale)
        if has_changed or len(disturbed):
            self._count()
        self._seat(job, stale, disturbed)
        slots.age(job.time)
        slots.upload()
        return True

    def update_sight(self, job: FrameJob) -> None:
        """Draw the tiles that are out of date, of decals that are in view."""
        if not self.sight:
            return
        if (state := job.scene.depth_state(job.view, job.time)) != self._depth_state:
            self._depth_state, self.sight.stale[:] = state, True
        slots = np.flatnonzero(self.sight.stale & (self.sight.tiles >= 0))
        low, high = self.binning.bounds[slots].transpose(1, 2, 0)
        slots = slots[job.view.sees((low + high) / 2 - job.view.origin[:, None], (high - low) / 2)]
        if len(slots):
            self.sight.draw(job, slots, self.slots.seekers(slots, job.scene).volumes)

    def _needed_flags(self) -> frozenset[str]:
        grids = len(self.binning.grids)
        return flags_of(
            **{name: askers.any() for name, askers in zip(FEATURES, self.slots.features, strict=True)},
            DECAL_BUMPS=self.sheets.has_bumps,
            DECAL_IMAGES=len(self.sheets.packing.sizes) > 1,
            DECAL_GRIDS_2=grids == 2,
            DECAL_GRIDS_4=grids > 2,
        )

    def _count(self) -> None:
        pairs = self.binning.bins.pairs
        meshes, touched = (pairs[name] * pairs.alive for name in ("meshes", "touched"))
        self.survivors = {
            "decal_actors": pairs.count,
            "decal_meshes": int(meshes.sum()),
            "decal_receivers": int(touched.sum()),
        }
        self.scope = ModifierScope(np.unique(pairs["receiver"][touched > 0]), self.binning.extent)

    def _seat(self, job: FrameJob, stale: Bools, disturbed: Ints) -> None:
        """Keep a tile for each decal with occlusion, and note which are out of date."""
        if "DECAL_SIGHT" not in self.flags:
            self.sight = None
            return
        sighted = self.slots.features[FEATURES.index("DECAL_SIGHT")]
        layout = tile_layout(int(np.count_nonzero(sighted)), job.quality.shadow_map_side)
        if self.sight is None or self.sight.layout != layout:
            self.sight = SightMaps(layout, self.slots.count)
        self.sight.stale |= stale
        self.sight.stale[disturbed] = True
        self.slots.seat(self.sight.seat(sighted), self.sight.tiles)
