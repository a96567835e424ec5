"""Scattered points, against brute-force distances and plain counting."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trompe import TrompeError
from trompe.geometry import scattering


def scatter(density, size=(100, 100), corner=(0, 0), seed=0, **options):
    bounds = np.array([corner, np.add(corner, size)], float)
    return scattering.scatter_points(bounds, np.atleast_2d(density), np.random.default_rng(seed), **options)


def least_distance(points):
    distances = np.hypot(*(points[:, None] - points).T)
    np.fill_diagonal(distances, np.inf)
    return distances.min()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    size=st.tuples(st.floats(0.1, 1e4), st.floats(0.1, 1e4)),
    corner=st.sampled_from([(0, 0), (500_000, -4_100_000)]),
    count=st.integers(2, 600),
    crowding=st.floats(0.001, 0.6),
)
def test_count_spacing_and_bounds_hold(size, corner, count, crowding):
    spacing = np.sqrt(crowding * np.prod(size) / count)
    points = scatter(1, size, corner, count=count, spacing=spacing)
    assert len(points) == count
    assert least_distance(points) >= spacing
    assert ((points >= corner) & (points <= np.add(corner, size))).all()


def test_spacing_holds_across_batches_at_the_limit(monkeypatch):
    monkeypatch.setattr(scattering, "BATCH", 97)
    points = scatter(0.65 / 4, spacing=2)
    assert len(points) == 1625
    assert least_distance(points) >= 2


def test_crowded_and_sparse_parts_each_get_their_own_density():
    densities = np.array([0, 0.05, 0.3, 0.55])
    points = scatter(densities, (800, 200), spacing=1)
    counts, _ = np.histogram(points[:, 0], 4, (0, 800))
    np.testing.assert_allclose(counts, densities * 200**2, rtol=0.05)


def test_a_prefix_is_an_even_sample():
    points = scatter([0.1, 0.5], (400, 400), spacing=1)[:3000]
    counts, _, _ = np.histogram2d(*points.T, 2, [(0, 400)] * 2)
    np.testing.assert_allclose(counts, [[250, 250], [1250, 1250]], rtol=0.2)


def test_neither_strips_nor_cells_leave_a_pattern():
    points = scatter(np.full((50, 50), 0.5), (200, 200), spacing=1)
    frequencies = np.arange(1, 500) / 200
    power = np.abs(np.exp(2j * np.pi * points[..., None] * frequencies).sum(axis=0)) ** 2 / len(points)
    assert power.max() < 20  # Noise has a mean of 1, and a lattice reaches 20,000.


def test_a_tiny_spacing_on_a_vast_area_takes_no_grid():
    assert len(scatter(1, (1e7, 1e7), count=1000, spacing=1e-3)) == 1000


def test_the_spacing_that_an_error_offers_works():
    with pytest.raises(TrompeError, match="spacing of 5 m leaves room") as error:
        scatter(0.1, spacing=5)
    offered = float(re.search(r"spacing to ([\d.]+) m", str(error.value))[1])
    assert len(scatter(0.1, spacing=offered)) == 1000


def test_one_point_fits_at_any_spacing_and_two_do_not():
    assert len(scatter(1, count=1, spacing=500)) == 1
    with pytest.raises(TrompeError, match="only 1 of 2 points"):
        scatter(1, count=2, spacing=500)
