"""Places as a scene file gives them: in the world's own metres, or as a map has them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from trompe.app.scene_files.context import LoadContext
from trompe.app.scene_files.document import Section
from trompe.arguments import number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.models.gis.map_frames import LON_LAT, MapFrame, checked_crs, crs_name, is_degrees
from trompe.models.limits import MAX_COORDINATE, coordinates
from trompe.models.terrain import Terrain

# The two keys of a place on a map, and the system that they imply.
_AXES = {("lon", "lat"): LON_LAT, ("longitude", "latitude"): LON_LAT, ("east", "north"): None}

# Metres. Anything nearer the scene than this may well be meant.
FAR = 10_000
# The mended position must be this many times nearer.
_NEARER = 20
# Metres. With no terrain, map data that are farther apart are not of one place.
_ELSEWHERE = 1_000_000


def to_world(context: LoadContext, east: Floats, north: Floats, crs: str | None) -> tuple[Floats, Floats]:
    """The x and z of map coordinates. Unless a terrain has, the first of them fix the scene's frame."""
    if context.frame is None:
        context.frame = MapFrame() if crs is None else MapFrame.around(east, north, crs)
    if context.frame.crs is None and crs is not None and context.terrain is None:
        raise TrompeError(
            f"these coordinates are in {crs_name(crs)}, but the projection of those before is unknown; "
            'give those their crs, such as crs = "EPSG:32633"'
        )
    x, z = context.frame.to_world(east, north, crs)
    if context.frame.crs is not None and context.terrain is None:
        middle = np.array([np.median(x), np.median(z)])
        context.middle = middle if context.middle is None else context.middle
        if (gap := np.linalg.norm(middle - context.middle)) > _ELSEWHERE:
            raise TrompeError(
                f"({east[0]:.12g}, {north[0]:.12g}) is {gap / 1000:,.0f} km from the rest of the scene, "
                "so the data do not overlap; check the crs, and that east comes first"
            )
    return x, z


def off_the_terrain(context: LoadContext, east: float, north: float, crs: str | None) -> str:
    """The start of a message. The terrain's bounds are given in the system of the point."""
    assert context.terrain
    assert context.frame
    x, z = np.meshgrid(*context.terrain.bounds.T[::2])
    corners = np.array(context.frame.from_world(x.ravel(), z.ravel(), crs))
    digits = 5 if (system := crs or context.frame.crs) and is_degrees(system) else 2
    bounds = ", ".join(
        f"{round(edge, digits) + 0:.12g}" for edge in (*corners.min(axis=1), *corners.max(axis=1))
    )
    return f"({east:.12g}, {north:.12g}) is off the terrain, whose map_bounds are [{bounds}]"


def fits(context: LoadContext, east: Floats, north: Floats, crs: str | None) -> bool:
    """Whether any of some map coordinates are on the terrain, for trying what may have been meant."""
    assert context.terrain
    with suppress(TrompeError):
        return bool(context.terrain.covers(*to_world(context, east[:1000], north[:1000], crs)).any())
    return False


def way_onto_terrain(context: LoadContext, east: Floats, north: Floats, crs: str | None) -> str:
    """The end of a message about coordinates that all miss the terrain."""
    assert context.frame
    if fits(context, north, east, crs):
        return "east and north have changed places"
    if fits(context, -east, north, crs) or fits(context, east, -north, crs):
        return "a sign is wrong: west and south are negative"
    if context.frame.crs is None:
        return "give [terrain] its true map_bounds"
    if crs is None and fits(context, east, north, LON_LAT):
        return f'they are longitude and latitude, so add crs = "{LON_LAT}"'
    read_as = crs_name(crs or context.frame.crs)
    return f"in {read_as} the data do not overlap, so give their true crs, or a terrain that covers them"


def is_on_a_map(value: object) -> bool:
    """Whether it is like `{ lon = 9.5, lat = 47 }`, or a list of such."""
    return isinstance(value[0] if isinstance(value, list) and value else value, dict)


def in_world(section: Section, context: LoadContext, *keys: str) -> Section:
    """The section with [x, y, z] for each of those keys that has one place on a map."""
    places = {
        key: _on_a_map(section.child(key), context).tolist()
        for key in keys
        if is_on_a_map(section.values.get(key))
    }
    return replace(section, values=section.values | places)


def listed_positions(section: Section, key: str, context: LoadContext, *, on_ground: bool = True) -> Floats:
    """(n, 3), from one position or a list. Each is [x, y, z], [x, z] on the ground, or a place on a map."""
    if is_on_a_map(section.values[key]):
        if not on_ground:
            raise section.error(key, f"{key} is measured from the parent, so it must be [x, y, z]")
        return np.array([_on_a_map(place, context) for place in section.children(key)])
    with section.blaming(key):
        points = coordinates(key, section.plain(key))
        if points.shape == (0,):
            return np.zeros((0, 3))
        if points.ndim not in (1, 2) or points.shape[-1] not in (2, 3):
            raise TrompeError(f"{key} must be [x, y, z], or [x, z] for a place on the ground")
    points = np.atleast_2d(points)
    if points.shape[1] == 3:
        return points
    terrain = context.terrain if on_ground else None
    return np.insert(points, 1, terrain.height_at(*points.T) if terrain else 0, axis=1)


def _on_a_map(place: Section, context: LoadContext) -> Floats:
    place.allow(*_AXES, ("crs", "above", "elevation"))
    place.exclusive("above", "elevation", because="how high it is")
    given = [axes for axes in _AXES if place.values.keys() & axes]
    if len(given) != 1 or not all(key in place for key in given[0]):
        raise place.error(
            None, "a place on a map is { lon = 9.5, lat = 47.1 } or { east = 500, north = 900 }"
        )

    def metres(key: str) -> float:
        return place.get(key, number, -MAX_COORDINATE, MAX_COORDINATE) or 0.0

    (east, north), crs = np.array([[metres(key)] for key in given[0]]), place.get("crs", checked_crs)
    crs = crs or _AXES[given[0]]
    with place.blaming():
        (x,), (z,) = to_world(context, east, north, crs)
        if context.terrain and _gap(context.terrain, x, z) > max(
            FAR, 5 * np.ptp(context.terrain.bounds, axis=0).max()
        ):
            fault = off_the_terrain(context, east[0], north[0], crs)
            raise TrompeError(f"{fault}; {way_onto_terrain(context, east, north, crs)}")
    ground = float(context.terrain.height_at(x, z)) if context.terrain else 0.0
    return np.array([x, metres("elevation") if "elevation" in place else ground + metres("above"), z])


def _gap(terrain: Terrain, x: float, z: float) -> float:
    return float(np.linalg.norm((x, z) - np.clip((x, z), *terrain.bounds[:, ::2])))


def refuse_northings(top: Section, context: LoadContext) -> None:
    """Refuse a position that was copied from a table unchanged, and so has the northing for Z.

    Call it after reading every section. The terrain and the tables say where the scene is.
    """
    listed = [*_listed(top)]
    known = [*context.table_bounds, *([context.terrain.bounds] if context.terrain else [])]
    # Without those, the positions whose Z is negative are taken to be right.
    anchors = [points[:, [0, -1]] for points in known or (each[each[:, -1] < 0] for _, _, each in listed)]
    if not any(map(len, anchors)):
        return
    low, high = np.concatenate(anchors).min(axis=0), np.concatenate(anchors).max(axis=0)

    def gaps(points: Floats) -> Floats:
        level = points[:, [0, -1]]
        return np.asarray(np.linalg.norm(level - np.clip(level, low, high), axis=1))

    for section, key, points in listed:
        far = gaps(points)
        # A table has the northing second, before any elevation.
        for mended in (points.copy(), np.column_stack([points[:, 0], points[:, 2:], points[:, 1]])):
            mended[:, -1] *= -1
            if (wrong := (far > FAR) & (gaps(mended) * _NEARER < far)).any():
                first = np.argmax(wrong)
                right = ", ".join(f"{value:.12g}" for value in mended[first])
                raise section.error(
                    key,
                    f"{key} is {far[first] / 1000:,.0f} km from the rest of the scene; "
                    f"north is -Z, so a map's northing comes last and changes its sign: [{right}]",
                )


def _listed(top: Section) -> Iterator[tuple[Section, str, Floats]]:
    """(n, 2) or (n, 3) points, for each key that gives places in the world."""
    sections = [
        each
        for kind in ("model", "scatter", "decals", "billboards", "labels", "lines")
        for each in top.children(kind)
    ]
    for section in (*sections, top.child("camera"), *top.child("camera").children("path")):
        for key in ("position", "positions", "target"):
            if (value := section.values.get(key)) and not is_on_a_map(value) and "parent" not in section:
                yield section, key, np.atleast_2d(np.array(value, float))
