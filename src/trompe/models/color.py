"""sRGB, which users and images speak, and the linear light that shading needs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageColor

from trompe.arguments import finite_array, require, vector
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats

LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)


def to_linear(srgb: ArrayLike) -> Floats:
    """Values from 0 to 1, of any shape."""
    srgb = np.asarray(srgb)
    curved = ((np.maximum(srgb, 0) + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(srgb <= 0.04045, srgb / 12.92, curved))


LINEAR_FROM_BYTE = to_linear(np.arange(256) / 255).astype(np.float32)


def to_srgb(linear: ArrayLike) -> Floats:
    """Values from 0 to 1, of any shape."""
    linear = np.asarray(linear)
    curved = 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055
    return np.asarray(np.where(linear <= 0.0031308, linear * 12.92, curved))


def linear_colors(name: str, value: Any) -> Floats:
    """Users' sRGB colours as linear (..., 3).

    A colour is a CSS string ("#fff0d8", "olive"), three numbers from 0 to 1, or a uint8 array.
    """
    try:
        array = np.asarray(value)
        if array.dtype.kind == "U":
            names, which = np.unique(array, return_inverse=True)
            array = np.array([_opaque(name, str(text)) for text in names], np.uint8)[which]
    except ValueError as error:
        raise TrompeError(f"{name} must be a colour such as '#fff0d8' or (1, 0.9, 0.8): {error}") from error
    srgb = array / 255 if array.dtype == np.uint8 else finite_array(name, array)
    if srgb.shape[-1:] != (3,):
        raise TrompeError(
            f"{name} must have 3 numbers to a colour (red, green, blue), not shape {srgb.shape}"
        )
    colors = srgb.reshape(-1, 3)
    require(name, colors, (colors >= 0) & (colors <= 1), "be from 0 to 1, or a uint8 array")
    return to_linear(srgb)


def linear_color(name: str, value: Any) -> Floats:
    """One of the colours that `linear_colors` takes, as (3,)."""
    return vector(name, linear_colors(name, value))


def _opaque(name: str, text: str) -> tuple[int, ...]:
    channels = ImageColor.getrgb(text.strip())
    if channels[3:] not in ((), (255,)):
        raise TrompeError(f"{name} takes no alpha, but {text!r} has one; give an opacity beside it")
    return channels[:3]
