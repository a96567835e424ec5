"""Baking on a Dask cluster. Its machines must see the models at the same paths as this one does.

A task hands its model to a process of its own, as a local run does. So Dask does not retry a crash on
every worker, and a worker's threads do not share a device.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trompe.app.library.batch import Submit
from trompe.app.library.job import Baked, BakeRequest, bake_model
from trompe.app.library.worker import WorkerPool
from trompe.app.terminal import complain
from trompe.errors import TrompeError
from trompe.extras import needing

with needing("dask", "--scheduler"):
    from distributed import Client

CONNECT_SECONDS = 10

# On a Dask worker: the processes of each run that it serves.
_pools: defaultdict[str, WorkerPool] = defaultdict(WorkerPool)


@contextmanager
def on_cluster(address: str) -> Iterator[Submit]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TrompeError(
            f"{address}: no Dask scheduler answers there ({error}); start one with `dask scheduler`"
        ) from error
    run, executor = secrets.token_hex(8), client.get_executor(pure=False)
    with client:
        if not client.nthreads():
            complain(f"{address} has no workers yet; waiting for one")
        try:
            # As text, since a worker on another system cannot unpickle this one's kind of Path.
            yield lambda path, request, progress: executor.submit(
                _bake, run, path.absolute().as_posix(), request
            )
        finally:
            with suppress(OSError, RuntimeError):
                executor.shutdown(wait=False)
                client.run(_close_pool, run, on_error="ignore")


def _bake(run: str, name: str, request: BakeRequest) -> Baked:
    if not (path := Path(name)).exists():
        raise TrompeError("no such file on the Dask worker; give every machine the models at the same path")
    return _pools[run].call(bake_model, path, request)


def _close_pool(run: str) -> None:
    _pools.pop(run, WorkerPool()).close()
