"""Random points on a rectangle that follow a map of density and keep a least distance apart.

This is dart throwing, or random sequential adsorption: a dart stays if no earlier one is too near.

1. Crowded places reject more darts, so more are thrown there. How many more follows from the share of
   the plane that is still free at each density, for which there is a close polynomial fit.
2. Darts are thrown in rounds, each small enough that a dart meets only a few others of its own round.
3. Neighbours are found by sorting along strips. There is no grid, so memory does not depend on the area.
4. The points are shuffled, and the few that are over the count are dropped.

Inside this module a point is the complex number x + iy, which NumPy moves in one piece.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints

Points = NDArray[np.complex128]

# Crowding is density x spacing². Random discs jam when they cover 54.7% of the plane.
JAMMED_CROWDING = 0.547 * 4 / math.pi

# A point costs 60 darts here, and many more closer to a jam.
MAX_CROWDING = 0.65

# About 10 GiB while they are made.
MAX_POINTS = 100_000_000

# In a square of one spacing a side. More would mostly hit each other.
DARTS_A_ROUND = 0.5

# Rounds beyond the plan, before the ground is taken to be full.
SPARE_ROUNDS = 100

# Points handled at a time, so that temporary arrays stay in the cache.
BATCH = 2**15


def scatter_points(
    bounds: Floats,
    density: Floats,
    rng: np.random.Generator,
    *,
    count: int | None = None,
    spacing: float = 0.0,
    allowed: Callable[[Floats, Floats], Bools] | None = None,
    allowed_share: Floats | float = 1.0,
) -> Floats:
    """(n, 2) points in random order, no two of them nearer than `spacing`.

    bounds: (2, 2), the lowest and the highest corner.
    density: (rows, columns) points per unit area, in equal cells. Columns run along x and rows along y.
    count: scales `density` to give exactly this many. By default, as many as `density` adds up to.
    allowed: says which of the points (x, y) may be used.
    allowed_share: how much of each cell `allowed` accepts, from 0 to 1.
    """
    # It is squared, and divided by.
    spacing = spacing if spacing > 1e-100 else 0.0
    cell_area = float(np.prod(bounds[1] - bounds[0])) / density.size
    density = np.where(np.greater(allowed_share, 0), density, 0.0)
    expected = float((density * allowed_share).sum()) * cell_area
    wanted = expected if count is None else count
    if wanted > MAX_POINTS:
        raise TrompeError(
            f"{wanted:,.0f} points are past the limit of {MAX_POINTS:,}; lower the density, "
            "which is per square metre, or the count"
        )
    if (count := round(wanted)) == 0:
        return np.empty((0, 2))
    if expected == 0:
        raise TrompeError(
            f"count is {count:,}, but no ground is allowed; widen the slopes or the density map"
        )
    density *= count / expected
    if spacing > 0:
        _refuse_overcrowding(density, allowed_share, cell_area, count, spacing)

    flux = _dart_flux(density, spacing)
    board = _Dartboard(bounds, flux.shape, np.cumsum(flux))
    placed = _Strips(bounds, spacing, np.empty(0, np.complex128))
    found: list[Points] = []
    planned = float(board.running_total[-1]) * cell_area
    # Small rounds sort faster and take less memory, but each one copies all that is placed.
    rounds = math.ceil(max(flux.max() * spacing**2 / DARTS_A_ROUND, min(planned / 2**20, 6)))
    for done, size in enumerate(_round_sizes(planned, rounds), start=1):
        darts = board.throw(size, rng)
        if allowed is not None:
            darts = darts[allowed(darts.real, darts.imag)]
        if spacing > 0:
            darts = placed.add(darts, rng)
        found.append(darts)
        if done >= rounds and sum(map(len, found)) >= count:
            points = np.concatenate(found)[rng.permutation(sum(map(len, found)))[:count]]
            return points.view(np.float64).reshape(-1, 2)
    raise TrompeError(
        f"only {sum(map(len, found)):,} of {count:,} points found room at a spacing of {spacing:g} m; "
        "lower the density, count or spacing"
    )


def _refuse_overcrowding(
    density: Floats, share: Floats | float, cell_area: float, count: int, spacing: float
) -> None:
    most, peak = MAX_CROWDING / spacing**2, float(density.max())
    if peak <= most:
        return
    # A few may yet fit round the edges, and a speck on the map should not spoil the whole.
    if float((np.maximum(density - most, 0) * share).sum()) * cell_area > max(10, count / 1000):
        raise TrompeError(
            f"spacing of {spacing:g} m leaves room for {_rounded_down(most):g} random points per square "
            f"metre, but the density reaches {peak:.3g}; lower the density or count, "
            f"or the spacing to {_rounded_down(math.sqrt(MAX_CROWDING / peak)):g} m"
        )


def _rounded_down(value: float) -> float:
    """To three digits, so that a limit quoted in an error can be used as it reads."""
    step = 10.0 ** (math.floor(math.log10(value)) - 2)
    return math.floor(value / step) * step


def _dart_flux(density: Floats, spacing: float) -> Floats:
    """The darts per unit area that leave `density` points."""
    if spacing == 0:
        return density
    crowding = np.linspace(0, MAX_CROWDING, 1024)
    full = crowding / JAMMED_CROWDING
    free = (1 - full) ** 3 * (1 + 0.812 * full + 0.4258 * full**2 + 0.0716 * full**3)
    darts_a_point = np.cumsum(1 / free) / np.arange(1, len(free) + 1)
    reachable = np.minimum(density, MAX_CROWDING / spacing**2)
    return reachable * np.interp(reachable * spacing**2, crowding, darts_a_point)


def _round_sizes(planned: float, rounds: int) -> Iterator[int]:
    """The planned darts with a margin for bad luck, then spare rounds that start small."""
    size = math.ceil((1.02 * planned + 4 * math.sqrt(planned)) / rounds)
    yield from [size] * rounds
    for spare in range(SPARE_ROUNDS):
        yield max(256, size >> max(4 - spare, 0))


@dataclass(frozen=True)
class _Dartboard:
    """Cells that are hit in proportion to their weights, of which `running_total` is the flat cumsum."""

    bounds: Floats
    shape: tuple[int, ...]
    running_total: Floats

    def throw(self, count: int, rng: np.random.Generator) -> Points:
        darts = rng.random((count, 2))
        if len(self.running_total) > 1:
            # Sorted, so that the search walks through a large map once.
            samples = np.sort(rng.random(count)) * self.running_total[-1]
            row, column = np.divmod(self.running_total.searchsorted(samples, "right"), self.shape[1])
            darts[:, 0] += column
            darts[:, 1] += row
        for axis, (low, high) in enumerate(self.bounds.T):
            darts[:, axis] = low + darts[:, axis] * ((high - low) / self.shape[1 - axis])
        return darts.view(np.complex128).ravel()


class _Strips:
    """Points sorted along strips that are laid end to end. A point's key is its distance along them.

    Strips are at least `spacing` wide, so a point's neighbours lie in three short runs of keys: in its own
    strip and in the one on each side.
    """

    def __init__(self, bounds: Floats, spacing: float, points: Points) -> None:
        self._bounds, self._spacing = bounds, spacing
        width, depth = (bounds[1] - bounds[0]).tolist()
        # With at most 2**20 strips, keys are rounded by far less than the margin in `_radius`.
        self._strip_width = max(spacing * (1 + 1e-9), depth / 2**20)
        self._strip_length = width + 2 * spacing
        self._radius = spacing + self._strip_length * 1e-8
        self._keys, self._points = self._sorted(points)

    def add(self, darts: Points, rng: np.random.Generator) -> Points:
        """Add and return the darts that find room, as if they had come one by one in random order."""
        keys, darts = self._sorted(darts)
        candidates = _Strips(self._bounds, self._spacing, darts[self._has_room(keys, darts)])
        stays = _accepted(candidates._close_pairs(), rng.permutation(len(candidates._keys)))
        keys, darts = candidates._keys[stays], candidates._points[stays]
        slots = self._keys.searchsorted(keys)
        self._keys, self._points = np.insert(self._keys, slots, keys), np.insert(self._points, slots, darts)
        return darts

    def _sorted(self, points: Points) -> tuple[Floats, Points]:
        x, y = self._bounds[0]
        keys = np.floor((points.imag - y) / self._strip_width) * self._strip_length + (points.real - x)
        order = np.argsort(keys)
        return keys[order], points[order]

    def _has_room(self, keys: Floats, darts: Points) -> Bools:
        free = np.ones(len(darts), bool)
        for start in range(0, len(darts), BATCH):
            for shift in (0, -self._strip_length, self._strip_length):
                alive = start + np.flatnonzero(free[start : start + BATCH])
                for hit, _ in self._too_near(keys[alive] + shift, darts[alive]):
                    free[alive[hit]] = False
        return free

    def _close_pairs(self) -> Ints:
        """(2, m): each two points that are too near each other, once."""
        pairs = [np.empty((2, 0), np.intp)]
        for start in range(0, len(self._keys), BATCH):
            keys, points = self._keys[start : start + BATCH], self._points[start : start + BATCH]
            for shift in (0, self._strip_length):
                for one, other in self._too_near(keys + shift, points):
                    pairs.append(np.stack([one + start, other])[:, one + start < other])
        return np.concatenate(pairs, axis=1)

    def _too_near(self, keys: Floats, points: Points) -> Iterator[tuple[Ints, Ints]]:
        """Indices into `points`, and of their neighbours in the runs centred on the sorted `keys`."""
        if len(keys) == 0:
            return
        first, last = self._keys.searchsorted([keys[0] - self._radius, keys[-1] + self._radius])
        nearby = np.append(self._keys[first:last], np.inf)
        asking, cursor = np.arange(len(keys)), nearby.searchsorted(keys - self._radius)
        ends = keys + self._radius
        while len(in_run := np.flatnonzero(nearby[cursor] < ends[asking])):
            asking, cursor = asking[in_run], cursor[in_run]
            gaps = self._points[first + cursor] - points[asking]
            # The margin keeps the promise however a user's own sum is rounded.
            hits = np.flatnonzero(gaps.real**2 + gaps.imag**2 < self._spacing**2 * (1 + 1e-12))
            yield asking[hits], first + cursor[hits]
            cursor += 1


def _accepted(pairs: Ints, arrival: Ints) -> Bools:
    """Which darts stay. One is rejected if it is paired with a dart that came earlier and stayed."""
    earlier, later = np.where(arrival[pairs[0]] < arrival[pairs[1]], pairs, pairs[::-1])
    stays = np.ones(len(arrival), bool)
    while len(earlier):
        undecided = np.zeros(len(arrival), bool)
        undecided[later] = True
        stays[later[~undecided[earlier]]] = False
        unsettled = stays[earlier] & stays[later]
        earlier, later = earlier[unsettled], later[unsettled]
    return stays
