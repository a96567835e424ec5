"""Any number of copies of an impostor, from arrays."""

# This keeps `ArrayLike` short in `help()`.
from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trompe.arguments import finite_array, instance_of, number, per_item, regular_array, require, whole_number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.bvh import Bvh
from trompe.geometry.transforms import project, quaternion_from_yaw, yaw_of
from trompe.impostors.crowd import MAX_CROWD, Crowd
from trompe.impostors.impostor import Impostor
from trompe.impostors.instances import Instances
from trompe.impostors.near_poses import NearPoses, near_poses
from trompe.models.levels.making import Level, checked_levels, levels_of
from trompe.models.model import Model
from trompe.models.standing import height_of, scales_for
from trompe.scene.bounds import union
from trompe.scene.drawable import NO_BOXES, Copies, DepthRegions, Search
from trompe.scene.items import Collection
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
from trompe.scene.settings import Setting, optional, switch
from trompe.scene.view import View
from trompe.scene.wind import MAX_SWAY, Wind

# Metres across. Trees make a canopy together, so they are in every depth map, whatever its `smallest`.
SMALLEST_TREE = 2.5
# 4 GB on the GPU and twice that on the host. Larger worlds want streaming, with `add` and `remove`.
MAX_INSTANCES = 100_000_000
# A mesh has wholly taken over from its impostor at this many times the switch size.
FADE_END = 1.15
# A still model is taken for a plant if more than this share of it is cut out, as leaves are.
PLANT_SHARE = 0.25
# A shadow map is drawn again when what moves in it may have gone this many texels. If that would take longer
# than the second number of seconds, it stands still there. If less than the third, it follows every frame.
SHADOW_STEP_TEXELS, LONGEST_STEP, SHORTEST_STEP = 0.5, 1 / 8, 1 / 60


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


def _power_of_two(value: float) -> float:
    """The nearest."""
    return float(2.0 ** round(math.log2(value)))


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
        self._require_clips("progress")
        rows, clips = self.items.rows_of(ids), self.impostor.clips
        which, phases, speeds, starts = (self.items[name][rows] for name in PLAYING)
        seconds, loops = np.array([(clip.seconds, clip.loops) for clip in clips]).T[:, which]
        progress = phases + speeds * (number("time", time) - starts) / seconds
        return np.where(loops, progress % 1, progress.clip(0, 1))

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
        if not view.is_sun or view.smallest or not (pace := self.pace(view.wind)):
            return None
        step = _power_of_two(SHADOW_STEP_TEXELS / (view.focal_length * pace))
        # A clip that is played once leaves another shape behind, which shows however coarse the map is.
        if step > LONGEST_STEP and all(clip.loops for clip in self.impostor.clips):
            return None
        return time if step < SHORTEST_STEP else round(time / step) * step

    def pace(self, wind: Wind | None) -> float:
        """About how many metres a second its quickest parts move, as a power of two; or 0."""
        if not (wind or self.impostor.clips):
            return 0
        if self._paced[0] != (state := (wind, self.items.revision)):
            radius = float(self.items.chunks.radii.max(initial=0))
            # A hand or a foot covers about the figure's height in a second.
            pace = 2 * radius * max(map(abs, self.items.range_of("speed"))) if self.impostor.clips else 0
            if wind:
                pace += wind.pace(radius * self._slenderness, self.items.range_of("sway")[1])
            self._paced = state, pace and _power_of_two(pace)
        return self._paced[1]

    def wind_in(self, view: View) -> Wind | None:
        """The wind that bends it there."""
        return view.wind if view.wind and self.sways else None

    def most_bends(self, wind: Wind | None) -> Floats:
        """For each chunk, how many metres the wind may move any point of it."""
        heights = self.items.chunks.radii * self._slenderness
        # The GPU's sways are rounded.
        leans = wind.most_lean(heights, 1.01 * self.items.range_of("sway")[1] + 0.01) if wind else 0
        return np.asarray(heights * leans)

    def shows_in(self, view: View) -> bool:
        """Whether it is drawn in that view, which may be a depth map's."""
        # Such maps are slow to draw, so they leave out what is likely to move.
        least = math.inf if self.impostor.clips else min(view.smallest, SMALLEST_TREE)
        if view.smallest and 2 * self.items.chunks.radii.max(initial=0) < least:
            return False
        return bool(self.visible and self.layers & view.layers and (self.casts_shadow or not view.is_sun))

    def depth_regions(self, view: View, time: float) -> DepthRegions:
        first_left_out = int(self.ids[self.count]) if self.count < len(self) else None
        settings = self.settings_revision, first_left_out, self.wind_in(view)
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
        drawn = ids < (self.ids[self.count] if self.count < len(self) else np.inf)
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

    @property
    def _slenderness(self) -> float:
        """The impostor's height over its radius."""
        return float(self.impostor.bounds[1, 1] - self.impostor.bounds[0, 1]) / self.impostor.radius

    def _bent_boxes(self, wind: Wind | None) -> Floats:
        return self.solid_boxes() + self.most_bends(wind)[:, None, None] * [(-1, 0, -1), (1, 0, 1)]

    def _require_clips(self, name: str) -> None:
        if not self.impostor.clips:
            raise TrompeError(
                f"{name} needs an animated impostor, and {self.impostor.name!r} is still; "
                "bake it with animations=[...], or with --animation"
            )

    def _clip_indices(self, animation: Any) -> Ints:
        given, names = regular_array("animation", animation), [*self.impostor.animations]
        if given.dtype.kind in "iuf":
            require("animation", given, (given >= 0) & (given < len(names)), f"be from 0 to {len(names) - 1}")
            return given
        indices = np.full(given.shape, -1)
        for index, name in enumerate(names):
            indices[given == name] = index
        for other in dict.fromkeys(given[indices < 0].tolist()):
            indices[given == other] = names.index(self.impostor.clip(other).name)
        return indices

    def _checked(self, given: dict[str, Any], count: int) -> Columns:
        """A yaw is stored as a rotation, and a height as a scale."""
        has_yaw, has_rotation = (given.get(name) is not None for name in ("yaw", "rotation"))
        if has_yaw and has_rotation:
            raise TrompeError("yaw and rotation both turn the instances; give one or the other")
        for name in PLAYING:
            if given.get(name) is not None:
                self._require_clips(name)
        if not self.impostor.clips:
            given = {name: value for name, value in given.items() if name not in PLAYING}
        elif given.get("animation") is not None:
            given = given | {"animation": self._clip_indices(given["animation"])}
        if given.get("sway", 0) is None:
            given = given | {"sway": float(is_plant(self.impostor))}
        values = super()._checked(given, count)
        if (yaws := values.pop("yaw", None)) is not None and not has_rotation:
            values["rotation"] = yaws
        # Without a height, the scale is not multiplied: there may be millions.
        heights = values.pop("height", None)
        if heights is not None and (given["height"] is not None or "scale" not in values):
            growth = scales_for(heights.reshape(-1, 1), self.impostor.bounds, self.impostor.name)
            values["scale"] = values.get("scale", 1) * growth
        return values
