"""The space that each decal paints: a unit box or a unit frustum, placed in the world by an affine map.

In a decal's own space x runs to the picture's right, y to its top and z along the projection. A box is
|x|, |y| <= 1 and 0 <= z <= 1. A frustum is |x|, |y| <= z and start <= z <= 1, with its eye at the origin.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.transforms import normalize
from trompe.scene.items import Items

# Projected within this cosine of straight up or down, a picture's top points to -Z, as on a map.
LEVEL = 0.9


@dataclass(frozen=True, eq=False)
class Volumes:
    """origins: (n, 3), and axes: (n, 3, 3), whose columns are x, y and z in the world.
    starts: (n,), a frustum's near over its far, or 0 for a box.
    """

    origins: Floats
    axes: Floats
    starts: Floats

    @classmethod
    def joined(cls, parts: Sequence["Volumes"]) -> "Volumes":
        arrays = ((each.origins, each.axes, each.starts) for each in parts)
        return cls(*map(np.concatenate, zip(*arrays, strict=True)))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: Ints | Bools | slice) -> "Volumes":
        return Volumes(self.origins[which], self.axes[which], self.starts[which])

    @property
    def perspective(self) -> Bools:
        return self.starts > 0

    @cached_property
    def inverses(self) -> Floats:
        """(n, 3, 3), which transform offsets from `origins` into each decal's space."""
        x, y, z = np.moveaxis(self.axes, 2, 0)
        rows = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=1)
        return np.asarray(rows / np.einsum("nk,nk->n", x, rows[:, 0])[:, None, None])

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The lowest and highest corners of their AABBs."""
        half_size, depth = np.abs(self.axes[..., 0]) + np.abs(self.axes[..., 1]), self.axes[..., 2]
        start = depth * self.starts[:, None]
        start_half_size = half_size * np.where(self.perspective, self.starts, 1)[:, None]
        lows = np.minimum(start - start_half_size, depth - half_size)
        return self.origins + lows, self.origins + np.maximum(start + start_half_size, depth + half_size)

    def moved(self, matrices: Floats) -> "Volumes":
        """Transformed by affine (n, 3, 4) matrices."""
        origins = np.einsum("nij,nj->ni", matrices[..., :3], self.origins) + matrices[..., 3]
        return Volumes(origins, matrices[..., :3] @ self.axes, self.starts)


def volumes_of(items: Items, rows: Ints | slice, aspects: Floats) -> Volumes:
    """The volumes that the options in those rows describe. aspects: (n,) of their images."""
    forward = items["directions"][rows]
    right, up = _sides(forward, items["up"][rows], np.radians(items["roll"][rows], dtype=np.float64))
    width, height, depth = items["size"][rows].T
    height, depth = (
        np.where(np.isnan(height), width / aspects, height),
        np.where(np.isnan(depth), width / 2, depth),
    )
    origins = items["positions"][rows] - forward * depth[:, None] / 2
    axes = np.stack([right * width[:, None] / 2, up * height[:, None] / 2, forward * depth[:, None]], axis=-1)
    starts = np.zeros(len(origins))

    if (is_projector := items["fov"][rows] > 0).any():
        near, far, fov, aspect, shift = (
            items[name][rows][is_projector] for name in ("near", "far", "fov", "aspect", "shift")
        )
        half_height = np.tan(np.radians(fov) / 2) * far
        x = (
            right[is_projector]
            * (half_height * np.where(np.isnan(aspect), aspects[is_projector], aspect))[:, None]
        )
        y = up[is_projector] * half_height[:, None]
        z = forward[is_projector] * far[:, None] + x * shift[:, :1] + y * shift[:, 1:]
        origins[is_projector], axes[is_projector] = (
            items["positions"][rows][is_projector],
            np.stack([x, y, z], axis=-1),
        )
        starts[is_projector] = near / far
    return Volumes(origins, axes, starts)


def _sides(forward: Floats, hints: Floats, rolls: Floats) -> tuple[Floats, Floats]:
    """The pictures' right and up. A hint that is zero or parallel to `forward` is ignored."""
    right = np.cross(forward, hints)
    usual = np.cross(forward, np.where(np.abs(forward[:, 1:2]) > LEVEL, (0.0, 0.0, -1.0), (0.0, 1.0, 0.0)))
    right = normalize(np.where(np.einsum("nk,nk->n", right, right)[:, None] > 1e-18, right, usual))
    up, cosines, sines = np.cross(right, forward), np.cos(rolls)[:, None], np.sin(rolls)[:, None]
    return right * cosines + up * sines, up * cosines - right * sines
