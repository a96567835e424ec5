"""Taking the holes of a cut-out out of its pieces, so that no paint hangs there and none is stopped."""

from functools import partial

import numpy as np

from trompe.decals.cutting.beams import Beams, corner_weights
from trompe.decals.cutting.pieces import Pieces
from trompe.geometry.arrays import Floats, Ints
from trompe.models.material import Texture
from trompe.models.texels import texture_uvs
from trompe.models.triangles import interpolated, is_solid, least_solid_alpha

# A hole's outline is followed down to edges this long: in pictures, or in texels of the cut-out.
SHORTEST_EDGE, FEWEST_TEXELS = 1 / 200, 1.0


def without_holes(beams: Beams, pieces: Pieces, detail: int, shades: int = 1) -> Pieces:
    """detail: outlines are followed no further once each decal has about this many triangles.
    shades: how many steps of a blended texture's alpha have outlines too.
    """
    material = pieces.mesh.material
    if material.alpha_mode == "opaque" or not len(pieces.polygons.sizes):
        return pieces
    polygons, texture = pieces.polygons, material.base_color_texture
    if texture is not None:
        alphas = np.arange(256) / 255
        steps = np.ceil(alphas * shades) if material.alpha_mode == "blend" else 1
        steps = steps * (alphas * material.base_color[3] >= least_solid_alpha(material))
        levels = steps.astype(np.uint8)[texture.pixels[..., 3]]
        sums = np.pad(levels.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32), (1, 0))
        most = detail * len(np.unique(pieces.beams))
        polygons = polygons.bisected(partial(_on_an_outline, beams, pieces, texture, sums), most)
    kept = is_solid(pieces.mesh, pieces.triangles[polygons.labels], corner_weights(polygons.middles))
    return pieces._replace(polygons=polygons.take(np.flatnonzero(kept)))


def _on_an_outline(
    beams: Beams, pieces: Pieces, texture: Texture, sums: Ints, corners: Floats, labels: Ints
) -> Floats:
    """(n, 3): the lengths of the edges that are worth halving, of triangles that an outline may cross.

    sums: of the texels' steps of alpha, above and to the left of each.
    """
    mesh, size = pieces.mesh, np.array(texture.pixels.shape[1::-1])
    points, point_labels = corners.reshape(3 * len(labels), -1), np.repeat(labels, 3)
    uvs = interpolated(
        mesh.uvs[texture.uv_set], mesh.indices[pieces.triangles[point_labels]], corner_weights(points)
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

    lengths = beams.edge_lengths(corners, pieces.beams[labels])
    spans = np.linalg.norm(texels - np.roll(texels, -1, axis=1), axis=2)
    return np.where(is_mixed[:, None] & (lengths > SHORTEST_EDGE) & (spans > FEWEST_TEXELS), lengths, 0)


def _sum_within(sums: Ints, left: Ints, top: Ints, right: Ints, bottom: Ints) -> Ints:
    return np.asarray(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left])
