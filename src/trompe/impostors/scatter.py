"""Any number of copies of an impostor, from arrays."""

# This keeps `ArrayLike` short in `help()`.
from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trompe.arguments import instance_of, number, whole_number
from trompe.geometry.arrays import Floats
from trompe.geometry.bvh import Bvh
from trompe.geometry.transforms import project, yaw_of
from trompe.impostors.crowd import MAX_CROWD, Crowd
from trompe.impostors.impostor import Impostor
from trompe.impostors.instances import Instances
from trompe.impostors.motion import most_bends, pace_of, shadow_moment
from trompe.impostors.near_poses import NearPoses, near_poses
from trompe.impostors.scatter_options import OPTIONS, PLAYING, checked_options, require_clips
from trompe.models.levels.making import Level, checked_levels, levels_of
from trompe.models.model import Model
from trompe.models.standing import height_of
from trompe.scene.bounds import union
from trompe.scene.drawable import NO_BOXES, Copies, DepthRegions, Search
from trompe.scene.items import Collection
from trompe.scene.options import (
    Columns,
)
from trompe.scene.settings import Setting, optional, switch
from trompe.scene.view import View
from trompe.scene.wind import Wind

# Metres across. Trees make a canopy together, so they are in every depth map, whatever its `smallest`.
SMALLEST_TREE = 2.5
# 4 GB on the GPU and twice that on the host. Larger worlds want streaming, with `add` and `remove`.
MAX_INSTANCES = 100_000_000
# A mesh has wholly taken over from its impostor at this many times the switch size.
FADE_END = 1.15


class Scatter(Collection):
    """Many copies of an impostor, such as the trees of a forest or the people in a square.

        trees = Scatter(oak, positions, yaw=yaws, scale=1.2)
        new = trees.add([(0, 0, -10)])          # also of scale 1.2
        trees.update(new, tint="#ffd080")
        trees.yaw                               # an array, in the order of trees.ids

    Each instance stands where a model with the same position, rotation and scale would.

    These take one value for all instances, or an array with a row for each. `add` and `update` take them too.

    positions: (n, 3) metres.
    yaw: degrees about Y.
    rotation: instead of `yaw`, (n, 3) degrees about X, Y and Z, or (n, 4) quaternions. It is read back as
        quaternions.
    scale: (n,), or (n, 3) for X, Y and Z. Three numbers are one (x, y, z) for all, unless there are three
        instances; ((x, y, z),) always is. It is read back as (n, 3).
    height: metres from the model's foot to its top; roots below its origin do not count. It sets the scale,
        and a `scale` that is given with it multiplies that.
    tint: sRGB colours that multiply the albedo. They are kept in 8 bits a channel.
    sway: how much the scene's wind bends it, from 0 to 10. By default 1 if the model has leaves, or else 0.
    animation: the name or the index of its clip; by default the first. It is read back as names.
    phase: where in the clip it is at the time `start`, from 0 to 1.
    speed: 2 plays twice as fast, 0 holds the pose, and -1 plays backwards.
    start: seconds, on the clock of `Renderer.render`.

    These are for the whole scatter, and can be set later.

    near: a Model that is drawn instead of the impostor, where that would be over `switch_size` pixels across.
        Cheaper levels of detail are made from it. A list gives its own levels instead, the finest first.
        For an animated impostor, it must have the same animations.
    levels: False draws only the whole `near` model.
    switch_size: None uses the impostor's own.
    count: draw only the first so many; None draws all.
    blend: False shows only the nearest baked view.
    show_cards: True shows the cards themselves, in pink.
    visible, layers, casts_shadow: as for an Actor.
    """

    painter = "trompe.impostors.drawing.painter:ScatterPainter"
    takes_decals = True
    _options = OPTIONS
    items: Instances
    # Each with the state that it was worked out for.
    _paced: tuple[object, float] = None, 0
    _bent: tuple[object, Floats] = None, NO_BOXES

    levels = Setting(switch)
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
        height: ArrayLike | None = None,
        tint: ArrayLike | None = None,
        sway: ArrayLike | None = None,
        animation: ArrayLike | None = None,
        phase: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        start: ArrayLike | None = None,
        near: Model | Sequence[Model] | None = None,
        levels: bool = True,
        switch_size: float | None = None,
        count: int | None = None,
        blend: bool = True,
        show_cards: bool = False,
        visible: bool = True,
        layers: int = 1,
        casts_shadow: bool = True,
    ) -> None:
        self._impostor = instance_of("impostor", impostor, Impostor)
        unstored = ("yaw", "height", *(() if impostor.clips else PLAYING))
        columns = {name: dtype for name, dtype in OPTIONS.dtypes.items() if name not in unstored}
        kind, limit = (Crowd, MAX_CROWD) if impostor.clips else (Instances, MAX_INSTANCES)
        super().__init__(kind(limit, impostor.centre, impostor.radius, **columns), visible, layers)
        self.near, self.levels, self.switch_size, self.count = near, levels, switch_size, count
        self.blend, self.show_cards, self.casts_shadow = blend, show_cards, casts_shadow
        given = {"yaw": yaw, "rotation": rotation, "scale": scale, "height": height, "tint": tint}
        given |= {"sway": sway, "animation": animation, "phase": phase, "speed": speed, "start": start}
        self.items.add(*self._first_values(positions, given))

    @property
    def impostor(self) -> Impostor:
        """What it draws. It cannot be changed."""
        return self._impostor

    @property
    def count(self) -> int:
        """How many instances are drawn. `len(scatter)` is how many there are."""
        return len(self) if self._count is None else min(self._count, len(self))

    @count.setter
    def count(self, count: int | None) -> None:
        self._count = None if count is None else whole_number("count", count)

    def first_undrawn_id(self) -> float:
        """That of the first instance that `count` leaves out; infinite if it leaves out none."""
        return int(self.ids[self.count]) if self.count < len(self) else math.inf

    @property
    def near(self) -> Model | tuple[Model, ...] | None:
        return self._near

    @near.setter
    def near(self, near: Model | Sequence[Model] | None) -> None:
        checked = None if near is None else checked_levels("near", near)
        if checked and self.impostor.clips:
            near_poses(checked, self.impostor.clips)
        self._near = checked
        self._changed()

    @property
    def near_poses(self) -> NearPoses | None:
        """`near`, as the clips move it."""
        return near_poses(self.near, self.impostor.clips) if self.near and self.impostor.clips else None

    @property
    def near_model(self) -> Model | None:
        """`near`, or the finest of its levels. A crowd's is in its first pose."""
        if poses := self.near_poses:
            return poses.models[0].base
        return self.near[0] if isinstance(self.near, tuple) else self.near

    @property
    def has_levels(self) -> bool:
        """Whether anything may stand in for `near_model`. A switch size of 0 asks for the model itself."""
        return self.levels and (isinstance(self.near, tuple) or self.switch_size != 0)

    def drawn_levels(self) -> list[Level]:
        """The levels between `near_model` and the impostor, each with the size up to which it is drawn."""
        if self.near is None or not self.has_levels:
            return []
        switch_size = self.impostor.switch_size if self.switch_size is None else self.switch_size
        # Whoever lowers the switch size wants more detail.
        scale = min(switch_size / self.impostor.switch_size, 1) if isinstance(self.near, Model) else 1
        made = (
            poses.levels(isinstance(self.near, tuple)) if (poses := self.near_poses) else levels_of(self.near)
        )
        levels = [Level(model, size * scale) for model, size in made]
        # The dither has no room for two cross-fades at once.
        return [level for level in levels if level.switch_size >= FADE_END * switch_size]

    @property
    def is_animated(self) -> bool:
        return bool(self.impostor.clips) and any(self.items.range_of("speed"))

    @property
    def sways(self) -> bool:
        return self.items.range_of("sway")[1] > 0

    def progress(self, time: float, ids: ArrayLike | None = None) -> Floats:
        """Where each instance is in its clip at that time, from 0 to 1.

        To change a speed without a jump: `update(speed=2, phase=scatter.progress(time), start=time)`.
        """
        require_clips(self.impostor, "progress")
        rows, clips = self.items.rows_of(ids), self.impostor.clips
        which, phases, speeds, starts = (self.items[name][rows] for name in PLAYING)
        seconds, loops = np.array([(clip.seconds, clip.loops) for clip in clips]).T[:, which]
        progress = phases + speeds * (number("time", time) - starts) / seconds
        return np.asarray(np.where(loops, progress % 1, progress.clip(0, 1)))

    def get(self, name: str, ids: ArrayLike | None = None) -> NDArray[Any]:
        if name in PLAYING and not self.impostor.clips:
            standard = "" if name == "animation" else OPTIONS[name].default
            return np.full(self.items.count_of(self.items.rows_of(ids)), standard)
        if name == "animation":
            return np.asarray(np.array([*self.impostor.animations])[super().get(name, ids)])
        if name == "height":
            return np.asarray(super().get("scale", ids)[:, 1] * height_of(self.impostor.bounds))
        return yaw_of(super().get("rotation", ids)) if name == "yaw" else super().get(name, ids)

    def depth_state(self, view: View, time: float) -> object:
        state = self.settings_revision, self.items.revision, self.count, self.wind_in(view)
        return state if self.shows_in(view) else None

    def moment_in(self, view: View, time: float) -> float | None:
        is_shadow_map = view.is_sun and not view.smallest
        return shadow_moment(self.impostor, self.pace(view.wind), view, time) if is_shadow_map else None

    def pace(self, wind: Wind | None) -> float:
        """See `pace_of`."""
        if not (wind or self.impostor.clips):
            return 0
        if self._paced[0] != (state := (wind, self.items.revision)):
            self._paced = state, pace_of(self.impostor, self.items, wind)
        return self._paced[1]

    def wind_in(self, view: View) -> Wind | None:
        """The wind that bends it there."""
        return view.wind if view.wind and self.sways else None

    def shows_in(self, view: View) -> bool:
        """Whether it is drawn in that view, which may be a depth map's."""
        if view.is_shelter and self.impostor.clips:
            return False
        # Such maps are slow to draw, so they leave out what is likely to move.
        least = math.inf if self.impostor.clips else min(view.smallest, SMALLEST_TREE)
        if view.smallest and 2 * self.items.chunks.radii.max(initial=0) < least:
            return False
        return bool(self.visible and self.layers & view.layers and (self.casts_shadow or not view.is_sun))

    def depth_regions(self, view: View, time: float) -> DepthRegions:
        settings = self.settings_revision, self.first_undrawn_id(), self.wind_in(view)
        return DepthRegions(
            settings, self._bent_boxes(self.wind_in(view)), self.items.chunks.revisions.copy()
        )

    def solid_state(self) -> object:
        return self.settings_revision, self.items.revision

    def solid_boxes(self) -> Floats:
        """One for each chunk."""
        chunks, impostor = self.items.chunks, self.impostor
        bounds = (self.near_model or impostor).bounds
        # A card may overhang its sphere a little, and a near model may be larger than its impostor.
        overhang = max(float(np.abs(bounds - impostor.centre).max()) / impostor.radius - 1, 0) + 0.1
        half_sizes = np.where(chunks.counts > 0, chunks.half_sizes + overhang * chunks.radii, -np.inf)
        return np.array([chunks.centres - half_sizes, chunks.centres + half_sizes]).transpose(2, 0, 1)

    def shadowed_boxes(self, camera: View) -> Floats:
        if not (wind := self.wind_in(camera)):
            return NO_BOXES
        if self._bent[0] != (state := (wind, self.solid_state())):
            self._bent = state, union(self._bent_boxes(wind))[None]
        return self._bent[1]

    def farthest(self, view: View) -> float:
        chunks = self.items.chunks
        # Doubling leaves room for overhang, and for a near model that is larger than its impostor.
        depths = 2 * project(np.abs(view.axes[2]), chunks.half_sizes)
        ends = view.distances(chunks.centres - view.origin[:, None]) + depths
        return float(ends.max(where=chunks.counts > 0, initial=0))

    def copies_near(self, search: Search, time: float) -> Iterator[Copies]:
        if (near := self.near_model) is None or not self.count:
            return
        chunks, impostor = self.items.chunks, self.impostor
        # Chunks are fitted to the impostor's sphere, and the model may be larger.
        radius = np.linalg.norm(np.abs(near.bounds - impostor.centre).max(axis=0))
        half_sizes = chunks.half_sizes + chunks.radii * max(radius / impostor.radius - 1, 0)
        _, found = search(Bvh((chunks.centres - half_sizes).T, (chunks.centres + half_sizes).T))
        rows, matrices = self.items.placements(np.unique(found))
        ids = self.items["id"][rows]
        drawn = ids < self.first_undrawn_id()
        if (poses := self.near_poses) is None:
            yield Copies(near, ids[drawn], matrices[drawn])
            return
        which = self.items["animation"][rows]
        samples = np.rint(poses.firsts[which] + poses.intervals[which] * self.progress(time, ids))
        for sample in np.unique(samples[drawn]):
            alike = drawn & (samples == sample)
            yield Copies(poses.models[0].sample(int(sample)), ids[alike], matrices[alike])

    def __repr__(self) -> str:
        return f"Scatter({len(self):,} of {self.impostor.name!r})"

    def _bent_boxes(self, wind: Wind | None) -> Floats:
        bends = most_bends(self.impostor, self.items, wind)
        return self.solid_boxes() + bends[:, None, None] * [(-1, 0, -1), (1, 0, 1)]

    def _checked(self, given: dict[str, Any], count: int) -> Columns:
        return checked_options(self.impostor, given, count)
