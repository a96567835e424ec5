"""What a check found."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from trompe.files import PathLike, refuse_to_overwrite
from trompe.geometry.arrays import Bytes
from trompe.impostors.judging.contact_sheet import contact_sheet, side_by_side
from trompe.impostors.judging.likeness import Pair, Score, score
from trompe.impostors.judging.viewpoints import Viewpoint
from trompe.render.frame import save_picture


class Report(Mapping[int, Score]):
    """A `Score` for each size in pixels: `report[192].flip`, or `report.flip[192]`."""

    def __init__(
        self,
        name: str,
        quality: str,
        viewpoints: Sequence[Viewpoint],
        pairs: Mapping[int, Sequence[Pair]],
        sources: tuple[Path, ...],
    ) -> None:
        self.name, self.quality, self.viewpoints = name, quality, tuple(viewpoints)
        self._pairs, self._sources = pairs, sources
        self._scores = {size: score(row) for size, row in pairs.items()}

    def __getitem__(self, size: int) -> Score:
        return self._scores[size]

    def __iter__(self) -> Iterator[int]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)

    @property
    def flip(self) -> dict[int, float]:
        return {size: score.flip for size, score in self.items()}

    @property
    def coverage(self) -> dict[int, float]:
        return {size: score.coverage for size, score in self.items()}

    @property
    def brightness(self) -> dict[int, float]:
        return {size: score.brightness for size, score in self.items()}

    @property
    def worst_view(self) -> dict[int, float]:
        return {size: score.worst_view for size, score in self.items()}

    @property
    def error(self) -> float:
        """At the worst size: the mean FLIP or, if more, how far past 5% coverage or brightness is out."""
        return max(score.error for score in self.values())

    @cached_property
    def sheet(self) -> Bytes:
        """(h, w, 4): a labelled picture of mesh, impostor and error, at every size."""
        return contact_sheet(self.viewpoints, self._pairs, self)

    @cached_property
    def worst_picture(self) -> Bytes:
        """(h, 3 * h, 3): the mesh, the impostor and the error, in the worst view at the largest size."""
        return side_by_side(max(self._pairs[max(self)], key=lambda pair: pair.flip or 0))

    def save_sheet(self, path: PathLike) -> None:
        """Write `sheet`, in the format that the file's suffix names, but never over one of the textures."""
        refuse_to_overwrite(Path(path), self._sources)
        save_picture(self.sheet, Path(path))

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return {
            "name": self.name,
            "quality": self.quality,
            "directions": len(self.viewpoints),
            "error": self.error,
            "sizes": {str(size): asdict(score) for size, score in self.items()},
        }

    def __str__(self) -> str:
        rows = (
            f"{size:4} px  {s.flip:5.3f}  {s.coverage:8.3f}  {s.brightness:10.3f}  {s.worst_view:10.1%}"
            for size, s in self.items()
        )
        title = f"{self.name}: error {self.error:.3f}, from {len(self.viewpoints)} unbaked directions"
        return "\n".join([title, "   size   FLIP  coverage  brightness  worst view", *rows])

    def __repr__(self) -> str:
        return f"<Report of {self.name!r}: error {self.error:.3f} at sizes {list(self)}>"
