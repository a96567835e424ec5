"""Looking on the disk for a file that a model names. Nothing is opened here but folders.

Names are often paths on the artist's own drive, or in an engine's project, in another letter case or code
page. And what was shipped is often not what was named: it was converted, or renamed.
"""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from encodings.aliases import aliases
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from trompe.errors import TrompeError
from trompe.models.texture_names import IMAGE_SUFFIXES, renamed

# Where exporters and asset shops put images: in such a folder beside the model, or up to two levels above.
TEXTURE_FOLDER = re.compile(r"(.*[ _-])?(tex|textures?|(source)?images?|maps?|materials?)([ _-]?\d+k)?")
LEVELS_TO_TEXTURES = 2

# An engine's paths start at the top of its project.
LEVELS_TO_PROJECT = 8

# A model may lie in a home folder, and the search must still end soon.
MAX_FOLDERS = 200

NETWORK_URL = re.compile(r"(https?|s?ftps?|s3|gs|smb|nfs|ipfs)://", re.IGNORECASE)
LOCAL_FILE_URL = re.compile(r"^file:(//(localhost)?(?=/)|//(?=[a-z]:))?(/(?=[a-z]:))?", re.IGNORECASE)
ENGINE_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:/+", re.IGNORECASE)  # Such as res:// and package://.


class Finder:
    """For the model at `path`. `also` are more folders, which are searched last."""

    def __init__(self, path: Path, also: Sequence[Path] = ()) -> None:
        self._path, self._also = path, also
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def file(self, name: str, folder: Path) -> Path | None:
        """The regular file of that very name, from `folder` or else the model's."""
        path = LOCAL_FILE_URL.sub("", name.replace("\\", "/"))
        if NETWORK_URL.match(path):
            raise TrompeError(f"it names the URL {path}, and none is fetched; download it and name the copy")
        # On Windows, even looking at //host/share calls the host.
        if not path.startswith("//") and not ENGINE_SCHEME.match(path) and _is_file(folder / path):
            return folder / path
        found = self._first(path, [PurePosixPath(path).name], folder)
        if found is None and not name.isascii():
            near = chain.from_iterable(map(self._entries, dict.fromkeys([folder, *self._texture_folders])))
            found = next((each for each in near if same_bytes(name, each.name) and _is_file(each)), None)
        return found

    def image(self, name: str, folder: Path) -> Path | None:
        """That file if trompe can read its kind. Otherwise the same in another format, or renamed."""
        exact = self.file(name, folder)
        if exact and exact.suffix.lower() in IMAGE_SUFFIXES:
            return exact
        wanted = PurePosixPath(unquote(name).replace("\\", "/"))
        # The first stem is for Unreal's T_Bark.T_Bark, Blender's bark.png.001, and names with no suffix.
        stems = dict.fromkeys([wanted.name, wanted.stem, PurePosixPath(wanted.stem).stem])
        others = [stem + suffix for stem in stems for suffix in IMAGE_SUFFIXES]
        if found := self._first(unquote(name).replace("\\", "/"), others, folder) or exact:
            return found
        below = chain.from_iterable(map(self._entries, self._with_subfolders([self._path.parent])))
        namesakes = [path for path in below if _folded(path.name) == _folded(wanted.name) and _is_file(path)]
        return namesakes[0] if len(namesakes) == 1 else renamed(wanted.name, self._path.stem, self.images)

    @cached_property
    def images(self) -> list[Path]:
        """Those beside the model and in the texture folders near it, the nearest first."""
        found = []
        for folder in self._texture_folders:
            paths = [path for path in self._entries(folder) if path.suffix.lower() in IMAGE_SUFFIXES]
            found += sorted(paths, key=lambda path: (path.stem, IMAGE_SUFFIXES.index(path.suffix.lower())))
        return list(filter(_is_file, found))

    def _first(self, path: str, names: list[str], folder: Path) -> Path | None:
        """The first file with one of `names`, in the folders that `path` may stand for."""
        places = filter(None, self._places(path, folder))
        return next(
            filter(_is_file, (self._in_any_case(place, (name,)) for place in places for name in names)), None
        )

    def _places(self, path: str, folder: Path) -> Iterator[Path | None]:
        """Ever shorter ends of its folder, the texture folders, then those ends from the folders above."""
        scheme = ENGINE_SCHEME.match(path)
        parts = PurePosixPath(path[scheme.end() if scheme else 0 :].lstrip("/")).parts[-32:-1]
        ends = [parts[first:] for first in range(len(parts) + 1)]
        for start in dict.fromkeys([folder, self._path.parent]):
            yield from (self._in_any_case(start, end) for end in ends)
        yield self._in_any_case(folder, ("textures",))
        yield from self._texture_folders
        ends = [end for end in ends if (end or (scheme and not parts)) and ".." not in end]
        for level in range(1, LEVELS_TO_PROJECT + 1):
            yield from (self._in_any_case(self._path.parent, ("..",) * level + end) for end in ends)

    @cached_property
    def _texture_folders(self) -> list[Path]:
        home, own = self._path.parent, _folded(self._path.stem)
        tops = [
            path
            for level in range(LEVELS_TO_TEXTURES + 1)
            for path in self._entries(home.joinpath(*[".."] * level))
            if TEXTURE_FOLDER.fullmatch(_folded(path.name))
            or (level == 0 and _folded(path.name) in (own, f"{own}.fbm"))
        ]
        # In a shared folder, the one that is named after the model comes before those of other models.
        folders = sorted(self._with_subfolders(tops), key=lambda path: _folded(path.name) != own)
        return list(dict.fromkeys([home, *folders, *self._also]))

    def _with_subfolders(self, tops: list[Path]) -> list[Path]:
        """Two levels deep."""

        def walk(folder: Path, depth: int) -> Iterator[Path]:
            if os.path.isdir(folder):  # noqa: PTH112
                yield folder
                for entry in self._entries(folder) if depth else ():
                    if not entry.name.startswith("."):
                        yield from walk(entry, depth - 1)

        return list(islice(chain.from_iterable(walk(top, 2) for top in tops), MAX_FOLDERS))

    def _in_any_case(self, path: Path, parts: tuple[str, ...]) -> Path | None:
        for part in parts:
            names = [part] if part == ".." else self._listing(path).get(_folded(part))
            if not names:
                return None
            path /= part if part in names else names[0]
        return path

    def _entries(self, folder: Path) -> list[Path]:
        return [folder / name for names in self._listing(folder).values() for name in names]

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            with suppress(OSError, ValueError):
                for name in sorted(entry.name for entry in folder.iterdir()):
                    listing.setdefault(_folded(name), []).append(name)
        return self._listings[folder]


def same_bytes(path: str, name: str) -> bool:
    """Whether `path` ends in `name`, once either is taken to have been read in the wrong code page.

    A name or two is too little to tell a code page from, but the right one spells the name that is there.
    """
    if name.isascii():
        return False
    ends = {
        spelling[start:]
        for spelling in _spellings(path)
        for start in (0, *(slash.end() for slash in re.finditer(rb"[/\\]", spelling)))
    }
    return not ends.isdisjoint(_spellings(name))


@lru_cache(4096)
def _spellings(name: str) -> frozenset[bytes]:
    spellings = set()
    for encoding in set(aliases.values()):
        with suppress(LookupError, ValueError):
            spellings.add(unicodedata.normalize("NFC", name).encode(encoding, "surrogateescape").lower())
    return frozenset(spellings)


def _is_file(path: Path | None) -> bool:
    return path is not None and os.path.isfile(path)  # noqa: PTH113


def _folded(name: str) -> str:
    """macOS stores accents and Hangul decomposed, and Windows ignores case."""
    return unicodedata.normalize("NFC", name).casefold()
