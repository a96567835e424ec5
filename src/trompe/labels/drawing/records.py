"""Labels as the shaders read them."""

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Ints
from trompe.gpu.fixed_point import split_steps
from trompe.gpu.records import Record, share_constants
from trompe.labels.labels import Labels
from trompe.labels.text.layout import ALIGNMENTS, ASCENT, DESCENT
from trompe.models.color import LUMINANCE
from trompe.render.painter import FrameJob
from trompe.render.quads import packed_colors
from trompe.scene.items import Items
from trompe.scene.quads import fade_limits

# Edges are blended in linear light, where bright ink looks bolder than it is and dark ink thinner, by up to
# this many pixels. Moving them back gives small text the weight that it has in other programs.
GLARE = 0.13
share_constants("LabelConstants", ASCENT=ASCENT, DESCENT=DESCENT, GLARE=GLARE)

LABEL = Record(
    "Label",
    metres="vec3i",  # the position is this plus `rest`
    size="f32",
    rest="vec3f",
    outline="f32",
    color="vec2u",  # with opacity, in 16 bits each
    outline_color="vec2u",
    darkness="vec2f",  # of the fill and the outline against what each lies on, from -1 to 1
    pivot="vec2f",
    offset="vec2f",
    turn="vec2f",
    width="f32",
    lines="f32",
    first_letter="u32",
    letters="u32",
    id="u32",
)
# A glyph in its place in a text: see `Layout.places`.
LETTER = Record("Letter", x="f32", y="f32", line="f32", line_width="f32", cell="u32")
STYLE = Record(
    "LabelStyle",
    eye_metres="vec3i",
    pixel_ratio="f32",  # 0 for metres
    eye_rest="vec3f",
    first_hit="u32",
    fade="vec4f",
    align="f32",
    line_spacing="f32",
    depth_bias="f32",
    depth_test="u32",
    snap="u32",
    first_anchor="u32",
)


def label_records(items: Items, rows: Ints | slice, first_letters: Ints) -> NDArray[np.void]:
    metres, rest = split_steps(items["positions"][rows], 1)
    roll = np.radians(items["roll"][rows])
    color, outline_color, opacity = (items[name][rows] for name in ("color", "outline_color", "opacity"))
    fill, outline = (np.sqrt((each * LUMINANCE).sum(axis=1)) for each in (color, outline_color))
    # What is behind a label is not known, but dark ink is for light backgrounds.
    darkness = np.maximum(1 - 2 * np.column_stack([fill, outline]), 0)
    # Bright ink gives up only half, or thin strokes would turn grey.
    np.copyto(darkness[:, 0], np.maximum(outline - fill, -0.5), where=items["outline"][rows] > 0)
    same_names = ("size", "outline", "pivot", "offset", "width", "lines", "letters", "id")
    return LABEL.pack(
        len(roll),
        metres=metres,
        rest=rest,
        color=packed_colors(color, opacity),
        outline_color=packed_colors(outline_color, opacity),
        darkness=darkness,
        turn=np.column_stack([np.cos(roll), np.sin(roll)]),
        first_letter=first_letters,
        **{name: items[name][rows] for name in same_names},
    )


def style_record(labels: Labels, job: FrameJob, first_hit: int, first_anchor: int) -> NDArray[np.void]:
    eye_metres, eye_rest = split_steps(job.view.origin, 1)
    return STYLE.pack(
        eye_metres=eye_metres,
        eye_rest=eye_rest,
        pixel_ratio=job.pixel_ratio if labels.units == "px" else 0,
        first_hit=first_hit,
        fade=fade_limits(labels.fade_near, labels.fade_far),
        align=ALIGNMENTS[labels.align],
        line_spacing=labels.line_spacing,
        depth_bias=labels.depth_bias,
        depth_test=bool(labels.depth_test),
        snap=labels.is_snapped,
        first_anchor=first_anchor,
    )
