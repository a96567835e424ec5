"""Writing an export over an earlier one, and over nothing else."""

import re
from collections.abc import Collection
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from trompe.errors import TrompeError
from trompe.files import refuse_to_overwrite, remove_partials, write_file, writing

# A line for each file that exports have written here: its SHA-256 and its name.
RECORD = ".trompe-export"
# File systems take 255 bytes, and a letter may need four.
MAX_NAME_LETTERS = 50
WINDOWS_DEVICES = r"con|prn|aux|nul|com\d|lpt\d"


def file_stem(name: str) -> str:
    """A model's name, made safe for the name of a file."""
    stem = re.sub(r"[^\w-]+", "_", name[:MAX_NAME_LETTERS]) or "model"
    return f"{stem}_" if re.fullmatch(WINDOWS_DEVICES, stem, re.IGNORECASE) else stem


def write_folder(
    folder: Path, files: dict[str, bytes], inputs: Collection[Path], name: str = ""
) -> list[Path]:
    """Write `files` in order, and return their paths. If any is refused, none is written.

    name: of this export, where several share the folder.
    """
    record = folder / (f"{RECORD}-{name}" if name else RECORD)
    lines = {_line(file, data) for file, data in files.items()}
    with writing(folder):
        known = lines.union(record.read_bytes().splitlines() if record.is_file() else ())
        for file in files:
            refuse_to_overwrite(folder / file, inputs)
            _refuse_if_in_the_way(folder, file, known)

    # First, and with the earlier lines, so that an export that is cut short can be run again.
    write_file(record, b"\n".join(sorted(known)) + b"\n")
    for file, data in files.items():
        write_file(folder / file, data)
    for file in {line.partition(b"  ")[2].decode(errors="replace") for line in known}.difference(files):
        _remove_if_unchanged(folder, file, known, inputs)
    return [folder / file for file in files]


def _line(name: str, data: bytes) -> bytes:
    return f"{sha256(data).hexdigest()}  {name}".encode()


def _is_unchanged(folder: Path, name: str, known: set[bytes]) -> bool:
    return (folder / name).is_file() and _line(name, (folder / name).read_bytes()) in known


def _remove_if_unchanged(folder: Path, name: str, known: set[bytes], inputs: Collection[Path]) -> None:
    """What only an earlier export needed would be published, or imported, as a part of this one."""
    path = folder / name
    with writing(path), suppress(TrompeError, ValueError):
        if path.resolve().is_relative_to(folder.resolve()) and _is_unchanged(folder, name, known):
            refuse_to_overwrite(path, inputs)
            remove_partials(path.parent)
            path.unlink()


def _refuse_if_in_the_way(folder: Path, name: str, known: set[bytes]) -> None:
    path = folder / name
    blocked = [folder / parent for parent in Path(name).parents if (folder / parent).is_file()]
    if path.exists() and not _is_unchanged(folder, name, known):
        blocked.append(path)
    if blocked:
        raise TrompeError(
            f"{blocked[0]}: export would replace this, and you made or changed it; "
            "move it away, or choose another folder"
        )
