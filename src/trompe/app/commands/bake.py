"""`trompe bake`: check the options and outputs, then bake each model. One failure does not stop the rest.

A model that is named is always baked. A folder is a library: the run skips what is up to date, checks what
it bakes and writes a report.
"""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from trompe.app.library.batch import Outcome, Submit, bake_all, cause_of, on_this_machine, totals
from trompe.app.library.job import BakeRequest, Summary, bake_model
from trompe.app.library.manifest import Manifest
from trompe.app.library.plan import Task, plan
from trompe.app.library.report import PAGE, is_report, write_report
from trompe.app.library.sharing import SIZING_OPTIONS, bake_within, spent
from trompe.app.outputs import require_writable
from trompe.app.terminal import ExitCode, byte_size, complain, metres, progress_bar, say, say_table, warn
from trompe.errors import TrompeError
from trompe.files import remove_partials, write_file
from trompe.gpu.device import device
from trompe.impostors.baking.options import byte_count
from trompe.impostors.storage.extension import is_impostor_file


def bake_files(
    inputs: Sequence[Path],
    output: str | None,
    request: BakeRequest,
    *,
    force: bool,
    jobs: int,
    scheduler: str | None,
    total_budget: str | None = None,
) -> ExitCode:
    request.check()
    total = None if total_budget is None else _total(total_budget, request)
    tasks, unreadable = plan(inputs, output)
    folder = next(filter(os.path.isdir, inputs), None)
    for task in tasks:
        # In a library, a user's file in the way costs only that model.
        require_writable(task.output, [task.model], replaces=(lambda _: True) if folder else is_impostor_file)
    manifest = Manifest(Path(output or folder)) if folder else None
    if manifest:
        require_writable(manifest.root / PAGE, replaces=is_report)
    else:
        request = replace(request, checked=False)
        if len(tasks) == 1 and not scheduler and total is None:
            _bake_one(tasks[0], request)
            return ExitCode.OK

    def bake(tasks: Sequence[Task]) -> list[Outcome]:
        outcomes, stale = _sort_out(tasks, request, manifest, force) if manifest else ([], tasks)
        return outcomes + (_bake_batch(stale, request, _workers(jobs, scheduler), manifest) if stale else [])

    outcomes = bake(tasks) if total is None else bake_within(total, tasks, bake)
    outcomes += [Outcome(Task(folder, folder), cause=cause) for folder, cause in unreadable.items()]
    outcomes.sort(key=lambda outcome: outcome.task[:2])
    report = manifest and _finish_library(outcomes, manifest)
    _say_totals(outcomes)
    if total:
        say(f"They take {byte_size(spent(outcomes))} of {byte_size(round(total))} on the GPU.")
    if report:
        say(f"Wrote {report}.")
    return ExitCode.OK if all(outcome.summary for outcome in outcomes) else ExitCode.FAILED


def _total(text: str, request: BakeRequest) -> float:
    for name in filter(request.options.__contains__, SIZING_OPTIONS):
        raise TrompeError(
            f"--total-budget chooses the sizes, and so would --{name.replace('_', '-')}; give only one"
        )
    return byte_count("--total-budget", text)


def _workers(jobs: int, scheduler: str | None) -> AbstractContextManager[Submit]:
    if scheduler:
        from trompe.app.library.cluster import on_cluster

        return on_cluster(scheduler)
    return on_this_machine(jobs)


def _bake_one(task: Task, request: BakeRequest) -> None:
    """In this process, which spares starting another."""
    device()
    try:
        with progress_bar(f"Baking {task.model.name}") as progress:
            baked = bake_model(task.model, request, progress)
    except TrompeError as error:
        raise TrompeError(f"{task.model}: {cause_of(error, task.model)}") from error
    write_file(task.output, baked.file)
    _describe(task, baked.summary)


def _sort_out(
    tasks: Sequence[Task], request: BakeRequest, manifest: Manifest, force: bool
) -> tuple[list[Outcome], Sequence[Task]]:
    """The outcomes of those that are up to date or cannot be written, and the tasks that are left."""
    outcomes, stale = [], []
    with progress_bar("Looking for changes") as progress:
        for done, task in enumerate(tasks):
            if progress:
                progress(done, len(tasks))
            if not force and (summary := manifest.lookup(task, request)):
                outcomes.append(Outcome(task, summary, is_new=False))
                continue
            try:
                require_writable(task.output, replaces=is_impostor_file)
                stale.append(task)
            except TrompeError as error:
                complain(error)
                outcomes.append(Outcome(task, cause=str(error)))
    return outcomes, stale


def _finish_library(outcomes: Sequence[Outcome], manifest: Manifest) -> Path:
    report = write_report(outcomes, manifest)
    for folder in {manifest.root, manifest.folder, *(outcome.task.output.parent for outcome in outcomes)}:
        remove_partials(folder)
    return report


def _bake_batch(
    tasks: Sequence[Task],
    request: BakeRequest,
    workers: AbstractContextManager[Submit],
    manifest: Manifest | None,
) -> list[Outcome]:
    outcomes = []
    with workers as submit, progress_bar(f"Baking {len(tasks):,} models") as progress:
        for outcome in bake_all(tasks, request, submit, manifest, progress):
            outcomes.append(outcome)
            task, summary, count = outcome.task, outcome.summary, f"[{len(outcomes)}/{len(tasks)}] "
            if task.is_trial:
                result = f"error {summary.error:.3f}" if summary else "failed"
                say(f"Trial {count}{task.model} in {byte_size(round(task.budget or 0))}: {result}")
            elif summary:
                _describe(task, summary, count)
            else:
                complain(f"{task.model}: {outcome.cause}")
    return outcomes


def _describe(task: Task, summary: Summary, count: str = "") -> None:
    error = "" if summary.error is None else f", error {summary.error:.3f}"
    say(f"{count}{task.model} -> {task.output}")
    say(f"  {metres(summary.size)}, {summary.triangles:,} triangles -> {summary.shape}")
    for clip in summary.clips:
        say(f"  {clip}")
    say(f"  {summary.sizes}{error}, {summary.seconds:.1f} s")
    if summary.verdict:
        say(f"  {summary.verdict.grade.capitalize()}. {summary.verdict.lines()[0]}")
    for note in summary.notes:
        warn(f"{task.model}: {note}")


def _say_totals(outcomes: Sequence[Outcome]) -> None:
    if failures := sorted((str(each.task.model), each.cause) for each in outcomes if not each.summary):
        say("")
        say_table([("Failed", "Cause"), *failures])
        say("")
    say(totals(outcomes))
