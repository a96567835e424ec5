"""What a check found: its scores, and its contact sheet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trompe.files import PathLike, refuse_to_overwrite
from trompe.geometry.arrays import Bytes, Floats
from trompe.impostors.checking.comparer import Viewpoint
from trompe.impostors.checking.metrics import SKY, LevelScore, Pair, Score, over, score, sharpness
from trompe.models.color import to_srgb
from trompe.models.levels.making import Level
from trompe.render.frame import save_picture

# Of more views than this, the worst are shown.
MAX_COLUMNS = 12
LEAST_TILE = 128
# It has room for a level's caption.
LEAST_LEVEL_TILE = 160
LEAST_WIDTH = 720
LABEL_WIDTH, LINE_HEIGHT, GAP = 96, 36, 2
BACKGROUND, TEXT, FAINT_TEXT = "#1c1f24", "#f2f4f7", "#a5adb8"
ROWS = ("mesh", "impostor", "error")
# For errors evenly from 0 to 1.
HEAT = np.array([(0, 0, 0), (84, 20, 120), (190, 50, 110), (250, 140, 70), (255, 250, 190)]) / 255


class Report(Mapping[int, Score]):
    """A `Score` for each size in pixels: `report[192].flip`, or `report.flip[192]`.

    levels: a `LevelScore` for each level of detail between the mesh and the impostor, the finest first.
    """

    def __init__(
        self,
        name: str,
        quality: str,
        viewpoints: Sequence[Viewpoint],
        pairs: Mapping[int, Sequence[Pair]],
        sources: tuple[Path, ...],
        levels: Sequence[tuple[Level, Sequence[Pair]]] = (),
    ) -> None:
        self.name, self.quality, self.viewpoints = name, quality, tuple(viewpoints)
        self._pairs, self._sources = pairs, sources
        self._scores = {size: score(row) for size, row in pairs.items()}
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
        """(h, w, 4): a labelled picture of mesh, impostor and error, at every size, and then the levels."""
        sheet = _contact_sheet(self.viewpoints, self._pairs, self)
        return _with_levels(sheet, self._level_pairs, self.levels) if self.levels else sheet

    @cached_property
    def worst_picture(self) -> Bytes:
        """(h, 3 * h, 3): the mesh, the impostor and the error, in the worst view at the largest size."""
        return np.hstack(_pictures(max(self._pairs[max(self)], key=lambda pair: pair.flip or 0)))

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
        return [title, "   size   FLIP  coverage  brightness  worst view", *rows, *levels]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def __repr__(self) -> str:
        return f"<Report of {self.name!r}: error {self.error:.3f} at sizes {list(self)}>"


def _contact_sheet(
    viewpoints: Sequence[Viewpoint], pairs: Mapping[int, Sequence[Pair]], scores: Mapping[int, Score]
) -> Bytes:
    """(h, w, 4). Each size has a row each of mesh, impostor and error, and each view has a column."""
    errors = np.max([[pair.flip or 0 for pair in row] for row in pairs.values()], axis=0)
    shown = sorted(np.argsort(-errors, kind="stable")[:MAX_COLUMNS].tolist())
    tile = max(*pairs, LEAST_TILE)
    pitch = tile + GAP
    block = LINE_HEIGHT + len(ROWS) * pitch
    width = max(LABEL_WIDTH + len(shown) * pitch, LEAST_WIDTH)
    sheet = Image.new("RGBA", (width, LINE_HEIGHT + len(pairs) * block), BACKGROUND)
    draw, large, small = ImageDraw.Draw(sheet), ImageFont.load_default(18), ImageFont.load_default(14)

    draw.text((10, 12), "from", FAINT_TEXT, small)
    for column, view in enumerate(shown):
        azimuth, elevation = map(round, viewpoints[view])
        draw.text((LABEL_WIDTH + column * pitch, 12), f"{azimuth}° round, {elevation}° up", FAINT_TEXT, small)
    for index, (size, row) in enumerate(pairs.items()):
        top = LINE_HEIGHT + index * block
        draw.text((10, top + 8), f"{size} px", TEXT, large)
        draw.text((LABEL_WIDTH, top + 8), _caption(scores[size]), TEXT, large)
        tops = range(top + LINE_HEIGHT, top + block, pitch)
        for label, y in zip(ROWS, tops, strict=True):
            draw.text((10, y + tile // 2 - 8), label, FAINT_TEXT, small)
        for column, view in enumerate(shown):
            pair, x = row[view], LABEL_WIDTH + column * pitch
            for picture, y in zip(_pictures(pair), tops, strict=True):
                # Enlarged without smoothing, so that the pixels can be seen.
                sheet.paste(Image.fromarray(picture).resize((tile, tile), Image.Resampling.NEAREST), (x, y))
            if pair.flip is not None:
                draw.text((x + 5, tops[-1] + 4), f"{pair.flip:.3f}", TEXT, small)
    return np.array(sheet)


def _with_levels(above: Bytes, pairs: Sequence[Sequence[Pair]], scores: Sequence[LevelScore]) -> Bytes:
    """A sheet with a column added below it for the mesh and for each level. Each view has a row."""
    tile = max(len(pairs[0][0].mesh), LEAST_LEVEL_TILE)
    pitch, top = tile + GAP, len(above) + 2 * LINE_HEIGHT
    width = max(above.shape[1], LABEL_WIDTH + (len(pairs) + 1) * pitch)
    sheet = Image.new("RGBA", (width, top + len(pairs[0]) * pitch), BACKGROUND)
    sheet.paste(Image.fromarray(above))
    draw, large, small = ImageDraw.Draw(sheet), ImageFont.load_default(18), ImageFont.load_default(14)
    draw.text((10, len(above) + 8), "levels", TEXT, large)
    captions = ["mesh"] + [
        f"{s.triangles:,} triangles\nup to {s.switch_size:.0f} px\n"
        f"cover {s.coverage:.2f}, light {s.brightness:.2f}"
        for s in scores
    ]
    columns = [
        [_pictures(pair)[0] for pair in pairs[0]],
        *([_pictures(pair)[1] for pair in row] for row in pairs),
    ]
    for x, caption, column in zip(range(LABEL_WIDTH, width, pitch), captions, columns, strict=False):
        draw.text((x, len(above) + 11), caption, TEXT, small)
        for row, picture in enumerate(column):
            enlarged = Image.fromarray(picture).resize((tile, tile), Image.Resampling.NEAREST)
            sheet.paste(enlarged, (x, top + row * pitch))
    return np.array(sheet)


def _pictures(pair: Pair) -> list[Bytes]:
    """One (h, w, 3) for each of `ROWS`."""
    pictures = to_srgb(over(pair.mesh, SKY)), to_srgb(over(pair.impostor, SKY)), _heat(pair.errors)
    return [np.rint(picture * 255).astype(np.uint8) for picture in pictures]


def _caption(score: Score) -> str:
    return (
        f"FLIP {score.flip:.3f}    coverage {score.coverage:.3f}    brightness {score.brightness:.3f}    "
        f"worst view {score.worst_view:.1%} off"
    )


def _heat(errors: Floats) -> Floats:
    stops = np.linspace(0, 1, len(HEAT))
    return np.dstack([np.interp(errors, stops, channel) for channel in HEAT.T])
