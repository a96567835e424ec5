"""Keeping of each piece only what its projector sees.

Dividing by depth makes a projector's rays parallel and keeps planes flat, so shadows can be cut along one
axis. Each beam is given a square of its own there, and all are cut in one go.
"""

import math

import numpy as np

from trompe.decals.cutting.beams import Beams
from trompe.decals.cutting.pieces import Pieces
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.clipping import Polygons
from trompe.geometry.shadowing import unshaded

# Shadows start this share of the picture's width behind what casts them, so that faces which coincide
# do not shade each other.
BIAS = 1e-4
# From the middle of one beam's square to the next. Each is 2 wide.
PITCH = 3
# How deep a beam is made. Shadows are sought along the depth, so a BVH had better not group by it.
THICKNESS = 1e-4


def seen(beams: Beams, painted: list[Pieces], in_the_way: list[Pieces]) -> list[Pieces]:
    casters = np.concatenate([np.zeros((0, 3, 3)), *(_casters(beams, pieces) for pieces in in_the_way)])
    firsts = np.cumsum([0, *(len(pieces.beams) for pieces in painted)])
    beam_of = np.concatenate([pieces.beams for pieces in painted])
    everything = Polygons.joined(
        [
            each.polygons._replace(labels=each.polygons.labels + first)
            for each, first in zip(painted, firsts, strict=False)
        ]
    )
    occludes = beams.occludes[beam_of[everything.labels]]
    free, tested = everything.take(np.flatnonzero(~occludes)), everything.take(np.flatnonzero(occludes))

    flat = _flattened(beams, tested.points, beam_of[tested.point_labels])
    lit = unshaded(tested._replace(points=flat), casters)
    everything = Polygons.joined([free, lit._replace(points=lit.points[:, 4:] / lit.points[:, 3:4])])

    owners = np.searchsorted(firsts, everything.labels, side="right") - 1
    shares = (everything.take(np.flatnonzero(owners == index)) for index in range(len(painted)))
    return [
        pieces._replace(polygons=share._replace(labels=share.labels - first))
        for pieces, share, first in zip(painted, shares, firsts, strict=False)
    ]


def _casters(beams: Beams, pieces: Pieces) -> Floats:
    """(n, 3, 3) triangles, flattened."""
    points, which = pieces.polygons.points[:, :3].copy(), pieces.point_beams
    steps = BIAS * beams.widths(points, which) / np.linalg.norm(beams.volumes.axes[..., 2], axis=1)[which]
    rays = np.where(beams.perspective[which, None], points / beams.spreads(points, which)[:, None], (0, 0, 1))
    return _flattened(beams, points + steps[:, None] * rays, which)[pieces.polygons.fans()[0], :3]


def _flattened(beams: Beams, points: Floats, which: Ints) -> Floats:
    """x, y and depth with parallel rays; then 1 and the points' own columns, divided so as to stay linear."""
    scales = 1 / beams.spreads(points, which)[:, None]
    squares = np.column_stack(np.divmod(which, math.isqrt(len(beams.rows)))) * PITCH
    depths = np.where(
        beams.perspective[which, None], -scales * beams.volumes.starts[which, None], points[:, 2:3]
    )
    columns = points[:, :2] * scales + squares, depths * THICKNESS, scales, points * scales
    return np.vstack([each.T for each in columns]).T
