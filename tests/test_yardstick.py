"""Error against three.js's supersampled pictures of real models, and against its peers' figures."""

from functools import cache

import numpy as np
import pytest
from corpus import needs_corpus

import trompe as tp
from benchmarks import yardstick

pytestmark = needs_corpus

# Mean FLIP by the picture's side in pixels.
THREE_JS_MESH = {192: 0.073, 48: 0.136}
OCTAHEDRAL_PEER_AT_ONE_SAMPLE = {192: 0.217, 48: 0.209}
HALF_THE_OCTAHEDRAL_PEER = {192: 0.107, 48: 0.091}

both_sides = pytest.mark.parametrize("side", yardstick.SIDES)
every_model = pytest.mark.parametrize("name", yardstick.names())


@cache
def impostor(name):
    return tp.bake(yardstick.model(name))


@cache
def score(name, side, quality, as_mesh=False):
    drawable = tp.Actor(yardstick.model(name)) if as_mesh else tp.Scatter(impostor(name), (0, 0, 0))
    return yardstick.score(name, yardstick.strip(name, drawable, side, quality))


def mean_flip(*options, **more):
    return np.mean([score(name, *options, **more)["flip"] for name in yardstick.names()])


@both_sides
def test_meshes_are_no_worse_than_those_of_three_js(side):
    assert mean_flip(side, "high", as_mesh=True) <= THREE_JS_MESH[side]


@both_sides
def test_fast_impostors_are_no_worse_than_the_octahedral_peer(side):
    assert mean_flip(side, "fast") <= OCTAHEDRAL_PEER_AT_ONE_SAMPLE[side]


@both_sides
def test_high_impostors_have_half_the_octahedral_peers_error(side):
    assert mean_flip(side, "high") <= HALF_THE_OCTAHEDRAL_PEER[side]


@both_sides
@every_model
def test_high_impostors_keep_their_coverage_and_brightness(name, side):
    found = score(name, side, "high")
    assert found["coverage"] == pytest.approx(1, abs=0.05)
    assert found["brightness"] == pytest.approx(1, abs=0.05)
    assert found["worst_view"] <= 0.12


@every_model
def test_the_default_bake_takes_half_the_peers_memory(name):
    assert impostor(name).nbytes <= 22_000_000
