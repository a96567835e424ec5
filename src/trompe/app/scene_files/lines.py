"""`[[lines]]`: roads, streams and boundaries, from a GeoJSON file or a list of places."""

import numpy as np

from trompe.app.scene_files.context import LoadContext, Part
from trompe.app.scene_files.document import Section, parameters_of
from trompe.app.scene_files.places import listed_positions
from trompe.app.scene_files.vectors import read_shapes
from trompe.geometry.arrays import Floats

_DECAL_OPTIONS = ("opacity", "order", "paint", "roughness", "metalness", "emission", "receiver_layers")

# By default a line is this share of the terrain's size, so that it shows in a view of it all.
_USUAL_WIDTH = 1 / 250
# But on a terrain that is far larger than a table's plot, it is at most this share of the plot, or 2 m.
_WIDEST, _TRACK = 1 / 100, 2.0
# Nor is it more than this share of all that the lines span, or they would be a blot.
_STOUTEST = 1 / 25


def read_lines(section: Section, context: LoadContext) -> Part:
    from trompe.decals.decals import Decals

    parameters = {
        **parameters_of(Decals.along, "points", "options"),
        **{name: parameters_of(Decals)[name] for name in (*_DECAL_OPTIONS, "visible", "layers")},
    }
    section.allow(("name", "file", "crs", "positions"), parameters)
    section.exclusive("file", "positions", because="where the lines run")
    if "positions" in section:
        if "crs" in section:
            raise section.error("crs", "crs does nothing without file; give it within each place")
        lines = [listed_positions(section, "positions", context)]
    else:
        section.require("file", '"roads.geojson"; or else give positions')
        lines = [
            line for shape in read_shapes(section, "file", context, "LineString", "Polygon") for line in shape
        ]
    arguments = section.arguments(parameters)
    if context.terrain:
        bounds = context.terrain.bounds[:, ::2]
        plot = np.ptp(np.concatenate(context.table_bounds), axis=0).max() if context.table_bounds else np.inf
        span = np.ptp(points, axis=0).max() if len(points := np.concatenate(lines)) else 0
        widest = max(min(_WIDEST * plot, _STOUTEST * span), _TRACK)
        usual = min(_USUAL_WIDTH * np.ptp(bounds, axis=0).max(), widest)
        arguments.setdefault("width", usual)
        # A country's roads would need millions of decals, and paint nothing.
        if "file" in section:
            lines = [part for line in lines for part in _parts_near(line, bounds)]
    elif "model" not in section.document.values and not arguments.get("paints_scatters"):
        context.notes.append(section.remark(None, "lines are painted on the ground; add a [terrain]"))
    if "file" in section and any(isinstance(arguments.get(key), list) for key in ("width", *_DECAL_OPTIONS)):
        raise section.error(None, "the lines of one file share their options; give one value for each")
    with section.blaming():
        return Part(Decals.along(lines, **arguments), section)


def _parts_near(line: Floats, bounds: Floats) -> list[Floats]:
    """The runs of a line's legs whose boxes meet `bounds`, with some room to spare."""
    low, high = bounds + np.ptp(bounds, axis=0) * [[-0.05], [0.05]]
    is_near = ((np.maximum(line[:-1], line[1:]) >= low) & (np.minimum(line[:-1], line[1:]) <= high)).all(
        axis=1
    )
    edges = np.flatnonzero(np.diff(is_near, prepend=False, append=False))
    return [line[start : stop + 1] for start, stop in edges.reshape(-1, 2)]
