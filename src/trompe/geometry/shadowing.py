"""Cutting out of polygons, exactly, whatever lies in the shadow of some triangles.

Light travels along +z. A triangle's shadow is bounded by four planes: one along each edge, and its own.

1. Pair each polygon with the triangles whose shadows fall on it.
2. Take one of those shadows out of each polygon, which leaves up to four convex pieces.
3. Hand the other triangles on to the pieces that they still shade, and repeat until none is left.

With a random choice in step 2 this builds a random BSP tree, so the rounds are few however many triangles
shade one polygon. But where they lie many deep, as leaves do, the pieces are countless. Past a limit, what is
left is diced, and each bit is lit or shaded as its middle is.
"""

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.bvh import Bvh
from trompe.geometry.clipping import Polygons
from trompe.geometry.runs import unroll

# Less than this is a sliver that rounding left, for x and y of the order of 1.
LEAST_AREA = 1e-11
# To bound memory, and stay in the cache.
PAIRS_AT_ONCE = 16_384
# Pairs of a piece and a shadow that are worked out exactly: a few seconds' worth.
MAX_EXACT_PAIRS = 3_000_000
# Past that, edges are halved down to this length, or until there are this many triangles.
GRAIN, MAX_GRAINS = 0.01, 100_000


def unshaded(polygons: Polygons, triangles: Floats) -> Polygons:
    """The lit pieces of polygons whose first three columns are x, y and z, under (n, 3, 3) `triangles`.

    A polygon that is edge on to the light gets none.
    """
    polygons = _without_slivers(polygons)
    triangles, planes = _shadows(triangles)
    if not (len(polygons.sizes) and len(triangles)):
        return polygons
    bvh, random, lit = Bvh(triangles.min(axis=1), triangles.max(axis=1)), np.random.default_rng(0), []
    some = random.integers(len(polygons.sizes), size=min(len(polygons.sizes), 256))
    if len(_nearby(polygons.take(some), bvh)[0]) / len(some) * len(polygons.sizes) > MAX_EXACT_PAIRS:
        return _lit_grains(polygons, bvh, planes)
    (pieces, shadows), work = _nearby(polygons, bvh), 0
    while len(polygons.sizes):
        if (work := work + len(pieces)) > MAX_EXACT_PAIRS:
            return Polygons.joined([*lit, _lit_grains(polygons, bvh, planes)])
        areas = _shaded_areas(polygons, pieces, shadows, planes)
        falling = np.flatnonzero(areas > LEAST_AREA)
        # Large shadows go first, since they spare the most work.
        order = falling[np.lexsort((-areas[falling] * random.uniform(1, 2, len(falling)), pieces[falling]))]
        counts, shadows = np.bincount(pieces[order], minlength=len(polygons.sizes)), shadows[order]
        firsts, shaded = np.cumsum(counts) - counts, np.flatnonzero(counts)
        lit.append(polygons.take(np.flatnonzero(counts == 0)))

        rest = _outside(polygons.take(shaded), planes[shadows[firsts[shaded]]])
        parents = shaded[rest.labels]
        polygons = rest._replace(labels=polygons.labels[parents])
        pieces, places = unroll(counts[parents] - 1)
        shadows = shadows[firsts[parents][pieces] + 1 + places]
    return Polygons.joined(lit)


def _without_slivers(polygons: Polygons) -> Polygons:
    return polygons.take(np.flatnonzero(np.abs(polygons.areas()) > LEAST_AREA))


def _shadows(triangles: Floats) -> tuple[Floats, Floats]:
    """The triangles that cast one, and for each the (4, 4) planes that face into it."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    casting = np.abs(normals[:, 2]) > LEAST_AREA
    triangles, normals = triangles[casting], normals[casting]
    sides = np.cross((0, 0, 1), np.roll(triangles, -1, axis=1) - triangles)
    inwards = np.concatenate([normals[:, None], sides], axis=1) * np.sign(normals[:, 2])[:, None, None]
    return triangles, np.dstack([inwards, -np.vecdot(inwards, triangles[:, [0, 0, 1, 2]])])


def _nearby(polygons: Polygons, bvh: Bvh) -> tuple[Ints, Ints]:
    """Every (polygon, triangle) where the triangle's box shades the polygon's."""
    lows, highs = (
        reduce.reduceat(polygons.points[:, :3], polygons.starts) for reduce in (np.minimum, np.maximum)
    )
    lows[:, 2] = -np.inf
    return bvh.overlaps(lows, highs)


def _lit_grains(polygons: Polygons, bvh: Bvh, planes: Floats) -> Polygons:
    def too_long(corners: Floats, _: Ints) -> Floats:
        lengths = np.linalg.norm(corners[..., :2] - np.roll(corners[..., :2], -1, axis=1), axis=2)
        return np.where(lengths > GRAIN, lengths, 0)

    grains = polygons.bisected(too_long, MAX_GRAINS)
    middles, is_lit = grains.middles[:, :3], np.ones(len(grains.sizes), bool)
    for start in range(0, len(middles), PAIRS_AT_ONCE):
        points = middles[start : start + PAIRS_AT_ONCE]
        which, shadows = bvh.overlaps(points - (0, 0, np.inf), points)
        for side in planes.swapaxes(0, 1):
            inside = np.vecdot(side[shadows, :3], points[which]) + side[shadows, 3] >= 0
            which, shadows = which[inside], shadows[inside]
        is_lit[start + which] = False
    return grains.take(np.flatnonzero(is_lit))


def _shaded_areas(polygons: Polygons, pieces: Ints, shadows: Ints, planes: Floats) -> Floats:
    """How much of each piece its shadow covers."""
    areas = np.zeros(len(pieces))
    bare = polygons._replace(points=np.ascontiguousarray(polygons.points[:, :3]))
    for start in range(0, len(pieces), PAIRS_AT_ONCE):
        pairs = np.arange(start, min(start + PAIRS_AT_ONCE, len(pieces)))
        inside = bare.take(pieces[pairs])._replace(labels=pairs - start)
        for side in planes[shadows[pairs]].swapaxes(0, 1):
            inside = inside.cut(_heights(inside, side))
        areas[start + inside.labels] = np.abs(inside.areas())
    return areas


def _outside(polygons: Polygons, planes: Floats) -> Polygons:
    """What each polygon's own shadow leaves of it, labelled with that polygon's index."""
    inside, parts = polygons._replace(labels=np.arange(len(planes))), []
    for side in planes.swapaxes(0, 1):
        heights = _heights(inside, side)
        parts.append(inside.cut(-heights))
        inside = inside.cut(heights)
    return _without_slivers(Polygons.joined(parts))


def _heights(polygons: Polygons, planes: Floats) -> Floats:
    """Of each point over the one of (n, 4) planes that its label names."""
    (x, y, z), (a, b, c, d) = (
        polygons.points.T[:3],
        np.repeat(planes[polygons.labels], polygons.sizes, axis=0).T,
    )
    return np.asarray(a * x + b * y + c * z + d)
