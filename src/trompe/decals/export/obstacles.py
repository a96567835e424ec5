"""Why a part's share of the decals cannot be painted into its textures."""

from dataclasses import replace

import numpy as np

from trompe.decals.cutting.pieces import Pieces
from trompe.decals.export.coverage import (
    MAX_REPEATS,
    Coverage,
    in_texture,
    is_collapsed,
    mesh_in_texture,
    repeats,
)
from trompe.decals.export.parts import Part
from trompe.decals.export.sheets import texture_for
from trompe.decals.export.slots import COLOR
from trompe.geometry.rasterizing import signed_areas
from trompe.models.material import Texture

# UVs are tried for overlap on a texture of this side.
TRIAL_SIDE = 256


def obstacle(part: Part, batches: list[Pieces], side: int | None) -> str | None:
    """The reason, to follow the part's name; None if there is none."""
    texture = texture_for(part, COLOR, side)
    if part.is_glossy:
        return "has a specular-glossiness material"
    if not part.vertices.has(part.drawn.uv_sets[texture.uv_set]):
        return "has no UVs"
    triangles = np.concatenate([in_texture(pieces, texture)[1] for pieces in batches])
    in_picture = [pieces.polygons.points[pieces.polygons.fans()[0], :2] for pieces in batches]
    areas = np.abs(signed_areas(np.concatenate(in_picture)))
    if np.abs(signed_areas(triangles)).sum() < 1 or areas[is_collapsed(triangles)].sum() > areas.sum() / 2:
        return "has UVs that overlap in single texels, as on a palette"
    decal_count = sum(len(np.unique(pieces.beams)) for pieces in batches)
    if (times := repeats(texture, triangles)) > MAX_REPEATS * decal_count:
        return f"has UVs that overlap, repeating its texture {times:,.0f} times under the decal"
    if part.mesh.material.base_color_texture is None and _mostly_overlaps(part, batches, texture):
        return "has no texture, and UVs that overlap"
    return None


def _mostly_overlaps(part: Part, batches: list[Pieces], texture: Texture) -> bool:
    """UVs that no texture uses are often mere leftovers of modelling."""
    texture = replace(texture, pixels=np.zeros((TRIAL_SIDE, TRIAL_SIDE, 4), np.uint8))
    coverage = Coverage([(texture, mesh_in_texture(part.mesh, texture))])
    marks = coverage.marks(texture, np.concatenate([in_texture(pieces, texture)[1] for pieces in batches]))
    return bool(2 * coverage.is_shared[marks.texels].sum() > len(marks.texels))
