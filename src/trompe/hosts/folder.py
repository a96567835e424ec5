"""Writing a site over an earlier export, and over nothing else."""

from collections.abc import Collection
from hashlib import sha256
from pathlib import Path

from trompe.errors import TrompeError
from trompe.files import refuse_to_overwrite, write_file

# A line for each file that exports have written here: its SHA-256 and its name.
RECORD = ".trompe-export"


def write_folder(folder: Path, files: dict[str, bytes], inputs: Collection[Path]) -> list[Path]:
    """Write `files` in order, and return their paths. If any is refused, none is written."""
    record = folder / RECORD
    earlier = set(record.read_bytes().splitlines()) if record.is_file() else set()
    lines = {_line(name, data) for name, data in files.items()}
    for name in files:
        refuse_to_overwrite(folder / name, inputs)
        _refuse_if_in_the_way(folder, name, earlier | lines)

    # First, and with the earlier lines, so that an export that is cut short can be run again.
    write_file(record, b"\n".join(sorted(earlier | lines)) + b"\n")
    for name, data in files.items():
        write_file(folder / name, data)
    return [folder / name for name in files]


def _line(name: str, data: bytes) -> bytes:
    return f"{sha256(data).hexdigest()}  {name}".encode()


def _refuse_if_in_the_way(folder: Path, name: str, known: set[bytes]) -> None:
    path = folder / name
    blocked = [folder / parent for parent in Path(name).parents if (folder / parent).is_file()]
    if path.exists() and not (path.is_file() and _line(name, path.read_bytes()) in known):
        blocked.append(path)
    if blocked:
        raise TrompeError(
            f"{blocked[0]}: export would replace this, and you made or changed it; "
            "move it away, or choose another folder"
        )
