"""OBJ and MTL as numbered statements: a keyword, then the rest of the line."""

from collections.abc import Iterator

from trompe.errors import TrompeError


def statements(data: bytes) -> Iterator[tuple[int, str, str]]:
    """(line number, keyword, rest) for each line that is no comment. A final backslash continues a line."""
    if b"\0" in data.rstrip(b"\0"):
        raise TrompeError("not UTF-8 text; check the file and its extension, or save it again as UTF-8")
    begun = ""
    for number, line in enumerate(data.decode("utf-8-sig", "replace").rstrip("\0").splitlines(), 1):
        if line.endswith("\\") and "#" not in line:
            begun += line[:-1] + " "
            continue
        words, begun = (begun + line).split(None, 1), ""
        if words and words[0][0] != "#":
            yield number, words[0], words[1].rstrip() if len(words) == 2 else ""
