"""Finding an adapter to draw on, and saying what to install when there is none."""

import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import wgpu

from trompe.errors import TrompeError

_BEST_KIND_FIRST = ("DiscreteGPU", "IntegratedGPU", "VirtualGPU", "Unknown", "CPU")


def find_adapters() -> list[wgpu.GPUAdapter]:
    """Every adapter, best first: hardware before software, and OpenGL last among equals."""
    with searching_quietly():
        return sorted(wgpu.gpu.enumerate_adapters_sync(), key=_rank)


@contextmanager
def searching_quietly() -> Iterator[None]:
    """Without this variable, Mesa's search for a Wayland display prints errors on every headless machine."""
    quieted = sys.platform == "linux" and "XDG_RUNTIME_DIR" not in os.environ
    if quieted:
        os.environ["XDG_RUNTIME_DIR"] = tempfile.gettempdir()
    try:
        yield
    finally:
        if quieted:
            del os.environ["XDG_RUNTIME_DIR"]


def open_first(adapters: list[wgpu.GPUAdapter]) -> wgpu.GPUDevice:
    """A device on the first allowed adapter that opens. A stale or busy driver lists ones that do not."""
    refusals: list[str] = []
    for adapter in _allowed(adapters):
        try:
            opened = adapter.request_device_sync(
                required_features=sorted(adapter.features & {"timestamp-query"})
            )
        except (RuntimeError, wgpu.GPUError) as error:
            refusals.append(f"{describe(adapter)} will not open ({' '.join(str(error).split())})")
            continue
        if refusals:
            warnings.warn(f"{'; '.join(refusals)}; drawing on {describe(adapter)} instead", stacklevel=2)
        return opened
    way_out = (
        "unset TROMPE_ADAPTER to try the others" if len(refusals) < len(adapters) else installation_advice()
    )
    raise TrompeError(f"{'; '.join(refusals)}; {way_out}")


def _allowed(adapters: list[wgpu.GPUAdapter]) -> list[wgpu.GPUAdapter]:
    """Those whose description contains $TROMPE_ADAPTER, which may be unset."""
    if not adapters:
        raise TrompeError(f"no graphics adapter was found; {installation_advice()}")
    wanted = os.environ.get("TROMPE_ADAPTER", "").strip()
    if allowed := [adapter for adapter in adapters if wanted.lower() in describe(adapter).lower()]:
        return allowed
    found = "; ".join(map(describe, adapters))
    raise TrompeError(f"TROMPE_ADAPTER={wanted} matches no adapter; unset it or name one of: {found}")


def describe(adapter: wgpu.GPUAdapter) -> str:
    kind = "software" if is_software(adapter) else "hardware"
    return f"{adapter.info['device']} on {adapter.info['backend_type']} ({kind})"


def is_software(adapter: wgpu.GPUAdapter) -> bool:
    return bool(adapter.info["adapter_type"] == "CPU")


def installation_advice() -> str:
    advice = {
        "darwin": "trompe needs Metal, which every Mac since 2012 has; update macOS",
        "win32": "install your graphics card's driver, which brings Direct3D 12 or Vulkan",
    }
    return advice.get(
        sys.platform,
        "install your graphics card's Vulkan driver, or Mesa's software one: "
        "`apt install mesa-vulkan-drivers libvulkan1` (Debian, Ubuntu), "
        "`dnf install mesa-vulkan-drivers` (Fedora) or `pacman -S vulkan-swrast` (Arch)",
    )


def _rank(adapter: wgpu.GPUAdapter) -> tuple[int, bool]:
    kind = adapter.info["adapter_type"]
    rank = _BEST_KIND_FIRST.index(kind if kind in _BEST_KIND_FIRST else "Unknown")
    return rank, adapter.info["backend_type"].startswith("OpenGL")
