"""Reading GeoJSON (RFC 7946): a collection, one feature, a bare geometry, or a feature on each line."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from trompe.errors import TrompeError
from trompe.files import parsing, read_file
from trompe.geometry.arrays import Floats
from trompe.models.gis.map_frames import checked_crs
from trompe.models.limits import MAX_COORDINATE
from trompe.spelling import quoted
from trompe.text import decode_text

# It takes about ten times its size while it is read.
MAX_GEOJSON_BYTES = 2**29

_IF_TOO_LARGE = "clip it to the place that you draw"
_OTHER_FORMATS = (
    ".shp",
    ".shx",
    ".dbf",
    ".gpkg",
    ".gdb",
    ".fgb",
    ".kml",
    ".kmz",
    ".gpx",
    ".gml",
    ".topojson",
)
_KINDS = ("Point", "LineString", "Polygon")


class Shape(NamedTuple):
    """One part of a feature's geometry. feature: counted from 1. kind: one of `_KINDS`."""

    feature: int
    kind: str
    coordinates: list[Any]
    properties: dict[str, Any]


class Features(NamedTuple):
    """total: how many there are. crs: the one that the file states, as older files do."""

    shapes: list[Shape]
    total: int
    crs: str | None

    def paths(self, *kinds: str) -> list[list[Floats]]:
        """For each shape of those kinds: its one line, or its closed rings, as (n, 2) east and north."""
        chosen = [shape for shape in self.shapes if shape.kind in kinds]
        if not chosen:
            found = " and ".join(sorted({f"{shape.kind}s" for shape in self.shapes})) or "no geometry"
            raise TrompeError(f"it has {found}, but no {' or '.join(kinds)}; name another file")
        return [
            [
                _path(shape, line)
                for line in (shape.coordinates if shape.kind == "Polygon" else [shape.coordinates])
            ]
            for shape in chosen
        ]


def refuse_other_formats(path: Path) -> None:
    if path.suffix.lower() in _OTHER_FORMATS:
        raise TrompeError(
            f"{path.suffix} files are not read; export it as GeoJSON from your GIS, "
            f"or run: ogr2ogr {path.stem}.geojson {path.name}"
        )


def is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() in (".json", ".geojson") or re.match(r"[\s\x1e]*\{", text) is not None


def read_geojson(path: Path) -> Features:
    with parsing(path, if_too_large=_IF_TOO_LARGE):
        refuse_other_formats(path)
        return parse_geojson(
            decode_text(read_file(path, limit=MAX_GEOJSON_BYTES, if_too_large=_IF_TOO_LARGE))
        )


def parse_geojson(text: str) -> Features:
    if len(text) > MAX_GEOJSON_BYTES:
        raise TrompeError(f"GeoJSON is limited to {MAX_GEOJSON_BYTES >> 20} MiB; {_IF_TOO_LARGE}")
    try:
        # Python writes NaN for an empty cell, though JSON has no such word.
        text = re.sub(r'(": ?)NaN\b', r"\1null", text).replace("\x1e", "").rstrip("\x1a")
        tops = msgspec.json.Decoder().decode_lines(text)
    except (msgspec.DecodeError, RecursionError) as error:
        cause, _, byte = str(error).removesuffix(")").partition(" (byte ")
        if byte.isdecimal():
            cause += ", in line " + str(text.encode().count(b"\n", 0, int(byte)) + 1)
        raise TrompeError(f"it is not whole GeoJSON ({cause}); mend it, or export it again") from error
    number = 0
    try:
        features = [each for top in tops for each in top.get("features", [top])]
        shapes = []
        for number, feature in enumerate(features, start=1):
            properties = dict(feature.get("properties") or {})
            for kind, coordinates in _parts(feature.get("geometry", feature)):
                shapes.append(Shape(number, kind, coordinates, properties))
        named = tops[0].get("crs") if tops else None
        crs = named.get("properties", {}).get("name") if isinstance(named, dict) else named
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise TrompeError(
            f"{f'feature {number}' if number else 'it'} is JSON, but not GeoJSON; export it as GeoJSON"
        ) from error
    return Features(shapes, len(features), None if crs is None else checked_crs("its crs", crs))


def _parts(geometry: Any) -> Iterator[tuple[str, list[Any]]]:
    if not geometry or geometry["type"] == "Feature":
        return
    if (kind := geometry["type"]) == "GeometryCollection":
        for each in geometry["geometries"]:
            yield from _parts(each)
        return
    single = _KINDS[_KINDS.index(kind.removeprefix("Multi"))]
    for coordinates in [geometry["coordinates"]] if kind == single else geometry["coordinates"]:
        if coordinates:
            yield single, list(coordinates)


def _path(shape: Shape, points: Any) -> Floats:
    try:
        path = np.array([(point[0], point[1]) for point in points], np.float64)
        if len(path) and (np.abs(path) <= MAX_COORDINATE).all():
            is_open_ring = shape.kind == "Polygon" and (path[0] != path[-1]).any()
            return np.vstack([path, path[0]]) if is_open_ring or len(path) == 1 else path
    except (LookupError, TypeError, ValueError, OverflowError):
        pass
    raise TrompeError(f"feature {shape.feature}: {quoted(points)} is not a list of [east, north]; mend it")
