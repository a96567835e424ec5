"""The process's one device, opened on first use."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import wgpu

from trompe.errors import TrompeError
from trompe.gpu.adapters import find_adapters, open_first

# wgpu reports these as validation errors, so only their words tell them from a mistake of ours.
_NO_ROOM = re.compile("Not enough memory|maximum buffer size")
_opening = threading.Lock()


class GpuExhausted(TrompeError):
    """After this, the device may be of no more use."""


@cache
def device() -> wgpu.GPUDevice:
    # `cache` alone lets two threads each open one, and what is made on one device is no use on another.
    with _opening:
        opened, owner = _device_and_its_process()
    if owner != os.getpid():
        # A fork copies none of the driver's threads, so any wait for the GPU would last for ever.
        raise TrompeError(
            "a forked process cannot draw once its parent has used the GPU; "
            'start it with multiprocessing.get_context("spawn")'
        )
    return opened


@cache
def _device_and_its_process() -> tuple[wgpu.GPUDevice, int]:
    return open_first(find_adapters()), os.getpid()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=device.cache_clear)


def max_texture_side() -> int:
    # Shaders keep pixel and texel coordinates in 16 bits.
    return min(int(device().limits["max-texture-dimension-2d"]), 1 << 15)


def wait_until_idle() -> None:
    device().queue.on_submitted_work_done_sync()


@contextmanager
def allocating(what: str) -> Iterator[None]:
    """Running out of memory or losing the device within is a TrompeError. It serves as a decorator too."""
    way_out = "use a smaller scene, picture or atlas"
    try:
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
