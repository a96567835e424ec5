"""Choosing the layout, views and resolution by measured error.

A budget is split between views and texels. As views are added, the error falls and then rises, so hill
climbing from a good guess finds the best split. To meet an error, the search keeps that split and narrows
down the budget, assuming a power law between bytes and error. It then tries other splits of a slightly
smaller budget.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from trompe.errors import TrompeError
from trompe.impostors.baking.build import build_impostor
from trompe.impostors.baking.candidates import LayoutCandidates, candidates_for, describe
from trompe.impostors.baking.options import BakeOptions, Progress
from trompe.impostors.baking.plan import BakeInput, BakePlan
from trompe.impostors.check import DEFAULT_DIRECTIONS, DEFAULT_SIZES
from trompe.impostors.checking.comparer import Comparer, band_of, suns_for, unbaked_viewpoints
from trompe.impostors.checking.metrics import score
from trompe.impostors.impostor import Impostor
from trompe.impostors.shipping.decoded import as_shipped
from trompe.scene.lights import Sky

# Small enough to bake quickly, and large enough to say something of larger ones.
FIRST_BUDGET = 2e6
# The most that is spent to meet `max_error` when no budget is given.
DEFAULT_CEILING = 64e6
# Error is roughly proportional to bytes to this power.
TYPICAL_SLOPE = -0.22
# Budgets nearer than this ratio are not told apart.
CLOSE_ENOUGH = 1.15
MAX_NARROWINGS = 5
# A better split between views and texels lowers the error by less than this ratio. A wider miss is final.
MAX_GAIN = 1.2
PROGRESS_STEPS = 1000


class Result(NamedTuple):
    """A plan that has been baked and measured. error: at the worst size."""

    plan: BakePlan
    impostor: Impostor
    nbytes: int
    error: float


class Search:
    """Bakes each plan that it tries once, and measures it as `check` would."""

    def __init__(self, source: BakeInput, options: BakeOptions, progress: Progress | None = None) -> None:
        self._source, self._options, self._progress = source, options, progress
        self._layouts = candidates_for(source, options)
        self._comparer: Comparer | None = None
        self._results: dict[BakePlan, Result] = {}

    def run(self) -> Impostor:
        """The least error within the budget or, given `max_error`, the fewest bytes within that error."""
        max_error, results = self._options.max_error, self._results.values()
        for layout in self._layouts:
            ceiling = self._options.budget or max(DEFAULT_CEILING, layout.least_bytes)
            if max_error is None:
                self._walk_downhill(layout.within(ceiling), layout.likely_views(ceiling))
            else:
                ceiling = min((each.nbytes for each in results if each.error <= max_error), default=ceiling)
                if layout.least_bytes <= ceiling:
                    self._shrink(layout, max_error, ceiling)

        best = min(results, key=lambda each: (each.error, each.nbytes))
        if max_error is not None:
            if best.error > max_error:
                raise not_found(self._source.model.name, max_error, self._options, best)
            passing = (each for each in results if each.error <= max_error)
            best = min(passing, key=lambda each: (each.nbytes, each.error))
        if self._progress:
            self._progress(PROGRESS_STEPS, PROGRESS_STEPS)
        return best.impostor

    def _walk_downhill(self, plans: list[BakePlan], views: float) -> Result:
        """From the plan nearest to `views`, to one that is better than both its neighbours."""
        best = downhill(plans, nearest_plan(plans, views), lambda plan: self._evaluate(plan).error)
        return self._evaluate(best)

    def _shrink(self, layout: LayoutCandidates, max_error: float, ceiling: float) -> None:
        """Try plans that close in on the fewest bytes, up to `ceiling`, whose error is within `max_error`."""
        floor = layout.least_bytes
        budget = min(max(FIRST_BUDGET, floor), ceiling)
        result = self._walk_downhill(layout.within(budget), layout.likely_views(budget))
        result, budget = self._narrow(layout, result, budget, max_error, ceiling)
        if result.error <= max_error:
            budget = result.nbytes / CLOSE_ENOUGH
        if budget < floor or result.error > MAX_GAIN * max_error:
            return
        rebalanced = self._walk_downhill(layout.within(budget), len(result.plan.grid))
        if rebalanced.error <= max_error:
            self._narrow(layout, rebalanced, budget, max_error, ceiling)

    def _narrow(
        self, layout: LayoutCandidates, result: Result, budget: float, max_error: float, ceiling: float
    ) -> tuple[Result, float]:
        """Vary `budget`, with the same split as `result`. Returns the last that passed, or else the last."""
        floor = layout.least_bytes
        views_ratio = len(result.plan.grid) / layout.likely_views(budget)
        found = None
        # The largest budget known to fail and the smallest known to pass, each with its error.
        failed: tuple[float, float] | None = None
        passed: tuple[float, float] | None = None
        for step in range(MAX_NARROWINGS + 1):
            if result.error <= max_error:
                passed, found = (result.nbytes, result.error), (result, budget)
            else:
                failed = budget, result.error
            low, high = failed[0] if failed else floor, passed[0] if passed else ceiling
            if high <= low * (CLOSE_ENOUGH if failed and passed else 1) or step == MAX_NARROWINGS:
                break
            budget = min(max(_next_budget(failed, passed, max_error, 1.3**step), floor), ceiling)
            views = views_ratio * layout.likely_views(budget)
            result = self._evaluate(nearest_plan(layout.within(budget), views))
        return found or (result, budget)

    def _evaluate(self, plan: BakePlan) -> Result:
        if plan not in self._results:
            impostor = build_impostor(self._source, plan, self._report)
            shipped = as_shipped(impostor, self._options.compression)
            error = max(self._error(shipped, size) for size in DEFAULT_SIZES)
            nbytes = plan.cells.nbytes(impostor.maps, self._options.compression)
            self._results[plan] = Result(plan, impostor, nbytes, error)
        return self._results[plan]

    def _error(self, impostor: Impostor, size: int) -> float:
        if self._comparer is None:
            sun, sky = self._source.lighting or (None, Sky())
            suns = suns_for(impostor, sun)
            self._comparer = Comparer(self._source.model, impostor.bounds, suns, sky, "high")
        # A ring has to pass both where it is wanted and where `check` will look at it.
        own_band, errors = band_of(impostor.grid), []
        for band in dict.fromkeys([own_band, self._options.elevation or own_band]):
            viewpoints = unbaked_viewpoints(impostor.grid, DEFAULT_DIRECTIONS, band)
            errors.append(score(list(self._comparer.pairs(impostor, viewpoints, size))).error)
        return max(errors)

    def _report(self, views_done: int, views: int) -> None:
        """The number of bakes is only a guess, so progress slows towards the end and never passes it."""
        if self._progress:
            expected = len(self._layouts) * (4 if self._options.max_error is None else 9)
            share = math.tanh(1.5 * (len(self._results) + views_done / views) / expected)
            self._progress(int((PROGRESS_STEPS - 1) * share), PROGRESS_STEPS)


def downhill(plans: list[BakePlan], start: BakePlan, error_of: Callable[[BakePlan], float]) -> BakePlan:
    """From `start`, to a plan that is better than both its neighbours."""
    best, index = start, plans.index(start)
    for onward in (plans[:index][::-1], plans[index + 1 :]):
        for plan in onward:
            if error_of(best) <= error_of(plan):
                break
            best = plan
        if best is not start:
            break
    return best


def _next_budget(
    failed: tuple[float, float] | None, passed: tuple[float, float] | None, max_error: float, overshoot: float
) -> float:
    """Where `max_error` lies on a power law through the known budgets and errors."""
    if failed and passed:
        share = _log_ratio(failed[1], max_error) / max(_log_ratio(failed[1], passed[1]), 1e-9)
        return float(failed[0] * (passed[0] / failed[0]) ** min(max(share, 0.25), 0.75))
    budget, error = failed or passed or (FIRST_BUDGET, max_error)
    # Aim a little past it, to get a known budget on each side.
    past = CLOSE_ENOUGH if failed else 1 / CLOSE_ENOUGH
    return float(budget * (past * math.exp(_log_ratio(max_error, error) / TYPICAL_SLOPE)) ** overshoot)


def _log_ratio(first: float, second: float) -> float:
    return math.log(max(first, 1e-6) / max(second, 1e-6))


def nearest_plan(plans: list[BakePlan], views: float) -> BakePlan:
    return min(plans, key=lambda plan: abs(_log_ratio(len(plan.grid), views)))


def not_found(name: str, max_error: float, options: BakeOptions, best: Result) -> TrompeError:
    size = f"{best.nbytes / 1e6:.1f} MB" if best.nbytes >= 1e6 else f"{best.nbytes / 1e3:.0f} kB"
    way_out = "raise the budget" if options.budget else f"give a budget over {DEFAULT_CEILING / 1e6:.0f}MB"
    if options.views or options.resolution is not None or options.layout == "ring":
        way_out = "leave the layout, views and resolution open"
    # Rounded up, so that asking for the figure given is not asking for less.
    reached = math.ceil(best.error * 1000) / 1000
    return TrompeError(
        f"{name}: no impostor was found with an error of at most {max_error:g}; the best has {reached:.3f} "
        f"in {size} ({describe(best.plan)}); allow more error, or {way_out}"
    )
