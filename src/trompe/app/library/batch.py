"""Baking several models in other processes, so that one failure stops no other. Only this process writes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from trompe.app.library.job import Baked, BakeRequest, Summary, bake_model
from trompe.app.library.manifest import Manifest
from trompe.app.library.plan import Task
from trompe.app.library.worker import Progress, WorkerPool
from trompe.errors import TrompeError, printable
from trompe.files import write_file
from trompe.gpu.device import device

Submit = Callable[[Path, BakeRequest, Progress], Future[Baked]]


@contextmanager
def on_this_machine(jobs: int) -> Iterator[Submit]:
    """Bakes `jobs` models at a time. Leaving stops whatever is not done."""
    pool, threads = WorkerPool(), ThreadPoolExecutor(jobs)
    try:
        # A missing adapter is then reported once, and not for each model.
        pool.call(_open_device)
        yield lambda path, request, progress: threads.submit(
            pool.call, bake_model, path, request, progress=progress
        )
    finally:
        pool.close()
        threads.shutdown(cancel_futures=True)


def _open_device(progress: Progress) -> None:
    device()


class Outcome(NamedTuple):
    """Either a summary, or the cause of a failure. is_new: false if it was up to date."""

    task: Task
    summary: Summary | None = None
    cause: str = ""
    is_new: bool = True


def bake_all(
    tasks: Sequence[Task],
    request: BakeRequest,
    submit: Submit,
    manifest: Manifest | None,
    progress: Progress | None,
) -> Iterator[Outcome]:
    """In the order that they finish."""
    percents = [0] * len(tasks)

    def advance(index: int, done: int, total: int) -> None:
        percents[index] = 100 * done // total
        if progress:
            progress(sum(percents), 100 * len(tasks))

    running = {
        submit(task.model, request.of(task), partial(advance, at)): at for at, task in enumerate(tasks)
    }
    for future in as_completed(running):
        # A future holds its whole impostor, so it is dropped at once.
        index = running.pop(future)
        advance(index, 1, 1)
        yield _save_result(tasks[index], future, manifest)


def totals(outcomes: Sequence[Outcome]) -> str:
    failed = sum(outcome.summary is None for outcome in outcomes)
    current = sum(not outcome.is_new for outcome in outcomes)
    others = [
        f"; {count:,} {state}" for count, state in ((current, "up to date"), (failed, "failed")) if count
    ]
    return f"Baked {len(outcomes) - failed - current:,} of {len(outcomes):,} models{''.join(others)}."


def cause_of(error: Exception, model: Path) -> str:
    """The message, less the file that it starts with. The baker knows a model only by its name."""
    message = printable(str(error))
    for name in (model.absolute(), model, model.stem):
        message = message.removeprefix(f"{printable(str(name))}: ")
    return message


def _save_result(task: Task, future: Future[Baked], manifest: Manifest | None) -> Outcome:
    try:
        baked = future.result()
        if not task.is_trial:
            write_file(task.output, baked.file)
        if manifest:
            manifest.record(task, baked)
    except TrompeError as error:
        return Outcome(task, cause=cause_of(error, task.model))
    except Exception as error:  # Dask has many ways to lose a task, and they share no base.
        return Outcome(task, cause=f"its bake was lost ({printable(repr(error))}); run this again")
    return Outcome(task, baked.summary)
