"""What a check found: its scores, its verdict and its pictures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from trompe.files import PathLike, refuse_to_overwrite
from trompe.geometry.arrays import Bytes
from trompe.impostors.checking.comparer import Comparer, Viewpoint
from trompe.impostors.checking.metrics import LevelScore, Pair, Score, score, sharpness
from trompe.impostors.checking.sheet import contact_sheet, panes, with_levels, with_verdict
from trompe.impostors.checking.verdict import judge
from trompe.impostors.impostor import Impostor
from trompe.models.levels.making import Level
from trompe.render.picture_files import MOVING_FORMATS, picture_format, save_picture

# A sheet that moves plays each clip once in this time, which slows most down. It has this many views.
FILM_FRAMES, FILM_SECONDS, FILM_COLUMNS = 24, 2.4, (4, 8)


class Report(Mapping[int, Score]):
    """A `Score` for each size in pixels: `report[192].flip`, or `report.flip[192]`.

    verdict: whether it is good, doubtful or bad, why, and what to try.
    levels: a `LevelScore` for each level of detail between the mesh and the impostor, the finest first.
    clips: for each clip of an animated impostor, its mean FLIP at each size.
    """

    def __init__(
        self,
        impostor: Impostor,
        quality: str,
        viewpoints: Sequence[Viewpoint],
        pairs: Mapping[int, Sequence[Pair]],
        sources: tuple[Path, ...],
        levels: Sequence[tuple[Level, Sequence[Pair]]],
        comparer: Comparer,
    ) -> None:
        self.name, self.quality, self.viewpoints = impostor.name, quality, tuple(viewpoints)
        self.verdict = judge(impostor, list(map(str, viewpoints)), pairs)
        self._pairs, self._sources = pairs, sources
        self._scores = {size: score(row) for size, row in pairs.items()}
        # It holds renderers, so it is kept only if there is a film to draw.
        self._filming = partial(comparer.pair, impostor) if impostor.clips else None
        self.clips = {
            name: {size: _mean_flip(compress(row, self._shows(name))) for size, row in pairs.items()}
            for name in impostor.animations
        }
        # A flat model may be edge on, or turned away, in all of a level's few views.
        levels = [(level, row) for level, row in levels if any(pair.mesh.any() for pair in row)]
        self._level_pairs = [row for _, row in levels]
        self.levels = tuple(
            LevelScore(
                **asdict(score(row)),
                triangles=level.model.triangle_count,
                switch_size=level.switch_size,
                sharpness=sharpness(row),
            )
            for level, row in levels
        )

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
        """The largest, over all sizes, of the mean FLIP and the errors past 5% in coverage and brightness."""
        return max(score.error for score in self.values())

    @cached_property
    def sheet(self) -> Bytes:
        """(h, w, 4): the verdict, then mesh, impostor and error at every size, and then the levels."""
        sheet = with_verdict(contact_sheet(self.viewpoints, self._pairs, self), self.verdict)
        return with_levels(sheet, self._level_pairs, self.levels) if self.levels else sheet

    @property
    def worst_viewpoint(self) -> Viewpoint:
        """That of the gravest fault, or else of the highest FLIP at the largest size."""
        return self.viewpoints[self._worst]

    @cached_property
    def _worst(self) -> int:
        highest = int(np.argmax([pair.flip or 0 for pair in self._pairs[max(self)]]))
        return next((each.view for each in self.verdict.findings if each.view is not None), highest)

    @cached_property
    def worst_picture(self) -> Bytes:
        """(h, 3 * h, 3): the mesh, the impostor and the error, from `worst_viewpoint` at the largest size."""
        return np.hstack(panes(self._pairs[max(self)][self._worst]))

    def save_sheet(self, path: PathLike) -> None:
        """Write `sheet`, in the format that the file's suffix names, but never over one of the textures.

        For an animated impostor, a PNG or WebP moves instead: its worst views play through their clips.
        """
        path = Path(path)
        refuse_to_overwrite(path, self._sources)
        if self._filming and picture_format(path) in MOVING_FORMATS:
            views = self._filmed_views()
            first, *rest = (self._film_frame(views, frame / FILM_FRAMES) for frame in range(FILM_FRAMES))
            save_picture(first, path, then=rest, seconds=FILM_SECONDS)
        else:
            save_picture(self.sheet, path)

    def _shows(self, clip: str) -> list[bool]:
        return [each.clip is not None and each.clip.name == clip for each in self.viewpoints]

    def _filmed_views(self) -> list[int]:
        """That of the gravest fault, the worst of each clip, and then the worst of the rest."""
        ranked = np.argsort([-(pair.flip or 0) for pair in self._pairs[max(self)]], kind="stable").tolist()
        of_each_clip = {self.viewpoints[view].clip: view for view in reversed([self._worst, *ranked])}
        views = dict.fromkeys([self._worst, *sorted(of_each_clip.values(), key=ranked.index), *ranked])
        return list(views)[: np.clip(len(self.clips), *FILM_COLUMNS)]

    def _film_frame(self, views: Sequence[int], progress: float) -> Bytes:
        assert self._filming
        moments = {view: self.viewpoints[view].later(progress) for view in views}
        pairs = {size: [self._filming(each, view, size) for view, each in moments.items()] for size in self}
        return with_verdict(contact_sheet([*moments.values()], pairs, self), self.verdict)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        clips = {name: {str(size): flip for size, flip in row.items()} for name, row in self.clips.items()}
        return {
            "name": self.name,
            "quality": self.quality,
            "directions": len(self.viewpoints),
            "error": self.error,
            "verdict": asdict(self.verdict),
            "sizes": {str(size): asdict(score) for size, score in self.items()},
            **({"clips": clips} if clips else {}),
            **({"levels": [asdict(level) for level in self.levels]} if self.levels else {}),
        }

    def lines(self) -> list[str]:
        """Those of `str(report)`."""
        rows = (
            f"{size:4} px  {s.flip:5.3f}  {s.coverage:8.3f}  {s.brightness:10.3f}  {s.worst_view:10.1%}"
            for size, s in self.items()
        )
        title = f"{self.name}: error {self.error:.3f}, from {len(self.viewpoints)} unbaked directions"
        levels = [
            f"{index:7}  {s.triangles:9,}  {s.switch_size:5.0f} px  {s.coverage:8.3f}  {s.brightness:10.3f}  "
            f"{s.sharpness:9.3f}"
            for index, s in enumerate(self.levels, 1)
        ]
        if levels:
            levels.insert(0, "  level  triangles     up to  coverage  brightness  sharpness")
        clips = [
            f"  {name}: FLIP {', '.join(f'{flip:.3f} at {size} px' for size, flip in row.items())}"
            for name, row in self.clips.items()
        ]
        header = "   size   FLIP  coverage  brightness  worst view"
        return [title, header, *rows, *clips, *levels, *str(self.verdict).splitlines()]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def __repr__(self) -> str:
        return f"<Report of {self.name!r}: {self.verdict.grade}, error {self.error:.3f} at {list(self)}>"


def _mean_flip(pairs: Iterable[Pair]) -> float:
    return float(np.mean([pair.flip for pair in pairs if pair.flip is not None] or 0))
