"""`Billboards`: many pictures that turn to the camera."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import number, one_of, rows
from trompe.billboards.drawing.painter import BillboardPainter
from trompe.billboards.options import ALPHAS, FACINGS, NORMALS, UNITS, distance_span, lean, scale_curve
from trompe.billboards.pictures import Pictures
from trompe.billboards.traits import COLUMNS, MAX_BILLBOARDS, checked_traits
from trompe.geometry.arrays import Ints
from trompe.render.items import Collection, Items
from trompe.render.settings import Setting, switch


class Billboards(Collection):
    """Pictures that turn to the camera, all drawn in one call.

    image: a path, a Pillow image or an array; or a list of them, which are packed together.
    grid: (columns, rows), to cut each image into pictures, row by row.

    For each item, or one value for all. `add` takes them too, and `update` changes them:
    size: the height, with the width that the picture's shape gives; or (width, height).
    pivot: the point of the picture that lies at the position. (0, 0) is its bottom left, (1, 1) top right.
    roll: degrees anticlockwise about the pivot.
    color, opacity: multiply the picture's.
    image_index: which picture is shown, or which a flipbook starts from.
    born: the time at which a flipbook starts.
    axis: the picture's up, when it faces the "eye" or turns about an "axis".
    velocity: the picture's up, when it faces along "velocity". It moves nothing.

    For the collection, and all can be set later:
    units: "m" or "px", of `size`.
    facing: the "view" plane; the "eye"; or the eye as far as turning "upright" about Y, about each item's
        "axis" or about its "velocity" allows.
    stretch: seconds of its velocity that are added to the height of an item that faces along it.
    alpha: "cutout", "blend" or "add".
    threshold: the alpha from which a pixel is drawn if cut out, and is the item's in `Frame.ids`.
    softness: metres over which what is blended or added fades out before the geometry behind it.
    fps: pictures a second of a flipbook, which plays one image's grid, or else the whole list.
    loop: False shows an item from when it is born until its flipbook ends.
    crossfade: blend each picture of a flipbook into the next.
    fade_near, fade_far: the distances from the camera between which items fade in, and out.
    scale_by_distance: ((distance, scale), (distance, scale)); straight between them, and level outside.
    fog: whether the scene's fog applies.
    lit: whether the sun and the sky light them, as "flat" cards, "round" balls or facing "up": `normals`.
    casts_shadow, receives_shadow: only what is lit receives any.
    wind: (x, y, z) by which the strongest gusts lean an item, for each unit of height above its pivot.
    """

    painter = BillboardPainter

    units = Setting(partial(one_of, choices=UNITS))
    facing = Setting(partial(one_of, choices=FACINGS))
    stretch = Setting(partial(number, low=0, high=1e6))
    alpha = Setting(partial(one_of, choices=ALPHAS))
    threshold = Setting(partial(number, low=0, high=1))
    softness = Setting(partial(number, low=0, high=1e12))
    fps = Setting(partial(number, low=0, high=1e6))
    loop = Setting(switch)
    crossfade = Setting(switch)
    fade_near = Setting(distance_span)
    fade_far = Setting(distance_span)
    scale_by_distance = Setting(scale_curve)
    fog = Setting(switch)
    lit = Setting(switch)
    normals = Setting(partial(one_of, choices=NORMALS))
    casts_shadow = Setting(switch)
    receives_shadow = Setting(switch)
    wind = Setting(lean)

    def __init__(
        self,
        image: Any,
        positions: ArrayLike = (),
        *,
        grid: tuple[int, int] | None = None,
        size: ArrayLike = 1.0,
        pivot: ArrayLike = (0.5, 0.5),
        roll: ArrayLike = 0.0,
        color: ArrayLike = "#ffffff",
        opacity: ArrayLike = 1.0,
        image_index: ArrayLike = 0,
        born: ArrayLike = 0.0,
        axis: ArrayLike = (0, 1, 0),
        velocity: ArrayLike = (0, 0, 0),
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
        visible: bool = True,
        layers: int = 1,
    ) -> None:
        super().__init__(Items(MAX_BILLBOARDS, **COLUMNS), visible, layers)
        self.units, self.facing, self.stretch = units, facing, stretch
        self.alpha, self.threshold, self.softness = alpha, threshold, softness
        self.fps, self.loop, self.crossfade = fps, loop, crossfade
        self.fade_near, self.fade_far, self.scale_by_distance = fade_near, fade_far, scale_by_distance
        self.fog, self.lit, self.normals = fog, lit, normals
        self.casts_shadow, self.receives_shadow, self.wind = casts_shadow, receives_shadow, wind
        self._pictures = Pictures(image, grid)

        points = rows("positions", positions, 3)
        given = {"size": size, "pivot": pivot, "roll": roll, "color": color, "opacity": opacity}
        given |= {"image_index": image_index, "born": born, "axis": axis, "velocity": velocity}
        traits = self._checked(len(points), given)
        # What was given once for all serves later items too.
        self._defaults = self._checked(1, _DEFAULTS) | {
            name: value.copy() for name, value in traits.items() if len(value) == 1
        }
        self.items.add(
            len(points), self._defaults | traits | self._checked(len(points), {"positions": points})
        )

    @property
    def pictures(self) -> Pictures:
        return self._pictures

    @property
    def is_animated(self) -> bool:
        return len(self) > 0 and bool(self.fps or np.any(self.wind))

    def add(self, positions: ArrayLike, **traits: ArrayLike | None) -> Ints:
        """Add items, and return their ids. Traits left out are as the constructor gave them to all."""
        points = rows("positions", positions, 3)
        given = self._checked(len(points), {"positions": points, **traits})
        return self.items.add(len(points), self._defaults | given)

    def update(self, ids: ArrayLike | None = None, **traits: ArrayLike | None) -> None:
        """Change `positions` or any other trait of these items, or of all in the order of `ids`."""
        changed = self.items.rows_of(ids)
        self.items.update(changed, self._checked(self.items.count_of(changed), traits))

    def _checked(self, count: int, given: dict[str, Any]) -> dict[str, Any]:
        return checked_traits(given, count, len(self._pictures))


_DEFAULTS = {
    name: value for name, value in (Billboards.__init__.__kwdefaults__ or {}).items() if name in COLUMNS
}
