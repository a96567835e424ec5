"""Billboards as quad.wgsl reads them: a `Billboard` for each item, and a `Style` for each collection."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trompe.billboards.billboards import ANCHOR_SPACING, NORMALS, Billboards
from trompe.geometry.arrays import Floats, Ints
from trompe.gpu.records import Record, share_constants, split_steps
from trompe.gpu.shaders import flags_of
from trompe.render.blending import BLENDING_FLAGS
from trompe.render.quads import packed_colors
from trompe.scene.quads import fade_limits

SHADER = "billboards/drawing/billboard.wgsl"
# The frame's flags that this shader reads. Any others would only compile the same shader again.
FRAME_FLAGS = BLENDING_FLAGS | {"FOG", "SHADOWS", "SKY_OCCLUSION"}

# Gusts repeat over ANCHOR_SPACING, and over these seconds.
GUST_PERIOD = 600.0

UNLIT, LIT, SHADOWED = range(3)
FACE_VIEW, FACE_EYE, FACE_AXIS = range(3)
# The billboards that the GPU's culling leaves are drawn in instances of this many.
QUADS_PER_INSTANCE = 256
share_constants(
    "BillboardConstants",
    ANCHOR_SPACING=ANCHOR_SPACING,
    QUADS_PER_INSTANCE=QUADS_PER_INSTANCE,
    FACE_VIEW=FACE_VIEW,
    FACE_EYE=FACE_EYE,
    FACE_AXIS=FACE_AXIS,
    **{f"{name.upper()}_NORMALS": index for index, name in enumerate(NORMALS)},
)

BILLBOARD = Record(
    "Billboard",
    size="vec2f",
    pivot="vec2f",
    axis="vec3f",
    length="f32",  # metres added to the height
    color="vec2u",  # with opacity, in 16 bits each
    born="i32",  # on the flipbook's clock: whole pictures, and the rest
    born_rest="f32",
    roll="f32",
    picture="u32",
    id="u32",
    style="u32",
)
STYLE = Record(
    "Style",
    fade="vec4f",
    scaling="vec4f",  # two distances, then the scale at each
    wind="vec3f",
    sway="f32",
    facing="u32",
    clock="i32",
    clock_rest="f32",
    first_picture="u32",
    flipbook_length="u32",  # 0 if it does not play
    loops="u32",
    crossfade="f32",
    pixels_per_unit="f32",  # 0 for metres
    first_hit="u32",
    shown="u32",
    casts_shadow="u32",
    normals="u32",
    takes_weather="u32",
    threshold="f32",
    additive="f32",
    softness="f32",
    takes_fog="f32",
    lighting="f32",  # UNLIT, LIT or SHADOWED
)
# anchor: relative to the camera. gust_phase: from 0 to 1.
BATCH_UNIFORMS = Record("BatchUniforms", anchor="vec3f", gust_phase="f32")

_FACINGS = {"view": FACE_VIEW, "eye": FACE_EYE}


def record_settings(billboards: Billboards) -> tuple[object, ...]:
    """The settings that `records_of` depends on."""
    return billboards.facing, billboards.stretch, billboards.fps, billboards.loop


def records_of(billboards: Billboards, rows: Ints | slice, style: int) -> NDArray[np.void]:
    """A removed item has no size."""
    items = billboards.items
    ids = items["id"][rows]
    records = BILLBOARD.pack(
        len(ids),
        size=items["size"][rows] * items.alive[rows, None],
        pivot=items["pivot"][rows],
        axis=items["axis"][rows] if billboards.facing in ("eye", "axis") else (0, 1, 0),
        color=packed_colors(items["color"][rows], items["opacity"][rows]),
        roll=np.radians(items["roll"][rows]),
        picture=items["image_index"][rows],
        id=ids,
        style=style,
    )
    if billboards.fps:
        records["born"], records["born_rest"] = flipbook_clock(billboards, items["born"][rows])
    if billboards.facing == "velocity":
        velocities = items["velocity"][rows]
        speeds = np.linalg.norm(velocities, axis=1, keepdims=True)
        np.divide(velocities, speeds, out=records["axis"], where=speeds > 0)
        records["length"] = speeds[:, 0] * billboards.stretch
    return records


def flipbook_clock(billboards: Billboards, seconds: ArrayLike) -> tuple[NDArray[np.int32], Floats]:
    """Time in pictures, as a whole part and a rest. That keeps differences exact after days of play."""
    pictures = np.asarray(seconds) * billboards.fps
    if billboards.loop:
        pictures = pictures % billboards.pictures.flipbook_length
    return split_steps(pictures, 1)


def style_of(billboards: Billboards, first_picture: int) -> NDArray[np.void]:
    """The fields that change with the frame are left at zero."""
    (near, near_scale), (far, far_scale) = billboards.scale_by_distance or ((0, 1), (0, 1))
    return STYLE.pack(
        fade=fade_limits(billboards.fade_near, billboards.fade_far),
        scaling=(near, far, near_scale, far_scale),
        wind=billboards.wind,
        sway=billboards.drawn_sway,
        facing=_FACINGS.get(billboards.facing, FACE_AXIS),
        first_picture=first_picture,
        flipbook_length=billboards.pictures.flipbook_length if billboards.fps else 0,
        loops=billboards.loop,
        crossfade=billboards.crossfade,
        pixels_per_unit=billboards.units == "px",
        casts_shadow=billboards.casts_shadow,
        normals=NORMALS.index(billboards.normals),
        takes_weather=takes_weather(billboards),
        threshold=billboards.threshold,
        additive=billboards.alpha == "add",
        softness=billboards.softness,
        takes_fog=billboards.fog,
        lighting=lighting_of(billboards),
    )


def lighting_of(billboards: Billboards) -> int:
    return (SHADOWED if billboards.receives_shadow else LIT) if billboards.lit else UNLIT


def takes_weather(billboards: Billboards) -> bool:
    """Whether snow lies on them and rain wets them, as on plants, but not on smoke, sparks or markers."""
    stands = billboards.facing in ("upright", "axis")
    is_solid = billboards.alpha == "cutout" or (billboards.alpha == "blend" and stands)
    return billboards.lit and billboards.units == "m" and is_solid


def flags_for(billboards: Billboards) -> frozenset[str]:
    """The shader features that this collection needs."""
    is_cut_out = billboards.alpha == "cutout"
    return flags_of(
        CUT_OUT=is_cut_out,
        ADDITIVE=billboards.alpha == "add",
        OWN_AXES=billboards.facing != "view",
        VARYING_LEVEL=billboards.facing != "view" or (billboards.fps and billboards.crossfade),
        FLIPBOOK=billboards.fps,
        CROSSFADE=billboards.fps and billboards.crossfade,
        BY_DISTANCE=billboards.fade_near or billboards.fade_far or billboards.scale_by_distance,
        SWAYING=np.any(billboards.wind),
        LIT=billboards.lit,
        SOFT=billboards.softness and not is_cut_out,
    )
