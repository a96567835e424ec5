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
from trompe.models.channels import with_alpha_mode, with_vertex_colors
from trompe.models.maps import Map, guess_maps, read_maps, with_maps
from trompe.models.material import Material, UvTransform
from trompe.models.mesh import Mesh, with_material
from trompe.models.selection import is_for_collision
from trompe.models.sources import Sources

Color = tuple[float, float, float]

WHITE: Color = (1, 1, 1)

# For faces with no colour at all. Pure white would lose its shading in the sun.
CLAY: Color = (0.6, 0.6, 0.6)


@dataclass(eq=False, kw_only=True)
class LegacyMaterial:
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
    parts: Iterable[tuple[Mesh, LegacyMaterial]], sources: Sources, unused: Iterable[str] = ()
) -> list[Mesh]:
    """Tidied meshes, each given its material. `unused` are names of materials that may be on none of them."""
    groups = defaultdict(list)
    for mesh, legacy in parts:
        groups[legacy].append(mesh)
    if groups:
        sources.options.check_materials([*(legacy.name for legacy in groups), *unused])
    hulls = collision_materials([legacy.name for legacy in groups], sources)
    may_guess = not any("color" in legacy.maps for legacy in groups)
    anything_shows = any(legacy.opacity > 0 or "opacity" in legacy.maps for legacy in groups)
    # Some exporters write transparency for opacity. Their textured surfaces are surely meant to be seen.
    zero_is_clear = any(legacy.opacity >= 1 and "opacity" not in legacy.maps for legacy in groups)
    result = []
    for legacy, meshes in groups.items():
        if legacy.name in hulls:
            continue
        is_clear = legacy.opacity <= 0 and "opacity" not in legacy.maps
        if is_clear and not sources.options.has_own_alpha_mode(legacy.name):
            if zero_is_clear or (anything_shows and "color" not in legacy.maps):
                note_invisible(legacy.name, sources)
                continue
            sources.report.note(
                "took the opacity of 0 in {} for solid, as its exporter seems to", legacy.name
            )
        result += _converted(meshes, legacy, may_guess, sources)
    return result


def collision_materials(names: list[str], sources: Sources) -> set[str]:
    """The materials that mark collision shapes. They are left out, unless the model has no others."""
    options = sources.options
    hulls = [name for name in names if is_for_collision(name) and not options.has_own_alpha_mode(name)]
    if len(hulls) == len(names) or "*" in options.nodes:
        return set()
    for name in hulls:
        sources.report.note(
            "left out the collision material {}; name it in the alpha option to draw it", name
        )
    return set(hulls)


def note_invisible(material: str, sources: Sources) -> None:
    sources.report.note("left out {}, whose opacity is 0; name it in the alpha option to draw it", material)


def _converted(meshes: list[Mesh], legacy: LegacyMaterial, may_guess: bool, sources: Sources) -> list[Mesh]:
    red, green, blue = map(_unit, legacy.color or CLAY)
    material = Material(
        name=legacy.name,
        base_color=(red, green, blue, 1),
        metallic=_unit(legacy.metallic),
        roughness=_unit(legacy.roughness),
        normal_scale=legacy.bump_strength,
        emissive=tuple(np.fmax(legacy.emissive, 0.0).tolist()),
        double_sided=True,
    )
    maps = read_maps(legacy.name, legacy.maps, sources)
    if may_guess and any(mesh.uvs for mesh in meshes):
        maps |= guess_maps(material, maps, sources)
    if 0 < legacy.opacity < 1 and "opacity" not in maps:
        material = replace(material, base_color=(red, green, blue, legacy.opacity))
    material = with_maps(material, maps)
    meshes = with_vertex_colors(with_material(meshes, material, sources.report), sources, multiply=False)
    material = with_alpha_mode(material, meshes, "opacity" in maps, sources)
    if legacy.color is None and any(mesh.colors is not None for mesh in meshes):
        material = replace(material, base_color=(*WHITE, material.base_color[3]))
    return [replace(mesh, material=material) for mesh in meshes]


def roughness_from_shininess(shininess: float, highest: float) -> float:
    """The inverse of what Blender's exporters write; `highest` is the shininess of a mirror."""
    return 1 - math.sqrt(_unit(shininess / highest))


def flip_v(uvs: Floats) -> Floats:
    """(n, 2) with v running up the image, as in all these formats -> running down."""
    return np.column_stack([uvs[:, 0], 1 - uvs[:, 1]])


def uv_transform(offset: list[float], scale: list[float], degrees: float = 0) -> UvTransform:
    """A scale, rotation and offset that are stated with v running up, converted to v running down."""
    (u, v), (width, height) = offset[:2], scale[:2]
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (cos * width, sin * height, u - sin * height), (-sin * width, cos * height, 1 - v - cos * height)


def _unit(value: float) -> float:
    return min(1.0, max(0.0, value))
