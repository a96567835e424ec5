"""The process's one device, opened on first use."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import wgpu

from trompe.errors import TrompeError
from trompe.gpu.adapters import choose_adapter, find_adapters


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
    try:
        yield
    except wgpu.GPUError as error:
        raise TrompeError(f"the GPU has no room for {what}; use a smaller scene, picture or atlas") from error
