"""Who may use the device: one thread at a time, and only in the process that first used it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import RLock

from trompe.errors import TrompeError

_lock = RLock()


@cache
def _owner() -> int:
    return os.getpid()


@contextmanager
def exclusive() -> Iterator[None]:
    """Other threads wait until this ends. It can be nested, and serves as a decorator too.

    One lock covers every renderer and bake, since they share uploaded models, pipelines and the queue.
    """
    # A fork copies the driver's state but not its threads, so the child would wait for them for ever.
    if _owner() != os.getpid():
        raise TrompeError(
            "this process was forked from one that had already used the GPU, which a fork cannot share; "
            'start workers with multiprocessing.get_context("spawn"), or before the first render or bake'
        )
    with _lock:
        yield
