"""A scene file's text as nested values, of a version that this release can read."""

from functools import cached_property
from pathlib import Path

from trompe.app.scene_files.key_lines import KeyPath, key_lines
from trompe.files import parsing, read_file
from trompe.text import decode_text, parse_toml

# It rises only if a key changes its meaning. Files of every earlier version must still give their scene.
FORMAT_VERSION = 1

# Long lists belong in tables, which are read far faster.
MAX_SCENE_BYTES = 4 * 2**20


class Document:
    """sources: this file, and all that have been read for it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.sources = {path.absolute(): None}
        way_out = "move long lists to a table"
        with parsing(path, if_too_large=way_out):
            self._text = decode_text(read_file(path, limit=MAX_SCENE_BYTES, if_too_large=way_out))
            self.values = parse_toml(self._text)

    def line_of(self, keys: KeyPath) -> int:
        """Of the value, or else of the nearest thing that would hold it."""
        return self._lines.get(keys) or (self.line_of(keys[:-1]) if keys else 1)

    @cached_property
    def _lines(self) -> dict[KeyPath, int]:
        return key_lines(self._text)
