"""The decals of a scene as shaders read them: one atlas of their images, and one table of records.

A *slot* is an index into the table. Each collection has a range of slots, in the order of its rows. A record
is six texels, of which a plain decal needs only the first four; records.wgsl reads them.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.decals.decals import Decals
from trompe.decals.fading import STRAY_COSINE, TRUSTED_COSINE, births, facing_ramps, opacities_at
from trompe.decals.lines import DRAWN_WIDTH, with_margins
from trompe.decals.receivers import DecalQueries
from trompe.decals.volumes import Volumes
from trompe.geometry.arrays import Bools, Ints
from trompe.gpu.device import max_texture_side
from trompe.gpu.recorder import Recorder, Resource
from trompe.gpu.records import share_constants, split_steps
from trompe.gpu.tables import TextureTable
from trompe.models.image_atlas import pack
from trompe.render.meshes.textures import upload_with_mips
from trompe.render.shading.records import image_cells
from trompe.scene.scene import Scene

# In metres. An origin is stored as a whole number of these, and a 16-bit remainder good to 0.01 mm.
ORIGIN_STEP = 2.0**-4
DECAL = np.dtype(
    [
        # Each of three texels has a row of the matrix into the decal's space, and a coordinate of its origin.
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
        # A frustum's near over its far; 0 for a box, and -1 for a stroke.
        ("start", "f4"),
        #
        ("order", "i4"),
        ("paint", "f2"),
        ("emission", "f2"),
        # Negative where the surface keeps its own.
        ("rough_metal", "(2,)f2"),
        ("bump", "f2"),
        ("has_bumps", "f2"),
    ]
)
NO_TILE = 0xFFFF
share_constants("DecalLayout", DECAL_TEXELS=DECAL.itemsize // 16, NO_TILE=NO_TILE, ORIGIN_STEP=ORIGIN_STEP)
share_constants(
    "DecalFading", STRAY_COSINE=STRAY_COSINE, TRUSTED_COSINE=TRUSTED_COSINE, DRAWN_WIDTH=float(DRAWN_WIDTH)
)

FLAT_NORMAL = np.array([[[128, 128, 255, 255]]], np.uint8)
# The shader flags that a single decal can need.
FEATURES = ("DECAL_PROJECTORS", "DECAL_STROKES", "DECAL_MATERIALS", "DECAL_OCCLUSION")


class DecalAtlas:
    """The images and normal maps of every collection.

    first_images: where each collection's images start in `packing`.
    first_image_texel: the fifth texel of the record of a box with the first image.
    """

    def __init__(self, collections: Sequence[Decals]) -> None:
        images = [image for decals in collections for image in decals.images]
        firsts = np.cumsum([0] + [len(decals.images) for decals in collections]).tolist()
        self.first_images = dict(zip(collections, firsts, strict=False))
        maps = [
            each
            for decals in collections
            for each in decals.normal_maps or [FLAT_NORMAL] * len(decals.images)
        ]
        self.packing = pack(
            [max(pair, key=np.size) for pair in zip(images, maps, strict=True)], max_texture_side()
        )
        self.cells = image_cells(self.packing)[["corner", "size", "last_level"]]
        record = np.zeros(1, DECAL)
        record[["corner", "size", "last_level"]] = self.cells[:1]
        self.first_image_texel = record.view(np.uint32)[16:20]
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
    features: (FEATURES, slots), which flags each decal needs.
    """

    def __init__(self, collections: Sequence[Decals], atlas: DecalAtlas) -> None:
        ends = np.cumsum([0] + [3 * decals.items.rows_used // 2 + 256 for decals in collections]).tolist()
        self.ranges = {decals: range(*ends[index : index + 2]) for index, decals in enumerate(collections)}
        self.count: int = ends[-1]
        self.records = TextureTable(self.count, DECAL)
        self.features = np.zeros((len(FEATURES), self.count), bool)
        self._atlas = atlas
        self._revisions = dict.fromkeys(collections, 0)
        self._timed, self._unsent = np.zeros((2, self.count), bool)
        self._time = 0.0

    @property
    def occludes(self) -> Bools:
        return np.asarray(self.features[FEATURES.index("DECAL_OCCLUSION")])

    def can_hold(self, collections: Sequence[Decals]) -> bool:
        has_room = all(decals.items.rows_used <= len(slots) for decals, slots in self.ranges.items())
        return has_room and list(self.ranges) == list(collections)

    def take_changes(self) -> tuple[Bools, Ints]:
        """A mask of the slots whose decals have changed or gone; and those of them that hold a decal now."""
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
        """slots: sorted."""
        volumes, masks, only = zip(
            *(_drawn_queries(decals, rows, scene) for decals, rows, _ in self._split(slots)), strict=True
        )
        return DecalQueries(Volumes.joined(volumes), np.concatenate(masks), np.concatenate(only))

    def rewrite(self, stale: Bools, slots: Ints, volumes: Volumes | None, time: float) -> None:
        """Empty the stale slots, and fill some of them again."""
        emptied = np.flatnonzero(stale)
        self.features[:, emptied] = self._timed[emptied] = self.records.host["opacity"][emptied] = 0
        self._unsent |= stale
        for decals, rows, run in self._split(slots):
            assert volumes
            self.records.host[slots[run]] = records = self._pack(decals, rows, volumes[run], time)
            self._timed[slots[run]] = np.isfinite(births(decals.items, rows))
            has_material = (
                (records["paint"] < 1) | (records["emission"] > 0) | (records["rough_metal"] >= 0).any(axis=1)
            )
            starts = records["start"]
            self.features[:, slots[run]] = starts > 0, starts < 0, has_material, decals.occludes(rows)

    def set_time(self, time: float) -> None:
        if time != self._time:
            self._time, slots = time, np.flatnonzero(self._timed)
            for decals, rows, run in self._split(slots):
                self.set_field("opacity", slots[run], _opacities(decals, rows, time))

    def upload(self) -> None:
        self.records.upload(np.flatnonzero(self._unsent))
        self._unsent[:] = False

    def set_field(self, field: str, slots: Ints, values: Ints) -> None:
        self._unsent[slots] |= self.records.host[field][slots] != values
        self.records.host[field][slots] = values

    def _pack(self, decals: Decals, rows: Ints, volumes: Volumes, time: float) -> NDArray[Any]:
        items, records = decals.items, np.zeros(len(rows), DECAL)
        records["rows"]["inverse"] = volumes.inverses
        records["rows"]["steps"], records["origin_rest"] = split_steps(volumes.origins, ORIGIN_STEP)
        records["tint"] = np.rint(np.sqrt(items["color"][rows]) * 255)
        records["opacity"], records["facing_ramp"] = _opacities(decals, rows, time), facing_ramps(items, rows)
        cells = self._atlas.cells[self._atlas.first_images[decals] :]
        records[["corner", "size", "last_level"]] = cells[items["image_index"][rows]]
        records["tile"], records["start"] = NO_TILE, -1 if decals.are_strokes else volumes.starts
        rough_metal = np.column_stack([items["roughness"][rows], items["metalness"][rows]])
        records["rough_metal"] = np.nan_to_num(rough_metal, nan=-1)
        records["has_bumps"] = decals.normal_maps is not None
        for name in ("fade_ends", "order", "paint", "emission", "bump"):
            records[name] = items[name][rows]
        return records

    def _split(self, slots: Ints) -> Iterator[tuple[Decals, Ints, slice]]:
        """For each collection with any of those sorted slots: its rows, and their slice of `slots`."""
        for decals, own in self.ranges.items():
            run = slice(*np.searchsorted(slots, (own.start, own.stop)))
            if run.stop > run.start:
                yield decals, slots[run] - own.start, run


def _drawn_queries(decals: Decals, rows: Ints, scene: Scene) -> DecalQueries:
    queries = decals.queries(rows, scene)
    return queries._replace(volumes=with_margins(queries.volumes)) if decals.are_strokes else queries


def _opacities(decals: Decals, rows: Ints, time: float) -> Ints:
    return np.asarray(np.rint(255 * opacities_at(decals.items, rows, time)), np.uint8)
