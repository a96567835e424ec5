"""OBJ and MTL as numbered statements: a keyword, then the rest of the line."""

from collections.abc import Iterator

from trompe.errors import TrompeError
from trompe.text import decode_text, encoding_of


def statements(data: bytes) -> Iterator[tuple[int, str, str]]:
    """(line number, keyword, rest) for each line that is no comment. A final backslash continues a line.

    Only ASCII's own spaces and line ends count: in a misjudged code page, letters may look like others.
    """
    text = decode_text(data, encoding_of(data.rstrip(b"\0"))).rstrip("\0")
    if "\0" in text:
        raise TrompeError("not text; check the file and its extension")
    begun = ""
    for number, line in enumerate(
        text.replace("\r\n", "\n").replace("\r", "\n").replace("\t", " ").split("\n"), 1
    ):
        if line.endswith("\\") and "#" not in line and line.isascii():
            begun += line[:-1] + " "
            continue
        (keyword, _, rest), begun = (begun + line).strip(" ").partition(" "), ""
        if keyword and keyword[0] != "#":
            yield number, keyword, rest.lstrip(" ")
