"""One face of one font file, measured in ems."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import uharfbuzz as hb
from PIL import ImageFont

from trompe.errors import TrompeError
from trompe.files import read_file

REGULAR, BOLD = 400, 700
_OUTLINE_TABLES = {"glyf", "CFF ", "CFF2"}
# Colour emoji keep their pictures in these, and their outlines may be blank.
_COLOR_TABLES = {"sbix", "CBDT", "COLR", "SVG "}
# How far strokes are thickened in a family that has no bold, in ems.
_EMBOLDENING = 0.02


class Typeface:
    """weight: a variable font is set to it, and others are thickened for BOLD. None changes nothing."""

    def __init__(self, face: hb.Face, weight: float | None = None) -> None:
        self.name = face.get_name(hb.OTNameIdPredefined.FULL_NAME)
        self.em = 1 / face.upem
        self.font = hb.Font(face)
        self._glyphs: dict[int, Glyph | None] = {}
        if weight is not None:
            self.font.set_variation("wght", weight)
            if weight == BOLD and self.font.get_style_value(hb.StyleTag.WEIGHT) < 600:
                self.font.synthetic_bold = _EMBOLDENING, _EMBOLDENING, False

    def has(self, characters: str) -> bool:
        return all(self.font.get_nominal_glyph(ord(character)) for character in characters)

    def glyph(self, id: int) -> "Glyph | None":
        """The same object every time, or None for one without ink."""
        if id not in self._glyphs:
            left, top, width, height = (each * self.em for each in self.font.get_glyph_extents(id) or [0] * 4)
            glyph = Glyph(self, id, left, top + height, left + width, top)
            self._glyphs[id] = glyph if width and height else None
        return self._glyphs[id]

    def __repr__(self) -> str:
        return f"Typeface({self.name!r})"


@dataclass(frozen=True, eq=False, slots=True)
class Glyph:
    """With the box round its ink."""

    typeface: Typeface
    id: int
    left: float
    bottom: float
    right: float
    top: float


def faces_in(blob: hb.Blob) -> list[hb.Face]:
    """Those that have plain outlines. A collection (.ttc) holds several."""
    faces = (hb.Face(blob, index) for index in range(hb.Face(blob).count))
    return [face for face in faces if face.glyph_count and _is_plain({*face.table_tags})]


def _is_plain(tables: set[str]) -> bool:
    return bool(tables & _OUTLINE_TABLES and not tables & _COLOR_TABLES)


def read_face(path: Path) -> hb.Face:
    """The first face in a user's file."""
    for face in _faces_in_bytes(read_file(path)):
        if face.unicodes and any(map(Typeface(face).glyph, range(face.glyph_count))):
            return face
    raise TrompeError(
        f"{path}: no plain outlines in it; give a whole .ttf, .otf or .ttc font, not a colour one"
    )


@cache
def _faces_in_bytes(data: bytes) -> list[hb.Face]:
    """Collections that name the same file share its glyphs."""
    return faces_in(hb.Blob(data))


@cache
def bundled_face() -> hb.Face:
    """Aileron's ASCII, which comes with Pillow."""
    font = ImageFont.load_default(16)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return hb.Face(font.font_bytes)
