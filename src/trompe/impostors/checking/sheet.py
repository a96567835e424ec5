"""The contact sheet: mesh, impostor and error, from every direction of a check."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trompe.geometry.arrays import Bytes, Floats
from trompe.impostors.checking.comparer import Viewpoint
from trompe.impostors.checking.metrics import SKY, LevelScore, Pair, Score, over
from trompe.impostors.checking.verdict import Verdict
from trompe.models.color import to_srgb

# Of more views than this, the worst are shown.
MAX_COLUMNS = 12
LEAST_TILE = 128
MAX_CLIP_LETTERS = 12
# It has room for a level's caption.
LEAST_LEVEL_TILE = 160
LEAST_WIDTH = 720
LABEL_WIDTH, LINE_HEIGHT, GAP = 96, 36, 2
BACKGROUND, TEXT, FAINT_TEXT = "#1c1f24", "#f2f4f7", "#a5adb8"
GRADE_COLORS = {"good": "#7fd99a", "doubtful": "#fac878", "bad": "#ff9c8f"}
ROWS = ("mesh", "impostor", "error")
# For errors evenly from 0 to 1.
HEAT = np.array([(0, 0, 0), (84, 20, 120), (190, 50, 110), (250, 140, 70), (255, 250, 190)]) / 255


def contact_sheet(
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
        draw.text((LABEL_WIDTH + column * pitch, 12), viewpoints[view].angles, FAINT_TEXT, small)
    for index, (size, row) in enumerate(pairs.items()):
        top = LINE_HEIGHT + index * block
        draw.text((10, top + 8), f"{size} px", TEXT, large)
        draw.text((LABEL_WIDTH, top + 8), _caption(scores[size]), TEXT, large)
        tops = range(top + LINE_HEIGHT, top + block, pitch)
        for label, y in zip(ROWS, tops, strict=True):
            draw.text((10, y + tile // 2 - 8), label, FAINT_TEXT, small)
        for column, view in enumerate(shown):
            pair, x = row[view], LABEL_WIDTH + column * pitch
            for picture, y in zip(panes(pair), tops, strict=True):
                # Enlarged without smoothing, so that the pixels can be seen.
                sheet.paste(Image.fromarray(picture).resize((tile, tile), Image.Resampling.NEAREST), (x, y))
            if clip := viewpoints[view].clip:
                moment = (
                    f"{clip.name.rpartition('|')[2][:MAX_CLIP_LETTERS]}, {viewpoints[view].seconds:.2f} s"
                )
                draw.text((x + 5, tops[-1] + tile - 20), moment, TEXT, small)
            if pair.flip is not None:
                draw.text((x + 5, tops[-1] + 4), f"{pair.flip:.3f}", TEXT, small)
    return np.array(sheet)


def with_verdict(below: Bytes, verdict: Verdict) -> Bytes:
    """A sheet with the verdict added above it."""
    lines = verdict.lines()
    top = LINE_HEIGHT // 2 * (len(lines) + 1)
    sheet = Image.new("RGBA", (below.shape[1], top + len(below)), BACKGROUND)
    sheet.paste(Image.fromarray(below), (0, top))
    draw = ImageDraw.Draw(sheet)
    draw.text((10, 8), verdict.grade, GRADE_COLORS[verdict.grade], ImageFont.load_default(18))
    draw.text((LABEL_WIDTH, 11), "\n".join(lines), TEXT, ImageFont.load_default(14))
    return np.array(sheet)


def with_levels(above: Bytes, pairs: Sequence[Sequence[Pair]], scores: Sequence[LevelScore]) -> Bytes:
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
        [panes(pair)[0] for pair in pairs[0]],
        *([panes(pair)[1] for pair in row] for row in pairs),
    ]
    for x, caption, column in zip(range(LABEL_WIDTH, width, pitch), captions, columns, strict=False):
        draw.text((x, len(above) + 11), caption, TEXT, small)
        for row, picture in enumerate(column):
            enlarged = Image.fromarray(picture).resize((tile, tile), Image.Resampling.NEAREST)
            sheet.paste(enlarged, (x, top + row * pitch))
    return np.array(sheet)


def panes(pair: Pair) -> list[Bytes]:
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
