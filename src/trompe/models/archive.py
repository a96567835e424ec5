"""ReadResult the one model in a zip, as asset shops sell them.

1. List its files, and those of the zips within it. Each inner zip counts as a folder.
2. Choose the model by the names alone. One model may be there in several formats and levels of detail.
3. Unpack it, and all that it might name, into a temporary folder. Only regular files are written, and only
   under names that stay in that folder.
"""

import io
import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from trompe.errors import TrompeError
from trompe.files import MAX_FILE_BYTES
from trompe.models.search import LEVELS_TO_PROJECT
from trompe.spelling import quoted_names
from trompe.text import decode_text, encoding_of

SUFFIX = ".zip"

# Both count all the zips within it too. A shop's model has a few dozen files.
MAX_FILES = 10_000
MAX_UNPACKED_BYTES = MAX_FILE_BYTES
# A download, the source zip in it, and the texture zip in that.
MAX_NESTING = 3

_MAGIC = b"PK\3\4"
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_UNPACK_IT = "unpack it, and name the model's own file"

# Models that trompe cannot read. They are large, so they stay packed.
_FOREIGN_SUFFIXES = (
    *(".blend", ".max", ".c4d", ".ma", ".mb", ".3ds", ".skp", ".ztl", ".spm", ".abc"),
    *(".usd", ".usdc", ".usdz", ".unitypackage", ".uasset", ".rar", ".7z"),
)
_UNSAFE_NAME = re.compile(r'[\x00-\x1f<>:"|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d)\s*(\.|$))', re.IGNORECASE)
_LEVEL = re.compile(r"lod[ _.-]?(\d{1,2})(?!\d)")
_FORMAT = re.compile(r"(?<![a-z])(glb|gltf|obj|fbx|dae|ply|stl|ascii|binary)(?![a-z])")
_COLLISION = re.compile(r"^(ucx|ubx|ucp|usp)_|[ _.-](col|coll|collision|collider)$")


class NoSingleModel(TrompeError):
    """The zip is sound, but it holds no model, or several."""


class Unpacked(NamedTuple):
    """root: the folder that stands for the zip. folders: all that have files, the nearest to the model first.

    passed_over: the names of the same model in other formats and levels of detail.
    """

    root: Path
    model: Path
    folders: list[Path]
    passed_over: list[str]


class _Member(NamedTuple):
    archive: ZipFile
    info: ZipInfo
    depth: int


def is_archive(path: Path) -> bool:
    """By its name, or by its first bytes: a KMZ is a zip, and downloads are often misnamed."""
    if path.suffix.lower() == SUFFIX:
        return True
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_MAGIC)) == _MAGIC
    return False


def model_in(path: Path, suffixes: Sequence[str]) -> PurePosixPath:
    """The name of the model that `unpacked` would give. Nothing is written."""
    with _reading_zip(), path.open("rb") as file:
        return _choose(_members(file), suffixes)[0]


@contextmanager
def unpacked(data: bytes, suffixes: Sequence[str]) -> Iterator[Unpacked]:
    """suffixes: those of models, the most wanted first. The files last until the block ends."""
    with _reading_zip():
        members = _members(io.BytesIO(data))
        model, others = _choose(members, suffixes)
        temporary = TemporaryDirectory(prefix="trompe-", ignore_cleanup_errors=True)
    with temporary:
        # So far down that a search of the folders above never reaches other programs' temporary files.
        root = Path(temporary.name, *["z"] * LEVELS_TO_PROJECT)
        unneeded = (*suffixes, *_FOREIGN_SUFFIXES)
        names = [name for name in members if name == model or name.suffix.lower() not in unneeded]
        with _reading_zip():
            for name in names:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                with _open(members[name]) as source, (root / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
        folders = sorted({name.parent for name in names}, key=lambda folder: _distance(folder, model.parent))
        yield Unpacked(root, root / model, [root / folder for folder in folders], [*map(str, others)])


@contextmanager
def _reading_zip() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError) as error:
        raise TrompeError(f"the zip is damaged or cut short ({error}); download it again") from error
    except OSError as error:
        raise TrompeError(f"cannot unpack it: {error.strerror}; {_UNPACK_IT}") from error


def _members(file: IO[bytes]) -> dict[PurePosixPath, _Member]:
    """Limits are checked on the stated sizes, past which `zipfile` gives no bytes."""
    members: dict[PurePosixPath, _Member] = {}
    count = size = 0

    def add(file: IO[bytes], folder: PurePosixPath, depth: int) -> None:
        nonlocal count, size
        archive = ZipFile(file)
        count += len(archive.infolist())
        size += sum(info.file_size for info in archive.infolist())
        if count > MAX_FILES:
            raise TrompeError(f"its files are past the limit of {MAX_FILES:,}; {_UNPACK_IT}")
        if size > MAX_UNPACKED_BYTES:
            raise TrompeError(
                f"unpacked, it is past the limit of {MAX_UNPACKED_BYTES >> 30} GiB; {_UNPACK_IT}"
            )
        for name, info in _files(archive):
            member = _Member(archive, info, depth)
            if name.suffix.lower() != SUFFIX:
                members[folder / name] = member
            elif depth < MAX_NESTING:
                add(_open(member), folder / name, depth + 1)

    add(file, PurePosixPath(), 1)
    return members


def _files(archive: ZipFile) -> Iterator[tuple[PurePosixPath, ZipInfo]]:
    """With names that are safe to unpack under on any system. What macOS adds is left out."""
    # Unless a name is marked as UTF-8 it is in its author's code page, and zipfile has read it as CP437.
    raw = {
        info: info.orig_filename.encode("cp437")
        for info in archive.infolist()
        if not info.flag_bits & _UTF8_NAME
    }
    encoding = encoding_of(b"\n".join(raw.values()))
    for info in archive.infolist():
        text = decode_text(raw[info], encoding) if info in raw else info.orig_filename
        parts = [_UNSAFE_NAME.sub("_", part) for part in re.split(r"[/\\]", text) if part.strip(". ")]
        is_file = parts and not text.endswith(("/", "\\"))
        if is_file and "__MACOSX" not in parts and not parts[-1].startswith("._"):
            yield PurePosixPath(*parts), info


def _open(member: _Member) -> IO[bytes]:
    if member.info.flag_bits & _ENCRYPTED:
        raise TrompeError(f"it needs a password; {_UNPACK_IT}")
    # Of the other methods, zipfile unpacks a whole block at once, whatever size was stated.
    if member.info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise TrompeError(f"it is packed by a method other than Deflate; {_UNPACK_IT}")
    return member.archive.open(member.info)


def _choose(
    members: dict[PurePosixPath, _Member], suffixes: Sequence[str]
) -> tuple[PurePosixPath, list[PurePosixPath]]:
    """The model, and the other models' files."""
    models = [
        name
        for name in members
        if name.suffix.lower() in suffixes and not name.name.lower().endswith(".impostor.glb")
    ]
    if not models:
        if foreign := [str(name) for name in members if name.suffix.lower() in _FOREIGN_SUFFIXES]:
            raise NoSingleModel(
                f"trompe cannot read its {quoted_names(foreign)}; unpack that, or export it as .glb"
            )
        raise NoSingleModel(f"it holds no model; trompe looks for {', '.join(suffixes)}")

    def rank(name: PurePosixPath) -> tuple[bool, bool]:
        """A shop puts the author's upload in source/, under any name, beside its own conversion."""
        return bool(_COLLISION.search(name.stem.lower())), "source" in str(name.parent).lower().split("/")

    def preference(name: PurePosixPath) -> tuple[int, int, int, str]:
        level = max(map(int, _LEVEL.findall(str(name).lower())), default=0)
        return level, suffixes.index(name.suffix.lower()), members[name].depth, str(name)

    best = min(map(rank, models))
    candidates = sorted((name for name in models if rank(name) == best), key=preference)
    chosen = candidates[0]
    # oak/model.obj and ash/model.obj are two models, unless they are copies of one file.
    rivals = {members[name].info.CRC for name in candidates if _is_like(name, chosen)}
    if len({_subject(name.stem) for name in candidates}) > 1 or len(rivals) > 1:
        raise NoSingleModel(f"it holds several models, {quoted_names([*map(str, candidates)])}; {_UNPACK_IT}")
    return chosen, [name for name in models if name != chosen]


def _is_like(name: PurePosixPath, other: PurePosixPath) -> bool:
    """Whether they are of one format and level of detail."""
    first, second = (str(each).lower() for each in (name, other))
    same_marks = all(mark.findall(first) == mark.findall(second) for mark in (_LEVEL, _FORMAT))
    return same_marks and name.suffix.lower() == other.suffix.lower()


def _subject(stem: str) -> str:
    """The same for Oak, oak_FBX and Oak-LOD1."""
    return re.sub(r"[\W_]", "", _FORMAT.sub("", _LEVEL.sub("", stem.casefold())))


def _distance(folder: PurePosixPath, start: PurePosixPath) -> tuple[int, int, str]:
    """The steps up from `start`, and then those down."""
    shared = sum(map(start.is_relative_to, (folder, *folder.parents))) - 1
    return len(start.parts) - shared, len(folder.parts) - shared, str(folder)
