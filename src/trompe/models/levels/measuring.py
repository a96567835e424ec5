"""Small pictures of meshes, drawn with NumPy, for telling how well one passes for another.

They need no GPU, so a model has the same levels on every adapter.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.rasterizing import grid_points, signed_areas
from trompe.geometry.transforms import normalize
from trompe.models.color import LINEAR_FROM_BYTE, LUMINANCE
from trompe.models.levels.pieces import area_vectors
from trompe.models.material import Material
from trompe.models.mesh import Mesh

# Pixels across the model's sphere.
SIDE = 128
# Azimuths and elevations, in degrees. The first is the sun's too. The eye is usually near the horizon.
DIRECTIONS = ((34, 48), (350, 3), (115, 12), (225, -8))
# The share of the light that a shadow takes, and the layers along the sun's rays that shade each other.
SHADE, SHADOW_LAYERS = 0.6, 32
# Textures are shrunk to this side, since a pixel here spans much of a leaf.
TEXTURE_SIDE = 32
SUN = normalize(np.array([4.0, 8.0, 6.0]))
# The sides of the tiles that pictures are compared in, in pixels.
TILES = np.array([1, 2, 4, 8, 16, 32])


class Difference(NamedTuple):
    """coverage, brightness: ratios to the model's. shadowed: `brightness` with the sun's shadows.

    tile_errors: for each of `TILES`, the root mean square error in a tile, as a share of a full one's value.
    """

    coverage: float
    brightness: float
    shadowed: float
    tile_errors: Floats

    def tile_for(self, error: float) -> float:
        """The smallest tile with no more error than this, as a share of the model's diameter."""
        errors = np.minimum.accumulate(np.maximum(self.tile_errors, 1e-9))
        # Beyond the tiles that were measured, the error is taken to fall as their side grows.
        for end, is_beyond in ((0, error > errors[0]), (-1, error < errors[-1])):
            if is_beyond:
                return float(TILES[end] * errors[end] / error) / SIDE
        return float(np.exp(np.interp(-np.log(error), -np.log(errors), np.log(TILES)))) / SIDE


class Gauge:
    """Compares other meshes with these. centre, radius: of the sphere round them."""

    def __init__(self, meshes: Sequence[Mesh], centre: Floats, radius: float) -> None:
        self._centre, self._radius = centre, radius
        self._textures: dict[Material, Floats] = {}
        self._reference = self._pictures(meshes)
        self.is_blank = not self._reference.any()

    def compare(self, meshes: Sequence[Mesh]) -> Difference:
        wanted, got = self._reference, self._pictures(meshes)
        totals = np.maximum([each.sum(axis=(0, 1, 2)) for each in (wanted, got)], 1e-9)
        coverage, light, shadowed = totals[1] / totals[0]
        errors = []
        for tile in TILES:
            ours, theirs = (
                each[..., :2].reshape(len(each), SIDE // tile, tile, -1, tile, 2).mean(axis=(2, 4))
                for each in (got, wanted)
            )
            squares = ((ours - theirs) ** 2).sum(axis=(0, 1, 2)) * (1, (totals[0, 0] / totals[0, 1]) ** 2)
            errors.append(np.sqrt(squares.mean() * tile**2 / totals[0, 0]))
        return Difference(
            float(coverage), float(light / coverage), float(shadowed / coverage), np.array(errors)
        )

    def _pictures(self, meshes: Sequence[Mesh]) -> Floats:
        """(views, SIDE, SIDE, 3): coverage, and its product with the luminance, without and with shadows."""
        pictures = np.zeros((len(DIRECTIONS), SIDE * SIDE, 3))
        lights = [_lights(mesh) for mesh in meshes]
        shadows = None
        for picture, (azimuth, elevation) in zip(pictures, np.radians(DIRECTIONS), strict=True):
            right = np.array([np.cos(azimuth), 0, -np.sin(azimuth)])
            back = np.cross(right, (0, 1, 0)) * np.cos(elevation) + (0, np.sin(elevation), 0)
            axes = np.array([right, np.cross(back, right), -back])
            found = [
                each for pair in zip(meshes, lights, strict=True) for each in self._fragments(*pair, axes)
            ]
            if not found:
                continue
            keys, alphas, values = np.hstack(found)
            order = np.argsort(keys, kind="stable")
            pixels, alphas = keys[order].astype(np.intp), alphas[order]
            # What shows of a fragment is what all those in front of it let through.
            passed = np.log(np.maximum(1 - alphas, 1e-6))
            before = np.cumsum(passed) - passed
            starts = np.maximum.accumulate(np.arange(len(pixels)) * (np.diff(pixels, prepend=-1) > 0))
            shown = alphas * np.exp(before - before[starts])
            positions = (
                np.array([pixels % SIDE + 0.5, pixels // SIDE + 0.5, keys[order] % 1 * SIDE]) / SIDE - 0.5
            )
            shadows = shadows or _Shadows(axes, positions, passed)
            lit = shown * values[order]
            shadowed = lit * (1 - SHADE * shadows.at(axes, positions))
            picture.T[:] = [np.bincount(pixels, each, SIDE * SIDE) for each in (shown, lit, shadowed)]
        return pictures.reshape(-1, SIDE, SIDE, 3)

    def _fragments(self, mesh: Mesh, lights: Floats, axes: Floats) -> list[Floats]:
        """Batches of (3, n): a pixel's index plus a depth from 0 to 1, an alpha and a luminance."""
        texture, image = mesh.material.base_color_texture, self._texture(mesh.material)
        positions = ((mesh.positions - self._centre) @ axes.T / self._radius + 1) / 2
        uvs = np.zeros((len(positions), 2))
        if texture is not None:
            transform = np.array(texture.transform)
            uvs = mesh.uvs[texture.uv_set] @ transform[:, :2].T + transform[:, 2]
        corners = (positions[:, :2] * SIDE - 0.5)[mesh.indices]
        areas = -signed_areas(corners) * np.linalg.det(axes)
        drawn = np.flatnonzero((np.abs(areas) if mesh.material.double_sided else areas) > 1e-9)
        corners, triangles, is_back = corners[drawn], mesh.indices[drawn], areas[drawn, None] < 0
        light = np.where(is_back, lights[1][triangles], lights[0][triangles])
        values = np.dstack([np.column_stack([positions[:, 2], uvs])[triangles], light])
        # Each value is a plane over the picture: (4, n) for its slopes in x and y, and its height at 0.
        (ax, ay), (bx, by) = (corners[:, 1:] - corners[:, :1]).transpose(1, 2, 0)
        first, second = (values[:, 1:] - values[:, :1]).transpose(1, 2, 0) / (ax * by - ay * bx)
        by_x, by_y = first * by - second * ay, second * ax - first * bx
        heights = values[:, 0].T - by_x * corners[:, 0, 0] - by_y * corners[:, 0, 1]
        batches = []
        for owners, x, y in grid_points(corners.clip(-SIDE, 2 * SIDE)):
            depth, u, v, lit = heights.take(owners, 1) + by_x.take(owners, 1) * x + by_y.take(owners, 1) * y
            row, column = (np.floor(each * len(image)).astype(np.intp) % len(image) for each in (v, u))
            alpha, albedo = image.reshape(-1, 2).T.take(row * len(image) + column, 1)
            batch = np.array([y * SIDE + x + depth.clip(0, 0.999), alpha, albedo * lit])
            batches.append(
                batch.compress((alpha > 0) & (np.minimum(x, y) >= 0) & (np.maximum(x, y) < SIDE), 1)
            )
        return batches

    def _texture(self, material: Material) -> Floats:
        """(side, side, 2): coverage and luminance."""
        if material not in self._textures:
            texture = material.base_color_texture
            pixels = np.full((1, 1, 4), 255, np.uint8) if texture is None else texture.pixels
            pixels = pixels[:: len(pixels) // 256 + 1, :: pixels.shape[1] // 256 + 1]
            alpha = pixels[..., 3] * (material.base_color[3] / 255)
            if material.alpha_mode != "blend":
                alpha = np.where(alpha >= material.alpha_cutoff, 1.0, material.alpha_mode == "opaque")
            light = LINEAR_FROM_BYTE[pixels[..., :3]] @ (LUMINANCE * material.base_color[:3]) * alpha
            alpha, light = (
                np.asarray(Image.fromarray(each).resize((TEXTURE_SIDE,) * 2, Image.Resampling.BOX))
                for each in np.array([alpha, light], np.float32)
            )
            self._textures[material] = np.dstack([alpha, light / np.maximum(alpha, 1e-6)])
        return self._textures[material]


class _Shadows:
    """How much of the sun is hidden, in a grid along its rays.

    places: (3, n), from -0.5 to 0.5 along `axes`.
    passed: the logarithm of what each fragment that the sun sees lets through.
    """

    def __init__(self, axes: Floats, positions: Floats, passed: Floats) -> None:
        self._axes = axes
        layers = np.bincount(self._cells(positions), passed, SHADOW_LAYERS * SIDE**2)
        layers = layers.reshape(SHADOW_LAYERS, -1)
        # A layer does not shade itself.
        self._above = (layers.cumsum(axis=0) - layers).ravel()

    def at(self, axes: Floats, positions: Floats) -> Floats:
        return np.asarray(1 - np.exp(self._above[self._cells(self._axes @ axes.T @ positions)]))

    def _cells(self, positions: Floats) -> Ints:
        x, y, layer = ((positions + 0.5).clip(0, 0.999) * [[SIDE], [SIDE], [SHADOW_LAYERS]]).astype(np.intp)
        return np.asarray((layer * SIDE + y) * SIDE + x)


def _lights(mesh: Mesh) -> Floats:
    """(2, n): the light that each vertex's front and back give off, under a sun and a sky."""
    normals = mesh.normals
    if normals is None:
        normals = np.zeros_like(mesh.positions)
        np.add.at(normals, mesh.indices, area_vectors(mesh.positions[mesh.indices])[:, None])
    sides = np.array([1, -1])[:, None, None] * normalize(normals)
    light = 0.6 + 0.2 * sides[..., 1] + np.maximum(sides @ SUN, 0)
    return np.asarray(light if mesh.colors is None else light * (mesh.colors[:, :3] @ LUMINANCE))
