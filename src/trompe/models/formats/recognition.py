"""A model's format, by its first bytes where they tell: downloads are often misnamed, or still compressed."""

import re
import zlib
from pathlib import Path

from trompe.errors import TrompeError
from trompe.files import MAX_FILE_BYTES

GZIP_MAGIC = b"\x1f\x8b\x08"

# Models shrink to a tenth at best, but a small one may be mostly padding.
MAX_GZIP_RATIO, GZIP_ALLOWANCE = 100, 2**24

SIGNATURES = {
    ".glb": rb"glTF",
    ".gltf": rb'\s*\{\s*"',
    ".fbx": rb"Kaydara FBX Binary|; FBX \d",
    ".dae": rb"\s*(<[?!][^<]*)*<COLLADA",
    ".ply": rb"ply\s+(format|comment)",
}
# These could be chance, so they count only where the name tells nothing.
WEAK_SIGNATURES = {
    ".stl": rb"\s*solid\b.*\s+facet",
    ".obj": rb"(\s*(#|(mtllib|usemtl|[og])\s).*\n)*+\s*v\s+[-+.\d]",
}


def unwrapped(data: bytes) -> bytes:
    """Web servers keep models in gzip, and some downloads stay so."""
    if not data.startswith(GZIP_MAGIC):
        return data
    limit, stream = min(GZIP_ALLOWANCE + MAX_GZIP_RATIO * len(data), MAX_FILE_BYTES), zlib.decompressobj(31)
    try:
        content = stream.decompress(data, limit)
    except zlib.error as error:
        raise TrompeError(f"its gzip wrapping is damaged ({error}); copy it again") from error
    if not stream.eof or not content:
        cause = f"unpacks to over {limit // 2**20:,} MiB" if len(content) == limit else "is cut short"
        raise TrompeError(f"its gzip wrapping {cause}; unpack it yourself, or copy it again")
    return content


def format_of(data: bytes, path: Path, known: list[str]) -> str | None:
    """One of the `known` suffixes. The name may go on after it, as oak.obj.txt does."""
    head = data[:4096].removeprefix(b"\xef\xbb\xbf")
    strong, weak = (
        [key for key, rule in each.items() if re.match(rule, head)] for each in (SIGNATURES, WEAK_SIGNATURES)
    )
    named = [suffix.lower() for suffix in reversed(path.suffixes) if suffix.lower() in known]
    return next(iter(strong + named + weak), None)
