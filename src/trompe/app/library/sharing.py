"""Sharing one budget among a library's models, by measured error.

Each model gets two trial bakes, and a power law through them predicts its error at any size. Memory
then goes, a step at a time, to wherever it lowers the sum of the squared errors most. Squaring favours
the worst models.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from trompe.app.library.batch import Outcome
from trompe.app.library.job import Summary
from trompe.app.library.plan import Task
from trompe.app.terminal import byte_size
from trompe.errors import TrompeError
from trompe.models.sidecar import read_sidecar

# A model whose settings have one of these keeps the size that they give it.
SIZING_OPTIONS = ("budget", "max_error", "resolution")
# The larger trial is near an even share, up to this size. The smaller one is the least that a model gets.
LARGEST_TRIAL, TRIAL_RATIO = 1 << 23, 8
LARGEST_SHARE = 1 << 26
# Shares are powers of two to this many steps, so that one new model leaves most others up to date.
STEPS_PER_DOUBLING = 4
# Error goes as bytes to a power. Measuring is noisy, so that power is kept within these.
STEEPEST, FLATTEST = -0.5, -0.08


class ErrorCurve(NamedTuple):
    """error: with `budget` bytes. least: the smallest budget that is known to fit."""

    budget: float
    error: float
    slope: float
    least: float

    def gain(self, budget: float) -> float:
        """How fast its squared error falls for one more byte."""
        return float(-2 * self.slope * self.error**2 * (budget / self.budget) ** (2 * self.slope) / budget)


def bake_within(
    total: float, tasks: Sequence[Task], bake: Callable[[Sequence[Task]], list[Outcome]]
) -> list[Outcome]:
    """bake: does those tasks that are not up to date. A model that fails takes no share."""
    sizes_itself = {task: _sizes_itself(task) for task in tasks}
    sharing = [task for task in tasks if not sizes_itself[task]]
    outcomes = bake([task for task in tasks if sizes_itself[task]])
    if (left := total - spent(outcomes)) < len(sharing):
        raise TrompeError(
            f"--total-budget {byte_size(round(total))} is too small: models with their own budget, "
            f"max_error or resolution take {byte_size(spent(outcomes))}; raise it, or change their settings"
        )
    if not sharing:
        return outcomes

    large = min(1 << int(math.log2(left / len(sharing))), LARGEST_TRIAL)
    curves: dict[Task, ErrorCurve] = {}
    firsts = {each.task.model: each for each in bake([task.trial(large) for task in sharing])}
    measured = [task for task in sharing if firsts[task.model].summary]
    seconds = {each.task.model: each for each in bake([task.trial(large / TRIAL_RATIO) for task in measured])}
    for task in sharing:
        if first := firsts[task.model].summary:
            curves[task] = _curve(large, first, seconds[task.model].summary)
        else:
            outcomes.append(firsts[task.model]._replace(task=task))
    shares = share_budget(left, list(curves.values()))
    return outcomes + bake([task._replace(budget=share) for task, share in zip(curves, shares, strict=True)])


def share_budget(total: float, curves: Sequence[ErrorCurve]) -> list[float]:
    """They add up to `total` at most."""
    step = 2 ** (1 / STEPS_PER_DOUBLING)
    shares = [curve.least for curve in curves]
    left = total - sum(shares)
    waiting = [(-curve.gain(curve.least), index) for index, curve in enumerate(curves)]
    heapq.heapify(waiting)
    while waiting and left >= 1:
        _, index = heapq.heappop(waiting)
        added = min(shares[index] * (step - 1), left, LARGEST_SHARE - shares[index])
        shares[index] += added
        left -= added
        if shares[index] < LARGEST_SHARE:
            heapq.heappush(waiting, (-curves[index].gain(shares[index]), index))
    return [math.floor(share) for share in shares]


def spent(outcomes: Iterable[Outcome]) -> int:
    return sum(each.summary.budget_bytes for each in outcomes if each.summary)


def _sizes_itself(task: Task) -> bool:
    try:
        sidecar = read_sidecar(task.model)
    except TrompeError:
        return True  # Its bake reports that.
    return sidecar is not None and not sidecar.bake_options.keys().isdisjoint(SIZING_OPTIONS)


def _curve(budget: float, large: Summary, small: Summary | None) -> ErrorCurve:
    """The smaller trial fails if nothing fits in it, as with many fixed views."""
    error = max(large.error or 0, 1e-4)
    if small is None or small.budget_bytes >= large.budget_bytes:
        return ErrorCurve(large.budget_bytes, error, FLATTEST, budget)
    slope = math.log(max(small.error or 0, error) / error, small.budget_bytes / large.budget_bytes)
    return ErrorCurve(large.budget_bytes, error, min(max(slope, STEEPEST), FLATTEST), budget / TRIAL_RATIO)
