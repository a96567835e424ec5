"""What reading a model found, left out and guessed."""

from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from trompe.spelling import quoted_names


class ModelWarning(UserWarning):
    """Something that `load_model` left out or guessed, and how to choose otherwise."""


class NodeEntry(NamedTuple):
    """A node that has triangles. In an OBJ, it is an object or a group.

    parents: the names of the nodes above it, from the top down.
    left_out: why it is not in the model, such as "a collision shape"; "" if it is.
    """

    name: str
    parents: tuple[str, ...]
    triangles: int
    left_out: str = ""


class TextureEntry(NamedTuple):
    """name: as the model or the user gives it. path: the file that was read, if any was."""

    material: str
    slot: str
    name: str
    origin: str  # "file", "embedded", "chosen", "guessed" or "missing"
    path: Path | None = None


class Search(NamedTuple):
    """A search for a file, and what it found. Paths are relative to the model's folder."""

    kind: str
    name: str
    folder: str
    found: tuple[str, ...]


@dataclass
class ModelReport:
    """animations: each clip's name and seconds.
    why_still: why the clips cannot be played, if the file is the cause.
    levels: how many levels of detail the file has, with the finest.
    notes: one line for each thing that was left out or guessed.
    digests: the SHA-256 of each of `Model.sources`, of the very bytes that were read.
    searches: for `sources.would_find_the_same`.
    """

    nodes: list[NodeEntry] = field(default_factory=list)
    textures: list[TextureEntry] = field(default_factory=list)
    animations: list[tuple[str, float]] = field(default_factory=list)
    why_still: str = ""
    notes: list[str] = field(default_factory=list)
    digests: dict[Path, str] = field(default_factory=dict)
    searches: list[Search] = field(default_factory=list)
    levels: int = 1
    _subjects: dict[str, tuple[int, dict[str, None]]] = field(default_factory=dict, repr=False, compare=False)

    def add_animation(self, name: str, seconds: float) -> str:
        """Returns its name, which is numbered if another clip has it."""
        taken, spellings = dict(self.animations), (f"{name} {number}" for number in count(2))
        name = next(each for each in chain([name], spellings) if each not in taken)
        self.animations.append((name, seconds))
        return name

    def note(self, text: str, subject: str | None = None) -> None:
        """Notes of one `text` share a line, with their subjects listed in place of its "{}"."""
        if text not in self._subjects:
            self._subjects[text] = len(self.notes), {}
            self.notes.append(text)
        if subject is not None:
            index, subjects = self._subjects[text]
            subjects[subject] = None
            self.notes[index] = text.replace("{}", quoted_names(subjects), 1)
