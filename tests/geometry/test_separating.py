"""Separating axes against a test that uses none."""

import numpy as np
import pytest
from solids import SIGNS, meet, unit_corners

from trompe.geometry.separating import touch_unit_box, touch_unit_frustum
from trompe.geometry.transforms import quaternion_from_euler, rotation_matrix


def touch(centres, half_edges, start):
    if start:
        return touch_unit_frustum(centres, half_edges, np.full(len(centres), start))
    return touch_unit_box(centres, half_edges)


def assert_agrees(centres, half_edges, start):
    truth = [
        meet(unit_corners(start), centre + SIGNS @ edges.T)
        for centre, edges in zip(centres, half_edges, strict=True)
    ]
    assert 0.1 < np.mean(truth) < 0.9
    np.testing.assert_array_equal(touch(centres, half_edges, start), truth)


@pytest.mark.parametrize("start", [0, 0.01, 0.6])
def test_sheared_sticks_and_slabs_agree_with_brute_force(start):
    random = np.random.default_rng(0)
    half_edges = random.normal(size=(500, 3, 3)) * random.choice([0.02, 0.3, 1.5], (500, 1, 3))
    assert_agrees(random.normal(size=(500, 3)) * 1.2, half_edges, start)


@pytest.mark.parametrize("degrees", [0, 1e-13, 1e-7, 1e-3])
def test_parallel_edges_do_not_separate(degrees):
    random = np.random.default_rng(1)
    angles = random.normal(size=(200, 3)) * degrees + random.integers(0, 4, (200, 3)) * 90
    half_edges = rotation_matrix(quaternion_from_euler(angles)) * random.uniform(0.1, 1, (200, 1, 3))
    assert_agrees(random.normal(size=(200, 3)), half_edges, start=0)


def test_only_a_cross_product_separates_a_stick_across_an_edge():
    along, out = np.array([1, -1, 0.7]), np.array([1, 1, 0])
    # Its own faces are turned away from `out`, and it is far longer than the box.
    half_edges = np.column_stack([5 * along, (0.01, 0, 0), (0, 0, 0.01)])[None]
    assert not touch_unit_box(np.array([1.02 * out + (0, 0, 0.5)]), half_edges)
    assert touch_unit_box(np.array([0.98 * out + (0, 0, 0.5)]), half_edges)


def test_a_flat_box_touches_only_where_its_plane_does():
    sheet = np.column_stack([(9, -9, 0), (0, 0, 9), (0, 0, 0)])[None].repeat(2, axis=0)
    assert touch_unit_box(np.array([(0.9, 0.9, 0), (1.1, 1.1, 0)]), sheet).tolist() == [True, False]
