import numpy as np
import pytest

from trompe.geometry import rasterizing


def found(triangles):
    return sorted(point for batch in rasterizing.grid_points(triangles) for point in zip(*batch, strict=True))


@pytest.mark.parametrize("at_once", [7, rasterizing.AT_ONCE])
def test_the_points_are_those_that_have_positive_weights(at_once, monkeypatch):
    monkeypatch.setattr(rasterizing, "AT_ONCE", at_once)
    triangles = np.random.default_rng(0).uniform(-10, 10, (30, 3, 2))
    x, y = np.mgrid[-10:11, -10:11].reshape(2, -1)
    weights = np.column_stack([x, y, np.ones(len(x))]) @ np.linalg.inv(
        np.dstack([triangles, np.ones((30, 3))])
    )
    inside, points = np.nonzero((weights > 0).all(axis=2))
    assert found(triangles) == sorted(zip(inside, x[points], y[points], strict=True))


def test_points_on_shared_edges_come_once():
    corners = np.array([(0, 0), (4, 0), (4, 4), (0, 4), (2, 2)], float)
    points = [point[1:] for point in found(corners[[(0, 1, 4), (1, 2, 4), (3, 2, 4), (3, 0, 4)]])]
    assert sorted(points) == [(x, y) for x in range(4) for y in range(4)]
