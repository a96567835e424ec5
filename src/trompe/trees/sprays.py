"""Painted twigs with leaves, with needles or bare: the pictures on the foliage cards.

An atlas holds a grid of different sprays. Each grows from the middle of its cell's bottom edge. Points in a
cell are complex numbers, so multiplying turns and scales a shape: 0 is the twig's foot and 1j the cell's top.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from trompe.geometry.arrays import Floats
from trompe.models.material import Material, Texture
from trompe.models.painting import ramp

GRID = 2
_CELL_TEXELS = 320
_SUPERSAMPLING = 2

_TWIG_BROWN = np.array([104, 84, 52])

Points = NDArray[np.complex128]
# Where it starts, and the way from there to its tip.
Shoot = tuple[complex, complex]
Palette = tuple[str, ...]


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


@dataclass(frozen=True, kw_only=True)
class Spray:
    """Lengths are shares of the cell.

    greens: all the light that a leaf does not absorb: what it reflects, and what it lets through.
    wood: the colours of bare twigs.
    shoots: how many leave the main twig on each side. splay: at how many degrees.
    leaf: its length, and its half width as a share of that; 0 for needles. lobes: how deep they are cut.
    leaves: how many grow along a whole cell's length of shoot.
    bare_share: how much of each shoot has lost its leaves.
    """

    greens: Palette
    wood: Palette
    shoots: int
    splay: float
    leaf: tuple[float, float]
    leaves: int
    lobes: float = 0.0
    bare_share: float = 0.15

    @cached_property
    def material(self) -> Material:
        if self.leaf[1]:
            return self._material("leaves", self._paint_leaves, self.greens, transmission=0.35)
        return self._material("needles", self._paint_needles, self.greens, transmission=0.2)

    @cached_property
    def bare_material(self) -> Material:
        return self._material("twigs", self._paint_twigs, self.wood, transmission=0)

    def _material(
        self,
        name: str,
        paint: Callable[[_Cell, np.random.Generator], None],
        palette: Palette,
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

    def _shoots(self, rng: np.random.Generator) -> list[Shoot]:
        """The side shoots and their forks, and last the main twig. Their leaves stay inside the cell."""
        room = 0.485 - self.leaf[0]
        main = (0.47 + room) * 1j * _turn(rng.uniform(-4, 4))
        shoots: list[Shoot] = []
        for side in (-1, 1):
            for along in np.linspace(0.12, 0.74, self.shoots) + rng.uniform(-0.04, 0.04, self.shoots):
                foot = 0.02j + along * main
                heading = 1j * _turn(side * self.splay * rng.uniform(0.85, 1.15))
                length = min(0.3 + along, 0.8 * (1 - along), room / abs(heading.real) - 0.04)
                span = heading * length * rng.uniform(0.8, 1)
                for index, share in enumerate(np.linspace(0.3, 0.65, int(length * 6))):
                    fork = foot + share * span, span * 0.6 * (1 - share) * _turn((-1) ** index * 40)
                    if abs(sum(fork).real) < room:
                        shoots.append(fork)
                shoots.append((foot, span))
        return [*shoots, (0.02j, main)]

    def _paint_leaves(self, cell: _Cell, rng: np.random.Generator) -> None:
        shoots = self._shoots(rng)
        cell.strokes(np.cumsum(shoots, axis=1), _TWIG_BROWN, 0.005)
        leaves = []
        for foot, span in shoots:
            for index, along in enumerate(
                np.linspace(1, self.bare_share, 1 + round(abs(span) * self.leaves))
            ):
                angle = (-1) ** index * rng.uniform(30, 70) * min(index, 1)
                leaves.append((foot + along * span, span / abs(span) * _turn(angle)))
        # Darker leaves go first, so that they seem to lie in the shade of the lighter ones.
        tones = [0.35 * abs(foot - 0.1j) + rng.uniform(0, 0.7) for foot, _ in leaves]
        along = np.linspace(0, 1, 29)
        half_width = (
            self.leaf[1] * np.sin(np.pi * along**0.85) * (1 - self.lobes * np.cos(4 * np.pi * along) ** 4)
        )
        for index in np.argsort(tones):
            foot, heading = leaves[index]
            span = heading * self.leaf[0] * rng.uniform(0.7, 1)
            midrib = along + 1j * rng.uniform(-0.15, 0.15) * along**2
            # Halves of two tones read as a leaf folded along its midrib.
            for side in (-1, 1):
                outline = np.concatenate([midrib + 1j * side * half_width, midrib[::-1]])
                cell.fill(foot + span * outline, ramp(self.greens, tones[index] + 0.06 * side))

    def _paint_needles(self, cell: _Cell, rng: np.random.Generator) -> None:
        """Each shoot is palest at its tip, where this year's growth is."""
        shoots = self._shoots(rng)
        cell.strokes(np.cumsum(shoots, axis=1), _TWIG_BROWN, 0.008)
        for foot, span in shoots:
            # A solid core keeps the shoot from dissolving in the texture's mips.
            core = foot + span * np.array([[self.bare_share, 1]])
            cell.strokes(core, ramp(self.greens, 0.25), min(0.55 * self.leaf[0], 0.022))
            count = round(abs(span) * self.leaves)
            along = np.linspace(self.bare_share, 1, count)
            roots = foot + along * span
            splay = (-1) ** np.arange(count) * rng.uniform(0.15, 1, count)
            needles = span / abs(span) * np.exp(1j * splay) * self.leaf[0] * rng.uniform(0.65, 1, count)
            fresh = np.exp(-(1 - along) * abs(span) / 0.09)
            tones = rng.uniform(0.1, 0.4) + 0.25 * np.abs(roots) + 0.4 * fresh + rng.normal(0, 0.1, count)
            cell.strokes(np.column_stack([roots, roots + needles]), ramp(self.greens, tones), 0.005)

    def _paint_twigs(self, cell: _Cell, rng: np.random.Generator) -> None:
        """A twig that forks again and again, since the straight shoots under leaves would look combed."""
        growing = [(0.02j, 0.3j)]
        for width in (0.012, 0.009, 0.007, 0.0055, 0.0045):
            growing = [each for each in growing if abs(sum(each) - 0.5j) < 0.485]
            paths = np.array(
                [
                    [foot, foot + span * (0.5 + 1j * rng.normal(0, 0.06)), foot + span]
                    for foot, span in growing
                ]
            )
            cell.strokes(paths, ramp(self.wood, rng.random(len(paths))), width)
            growing = [
                (
                    path[at],
                    span * rng.uniform(0.6, 0.9) * _turn(side * self.splay * rng.uniform(0.5, 1) * bend),
                )
                for path, (_, span), side in zip(paths, growing, rng.choice((-1, 1), len(paths)), strict=True)
                for at, bend in ((2, 0.3), (2, -0.7), (1, 1))
            ]


OAK = Spray(
    greens=("#3c7230", "#62a03a", "#92c84a", "#c8ec6c"), wood=("#54483c", "#8a7c6a"),
    shoots=4, splay=52, leaf=(0.11, 0.33), leaves=17, lobes=0.4,
)  # fmt: skip
BIRCH = Spray(
    greens=("#58923a", "#82bc46", "#b0dc5a", "#e0f684"), wood=("#5c463e", "#8c7064"),
    shoots=4, splay=28, leaf=(0.07, 0.36), leaves=21,
)  # fmt: skip
HAZEL = Spray(
    greens=("#3c7834", "#5ea244", "#88c456", "#bce47c"), wood=("#5c4a3a", "#94806a"),
    shoots=3, splay=44, leaf=(0.16, 0.36), leaves=9,
)  # fmt: skip
SPRUCE = Spray(
    greens=("#35643e", "#4f8648", "#74aa54", "#b0d470"), wood=("#5a5048", "#968c80"),
    shoots=9, splay=46, leaf=(0.032, 0), leaves=230, bare_share=0.02,
)  # fmt: skip
PINE = Spray(
    greens=("#36603f", "#527f52", "#78a468", "#a8c88a"), wood=("#5e5046", "#9a8c7c"),
    shoots=3, splay=44, leaf=(0.1, 0), leaves=300, bare_share=0.45,
)  # fmt: skip


def _turn(degrees: float) -> complex:
    return complex(np.exp(1j * np.radians(degrees)))
