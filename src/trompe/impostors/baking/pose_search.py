"""Sharing an animated impostor's budget among views, texels and poses, by measured error.

A whole bake is too slow to try many times. So a plan is judged by a few *probes*: the mesh at some moment,
against a still bake of a pose that is as far off as the plan's poses are on average. For each number of
poses, the rest is split as for a still. Hill climbing finds the best number, and the best split.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from trompe.errors import TrompeError
from trompe.impostors.baking.build import build_impostor
from trompe.impostors.baking.candidates import candidates_for, describe
from trompe.impostors.baking.framing import Hull
from trompe.impostors.baking.motion import Motion, measure_motions, share_poses
from trompe.impostors.baking.options import BakeOptions, Progress
from trompe.impostors.baking.plan import DEFAULT_BUDGET, BakeInput, BakePlan, default_plan
from trompe.impostors.baking.search import (
    DEFAULT_CEILING,
    FIRST_BUDGET,
    PROGRESS_STEPS,
    Result,
    downhill,
    nearest_plan,
    not_found,
)
from trompe.impostors.baking.stand_ins import StandIns
from trompe.impostors.check import DEFAULT_DIRECTIONS, DEFAULT_SIZES, check
from trompe.impostors.checking.comparer import Comparer, band_of, suns_for, unbaked_viewpoints
from trompe.impostors.checking.metrics import Pair, score
from trompe.impostors.grid import MAX_CELLS
from trompe.impostors.impostor import Impostor
from trompe.impostors.shipping.decoded import as_shipped
from trompe.models.model import Model
from trompe.scene.lights import Sky

# The sizes that a crowd is seen at. Anyone nearer is a mesh.
CROWD_SIZES = (96, 48)
# FLIP barely sees blur, and a later switch needs fewer meshes. Twice the size is worth 10% of error.
SWITCH_POWER = 0.15
FEWEST_PROBES, MOST_PROBES = 3, 6
# Steps of this progress spread evenly over a clip, however many are taken.
GOLDEN_STEP = (math.sqrt(5) - 1) / 2
# The nearest pose is this share of a step away, on average.
MEAN_OFFSET = 0.25
# Each number of poses that is tried is this much larger than the last.
POSE_RATIO = 1.4
# Where to begin, for one clip within the default budget. Both grow as the fourth root of the bytes.
LIKELY_POSES, LIKELY_VIEWS = 16, 80
# To meet `max_error`, budgets go up by this ratio.
BUDGET_RATIO = 1.5
# The share of the progress bar that the probes take, and about how many plans they judge.
PROBING_SHARE, LIKELY_PLANS = 0.5, 6


def bake_clips(source: BakeInput, options: BakeOptions, progress: Progress | None) -> Impostor:
    motions = measure_motions(source.model, options)
    glimpses = (each.clip.posed(source.model, step / 3) for each in motions for step in range(3))
    # Cells take the proportions of the poses. At rest, arms are usually spread out.
    source = replace(source, hull=Hull.of(Model([mesh for pose in glimpses for mesh in pose.meshes])))
    stand_ins = StandIns(source.model, [each.clip for each in motions])
    is_fixed = options.views and options.resolution and all(each.poses for each in motions)
    if is_fixed and options.budget is None and options.max_error is None:
        still = default_plan(source, options)
        plan = BakePlan.checked(still.grid, still.cells.size, options.samples, share_poses(motions, 0))
        return _build(source, stand_ins, plan, progress)
    return PoseSearch(source, stand_ins, options, motions, progress).run()


def _build(source: BakeInput, stand_ins: StandIns, plan: BakePlan, progress: Progress | None) -> Impostor:
    impostor = build_impostor(replace(source, model=stand_ins.for_cells(plan.cells.size)), plan, progress)
    return replace(impostor, source_triangles=source.model.triangle_count, cut_out_share=source.cut_out_share)


class PoseSearch:
    def __init__(
        self,
        source: BakeInput,
        stand_ins: StandIns,
        options: BakeOptions,
        motions: Sequence[Motion],
        progress: Progress | None,
    ) -> None:
        self._source, self._options, self._motions, self._progress = source, options, motions, progress
        self._stand_ins = stand_ins
        self._fewest, self._most = map(sum, zip(*(each.useful_poses for each in motions), strict=True))
        # A ring has no view from above, so it must be asked for.
        self._layout = candidates_for(source, replace(options, budget=None))[0]
        # The default is for the lossless atlas, which takes four times as much.
        self._default_budget = DEFAULT_BUDGET / (4 if options.compression else 1)
        self._errors: dict[BakePlan, float] = {}
        self._comparers: list[Comparer] = []
        self._reported = 0

    def run(self) -> Impostor:
        budget, max_error = self._options.budget, self._options.max_error
        if max_error is None:
            impostor = _build(
                self._source, self._stand_ins, self._best(budget or self._default_budget), self._baking
            )
        else:
            impostor = self._smallest(max_error, budget or DEFAULT_CEILING)
        self._report(1)
        return impostor

    def _smallest(self, max_error: float, ceiling: float) -> Impostor:
        """The probes rule out budgets quickly, but only `check` itself can pass one."""
        sun, sky = self._source.lighting or (None, None)
        least = min(max(FIRST_BUDGET / 4, 2 * self._fewest * self._layout.least_bytes), ceiling)
        steps = math.floor(math.log(ceiling / least, BUDGET_RATIO))
        budgets = [ceiling / BUDGET_RATIO**step for step in range(steps, -1, -1)]
        first = bisect_left(budgets[:-1], True, key=lambda each: self._error(self._best(each)) <= max_error)
        for budget in budgets[first:]:
            impostor = _build(self._source, self._stand_ins, plan := self._best(budget), self._baking)
            shipped = as_shipped(impostor, self._options.compression)
            error = check(shipped, self._source.model, sun=sun, sky=sky, levels=False).error
            if error <= max_error:
                return impostor
        best = Result(plan, impostor, self._nbytes(plan), error)
        raise not_found(self._source.model.name, max_error, self._options, best)

    def _best(self, budget: float) -> BakePlan:
        steps = math.ceil(math.log(self._most / self._fewest, POSE_RATIO))
        totals = sorted(
            {min(round(self._fewest * POSE_RATIO**step), self._most) for step in range(steps + 1)}
        )
        ladder = [plans for total in totals if (plans := list(self._plans(total, budget)))]
        if not ladder:
            raise self._fits_nothing(budget)
        if len(ladder) == len(ladder[0]) == 1 and self._options.max_error is None:
            return ladder[0][0]

        growth = (budget / self._default_budget / len(self._motions)) ** 0.25
        poses = LIKELY_POSES * growth * len(self._motions)
        plans = min(
            ladder, key=lambda plans: abs(math.log(plans[0].cells.count / len(plans[0].grid) / poses))
        )
        best = downhill(plans, nearest_plan(plans, LIKELY_VIEWS * growth), self._error)
        return downhill([nearest_plan(each, len(best.grid)) for each in ladder], best, self._error)

    def _plans(self, poses: int, budget: float) -> Iterator[BakePlan]:
        """Each way to split the rest. Cells grow in coarse steps, so what is left over goes to more poses."""
        for still in self._layout.within(budget / poses):
            each = self._nbytes(still)
            most = min(
                int(budget / each) + 1, int(poses * POSE_RATIO), MAX_CELLS // len(still.grid), self._most
            )
            for total in range(most, max(poses - 2, self._fewest - 1), -1):
                with suppress(TrompeError):  # Past the device's limit.
                    clips = share_poses(self._motions, total)
                    plan = BakePlan.checked(still.grid, still.cells.size, self._options.samples, clips)
                    if self._nbytes(plan) <= budget:
                        yield plan
                        break

    def _nbytes(self, plan: BakePlan) -> int:
        return plan.cells.nbytes(self._source.maps(plan.grid), self._options.compression)

    def _error(self, plan: BakePlan) -> float:
        if plan not in self._errors:
            sizes = CROWD_SIZES if self._options.max_error is None else DEFAULT_SIZES
            errors, switch_size = self._probe(plan, sizes)
            weighted = sum(errors) * switch_size**-SWITCH_POWER
            self._errors[plan] = weighted if sizes is CROWD_SIZES else max(errors)
            self._report(PROBING_SHARE * math.tanh(len(self._errors) / LIKELY_PLANS))
        return self._errors[plan]

    def _probe(self, plan: BakePlan, sizes: Sequence[int]) -> tuple[list[float], float]:
        """The error at each size, and the switch size. The probes share out the clips and the viewpoints."""
        source, still = self._source, BakePlan.checked(plan.grid, plan.cells.size, plan.samples_a_side)
        viewpoints = unbaked_viewpoints(plan.grid, DEFAULT_DIRECTIONS, band_of(plan.grid))
        count = min(max(len(plan.clips), FEWEST_PROBES), MOST_PROBES)
        rows: list[list[Pair]] = [[] for _ in sizes]
        for probe in range(count):
            clip, progress = plan.clips[probe * len(plan.clips) // count], (probe + 1) * GOLDEN_STEP % 1
            baked = clip.posed(
                self._stand_ins.for_cells(plan.cells.size), progress + MEAN_OFFSET / clip.count
            )
            impostor = build_impostor(replace(source, model=baked, hull=Hull.of(baked)), still)
            impostor = as_shipped(impostor, self._options.compression)
            if probe == len(self._comparers):
                sun, sky = source.lighting or (None, Sky())
                mesh, suns = clip.posed(source.model, progress), suns_for(impostor, sun)
                self._comparers.append(Comparer(mesh, source.hull.bounds, suns, sky, "high"))
            for row, size in zip(rows, sizes, strict=True):
                row += self._comparers[probe].pairs(impostor, viewpoints[probe::count], size)
        return [score(row).error for row in rows], impostor.switch_size

    def _fits_nothing(self, budget: float) -> TrompeError:
        cheapest, clips = self._layout.cheapest, share_poses(self._motions, 0)
        least = BakePlan.checked(cheapest.grid, cheapest.cells.size, self._options.samples, clips)
        return TrompeError(
            f"a budget of {budget:,.0f} bytes fits nothing: the least is {self._nbytes(least):,} bytes, for "
            f"{self._fewest} poses in {describe(least)}; raise the budget, or ask for less"
        )

    def _baking(self, done: int, total: int) -> None:
        self._report(PROBING_SHARE + (1 - PROBING_SHARE) * min(done / total, 0.99))

    def _report(self, share: float) -> None:
        """It never goes back, though `max_error` may need a second bake."""
        self._reported = max(self._reported, int(PROGRESS_STEPS * share))
        if self._progress:
            self._progress(self._reported, PROGRESS_STEPS)
