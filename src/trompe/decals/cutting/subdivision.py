"""Subdividing clipped polygons until plain interpolation between their vertices gives the decal's picture.

Fades are stored in the vertices, and glTF has no perspective UVs. So polygons are cut where the fades at the
ends begin, and then an edge is halved for as long as interpolating along it gives too large an error.
Edges are also halved along the outlines of a cut-out, so that its holes take no paint and block none.
"""

from functools import partial

import numpy as np

from trompe.decals.cutting.batch import DecalBatch, corner_weights
from trompe.decals.cutting.clipped_mesh import ClippedMesh
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.clipping import Polygons
from trompe.models.material import Texture
from trompe.models.triangles import interpolated, is_solid, least_solid_alpha, own_alphas, texture_uvs

FADE_TOLERANCE = 0.04
# In widths of the picture: half a texel of 1024.
UV_TOLERANCE = 5e-4
# A sudden fade would have edges halved for ever. In widths of the picture.
SHORTEST_EDGE = 1 / 100
# How many triangles a decal may spend on the outlines of a cut-out.
CUT_OUT_DETAIL = 60_000
# How many levels of a blended texture's alpha get outlines.
SHADES = 4

# A hole's outline is followed down to edges this long: in widths of the picture, or in texels of the cut-out.
SHORTEST_OUTLINE_EDGE, FEWEST_TEXELS = 1 / 200, 1.0


def subdivided(batch: DecalBatch, clipped: ClippedMesh) -> tuple[ClippedMesh, Floats]:
    """Without the holes of cut-outs and the parts where the decal has faded away; and each point's fade."""
    clipped, fades = _faded(batch, without_holes(batch, clipped, CUT_OUT_DETAIL, SHADES))
    if clipped.mesh.material.alpha_mode == "blend":
        # Paint is opaque on glass, but thins out where a texture does.
        polygons = clipped.polygons
        alphas = own_alphas(
            clipped.mesh, clipped.triangles[polygons.labels], corner_weights(polygons.middles)
        )
        fades = fades * np.repeat(alphas, polygons.sizes)
    return clipped, fades


def _faded(batch: DecalBatch, clipped: ClippedMesh) -> tuple[ClippedMesh, Floats]:
    polygons, which = clipped.polygons, clipped.point_decals
    fades = batch.fades(polygons.points, which)
    # A box's picture is linear, and does not fade between corners that have full strength.
    needs_check = (fades < 1) | batch.perspective[which]
    if not needs_check.any():
        return clipped, fades
    parts = clipped.where_any(needs_check).facing(batch).polygons
    for depths in (np.where(batch.perspective, 0, batch.ends), 1 - batch.ends):
        parts = parts.split(parts.points[:, 2] - depths[clipped.decals[parts.point_labels]])
    fine = clipped._replace(polygons=parts.bisected(partial(_edges_to_halve, batch, clipped.decals)))
    fine = fine.where_any(batch.fades(fine.polygons.points, fine.point_decals) > 0)
    plain = clipped.where(~np.logical_or.reduceat(needs_check, polygons.starts)).polygons
    fades = np.append(np.ones(len(plain.points)), batch.fades(fine.polygons.points, fine.point_decals))
    return clipped._replace(polygons=Polygons.joined([plain, fine.polygons])), fades


def _edges_to_halve(batch: DecalBatch, decal_of: Ints, corners: Floats, labels: Ints) -> Floats:
    """(n, 3): the length of each edge that should be halved, or 0. Neighbours agree on a shared edge."""
    which = np.repeat(decal_of[labels], 3)
    starts, ends = (
        np.asfortranarray(each.reshape(len(which), -1)) for each in (corners, np.roll(corners, -1, axis=1))
    )
    middles, lengths = (starts + ends) / 2, batch.edge_lengths(corners, decal_of[labels]).ravel()
    uv_errors = (batch.uvs(starts, which) + batch.uvs(ends, which)) / 2 - batch.uvs(middles, which)

    first = batch.fades(starts, which)
    last = np.roll(first.reshape(-1, 3), -1, axis=1).ravel()
    # Thirds, since a fade may happen to pass through a half at the very middle.
    fade_errors = [
        np.abs(batch.fades(starts + share * (ends - starts), which) - first - share * (last - first))
        for share in (1 / 3, 2 / 3)
    ]
    is_off = (np.maximum(*fade_errors) > FADE_TOLERANCE) & (lengths > SHORTEST_EDGE)
    is_off |= np.hypot(*uv_errors.T) > UV_TOLERANCE
    return np.where(is_off, lengths, 0).reshape(-1, 3)


def without_holes(batch: DecalBatch, clipped: ClippedMesh, detail: int, shades: int = 1) -> ClippedMesh:
    """detail: outlines are followed no further once each decal has about this many triangles.
    shades: how many steps of a blended texture's alpha have outlines too.
    """
    material = clipped.mesh.material
    if material.alpha_mode == "opaque" or clipped.is_empty:
        return clipped
    polygons, texture = clipped.polygons, material.base_color_texture
    if texture is not None:
        alphas = np.arange(256) / 255
        steps = np.ceil(alphas * shades) if material.alpha_mode == "blend" else 1
        steps = steps * (alphas * material.base_color[3] >= least_solid_alpha(material))
        levels = steps.astype(np.uint8)[texture.pixels[..., 3]]
        sums = np.pad(levels.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32), (1, 0))
        most = detail * len(np.unique(clipped.decals))
        polygons = polygons.bisected(partial(_on_an_outline, batch, clipped, texture, sums), most)
    kept = is_solid(clipped.mesh, clipped.triangles[polygons.labels], corner_weights(polygons.middles))
    return clipped._replace(polygons=polygons).where(kept)


def _on_an_outline(
    batch: DecalBatch, clipped: ClippedMesh, texture: Texture, sums: Ints, corners: Floats, labels: Ints
) -> Floats:
    """(n, 3): the lengths of the edges that are worth halving, of triangles that an outline may cross.

    sums: the summed-area table of the texture's levels of alpha.
    """
    mesh, size = clipped.mesh, np.array(texture.pixels.shape[1::-1])
    points, point_labels = corners.reshape(3 * len(labels), -1), np.repeat(labels, 3)
    uvs = interpolated(
        mesh.uvs[texture.uv_set], mesh.indices[clipped.triangles[point_labels]], corner_weights(points)
    )
    texels = texture_uvs(texture, uvs).reshape(-1, 3, 2) * size

    lows, highs = np.floor(texels.min(axis=1)).astype(np.int64), np.ceil(texels.max(axis=1)).astype(np.int64)
    tiles = lows // size * size * [wrap == "repeat" for wrap in texture.wrap]
    lows, highs = lows - tiles, highs - tiles
    # Along an axis where a triangle leaves its tile, any texel may be under it.
    leaves = (lows < 0) | (highs > size)
    (left, top), (right, bottom) = np.where(leaves, 0, lows).T, np.where(leaves, size, highs).T
    first = _sum_within(sums, left, top, np.minimum(left + 1, right), np.minimum(top + 1, bottom))
    is_mixed = _sum_within(sums, left, top, right, bottom) != first * (right - left) * (bottom - top)

    lengths = batch.edge_lengths(corners, clipped.decals[labels])
    spans = np.linalg.norm(texels - np.roll(texels, -1, axis=1), axis=2)
    return np.where(
        is_mixed[:, None] & (lengths > SHORTEST_OUTLINE_EDGE) & (spans > FEWEST_TEXELS), lengths, 0
    )


def _sum_within(sums: Ints, left: Ints, top: Ints, right: Ints, bottom: Ints) -> Ints:
    return np.asarray(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left])
