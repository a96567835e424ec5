"""The lines and polygons of a GeoJSON file, in the world's metres."""

from itertools import islice

import numpy as np

from trompe.app.scene_files.context import LoadContext
from trompe.app.scene_files.document import Section
from trompe.app.scene_files.geojson import read_geojson
from trompe.app.scene_files.places import off_the_terrain, to_world, way_onto_terrain
from trompe.errors import TrompeError
from trompe.files import parsing
from trompe.geometry.arrays import Floats
from trompe.models.gis.map_frames import LON_LAT, checked_crs


def read_shapes(section: Section, key: str, context: LoadContext, *kinds: str) -> list[list[Floats]]:
    """For each shape of those kinds, its line or its rings, as (n, 2) x and z.

    They are from `key = "plot.geojson"`, or from `key = { file = "plot.geojson", crs = "EPSG:32633" }`.
    """
    if isinstance(section.values[key], dict):
        section, key = section.child(key), "file"
        section.allow((key, "crs"))
        section.require(key, '"plot.geojson"')
    path, crs = section.file(key), section.get("crs", checked_crs) if key == "file" else None
    with section.blaming(key), parsing(path, if_too_large="clip it to the place that you draw"):
        features = read_geojson(path)
        shapes = features.paths(*kinds)
        paths = [each for shape in shapes for each in shape]
        east, north = np.concatenate(paths).T
        # The standard allows only degrees, but programs also write metres and name no system.
        crs = (
            crs or features.crs or (LON_LAT if max(np.abs(east).max(), np.abs(north).max()) <= 360 else None)
        )
        points = np.column_stack(to_world(context, east, north, crs))
        placed = np.split(points, np.cumsum([len(each) for each in paths[:-1]], dtype=int))
        if context.terrain:
            low, high = context.terrain.bounds[:, ::2]
            if not any(
                (each.max(axis=0) >= low).all() and (each.min(axis=0) <= high).all() for each in placed
            ):
                fault = off_the_terrain(context, east[0], north[0], crs)
                raise TrompeError(
                    f"{fault}, as is all the rest; {way_onto_terrain(context, east, north, crs)}"
                )
    in_order = iter(placed)
    return [list(islice(in_order, len(shape))) for shape in shapes]
