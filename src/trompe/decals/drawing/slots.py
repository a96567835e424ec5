"""The decals of several collections in one run of *slots*, each collection's in the order of its rows."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from trompe.decals.drawing.records import DECAL, decal_records
from trompe.decals.drawing.sheets import Sheets
from trompe.decals.fading import births, presence
from trompe.decals.receivers import Seekers
from trompe.decals.volumes import Volumes
from trompe.geometry.arrays import Bools, Ints
from trompe.gpu.texel_array import TexelArray
from trompe.scene.scene import Scene

if TYPE_CHECKING:
    from trompe.decals.decals import Decals

FEATURES = ("DECAL_PROJECTORS", "DECAL_MATERIALS", "DECAL_SIGHT")


class Slots:
    """ranges: each collection's slots, with room to grow.
    features: (FEATURES, slots), what each decal asks of the shader.
    """

    def __init__(self, collections: Sequence["Decals"], sheets: Sheets) -> None:
        ends = np.cumsum([0] + [3 * decals.items.rows_used // 2 + 256 for decals in collections]).tolist()
        self.ranges = {decals: range(*ends[index : index + 2]) for index, decals in enumerate(collections)}
        self.count: int = ends[-1]
        self.records = TexelArray(self.count, DECAL)
        self.features = np.zeros((len(FEATURES), self.count), bool)
        self._sheets = sheets
        self._revisions = dict.fromkeys(collections, 0)
        self._timed, self._unsent = np.zeros((2, self.count), bool)
        self._time = 0.0

    def can_hold(self, collections: Sequence["Decals"]) -> bool:
        has_room = all(decals.items.rows_used <= len(slots) for decals, slots in self.ranges.items())
        return has_room and list(self.ranges) == list(collections)

    def take_changes(self) -> tuple[Bools, Ints]:
        """A mask of the slots whose decals have changed or gone, and those of them that hold one now."""
        stale = np.zeros(self.count, bool)
        alive: list[Ints] = [np.zeros(0, np.int64)]
        for decals, slots in self.ranges.items():
            items, seen = decals.items, self._revisions[decals]
            rows = items.changed_since(seen)
            stale[slice(slots.start, slots.stop) if seen < items.renumbered else slots.start + rows] = True
            alive.append(slots.start + rows[items.alive[rows]])
            self._revisions[decals] = items.revision
        return stale, np.concatenate(alive)

    def seekers(self, slots: Ints, scene: Scene) -> Seekers:
        """slots: rising."""
        volumes, masks, only = zip(
            *(decals.seekers(rows, scene) for decals, rows, _ in self._split(slots)), strict=True
        )
        return Seekers(Volumes.joined(volumes), np.concatenate(masks), np.concatenate(only))

    def rewrite(self, stale: Bools, slots: Ints, volumes: Volumes | None, time: float) -> None:
        """Empty the stale slots, and fill some of them again."""
        emptied = np.flatnonzero(stale)
        self.features[:, emptied] = self._timed[emptied] = self.records.host["opacity"][emptied] = 0
        self._unsent |= stale
        for decals, rows, run in self._split(slots):
            assert volumes
            records = decal_records(
                decals, rows, volumes[run], self._sheets.packing, self._sheets.first_images[decals]
            )
            records["opacity"] = _opacities(decals, rows, time)
            self.records.host[slots[run]] = records
            self._timed[slots[run]] = np.isfinite(births(decals.items, rows))
            has_material = (
                (records["paint"] < 1) | (records["emission"] > 0) | (records["finish"] >= 0).any(axis=1)
            )
            self.features[:, slots[run]] = records["start"] > 0, has_material, decals.occludes(rows)

    def age(self, time: float) -> None:
        if time != self._time:
            self._time, slots = time, np.flatnonzero(self._timed)
            for decals, rows, run in self._split(slots):
                self._set("opacity", slots[run], _opacities(decals, rows, time))

    def seat(self, slots: Ints, tiles: Ints) -> None:
        self._set("tile", slots, tiles[slots])

    def upload(self) -> None:
        self.records.upload(np.flatnonzero(self._unsent))
        self._unsent[:] = False

    def _set(self, field: str, slots: Ints, values: Ints) -> None:
        self._unsent[slots] |= self.records.host[field][slots] != values
        self.records.host[field][slots] = values

    def _split(self, slots: Ints) -> Iterator[tuple["Decals", Ints, slice]]:
        """For each collection with any of those rising slots: their rows, and where they are among them."""
        for decals, own in self.ranges.items():
            run = slice(*np.searchsorted(slots, (own.start, own.stop)))
            if run.stop > run.start:
                yield decals, slots[run] - own.start, run


def _opacities(decals: "Decals", rows: Ints, time: float) -> Ints:
    return np.asarray(np.rint(255 * presence(decals.items, rows, time)), np.uint8)
