"""The process's one device, opened on first use."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import wgpu

from trompe.errors import TrompeError
from trompe.gpu.access import exclusive
from trompe.gpu.adapters import find_adapters, open_first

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
