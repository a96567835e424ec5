"""The noise that keeps plain ground from looking like plastic: see terrain_detail.wgsl."""

from functools import cache

import numpy as np

from trompe.geometry.arrays import Bytes

SIDE = 256

# Waves across the texture. Longer ones would show where it repeats.
LONGEST_WAVE = 4


@cache
def detail_noise() -> Bytes:
    """(SIDE, SIDE, 4), which tiles: two fractal noises, and the first one's slope along u and along v.

    Each channel has a mean of a half, and a standard deviation of an eighth.
    """
    v, u = np.meshgrid(*[np.fft.fftfreq(SIDE, 1 / SIDE)] * 2, indexing="ij")
    waves = np.hypot(u, v)
    # Every octave is equally strong.
    strengths = ((waves >= LONGEST_WAVE) & (waves < SIDE / 2)) / np.maximum(waves, 1)
    first, second = np.fft.fft2(np.random.default_rng(0).normal(size=(2, SIDE, SIDE))) * strengths
    slope = 1j * first / np.maximum(waves, 1)
    channels = np.fft.ifft2([first, second, slope * u, slope * v]).real
    levels = 127.5 + 255 / 8 * channels / channels.std(axis=(1, 2), keepdims=True)
    return np.dstack(np.rint(levels).clip(0, 255).astype(np.uint8))
