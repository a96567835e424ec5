"""Collections of billboards that are drawn together: their pictures in one atlas, their items in one table.

Each collection has a range of the table's rows, here called *slots*, with room to grow. Positions have their
own buffer, since they change most often. They are float32 offsets from an *anchor*: a grid point near the
camera, which seldom moves.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from trompe.billboards.billboards import ANCHOR_SPACING, MAX_BILLBOARDS, OPTIONS, Billboards
from trompe.billboards.drawing.atlas import Atlas
from trompe.billboards.drawing.records import (
    BATCH_UNIFORMS,
    BILLBOARD,
    FRAME_FLAGS,
    GUST_PERIOD,
    STYLE,
    flags_for,
    flipbook_clock,
    record_settings,
    records_of,
    style_of,
    takes_weather,
)
from trompe.errors import TrompeError
from trompe.geometry.arrays import Ints
from trompe.geometry.transforms import project
from trompe.gpu.device import device
from trompe.gpu.recorder import Resources
from trompe.gpu.shaders import flags_of
from trompe.gpu.tables import BufferTable, as_slice
from trompe.render.painter import FrameJob
from trompe.render.quads import sorted_far_to_near
from trompe.render.shading.records import view_record, wind_record
from trompe.scene.items import Items
from trompe.scene.view import View

_RECORD_COLUMNS = [*(name for name in OPTIONS.dtypes if name != "positions"), "alive"]


@dataclass(eq=False)
class Member:
    """A collection's range of slots, and the state in which it was last uploaded."""

    billboards: Billboards
    first: int = 0
    room: int = 0
    used: int = 0
    revision: int = -1
    settings: tuple[object, ...] = ()
    settings_revision: int = -1
    style: bytes = b""
    flags: frozenset[str] = frozenset()


class Batch:
    """collections: each with its object id.

    After `upload`, `shown` lists the members to draw, and `flags` and `resources` are what the shaders need.
    """

    def __init__(self, collections: Mapping[Billboards, int], atlas: Atlas) -> None:
        self.collections, self.atlas = collections, atlas
        self.members = [Member(billboards) for billboards in collections]
        self._anchor = np.zeros(3)
        self._allocate()

    @property
    def slots(self) -> int:
        """How many there are up to the last that is used. The billboard in an unused slot has no size."""
        return self.members[-1].first + self.members[-1].used

    def upload(self, job: FrameJob) -> None:
        if any(member.billboards.items.rows_used > member.room for member in self.members):
            self._allocate()
        anchor = np.round(job.view.origin / ANCHOR_SPACING) * ANCHOR_SPACING
        has_moved, self._anchor = bool((anchor != self._anchor).any()), anchor
        for index, member in enumerate(self.members):
            self._upload_changes(member, index, has_moved)
        self.shown = [member for member in self.members if _is_shown(member.billboards, job.view)]
        wind = job.view.wind if any(each.billboards.sways for each in self.shown) else None
        self.flags = flags_of(SEVERAL_STYLES=len(self.members) > 1, WIND=wind).union(
            *(each.flags for each in self.shown)
        )
        uniforms = BATCH_UNIFORMS.pack(anchor=anchor - job.view.origin, gust_phase=job.time / GUST_PERIOD % 1)
        self._arrays: dict[str, NDArray[np.void]] = {
            "styles": self._styles(job),
            "batch": uniforms,
            "camera": view_record(job.view),
        }
        if wind:
            self._arrays["wind"] = wind_record(wind, anchor, job.time)
        self.resources: Resources = {
            **self.atlas.resources,
            **{name: job.recorder.put(array) for name, array in self._arrays.items()},
            "positions": self._positions.buffer,
            "billboards": self._records.buffer,
        }

    def resources_for(self, job: FrameJob, view: View) -> Resources:
        """What takes the place of `resources` in a view with another origin than the camera's."""
        uniforms = self._arrays["batch"].copy()
        uniforms["anchor"] = self._anchor - view.origin
        camera = replace(job.view, origin=view.origin, position=job.view.origin - view.origin)
        arrays = {"view": view_record(view), "batch": uniforms, "camera": view_record(camera)}
        return {name: job.recorder.put(array) for name, array in arrays.items()}

    def weather_flags(self, job: FrameJob) -> frozenset[str]:
        """The flags of the surface modifiers that apply to everything. Decals are not among them."""
        flags = job.flags.difference(FRAME_FLAGS, *job.scopes)
        is_wanted = flags and any(takes_weather(member.billboards) for member in self.shown)
        return flags | {"WEATHERED"} if is_wanted else frozenset()

    def snapshot(self) -> dict[str, NDArray[np.generic]]:
        """The contents of those `resources` that later frames overwrite."""
        return {
            **self._arrays,
            "positions": self._positions.snapshot(),
            "billboards": self._records.snapshot(),
        }

    def far_to_near(self, view: View) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
        """The slots of the shown members, and their view distances."""
        back, positions = view.axes[2], self._positions.host[: self.slots]
        distances = np.float32(back @ (view.origin - self._anchor)) - project(back.astype("f4"), positions.T)
        if sum(len(member.billboards) for member in self.shown) == self.slots:
            return sorted_far_to_near(distances)
        slots = np.concatenate(
            [each.first + np.flatnonzero(each.billboards.items.alive) for each in self.shown]
        )
        order, distances = sorted_far_to_near(distances[slots])
        return slots.astype(np.uint32)[order], distances

    def _allocate(self) -> None:
        """Give each member its slots, in new buffers."""
        limit = min(MAX_BILLBOARDS, device().limits["max-storage-buffer-binding-size"] // BILLBOARD.size)
        counts = [member.billboards.items.rows_used for member in self.members]
        if sum(counts) > limit:
            raise TrompeError(
                f"{sum(counts):,} billboards of one kind are past this device's limit of "
                f"{limit:,}; draw fewer"
            )
        # Only a collection that has grown since its first upload gets spare room.
        rooms = [
            3 * count // 2 if member.revision >= 0 and count > member.room else max(member.room, count)
            for member, count in zip(self.members, counts, strict=True)
        ]
        first = 0
        for index, room in enumerate(rooms if sum(rooms) <= limit else counts):
            self.members[index] = Member(self.members[index].billboards, first, room)
            first += room
        self._positions = BufferTable(first, "(3,)f4")
        self._records = BufferTable(first, (np.uint32, BILLBOARD.size // 4))

    def _upload_changes(self, member: Member, index: int, has_anchor_moved: bool) -> None:
        billboards, items = member.billboards, member.billboards.items
        if member.settings_revision != billboards.settings_revision:
            member.style = style_of(billboards, self.atlas.first_picture[billboards.pictures]).tobytes()
            member.settings_revision, member.flags = billboards.settings_revision, flags_for(billboards)

        since = -1 if has_anchor_moved else member.revision
        if (rows := _changed_rows(items, ["positions"], since)) is not None:
            positions, anchor = items["positions"][rows], self._anchor
            self._positions.write(rows, positions - anchor if anchor.any() else positions, member.first)

        if items.rows_used < member.used:
            self._records.write(slice(0, member.used), np.zeros(1, np.uint32), member.first)
        settings = record_settings(billboards)
        since = member.revision if settings == member.settings else -1
        if (rows := _changed_rows(items, _RECORD_COLUMNS, since)) is not None:
            records = records_of(billboards, rows, index)
            self._records.write(rows, records.view(np.uint32).reshape(len(records), -1), member.first)
        member.used, member.revision, member.settings = items.rows_used, items.revision, settings

    def _styles(self, job: FrameJob) -> NDArray[np.void]:
        styles = np.frombuffer(bytearray().join(member.style for member in self.members), STYLE.dtype)
        styles["pixels_per_unit"] *= job.pixel_ratio
        styles["shown"] = [_is_shown(billboards, job.view) for billboards in self.collections]
        styles["first_hit"] = [
            job.hit_ids.claim(np.array([object_id]), billboards.items.next_id)
            for billboards, object_id in self.collections.items()
        ]
        for index, billboards in enumerate(self.collections):
            if billboards.fps:
                styles["clock"][index], styles["clock_rest"][index] = flipbook_clock(billboards, job.time)
        return styles


def _is_shown(billboards: Billboards, view: View) -> bool:
    return billboards.visible and len(billboards) > 0 and billboards.layers & view.layers != 0


def _changed_rows(items: Items, columns: list[str], since: int) -> Ints | slice | None:
    if not items.has_changed(columns, since):
        return None
    rows = items.changed_since(since)
    return as_slice(rows) if len(rows) else None
