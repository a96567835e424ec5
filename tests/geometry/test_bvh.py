"""The hierarchy finds what comparing every box would, however it has been edited."""

import numpy as np
import pytest

from trompe.geometry.bvh import Bvh


def boxes(random, count):
    lows = random.random((count, 3)) * (100, 10, 100) + 4e6
    return lows, lows + random.choice([0, 1, 5, 60], (count, 3), p=[0.1, 0.5, 0.38, 0.02])


def assert_finds_all(bvh, lows, highs, random):
    starts, ends = boxes(random, 60)
    truth = ((starts[:, None] <= highs) & (ends[:, None] >= lows)).all(axis=2)
    assert sorted(zip(*bvh.overlaps(starts, ends), strict=True)) == list(zip(*np.nonzero(truth), strict=True))


@pytest.mark.parametrize("count", [0, 1, 8, 9, 64, 65, 6000])
def test_overlaps_are_those_of_brute_force(count):
    random = np.random.default_rng(count)
    lows, highs = boxes(random, count)
    assert_finds_all(Bvh(lows, highs), lows, highs, random)


@pytest.mark.parametrize("seed", range(4))
def test_moving_emptying_and_adding_keep_it_true(seed):
    random = np.random.default_rng(seed)
    lows, highs = np.full((900, 3), np.inf), np.full((900, 3), -np.inf)
    bvh = Bvh(lows[:0], highs[:0])
    for reach in range(30, 900, 60):
        items = random.choice(reach, random.integers(1, 30), replace=False)
        lows[items], highs[items] = boxes(random, len(items))
        lows[items[::5]], highs[items[::5]] = np.inf, -np.inf
        bvh.refit(items, lows[items], highs[items])
        assert_finds_all(bvh, lows, highs, random)


def test_a_small_query_visits_few_nodes_even_after_everything_has_moved():
    random, visited = np.random.default_rng(0), []
    points = random.random((20_000, 3))
    bvh = Bvh(points, points + 0.01)
    points = random.permutation(points)
    bvh.refit(np.arange(len(points)), points, points + 0.01)

    def holds_the_middle(queries, lows, highs):
        visited.append(len(queries))
        return ((lows <= 0.5) & (highs >= 0.5)).all(axis=0)

    bvh.pairs(1, holds_the_middle)
    assert sum(visited) < 100
