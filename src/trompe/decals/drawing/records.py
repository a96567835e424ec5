"""The decals of a scene as shaders read them: one atlas of their images, and one table of records.

A *slot* is an index into the table. Each collection has a range of slots, in the order of its rows. A record
is six texels, of which a plain decal needs only the first four; records.wgsl reads them.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.decals.decals import Decals
from trompe.decals.fading import STRAY_COSINE, TRUSTED_COSINE, births, facing_ramps, presence
from trompe.decals.receivers import DecalQueries
from trompe.decals.volumes import Volumes
from trompe.geometry.arrays import Bools, Ints
from trompe.gpu.device import max_texture_side
from trompe.gpu.fixed_point import split_steps
from trompe.gpu.recorder import Recorder, Resource
from trompe.gpu.records import share_constants
from trompe.gpu.texel_array import TexelArray
from trompe.models.image_atlas import Packing, pack
from trompe.render.meshes.textures import upload_with_mips
from trompe.render.shading.image_cells import image_cells
from trompe.scene.scene import Scene

# In metres. An origin is a whole number of these, and a rest that 16 bits hold to 0.01 mm.
ORIGIN_STEP = 2.0**-4
DECAL = np.dtype(
    [
        # A row of the matrix into its own space, and a coordinate of its origin, in each.
        ("rows", [("inverse", "(3,)f4"), ("steps", "i4")], 3),
        ("tint", "(3,)u1"),
        ("opacity", "u1"),
        ("origin_rest", "(3,)f2"),
        ("fade_ends", "f2"),
        ("facing_ramp", "(2,)f2"),
        #
        ("corner", "(2,)u2"),
        ("size", "(2,)u2"),
        ("last_level", "u2"),
        ("tile", "u2"),
        ("start", "f4"),
        #
        ("order", "i4"),
        ("paint", "f2"),
        ("emission", "f2"),
        # Negative where the surface keeps its own.
        ("finish", "(2,)f2"),
        ("bump", "f2"),
        ("has_bumps", "f2"),
    ]
)
NO_TILE = 0xFFFF
share_constants("DecalLayout", DECAL_TEXELS=DECAL.itemsize // 16, NO_TILE=NO_TILE, ORIGIN_STEP=ORIGIN_STEP)
share_constants("DecalFading", STRAY_COSINE=STRAY_COSINE, TRUSTED_COSINE=TRUSTED_COSINE)

FLAT = np.array([[[128, 128, 255, 255]]], np.uint8)

FEATURES = ("DECAL_PROJECTORS", "DECAL_MATERIALS", "DECAL_OCCLUSION")


def only_image(packing: Packing) -> NDArray[np.uint32]:
    """The fifth texel of a box with the first image and no occlusion."""
    record = np.zeros(1, DECAL)
    _set_images(record, packing, np.zeros(1, np.int64))
    return record.view(np.uint32)[16:20]


def decal_records(
    decals: Decals, rows: Ints, volumes: Volumes, packing: Packing, first_image: int
) -> NDArray[Any]:
    """All but the opacity, which depends on the time, and the tile."""
    items, records = decals.items, np.zeros(len(rows), DECAL)
    records["rows"]["inverse"] = volumes.inverses
    records["rows"]["steps"], records["origin_rest"] = split_steps(volumes.origins, ORIGIN_STEP)
    records["tint"] = np.rint(np.sqrt(items["color"][rows]) * 255)
    records["facing_ramp"] = facing_ramps(items, rows)
    _set_images(records, packing, first_image + items["image_index"][rows].astype(np.int64))
    records["tile"], records["start"] = NO_TILE, volumes.starts
    records["finish"] = np.nan_to_num(
        np.column_stack([items["roughness"][rows], items["metalness"][rows]]), nan=-1
    )
    records["has_bumps"] = decals.normal_maps is not None
    for name in ("fade_ends", "order", "paint", "emission", "bump"):
        records[name] = items[name][rows]
    return records


def _set_images(records: NDArray[Any], packing: Packing, images: Ints) -> None:
    cells = image_cells(packing)[images]
    for name in ("corner", "size", "last_level"):
        records[name] = cells[name]


class DecalAtlas:
    """first_images: where each collection's images start in `packing`."""

    def __init__(self, collections: Sequence[Decals]) -> None:
        images = [image for decals in collections for image in decals.images]
        firsts = np.cumsum([0] + [len(decals.images) for decals in collections]).tolist()
        self.first_images = dict(zip(collections, firsts, strict=False))
        maps = [each for decals in collections for each in decals.normal_maps or [FLAT] * len(decals.images)]
        self.packing = pack(
            [max(pair, key=np.size) for pair in zip(images, maps, strict=True)], max_texture_side()
        )
        self.only_image = only_image(self.packing)
        self.has_bumps = any(decals.normal_maps for decals in collections)

        recorder = Recorder()
        colors = upload_with_mips(
            recorder, self.packing.atlas(images), srgb=True, has_alpha=True, cutoff=None
        )
        self.resources: dict[str, Resource] = {"decal_images": colors}
        if self.has_bumps:
            self.resources["decal_normals"] = upload_with_mips(
                recorder, self.packing.atlas(maps), srgb=False, has_alpha=False, cutoff=None
            )
        recorder.submit()


class DecalTable:
    """ranges: each collection's slots, with room to grow.
    features: (FEATURES, slots), what each decal asks of the shader.
    """

    def __init__(self, collections: Sequence[Decals], atlas: DecalAtlas) -> None:
        ends = np.cumsum([0] + [3 * decals.items.rows_used // 2 + 256 for decals in collections]).tolist()
        self.ranges = {decals: range(*ends[index : index + 2]) for index, decals in enumerate(collections)}
        self.count: int = ends[-1]
        self.records = TexelArray(self.count, DECAL)
        self.features = np.zeros((len(FEATURES), self.count), bool)
        self._atlas = atlas
        self._revisions = dict.fromkeys(collections, 0)
        self._timed, self._unsent = np.zeros((2, self.count), bool)
        self._time = 0.0

    def can_hold(self, collections: Sequence[Decals]) -> bool:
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

    def queries(self, slots: Ints, scene: Scene) -> DecalQueries:
        """slots: rising."""
        volumes, masks, only = zip(
            *(decals.queries(rows, scene) for decals, rows, _ in self._split(slots)), strict=True
        )
        return DecalQueries(Volumes.joined(volumes), np.concatenate(masks), np.concatenate(only))

    def rewrite(self, stale: Bools, slots: Ints, volumes: Volumes | None, time: float) -> None:
        """Empty the stale slots, and fill some of them again."""
        emptied = np.flatnonzero(stale)
        self.features[:, emptied] = self._timed[emptied] = self.records.host["opacity"][emptied] = 0
        self._unsent |= stale
        for decals, rows, run in self._split(slots):
            assert volumes
            records = decal_records(
                decals, rows, volumes[run], self._atlas.packing, self._atlas.first_images[decals]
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

    def assign_tiles(self, slots: Ints, tiles: Ints) -> None:
        self._set("tile", slots, tiles[slots])

    def upload(self) -> None:
        self.records.upload(np.flatnonzero(self._unsent))
        self._unsent[:] = False

    def _set(self, field: str, slots: Ints, values: Ints) -> None:
        self._unsent[slots] |= self.records.host[field][slots] != values
        self.records.host[field][slots] = values

    def _split(self, slots: Ints) -> Iterator[tuple[Decals, Ints, slice]]:
        """For each collection with any of those rising slots: their rows, and where they are among them."""
        for decals, own in self.ranges.items():
            run = slice(*np.searchsorted(slots, (own.start, own.stop)))
            if run.stop > run.start:
                yield decals, slots[run] - own.start, run


def _opacities(decals: Decals, rows: Ints, time: float) -> Ints:
    return np.asarray(np.rint(255 * presence(decals.items, rows, time)), np.uint8)
