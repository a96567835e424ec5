"""Any number of copies of an impostor, from arrays."""

from collections.abc import Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import (
    finite_array,
    instance_of,
    item_ids,
    number,
    per_item,
    require,
    rows,
    whole_number,
)
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import project, quaternion_from_yaw
from trompe.gpu.records import pack_unorm8
from trompe.impostors.impostor import Impostor
from trompe.impostors.instances import Instances, Traits
from trompe.impostors.near_copies import near_copies
from trompe.models.color import linear_colors
from trompe.models.model import Model
from trompe.scene.drawable import Drawable
from trompe.scene.options import as_quaternions
from trompe.scene.settings import Setting, optional, optional_model, switch
from trompe.scene.view import View

# 4 GB on the GPU and twice that on the host. Larger worlds want streaming, with `add` and `remove`.
MAX_INSTANCES = 100_000_000


class Scatter(Drawable):
    """Copies of `impostor`, each standing where a model placed the same way would.

    Per-instance arguments take one value for all, or an array with a row each.

    positions: (n, 3) metres.
    yaw: degrees about Y. Or else `rotation`: (n, 3) degrees about X, Y and Z, or (n, 4) quaternions.
    scale: (n,) for even scales, (n, 3) or ((x, y, z),) for uneven ones. Three bare numbers are uneven too,
        unless there are three instances.
    tint: sRGB colours that multiply the albedo.

    These can be set later:

    near: a Model, drawn in the impostor's place wherever that would be over `switch_size` pixels across.
    switch_size: None is the size that the impostor records.
    count: draw only the first so many; None draws all.
    blend: False snaps to the nearest baked view.
    show_cards: True shows the cards themselves, in pink.
    """

    painter = "trompe.impostors.drawing.painter:ScatterPainter"
    copies_near = near_copies
    takes_decals = True

    near = Setting(optional_model)
    switch_size = optional(lambda name, value: number(name, value, 0))
    blend = Setting(switch)
    show_cards = Setting(switch)
    casts_shadow = Setting(switch)

    def __init__(
        self,
        impostor: Impostor,
        positions: ArrayLike = (),
        *,
        yaw: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        tint: ArrayLike | None = None,
        near: Model | None = None,
        switch_size: float | None = None,
        count: int | None = None,
        blend: bool = True,
        show_cards: bool = False,
        visible: bool = True,
        layers: int = 1,
        casts_shadow: bool = True,
    ) -> None:
        super().__init__(visible, layers)
        self._impostor = instance_of("impostor", impostor, Impostor)
        self.near, self.switch_size, self.count = near, switch_size, count
        self.blend, self.show_cards, self.casts_shadow = blend, show_cards, casts_shadow
        self.instances = Instances(impostor.centre, impostor.radius)
        self.add(positions, yaw=yaw, rotation=rotation, scale=scale, tint=tint)

    @property
    def impostor(self) -> Impostor:
        return self._impostor

    @property
    def count(self) -> int:
        return len(self) if self._count is None else min(self._count, len(self))

    @count.setter
    def count(self, count: int | None) -> None:
        self._count = None if count is None else whole_number("count", count)

    @property
    def ids(self) -> Ints:
        """Every instance's id, in the order of adding. They are the items of `Frame.ids`."""
        return self.instances.ids()

    @property
    def positions(self) -> Floats:
        """(n, 3), in the order of `ids`. A copy: move instances with `update`."""
        return self.instances.positions()

    def depth_state(self, view: View, time: float) -> object:
        is_seen = self.layers & view.layers
        return (self.settings_revision, self.instances.revision, self.count) if is_seen else None

    def farthest(self, view: View) -> float:
        chunks = self.instances.chunks
        # Doubling leaves room for overhang, and for a near model that is larger than its impostor.
        depths = 2 * project(np.abs(view.axes[2]), chunks.half_sizes)
        ends = view.distances(chunks.centres - view.origin[:, None]) + depths
        return float(ends.max(where=chunks.counts > 0, initial=0))

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("positions", "yaw", "rotation", "scale", "tint"):
            raise TrompeError(f"{name} belongs to the instances; change it with update({name}=...)")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"Scatter({len(self):,} of {self.impostor.name!r})"

    def __len__(self) -> int:
        return self.instances.count

    def add(
        self,
        positions: ArrayLike,
        *,
        yaw: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        tint: ArrayLike | None = None,
    ) -> Ints:
        """Add instances, and return their ids."""
        if isinstance(positions, Sized) and (total := len(self) + len(positions)) > MAX_INSTANCES:
            raise TrompeError(f"{total:,} instances are past the limit of {MAX_INSTANCES:,}; add fewer")
        points = rows("positions", positions, 3)
        yaw = 0 if yaw is None and rotation is None else yaw
        scale, tint = 1 if scale is None else scale, (1, 1, 1) if tint is None else tint
        return self.instances.add(_traits(len(points), points, yaw, rotation, scale, tint))

    def update(
        self,
        ids: ArrayLike | None = None,
        *,
        positions: ArrayLike | None = None,
        yaw: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        tint: ArrayLike | None = None,
    ) -> None:
        """Change what is given, for some instances or for all. After an error, nothing has changed."""
        chosen = self.ids if ids is None else item_ids(ids)
        points = None if positions is None else rows("positions", positions, 3)
        self.instances.update(chosen, _traits(len(chosen), points, yaw, rotation, scale, tint))

    def remove(self, ids: ArrayLike) -> None:
        self.instances.remove(item_ids(ids))


def _traits(count: int, positions: Floats | None, yaw: Any, rotation: Any, scale: Any, tint: Any) -> Traits:
    if yaw is not None and rotation is not None:
        raise TrompeError("yaw and rotation both turn the instances; give one or the other")
    rotations = scales = tints = None
    if positions is not None:
        per_item("positions", positions, count, 3)
    if yaw is not None:
        yaws = per_item("yaw", finite_array("yaw", yaw), count)
        rotations = quaternion_from_yaw((yaws % 360).astype(np.float32))
    if rotation is not None:
        turns = finite_array("rotation", rotation)
        if turns.ndim == 0:
            raise TrompeError("rotation must be 3 angles or a quaternion; for a turn about Y, use yaw")
        width = 4 if turns.shape[-1:] == (4,) else 3
        rotations = as_quaternions("rotation", per_item("rotation", turns, count, width))
    if scale is not None:
        scales = _scales(finite_array("scale", scale), count)
    if tint is not None:
        roots = np.sqrt(per_item("tint", linear_colors("tint", tint), count, 3))
        tints = pack_unorm8(np.pad(roots, [(0, 0), (0, 1)]))
    return Traits(positions, rotations, scales, tints)


def _scales(scales: Floats, count: int) -> Floats:
    require("scale", scales, (scales > 1e-12) & (scales < 1e12), "be more than 0, and below 1e12")
    if scales.shape[1:] == (3,) or (scales.shape == (3,) and count != 3):
        return per_item("scale", scales, count, 3)
    return per_item("scale", scales, count)[:, None]
