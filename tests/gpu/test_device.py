"""Opening the device, and losing it."""

import subprocess
import sys

import pytest
import wgpu

from trompe.errors import TrompeError
from trompe.gpu.adapters import open_first
from trompe.gpu.device import allocating


class Adapter:
    features = frozenset()

    def __init__(self, name, *, opens):
        self.info = {"device": name, "backend_type": "Vulkan", "adapter_type": "DiscreteGPU"}
        self.opens = opens

    def request_device_sync(self, required_features):
        if not self.opens:
            raise RuntimeError("Request device failed:\n    Parent device is lost")
        return self


BROKEN, WORKING = Adapter("Broken", opens=False), Adapter("Working", opens=True)


def test_an_adapter_that_will_not_open_gives_way_to_the_next(monkeypatch):
    monkeypatch.delenv("TROMPE_ADAPTER", raising=False)
    with pytest.warns(UserWarning, match=r"Broken .* will not open .*; drawing on Working"):
        assert open_first([BROKEN, WORKING]) is WORKING


@pytest.mark.parametrize(
    ("wanted", "adapters", "way_out"),
    [("", [BROKEN], "driver|macOS"), ("broken", [BROKEN, WORKING], "unset TROMPE_ADAPTER")],
)
def test_when_none_that_is_allowed_opens_the_error_gives_the_cause(monkeypatch, wanted, adapters, way_out):
    monkeypatch.setenv("TROMPE_ADAPTER", wanted)
    with pytest.raises(TrompeError, match=rf"Broken .*failed: Parent device is lost\); .*({way_out})"):
        open_first(adapters)


def test_a_lost_device_is_not_blamed_on_memory():
    with pytest.raises(TrompeError, match="lost at this frame") as raised, allocating("this frame"):
        raise wgpu.GPUValidationError("Parent device is lost")
    assert "memory" not in str(raised.value)


THREADS_THEN_A_FORK = """
import multiprocessing, trompe as tp
from concurrent.futures import ThreadPoolExecutor
from trompe.gpu.device import device
with ThreadPoolExecutor(4) as pool:
    print(len({*pool.map(lambda _: device(), range(4))}), flush=True)
def draw():
    try:
        tp.Renderer((8, 8)).render(tp.Scene(), tp.Camera()).rgba
    except tp.TrompeError as error:
        print(error)
child = multiprocessing.get_context("fork").Process(target=draw)
child.start()
child.join(60)
child.kill()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_threads_share_one_device_and_a_fork_is_refused():
    done = subprocess.run([sys.executable, "-c", THREADS_THEN_A_FORK], capture_output=True, text=True)
    devices, refusal = done.stdout.splitlines()
    assert devices == "1"
    assert 'get_context("spawn")' in refusal
