"""Pictures projected onto whatever lies in their way."""

from __future__ import annotations

from operator import length_hint
from typing import Any, Self, Unpack
from weakref import WeakSet

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trompe.arguments import instance_of, number, require, whole_number
from trompe.decals import attachments
from trompe.decals.fading import births
from trompe.decals.lines import strokes_along
from trompe.decals.options import OPTIONS, DecalOptions, camera_lens
from trompe.decals.receivers import ACTORS_ONLY, ANY_ACTOR, NO_ACTOR, DecalQueries, find_receivers
from trompe.decals.volumes import Volumes, volumes_of
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Bytes, Floats, Ints
from trompe.models.image_atlas import count_images, load_images
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.items import Collection, Items
from trompe.scene.options import Columns, require_images
from trompe.scene.pinhole import pinhole_lenses
from trompe.scene.scene import Scene
from trompe.scene.settings import Setting, switch
from trompe.scene.view import View

# Binning takes nearly 2 kB of the host's memory for each.
MAX_DECALS = 4_000_000
# As many as `image_index` can tell apart.
MAX_IMAGES = 65_536


class Decals(Collection):
    """Pictures that change the surfaces they land on before those are lit.

    image: a path, a Pillow image or an array; or a list of them, which `image_index` chooses from.
    positions: (n, 3), the centre of each box, or the eye of each projector.
    directions: (n, 3), into the surface; straight down by default.
    normal_map: one for each image, as in glTF.
    options: see `trompe.decals.options.DecalOptions`. Read them back as `decals.size`
        or `decals.get("size", ids)`.

    These can be set later:

    capacity: when there are this many, adding one removes the oldest.
    show_volumes: True draws the edges of every box and frustum.
    """

    painter = "trompe.decals.drawing.painter:DecalPainter"
    _options = OPTIONS
    # Those of `along` differ in both.
    _are_strokes, _paints_scatters = False, True

    show_volumes = Setting(switch)

    def __init__(
        self,
        image: Any,
        positions: ArrayLike = (),
        directions: ArrayLike | None = None,
        *,
        normal_map: Any = None,
        capacity: int | None = None,
        show_volumes: bool = False,
        visible: bool = True,
        layers: int = 1,
        **options: Unpack[DecalOptions],
    ) -> None:
        super().__init__(Items(MAX_DECALS, **OPTIONS.dtypes, **attachments.COLUMNS), visible, layers)
        self._images = tuple(_load_images(image))
        self._normal_maps = None if normal_map is None else tuple(_load_images(normal_map, "normal_map"))
        if self._normal_maps and len(self._normal_maps) != len(self._images):
            raise TrompeError(f"normal_map must have one for each of the {len(self._images)} images")
        self._aspects = np.array([image.shape[1] / image.shape[0] for image in self._images])
        self._scenes: WeakSet[Scene] = WeakSet()
        self.attachments = attachments.Attachments(self.items)
        self.capacity, self.show_volumes = capacity, show_volumes
        self._insert(*self._first_values(positions, {"directions": directions, **options}))

    @classmethod
    def from_camera(cls, image: Any, camera: Camera, **options: Any) -> Decals:
        """One projector with the pose and field of view of `camera`, and the shape of `image`."""
        image = _load_images(image)
        height, width, _ = image[0].shape
        return cls(image, **camera_lens(camera, width / height) | options)

    @classmethod
    def from_intrinsics(
        cls,
        image: Any,
        intrinsics: ArrayLike,
        poses: ArrayLike,
        *,
        convention: str = "opencv",
        **options: Any,
    ) -> Decals:
        """Photographs projected back from the pinhole cameras that took them.

        image: one for all poses, or one for each.
        intrinsics: (3, 3) or (n, 3, 3), in the images' own pixels, whose centres are at whole numbers.
        poses: (4, 4) or (n, 4, 4), from the camera's space to the world.
        convention: "opencv" looks along +Z with +Y down; "opengl" along -Z with +Y up.
        """
        if (count := length_hint(poses)) > MAX_DECALS:
            raise TrompeError(f"{count:,} poses are past the limit of {MAX_DECALS:,}; give fewer")
        images = _load_images(image)
        lenses = pinhole_lenses(
            intrinsics, poses, np.array([each.shape[1::-1] for each in images]), convention
        )
        lenses["image_index"] = np.arange(len(images))
        return cls(images, **lenses | options)

    @classmethod
    def along(
        cls,
        points: Any,
        *,
        width: ArrayLike = 1.0,
        color: ArrayLike = "grey",
        depth: float | None = None,
        paints_scatters: bool = False,
        **options: Any,
    ) -> Decals:
        """A road, a stream or a boundary, draped on whatever lies under it. Its joins and ends are round.

        points: (n, 2) as (x, z), or (n, 3); or a list of such lines. Repeat the first point to close one.
        width, color: one for all lines, or one for each. The width is in metres, as on a map.
        depth: paint only within half so many metres of the points' y. By default, y makes no difference.
        paints_scatters: True paints the trees that stand over it too.
        options: others that take one value, such as `opacity`, `roughness`, `order` or `attach_to`.
        """
        strokes = strokes_along(points, width, color, depth, MAX_DECALS)
        if shaping := sorted(options.keys() & {*strokes, *_NOT_FOR_LINES}):
            raise TrompeError(f"a line has no {shaping[0]}; give its points, width and color")
        options = {"fade_ends": 0, "fade_angles": (80, 88), **strokes, **options}
        decals = cls(np.full((1, 1, 4), 255, np.uint8), **options)
        decals._are_strokes, decals._paints_scatters = True, switch("paints_scatters", paints_scatters)
        return decals

    @property
    def are_strokes(self) -> bool:
        """Whether they are pieces of lines, from `along`."""
        return self._are_strokes

    @property
    def images(self) -> tuple[Bytes, ...]:
        return self._images

    @property
    def normal_maps(self) -> tuple[Bytes, ...] | None:
        return self._normal_maps

    @property
    def capacity(self) -> int | None:
        return self._capacity

    @capacity.setter
    def capacity(self, capacity: int | None) -> None:
        self._capacity = None if capacity is None else whole_number("capacity", capacity, 1)
        self._remove_oldest()

    @property
    def positions(self) -> Floats:
        """(n, 3), where they are now, in the order of `ids`. A copy: move them with `update`."""
        return self.get("positions")

    @property
    def is_animated(self) -> bool:
        return bool(np.isfinite(births(self.items, slice(None)))[self.items.alive].any())

    def add(  # type: ignore[override]
        self, positions: ArrayLike, directions: ArrayLike | None = None, **options: Unpack[DecalOptions]
    ) -> Ints:
        """Add decals, and return their ids. Single values given to the constructor are the defaults."""
        given = {**options, **({} if directions is None else {"directions": directions})}
        return self._insert(*self._new_values(positions, given))

    def update(  # type: ignore[override]
        self,
        ids: ArrayLike | None = None,
        *,
        positions: ArrayLike | None = None,
        directions: ArrayLike | None = None,
        **options: Unpack[DecalOptions],
    ) -> None:
        """Change what is given, for some decals or for all. After an error, nothing has changed."""
        given = {
            "positions": positions,
            **options,
            **({} if directions is None else {"directions": directions}),
        }
        chosen, values = self._changed_values(ids, given)
        self._check_together({name: values.get(name, self.items[name][chosen]) for name in _INTERDEPENDENT})
        self.attachments.follow()
        self.items.update(chosen, self.attachments.at_rest(chosen, values))
        if "attach_to" in values:
            self.attachments.attach(np.arange(self.items.rows_used)[chosen], values["attach_to"])

    def get(self, name: str, ids: ArrayLike | None = None) -> NDArray[Any]:
        """A copy of one option's values. NaN means that it was not given, and depends on something else."""
        if name not in attachments.POSE:
            return super().get(name, ids)
        return OPTIONS[name].read(self.attachments.in_world(name, self.items.rows_of(ids)))

    def remove_expired(self, time: float) -> Ints:
        """Remove decals that have expired by `time`, and return their ids. Until then they are hidden."""
        ages = number("time", time) - births(self.items, slice(None))
        lifetimes = self.items["lifetime"]
        expired: Ints = self.items["id"][np.isfinite(lifetimes) & (ages >= lifetimes) & self.items.alive]
        self.remove(expired)
        return expired

    def receivers(self, id: ArrayLike, scene: Scene | None = None) -> list[Actor]:
        """The actors that a decal may paint, in the order of adding. `scene` is the one that holds these."""
        if scene is None and len(self._scenes) != 1:
            raise TrompeError(f"these decals are in {len(self._scenes)} scenes; add them to one, or name it")
        scene = next(iter(self._scenes)) if scene is None else instance_of("scene", scene, Scene)
        row, table = self.items.rows_of(id), scene.actors.refreshed()
        if (count := self.items.count_of(row)) != 1:
            raise TrompeError(f"receivers takes the id of one decal, not of {count:,}")
        self.attachments.follow()
        parts = find_receivers(table, self.queries(row, scene)).parts
        return list(table.rows["actor"][np.unique(table.parts["row"][parts])])

    def volumes(self, rows: Ints | slice) -> Volumes:
        """The volumes of some rows of `items`, as of the last `attachments.follow`."""
        volumes = volumes_of(self.items, rows, self._aspects[self.items["image_index"][rows]])
        return volumes.moved(self.items["moves"][rows]) if self.items["anchors"][rows].any() else volumes

    def occludes(self, rows: Ints | slice) -> Bools:
        """Which of those rows have occlusion, and so paint only what they see."""
        return _or_if_projector(self.items, "occlusion", rows)

    def queries(self, rows: Ints | slice, scene: Scene) -> DecalQueries:
        """What `find_receivers` needs to know of those rows."""
        items = self.items
        masks = items["receiver_layers"][rows] * (items.alive[rows] & ~items["hidden"][rows])
        only = np.full(len(masks), ANY_ACTOR if self._paints_scatters else ACTORS_ONLY)
        own_only = np.flatnonzero(
            (items["anchors"][rows] != 0) & ~_or_if_projector(items, "paints_others", rows)
        )
        _, firsts, which = np.unique(items["anchors"][rows][own_only], return_index=True, return_inverse=True)
        actors = items["attach_to"][rows][own_only[firsts]]
        only[own_only] = np.array([_own_receiver(actor, scene) for actor in actors], np.int64)[which]
        return DecalQueries(self.volumes(rows), masks, only)

    def farthest(self, view: View) -> float:
        return np.inf if self.show_volumes else 0.0

    def joined(self, scene: Scene) -> None:
        self._scenes.add(scene)

    def left(self, scene: Scene) -> None:
        self._scenes.discard(scene)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_scenes", "attachments")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _scenes=WeakSet(), attachments=attachments.Attachments(state["items"]))

    def __copy__(self) -> Self:
        """The copy has its own decals, with the same ids and on the same actors. It is in no scene."""
        other = super().__copy__()
        other.__setstate__(other.__getstate__())
        return other

    def _insert(self, count: int, values: Columns) -> Ints:
        self._check_together(values)
        ids, end = self.items.add(count, {**values, "moves": attachments.IDENTITY}), self.items.rows_used
        if count and values["attach_to"].any():
            self.attachments.attach(np.arange(end - count, end), values["attach_to"])
        self._remove_oldest()
        return ids

    def _check_together(self, values: Columns) -> None:
        require_images(values, len(self._images))
        ranges = np.column_stack(np.broadcast_arrays(values["near"], values["far"]))
        require("near and far", ranges, ranges[:, 0] < ranges[:, 1], "have far beyond near")

    def _remove_oldest(self) -> None:
        if self._capacity is not None and len(self) > self._capacity:
            self.items.remove(np.flatnonzero(self.items.alive)[: len(self) - self._capacity])


_INTERDEPENDENT = ("image_index", "near", "far")
_NOT_FOR_LINES = ("image", "normal_map", "directions", "up", "fov")


def _load_images(value: Any, name: str = "image") -> list[Bytes]:
    if (count := count_images(value)) > MAX_IMAGES:
        raise TrompeError(f"{name}: {count:,} images are past the limit of {MAX_IMAGES:,}; give fewer")
    return load_images(value, name)


def _or_if_projector(items: Items, switch: str, rows: Ints | slice) -> Bools:
    given = items[switch][rows]
    return np.where(np.isnan(given), items["fov"][rows] > 0, given > 0)


def _own_receiver(actor: Actor, scene: Scene) -> int:
    if actor.model is None:
        return ANY_ACTOR
    return scene.id_of(actor) if actor in scene.actors else NO_ACTOR
