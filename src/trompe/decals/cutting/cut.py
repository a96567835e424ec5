"""The steps from decals and meshes to the pieces that are painted."""

from collections.abc import Iterator

import numpy as np

from trompe.arguments import number
from trompe.decals.cutting.beams import Beams
from trompe.decals.cutting.holes import without_holes
from trompe.decals.cutting.occlusion import seen
from trompe.decals.cutting.pieces import Pieces, pieces_inside
from trompe.decals.cutting.targets import occluders, receivers
from trompe.decals.decals import Decals
from trompe.decals.fading import presence
from trompe.geometry.arrays import Floats, Ints
from trompe.models.model import Model
from trompe.scene.scene import Scene

# Enough to make Python's share small, and few enough for their pieces to stay in the cache.
DECALS_AT_ONCE, OCCLUDED_AT_ONCE = 128, 16
# How many triangles may stand for the shadow of a cut-out.
SHADOW_DETAIL = 10_000


def showing(decals: Decals, time: float | None) -> tuple[Ints, Floats]:
    """The rows of the decals that show at `time`, or at any time, from the bottom up; and every opacity."""
    decals.attachments.follow()
    items = decals.items
    opacities = items["opacity"] if time is None else presence(items, slice(None), number("time", time))
    rows = np.flatnonzero(items.alive & ~items["hidden"] & (opacities > 0))
    return rows[np.argsort(items["order"][rows], kind="stable")], opacities


def cut(decals: Decals, rows: Ints, onto: Scene | Model) -> Iterator[tuple[Beams, list[Pieces]]]:
    """Batches of those rows in turn, with what they reach. Some of that may face away."""
    at_once = OCCLUDED_AT_ONCE if decals.occludes(rows).any() else DECALS_AT_ONCE
    for start in range(0, len(rows), at_once):
        places = np.arange(start, min(start + at_once, len(rows)))
        beams = Beams(decals, rows[places], places / len(rows))
        painted = [
            pieces_inside(beams, target, two_sided=target.mesh.material.double_sided)
            for target in receivers(onto, decals, beams)
        ]
        if painted and beams.occludes.any():
            inside = (pieces_inside(beams, target, two_sided=False) for target in occluders(onto, beams))
            painted = seen(
                beams,
                [pieces.facing(beams) for pieces in painted],
                [without_holes(beams, pieces, SHADOW_DETAIL) for pieces in inside],
            )
        yield beams, [pieces for pieces in painted if len(pieces.polygons.sizes)]
