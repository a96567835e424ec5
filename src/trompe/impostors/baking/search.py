"""Choosing the layout, views and resolution by measured error.

A budget is split between views and texels. As views are added, the error falls and then rises, so hill
climbing from a good guess finds the best split. To meet an error, the search keeps that split and narrows
down the budget, assuming a power law between bytes and error. It then tries other splits of a slightly
smaller budget.
"""

import math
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
MAX_GAIN = 1.1
PROGRESS_STEPS = 1000


class Result(NamedTuple):
    """A plan that has been baked and measured. error: at the worst size."""

    plan: BakePlan
    impostor: Impostor
    error: float

    @property
    def nbytes(self) -> int:
        return self.impostor.nbytes


class Evaluator:
    """Bakes each plan once, and measures it as `check` would.

    expected: about how many plans there will be, to pace `progress`.
    """

    def __init__(
        self, source: BakeInput, options: BakeOptions, progress: Progress | None, expected: int
    ) -> None:
        self._source, self._options, self._progress, self._expected = source, options, progress, expected
        self._comparer: Comparer | None = None
        self._done: dict[BakePlan, Result] = {}

    @property
    def done(self) -> list[Result]:
        return list(self._done.values())

    def evaluate(self, plan: BakePlan) -> Result:
        if plan not in self._done:
            impostor = build_impostor(self._source, plan, self._report)
            error = max(self._error(impostor, size) for size in DEFAULT_SIZES)
            self._done[plan] = Result(plan, impostor, error)
        return self._done[plan]

    def finish(self) -> None:
        if self._progress:
            self._progress(PROGRESS_STEPS, PROGRESS_STEPS)

    def _error(self, impostor: Impostor, size: int) -> float:
        # A ring has to pass both where it is wanted and where `check` will look at it.
        own_band, errors = band_of(impostor.grid), []
        for band in dict.fromkeys([own_band, self._options.elevation or own_band]):
            viewpoints = unbaked_viewpoints(impostor.grid, DEFAULT_DIRECTIONS, band)
            errors.append(score(list(self._comparer_for(impostor).pairs(impostor, viewpoints, size))).error)
        return max(errors)

    def _comparer_for(self, impostor: Impostor) -> Comparer:
        if self._comparer is None:
            sun, sky = self._source.lighting or (None, None)
            suns = suns_for(impostor, sun)
            self._comparer = Comparer(self._source.model, impostor.bounds, suns, sky or Sky(), "high")
        return self._comparer

    def _report(self, views_done: int, views: int) -> None:
        """The number of bakes is not known, so progress slows towards the end and never passes it."""
        if self._progress:
            bakes = len(self._done) + views_done / views
            self._progress(
                int((PROGRESS_STEPS - 1) * math.tanh(1.5 * bakes / self._expected)), PROGRESS_STEPS
            )


def search(source: BakeInput, options: BakeOptions, progress: Progress | None = None) -> Impostor:
    """The least error within `options.budget` or, given `options.max_error`, the fewest bytes within that."""
    layouts, max_error = candidates_for(source, options), options.max_error
    evaluator = Evaluator(source, options, progress, expected=len(layouts) * (4 if max_error is None else 9))
    for layout in layouts:
        least = layout.nbytes(layout.cheapest)
        ceiling = options.budget or max(DEFAULT_CEILING, least)
        if max_error is None:
            _walk_downhill(evaluator, layout.within(ceiling), layout.likely_views(ceiling))
        else:
            smallest_yet = min((result.nbytes for result in _passing(evaluator, max_error)), default=ceiling)
            if least <= smallest_yet:
                _shrink(evaluator, layout, max_error, smallest_yet)

    best = min(evaluator.done, key=lambda result: (result.error, result.nbytes))
    if max_error is not None:
        if best.error > max_error:
            raise _not_found(source.model.name, max_error, options, best)
        best = min(_passing(evaluator, max_error), key=lambda result: (result.nbytes, result.error))
    evaluator.finish()
    return best.impostor


def _walk_downhill(evaluator: Evaluator, plans: list[BakePlan], views: float) -> Result:
    """From the plan nearest to `views`, to one that is better than both its neighbours."""
    start = plans.index(_nearest(plans, views))
    best = first = evaluator.evaluate(plans[start])
    for onward in (plans[:start][::-1], plans[start + 1 :]):
        for plan in onward:
            if (result := evaluator.evaluate(plan)).error >= best.error:
                break
            best = result
        if best is not first:
            break
    return best


def _shrink(evaluator: Evaluator, layout: LayoutCandidates, max_error: float, ceiling: float) -> None:
    """Try plans that close in on the fewest bytes, up to `ceiling`, whose error is within `max_error`."""
    floor = layout.nbytes(layout.cheapest)
    budget = min(max(FIRST_BUDGET, floor), ceiling)
    result = _walk_downhill(evaluator, layout.within(budget), layout.likely_views(budget))
    result, budget = _narrow(evaluator, layout, result, budget, max_error, ceiling)
    if result.error <= max_error:
        budget = result.nbytes / CLOSE_ENOUGH
    if budget < floor or result.error > MAX_GAIN * max_error:
        return
    rebalanced = _walk_downhill(evaluator, layout.within(budget), len(result.plan.grid))
    if rebalanced.error <= max_error:
        _narrow(evaluator, layout, rebalanced, budget, max_error, ceiling)


def _narrow(
    evaluator: Evaluator,
    layout: LayoutCandidates,
    result: Result,
    budget: float,
    max_error: float,
    ceiling: float,
) -> tuple[Result, float]:
    """Vary `budget`, with the same split as `result`. Returns the last that passed, or else the last."""
    floor = layout.nbytes(layout.cheapest)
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
        budget = min(max(_next_budget(failed, passed, max_error, overshoot=1.3**step), floor), ceiling)
        result = evaluator.evaluate(
            _nearest(layout.within(budget), views_ratio * layout.likely_views(budget))
        )
    return found or (result, budget)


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


def _nearest(plans: list[BakePlan], views: float) -> BakePlan:
    return min(plans, key=lambda plan: abs(_log_ratio(len(plan.grid), views)))


def _passing(evaluator: Evaluator, max_error: float) -> list[Result]:
    return [result for result in evaluator.done if result.error <= max_error]


def _not_found(name: str, max_error: float, options: BakeOptions, best: Result) -> TrompeError:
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
