"""Choosing the layout, views and resolution by measured error.

For one budget, error falls and then rises as texels are traded for views, so a walk downhill from a good
guess finds the best trade. For an error, that trade is kept while the budget is narrowed down, on the
assumption that error goes as a power of bytes; the trade is then tried again at a slightly smaller budget.
"""

import math

from trompe.errors import TrompeError
from trompe.impostors.baking.photograph import Progress
from trompe.impostors.baking.recipe import Recipe, Subject
from trompe.impostors.impostor import Impostor
from trompe.impostors.judging.candidates import Ladder, Wishes, describe, ladders_for
from trompe.impostors.judging.trials import Trial, Trials

# Small enough to bake quickly, and large enough to say something of larger ones.
FIRST_BUDGET = 2e6
# How far to go for an error when no budget is given.
DEFAULT_CEILING = 64e6
# Error goes about as bytes to this power.
TYPICAL_SLOPE = -0.22
# Budgets nearer than this ratio are not told apart.
CLOSE_ENOUGH = 1.15
MAX_NARROWINGS = 5
# A better trade of views for texels gains less than this ratio, so a wider miss is final.
WITHIN_REACH = 1.1


def search(subject: Subject, wishes: Wishes, progress: Progress | None = None) -> Impostor:
    """The least error within `wishes.budget` or, given `wishes.max_error`, the fewest bytes within that."""
    ladders, max_error = ladders_for(subject, wishes), wishes.max_error
    trials = Trials(subject, wishes, progress, expected=len(ladders) * (4 if max_error is None else 9))
    for ladder in ladders:
        least = ladder.nbytes(ladder.cheapest)
        ceiling = wishes.budget or max(DEFAULT_CEILING, least)
        if max_error is None:
            _walk_downhill(trials, ladder.within(ceiling), ladder.likely_views(ceiling))
        else:
            smallest_yet = min((trial.nbytes for trial in _passing(trials, max_error)), default=ceiling)
            if least <= smallest_yet:
                _shrink(trials, ladder, max_error, smallest_yet)

    best = min(trials.done, key=lambda trial: (trial.error, trial.nbytes))
    if max_error is not None:
        if best.error > max_error:
            raise _out_of_reach(subject.model.name, max_error, wishes, best)
        best = min(_passing(trials, max_error), key=lambda trial: (trial.nbytes, trial.error))
    trials.finish()
    return best.impostor


def _walk_downhill(trials: Trials, rungs: list[Recipe], views: float) -> Trial:
    """From the rung nearest to `views`, to one that is better than both its neighbours."""
    start = rungs.index(_nearest(rungs, views))
    best = first = trials.run(rungs[start])
    for onward in (rungs[:start][::-1], rungs[start + 1 :]):
        for recipe in onward:
            if (trial := trials.run(recipe)).error >= best.error:
                break
            best = trial
        if best is not first:
            break
    return best


def _shrink(trials: Trials, ladder: Ladder, max_error: float, ceiling: float) -> None:
    """Try recipes that close in on the fewest bytes, up to `ceiling`, whose error is within `max_error`."""
    floor = ladder.nbytes(ladder.cheapest)
    budget = min(max(FIRST_BUDGET, floor), ceiling)
    trial = _walk_downhill(trials, ladder.within(budget), ladder.likely_views(budget))
    trial, budget = _narrow(trials, ladder, trial, budget, max_error, ceiling)
    if trial.error <= max_error:
        budget = trial.nbytes / CLOSE_ENOUGH
    if budget < floor or trial.error > WITHIN_REACH * max_error:
        return
    retraded = _walk_downhill(trials, ladder.within(budget), len(trial.recipe.grid))
    if retraded.error <= max_error:
        _narrow(trials, ladder, retraded, budget, max_error, ceiling)


def _narrow(
    trials: Trials, ladder: Ladder, trial: Trial, budget: float, max_error: float, ceiling: float
) -> tuple[Trial, float]:
    """Vary `budget`, keeping the trade that `trial` made of it. The last to pass, or else the last of all."""
    floor = ladder.nbytes(ladder.cheapest)
    leaning = len(trial.recipe.grid) / ladder.likely_views(budget)
    found = None
    # The largest budget known to fail and the smallest known to pass, each with its error.
    failed: tuple[float, float] | None = None
    passed: tuple[float, float] | None = None
    for step in range(MAX_NARROWINGS + 1):
        if trial.error <= max_error:
            passed, found = (trial.nbytes, trial.error), (trial, budget)
        else:
            failed = budget, trial.error
        low, high = failed[0] if failed else floor, passed[0] if passed else ceiling
        if high <= low * (CLOSE_ENOUGH if failed and passed else 1) or step == MAX_NARROWINGS:
            break
        budget = min(max(_next_budget(failed, passed, max_error, boldness=1.3**step), floor), ceiling)
        trial = trials.run(_nearest(ladder.within(budget), leaning * ladder.likely_views(budget)))
    return found or (trial, budget)


def _next_budget(
    failed: tuple[float, float] | None, passed: tuple[float, float] | None, max_error: float, boldness: float
) -> float:
    """Where `max_error` lies on a power law through the known budgets and errors."""
    if failed and passed:
        share = _log_ratio(failed[1], max_error) / max(_log_ratio(failed[1], passed[1]), 1e-9)
        return float(failed[0] * (passed[0] / failed[0]) ** min(max(share, 0.25), 0.75))
    budget, error = failed or passed or (FIRST_BUDGET, max_error)
    # It aims a little past, so as to have one on each side.
    past = CLOSE_ENOUGH if failed else 1 / CLOSE_ENOUGH
    return float(budget * (past * math.exp(_log_ratio(max_error, error) / TYPICAL_SLOPE)) ** boldness)


def _log_ratio(first: float, second: float) -> float:
    return math.log(max(first, 1e-6) / max(second, 1e-6))


def _nearest(rungs: list[Recipe], views: float) -> Recipe:
    return min(rungs, key=lambda recipe: abs(_log_ratio(len(recipe.grid), views)))


def _passing(trials: Trials, max_error: float) -> list[Trial]:
    return [trial for trial in trials.done if trial.error <= max_error]


def _out_of_reach(name: str, max_error: float, wishes: Wishes, best: Trial) -> TrompeError:
    size = f"{best.nbytes / 1e6:.1f} MB" if best.nbytes >= 1e6 else f"{best.nbytes / 1e3:.0f} kB"
    way_out = "raise the budget" if wishes.budget else f"give a budget over {DEFAULT_CEILING / 1e6:.0f}MB"
    if wishes.views or wishes.resolution is not None or wishes.layout == "ring":
        way_out = "leave the layout, views and resolution open"
    # Rounded up, so that asking for the figure given is not asking for less.
    reached = math.ceil(best.error * 1000) / 1000
    return TrompeError(
        f"{name}: no impostor was found with an error of at most {max_error:g}; the best has {reached:.3f} "
        f"in {size} ({describe(best.recipe)}); allow more error, or {way_out}"
    )
