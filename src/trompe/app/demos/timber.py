"""What the demos are built from: logs, planks and stones, each laid from one point to another."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from trompe.app.demos.painting import radii_of
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import look_along, normalize
from trompe.models.material import Material, Texture
from trompe.models.mesh import grid_triangles
from trompe.models.model import Model
from trompe.models.painting import opaque, ramp, tileable_noise

_LOG_SIDES = 12
_TEXELS = 128


@cache
def wood() -> Material:
    """Weathered pine, with the grain along v."""
    rng = np.random.default_rng(0)
    grain = 0.12 * tileable_noise(rng, _TEXELS, (40, 3)) + 0.1 * tileable_noise(rng, _TEXELS, (6, 4))
    pixels = opaque(ramp(("#5a3a24", "#a87446", "#d2a470"), 0.55 + grain))
    return Material(name="wood", base_color_texture=Texture(pixels), roughness=0.85)


@cache
def stone() -> Material:
    rng = np.random.default_rng(1)
    tones = 0.1 * tileable_noise(rng, _TEXELS, (5, 5)) + 0.07 * tileable_noise(rng, _TEXELS, (40, 40))
    return Material(
        name="stone", base_color_texture=Texture(opaque(ramp(("#4c4c52", "#b4b0aa"), 0.5 + tones)))
    )


def log(start: ArrayLike, end: ArrayLike, radius: float, tone: float = 1.0) -> Model:
    """Round, with pale sawn ends. It darkens above and below, where it meets its neighbours."""
    angles = np.linspace(0, 2 * np.pi, _LOG_SIDES + 1)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    side = _tube(ring, ring, tone * (1 - 0.38 * ring[:, 1:] ** 4) * (0.86, 0.8, 0.76), wood())
    return _laid(Model.merged([side, _ends(ring, np.full(3, tone), _sawn())]), start, end, radius, radius)


def plank(
    start: ArrayLike,
    end: ArrayLike,
    width: float,
    height: float,
    color: ArrayLike = (1, 1, 1),
    material: Material | None = None,
) -> Model:
    """Its width is level; an upright one's is along X. `color` multiplies the material's."""
    corners = np.array([(1, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)], float)
    normals = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)], float).repeat(2, axis=0)
    tint, material = np.broadcast_to(np.asarray(color, float), 3), material or wood()
    parts = [_tube(corners.repeat(2, axis=0)[1:-1], normals, tint, material), _ends(corners, tint, material)]
    return _laid(Model.merged(parts), start, end, width / 2, height / 2)


def boulder(centre: ArrayLike, half_size: ArrayLike, rng: np.random.Generator) -> Model:
    down, around = np.meshgrid(np.linspace(0, np.pi, 17), np.linspace(-np.pi, np.pi, 29), indexing="ij")
    outward = np.stack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)], axis=-1)
    radii = 1 + 0.06 * np.sin(outward @ rng.normal(0, 1.9, (3, 6)) + rng.uniform(0, 6, 6)).sum(axis=-1)
    points = outward * radii[..., None] * half_size + centre
    return grid_surface(points[::-1], stone())


def grid_surface(points: Floats, material: Material) -> Model:
    """A smooth surface through (rows, columns, 3) points. From its front, rows go up and columns right."""
    up, right = np.gradient(points, axis=(0, 1))
    normals = normalize(np.cross(right, up) + np.array([0, 1e-12, 0]))
    uvs = np.indices(points.shape[:2]).reshape(2, -1).T / 8
    return Model.from_arrays(
        points.reshape(-1, 3),
        grid_triangles(len(points), points.shape[1], rows_go_up=True),
        normals=normals.reshape(-1, 3),
        uvs=uvs,
        material=material,
    )


@cache
def _sawn() -> Material:
    radii = radii_of(64)
    tones = 0.7 + 0.14 * np.sin(34 * radii) - 0.6 * radii**8
    return Material(name="sawn", base_color_texture=Texture(opaque(ramp(("#6c4628", "#e0bc88"), tones))))


def _tube(outline: Floats, normals: Floats, colors: Floats, material: Material) -> Model:
    """An (n, 2) outline, drawn out from z = 0 to z = 1."""
    count = len(outline)
    z = np.repeat([0.0, 1.0], count)
    return Model.from_arrays(
        np.column_stack([np.tile(outline, (2, 1)), z]),
        grid_triangles(2, count, rows_go_up=True),
        normals=np.pad(np.tile(normals, (2, 1)), [(0, 0), (0, 1)]),
        uvs=np.column_stack([np.tile(np.linspace(0, 1, count), 2), z]),
        colors=np.tile(np.broadcast_to(colors, (count, 3)), (2, 1)),
        material=material,
    )


def _ends(outline: Floats, color: Floats, material: Material) -> Model:
    fan = np.stack([np.zeros_like(outline[1:]), outline[:-1], outline[1:]], axis=1).reshape(-1, 2)
    flat = np.vstack([fan[::-1], fan])
    points = np.column_stack([flat, np.repeat([0.0, 1.0], len(fan))])
    colors = np.tile(color, (len(flat), 1))
    return Model.from_arrays(points, uvs=flat / 2 + 0.5, colors=colors, material=material)


def _laid(model: Model, start: ArrayLike, end: ArrayLike, half_width: float, half_height: float) -> Model:
    span = np.subtract(end, start, dtype=float)
    matrix = np.eye(4)
    matrix[:3, :3] = look_along(span).T * np.array([half_width, half_height, np.linalg.norm(span)])
    matrix[:3, 3] = start
    return model.transformed(matrix)
