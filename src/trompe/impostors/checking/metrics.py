"""How much two pictures differ. Pictures here are (h, w, 4) float32, linear and premultiplied.

The error is FLIP: 0 for equal pictures, and up to 1. It models what a viewer sees when one picture replaces
the other.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Bools, Bytes, Floats
from trompe.impostors.checking.flip import FILTER_RADIUS, flip
from trompe.models.color import LINEAR_FROM_BYTE, LUMINANCE

# A pale backdrop shows faults of outline, and a dark one shows halos.
SKY, FOLIAGE = LINEAR_FROM_BYTE[[0xD8, 0xEC, 0xF5]], LINEAR_FROM_BYTE[[0x3C, 0x48, 0x28]]
# The error is averaged over the box round the pixels that are covered at least this much.
MIN_ALPHA = 0.05
# A view that shows less than this share of the fullest is edge on, and its ratios mean nothing.
MIN_AREA_SHARE = 0.05
# Below this mean luminance, two pictures are both just black.
BLACK = 1e-4
# Coverage and brightness may stray this far from the mesh's before that counts as error.
RATIO_TOLERANCE = 0.05


@dataclass(frozen=True)
class Score:
    """The impostor against the mesh, at one size.

    flip: the mean error within the box round the mesh.
    coverage: the area that it covers, as a ratio to the mesh's.
    brightness: its mean luminance within that area, likewise.
    worst_view: the furthest that either ratio strays from 1 in any one view.
    """

    flip: float
    coverage: float
    brightness: float
    worst_view: float

    @property
    def error(self) -> float:
        """FLIP, unless a ratio is worse: a thin model can vanish and barely change the mean FLIP."""
        return max(
            self.flip, abs(self.coverage - 1) - RATIO_TOLERANCE, abs(self.brightness - 1) - RATIO_TOLERANCE
        )


@dataclass(frozen=True)
class LevelScore(Score):
    """A level of detail against the mesh.

    switch_size: it is drawn up to this many pixels across.
    sharpness: the contrast between neighbouring pixels, as a ratio to the mesh's. A blurred picture has less.
    """

    triangles: int
    switch_size: float
    sharpness: float


class Pair(NamedTuple):
    """One view of both. errors: (h, w). flip: their mean, or None where there is nothing to see."""

    mesh: Floats
    impostor: Floats
    errors: Floats
    flip: float | None


def premultiplied(rgba: Bytes) -> Floats:
    """From sRGB with straight alpha."""
    picture = np.take(LINEAR_FROM_BYTE, rgba)
    picture[..., 3] = 1
    return picture * (rgba[..., 3:] / np.float32(255))


def shrunk(picture: Floats, side: int) -> Floats:
    """A square picture, box-filtered to a side that divides its own."""
    factor = len(picture) // side
    rows = picture.reshape(side, factor, -1).sum(axis=1).reshape(side, side, factor, 4)
    return np.asarray(sum(rows[:, :, column] for column in range(factor)) / np.float32(factor**2))


def over(picture: Floats, backdrop: Floats) -> Floats:
    """(h, w, 3)."""
    return picture[..., :3] + backdrop * (1 - picture[..., 3:])


def compare(mesh: Floats, impostor: Floats) -> Pair:
    errors = np.zeros(mesh.shape[:2], np.float32)
    either = mesh[..., 3] + impostor[..., 3]
    if not either.any():
        return Pair(mesh, impostor, errors, None)
    # The error is zero further out, so FLIP is spared the empty margins.
    drawn = _box(either > 0, FILTER_RADIUS)
    for backdrop in (SKY, FOLIAGE):
        errors[drawn] += flip(over(mesh[drawn], backdrop), over(impostor[drawn], backdrop)) / 2
    alpha = mesh[..., 3] if mesh[..., 3].any() else either
    measured = _box(alpha > min(MIN_ALPHA, alpha.max() / 2))
    return Pair(mesh, impostor, errors, float(errors[measured].mean()))


def score(pairs: Sequence[Pair]) -> Score:
    """Over all the views. The mesh must show in one at least."""
    meshes = np.array([_area_and_light(pair.mesh) for pair in pairs])
    impostors = np.array([_area_and_light(pair.impostor) for pair in pairs])
    coverage, brightness = _ratios(meshes.sum(axis=0), impostors.sum(axis=0))
    large_enough = meshes[:, 0] >= MIN_AREA_SHARE * meshes[:, 0].max()
    return Score(
        flip=float(np.mean([pair.flip for pair in pairs if pair.flip is not None])),
        coverage=float(coverage),
        brightness=float(brightness),
        worst_view=float(np.abs(_ratios(meshes[large_enough].T, impostors[large_enough].T) - 1).max()),
    )


def sharpness(pairs: Sequence[Pair]) -> float:
    """See `LevelScore`."""
    meshes, others = (
        sum(_contrast(getattr(pair, which)) for pair in pairs) for which in ("mesh", "impostor")
    )
    return math.sqrt(others / meshes) if meshes else 1.0


def _contrast(picture: Floats) -> float:
    """Squared, because blurring an edge does not change the plain sum of its steps."""
    grey = np.sqrt(over(picture, SKY) @ LUMINANCE)
    return float(sum(np.square(np.diff(grey, axis=axis)).sum() for axis in (0, 1)))


def _box(mask: Bools, margin: int = 0) -> tuple[slice, slice]:
    rows, columns = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    return (
        slice(max(rows[0] - margin, 0), rows[-1] + 1 + margin),
        slice(max(columns[0] - margin, 0), columns[-1] + 1 + margin),
    )


def _area_and_light(picture: Floats) -> tuple[float, float]:
    totals = picture.sum(axis=0).sum(axis=0, dtype=np.float64)
    return float(totals[3]), float(totals[:3] @ LUMINANCE)


def _ratios(mesh: Floats, impostor: Floats) -> Floats:
    """From the area and light of each, to coverage and brightness."""
    wanted, got = (np.maximum(light / np.maximum(area, 1e-9), BLACK) for area, light in (mesh, impostor))
    return np.array([impostor[0] / mesh[0], got / wanted])
