"""The timed knot and its decals, described once so that trompe and its peer get the same ones."""

from typing import NamedTuple

import numpy as np

import trompe as tp
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize

RADIUS, TUBE = 10.0, 3.0
SEGMENTS_ALONG, SEGMENTS_AROUND = 1000, 50
DECAL_SIZE = 1.5
EYE = (0.0, 0.0, 40.0)


class Spots(NamedTuple):
    """positions, directions: (n, 3). The directions point into the surface."""

    positions: Floats
    directions: Floats


def knot(**material: object) -> tp.Model:
    """A (2, 3) torus knot of 100,000 triangles, shaped as three.js's is."""
    turns = np.linspace(0, 4 * np.pi, SEGMENTS_ALONG + 1)
    centres, ahead = _curve(turns), _curve(turns + 0.01)
    sideways = normalize(np.cross(ahead - centres, ahead + centres))
    outwards = normalize(np.cross(sideways, ahead - centres))
    around = np.linspace(0, 2 * np.pi, SEGMENTS_AROUND + 1)[:, None]
    normals = np.sin(around) * sideways[:, None] - np.cos(around) * outwards[:, None]
    at = np.arange(len(turns) * len(around)).reshape(len(turns), -1)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    return tp.Model.from_arrays(
        (centres[:, None] + TUBE * normals).reshape(-1, 3),
        np.stack([a, b, d, b, c, d], axis=-1).ravel(),
        normals=normals.reshape(-1, 3),
        name="knot",
        **material,
    )


def knot_spots(model: tp.Model, count: int = 1000, seed: int = 0) -> Spots:
    """At random vertices. Each decal is a cube of `DECAL_SIZE` about its position."""
    (mesh,) = model.meshes
    vertices = np.random.default_rng(seed).integers(len(mesh.positions), size=count)
    return Spots(mesh.positions[vertices], -mesh.normals[vertices].astype(np.float64))


def _curve(turns: Floats) -> Floats:
    reach = 2 + np.cos(1.5 * turns)
    return RADIUS / 2 * np.column_stack([reach * np.cos(turns), reach * np.sin(turns), np.sin(1.5 * turns)])
