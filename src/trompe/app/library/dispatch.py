"""Where a batch's models are baked: in processes on this machine, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from trompe.app.library.job import Baked, Order, bake_model
from trompe.app.library.worker import Crew, Progress
from trompe.gpu.device import device

Submit = Callable[[Path, Order, Progress], Future[Baked]]


@contextmanager
def here(jobs: int) -> Iterator[Submit]:
    """Bakes `jobs` models at a time. Leaving stops whatever is not done."""
    crew, threads = Crew(), ThreadPoolExecutor(jobs)
    try:
        # No adapter is one error, not one for each model.
        crew.call(_open_device)
        yield lambda path, order, progress: threads.submit(
            crew.call, bake_model, path, order, progress=progress
        )
    finally:
        crew.close()
        threads.shutdown(cancel_futures=True)


def _open_device(progress: Progress) -> None:
    device()
