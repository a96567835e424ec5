"""The recipes that a search may try, given what the user has fixed."""

import math
from contextlib import suppress
from dataclasses import dataclass

from trompe.errors import TrompeError
from trompe.impostors.baking.recipe import DEFAULT_MAX_RESOLUTION, Recipe, Subject, cell_for, largest_cell
from trompe.impostors.cells import CELL_STEP, Cells
from trompe.impostors.grid import LOWEST_WIDENING, Layout, ViewGrid
from trompe.impostors.judging.viewpoints import Band

# Each is about half as many again as the last: closer steps differ by less than the measure's own noise.
RING_VIEWS = (4, 6, 8, 12, 16, 24, 36, 52, 72)
GRID_VIEWS = (6, 13, 25, 41, 62, 90, 145, 222, 326, 485, 690)
# Where to begin. For trees and buildings alike, the best count goes as the fourth root of the bytes.
LIKELY_VIEWS_AT_1MB = {"grid": 60, "ring": 24}
# A ring competes for a band that stays within this many degrees of the horizon.
RING_REACH = 15


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """The arguments of `bake`. Whatever is None is for the search to choose."""

    layout: Layout | None = None
    views: int | None = None
    resolution: int | tuple[int, int] | None = None
    elevation: Band | None = None
    samples: int = 3
    budget: float | None = None
    max_error: float | None = None


class Ladder:
    """One layout's recipes. Each rung has more views than the last, and so fewer texels for each."""

    def __init__(self, subject: Subject, wishes: Wishes, layout: Layout) -> None:
        self._subject, self._wishes, self.layout = subject, wishes, layout
        counts = (wishes.views,) if wishes.views else RING_VIEWS if layout == "ring" else GRID_VIEWS
        grids = []
        for count in counts:
            try:
                grids.append(self._grid(count))
            except TrompeError:
                if count == counts[-1]:
                    raise
        self._grids = list(dict.fromkeys(grids))
        self._maps = subject.maps(grids[0])
        self.cheapest = self._recipe(grids[0], self._fixed_cell(grids[0]) or (CELL_STEP, CELL_STEP))

    def nbytes(self, recipe: Recipe) -> int:
        return recipe.cells.nbytes(self._maps)

    def within(self, budget: float) -> list[Recipe]:
        """Every rung that fits, each spending as much of `budget` as it can."""
        recipes = []
        for grid in self._grids:
            cell = self._fixed_cell(grid) or largest_cell(budget, self._subject, grid, DEFAULT_MAX_RESOLUTION)
            cell = cell or (CELL_STEP, CELL_STEP)
            if self._fits(grid, cell, budget):
                with suppress(TrompeError):  # Past the device's limit.
                    recipes.append(self._recipe(self._filled(grid, cell, budget), cell))
        return list(dict.fromkeys(recipes))

    def likely_views(self, budget: float) -> float:
        growth = math.pow(budget / 1e6, 0.25)
        if self.layout == "ring":
            return LIKELY_VIEWS_AT_1MB["ring"] * growth
        low, high = map(math.radians, (self._grids[0].low, self._grids[0].high))
        hemispheres = math.sin(high) - math.sin(low)
        return LIKELY_VIEWS_AT_1MB["grid"] * growth * math.sqrt(hemispheres)

    def _grid(self, views: int) -> ViewGrid:
        return ViewGrid.densest(self.layout, views, None if self.layout == "ring" else self._wishes.elevation)

    def _fixed_cell(self, grid: ViewGrid) -> tuple[int, int] | None:
        resolution = self._wishes.resolution
        return None if resolution is None else cell_for(resolution, self._subject, grid)

    def _recipe(self, grid: ViewGrid, cell: tuple[int, int]) -> Recipe:
        return Recipe.checked(grid, cell, self._wishes.samples)

    def _fits(self, grid: ViewGrid, cell: tuple[int, int], budget: float) -> bool:
        return Cells.packed(len(grid), cell).nbytes(self._maps) <= budget

    def _filled(self, grid: ViewGrid, cell: tuple[int, int], budget: float) -> ViewGrid:
        """Cells grow in coarse steps, so what they leave of the budget goes on more views."""
        most = min(int(budget / Cells(1, cell, 1).nbytes(self._maps)), len(self._grids[-1]))
        while most > len(grid):
            denser = self._grid(most)
            if self._fits(denser, cell, budget):
                return denser
            most = len(denser) - 1
        return grid


def ladders_for(subject: Subject, wishes: Wishes) -> list[Ladder]:
    """One for each layout that competes, all with a recipe within the budget."""
    band = wishes.elevation
    main: Layout = "sphere" if band and band[0] < LOWEST_WIDENING else "hemisphere"
    layouts: tuple[Layout, ...] = (wishes.layout,) if wishes.layout else (main, "ring")
    ladders, errors = [], []
    for layout in layouts:
        try:
            ladders.append(Ladder(subject, wishes, layout))
        except TrompeError as error:
            errors.append(error)
    if not ladders:
        raise errors[0]

    budget = wishes.budget or math.inf
    fitting = [ladder for ladder in ladders if ladder.nbytes(ladder.cheapest) <= budget]
    if not fitting:
        least = min(ladders, key=lambda ladder: ladder.nbytes(ladder.cheapest))
        is_fixed = wishes.views is not None or wishes.resolution is not None
        raise TrompeError(
            f"a budget of {budget:,.0f} bytes fits nothing: the least is {least.nbytes(least.cheapest):,} "
            f"bytes, for {describe(least.cheapest)}; raise the budget"
            + (", or lower the views or the resolution" if is_fixed else "")
        )
    ring_serves = band is not None and max(map(abs, band)) <= RING_REACH
    return fitting if ring_serves else fitting[:1]


def describe(recipe: Recipe) -> str:
    width, height = recipe.cells.size
    return f"a {recipe.grid.layout} of {len(recipe.grid)} views at {width}x{height}"
