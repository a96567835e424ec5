"""Pieces of scene files that several tests use."""

import pytest

import trompe as tp

QUICK = "bake = { views = 25, resolution = 32, samples = 1 }\n"
FROM_TABLE = f'[[scatter]]\nmodel = "oak.glb"\ntable = "trees.csv"\n{QUICK}'
BY_SPECIES = FROM_TABLE.replace('"oak.glb"', '{ oak = "oak.glb", "Scots pine" = "pine.glb" }')

# It rises 1 m for every 10 m east, from 300 m.
SLOPE = "[terrain]\nheights = [[300, 310], [300, 310]]\nmap_bounds = [500000, 4100000, 500100, 4100100]\n"


def refusal(function, *arguments, **options):
    """The message, which must be one line."""
    with pytest.raises(tp.TrompeError) as raised:
        function(*arguments, **options)
    assert str(raised.value).isprintable()
    return str(raised.value)
