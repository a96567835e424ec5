"""The views that the shader picks for a direction, against the table of their directions."""

from types import SimpleNamespace

import numpy as np
import pytest
from gpu_kernels import kernel_of
from numpy.testing import assert_allclose

from trompe.geometry.transforms import normalize
from trompe.gpu.buffers import create_buffer, read_buffer, upload_buffer
from trompe.gpu.recorder import Recorder
from trompe.impostors.drawing.atlas import grid_record
from trompe.impostors.grid import ViewGrid

LOOK_UP = """
#include "impostors/drawing/maths.wgsl"
@group(0) @binding(0) var<uniform> grid: Grid;
@group(0) @binding(1) var<storage> directions: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> found: array<vec4f>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= arrayLength(&directions) { return; }
    let blend = views_around(grid, directions[thread.x].xyz, grid.rows == 1u);
    found[2u * thread.x] = vec4f(vec3f(blend.views), 0.0);
    found[2u * thread.x + 1u] = vec4f(blend.weights, 0.0);
}
"""
GRIDS = [
    ("hemisphere", 145, None),
    ("hemisphere", 13, None),
    ("sphere", 258, None),
    ("sphere", 4096, None),
    ("ring", 8, None),
    ("ring", 5, None),
    ("hemisphere", 100, (0, 30)),
    ("hemisphere", 100, (40, 90)),
    ("hemisphere", 100, (-40, 60)),
    ("hemisphere", 100, (-40, 90)),
    ("sphere", 100, (-90, -20)),
    ("sphere", 100, (-90, 30)),
]
every_grid = pytest.mark.parametrize("grid", [ViewGrid.densest(*each) for each in GRIDS], ids=map(str, GRIDS))


@pytest.fixture(scope="module")
def look_up(tmp_path_factory):
    kernel = kernel_of(LOOK_UP, tmp_path_factory.mktemp("grid"))

    def views_and_weights(grid, directions):
        recorder, found = Recorder(), create_buffer(32 * len(directions))
        resources = {
            "grid": recorder.put(grid_record(SimpleNamespace(grid=grid))),
            "directions": upload_buffer(np.pad(np.float32(directions), [(0, 0), (0, 1)])),
            "found": found,
        }
        recorder.dispatch(kernel, resources, len(directions))
        recorder.submit()
        views, weights = read_buffer(found, np.float32).reshape(-1, 2, 4)[..., :3].swapaxes(0, 1)
        return views.astype(int), weights

    return views_and_weights


def degrees_between(first, second):
    return np.degrees(np.arccos(np.clip((first * second).sum(axis=-1), -1, 1)))


def directions_within(grid):
    random = np.random.default_rng(0)
    # Some on the seams between the octahedron's faces, and some on the top and bottom rows.
    azimuths = np.r_[random.uniform(-np.pi, np.pi, 2000), np.tile(np.arange(-2, 3) * np.pi / 2, 10), -1e-8]
    elevations = np.radians(
        np.r_[grid.low, grid.high, random.uniform(grid.low, grid.high, len(azimuths) - 2)]
    )
    return (
        np.column_stack([np.sin(azimuths), np.tan(elevations), np.cos(azimuths)])
        * np.cos(elevations)[:, None]
    )


@every_grid
def test_a_baked_direction_gets_its_own_view(grid, look_up):
    views, weights = look_up(grid, grid.axes[:, 2])
    assert views[:, 0].tolist() == list(range(len(grid)))
    assert_allclose(weights[:, 0], 1, atol=0.02)


@every_grid
def test_any_direction_is_the_blend_of_views_near_it(grid, look_up):
    views, weights = look_up(grid, directions := directions_within(grid))
    assert_allclose(weights.sum(axis=1), 1, atol=1e-4)
    assert (np.diff(weights) <= 0).all()
    assert weights.min() >= -1e-4
    backs = grid.axes[views, 2]
    assert (
        degrees_between(normalize((backs * weights[..., None]).sum(axis=1)), directions).max()
        < grid.spacing / 3
    )
    assert degrees_between(backs, directions[:, None])[weights > 0].max() < 1.75 * grid.spacing


@every_grid
def test_weights_do_not_jump(grid, look_up):
    def dense(directions):
        views, weights = look_up(grid, directions)
        return np.einsum("nk,nkd->nd", weights, np.random.default_rng(0).random((len(grid), 4))[views])

    directions = directions_within(grid)
    nudged = normalize(
        directions + np.random.default_rng(1).normal(0, np.radians(grid.spacing) / 500, directions.shape)
    )
    assert np.abs(dense(directions) - dense(nudged)).max() < 0.05


@every_grid
def test_the_poles_get_the_nearest_row(grid, look_up):
    views, weights = look_up(grid, [(0, 1, 0), (0, -1, 0)])
    assert_allclose(
        (grid.axes[views, 2, 1] * weights).sum(axis=1), np.sin(np.radians([grid.high, grid.low])), atol=1e-3
    )


@every_grid
def test_every_views_axes_are_a_rotation(grid):
    assert_allclose(
        grid.axes @ grid.axes.swapaxes(1, 2), np.broadcast_to(np.eye(3), grid.axes.shape), atol=1e-12
    )
    assert_allclose(np.linalg.det(grid.axes), 1)
