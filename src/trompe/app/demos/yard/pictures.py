"""The yard's images. Most are white, to be tinted."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from trompe.app.demos.painting import normal_map, radii_of, white
from trompe.geometry.arrays import Bytes, Floats
from trompe.models.painting import opaque, ramp, tileable_noise

_SIDE = 256


def stencil(text: str, rng: np.random.Generator) -> Bytes:
    return _worn(_lettering(text, weight=2), rng)


def graffiti(text: str, rng: np.random.Generator) -> Bytes:
    """Fat letters with a dark outline, overspray and runs."""
    fill, outline, mist = _lettering(text, 5), _lettering(text, 11), _lettering(text, 12, blur=7)
    rows, columns = np.arange(len(fill))[:, None], np.arange(fill.shape[1])
    last = np.maximum.accumulate(np.where(outline > 0.5, rows, -1000), axis=0)
    lengths = np.where(rng.random(len(columns)) < 0.13, rng.exponential(14, len(columns)), 0)[columns // 3]
    outline = np.maximum(outline, np.clip(lengths - (rows - last), 0, 1))
    inks = ramp(("#fff06a", "#ff7a30", "#ff2d88"), rows / len(rows) * 2.2 - 0.6)
    dark = ramp(["#1c1440"], 0)
    image = opaque(dark + (inks - dark) * fill[..., None])
    image[..., 3] = 255 * np.maximum(outline, np.clip(mist * rng.uniform(0.2, 1, fill.shape), 0, 1))
    return image


def arrow(rng: np.random.Generator) -> Bytes:
    y, x = np.abs(np.linspace(-1, 1, _SIDE))[:, None], np.linspace(-1, 1, _SIDE)
    return _worn(np.asarray(np.where(x < 0.3, y < 0.26, y < (1 - x) * 1.3), float), rng)


def stripe(rng: np.random.Generator) -> Bytes:
    return _worn(np.ones((16, _SIDE)), rng)


def puff(rng: np.random.Generator) -> Bytes:
    """One touch of a spray can."""
    return white(np.clip(1 - radii_of(48), 0, 1) ** 2 * rng.uniform(0.8, 3.2, (48, 48)))


def puddle(rng: np.random.Generator) -> Bytes:
    return white(5 * (0.72 - radii_of(_SIDE) + 0.1 * tileable_noise(rng, _SIDE, (3, 3))))


def bullet_hole(rng: np.random.Generator) -> tuple[Bytes, Bytes]:
    """A dark pit in a pale, chipped crater; and its normal map."""
    radii = radii_of(64)
    ragged = radii * (1 + 0.17 * tileable_noise(rng, 64, (7, 7)))
    image = opaque(ramp(("#080606", "#100c0a", "#9c8470", "#e4d0b8", "#c8b098", "#403028"), ragged * 1.3))
    image[..., 3] = 255 * np.clip(4 * (0.8 - ragged), 0, 1)
    return image, normal_map(16 * np.minimum(ragged, 0.62))


def slides() -> list[Bytes]:
    """A sunset over mountains, and a test card."""
    y, x = np.indices((_SIDE * 2 // 3, _SIDE)) / _SIDE
    sunset = ramp(("#3078ff", "#a8b8ff", "#ffd070"), y * 2.2)
    sunset += np.clip((0.085 - np.hypot(x - 0.62, y - 0.26)) * _SIDE, 0, 1)[..., None] * 255
    for ridge, color in enumerate(("#7060d0", "#1c8c98", "#20b060")):
        crest = (
            0.33 + 0.1 * ridge + 0.12 / (1 + ridge) * np.abs((x * (2.3 + ridge) + 0.6 * ridge) % 1 * 2 - 1)
        )
        sunset += (ramp([color], 0) - sunset) * np.clip((y - crest) * _SIDE, 0, 1)[..., None]
    bars = (7 - (x * 7).astype(int))[..., None] >> np.array([1, 2, 0]) & 1
    return [opaque(sunset), opaque(np.where(y[..., None] < 0.5, bars, x[..., None]) * 255)]


def _lettering(text: str, weight: int, blur: float = 0.6) -> Floats:
    font = ImageFont.load_default(120)
    image = Image.new("L", (int(font.getlength(text)) + 70, 200))
    ImageDraw.Draw(image).text((image.width / 2, 90), text, 255, font, "mm", stroke_width=weight)
    coverage: Floats = np.asarray(image.filter(ImageFilter.GaussianBlur(blur))) / 255
    return coverage


def _worn(paint: Floats, rng: np.random.Generator) -> Bytes:
    side = max(paint.shape) // 2 * 2 + 2
    wear = tileable_noise(rng, side, (70, 70)) + tileable_noise(rng, side, (7, 7))
    return white(paint * np.clip(1.3 + 0.6 * wear[: paint.shape[0], : paint.shape[1]], 0, 0.92))
