"""Grass and flowers: painted tufts, cut out, standing upright and leaning with the wind."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from trompe.app.demos.field.land import CAMP_RADIUS, patches, rise, spread
from trompe.app.demos.painting import ramp
from trompe.billboards.billboards import Billboards
from trompe.geometry.arrays import Floats
from trompe.models.terrain import Terrain

# Pictures are painted this large, and shrunk by half to smooth their edges.
_SIDE = 512
_BLADE_GREENS = ("#355a22", "#55862e", "#86ac44", "#d2d878")
_SEED_GOLDS = ("#8a8a40", "#e8d490")
_TINTS = ("#90c0a0", "#c8e4c0", "#ffffe0", "#ffe8b0", "#ffd090")
# The petals' colour, the heart's, how many petals, and their length in texels.
_FLOWERS = (("#e8301c", "#301418", 5, 19), ("#ffffff", "#f4c020", 13, 17), ("#7c84f4", "#44309c", 8, 14))


def grass(land: Terrain, wind: Floats, rng: np.random.Generator) -> Iterator[Billboards]:
    """Dense near the camp and short within it; farther out, fewer and wider tufts do."""
    tufts = [_tuft(rng, seed_heads) for seed_heads in (0, 0, 3, 7)]
    camp, near = (np.sqrt(rng.uniform(0.95**2, edge**2, count)) for edge, count in ((6, 2200), (16, 8500)))
    radii = np.concatenate([camp, near, 15 * 5.5 ** rng.random(17_000)])
    positions = spread(land, radii, rng)
    ripeness = patches(positions, 7, rng)
    wildness = rise(radii + 0.5 * patches(positions, 2, rng), CAMP_RADIUS - 0.6, CAMP_RADIUS + 2.2)
    heights = (0.2 + 0.52 * wildness) * rng.uniform(0.7, 1.2, len(radii)) * (1 + 0.13 * ripeness)
    widths = (0.32 + 0.48 * wildness) * np.maximum(radii / 20, 1) ** 0.7
    is_seeding = wildness * (ripeness + rng.normal(0, 0.8, len(radii))) > 0.35
    yield Billboards(
        tufts,
        positions,
        size=np.column_stack([widths, heights]),
        image_index=rng.integers(0, 2, len(radii)) + 2 * is_seeding,
        color=ramp(_TINTS, 0.5 + 0.2 * ripeness + rng.normal(0, 0.08, len(radii))) / 255,
        roll=rng.normal(0, 4, len(radii)),
        **_rooted(wind),
    )


def flowers(land: Terrain, wind: Floats, rng: np.random.Generator) -> Billboards:
    """Each kind grows in drifts of its own, with strays."""
    positions = spread(land, (CAMP_RADIUS + 0.8) * 7 ** rng.random(9000), rng)
    drifts = np.array([patches(positions, 5, rng) for _ in _FLOWERS]) + np.array([[0.5], [0.1], [-0.45]])
    drifts = 0.75 * drifts + rng.normal(0, 0.5, drifts.shape)
    grows = drifts.max(axis=0) > 1.3
    return Billboards(
        [_flowers(rng, *kind) for kind in _FLOWERS],
        positions[grows],
        size=rng.uniform(0.6, 0.92, grows.sum()),
        image_index=drifts.argmax(axis=0)[grows],
        roll=rng.normal(0, 6, grows.sum()),
        **_rooted(wind),
    )


def _rooted(wind: Floats) -> dict[str, Any]:
    """Lit as the ground is, so that a field does not flicker with the direction of view."""
    return {"pivot": (0.5, 0.03), "facing": "upright", "lit": True, "normals": "up", "wind": 0.42 * wind}


def _tuft(rng: np.random.Generator, seed_heads: int) -> Image.Image:
    image = Image.new("RGBA", (_SIDE, _SIDE))
    canvas = ImageDraw.Draw(image)
    for _ in range(seed_heads):
        stalk = _stem(rng, rng.uniform(0.8, 0.96), bend=0.13, room=0.4)
        _blade(canvas, stalk, 2.2, 0.2)
        for x, y in stalk[-5:].repeat(7, axis=0) + rng.normal(0, (3, 7), (35, 2)):
            canvas.ellipse((x - 2.5, y - 6, x + 2.5, y + 6), _ink(_SEED_GOLDS, rng.random()))
    # Those behind are darker, as in the tuft's own shade.
    for lightness in np.linspace(-0.2, 0.15, 46):
        stem = _stem(rng, rng.uniform(0.35, 0.75 if seed_heads else 0.97), bend=0.2, room=0.46)
        _blade(canvas, stem, rng.uniform(3, 5.5), lightness + rng.normal(0, 0.06))
    return image.reduce(2)


def _flowers(rng: np.random.Generator, petal: str, heart: str, petals: int, length: float) -> Image.Image:
    image = Image.new("RGBA", (_SIDE, _SIDE))
    canvas = ImageDraw.Draw(image)
    for height in (0.93, 0.82, 0.68):
        stem = _stem(rng, height, bend=0.12, room=0.31)
        _blade(canvas, stem, 3, -0.1)
        tilt = np.array([(1, rng.normal(0, 0.25)), (0, rng.uniform(0.6, 0.9))])
        for angle in np.linspace(0, 2 * np.pi, petals, endpoint=False) + rng.random():
            turns = np.linspace(-1, 1, 9)
            around = angle + turns * 1.4 * np.pi / petals
            rim = (
                length
                * np.sqrt(1 - 0.6 * turns**2)[:, None]
                * np.column_stack([np.cos(around), np.sin(around)])
            )
            outline = stem[-1] + np.vstack([(0, 0), rim]) @ tilt
            canvas.polygon(outline.ravel().tolist(), _ink(("#000000", petal), rng.uniform(0.85, 1)))
        canvas.circle(stem[-1].tolist(), 0.27 * length, heart)
    return image.crop((_SIDE // 8, 0, 7 * _SIDE // 8, _SIDE)).reduce(2)


def _stem(rng: np.random.Generator, height: float, bend: float, room: float) -> Floats:
    """(n, 2) texels from the bottom edge upward, curving out to at most `room` widths from the middle."""
    along = np.linspace(0, 1, 24)
    root = rng.uniform(-0.24, 0.24)
    tip = np.clip(1.2 * root + rng.normal(0, bend), -room, room)
    across, up = root + (tip - root) * along**2, height * np.sin(1.2 * along) / np.sin(1.2)
    return np.column_stack([_SIDE * (0.5 + across), _SIDE * (1 - up)])


def _blade(canvas: ImageDraw.ImageDraw, stem: Floats, half_width: float, lightness: float) -> None:
    """It tapers and pales towards the top."""
    sides = half_width * np.outer(1.05 - np.linspace(0, 1, len(stem)) ** 2 * 0.85, (1, 0))
    for at in range(len(stem) - 1):
        outline = np.vstack([(stem - sides)[at : at + 2], (stem + sides)[at : at + 2][::-1]])
        canvas.polygon(
            outline.ravel().tolist(), _ink(_BLADE_GREENS, 1.08 - stem[at, 1] / _SIDE * 0.9 + lightness)
        )


def _ink(palette: tuple[str, ...], tone: float) -> tuple[int, ...]:
    return tuple(ramp(palette, tone).astype(int).tolist())
