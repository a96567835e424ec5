"""The options of a decal: how each is checked and stored, its default, and those that copy a camera."""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trompe.arguments import finite_array, instance_of, one_of, per_item, require
from trompe.decals.fading import PROJECTOR_ANGLES
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.scene.actor import Actor
from trompe.scene.camera import ALL_LAYERS, USUAL_FAR, Camera
from trompe.scene.options import (
    COLOR,
    HUGE,
    IMAGE_INDEX,
    OPACITY,
    POSITIONS,
    ROLL,
    UNSET,
    Option,
    Options,
    directions,
    sides,
    within,
)


class DecalOptions(TypedDict, total=False):
    """Each takes one value for all decals, or an array with a row for each. None gives the default.

    size: a box's width, height and depth in metres. By default the height keeps the image's shape, and
        the depth is half the width.
    up: where the picture's top points; by default +Y, or -Z on level ground. roll: degrees anticlockwise.
    fov: vertical, in degrees. It makes a projector, which stands at its position and paints from `near` to
        `far`. aspect: its width over its height; by default the image's. shift: how far the picture's centre
        is right of and above its axis, in half pictures.
    occlusion: paint only what it sees. By default projectors do, and boxes do not.
    image_index: which of the collection's images.
    color: an sRGB tint. opacity: from 0 to 1. order: higher lies on top; among equals, the later does.
    paint: how much of the surface's colour it replaces; 0 for a dent, a puddle or a light.
    roughness, metalness: by default the surface keeps its own.
    emission: how brightly the picture glows. bump: the strength of its normal map.
    fade_angles: the degrees from face on between which it fades out; (180, 180) paints back faces too.
    fade_ends: the share of its depth over which it fades at each end; for a projector, at the far end.
    receiver_layers: a bit mask. It paints objects whose `layers` share a bit with it.
    born, lifetime, fade_in, fade_out: in seconds. With a lifetime, `born` is 0 by default.
    attach_to: an Actor that it moves and hides with. Positions and directions are given in the world, as
        they are now. paints_others: whether it paints anything but that actor. By default
        projectors do, and boxes do not, unless the actor has no model.
    """

    size: ArrayLike | None
    up: ArrayLike | None
    roll: ArrayLike | None
    fov: ArrayLike | None
    aspect: ArrayLike | None
    near: ArrayLike | None
    far: ArrayLike | None
    shift: ArrayLike | None
    occlusion: ArrayLike | None
    image_index: ArrayLike | None
    color: ArrayLike | None
    opacity: ArrayLike | None
    order: ArrayLike | None
    paint: ArrayLike | None
    roughness: ArrayLike | None
    metalness: ArrayLike | None
    emission: ArrayLike | None
    bump: ArrayLike | None
    fade_angles: ArrayLike | None
    fade_ends: ArrayLike | None
    receiver_layers: ArrayLike | None
    born: ArrayLike | None
    lifetime: ArrayLike | None
    fade_in: ArrayLike | None
    fade_out: ArrayLike | None
    attach_to: Actor | list[Actor | None] | None
    paints_others: ArrayLike | None


SMALLEST, LARGEST = 1e-9, 1e9


def _sizes(name: str, value: Any, count: int) -> NDArray[Any]:
    sizes = sides(name, value, count, most=3)
    require(name, sizes, (sizes >= SMALLEST) & (sizes <= LARGEST), "be positive, from 1e-9 to 1e9")
    return np.pad(sizes, [(0, 0), (0, 3 - sizes.shape[1])], constant_values=UNSET)


def _angles(name: str, value: Any, count: int) -> NDArray[Any]:
    angles = within(0, 180, 2)(name, value, count)
    require(name, angles, angles[:, 0] <= angles[:, 1], "start before they end")
    return angles


def _actors(name: str, value: Any, count: int) -> NDArray[Any]:
    actors = value if isinstance(value, list | tuple | np.ndarray) else [value]
    checked = (None if actor is None else instance_of(name, actor, Actor) for actor in actors)
    return per_item(name, np.fromiter(checked, object), count)


_SHARE, _SWITCH = within(0, 1), within(0, 1, whole=True)
_LENGTH, _SECONDS = within(SMALLEST, LARGEST), within(0, HUGE)

OPTIONS = Options(
    "decal",
    positions=POSITIONS,
    directions=Option("(3,)f8", (0, -1, 0), directions),
    size=Option("(3,)f8", (1, UNSET, UNSET), _sizes),
    up=Option("(3,)f8", (0, 0, 0), directions, lambda up: np.where(up.any(axis=1, keepdims=True), up, UNSET)),
    roll=ROLL,
    fov=Option("f8", 0, within(0.001, 179), lambda fov: np.where(fov > 0, fov, UNSET)),
    aspect=Option("f8", UNSET, within(1e-4, 1e4)),
    near=Option("f8", 0.1, _LENGTH),
    far=Option("f8", 100, _LENGTH),
    shift=Option("(2,)f8", (0, 0), within(-100, 100, 2)),
    occlusion=Option("f2", UNSET, _SWITCH),
    image_index=IMAGE_INDEX,
    color=COLOR,
    opacity=OPACITY,
    order=Option("i4", 0, within(-LARGEST, LARGEST, whole=True)),
    paint=Option("f4", 1, _SHARE),
    roughness=Option("f4", UNSET, _SHARE),
    metalness=Option("f4", UNSET, _SHARE),
    emission=Option("f4", 0, within(0, 10_000)),
    bump=Option("f4", 1, within(-100, 100)),
    fade_angles=Option("(2,)f4", (UNSET, UNSET), _angles),
    fade_ends=Option("f4", 0.15, within(0, 0.5)),
    receiver_layers=Option("i8", ALL_LAYERS, within(0, ALL_LAYERS, whole=True)),
    born=Option("f8", UNSET, within(-HUGE, HUGE)),
    lifetime=Option("f8", np.inf, within(SMALLEST, HUGE)),
    fade_in=Option("f4", 0, _SECONDS),
    fade_out=Option("f4", 0, _SECONDS),
    attach_to=Option("O", None, _actors),
    paints_others=Option("f2", UNSET, _SWITCH),
)


def camera_lens(camera: Camera, aspect: float) -> dict[str, Any]:
    instance_of("camera", camera, Camera).check()
    _, up, back = camera.axes
    far = camera.far if np.isfinite(camera.far) else camera.near + USUAL_FAR
    lens = {"positions": [camera.position], "directions": -back, "up": up, "occlusion": True}
    if camera.height is None:
        return {**lens, "fov": camera.fov, "near": camera.near, "far": far}
    size = (camera.height * aspect, camera.height, far - camera.near)
    middle = camera.position - back * (camera.near + far) / 2
    return {**lens, "positions": [middle], "size": size, "fade_ends": 0, "fade_angles": PROJECTOR_ANGLES}


def pinhole_lenses(intrinsics: ArrayLike, poses: ArrayLike, sizes: Floats, convention: str) -> dict[str, Any]:
    """sizes: (n or 1, 2), the pictures' widths and heights in pixels."""
    matrices, poses = (
        _matrices("intrinsics", intrinsics, [(3, 3)]),
        _matrices("poses", poses, [(4, 4), (3, 4)]),
    )
    for name, length in (("intrinsics", len(matrices)), ("images", len(sizes))):
        if length not in (1, len(poses)):
            raise TrompeError(f"there are {length} {name} for {len(poses)} poses; give one, or one for each")
    focal_lengths, centres = matrices[:, [0, 1], [0, 1]], matrices[:, :2, 2]
    is_pinhole = np.abs(matrices[:, [0, 1, 2, 2, 2], [1, 0, 0, 1, 2]] - (0, 0, 0, 0, 1)) < 1e-6
    form = "be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with fx and fy positive"
    require("intrinsics", matrices, is_pinhole.all(axis=1) & (focal_lengths > 0).all(axis=1), form)
    rotations = poses[:, :3, :3]
    is_rigid = np.abs(rotations @ rotations.swapaxes(1, 2) - np.eye(3)).max(axis=(1, 2)) < 1e-3
    require(
        "poses",
        poses,
        is_rigid & (np.linalg.det(rotations) > 0),
        "only turn and move, with no scale or mirror",
    )

    forward = {"opencv": 1, "opengl": -1}[one_of("convention", convention, ("opencv", "opengl"))]
    tangents = sizes / 2 / focal_lengths
    return {
        "positions": poses[:, :3, 3],
        "directions": rotations[..., 2] * forward,
        "up": rotations[..., 1] * -forward,
        "fov": np.degrees(2 * np.arctan(tangents[:, 1])),
        "aspect": tangents[:, 0] / tangents[:, 1],
        # Pixels' centres are at whole numbers, and rows run down.
        "shift": (1 - 2 * (centres + 0.5) / sizes) * (1, -1),
    }


def _matrices(name: str, value: ArrayLike, shapes: Sequence[tuple[int, int]]) -> Floats:
    matrices = finite_array(name, value)
    if matrices.shape[-2:] not in shapes or matrices.ndim > 3 or not matrices.size:
        raise TrompeError(f"{name} must have shape {shapes[0]}, or be a stack of such, not {matrices.shape}")
    return matrices.reshape(-1, *matrices.shape[-2:])
