"""What a decal does to each of a material's textures, as decals/drawing/paint_decals.wgsl does to a surface.

Values are linear, with the material's factors in them. Each coat turns (n, 4) old ones into new ones.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trompe.decals.cutting.beams import Beams, corner_weights
from trompe.decals.cutting.pieces import Pieces
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import normalize
from trompe.models.material import Texture
from trompe.models.texels import texture_uvs
from trompe.models.triangles import interpolated
from trompe.scene.items import Items


class Stroke(NamedTuple):
    """One decal at some texels of `texture`.

    beam, row: its place in `beams` and in `items`. points, labels: where on `pieces` each texel lies.
    colors: (n, 4), its picture there, tinted, faded and premultiplied. bumps: its normal map there.
    """

    beams: Beams
    beam: int
    items: Items
    row: int
    pieces: Pieces
    texture: Texture
    points: Floats
    labels: Ints
    colors: Floats
    bumps: Callable[[], Floats]

    @property
    def corners(self) -> Ints:
        return self.pieces.mesh.indices[self.pieces.triangles[self.labels]]

    def at_texels(self, values: Floats) -> Floats:
        """Of the mesh's vertices."""
        return interpolated(values, self.corners, corner_weights(self.points))


class Coat(NamedTuple):
    """new = old * through + added. Both are (n, 4), or broadcast to that."""

    through: Floats
    added: Floats


def color_coat(stroke: Stroke) -> Coat:
    """For values that are premultiplied if the material is blended. Otherwise alpha is left alone."""
    mesh, colors = stroke.pieces.mesh, stroke.colors * stroke.items["paint"][stroke.row]
    changes = np.array([1, 1, 1, mesh.material.alpha_mode == "blend"])
    tints = 1 if mesh.colors is None else np.maximum(stroke.at_texels(mesh.colors), (1e-3, 1e-3, 1e-3, 1))
    return Coat(1 - colors[:, 3:] * changes, colors * changes / tints)


def finish_coat(stroke: Stroke) -> Coat:
    given = np.array(
        [np.nan, stroke.items["roughness"][stroke.row], stroke.items["metalness"][stroke.row], np.nan]
    )
    alphas = stroke.colors[:, 3:] * ~np.isnan(given)
    return Coat(1 - alphas, alphas * np.nan_to_num(given))


def glow_coat(stroke: Stroke) -> Coat:
    paint, emission = (
        stroke.items[name][stroke.row] * np.array([1, 1, 1, 0]) for name in ("paint", "emission")
    )
    return Coat(1 - stroke.colors[:, 3:] * paint, stroke.colors * emission)


def bump_coat(stroke: Stroke) -> Coat:
    """Turns the picture's bumps from its own right and up to those of the texture."""
    x, y, z = (2 * stroke.bumps()[:, :3] - 1).T
    slopes = normalize(np.column_stack([x, y, z]) * (*[stroke.items["bump"][stroke.row]] * 2, 1))
    normals = normalize(stroke.pieces.shading_normals(stroke.points, stroke.labels))
    right, up = (
        _along(normals, np.broadcast_to(axis, normals.shape))
        for axis in stroke.beams.volumes.axes[stroke.beam].T[:2]
    )
    tilts = right * slopes[:, :1] + up * slopes[:, 1:2]
    sides = np.where(stroke.pieces.backs[stroke.labels], -1, 1)[:, None]
    tangents, bitangents = _tangent_frames(stroke, normals * sides)
    scale = (stroke.pieces.mesh.material.normal_scale or 1) * sides
    turned = np.column_stack([np.vecdot(tilts, tangents), np.vecdot(tilts, bitangents)]) / scale
    values = np.pad(normalize(np.hstack([turned, slopes[:, 2:]])) / 2 + 0.5, [(0, 0), (0, 1)])
    alphas = stroke.colors[:, 3:] * (1, 1, 1, 0)
    return Coat(1 - alphas, alphas * values)


def _tangent_frames(stroke: Stroke, normals: Floats) -> tuple[Floats, Floats]:
    """Where the normal map's x and y point: as the mesh says, or else where u rises and v falls."""
    mesh = stroke.pieces.mesh
    if mesh.tangents is not None:
        tangents = stroke.at_texels(mesh.tangents)
        along = normalize(tangents[:, :3])
        return along, np.cross(normals, along) * tangents[:, 3:]
    uvs = texture_uvs(stroke.texture, mesh.uvs[stroke.texture.uv_set][stroke.corners])
    edges = np.diff(mesh.positions[stroke.corners], axis=1)
    u_gradients, v_gradients = (np.linalg.pinv(edges) @ np.diff(uvs, axis=1)).transpose(2, 0, 1)
    return _along(normals, u_gradients), _along(normals, -v_gradients)


def _along(normals: Floats, vectors: Floats) -> Floats:
    """Unit vectors in the surface."""
    return normalize(vectors - normals * np.vecdot(normals, vectors)[:, None])
