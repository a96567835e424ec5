"""Tiny models made by code, and small bakes that tests share."""

from functools import cache

import numpy as np

import trompe as tp

SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)
SQUARE_UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], float)
# Each side of a cube: its right, its up and its normal.
SIDES = np.array(
    [
        [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
        [(0, 0, -1), (0, 1, 0), (1, 0, 0)],
        [(-1, 0, 0), (0, 1, 0), (0, 0, -1)],
        [(0, 0, 1), (0, 1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, 1), (0, -1, 0)],
    ]
)


def quads(corners, uvs=SQUARE_UVS, **options):
    """corners: (n, 4, 3), anticlockwise from the bottom left."""
    corners = np.reshape(corners, (-1, 4, 3))
    indices = 4 * np.arange(len(corners))[:, None] + (0, 1, 2, 0, 2, 3)
    uvs = np.tile(uvs, (len(corners), 1))
    return tp.Model.from_arrays(corners.reshape(-1, 3), indices.ravel(), uvs=uvs, **options)


def panel(half=1.0, **options):
    """A square that faces +Z."""
    return quads(SQUARE * half, **options)


def floor(half=50.0, **options):
    return quads(SQUARE @ SIDES[4] * half, **options)


def box(half=0.5, centre=(0, 0, 0), **options):
    return quads(np.add(SQUARE, (0, 0, 1)) @ SIDES * half + centre, **options)


def ball(radius=1.0, centre=(0, 0, 0), rings=16, **options):
    down, around = np.meshgrid(
        np.linspace(0, np.pi, rings + 1), np.linspace(0, 2 * np.pi, 2 * rings + 1), indexing="ij"
    )
    normals = np.stack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)], axis=-1)
    at = np.arange(down.size).reshape(down.shape)
    a, b, c, d = at[1:, :-1], at[1:, 1:], at[:-1, 1:], at[:-1, :-1]
    normals, indices = normals.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).ravel()
    return tp.Model.from_arrays(normals * radius + centre, indices, normals=normals, **options)


def leaves(count, half, centre=(0, 0, 0), **options):
    """Squares at any angle, all through a ball of radius 1."""
    random = np.random.default_rng(1)
    axes = np.linalg.qr(random.normal(size=(count, 3, 3))).Q
    places = random.normal(size=(count, 1, 3))
    places *= random.random((count, 1, 1)) ** (1 / 3) / np.linalg.norm(places, axis=-1, keepdims=True)
    return quads(SQUARE @ axes * half + places + centre, double_sided=True, **options)


def lattice(count):
    """(count * count, 3) points a metre apart, about the origin in the plane z = 0."""
    steps = np.arange(count) - (count - 1) / 2
    return np.stack(np.meshgrid(steps, steps, 0), axis=-1).reshape(-1, 3)


def cut_out(mask):
    """A white texture where `mask` is true, and transparent black elsewhere."""
    return np.repeat(np.uint8(255) * np.asarray(mask, np.uint8)[..., None], 4, axis=-1)


def disc(side=32):
    return cut_out(np.hypot(*np.indices((side, side)) - (side - 1) / 2) < side / 2)


def fence(side):
    """Upright bars one texel wide that cover a quarter, uneven so as not to beat with the pixels."""
    columns = 4 * np.arange(side // 4) + np.random.default_rng(0).integers(0, 3, side // 4)
    return cut_out(np.tile(np.isin(np.arange(side), columns), (side, 1)))


def bars(side, period, width):
    return cut_out(np.tile(np.arange(side) % period < width, (side, 1)))


@cache
def tree():
    """About 4 m tall: an opaque brown trunk under a crown of masked green leaves."""
    trunk = box((0.15, 1.2, 0.15), (0, 1.2, 0), color="#805030")
    return tp.Model.merged(
        [trunk, leaves(70, 0.3, (0, 2.8, 0), texture=disc(), color="#50a040")], name="tree"
    )


@cache
def glossy_crown(roughness):
    """Dark leaves, so many and so small that an impostor's texel holds several."""
    return leaves(4000, 0.025, color="#374b1e", roughness=roughness)


@cache
def toy():
    """2 m tall and solid, with no symmetry: a body, a red nose towards +Z and a blue arm towards +X."""
    return tp.Model.merged(
        [
            box((0.4, 1, 0.3), (0, 1, 0), color="#e0e0e0"),
            box((0.2, 0.2, 0.25), (0, 1.6, 0.55), color="#e03030"),
            box((0.35, 0.25, 0.2), (0.75, 0.7, 0), color="#3050e0"),
        ],
        name="toy",
    )


@cache
def globe():
    return ball(color="#d0d0d0")


@cache
def baked(model, **options):
    return tp.bake(model, **{"views": 85, "resolution": 64, "samples": 2} | options)
