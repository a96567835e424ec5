"""Groups must hold every point once, and be about as small as they can be."""

import numpy as np
import pytest

from trompe.geometry.grouping import compact_groups

SHAPES = {"cube": (1, 1, 1), "plain": (1, 0, 1), "hills": (1, 0.01, 1), "road": (0, 0, 1), "spot": (0, 0, 0)}


def mean_diagonal(points, groups):
    return np.linalg.norm(np.ptp(points[groups], axis=1), axis=1).mean()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [0, 1, 63, 64, 65, 129, 1000, 20_011])
def test_every_point_is_in_one_group_and_only_the_last_is_short(count, shape):
    groups = compact_groups(np.random.default_rng(count).random((count, 3)) * SHAPES[shape], 64)
    assert groups.shape == (np.ceil(count / 64), 64)
    assert sorted(groups.ravel()[:count]) == list(range(count))
    assert (groups.ravel()[count:] == -1).all()


@pytest.mark.parametrize(("shape", "dimensions"), [("cube", 3), ("plain", 2), ("hills", 2), ("road", 1)])
@pytest.mark.parametrize("groups", [100, 347])
def test_groups_are_near_cubes(shape, dimensions, groups):
    points = np.random.default_rng(0).random((64 * groups, 3)) * SHAPES[shape] + 4e6
    assert mean_diagonal(points, compact_groups(points, 64)) < 1.2 * np.sqrt(dimensions) * groups ** (
        -1 / dimensions
    )


def test_a_stray_point_does_not_spoil_the_other_groups():
    points = np.random.default_rng(0).random((6400, 3)) * SHAPES["plain"]
    points[0] = (0, 1e6, 0)
    groups = compact_groups(points, 64)
    assert mean_diagonal(points, groups[(groups != 0).all(axis=1)]) < 1.2 * np.sqrt(2) / 10
