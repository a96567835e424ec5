"""Painting textures with NumPy, so that the package ships no art. Colours are sRGB, from 0 to 255."""

from collections.abc import Sequence

import numpy as np
from PIL import ImageColor

from trompe.geometry.arrays import Bytes, Floats
from trompe.geometry.transforms import normalize


def tileable_noise(rng: np.random.Generator, size: int, features: tuple[float, float]) -> Floats:
    """(size, size) smooth noise of mean 0 and deviation 1, with about `features` bumps across and down."""
    across = np.fft.rfftfreq(size, 1 / size) / features[0]
    down = np.fft.fftfreq(size, 1 / size)[:, None] / features[1]
    amplitude = np.exp(-(across**2 + down**2))
    amplitude[0, 0] = 0
    noise = np.fft.irfft2(amplitude * np.exp(2j * np.pi * rng.random(amplitude.shape)))
    return np.asarray(noise / noise.std())


def tileable_normals(heights: Floats) -> Floats:
    """(h, w, 3) in glTF's tangent space, where +Y points up the image. heights: in texels."""
    down, across = ((np.roll(heights, -1, axis) - np.roll(heights, 1, axis)) / 2 for axis in (0, 1))
    return normalize(np.dstack([-across, down, np.ones_like(heights)]))


def ramp(palette: Sequence[str], tone: Floats | float) -> Floats:
    """(..., 3): the palette's colours spread evenly over tones from 0 to 1."""
    stops = np.array([ImageColor.getrgb(color) for color in palette])
    tones = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(tone, tones, channel) for channel in stops.T], axis=-1)


def opaque(rgb: Floats) -> Bytes:
    """(h, w, 3) as (h, w, 4) pixels."""
    pixels = np.full((*rgb.shape[:2], 4), 255, np.uint8)
    pixels[..., :3] = np.clip(rgb + 0.5, 0, 255)
    return pixels
