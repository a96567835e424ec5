"""Cutting out of polygons, exactly, whatever lies in the shadow of some triangles.

Light travels along +z. A triangle's shadow is bounded by four planes: one along each edge, and its own.

1. Pair each polygon with the triangles whose shadows fall on it.
2. Take one of those shadows out of each polygon, which leaves up to four convex pieces. Under a crowd of
   small shadows, just halve it, and drop the halves that are wholly dark.
3. Hand the triangles on to the pieces that they still shade, and repeat until none is left.

Where shadows lie many deep, as those of leaves do, there would be too many pieces. So past a limit, what is
left is cut into small *grains*, and each is lit or dark as its middle is.
"""

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints, starts_of, take_rows, unroll
from trompe.geometry.bvh import Bvh
from trompe.geometry.clipping import Polygons

# Less than this is a sliver that rounding left, for x and y of the order of 1.
LEAST_AREA = 1e-11
# To bound memory, and stay in the cache.
PAIRS_AT_ONCE, TESTS_AT_ONCE = 16_384, 4096
# A piece under more shadows than this, all of them small, is halved rather than cut by each.
CROWD = 16
# Pairs of a piece and a shadow that are worked out exactly: a few seconds' worth.
MAX_EXACT_PAIRS = 8_000_000
# Past that, edges are halved to the first length, and across a shadow's outline to the second.
COARSE_GRAIN, FINE_GRAIN = 0.04, 0.002
MAX_GRAINS = 100_000


def unshaded(polygons: Polygons, triangles: Floats) -> Polygons:
    """The lit pieces of polygons whose first three columns are x, y and z, under (n, 3, 3) `triangles`.

    A polygon that is edge on to the light gets none.
    """
    polygons = _without_slivers(polygons)
    triangles, planes = _shadows(triangles)
    if not (len(polygons.sizes) and len(triangles)):
        return polygons
    bvh, random = Bvh.of_triangles(*triangles.swapaxes(0, 1)), np.random.default_rng(0)
    some = random.integers(len(polygons.sizes), size=min(len(polygons.sizes), 256))
    if len(_nearby(polygons.take(some), bvh)[0]) / len(some) * len(polygons.sizes) > MAX_EXACT_PAIRS:
        return _lit_grains(polygons, bvh, planes)
    (pieces, shadows), work = _nearby(polygons, bvh), 0
    lit: list[Polygons] = []
    while len(polygons.sizes):
        if (work := work + len(pieces)) > MAX_EXACT_PAIRS:
            return Polygons.joined([*lit, _lit_grains(polygons, bvh, planes)])
        sizes, areas = np.abs(polygons.areas()), _shaded_areas(polygons, pieces, shadows, planes)
        is_buried = _is_buried(sizes, pieces, areas) & (len(lit) > 1)
        falling = np.flatnonzero((areas > LEAST_AREA) & ~is_buried[pieces])
        # Large shadows go first, since they save the most work.
        priorities = areas[falling] / sizes[pieces[falling]] * random.uniform(0.25, 0.5, len(falling))
        order = falling[np.argsort(pieces[falling] - priorities, kind="stable")]
        counts, shadows = np.bincount(pieces[order], minlength=len(polygons.sizes)), shadows[order]
        firsts, shaded = starts_of(counts), np.flatnonzero(counts)
        lit.append(polygons.take(np.flatnonzero((counts == 0) & ~is_buried)))

        is_crowded = (counts[shaded] > CROWD) & (areas[order[firsts[shaded]]] * CROWD < sizes[shaded])
        crowded, plain = shaded[is_crowded], shaded[~is_crowded]
        halves = _halves(polygons.take(crowded), random)
        rest = _outside(polygons.take(plain), planes[shadows[firsts[plain]]])
        parents = np.append(crowded[halves.labels], plain[rest.labels])
        polygons = Polygons.joined([halves, rest])._replace(labels=polygons.labels[parents])
        firsts[plain], counts[plain] = firsts[plain] + 1, counts[plain] - 1
        pieces, offsets = unroll(counts[parents])
        shadows = shadows[firsts[parents][pieces] + offsets]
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


def _boxes(polygons: Polygons) -> tuple[Floats, Floats]:
    points, starts = polygons.points[:, :3], polygons.starts
    return np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)


def _nearby(polygons: Polygons, bvh: Bvh) -> tuple[Ints, Ints]:
    """Every (polygon, triangle) where the triangle's box shades the polygon's."""
    lows, highs = _boxes(polygons)
    lows[:, 2] = -np.inf
    return bvh.overlaps(lows, highs)


def _lit_grains(polygons: Polygons, bvh: Bvh, planes: Floats) -> Polygons:
    def too_long(corners: Floats, _: Ints) -> Floats:
        lengths = np.linalg.norm(corners[..., :2] - np.roll(corners[..., :2], -1, axis=1), axis=2)
        middling = np.flatnonzero(((lengths > FINE_GRAIN) & (lengths <= COARSE_GRAIN)).any(axis=1))
        is_lit = np.ones(lengths.shape, bool)
        is_lit[middling] = _is_lit(corners[middling, :, :3].reshape(-1, 3), bvh, planes).reshape(-1, 3)
        is_mixed = (is_lit != is_lit[:, :1]).any(axis=1, keepdims=True)
        return np.where(lengths > np.where(is_mixed, FINE_GRAIN, COARSE_GRAIN), lengths, 0)

    grains = polygons.bisected(too_long, MAX_GRAINS)
    return grains.take(np.flatnonzero(_is_lit(grains.middles[:, :3], bvh, planes)))


def _is_lit(points: Floats, bvh: Bvh, planes: Floats) -> Bools:
    is_lit = np.ones(len(points), bool)
    for start in range(0, len(points), PAIRS_AT_ONCE):
        some = points[start : start + PAIRS_AT_ONCE]
        which, shadows = bvh.overlaps(some - (0, 0, np.inf), some)
        for side in planes.swapaxes(0, 1):
            inside = np.vecdot(side[shadows, :3], some[which]) + side[shadows, 3] >= 0
            which, shadows = which[inside], shadows[inside]
        is_lit[start + which] = False
    return is_lit


def _shaded_areas(polygons: Polygons, pieces: Ints, shadows: Ints, planes: Floats) -> Floats:
    """How much of each piece its shadow covers."""
    areas = np.zeros(len(pieces))
    bare = polygons._replace(points=np.asfortranarray(polygons.points[:, :3]))
    close = np.flatnonzero(~_are_apart(bare, pieces, shadows, planes))
    for start in range(0, len(close), PAIRS_AT_ONCE):
        pairs = close[start : start + PAIRS_AT_ONCE]
        inside = bare.take(pieces[pairs])._replace(labels=np.arange(len(pairs)))
        for side in planes.take(shadows[pairs], axis=0).T.copy().transpose(1, 2, 0):
            inside = inside.cut(inside.heights(take_rows(side, inside.labels)))
        areas[pairs[inside.labels]] = np.abs(inside.areas())
    return areas


def _are_apart(polygons: Polygons, pieces: Ints, shadows: Ints, planes: Floats) -> Bools:
    """Which pieces lie beyond one plane of their shadow. Most do, and this is quicker than cutting them."""
    apart, starts = np.empty(len(pieces), bool), polygons.starts
    for start in range(0, len(pieces), TESTS_AT_ONCE):
        some = slice(start, start + TESTS_AT_ONCE)
        a, b, c, d = planes.take(shadows[some], axis=0).T.copy()
        firsts, lasts = starts[pieces[some]], polygons.sizes[pieces[some]] - 1
        highest = np.full(d.shape, -np.inf)
        for corner in range(lasts.max() + 1):
            x, y, z = take_rows(polygons.points, firsts + np.minimum(corner, lasts)).T
            np.maximum(highest, a * x + b * y + c * z, out=highest)
        highest += d
        # Over a side's plane, a height is twice an area.
        apart[some] = (highest[0] <= 0) | (highest[1:] < LEAST_AREA / 100).any(axis=0)
    return apart


def _is_buried(sizes: Floats, pieces: Ints, areas: Floats) -> Bools:
    """Which pieces, of those areas, lie wholly under surfaces of many triangles.

    The shadows on those add up to a whole number of times their area. Once a few random cuts have made the
    pieces irregular, that does not happen by chance.
    """
    layers, counts = np.bincount(pieces, areas, len(sizes)) / sizes, np.bincount(pieces, None, len(sizes))
    return np.asarray((np.abs(layers - np.rint(layers)) < 1e-7) & (layers > 0.5) & (counts > CROWD))


def _halves(polygons: Polygons, random: np.random.Generator) -> Polygons:
    """Each cut across, somewhere near its middle, and labelled with its index."""
    lows, highs = _boxes(polygons)
    indices = np.arange(len(lows))
    axes = np.argmax((highs - lows)[:, :2], axis=1)
    cuts = (lows + (highs - lows) * random.uniform(0.4, 0.6, lows.shape))[indices, axes]
    polygons = polygons._replace(labels=indices)
    return _without_slivers(polygons.split(polygons.heights(np.column_stack([np.eye(3)[axes], -cuts]))))


def _outside(polygons: Polygons, planes: Floats) -> Polygons:
    """What each polygon's own shadow leaves of it, labelled with that polygon's index."""
    inside, parts = polygons._replace(labels=np.arange(len(planes))), []
    for side in planes.swapaxes(0, 1):
        heights = inside.heights(side[inside.labels])
        parts.append(inside.cut(-heights))
        inside = inside.cut(heights)
    return _without_slivers(Polygons.joined(parts))
