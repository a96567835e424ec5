"""Grass and flowers: painted tufts, cut out, standing upright and leaning with the wind.

A cut-out costs as much where it is clear as where it is not, and what is thinner than a pixel is dithered. So
blades are broad, and fill their pictures.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from trompe.app.demos.field.land import CAMP_RADIUS, patches, rise, spread
from trompe.billboards.billboards import Billboards
from trompe.geometry.arrays import Floats
from trompe.models.painting import ramp
from trompe.models.terrain import Terrain

# Pictures are painted this large, and shrunk by half to smooth their edges.
_SIDE = 512
_BLADES = 22
_SHADOWS_CENTRE, _SHADOWS_RADIUS = (1.6, 0, -0.5), 6.5
_BLADE_GREENS = ("#44702a", "#5c8c32", "#80a842", "#b4c864")
_SEED_GOLDS = ("#b0b058", "#d8cc80")
_TINTS = ("#90c0a0", "#c8e4c0", "#ffffe0", "#ffe8b0", "#ffd090")
# The petals' colour, the heart's, how many petals, and their length in texels.
_FLOWERS = (("#e8301c", "#301418", 5, 24), ("#ffffff", "#f4c020", 13, 22), ("#7c84f4", "#44309c", 8, 19))
# Lit as the ground is, so that a field does not flicker with the direction of view.
_ROOTED: dict[str, Any] = {"pivot": (0.5, 0.03), "facing": "upright", "lit": True, "normals": "up"}


def grass(land: Terrain, rng: np.random.Generator) -> Iterator[Billboards]:
    """Dense near the camp and short within it; farther out, fewer and wider tufts do."""
    tufts = [_tuft(rng, seed_heads) for seed_heads in (0, 0, 2, 4)]
    camp, near = (np.sqrt(rng.uniform(0.95**2, edge**2, count)) for edge, count in ((6, 1200), (16, 2900)))
    radii = np.concatenate([camp, near, 15 * 5.5 ** rng.random(6000)])
    positions = spread(land, radii, rng)
    ripeness = patches(positions, 7, rng)
    wildness = rise(radii + 0.5 * patches(positions, 2, rng), CAMP_RADIUS - 0.6, CAMP_RADIUS + 2.2)
    heights = (0.19 + 0.43 * wildness) * rng.uniform(0.7, 1.2, len(radii)) * (1 + 0.13 * ripeness)
    widths = (0.34 + 0.5 * wildness) * np.maximum(radii / 14, 1) ** 0.8
    is_seeding = wildness * (ripeness + rng.normal(0, 0.8, len(radii))) > 0.35
    each = {
        "positions": positions,
        "size": np.column_stack([widths, heights]),
        "image_index": rng.integers(0, 2, len(radii)) + 2 * is_seeding,
        "color": ramp(_TINTS, 0.5 + 0.2 * ripeness + rng.normal(0, 0.05, len(radii))) / 255,
        "roll": rng.normal(0, 4, len(radii)),
    }
    # Shadows are a third of a tuft's cost, so they are looked up only where the walkers' can fall.
    may_be_shadowed = np.linalg.norm(positions - _SHADOWS_CENTRE, axis=1) < _SHADOWS_RADIUS
    for receives_shadow in (False, True):
        chosen = {name: values[may_be_shadowed == receives_shadow] for name, values in each.items()}
        yield Billboards(tufts, **chosen | _ROOTED, receives_shadow=receives_shadow)


def flowers(land: Terrain, rng: np.random.Generator) -> Billboards:
    """Each kind grows in drifts of its own, with strays."""
    positions = spread(land, (CAMP_RADIUS + 0.8) * 7 ** rng.random(11_000), rng)
    drifts = np.array([patches(positions, 5, rng) for _ in _FLOWERS]) + np.array([[0.5], [0.1], [-0.45]])
    drifts = 0.75 * drifts + rng.normal(0, 0.5, drifts.shape)
    grows = drifts.max(axis=0) > 1.3
    return Billboards(
        [_flower(rng, *kind) for kind in _FLOWERS],
        positions[grows],
        size=rng.uniform(0.55, 0.8, grows.sum()),
        image_index=drifts.argmax(axis=0)[grows],
        roll=rng.normal(0, 8, grows.sum()),
        receives_shadow=False,
        **_ROOTED,
    )


def _tuft(rng: np.random.Generator, seed_heads: int) -> Image.Image:
    image = Image.new("RGBA", (_SIDE, _SIDE))
    canvas = ImageDraw.Draw(image)
    for root in rng.uniform(-0.35, 0.35, seed_heads):
        stalk = _stem(rng, root, rng.uniform(0.88, 0.97), bend=0.08)
        _blade(canvas, stalk, 5, 0.1)
        for (x, y), radius in zip(stalk[-7:], (5, 7, 8, 9, 8, 7, 5), strict=True):
            canvas.circle((x, y), radius, _ink(_SEED_GOLDS, rng.random()))
    # Those behind are darker, as in the tuft's own shade.
    roots = rng.permutation(np.linspace(-0.36, 0.36, _BLADES))
    for root, lightness in zip(roots, np.linspace(-0.16, 0.12, _BLADES), strict=True):
        height = rng.uniform(0.55, 0.8 if seed_heads else 1) * (1 - 2 * root**2)
        _blade(canvas, _stem(rng, root, height, bend=0.1), rng.uniform(11, 17), lightness)
    return image.reduce(2)


def _flower(rng: np.random.Generator, petal: str, heart: str, petals: int, length: float) -> Image.Image:
    image = Image.new("RGBA", (_SIDE, _SIDE))
    canvas = ImageDraw.Draw(image)
    stem = _stem(rng, 0, 0.94, bend=0.01)
    _blade(canvas, stem, 5, -0.1)
    spread_angles = np.linspace(-1, 1, 9)
    for angle in np.linspace(0, 2 * np.pi, petals, endpoint=False):
        around, radii = (
            angle + spread_angles * 1.4 * np.pi / petals,
            length * np.sqrt(1 - 0.6 * spread_angles**2),
        )
        rim = radii[:, None] * np.column_stack([np.cos(around), 0.8 * np.sin(around)])
        outline = stem[-1] + np.vstack([(0, 0), rim])
        canvas.polygon(outline.ravel().tolist(), _ink(("#000000", petal), rng.uniform(0.85, 1)))
    canvas.circle(stem[-1].tolist(), 0.27 * length, heart)
    return image.crop((7 * _SIDE // 16, 0, 9 * _SIDE // 16, _SIDE)).reduce(2)


def _stem(rng: np.random.Generator, root: float, height: float, bend: float) -> Floats:
    """(n, 2) texels from the bottom edge upward, from `root` widths right of the middle, and curving out."""
    along = np.linspace(0, 1, 24)
    tip = np.clip(1.2 * root + rng.normal(0, bend), -0.47, 0.47)
    across, up = root + (tip - root) * along**2, height * np.sin(1.2 * along) / np.sin(1.2)
    return np.column_stack([_SIDE * (0.5 + across), _SIDE * (1 - up)])


def _blade(canvas: ImageDraw.ImageDraw, stem: Floats, half_width: float, lightness: float) -> None:
    """It tapers and pales towards the top."""
    sides = half_width * np.outer(1 - np.linspace(0, 1, len(stem)) ** 3 * 0.9, (1, 0))
    for at in range(len(stem) - 1):
        outline = np.vstack([(stem - sides)[at : at + 2], (stem + sides)[at : at + 2][::-1]])
        canvas.polygon(
            outline.ravel().tolist(), _ink(_BLADE_GREENS, 1.08 - stem[at, 1] / _SIDE * 0.9 + lightness)
        )


def _ink(palette: tuple[str, ...], tone: float) -> tuple[int, ...]:
    return tuple(ramp(palette, tone).astype(int).tolist())
