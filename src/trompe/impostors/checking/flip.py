"""The FLIP error between two pictures of low dynamic range.

Andersson, Nilsson, Akenine-Möller, Oskarsson, Åström and Fairchild, "FLIP: A Difference Evaluator for
Alternating Images", 2020. Both pictures are blurred as the eye blurs them, and their colours are compared.
That difference is then raised where their edges or points differ. Every filter is separable.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trompe.geometry.arrays import Floats

# The paper's viewer sits 0.7 m from a screen that is 0.7 m and 3,840 pixels wide.
PIXELS_PER_DEGREE = math.radians(3840)
# In pixels.
FILTER_RADIUS = 10
# Rows are filtered this many at a time by one matrix product, which is far faster than a sum of shifted rows.
BLOCK = 16

XYZ_FROM_RGB = np.array(
    [(0.4123866, 0.3575915, 0.1804505), (0.2126368, 0.7151830, 0.0721802), (0.0193306, 0.1191972, 0.9503726)],
    np.float32,
)
XYZ_FROM_RGB /= XYZ_FROM_RGB.sum(axis=1, keepdims=True)  # White is (1, 1, 1).
# The paper's Yy, Cx and Cz, without their scales and offset, which make no difference to a blur.
OPPONENT_FROM_RGB = np.array([(0, 1, 0), (1, -1, 0), (0, 1, -1)], np.float32) @ XYZ_FROM_RGB
RGB_FROM_OPPONENT = np.linalg.inv(OPPONENT_FROM_RGB)

# The eye's contrast sensitivity in each opponent channel: Gaussians, each with the paper's a and b.
SENSITIVITY = (((1, 0.0047),), ((1, 0.0053),), ((34.1, 0.04), (13.5, 0.025)))
# In degrees: the width of an edge, as the eye finds it.
FEATURE_WIDTH = 0.082
COLOR_EXPONENT = 0.7
# The lowest 40% of colour differences are given 95% of the error's range.
KNEE, ERROR_AT_KNEE = 0.4, 0.95


def flip(reference: Floats, test: Floats) -> Floats:
    """(h, w) errors from 0 to 1, between two (h, w, 3) pictures of linear RGB from 0 to 1."""
    height, width, _ = reference.shape
    pictures = np.moveaxis(np.array([reference, test], np.float32), -1, 0)
    margins = [(FILTER_RADIUS, FILTER_RADIUS + -side % BLOCK) for side in (height, width)]
    opponents = np.pad(_mix(OPPONENT_FROM_RGB, pictures), [(0, 0), (0, 0), *margins], mode="edge")
    errors = _color_error(opponents) ** (1 - _feature_error(opponents[0]))
    return np.asarray(errors[:height, :width])


def _color_error(opponents: Floats) -> Floats:
    """(3, 2, padded h, padded w) -> (h, w)."""
    blurred = np.array(
        [
            sum(_filter(_filter(channel, kernel), kernel) for kernel in kernels)
            for channel, kernels in zip(opponents, _BLURS, strict=True)
        ]
    )
    share = (_distance(_mix(RGB_FROM_OPPONENT, blurred).clip(0, 1)) / _GREEN_TO_BLUE) ** COLOR_EXPONENT
    above_knee = 1 - (1 - share) * ((1 - ERROR_AT_KNEE) / (1 - KNEE))
    return np.asarray(np.minimum(share * (ERROR_AT_KNEE / KNEE), above_knee))


def _distance(rgb: Floats) -> Floats:
    """(3, 2, ...) -> (...): the HyAB distance in CIELAB. Chroma counts less in the dark: the Hunt effect."""
    xyz = _mix(XYZ_FROM_RGB, rgb)
    # CIELAB's curve is a cube root, continued along its tangent near black.
    toe = np.maximum(xyz, (6 / 29) ** 3)
    x, y, z = np.exp(np.log(toe) / 3) + (xyz - toe) * ((29 / 6) ** 2 / 3)
    lightness = 116 * y - 16
    a, b = 5 * lightness * (x - y), 2 * lightness * (y - z)
    return np.asarray(np.abs(lightness[0] - lightness[1]) + np.sqrt((a[0] - a[1]) ** 2 + (b[0] - b[1]) ** 2))


def _feature_error(luminance: Floats) -> Floats:
    """(2, padded h, padded w) -> (h, w)."""
    smoothed, differences = _filter(luminance, _SMOOTH), []
    for kernel in (_EDGE, _POINT):
        across, down = _filter(smoothed, kernel), _filter(_filter(luminance, kernel), _SMOOTH)
        strength = np.sqrt(across**2 + down**2)
        differences.append(np.abs(strength[0] - strength[1]))
    return np.asarray(np.sqrt(np.maximum(*differences) / math.sqrt(2)))


def _mix(matrix: Floats, channels: Floats) -> Floats:
    """(3, ...) -> (3, ...). A product for each row of pixels is too small for BLAS to start threads."""
    mixed = np.empty(channels.shape, np.float32)
    np.matmul(matrix, np.moveaxis(channels, 0, -2), out=np.moveaxis(mixed, 0, -2))
    return mixed


def _filter(planes: Floats, kernel: Floats) -> Floats:
    """(n, padded h, w) -> (n, w, h): filters the columns and transposes, so two calls do both axes."""
    blocks = sliding_window_view(planes, kernel.shape[1], axis=1)[:, ::BLOCK].swapaxes(2, 3)
    return np.asarray(kernel @ blocks).reshape(len(planes), -1, planes.shape[2]).swapaxes(1, 2)


def _banded(weights: Floats) -> Floats:
    """(2 * FILTER_RADIUS + 1,) -> (BLOCK, BLOCK + 2 * FILTER_RADIUS): the matrix that filters one block."""
    weights = np.where(np.abs(weights) < 1e-8, 0, weights)  # Denormal products are slow.
    return np.array([np.pad(weights, (row, BLOCK - 1 - row)) for row in range(BLOCK)], np.float32)


def _blur_kernels(gaussians: tuple[tuple[float, float], ...]) -> list[Floats]:
    degrees = np.arange(-FILTER_RADIUS, FILTER_RADIUS + 1) / PIXELS_PER_DEGREE
    # Each is applied along both axes, so it takes the root of its weight.
    rows = [(a**2 * math.pi / b) ** 0.25 * np.exp(-((math.pi * degrees) ** 2) / b) for a, b in gaussians]
    return [_banded(row / math.hypot(*np.sum(rows, axis=1))) for row in rows]


def _feature_kernels() -> list[Floats]:
    """A Gaussian and its first two derivatives. The weights of each sign add up to 1."""
    deviation = FEATURE_WIDTH * PIXELS_PER_DEGREE / 2
    offsets = np.arange(-FILTER_RADIUS, FILTER_RADIUS + 1)
    x = offsets / deviation
    gaussian = np.exp(-(x**2) / 2) * (np.abs(offsets) <= math.ceil(3 * deviation))
    rows = gaussian, -x * gaussian, (x**2 - 1) * gaussian
    return [_banded(row / np.where(row < 0, -row[row < 0].sum(), row[row > 0].sum())) for row in rows]


_BLURS = [_blur_kernels(gaussians) for gaussians in SENSITIVITY]
_SMOOTH, _EDGE, _POINT = _feature_kernels()
_GREEN_TO_BLUE = _distance(np.eye(3, dtype=np.float32)[:, 1:, None]).item()
