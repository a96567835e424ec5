"""`within` and `outside`: polygons that limit where a section's items stand. GDAL rasterizes them."""

from dataclasses import dataclass

import numpy as np

from trompe.app.scene_files.context import LoadContext
from trompe.app.scene_files.document import Section
from trompe.app.scene_files.vectors import read_shapes
from trompe.geometry.arrays import Bools, Floats
from trompe.models.gis.layers import values_at
from trompe.models.gis.map_frames import gdal

AREA_KEYS = ("within", "outside")

# Pixels a side. An edge is as exact as the polygons' width over this.
MASK_SIDE = 4096


@dataclass(frozen=True, eq=False)
class _Mask:
    """corners: (2, 2), the least and the greatest x and z. pixels: rows run along z."""

    corners: Floats
    pixels: Bools

    @classmethod
    def of(cls, polygons: list[list[Floats]], context: LoadContext) -> "_Mask":
        from rasterio.features import rasterize

        points = np.concatenate([rings[0] for rings in polygons])
        corners = np.array([points.min(axis=0), points.max(axis=0)])
        if context.terrain:
            corners = corners.clip(*context.terrain.bounds[:, ::2])
        corners[1] += 1e-6
        scales = MASK_SIDE / (corners[1] - corners[0])
        shapes = [
            {"type": "Polygon", "coordinates": [((ring - corners[0]) * scales).tolist() for ring in rings]}
            for rings in polygons
            if len(rings[0]) > 3
        ]
        pixels = np.zeros((MASK_SIDE, MASK_SIDE), np.uint8)
        with gdal():
            return cls(corners, (rasterize(shapes, out=pixels) if shapes else pixels).view(bool))

    @property
    def size(self) -> float:
        """About so many square metres."""
        return float(self.pixels[::8, ::8].mean() * np.prod(self.corners[1] - self.corners[0]))

    def holds(self, x: Floats, z: Floats) -> Bools:
        return values_at(self.pixels, self.corners, x, z, False)


@dataclass(frozen=True, eq=False)
class Boundary:
    """Items may stand where it `holds`."""

    within: _Mask | None
    outside: _Mask | None

    @property
    def words(self) -> str:
        """Such as "within the polygons"."""
        return " and ".join(key for key in AREA_KEYS if getattr(self, key)) + " the polygons"

    def holds(self, x: Floats, z: Floats) -> Bools:
        inside = self.within.holds(x, z) if self.within else np.ones(np.shape(x), bool)
        return inside & ~self.outside.holds(x, z) if self.outside else inside


def read_area(section: Section, context: LoadContext) -> Boundary | None:
    masks = [
        _Mask.of(read_shapes(section, key, context, "Polygon"), context) if key in section else None
        for key in AREA_KEYS
    ]
    return Boundary(*masks) if any(masks) else None
