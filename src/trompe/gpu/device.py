"""The process's one device, opened on first use."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import wgpu

from trompe.errors import TrompeError
from trompe.gpu.adapters import choose_adapter, find_adapters

# wgpu reports these as validation errors, so only their words tell them from a mistake of ours.
_NO_ROOM = re.compile("Not enough memory|maximum buffer size")


class GpuExhausted(TrompeError):
    """After this, the device may be of no more use."""


@cache
def device() -> wgpu.GPUDevice:
    adapter = choose_adapter(find_adapters())
    return adapter.request_device_sync(required_features=sorted(adapter.features & {"timestamp-query"}))


def max_texture_side() -> int:
    # Shaders keep pixel and texel coordinates in 16 bits.
    return min(int(device().limits["max-texture-dimension-2d"]), 1 << 15)


def wait_until_idle() -> None:
    device().queue.on_submitted_work_done_sync()


@contextmanager
def allocating(what: str) -> Iterator[None]:
    """Running out of memory within is a TrompeError. It serves as a decorator too."""
    way_out = "use a smaller scene, picture or atlas"
    try:
        yield
    except (wgpu.GPUError, RuntimeError, MemoryError) as error:
        if "device is lost" in str(error):
            raise GpuExhausted(
                f"the GPU was lost at {what}, most likely for want of memory; start again, and {way_out}"
            ) from error
        if isinstance(error, MemoryError | wgpu.GPUOutOfMemoryError) or _NO_ROOM.search(str(error)):
            raise GpuExhausted(f"the GPU has no room for {what}; {way_out}") from error
        raise
