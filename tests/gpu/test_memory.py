"""Buffers and textures hold what was put in them."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from trompe.errors import TrompeError
from trompe.gpu.adapters import is_software
from trompe.gpu.buffers import Scratch, create_buffer, read_buffer
from trompe.gpu.device import device
from trompe.gpu.recorder import ALIGNMENT, BLOCK_BYTES, Arena
from trompe.gpu.textures import create_texture, read_texture, upload_texture


def test_an_arenas_spans_are_aligned_and_keep_their_own_bytes():
    random, arena = np.random.default_rng(0), Arena()
    for _ in range(3):
        arrays = [
            random.integers(0, 256, 4 * size, np.uint8)
            for size in random.choice([1, 65, 5000, BLOCK_BYTES], 12)
        ]
        spans = [arena.put(array) for array in arrays]
        arena.flush()
        for array, span in zip(arrays, spans, strict=True):
            assert span.offset % ALIGNMENT == 0
            assert_array_equal(read_buffer(span.buffer, np.uint8)[span.offset :][: len(array)], array)


def test_a_scratch_buffer_is_replaced_only_to_grow():
    scratch = Scratch()
    first = scratch.of(1000)
    assert scratch.of(10) is scratch.of(first.size) is first
    assert scratch.of(first.size + 1).size > first.size


def test_a_texture_of_an_odd_size_comes_back_whole():
    pixels = np.random.default_rng(0).integers(0, 256, (5, 67, 4), np.uint8)[::-1]
    assert_array_equal(read_texture(upload_texture(pixels, "rgba8unorm")), pixels)


def test_what_is_too_large_is_refused():
    with pytest.raises(TrompeError, match="limit"):
        create_texture((1 << 20, 1), "rgba8unorm")
    with pytest.raises(TrompeError, match="no room"):
        create_buffer(1 << 50)


# A software adapter's memory is the process's, so a limit on that stands in for a full GPU.
SHORT_OF_MEMORY = """
import resource, numpy as np, trompe as tp
from trompe.gpu.textures import read_texture, upload_texture
pixels = np.zeros((6000, 6000, 4), np.uint8)
read_texture(upload_texture(pixels[:4, :4], "rgba8unorm"))
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + int(1.5 * pixels.nbytes), -1))
try:
    read_texture(upload_texture(pixels, "rgba8unorm"))
except tp.TrompeError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="limits memory as Linux does")
def test_running_out_of_memory_is_a_clear_error():
    if not is_software(device().adapter):
        pytest.skip("a real GPU has memory of its own")
    said = subprocess.run([sys.executable, "-c", SHORT_OF_MEMORY], capture_output=True, text=True).stdout
    assert said.startswith("the GPU ")
    assert "use a smaller" in said
