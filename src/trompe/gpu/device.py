"""The process's one device, opened on first use. One thread at a time may use it, and no forked process."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import RLock

import wgpu

from trompe.errors import TrompeError
from trompe.gpu.adapters import find_adapters, open_first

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


# wgpu reports these as validation errors, so only their words tell them from a mistake of ours.
_NO_ROOM = re.compile("Not enough memory|maximum buffer size")


class GpuExhausted(TrompeError):
    """After this, the device may be of no more use."""


@cache
def device() -> wgpu.GPUDevice:
    # `cache` alone lets two threads each open one, and what is made on one device is no use on another.
    with exclusive():
        return _open()


@cache
def _open() -> wgpu.GPUDevice:
    return open_first(find_adapters())


if sys.platform != "win32":
    # So that a forked child meets the refusal in `exclusive`.
    os.register_at_fork(after_in_child=device.cache_clear)


def max_texture_side() -> int:
    # Shaders keep pixel and texel coordinates in 16 bits.
    return min(int(device().limits["max-texture-dimension-2d"]), 1 << 15)


def wait_until_idle() -> None:
    device().queue.on_submitted_work_done_sync()


@contextmanager
def allocating(what: str) -> Iterator[None]:
    """Work on the GPU, one thread at a time. It serves as a decorator too.

    Running out of memory or losing the device within is a TrompeError.
    """
    way_out = "use a smaller scene, picture or atlas"
    try:
        with exclusive():
            yield
    except (wgpu.GPUError, RuntimeError, MemoryError) as error:
        if isinstance(error, MemoryError | wgpu.GPUOutOfMemoryError) or _NO_ROOM.search(str(error)):
            raise GpuExhausted(f"the GPU has no room for {what}; {way_out}") from error
        if "device is lost" in str(error):
            raise GpuExhausted(
                f"the GPU was lost at {what}: its driver stopped or was reset, and gives no reason; "
                f"start again, and if it recurs, update the driver or {way_out}"
            ) from error
        raise
