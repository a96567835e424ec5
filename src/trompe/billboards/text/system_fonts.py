"""The fonts that this machine has. Files are mapped rather than read, so listing them all is quick."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import uharfbuzz as hb

from trompe.billboards.text.typeface import faces_in

_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")

_NAME, _STYLE = hb.OTNameIdPredefined, hb.StyleTag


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

    def plainest(self, family: str, weight: float) -> hb.Face:
        """The face of a family that is upright, of normal width and nearest to `weight`."""

        def oddness(face: hb.Face) -> tuple[float, ...]:
            style = hb.Font(face).get_style_value
            slant = style(_STYLE.ITALIC) + abs(style(_STYLE.SLANT_ANGLE))
            return slant, abs(style(_STYLE.WIDTH) - 100), abs(style(_STYLE.WEIGHT) - weight)

        return min(self.families[family], key=oddness)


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
