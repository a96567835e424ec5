"""The materials of formats older than glTF, as metal-rough.

These formats don't say which side of a face shows or how alpha is meant. So both sides show, as in the
programs that write them, and alpha is judged by its values.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.models.alpha import with_alpha_mode
from trompe.models.maps import Map, guess_maps, read_maps, with_maps
from trompe.models.material import Material, UvTransform
from trompe.models.mesh import Mesh, with_material
from trompe.models.selection import is_for_collision
from trompe.models.sources import Sources
from trompe.models.vertex_colors import with_vertex_colors

Color = tuple[float, float, float]

WHITE: Color = (1, 1, 1)

# For faces with no colour at all. Pure white would lose its shading in the sun.
CLAY: Color = (0.6, 0.6, 0.6)


@dataclass(eq=False, kw_only=True)
class Surface:
    """A material as such a file states it. Colours are linear, and `maps` are by slot."""

    name: str = "default"
    color: Color | None = None
    opacity: float = 1
    roughness: float = 1
    metallic: float = 0
    emissive: Color = (0, 0, 0)
    bump_strength: float = 1
    maps: dict[str, Map] = field(default_factory=dict)


def with_materials(
    parts: Iterable[tuple[Mesh, Surface]], sources: Sources, unused: Iterable[str] = ()
) -> list[Mesh]:
    """Tidied meshes, each given its surface. `unused` are names of materials that may be on none of them."""
    groups = defaultdict(list)
    for mesh, surface in parts:
        groups[surface].append(mesh)
    if groups:
        sources.choices.check_materials([*(surface.name for surface in groups), *unused])
    hulls = collision_materials([surface.name for surface in groups], sources)
    may_guess = not any("color" in surface.maps for surface in groups)
    anything_shows = any(surface.opacity > 0 or "opacity" in surface.maps for surface in groups)
    # Some exporters write transparency for opacity. Their textured surfaces are surely meant to be seen.
    zero_is_clear = any(surface.opacity >= 1 and "opacity" not in surface.maps for surface in groups)
    result = []
    for surface, meshes in groups.items():
        if surface.name in hulls:
            continue
        if (
            surface.opacity <= 0
            and "opacity" not in surface.maps
            and not sources.choices.insists_on(surface.name)
        ):
            if zero_is_clear or (anything_shows and "color" not in surface.maps):
                note_invisible(surface.name, sources)
                continue
            sources.report.note(
                "took the opacity of 0 in {} for solid, as its exporter seems to", surface.name
            )
        result += _with_surface(meshes, surface, may_guess, sources)
    return result


def collision_materials(names: list[str], sources: Sources) -> set[str]:
    """Those that mark a hull on a node with an ordinary name. They go, unless nothing else is there."""
    choices = sources.choices
    hulls = [name for name in names if is_for_collision(name) and not choices.insists_on(name)]
    if len(hulls) == len(names) or "*" in choices.nodes:
        return set()
    for name in hulls:
        sources.report.note(
            "left out the collision material {}; name it in the alpha option to draw it", name
        )
    return set(hulls)


def note_invisible(material: str, sources: Sources) -> None:
    sources.report.note("left out {}, whose opacity is 0; name it in the alpha option to draw it", material)


def _with_surface(meshes: list[Mesh], surface: Surface, may_guess: bool, sources: Sources) -> list[Mesh]:
    red, green, blue = map(_unit, surface.color or CLAY)
    material = Material(
        name=surface.name,
        base_color=(red, green, blue, 1),
        metallic=_unit(surface.metallic),
        roughness=_unit(surface.roughness),
        normal_scale=surface.bump_strength,
        emissive=tuple(np.fmax(surface.emissive, 0.0).tolist()),
        double_sided=True,
    )
    maps = read_maps(surface.name, surface.maps, sources)
    if may_guess and any(mesh.uvs for mesh in meshes):
        maps |= guess_maps(material, maps, sources)
    if 0 < surface.opacity < 1 and "opacity" not in maps:
        material = replace(material, base_color=(red, green, blue, surface.opacity))
    material = with_maps(material, maps)
    meshes = with_vertex_colors(with_material(meshes, material, sources.report), sources, multiply=False)
    material = with_alpha_mode(material, meshes, "opacity" in maps, sources)
    if surface.color is None and any(mesh.colors is not None for mesh in meshes):
        material = replace(material, base_color=(*WHITE, material.base_color[3]))
    return [replace(mesh, material=material) for mesh in meshes]


def roughness_from_shininess(shininess: float, highest: float) -> float:
    """The inverse of what Blender's exporters write; `highest` is the format's mirror."""
    return 1 - math.sqrt(_unit(shininess / highest))


def flip_v(uvs: Floats) -> Floats:
    """(n, 2) with v running up the image, as in all these formats -> running down."""
    return np.column_stack([uvs[:, 0], 1 - uvs[:, 1]])


def uv_transform(offset: list[float], scale: list[float], degrees: float = 0) -> UvTransform:
    """Scales, turns and then moves UVs whose v runs up, as a transform of those that `flip_v` gives."""
    (u, v), (width, height) = offset[:2], scale[:2]
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (cos * width, sin * height, u - sin * height), (-sin * width, cos * height, 1 - v - cos * height)


def _unit(value: float) -> float:
    return min(1.0, max(0.0, value))
