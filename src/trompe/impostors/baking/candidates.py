"""The plans that a search may try, given what the user has fixed."""

import math
from contextlib import suppress

from trompe.errors import TrompeError
from trompe.impostors.baking.options import BakeOptions
from trompe.impostors.baking.plan import BakeInput, BakePlan, cell_for, largest_cell
from trompe.impostors.cells import CELL_STEP, Cells
from trompe.impostors.grid import LOWEST_WIDENING, Layout, ViewGrid

# Each is about 1.5 times the last. Closer counts differ in error by less than the noise of measuring it.
RING_VIEWS = (4, 6, 8, 12, 16, 24, 36, 52, 72)
GRID_VIEWS = (6, 13, 25, 41, 62, 90, 145, 222, 326, 485, 690)
# Where to begin. For trees and buildings alike, the best count grows as the fourth root of the bytes.
LIKELY_VIEWS_AT_1MB = {"grid": 60, "ring": 24}
# A ring competes for a band that stays within this many degrees of the horizon.
MAX_RING_ELEVATION = 15


class LayoutCandidates:
    """One layout's plans, in order. Each has more views than the last, and so fewer texels for each."""

    def __init__(self, source: BakeInput, options: BakeOptions, layout: Layout) -> None:
        self._source, self._options, self.layout = source, options, layout
        counts = (options.views,) if options.views else RING_VIEWS if layout == "ring" else GRID_VIEWS
        grids = []
        for count in counts:
            try:
                grids.append(self._grid(count))
            except TrompeError:
                if count == counts[-1]:
                    raise
        self._grids = list(dict.fromkeys(grids))
        self._maps = source.maps(grids[0])
        self.cheapest = self._plan(grids[0], self._fixed_cell(grids[0]) or (CELL_STEP, CELL_STEP))
        self.least_bytes = self._nbytes(self.cheapest.cells)

    def within(self, budget: float) -> list[BakePlan]:
        """Every plan that fits, each spending as much of `budget` as it can."""
        plans = []
        for grid in self._grids:
            cell = self._fixed_cell(grid) or largest_cell(
                budget, self._source, grid, self._options.compression
            )
            cell = cell or (CELL_STEP, CELL_STEP)
            if self._fits(grid, cell, budget):
                with suppress(TrompeError):  # Past the device's limit.
                    plans.append(self._plan(self._filled(grid, cell, budget), cell))
        return list(dict.fromkeys(plans))

    def likely_views(self, budget: float) -> float:
        growth = math.pow(budget / 1e6, 0.25)
        if self.layout == "ring":
            return LIKELY_VIEWS_AT_1MB["ring"] * growth
        low, high = map(math.radians, (self._grids[0].low, self._grids[0].high))
        hemispheres = math.sin(high) - math.sin(low)
        return LIKELY_VIEWS_AT_1MB["grid"] * growth * math.sqrt(hemispheres)

    def _grid(self, views: int) -> ViewGrid:
        band = None if self.layout == "ring" else self._options.elevation
        return ViewGrid.densest(self.layout, views, band)

    def _fixed_cell(self, grid: ViewGrid) -> tuple[int, int] | None:
        resolution = self._options.resolution
        return None if resolution is None else cell_for(resolution, self._source, grid)

    def _plan(self, grid: ViewGrid, cell: tuple[int, int]) -> BakePlan:
        return BakePlan.checked(grid, cell, self._options.samples)

    def _nbytes(self, cells: Cells) -> int:
        return cells.nbytes(self._maps, self._options.compression)

    def _fits(self, grid: ViewGrid, cell: tuple[int, int], budget: float) -> bool:
        return self._nbytes(Cells.packed(len(grid), cell)) <= budget

    def _filled(self, grid: ViewGrid, cell: tuple[int, int], budget: float) -> ViewGrid:
        """Cells grow in coarse steps, so the rest of the budget is spent on more views."""
        most = min(int(budget / self._nbytes(Cells(1, cell, 1))), len(self._grids[-1]))
        while most > len(grid):
            denser = self._grid(most)
            if self._fits(denser, cell, budget):
                return denser
            most = len(denser) - 1
        return grid


def candidates_for(source: BakeInput, options: BakeOptions) -> list[LayoutCandidates]:
    """One for each layout that competes, all with a plan within the budget."""
    band = options.elevation
    main: Layout = "sphere" if band and band[0] < LOWEST_WIDENING else "hemisphere"
    layouts: tuple[Layout, ...] = (options.layout,) if options.layout else (main, "ring")
    candidates, errors = [], []
    for layout in layouts:
        try:
            candidates.append(LayoutCandidates(source, options, layout))
        except TrompeError as error:
            errors.append(error)
    if not candidates:
        raise errors[0]

    budget = options.budget or math.inf
    fitting = [each for each in candidates if each.least_bytes <= budget]
    if not fitting:
        least = min(candidates, key=lambda each: each.least_bytes)
        is_fixed = options.views is not None or options.resolution is not None
        raise TrompeError(
            f"a budget of {budget:,.0f} bytes fits nothing: the least is {least.least_bytes:,} "
            f"bytes, for {describe(least.cheapest)}; raise the budget"
            + (", or lower the views or the resolution" if is_fixed else "")
        )
    ring_serves = band is not None and max(map(abs, band)) <= MAX_RING_ELEVATION
    return fitting if ring_serves else fitting[:1]


def describe(plan: BakePlan) -> str:
    width, height = plan.cells.size
    return f"a {plan.grid.layout} of {len(plan.grid)} views at {width}x{height}"
