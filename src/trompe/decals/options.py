"""The options of a decal: how each is checked and stored, its default, and those that copy a camera."""

from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trompe.arguments import instance_of, per_item, require
from trompe.decals.fading import PROJECTOR_ANGLES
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
    right, up, back = camera.axes
    aspect *= camera.pixel_aspect
    far = camera.far if np.isfinite(camera.far) else camera.near + USUAL_FAR
    lens = {"positions": [camera.position], "directions": -back, "up": up, "occlusion": True}
    if camera.height is None:
        # With square pixels, each of several images keeps its own shape.
        shape = {"shift": camera.shift, "aspect": None if camera.pixel_aspect == 1 else aspect}
        return {**lens, "fov": camera.fov, "near": camera.near, "far": far, **shape}
    size = (camera.height * aspect, camera.height, far - camera.near)
    middle = camera.position - back * (camera.near + far) / 2 + camera.shift * size[:2] / 2 @ [right, up]
    return {**lens, "positions": [middle], "size": size, "fade_ends": 0, "fade_angles": PROJECTOR_ANGLES}
