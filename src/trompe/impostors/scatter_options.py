"""What users may say of each instance of a Scatter, and how it is stored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.arguments import finite_array, per_item, regular_array, require
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import quaternion_from_yaw
from trompe.impostors.impostor import Impostor
from trompe.models.standing import scales_for
from trompe.scene.options import (
    COLOR,
    POSITIONS,
    ROLL,
    UNSET,
    Columns,
    Option,
    Options,
    as_quaternions,
    within,
)
from trompe.scene.wind import MAX_SWAY

# A still model is taken for a plant if more than this share of it is cut out, as leaves are.
PLANT_SHARE = 0.25


def _yaws(name: str, value: Any, count: int) -> Floats:
    return quaternion_from_yaw(ROLL.check(name, value, count).astype(np.float32))


def _rotations(name: str, value: Any, count: int) -> Floats:
    rotations = finite_array(name, value)
    if rotations.ndim == 0:
        raise TrompeError(f"{name} must be 3 angles or a quaternion; for an angle about Y, use yaw")
    return as_quaternions(name, per_item(name, rotations, count, 4 if rotations.shape[-1] == 4 else 3))


def _scales(name: str, value: Any, count: int) -> Floats:
    scales = finite_array(name, value)
    require(name, scales, (scales > 1e-12) & (scales < 1e12), "be more than 0, and below 1e12")
    if scales.shape[1:] == (3,) or (scales.shape == (3,) and count != 3):
        return per_item(name, scales, count, 3)
    return per_item(name, scales, count)[:, None]


def _heights(name: str, value: Any, count: int) -> Floats:
    heights = finite_array(name, value)
    require(name, heights, (heights > 0) & (heights < 1e9), "be more than 0, and below 1e9")
    return per_item(name, heights, count)


def _packed_tints(name: str, value: Any, count: int) -> NDArray[np.uint32]:
    """A byte for the square root of each linear channel, as the GPU takes it."""
    roots = np.rint(255 * np.sqrt(COLOR.check(name, value, count))).astype(np.uint32)
    return np.asarray(roots[:, 0] | roots[:, 1] << 8 | roots[:, 2] << 16)


def _unpacked_tints(packed: NDArray[np.uint32]) -> Floats:
    return COLOR.read(((packed[:, None] >> (0, 8, 16) & 255) / 255) ** 2)


def is_plant(impostor: Impostor) -> bool:
    share = impostor.statistics.leafiness if impostor.cut_out_share is None else impostor.cut_out_share
    return share > PLANT_SHARE and not impostor.clips


OPTIONS = Options(
    "scatter",
    positions=POSITIONS,
    yaw=Option("(4,)f4", (0, 0, 0, 1), _yaws),
    rotation=Option("(4,)f4", (0, 0, 0, 1), _rotations),
    scale=Option("(3,)f4", (1, 1, 1), _scales),
    height=Option("f4", UNSET, _heights),
    tint=Option("u4", 0xFFFFFF, _packed_tints, _unpacked_tints),
    sway=Option("f4", UNSET, within(0, MAX_SWAY)),
    animation=Option("u2", 0, within(0, 2**16 - 1, whole=True)),
    phase=Option("f4", 0, within(-1e6, 1e6)),
    speed=Option("f4", 1, within(-1e3, 1e3)),
    start=Option("f8", 0, within(-2e9, 2e9)),
)
# Only an animated impostor's instances have these.
PLAYING = ("animation", "phase", "speed", "start")


def require_clips(impostor: Impostor, name: str) -> None:
    if not impostor.clips:
        raise TrompeError(
            f"{name} needs an animated impostor, and {impostor.name!r} is still; "
            "bake it with animations=[...], or with --animation"
        )


def _clip_indices(impostor: Impostor, animation: Any) -> Ints:
    given, names = regular_array("animation", animation), [*impostor.animations]
    if given.dtype.kind in "iuf":
        require("animation", given, (given >= 0) & (given < len(names)), f"be from 0 to {len(names) - 1}")
        return given
    indices = np.full(given.shape, -1)
    for index, name in enumerate(names):
        indices[given == name] = index
    for other in dict.fromkeys(given[indices < 0].tolist()):
        indices[given == other] = names.index(impostor.clip(other).name)
    return indices


def checked_options(impostor: Impostor, given: dict[str, Any], count: int) -> Columns:
    """A yaw is stored as a rotation, and a height as a scale."""
    has_yaw, has_rotation = (given.get(name) is not None for name in ("yaw", "rotation"))
    if has_yaw and has_rotation:
        raise TrompeError("yaw and rotation both turn the instances; give one or the other")
    for name in PLAYING:
        if given.get(name) is not None:
            require_clips(impostor, name)
    if not impostor.clips:
        given = {name: value for name, value in given.items() if name not in PLAYING}
    elif given.get("animation") is not None:
        given = given | {"animation": _clip_indices(impostor, given["animation"])}
    if given.get("sway", 0) is None:
        given = given | {"sway": float(is_plant(impostor))}
    values = OPTIONS.checked(given, count)
    if (yaws := values.pop("yaw", None)) is not None and not has_rotation:
        values["rotation"] = yaws
    # Without a height, the scale is not multiplied: there may be millions.
    heights = values.pop("height", None)
    if heights is not None and (given["height"] is not None or "scale" not in values):
        growth = scales_for(heights.reshape(-1, 1), impostor.bounds, impostor.name)
        values["scale"] = values.get("scale", 1) * growth
    return values
