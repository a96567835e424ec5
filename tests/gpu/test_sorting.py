"""The counting sort, against NumPy's."""

import numpy as np
import pytest
from gpu_kernels import kernel_of
from numpy.testing import assert_array_equal

from trompe.gpu.buffers import read_buffer, upload_buffer
from trompe.gpu.recorder import Recorder
from trompe.gpu.sorting import BINS, BLOCK, Sorter

SET_KEYS = """
#include "gpu/sort_keys.wgsl"
@group(0) @binding(0) var<storage> ranks: array<f32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x < arrayLength(&ranks) && ranks[thread.x] >= 0.0 { set_key(thread.x, ranks[thread.x]); }
}
"""


@pytest.mark.parametrize("size", [4, BLOCK, BLOCK + 1, 65 * BLOCK])
def test_a_compaction_keeps_the_order(size, tmp_path):
    ranks = -np.random.default_rng(1).integers(0, 2, size).astype(np.float32)
    sorter, recorder = Sorter(), Recorder()
    resources = sorter.start(recorder, len(ranks), compact_only=True)
    recorder.dispatch(kernel_of(SET_KEYS, tmp_path), {**resources, "ranks": upload_buffer(ranks)}, len(ranks))
    sorter.finish(recorder)
    recorder.submit()
    kept = np.flatnonzero(ranks == 0)
    assert_array_equal(read_buffer(resources["sorted"], np.uint32)[: len(kept) + 1], [len(kept), *kept])


def test_one_sorter_is_stable_and_drops_the_keyless_at_any_size(tmp_path):
    random, kernel = np.random.default_rng(0), kernel_of(SET_KEYS, tmp_path)
    sorter, recorder = Sorter(), Recorder()
    cases = [
        random.uniform(-0.3, 1.2, size)
        for size in (300 * BLOCK + 7, 70 * BLOCK + 1, BLOCK, 4, BLOCK + 1, BLOCK - 1)
    ]
    for ranks in map(np.float32, [*cases, np.full(2000, 0.5), np.full(9, -1)]):
        resources = sorter.start(recorder, len(ranks))
        recorder.dispatch(kernel, {**resources, "ranks": upload_buffer(ranks)}, len(ranks))
        draws = sorter.finish(recorder, [6, 18], items_per_instance=16)
        recorder.submit()

        keyed = np.flatnonzero(ranks >= 0)
        expected = keyed[np.argsort(np.minimum(ranks[keyed] * BINS // 1, BINS - 1), kind="stable")]
        assert_array_equal(
            read_buffer(resources["sorted"], np.uint32)[: len(keyed) + 1], [len(keyed), *expected]
        )
        instances = np.ceil(len(keyed) / 16)
        assert_array_equal(
            read_buffer(draws, np.uint32)[:10], [6, instances, 0, 0, 0, 18, instances, 0, 0, 0]
        )
