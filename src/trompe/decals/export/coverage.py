"""Which texels of a texture a model shows, which it shows in several places, and the gutters beside them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trompe.decals.cutting.batch import corner_weights
from trompe.decals.cutting.clipped_mesh import ClippedMesh
from trompe.geometry.arrays import Bools, Bytes, Floats, Ints, unroll
from trompe.geometry.rasterizing import grid_points, signed_areas
from trompe.models.material import Texture
from trompe.models.mesh import Mesh
from trompe.models.triangles import interpolated, texel_indices, texture_uvs

# The sample positions in a texel: a rotated grid, slightly offset to miss the edges of tidy UVs.
SAMPLES = np.array([(3, 1), (7, 3), (1, 5), (5, 7)]) / 8 + (1.3e-4, 2.9e-4)
# UVs that cover a texture more often than this are tiled, and not worth following texel by texel.
MAX_REPEATS = 16

# Enough for four mip levels.
GUTTER_WIDTH = 16


class CoveredTexels(NamedTuple):
    """Texels that some triangles touch, each once.

    texels: indices into the texture. shares: how much they cover of each texel's visible part.
    triangles: one triangle that touches each. centres: (n, 2), the texel's centre before UVs are wrapped.
    """

    texels: Ints
    shares: Floats
    triangles: Ints
    centres: Floats


def mesh_in_texture(mesh: Mesh, texture: Texture) -> Floats:
    """Its (n, 3, 2) triangles, in columns and rows of `texture`."""
    return _in_texels(texture, mesh.uvs[texture.uv_set])[mesh.indices]


def in_texture(clipped: ClippedMesh, texture: Texture) -> tuple[Ints, Floats]:
    """Triangles that cover the polygons: (n, 3) of their points, and (n, 3, 2) in texels."""
    mesh, polygons = clipped.mesh, clipped.polygons
    corners = mesh.indices[clipped.triangles[polygons.point_labels]]
    uvs = interpolated(mesh.uvs[texture.uv_set], corners, corner_weights(polygons.points))
    fans, _ = polygons.fans()
    return fans, _in_texels(texture, uvs)[fans]


def is_collapsed(triangles: Floats) -> Bools:
    """Which of (n, 3, 2) in texels have shrunk to a line or a point."""
    return np.abs(signed_areas(triangles)) < 1e-6


def repeats(texture: Texture, triangles: Floats) -> float:
    """How many times over (n, 3, 2) triangles cover `texture`. One too thin to cover any counts its rows."""
    work = np.abs(signed_areas(triangles)) + np.maximum(
        np.ptp(triangles[..., 1], axis=1) - len(texture.pixels), 0
    )
    return float(work.sum() / texture.pixels[..., 0].size)


class Coverage:
    """uses: each way that the image is sampled, and the (n, 3, 2) triangles in texels that do so."""

    def __init__(self, uses: list[tuple[Texture, Floats]]) -> None:
        shape = uses[0][0].pixels.shape[:2]
        self._shown, self._scratch = np.zeros((2, shape[0] * shape[1]), np.uint8)
        counts = np.zeros(len(self._shown), np.int32)
        if sum(repeats(*use) for use in uses) > MAX_REPEATS:
            self._shown[:], counts[:] = 2 ** len(SAMPLES) - 1, MAX_REPEATS
        else:
            for texture, triangles in uses:
                for bit, _, texels, _ in _samples(texture, triangles):
                    self._shown[texels] |= bit
                    if bit == 1:
                        np.add.at(counts, texels, np.int32(1))
                # A collapsed triangle covers no sample, and yet shows its texel.
                points = np.floor(triangles[is_collapsed(triangles)].mean(axis=1)).astype(np.int64)
                self._shown[texels := texel_indices(texture, *points.T)] |= 1
                counts[texels] += 1
        self.is_shared = counts > 1
        texels, sources = gutters(uses[0][0], self._shown.reshape(shape) > 0)
        order = np.argsort(sources)
        self._gutters, self._gutter_sources = texels[order], sources[order]

    def covered(self, texture: Texture, triangles: Floats) -> CoveredTexels:
        masks, nothing = self._scratch, np.zeros(0, np.int64)
        found: list[tuple[Ints, Ints, Floats]] = [(nothing, nothing, np.zeros((0, 2)))]
        for bit, owners, texels, unwrapped in _samples(texture, triangles):
            new = np.flatnonzero(masks[texels] == 0)
            new = new[np.unique(texels[new], return_index=True)[1]]
            found.append((texels[new], owners[new], np.column_stack([each[new] for each in unwrapped]) + 0.5))
            masks[texels] |= bit
        texels, owners, centres = map(np.concatenate, zip(*found, strict=True))
        shares = np.bitwise_count(masks[texels]) / np.bitwise_count(self._shown[texels] | masks[texels])
        masks[texels] = 0
        return CoveredTexels(texels, shares, owners, centres)

    def with_gutters(self, texels: Ints) -> tuple[Ints, Ints]:
        """Those texels and their gutters; and which of `texels` each one copies."""
        firsts, ends = (np.searchsorted(self._gutter_sources, texels + step) for step in (0, 1))
        owners, offsets = unroll(ends - firsts)
        gutter_texels = self._gutters[firsts[owners] + offsets]
        return np.append(texels, gutter_texels), np.append(np.arange(len(texels)), owners)


def _samples(texture: Texture, triangles: Floats) -> Iterator[tuple[int, Ints, Ints, tuple[Ints, Ints]]]:
    """Batches of a sample's bit, and the triangles, texels and unwrapped columns and rows that have it."""
    for index, offset in enumerate(SAMPLES):
        for owners, columns, rows in grid_points(triangles - offset):
            yield 1 << index, owners, texel_indices(texture, columns, rows), (columns, rows)


def _in_texels(texture: Texture, uvs: Floats) -> Floats:
    return np.asarray(texture_uvs(texture, uvs) * texture.pixels.shape[1::-1])


def gutters(texture: Texture, seen: Bools) -> tuple[Ints, Ints]:
    """The texels within `GUTTER_WIDTH` of those that are (h, w) `seen`, and the nearest seen one to each."""
    width = seen.shape[1]
    padded = np.pad(seen, 1)
    inner = padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    front = sources = np.flatnonzero(seen & ~inner)
    reached = seen.ravel().copy()
    found: list[tuple[Ints, Ints]] = []
    for _ in range(GUTTER_WIDTH):
        rows, columns = np.divmod(front, width)
        first = len(found)
        for right, down in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            beside = texel_indices(texture, columns + right, rows + down)
            is_new = ~reached[beside]
            reached[beside] = True
            found.append((beside[is_new], sources[is_new]))
        front, sources = map(np.concatenate, zip(*found[first:], strict=True))
    texels, sources = map(np.concatenate, zip(*found, strict=True))
    return texels, sources


def dilated(pixels: Bytes) -> Bytes:
    """With the colours spread into transparent texels, so that no viewer draws a dark rim."""
    seen = pixels[..., 3] > 0
    if seen.all() or not seen.any():
        return pixels
    texels, sources = gutters(Texture(pixels, ("clamp", "clamp")), seen)
    spread = pixels.copy()
    spread[~seen, :3] = pixels[seen, :3].mean(axis=0)
    spread.reshape(-1, 4)[texels, :3] = pixels.reshape(-1, 4)[sources, :3]
    return spread
