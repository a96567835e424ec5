"""Cut polygons and shadows, against points tested one by one."""

import numpy as np
import pytest

from trompe.geometry.clipping import Polygons
from trompe.geometry.shadowing import unshaded

SQUARE = Polygons(np.array([(0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)], float), np.array([4]), np.array([7]))


def weights_in(triangles, points):
    """(triangles, points, 3), in the plane of x and y."""
    corners = np.dstack([triangles[..., :2], np.ones(triangles.shape[:2])])
    return np.column_stack([points, np.ones(len(points))]) @ np.linalg.inv(corners)


def times_covered(polygons, points, count):
    """(count, points): how many polygons of each label cover each point."""
    corners, owners = polygons.fans()
    covered = np.zeros((count, len(points)), int)
    np.add.at(
        covered, polygons.labels[owners], (weights_in(polygons.points[corners], points) > 0).all(axis=2)
    )
    return covered


@pytest.mark.parametrize("seed", range(5))
def test_cuts_keep_exactly_the_points_above_every_plane(seed):
    random = np.random.default_rng(seed)
    triangles, points, lines = (
        random.normal(size=(40, 3, 2)),
        random.normal(size=(500, 2)),
        random.normal(size=(4, 2)),
    )
    polygons = Polygons.of_triangles(triangles, np.arange(40))
    for line in lines:
        polygons = polygons.cut(polygons.points @ line + 1)
    expected = (weights_in(triangles, points) > 0).all(axis=2) & (points @ lines.T > -1).all(axis=1)
    assert expected.sum() > 100
    np.testing.assert_array_equal(times_covered(polygons, points, 40), expected)


def test_a_polygon_that_only_touches_the_plane_is_dropped():
    nothing = SQUARE.cut(SQUARE.points[:, 0] - 1)
    assert len(nothing.sizes) == len(nothing.points) == len(nothing.areas()) == len(nothing.fans()[0]) == 0


@pytest.mark.parametrize("seed", range(5))
def test_triangles_that_pass_through_each_other_are_lit_where_they_are_nearest(seed):
    random = np.random.default_rng(seed)
    triangles, points = random.normal(size=(30, 3, 3)), random.normal(size=(1000, 2))
    lit = unshaded(Polygons.of_triangles(triangles, np.arange(30)), np.add(triangles, (0, 0, 1e-7)))
    weights = weights_in(triangles, points)
    depths = np.where((weights > 0).all(axis=2), np.einsum("tpc,tc->tp", weights, triangles[..., 2]), np.inf)
    np.testing.assert_array_equal(
        times_covered(lit, points, 30), (depths == depths.min(axis=0)) & (depths < np.inf)
    )


def test_two_fine_sheets_cast_one_shadow_with_just_the_pinhole_that_they_share():
    cells = np.stack(np.meshgrid(np.arange(30), np.arange(30), 0), axis=-1).reshape(-1, 1, 1, 3)
    halves = np.array([[(0, 0, 0), (1, 0, 0), (1, 1, 0)], [(0, 0, 0), (0, 1, 0), (1, 1, 0)]])
    sheet = (cells + halves).reshape(-1, 3, 3) / 60 + 0.25
    sheets = [
        np.delete(sheet, [500, 1200], axis=0),
        np.delete(np.add(sheet, (0, 0, 0.1)), [500, 700], axis=0),
    ]
    lit = unshaded(SQUARE, np.concatenate(sheets))
    assert lit.areas().sum() == pytest.approx(0.75 + 0.5 / 60**2, abs=1e-9)
    assert set(lit.labels) == {7}
    assert len(lit.sizes) < 400
