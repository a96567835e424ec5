"""`Billboards`: many pictures that face the camera."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trompe.arguments import finite_array, number, one_of, require, vector
from trompe.billboards.pictures import Pictures
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.scene.drawable import NO_BOXES, DepthRegions
from trompe.scene.items import Collection, Items
from trompe.scene.options import (
    COLOR,
    HUGE,
    IMAGE_INDEX,
    OPACITY,
    POSITIONS,
    ROLL,
    Columns,
    Option,
    Options,
    directions,
    require_images,
    sides,
    within,
)
from trompe.scene.quads import PIVOT, UNITS, Pair, distance_range
from trompe.scene.settings import Setting, optional, switch
from trompe.scene.view import View
from trompe.scene.wind import MAX_SWAY

# One dispatch has threads for this many.
MAX_BILLBOARDS = 4_000_000
# Stored as a width, it means the width that keeps the picture's aspect ratio.
NATURAL_WIDTH = -1.0

# The spacing of the grid of anchors, in metres: see drawing/batch.py.
ANCHOR_SPACING = 1024.0
# The most pixels that a "px" is expected to have.
_MOST_PIXEL_RATIO = 4


def _sizes(name: str, value: Any, count: int) -> Floats:
    sizes = sides(name, value, count, most=2)
    require(name, sizes, (sizes >= 0) & (sizes <= HUGE), f"be from 0 to {HUGE:g}")
    return sizes if sizes.shape[1] == 2 else np.column_stack([np.full(len(sizes), NATURAL_WIDTH), sizes])


OPTIONS = Options(
    "billboard",
    positions=POSITIONS,
    size=Option("(2,)f4", (NATURAL_WIDTH, 1), _sizes),
    pivot=PIVOT,
    roll=ROLL,
    color=COLOR,
    opacity=OPACITY,
    image_index=IMAGE_INDEX,
    born=Option("f8", 0, within(-HUGE, HUGE)),
    axis=Option("(3,)f4", (0, 1, 0), directions),
    velocity=Option("(3,)f4", (0, 0, 0), within(-HUGE, HUGE, 3)),
)


FACINGS = ("view", "eye", "upright", "axis", "velocity")
ALPHAS = ("cutout", "blend", "add")
NORMALS = ("flat", "round", "up")

# At this slope, an item lies almost flat on the ground.
MAX_LEAN = 100


def _lean(name: str, value: Any) -> Floats:
    wind = vector(name, value)
    if np.abs(wind).max() > MAX_LEAN:
        raise TrompeError(
            f"{name} must be from {-MAX_LEAN} to {MAX_LEAN} along each axis, not {wind.tolist()}; "
            "it is a slope, and (0.3, 0, 0) is a breeze"
        )
    return wind


def _scale_curve(name: str, value: Any) -> tuple[Pair, Pair] | None:
    if value is None:
        return None
    points = finite_array(name, value)
    if points.shape != (2, 2) or points.min() < 0 or points.max() > HUGE or points[0, 0] > points[1, 0]:
        raise TrompeError(
            f"{name} must be ((distance, scale), (distance, scale)), the nearer first and none below 0, "
            f"not {value!r}"
        )
    near, near_scale, far, far_scale = points.ravel().tolist()
    return (near, near_scale), (far, far_scale)


class Billboards(Collection):
    """Pictures that face the camera, all drawn in one call.

    image: a path, a Pillow image or an array; or a list of them, which are packed together.
    grid: (columns, rows), to cut each image into pictures, row by row.

    For each item, or one value for all. `add` and `update` take them too, and attributes read them back:
    size: the height, 1 by default, with the width that the picture's shape gives; or (width, height).
    pivot: the point of the picture that lies at the position, by default its middle. (0, 0) is bottom left.
    roll: degrees anticlockwise about the pivot.
    color, opacity: multiply the picture's.
    image_index: which picture is shown, or which a flipbook starts from.
    born: the time at which a flipbook starts.
    axis: the picture's up, when it faces the "eye" or turns about an "axis".
    velocity: the picture's up, when it faces along "velocity". It moves nothing.

    For the collection, and all can be set later:
    units: "m" or "px", of `size`.
    facing: "view" lies parallel to the picture, and "eye" faces the camera's position. "upright" rotates
        about Y only, "axis" about each item's `axis`, and "velocity" about its `velocity`.
    stretch: seconds of its velocity that are added to the height of an item that faces along it.
    alpha: "cutout", "blend" or "add".
    threshold: the least alpha at which a cut-out is drawn, and at which an item shows in `Frame.ids`.
    softness: metres over which what is blended or added fades out before the geometry behind it.
    fps: pictures a second of a flipbook, which plays one image's grid, or else the whole list.
    loop: False shows an item from when it is born until its flipbook ends.
    crossfade: blend each picture of a flipbook into the next.
    fade_near, fade_far: the distances from the camera between which items fade in, and out.
    scale_by_distance: ((distance, scale), (distance, scale)); linear between them, and constant outside.
    fog: whether the scene's fog applies.
    lit: whether the sun and the sky light them.
    normals: they are lit as "flat" cards, as "round" balls, or as if they faced "up".
    casts_shadow, receives_shadow: only lit billboards receive shadows.
    wind: (x, y, z) by which the strongest gusts lean an item, for each unit of height above its pivot.
    sway: how much the scene's wind leans them, from 0 to 10. None is 1 for what looks like a plant: a cut-out
        in metres that stands upright or on an axis, and is no flipbook. For all else it is 0.
    """

    painter = "trompe.billboards.drawing.painter:BillboardPainter"
    _options = OPTIONS

    units = Setting(partial(one_of, choices=UNITS))
    facing = Setting(partial(one_of, choices=FACINGS))
    stretch = Setting(partial(number, low=0, high=1e6))
    alpha = Setting(partial(one_of, choices=ALPHAS))
    threshold = Setting(partial(number, low=0, high=1))
    softness = Setting(partial(number, low=0, high=1e12))
    fps = Setting(partial(number, low=0, high=1e6))
    loop = Setting(switch)
    crossfade = Setting(switch)
    fade_near = Setting(distance_range)
    fade_far = Setting(distance_range)
    scale_by_distance = Setting(_scale_curve)
    fog = Setting(switch)
    lit = Setting(switch)
    normals = Setting(partial(one_of, choices=NORMALS))
    casts_shadow = Setting(switch)
    receives_shadow = Setting(switch)
    wind = Setting(_lean)
    sway = optional(partial(number, low=0, high=MAX_SWAY))
    _known_extent: tuple[object, tuple[Floats, float]] | None = None

    def __init__(
        self,
        image: Any,
        positions: ArrayLike = (),
        *,
        grid: tuple[int, int] | None = None,
        size: ArrayLike | None = None,
        pivot: ArrayLike | None = None,
        roll: ArrayLike | None = None,
        color: ArrayLike | None = None,
        opacity: ArrayLike | None = None,
        image_index: ArrayLike | None = None,
        born: ArrayLike | None = None,
        axis: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        units: str = "m",
        facing: str = "view",
        stretch: float = 0.0,
        alpha: str = "cutout",
        threshold: float = 0.3,
        softness: float = 0.0,
        fps: float = 0.0,
        loop: bool = True,
        crossfade: bool = False,
        fade_near: ArrayLike | None = None,
        fade_far: ArrayLike | None = None,
        scale_by_distance: ArrayLike | None = None,
        fog: bool = True,
        lit: bool = False,
        normals: str = "flat",
        casts_shadow: bool = False,
        receives_shadow: bool = True,
        wind: ArrayLike = (0, 0, 0),
        sway: float | None = None,
        visible: bool = True,
        layers: int = 1,
    ) -> None:
        super().__init__(Items(MAX_BILLBOARDS, **OPTIONS.dtypes), visible, layers)
        self.units, self.facing, self.stretch = units, facing, stretch
        self.alpha, self.threshold, self.softness = alpha, threshold, softness
        self.fps, self.loop, self.crossfade = fps, loop, crossfade
        self.fade_near, self.fade_far, self.scale_by_distance = fade_near, fade_far, scale_by_distance
        self.fog, self.lit, self.normals = fog, lit, normals
        self.casts_shadow, self.receives_shadow = casts_shadow, receives_shadow
        self.wind, self.sway = wind, sway
        self._pictures = Pictures(image, grid)

        given = {"size": size, "pivot": pivot, "roll": roll, "color": color, "opacity": opacity}
        given |= {"image_index": image_index, "born": born, "axis": axis, "velocity": velocity}
        self.items.add(*self._first_values(positions, given))

    @property
    def pictures(self) -> Pictures:
        return self._pictures

    @property
    def is_animated(self) -> bool:
        return len(self) > 0 and bool(self.fps or np.any(self.wind))

    @property
    def drawn_sway(self) -> float:
        """`sway`, or its default where that is None."""
        is_plant = self.facing in ("upright", "axis") and self.alpha == "cutout" and self.units == "m"
        return float(is_plant and not self.fps) if self.sway is None else self.sway

    @property
    def sways(self) -> bool:
        return len(self) > 0 and self.drawn_sway > 0

    @property
    def max_scale(self) -> float:
        """The largest factor that `scale_by_distance` gives."""
        return max(scale for _, scale in self.scale_by_distance or [(0, 1)])

    def farthest(self, view: View) -> float:
        is_flat = self.facing in ("view", "eye") and not (np.any(self.wind) or (view.wind and self.sways))
        if self.units == "px" and not is_flat:
            return np.inf
        distances = view.distances((self.items["positions"] - view.origin).T)
        return float(distances.max(initial=0) + (0 if is_flat else self._extent()[1]))

    def depth_state(self, view: View, time: float) -> object:
        """view: the camera, marked as the sun's for a shadow map. Billboards show in no other depth map."""
        is_shown = self.visible and self.layers & view.layers
        if view.smallest or not (view.is_sun and self.casts_shadow and is_shown):
            return None
        if self.units == "px" or self.scale_by_distance or self.fade_near or self.fade_far:
            # Their sizes follow the camera, so this equals no earlier state.
            return object()
        anchor = np.round(view.origin / ANCHOR_SPACING).tolist()
        wind = view.wind if self.sways else None
        return self.settings_revision, self.items.revision, anchor, wind, (self.is_animated or wind) and time

    def depth_regions(self, view: View, time: float) -> DepthRegions:
        return DepthRegions(object(), self._boxes(view), np.zeros(1, np.int64))

    def shadowed_boxes(self, camera: View) -> Floats:
        return self._boxes(camera) if self.lit and self.receives_shadow else NO_BOXES

    def may_shade(self, camera: View, sun: View) -> bool:
        """Whether any of them may show in a shadow map's view."""
        low, high = (self._boxes(camera) if self.casts_shadow else NO_BOXES).transpose(1, 2, 0)
        return bool(sun.sees((low + high) / 2 - sun.origin[:, None], (high - low) / 2).any())

    def _boxes(self, camera: View) -> Floats:
        """One AABB round them all, if there are any."""
        if not len(self):
            return NO_BOXES
        box, radius = self._extent()
        if self.units == "px":
            farthest = np.linalg.norm(np.abs(box - camera.origin).max(axis=0)) if camera.perspective else 1
            radius *= _MOST_PIXEL_RATIO * float(farthest) / camera.focal_length
        return np.array([[box[0] - radius, box[1] + radius]])

    def _extent(self) -> tuple[Floats, float]:
        """The (2, 3) box round the positions, and how far a quad may reach from its own, in its units."""
        items, state = self.items, (self.settings_revision, self.items.revision)
        if self._known_extent is None or self._known_extent[0] != state:
            # However a quad rotates and leans, it stays within a few of its own sides.
            side = items["size"].max(initial=0) * max(self._pictures.aspects.max(), 1) * self.max_scale
            side += 2 * self.stretch * np.abs(items["velocity"]).max(initial=0)
            radius = 4 * side * (1 + np.abs(items["pivot"]).max(initial=0))
            ends = [(each.min(initial=np.inf), each.max(initial=-np.inf)) for each in items["positions"].T]
            self._known_extent = state, (np.array(ends).T, float(radius))
        return self._known_extent[1]

    def get(self, name: str, ids: ArrayLike | None = None) -> NDArray[Any]:
        """A copy of one option's values, for `ids` or for every item. A size is always (width, height)."""
        values = super().get(name, ids)
        if name == "size":
            natural = values[:, 1] * self._pictures.aspects[super().get("image_index", ids)]
            values[:, 0] = np.where(values[:, 0] == NATURAL_WIDTH, natural, values[:, 0])
        return values

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("image", "grid"):
            raise TrompeError(
                f"{name} is fixed; give a list of images, and choose with update(image_index=...)"
            )
        super().__setattr__(name, value)

    def _checked(self, given: dict[str, Any], count: int) -> Columns:
        values = super()._checked(given, count)
        require_images(values, len(self._pictures))
        return values
