"""Adding vertices until what a GPU blends between them is what the decal would paint.

Fades are kept in the vertices, and glTF has no perspective UVs. So pieces are cut where the fades at the ends
begin, and then edges are halved for as long as their middles stray.
"""

from functools import partial

import numpy as np

from trompe.decals.cutting.beams import Beams, corner_weights
from trompe.decals.cutting.holes import without_holes
from trompe.decals.cutting.pieces import Pieces
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.clipping import Polygons
from trompe.models.triangles import own_alphas

FADE_TOLERANCE = 0.04
# In pictures: half a texel of 1024.
UV_TOLERANCE = 5e-4
# A sudden fade would have edges halved for ever. This is in pictures too.
SHORTEST_EDGE = 1 / 100
# How many triangles a decal may spend on the outlines of a cut-out.
CUT_OUT_DETAIL = 60_000
# How many steps of a blended texture's alpha it follows.
SHADES = 4


def refined(beams: Beams, pieces: Pieces) -> tuple[Pieces, Floats]:
    """Without the holes of cut-outs and the parts where the decal has faded away; and each point's fade."""
    pieces, fades = _faded(beams, without_holes(beams, pieces, CUT_OUT_DETAIL, SHADES))
    if pieces.mesh.material.alpha_mode == "blend":
        # Paint is opaque on glass, but thins out where a texture does.
        polygons = pieces.polygons
        alphas = own_alphas(pieces.mesh, pieces.triangles[polygons.labels], corner_weights(polygons.middles))
        fades = fades * np.repeat(alphas, polygons.sizes)
    return pieces, fades


def _faded(beams: Beams, pieces: Pieces) -> tuple[Pieces, Floats]:
    polygons, which = pieces.polygons, pieces.point_beams
    fades = beams.fades(polygons.points, which)
    # A box's picture is linear, and does not fade between corners where it is whole.
    doubtful = (fades < 1) | beams.perspective[which]
    if not doubtful.any():
        return pieces, fades
    is_plain = ~np.logical_or.reduceat(doubtful, polygons.starts)
    parts = pieces.keeping(doubtful).facing(beams).polygons
    for depths in (np.where(beams.perspective, 0, beams.ends), 1 - beams.ends):
        parts = parts.split(parts.points[:, 2] - depths[pieces.beams[parts.point_labels]])
    fine = pieces._replace(polygons=parts.bisected(partial(_straying, beams, pieces.beams)))
    fine = fine.keeping(beams.fades(fine.polygons.points, fine.point_beams) > 0)
    plain = polygons.take(np.flatnonzero(is_plain))
    fades = np.append(np.ones(len(plain.points)), beams.fades(fine.polygons.points, fine.point_beams))
    return pieces._replace(polygons=Polygons.joined([plain, fine.polygons])), fades


def _straying(beams: Beams, beam_of: Ints, corners: Floats, labels: Ints) -> Floats:
    """(n, 3): the length of each edge that should be halved, or 0. Neighbours agree on the edge between."""
    which = np.repeat(beam_of[labels], 3)
    starts, ends = (
        np.asfortranarray(each.reshape(len(which), -1)) for each in (corners, np.roll(corners, -1, axis=1))
    )
    middles, lengths = (starts + ends) / 2, beams.edge_lengths(corners, beam_of[labels]).ravel()
    uv_errors = (beams.uvs(starts, which) + beams.uvs(ends, which)) / 2 - beams.uvs(middles, which)

    first = beams.fades(starts, which)
    last = np.roll(first.reshape(-1, 3), -1, axis=1).ravel()
    # Thirds, since a fade may happen to pass through a half at the very middle.
    fade_errors = [
        np.abs(beams.fades(starts + share * (ends - starts), which) - first - share * (last - first))
        for share in (1 / 3, 2 / 3)
    ]
    strays = (np.maximum(*fade_errors) > FADE_TOLERANCE) & (lengths > SHORTEST_EDGE)
    strays |= np.hypot(*uv_errors.T) > UV_TOLERANCE
    return np.where(strays, lengths, 0).reshape(-1, 3)
