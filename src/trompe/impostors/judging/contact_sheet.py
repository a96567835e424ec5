"""The picture of a check: for each size, a row each of mesh, impostor and error, with a column to a view."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trompe.geometry.arrays import Bytes, Floats
from trompe.impostors.judging.likeness import SKY, Pair, Score, over
from trompe.impostors.judging.viewpoints import Viewpoint
from trompe.models.color import to_srgb

# Of more views than this, the worst are shown.
MAX_COLUMNS = 12
LEAST_TILE = 128
LEAST_WIDTH = 720
LABEL_WIDTH, LINE_HEIGHT, GAP = 96, 36, 2
PAPER, INK, FAINT_INK = "#1c1f24", "#f2f4f7", "#a5adb8"
ROWS = ("mesh", "impostor", "error")
# For errors evenly from 0 to 1.
HEAT = np.array([(0, 0, 0), (84, 20, 120), (190, 50, 110), (250, 140, 70), (255, 250, 190)]) / 255


def contact_sheet(
    viewpoints: Sequence[Viewpoint], pairs: Mapping[int, Sequence[Pair]], scores: Mapping[int, Score]
) -> Bytes:
    """(h, w, 4). Small pictures are enlarged without smoothing, so that their pixels can be seen."""
    errors = np.max([[pair.flip or 0 for pair in row] for row in pairs.values()], axis=0)
    shown = sorted(np.argsort(-errors, kind="stable")[:MAX_COLUMNS].tolist())
    tile = max(*pairs, LEAST_TILE)
    pitch = tile + GAP
    block = LINE_HEIGHT + len(ROWS) * pitch
    width = max(LABEL_WIDTH + len(shown) * pitch, LEAST_WIDTH)
    sheet = Image.new("RGBA", (width, LINE_HEIGHT + len(pairs) * block), PAPER)
    pen, large, small = ImageDraw.Draw(sheet), ImageFont.load_default(18), ImageFont.load_default(14)

    pen.text((10, 12), "from", FAINT_INK, small)
    for column, view in enumerate(shown):
        azimuth, elevation = map(round, viewpoints[view])
        pen.text((LABEL_WIDTH + column * pitch, 12), f"{azimuth}° round, {elevation}° up", FAINT_INK, small)
    for index, (size, row) in enumerate(pairs.items()):
        top = LINE_HEIGHT + index * block
        pen.text((10, top + 8), f"{size} px", INK, large)
        pen.text((LABEL_WIDTH, top + 8), _caption(scores[size]), INK, large)
        tops = range(top + LINE_HEIGHT, top + block, pitch)
        for label, y in zip(ROWS, tops, strict=True):
            pen.text((10, y + tile // 2 - 8), label, FAINT_INK, small)
        for column, view in enumerate(shown):
            pair, x = row[view], LABEL_WIDTH + column * pitch
            for picture, y in zip(_pictures(pair), tops, strict=True):
                sheet.paste(Image.fromarray(picture).resize((tile, tile), Image.Resampling.NEAREST), (x, y))
            if pair.flip is not None:
                pen.text((x + 5, tops[-1] + 4), f"{pair.flip:.3f}", INK, small)
    return np.array(sheet)


def side_by_side(pair: Pair) -> Bytes:
    return np.hstack(_pictures(pair))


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
