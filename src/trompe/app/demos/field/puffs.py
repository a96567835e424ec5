"""Soft pictures, painted from noise: smoke, flames, clouds and a glow."""

import numpy as np

from trompe.app.demos.field.land import rise
from trompe.app.demos.painting import opaque, radii_of, ramp, tileable_noise
from trompe.geometry.arrays import Bytes, Floats

FLAME_PICTURES = 16
_FLAME_COLORS = ("#000000", "#a01800", "#f06008", "#ffb030", "#fff0b0")
_CLOUD_COLORS = ("#b4b4cc", "#e4d8dc", "#fff2e0", "#fffdf6")


def smoke(rng: np.random.Generator) -> Bytes:
    billows, radii = _billows(rng, 128, 3), radii_of(128)
    density = rise(1 - radii + 0.16 * billows, 0.05, 0.85) * rise(1 - radii, 0, 0.25)
    return _with_alpha(ramp(("#b8b8c0", "#ffffff"), 0.6 + 0.25 * billows), density)


def flames(rng: np.random.Generator) -> list[Bytes]:
    """A flipbook that loops, since its noise rises by exactly one tile."""
    side = 128
    licks, bends = _billows(rng, side, 4), tileable_noise(rng, side, (2, 3))
    up, across = np.linspace(1, 0, side)[:, None], np.linspace(-1, 1, side)
    pictures = []
    for shift in np.arange(FLAME_PICTURES) * side // FLAME_PICTURES:
        lick, bend = (np.roll(noise, -shift, axis=0) for noise in (licks, bends))
        heat = 1.05 - 1.15 * up - 2.6 * (across + 0.16 * up * bend) ** 2 + 0.24 * up**0.5 * lick
        heat *= rise(up, 0, 0.14) * rise(1 - up, 0, 0.15) * rise(1 - np.abs(across), 0.1, 0.5)
        pictures.append(_with_alpha(ramp(_FLAME_COLORS, 0.25 + heat), rise(heat, 0, 0.3)))
    return pictures


def cloud(rng: np.random.Generator) -> Bytes:
    """A heap with a flat base, lit from the upper left."""
    billows = _billows(rng, 384, 7)[:160]
    up, across = np.linspace(1, 0, 160)[:, None], np.linspace(-1, 1, 384)
    heaps = np.column_stack(
        [np.linspace(-0.62, 0.62, 7) + rng.normal(0, 0.05, 7), rng.uniform(0.22, 0.37, 7)]
    )
    humps = [np.hypot(across - x, (up - 0.25) / (1.9 - 2.2 * abs(x))) / wide for x, wide in heaps]
    body = 1 - np.min(humps, axis=0)
    depth = np.minimum(body + 0.085 * billows, 2.2 * (up - 0.1) + 0.04 * billows)
    shading = depth - np.roll(depth, (7, 7), axis=(0, 1))
    tones = 0.25 + 1.1 * up + 1.1 * shading
    return _with_alpha(ramp(_CLOUD_COLORS, tones), rise(depth, 0.02, 0.36) * rise(1 - np.abs(across), 0, 0.1))


def glow() -> Bytes:
    return _with_alpha(np.full((64, 64, 3), 255.0), np.clip(1 - radii_of(64), 0, 1) ** 2.5)


def _billows(rng: np.random.Generator, side: int, features: float) -> Floats:
    octaves = [tileable_noise(rng, side, (features * 2**step,) * 2) / 1.9**step for step in range(4)]
    return np.asarray(np.sum(octaves, axis=0))


def _with_alpha(rgb: Floats, alpha: Floats) -> Bytes:
    pixels = opaque(rgb)
    pixels[..., 3] = np.rint(255 * alpha)
    return pixels
