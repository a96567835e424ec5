"""NumPy and the shader compiler must agree on where each field lies."""

import re
from pkgutil import resolve_name

import numpy as np
import pytest
from gpu_kernels import kernel_of
from numpy.testing import assert_array_equal

import trompe as tp
from trompe.gpu.buffers import create_buffer, read_buffer, upload_buffer
from trompe.gpu.recorder import Recorder
from trompe.gpu.records import DECLARATIONS, Record, pack_unorm8, share_constants

# Importing the painters declares the package's records.
for kind in (tp.Actor, tp.Scatter, tp.Billboards, tp.Labels, tp.Decals, tp.Snow):
    resolve_name(kind.painter)
assert "Placement" in DECLARATIONS


@pytest.fixture(autouse=True)
def _declarations_are_restored():
    before = DECLARATIONS.copy()
    yield
    DECLARATIONS.clear()
    DECLARATIONS.update(before)


def run(source, folder, count, **resources):
    recorder, found = Recorder(), create_buffer(4 * count)
    recorder.dispatch(kernel_of(source, folder), {"found": found, **resources}, 1)
    recorder.submit()
    return read_buffer(found, np.float32)[:count]


def assert_shader_reads_what_was_packed(record, name, folder):
    """Every number of the second of two records, so that the stride counts too."""
    packed, reads = record.pack(2), []
    for field in record.dtype.names:
        for index in np.ndindex(record.dtype[field].shape):
            reads.append(f"found[{len(reads)}] = f32(given[1].{field}{''.join(f'[{i}]' for i in index)});")
            packed[field][(1, *index)] = len(reads)
    source = f"""
        #include <{name}>
        @group(0) @binding(0) var<storage> given: array<{name}>;
        @group(0) @binding(1) var<storage, read_write> found: array<f32>;
        @compute @workgroup_size(1) fn main() {{ {" ".join(reads)} }}"""
    assert_array_equal(
        run(source, folder, len(reads), given=upload_buffer(packed)), np.arange(len(reads)) + 1, name
    )


@pytest.mark.parametrize(
    "types",
    [
        ["f32", "vec3f", "u32"],
        ["vec3f", "vec3f"],
        ["i32", "vec2u", "f32"],
        ["u32", "array<f32, 3>", "vec2f", "vec4i"],
        ["f32", "mat2x4f", "array<mat3x4f, 2>", "array<vec2f, 3>"],
    ],
    ids=" ".join,
)
def test_awkward_layouts_agree_with_wgsl(types, tmp_path):
    record = Record("Awkward", **{f"field{index}": each for index, each in enumerate(types)})
    assert_shader_reads_what_was_packed(record, "Awkward", tmp_path)


@pytest.mark.parametrize(
    "name", sorted(name for name, text in DECLARATIONS.items() if text.startswith("struct"))
)
def test_the_packages_records_agree_with_wgsl(name, tmp_path):
    fields = dict(re.findall(r"(\w+): (array<.*?>|\w+)", DECLARATIONS[name]))
    assert_shader_reads_what_was_packed(Record(name, **fields), name, tmp_path)


def test_constants_and_packed_bytes_reach_the_shader(tmp_path):
    share_constants("Numbers", WHOLE=7, SMALL=1e-7, LARGE=2e20)
    source = f"""
        #include <Numbers>
        @group(0) @binding(0) var<storage, read_write> found: array<vec4f>;
        @compute @workgroup_size(1) fn main() {{
            found[0] = vec4f(f32(WHOLE / 2), SMALL, LARGE, 0.0);
            found[1] = unpack4x8unorm({pack_unorm8(np.array([0, 0.2, 0.6, 1]))}u);
        }}"""
    np.testing.assert_allclose(run(source, tmp_path, 8), [3, 1e-7, 2e20, 0, 0, 0.2, 0.6, 1], rtol=1e-6)
