"""Painted twigs of leaves and of needles: the pictures on the foliage cards.

An atlas holds a grid of different sprays. Each grows from the middle of its cell's bottom edge. Points in a
cell are complex numbers, so multiplying turns and scales a shape: 0 is the twig's foot and 1j the cell's top.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from trompe.geometry.arrays import Floats
from trompe.models.material import Material, Texture
from trompe.models.painting import ramp

GRID = 2
_CELL_TEXELS = 256
_SUPERSAMPLING = 2

# These hold all the light that a leaf does not absorb: what it reflects, and what it lets through.
_LEAF_GREENS = ("#458633", "#71b63c", "#a8e14d", "#e4ff78")
_NEEDLE_GREENS = ("#3f7641", "#5f9d4e", "#89c35b", "#cbec7c")
_TWIG_BROWN = np.array([104, 84, 52])

Points = NDArray[np.complex128]


class _Cell:
    """One spray, painted large and then reduced, since Pillow doesn't antialias."""

    SIZE = _CELL_TEXELS * _SUPERSAMPLING

    def __init__(self, backdrop: Floats) -> None:
        # Clear texels are green too, or filtering would give every leaf a dark rim.
        self._image = Image.new("RGBA", (self.SIZE, self.SIZE), (*backdrop.astype(int).tolist(), 0))
        self._draw = ImageDraw.Draw(self._image)

    def fill(self, outline: Points, color: Floats) -> None:
        self._draw.polygon(self._pixels(outline).ravel().tolist(), tuple(color.astype(int).tolist()))

    def strokes(self, lines: Points, colors: Floats, width: float) -> None:
        """lines: (n, k) points. colors: (n, 3) or (3,). width: as a share of the cell."""
        paths = self._pixels(lines).reshape(len(lines), -1).tolist()
        inks = np.broadcast_to(colors, (len(lines), 3)).astype(int).tolist()
        for path, ink in zip(paths, inks, strict=True):
            self._draw.line(path, tuple(ink), max(1, round(width * self.SIZE)))

    def finished(self) -> Image.Image:
        return Image.merge("RGBA", [band.reduce(_SUPERSAMPLING) for band in self._image.split()])

    def _pixels(self, points: Points) -> Floats:
        return np.stack([0.5 + points.real, 1 - points.imag], axis=-1) * self.SIZE


@cache
def leaf_material() -> Material:
    return _material("leaves", _paint_leafy_twig, _LEAF_GREENS, transmission=0.35)


@cache
def needle_material() -> Material:
    return _material("needles", _paint_needle_spray, _NEEDLE_GREENS, transmission=0.2)


def _material(
    name: str,
    paint: Callable[[_Cell, np.random.Generator], None],
    palette: tuple[str, ...],
    transmission: float,
) -> Material:
    rng = np.random.default_rng(0)
    atlas = Image.new("RGBA", (GRID * _CELL_TEXELS, GRID * _CELL_TEXELS))
    for row, column in np.ndindex(GRID, GRID):
        cell = _Cell(ramp(palette, 0.5))
        paint(cell, rng)
        atlas.paste(cell.finished(), (column * _CELL_TEXELS, row * _CELL_TEXELS))
    texture = Texture(np.asarray(atlas), wrap=("clamp", "clamp"))
    return Material(
        name=name, base_color_texture=texture, alpha_mode="mask", diffuse_transmission=transmission
    )


def _turn(degrees: float) -> complex:
    return complex(np.exp(1j * np.radians(degrees)))


def _paint_leafy_twig(cell: _Cell, rng: np.random.Generator) -> None:
    shoots = [(0.12j, 0.66j * _turn(rng.uniform(-6, 6)))]
    for side in (-1, 1):
        for height, length, angle in ((0.14, 0.3, 64), (0.3, 0.37, 46), (0.48, 0.27, 33)):
            foot = 1j * (height + rng.uniform(-0.04, 0.04))
            shoots.append(
                (foot, 1j * length * rng.uniform(0.8, 1) * _turn(side * angle + rng.uniform(-6, 6)))
            )
    twigs = [(0.03j, 0.1j), *shoots]
    cell.strokes(np.array([[foot, foot + span] for foot, span in twigs]), _TWIG_BROWN, 0.009)

    leaves = []
    for foot, span in shoots:
        heading = span / abs(span)
        for index, along in enumerate(np.linspace(0.35, 0.95, round(abs(span) * 13))):
            leaves.append((foot + along * span, heading * _turn((-1) ** index * rng.uniform(35, 65))))
        leaves.append((foot + span, heading * _turn(rng.uniform(-15, 15))))
    # Darker leaves go first, so that they seem to lie in the shade of the lighter ones.
    tones = [0.4 * abs(foot - 0.1j) + rng.uniform(0, 0.75) for foot, _ in leaves]
    for index in np.argsort(tones):
        foot, heading = leaves[index]
        _paint_leaf(cell, foot, heading * rng.uniform(0.125, 0.17), tones[index], rng)


def _paint_leaf(cell: _Cell, foot: complex, span: complex, tone: float, rng: np.random.Generator) -> None:
    along = np.linspace(0, 1, 21)
    midrib = along + 1j * rng.uniform(-0.15, 0.15) * along**2
    lobes = 1 + 0.07 * np.cos(10 * np.pi * along)
    half_width = rng.uniform(0.25, 0.34) * np.sin(np.pi * along**0.85) * lobes
    # Halves of two tones read as a leaf folded along its midrib.
    for side in (-1, 1):
        edge = midrib + 1j * side * half_width
        cell.fill(foot + span * np.concatenate([edge, midrib[::-1]]), ramp(_LEAF_GREENS, tone + 0.06 * side))
        veins = np.column_stack([midrib[2:15:4], 0.25 * midrib[6:19:4] + 0.75 * edge[6:19:4]])
        cell.strokes(foot + span * veins, ramp(_LEAF_GREENS, tone + 0.25), 0.002)
    cell.strokes(foot + span * midrib[None, :19:3], ramp(_LEAF_GREENS, tone + 0.3), 0.003)


def _paint_needle_spray(cell: _Cell, rng: np.random.Generator) -> None:
    shoots = []
    for side in (-1, 1):
        for height in np.linspace(0.07, 0.76, 7) + rng.uniform(-0.025, 0.025, 7):
            length = min(0.3 + height, 0.66 * (0.98 - height)) * rng.uniform(0.85, 1.05)
            foot, span = 1j * height, 1j * length * _turn(side * rng.uniform(42, 54))
            for index, along in enumerate(np.linspace(0.4, 0.7, int(length * 5.5))):
                shoots.append((foot + along * span, span * 0.6 * (1 - along) * _turn((-1) ** index * 40)))
            shoots.append((foot, span))
    for foot, span in [*shoots, (0.02j, 0.92j)]:
        _paint_needles(cell, foot, span, rng)


def _paint_needles(cell: _Cell, foot: complex, span: complex, rng: np.random.Generator) -> None:
    """A shoot bristling with needles, palest at its tip, where this year's growth is."""
    # A solid core keeps the shoot from dissolving in the texture's mips.
    cell.strokes(np.array([[foot, foot + span]]), ramp(_NEEDLE_GREENS, 0.25), 0.026)
    count = round(abs(span) * 190)
    along = np.linspace(0, 1, count)
    roots = foot + along * span
    splay = (-1) ** np.arange(count) * rng.uniform(0.25, 0.95, count)
    needles = span / abs(span) * np.exp(1j * splay) * rng.uniform(0.03, 0.046, count)
    fresh = np.exp(-(1 - along) * abs(span) / 0.09)
    tones = rng.uniform(0.1, 0.4) + 0.25 * np.abs(roots) + 0.5 * fresh + rng.normal(0, 0.1, count)
    cell.strokes(np.column_stack([roots, roots + needles]), ramp(_NEEDLE_GREENS, tones), 0.006)
