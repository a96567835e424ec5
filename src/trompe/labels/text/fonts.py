"""Finding fonts, and choosing one for each character.

The user's fonts come first, then well-known ones, then any installed font that has the character.
Font files are mapped into memory rather than read, so listing all of them is quick.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import uharfbuzz as hb
from PIL import ImageFont

from trompe.errors import TrompeError
from trompe.files import PathLike, read_file

REGULAR, BOLD = 400, 700
_OUTLINE_TABLES = {"glyf", "CFF ", "CFF2"}
# Colour emoji keep their pictures in these, and their outlines may be blank.
_COLOR_TABLES = {"sbix", "CBDT", "COLR", "SVG "}
# How far strokes are thickened in a family that has no bold, in ems.
_EMBOLDENING = 0.02
_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
_NAME, _STYLE = hb.OTNameIdPredefined, hb.StyleTag

Fonts = PathLike | list[PathLike] | tuple[PathLike, ...] | None

# Each list has the usual sans-serif families of Linux, Windows and macOS, in that order.
_LATIN = ("noto sans", "segoe ui", "helvetica neue", "dejavu sans", "liberation sans", "arial")
_BY_LANGUAGE = {
    "zh": ("noto sans cjk sc", "noto sans sc", "wenquanyi micro hei", "microsoft yahei", "hiragino sans gb"),
    "zh-hant": ("noto sans cjk tc", "noto sans tc", "microsoft jhenghei", "heiti tc"),
    "ja": ("noto sans cjk jp", "noto sans jp", "ipaexgothic", "yu gothic ui", "meiryo", "hiragino sans"),
    "ko": ("noto sans cjk kr", "noto sans kr", "nanumgothic", "malgun gothic", "apple sd gothic neo"),
    "ar": ("noto sans arabic", "noto naskh arabic", "segoe ui", "geeza pro"),
    "he": ("noto sans hebrew", "segoe ui", "arial hebrew"),
}
_ASCII = bytes(range(32, 127)).decode()
_TRADITIONAL_CHINESE = {"hant", "tw", "hk", "mo"}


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


class SystemFonts:
    """families: the faces of each, by its name in lower case. by_full_name: as "dejavu sans bold"."""

    def __init__(self, folders: tuple[Path, ...]) -> None:
        self.families: dict[str, list[hb.Face]] = defaultdict(list)
        self.by_full_name: dict[str, hb.Face] = {}
        for face in _faces_under(folders):
            family = face.get_name(_NAME.TYPOGRAPHIC_FAMILY) or face.get_name(_NAME.FONT_FAMILY) or "."
            # macOS hides its own with a dot. The last resort has a box for every character.
            if not family.startswith(".") and "lastresort" not in family.lower().replace(" ", ""):
                self.families[family.lower()].append(face)
                self.by_full_name.setdefault((face.get_name(_NAME.FULL_NAME) or family).lower(), face)

    def plain_face(self, family: str, weight: float) -> hb.Face:
        """The face of a family that is upright, of normal width and nearest to `weight`."""

        def mismatch(face: hb.Face) -> tuple[float, ...]:
            style = hb.Font(face).get_style_value
            slant = style(_STYLE.ITALIC) + abs(style(_STYLE.SLANT_ANGLE))
            return slant, abs(style(_STYLE.WIDTH) - 100), abs(style(_STYLE.WEIGHT) - weight)

        return min(self.families[family], key=mismatch)


def system_fonts() -> SystemFonts:
    return _scanned(font_folders())


_scanned = cache(SystemFonts)


def font_folders() -> tuple[Path, ...]:
    """The user's, then the system's. TROMPE_FONTS, a list of folders like PATH, takes their place."""
    setting = os.environ.get
    if (chosen := setting("TROMPE_FONTS")) is not None:
        folders = chosen.split(os.pathsep)
    elif sys.platform == "win32":
        local, windows = setting("LOCALAPPDATA", "~/AppData/Local"), setting("WINDIR", "C:/Windows")
        folders = [f"{local}/Microsoft/Windows/Fonts", f"{windows}/Fonts"]
    elif sys.platform == "darwin":
        folders = ["~/Library/Fonts", "/Library/Fonts", "/System/Library/Fonts"]
    else:
        shared = (setting("XDG_DATA_DIRS") or "/usr/local/share").split(":")
        data = [setting("XDG_DATA_HOME") or "~/.local/share", *shared, "/usr/share"]
        folders = ["~/.fonts", *(f"{folder}/fonts" for folder in data)]
    return tuple(dict.fromkeys(Path(folder).expanduser() for folder in folders if folder))


def _faces_under(folders: tuple[Path, ...]) -> Iterator[hb.Face]:
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.suffix.lower() in _SUFFIXES:
                with suppress(hb.HarfBuzzError):  # one unreadable file must not cost the others
                    yield from faces_in(hb.Blob.from_file_path(path))


class FontStack:
    """fonts: files and the names of installed fonts, to try first."""

    def __init__(self, fonts: Fonts, bold: bool) -> None:
        self._weight = BOLD if bold else REGULAR
        self._system = system_fonts()
        listed = [] if fonts is None else fonts if isinstance(fonts, list | tuple) else [fonts]
        self._own = [self._load(font) for font in listed]
        self._found: dict[tuple[str, str], Typeface | None] = {}
        # It draws the box that stands for a missing character.
        self.first = next(self._candidates(""))
        # Set if most text needs no search at all.
        self.for_ascii = self.first if self.first.has(_ASCII) else None

    def find(self, characters: str, language: str) -> Typeface | None:
        """The first typeface that has all of `characters`."""
        if (key := (characters, language)) not in self._found:
            self._found[key] = next(
                (each for each in self._candidates(language) if each.has(characters)), None
            )
        return self._found[key]

    def _candidates(self, language: str) -> Iterator[Typeface]:
        yield from self._own
        for family in _families_for(self._system, language):
            yield _installed(self._system, family, self._weight)
        yield _typeface(bundled_face(), self._weight)

    def _load(self, font: Any) -> Typeface:
        if not isinstance(font, str | os.PathLike):
            raise TrompeError(
                f"font must be a file or the name of an installed font, not {type(font).__name__}"
            )
        name = str(font).strip().lower()
        if name in self._system.families:
            return _installed(self._system, name, self._weight)
        if name in self._system.by_full_name:
            return _typeface(self._system.by_full_name[name], BOLD if self._weight == BOLD else None)
        if isinstance(font, os.PathLike) or Path(font).suffix or Path(font).name != font:
            return _typeface(read_face(Path(font)), self._weight)
        raise TrompeError(f"font: no installed font is called {font!r}; check the name, or give its file")


@lru_cache(maxsize=64)
def _families_for(system: SystemFonts, language: str) -> list[str]:
    """Every installed family, the likeliest first."""
    code, *subtags = language.lower().split("-")
    own = _BY_LANGUAGE.get("zh-hant" if code == "zh" and _TRADITIONAL_CHINESE & {*subtags} else code, ())
    others = [family for families in _BY_LANGUAGE.values() for family in families]
    rest = sorted(system.families, key=lambda family: ("sans" not in family, "mono" in family, family))
    likeliest = dict.fromkeys([*own, *_LATIN, *others, *rest])
    return [family for family in likeliest if family in system.families]


@cache
def _installed(system: SystemFonts, family: str, weight: int) -> Typeface:
    return Typeface(system.plain_face(family, weight), weight)


@cache
def _typeface(face: hb.Face, weight: int | None) -> Typeface:
    return Typeface(face, weight)
