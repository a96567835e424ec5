"""Collections of billboards that are drawn as one: their pictures on one sheet, their items in one store."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.billboards.billboards import Billboards
from trompe.billboards.drawing.records import (
    FRAME_FLAGS,
    GUST_PERIOD,
    STAGE,
    STYLE,
    flags_for,
    flipbook_clock,
    style_of,
    takes_weather,
)
from trompe.billboards.drawing.sheet import Sheet
from trompe.billboards.drawing.store import Member, Store
from trompe.geometry.transforms import project
from trompe.gpu.recorder import Resources
from trompe.gpu.shaders import flags_of
from trompe.render.painter import FrameJob
from trompe.render.quads import sorted_far_to_near
from trompe.render.shading.view import view_record
from trompe.scene.view import View


class _Styled(NamedTuple):
    """What follows from a collection's settings, as they were at a revision."""

    revision: int
    style: bytes
    flags: frozenset[str]


class Batch:
    """After `upload`, `shown` are the members to draw, and `flags` and `resources` what the shaders need."""

    def __init__(self, collections: Mapping[Billboards, int], sheet: Sheet) -> None:
        self.collections, self.sheet = collections, sheet
        self.store = Store(list(collections))
        self._styled: dict[Billboards, _Styled] = {}

    def upload(self, job: FrameJob) -> None:
        store = self.store
        store.upload_changes(job.view.origin)
        self.shown = [member for member in store.members if _is_shown(member.billboards, job.view)]
        stage = STAGE.pack(anchor=store.anchor - job.view.origin, gust_phase=job.time / GUST_PERIOD % 1)
        self._arrays = {"styles": self._styles(job), "stage": stage, "camera": view_record(job.view)}
        self.flags = flags_of(SEVERAL=len(store.members) > 1).union(
            *(self._styled[member.billboards].flags for member in self.shown)
        )
        self.resources: Resources = {
            **self.sheet.resources,
            **{name: job.recorder.put(array) for name, array in self._arrays.items()},
            "positions": store.positions.buffer,
            "looks": store.looks.buffer,
        }

    def weather_flags(self, job: FrameJob) -> frozenset[str]:
        """Those of the surface modifiers that reach everything, which decals do not."""
        flags = job.flags.difference(FRAME_FLAGS, *job.scopes)
        is_wanted = flags and any(takes_weather(member.billboards) for member in self.shown)
        return flags | {"WEATHERED"} if is_wanted else frozenset()

    def snapshot(self) -> tuple[Resources, dict[str, NDArray[np.generic]]]:
        """`resources` for use after later uploads: those that last, and arrays for the rest."""
        store = self.store
        return self.sheet.resources, {
            **self._arrays,
            "positions": store.positions.snapshot(),
            "looks": store.looks.snapshot(),
        }

    def far_to_near(self, view: View) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
        """The slots of the shown members, and their view distances."""
        slots = None if self._is_unbroken else np.concatenate([_slots_of(member) for member in self.shown])
        positions = self.store.positions.array[: self.store.slots]
        back = view.axes[2].astype(np.float32)
        distances = np.float32(view.axes[2] @ (view.origin - self.store.anchor)) - project(back, positions.T)
        order, distances = sorted_far_to_near(distances if slots is None else distances[slots])
        return order if slots is None else slots[order], distances

    @property
    def _is_unbroken(self) -> bool:
        return sum(len(member.billboards) for member in self.shown) == self.store.slots

    def _styles(self, job: FrameJob) -> NDArray[np.void]:
        for billboards in self.collections:
            revision, styled = billboards.settings_revision, self._styled.get(billboards)
            if styled is None or styled.revision != revision:
                style = style_of(billboards, self.sheet.firsts[billboards.pictures])
                self._styled[billboards] = _Styled(revision, style.tobytes(), flags_for(billboards))
        styles = np.frombuffer(bytearray().join(each.style for each in self._styled.values()), STYLE.dtype)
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


def _slots_of(member: Member) -> NDArray[np.uint32]:
    return (member.first + np.flatnonzero(member.billboards.items.alive)).astype(np.uint32)
