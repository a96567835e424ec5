"""A decal as records.wgsl reads it: six texels, of which a plain one needs only the first four."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from trompe.decals.fading import STRAY_COSINE, TRUSTED_COSINE, facing_ramps
from trompe.decals.volumes import Volumes
from trompe.geometry.arrays import Ints
from trompe.gpu.fixed_point import split_steps
from trompe.gpu.records import share_constants
from trompe.models.image_atlas import Packing
from trompe.render.shading.image_cells import image_cells

if TYPE_CHECKING:
    from trompe.decals.decals import Decals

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


def only_image(packing: Packing) -> NDArray[np.uint32]:
    """The fifth texel of a box with the first image and no occlusion."""
    record = np.zeros(1, DECAL)
    _set_images(record, packing, np.zeros(1, np.int64))
    return record.view(np.uint32)[16:20]


def decal_records(
    decals: "Decals", rows: Ints, volumes: Volumes, packing: Packing, first_image: int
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
