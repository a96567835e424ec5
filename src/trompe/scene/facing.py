"""Turning actors to the camera."""

from typing import TYPE_CHECKING

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import mirrors, normalize

if TYPE_CHECKING:
    from trompe.scene.view import View

FACINGS = ("eye", "view", "upright")


def turned(matrices: Floats, facings: list[str], view: "View") -> Floats:
    """(n, 4, 4) with their places and scales kept, and their +Z towards the camera."""
    kinds = np.array(facings)[:, None]
    right, up, back = view.axes
    to_eye = view.origin + view.position - matrices[:, :3, 3] if view.perspective else back
    fronts = _or_else(np.where(kinds == "view", back, to_eye), back)
    # One that faces the eye stands as the world does, so it does not swing when the camera only turns.
    poles = np.where(
        kinds == "upright", normalize(matrices[:, :3, 1]), np.where(kinds == "eye", (0, 1, 0), up)
    )
    sides = _or_else(np.cross(poles, fronts), _or_else(np.cross(np.cross(poles, right), poles), up))
    fronts = np.where(kinds == "upright", np.cross(sides, poles), fronts)

    scales = np.linalg.norm(matrices[:, :3, :3], axis=1)
    scales[mirrors(matrices), 0] *= -1
    result = matrices.copy()
    result[:, :3, :3] = np.stack([sides, np.cross(fronts, sides), fronts], axis=-1) * scales[:, None]
    return result


def _or_else(vectors: Floats, fallback: Floats) -> Floats:
    """Unit vectors, with `fallback` in the place of any that has no direction."""
    return normalize(np.where(np.abs(vectors).max(axis=-1, keepdims=True) > 1e-9, vectors, fallback))
