"""Which moments are drawn and which files they go to. Outputs that would lose data are refused."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

from trompe.app.outputs import identity, is_signed, require_writable
from trompe.app.scene_files.writing.animation import ANIMATION_SUFFIXES
from trompe.app.scene_files.writing.maps import (
    MAP_SUFFIXES,
    NORMAL_SUFFIXES,
    check_map_path,
    is_earlier_map,
    is_legend,
)
from trompe.errors import TrompeError
from trompe.render.picture_files import picture_format

# An hour at 25 a second, and some.
MAX_FRAMES = 100_000

# At least two, since a single # may be part of a name.
_NUMBER = re.compile("##+")


@dataclass(frozen=True)
class Outputs:
    """In a file's name, #### stands for the frame's number, from 0."""

    picture: Path
    depth: Path | None = None
    ids: Path | None = None
    normals: Path | None = None

    def __post_init__(self) -> None:
        if self.picture.suffix.lower() not in ANIMATION_SUFFIXES:
            try:
                picture_format(self.picture)
            except TrompeError as error:
                raise TrompeError(f"{error}, .gif or .mp4") from error
        elif self.is_numbered and self.picture.suffix.lower() != ".webp":
            raise TrompeError(f"{self.picture}: one file holds every frame; leave out the ####, or use .png")
        for path in self.maps:
            check_map_path(path, NORMAL_SUFFIXES if path is self.normals else MAP_SUFFIXES)

    @property
    def maps(self) -> list[Path]:
        return [path for path in (self.normals, self.depth, self.ids) if path]

    @property
    def legend(self) -> Path | None:
        return self.maps[-1].with_suffix(".json") if self.maps else None

    @property
    def is_numbered(self) -> bool:
        return is_numbered(self.picture)

    @property
    def must_move(self) -> bool:
        """A WebP may be either a still or an animation."""
        return self.is_numbered or self.picture.suffix.lower() in (".gif", ".mp4")

    def times(self, time: float | None, still_time: float, duration: float, fps: float) -> list[float]:
        """Each frame's time. `time` asks for just one. An animation ends a frame before `duration`."""
        may_move = self.must_move or self.picture.suffix.lower() == ".webp"
        if time is not None or not may_move or not duration:
            if time is None and self.must_move:
                raise TrompeError(
                    f"{self.picture}: the scene has no length in time; give --duration, or a camera path"
                )
            return [still_time if time is None else time]
        if (frames := max(round(duration * fps), 1)) > MAX_FRAMES:
            raise TrompeError(f"{frames:,} frames are past the limit of {MAX_FRAMES:,}; shorten the duration")
        return [frame / fps for frame in range(frames)]

    def check_folders(self, scene: Path) -> None:
        """The checks that need no scene, so that a bad output is refused before any bake."""
        for pattern, _ in self._kinds():
            require_writable(numbered(pattern, 0), [scene], replaces=Path.exists)

    def check(self, frames: int, inputs: list[Path]) -> None:
        for path in self.maps:
            if frames > 1 and not is_numbered(path):
                example = path.with_stem(f"{path.stem}-####")
                raise TrompeError(f"{path}: there is one for each of {frames:,} frames; name it as {example}")
        taken = set()
        for pattern, is_earlier in self._kinds():
            for frame in range(frames if is_numbered(pattern) else 1):
                path = numbered(pattern, frame)
                # Later frames go to the same folder, so only those that already exist are checked.
                if frame == 0 or os.path.lexists(path):
                    require_writable(path, inputs, replaces=is_earlier)
                if (file := identity(path)) in taken:
                    raise TrompeError(f"{path}: two outputs have this name; give each its own")
                taken.add(file)

    def later_frames(self, frames: int, inputs: list[Path]) -> dict[Path, bool]:
        """The files whose numbers run on from the last frame's, and whether an earlier render left each."""
        read = set(map(identity, inputs))
        return {
            path: bool(path.stat().st_size) and is_earlier(path) and identity(path) not in read
            for pattern, is_earlier in self._kinds()
            if is_numbered(pattern)
            for path in takewhile(Path.is_file, (numbered(pattern, frame) for frame in count(frames)))
        }

    def _kinds(self) -> list[tuple[Path, Callable[[Path], bool]]]:
        """Each output, and the way to tell an earlier one from a file of the user's."""
        legend = [(self.legend, is_legend)] if self.legend else []
        return [(self.picture, is_signed), *((path, is_earlier_map) for path in self.maps), *legend]


def is_numbered(path: Path) -> bool:
    return bool(_NUMBER.search(path.name))


def numbered(path: Path, frame: int) -> Path:
    return path.with_name(_NUMBER.sub(lambda marks: f"{frame:0{len(marks[0])}}", path.name))
