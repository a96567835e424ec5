"""An FBX, binary or text, as a tree of records. Arrays are skipped: they are Assimp's to read."""

import base64
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

BINARY_MAGIC = b"Kaydara FBX Binary  \0\x1a\0"
FIRST_RECORD = len(BINARY_MAGIC) + 4
FIRST_64_BIT_VERSION = 7500

# Nothing that is needed lies deeper, or within these, of which an animation has many thousands.
MAX_DEPTH = 6
UNREAD = {b"AnimationCurve", b"AnimationCurveNode", b"Deformer", b"Pose", b"Takes"}

NUMBERS = {
    ord(code): struct.Struct(f"<{layout}") for code, layout in zip("YCIFDLBZ", "hBifdqBb", strict=True)
}

TOKEN = re.compile(
    rb';[^\n]*|\*\d+\s*\{[^}]*\}|"(?P<text>[^"]*)"|(?P<name>\w+):|(?P<open>\{)|(?P<close>\})|(?P<word>[^\s,{}"]+)'
)

Value = bytes | int | float


@dataclass
class Record:
    """start: where its name is in the file. first_text: where its first string is."""

    name: bytes
    start: int = 0
    first_text: int = 0
    values: list[Value] = field(default_factory=list)
    children: list["Record"] = field(default_factory=list)

    def all(self, *path: bytes) -> Iterator["Record"]:
        """The records that lie down a path of names."""
        for child in self.children:
            if child.name == path[0]:
                yield from child.all(*path[1:]) if path[1:] else (child,)

    def text(self, *path: bytes) -> bytes:
        values = (value for record in self.all(*path) for value in record.values)
        return next((value for value in values if isinstance(value, bytes)), b"")

    def properties(self) -> dict[bytes, list[Value]]:
        """Each is a name, three strings that give its type, and then its values."""
        stated = (each.values for each in self.all(b"Properties70", b"P") if each.values)
        return {values[0]: values[4:] for values in stated if isinstance(values[0], bytes)}


def read_records(data: bytes) -> Record:
    """Raises ValueError or struct.error if the file is damaged."""
    if not data.startswith(BINARY_MAGIC):
        return _from_text(data)
    (version,) = struct.unpack_from("<I", data, len(BINARY_MAGIC))
    header = struct.Struct("<3QB" if version >= FIRST_64_BIT_VERSION else "<3IB")

    def records(start: int, stop: int, depth: int) -> Iterator[Record]:
        while start < stop:
            end, _, value_bytes, name_bytes = header.unpack_from(data, start)
            if end == 0:
                return
            values = start + header.size + name_bytes
            children = values + value_bytes
            if not children <= end <= stop:
                raise ValueError("a record runs past its parent")
            record = Record(data[values - name_bytes : values], values - name_bytes)
            if record.name not in UNREAD:
                _unpack_values(record, data, values, children)
                record.children = list(records(children, end, depth + 1)) if depth < MAX_DEPTH else []
                yield record
            start = end

    return Record(b"", children=list(records(FIRST_RECORD, len(data), 1)))


def _unpack_values(record: Record, data: bytes, start: int, stop: int) -> None:
    while start < stop:
        code, start = data[start], start + 1
        if code in NUMBERS:
            record.values += NUMBERS[code].unpack_from(data, start)
            start += NUMBERS[code].size
        elif code in b"SR":
            start, end = start + 4, start + 4 + struct.unpack_from("<I", data, start)[0]
            if end > stop:
                raise ValueError("a string runs past its record")
            record.first_text = record.first_text or start
            record.values.append(data[start:end])
            start = end
        else:
            return


def _from_text(data: bytes) -> Record:
    last = root = Record(b"")
    opened = [root]
    for token in TOKEN.finditer(data):
        if token.lastgroup == "name":
            last = Record(token["name"], token.start())
            if len(opened) <= MAX_DEPTH:
                opened[-1].children.append(last)
        elif token.lastgroup == "text":
            last.first_text = last.first_text or token.start("text")
            last.values.append(token["text"])
        elif token.lastgroup == "word":
            last.values.append(_number(token[0]))
        elif token.lastgroup == "open":
            opened.append(last)
        elif token.lastgroup == "close" and len(opened) > 1:
            opened.pop()
    if len(opened) > 1:
        raise ValueError("a block is not closed")
    for content in root.all(b"Objects", b"Video", b"Content"):  # Base64, in one or more strings.
        content.values = [
            b"".join(base64.b64decode(part) for part in content.values if isinstance(part, bytes))
        ]
    return root


def _number(word: bytes) -> float:
    """A word such as Y or T is a flag that nothing here needs."""
    try:
        return int(word) if word.lstrip(b"-").isdigit() and len(word) < 21 else float(word)
    except ValueError:
        return float("nan")
