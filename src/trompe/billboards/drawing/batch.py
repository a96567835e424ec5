"""Collections of billboards that are drawn as one: their pictures on one sheet, their items in one store."""

import math
from collections.abc import Mapping
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from trompe.billboards.drawing.records import GUST_PERIOD, STAGE, STYLE, flags_for, flipbook_clock, style_of
from trompe.billboards.drawing.store import Member, Store
from trompe.billboards.quads import sorted_far_to_near
from trompe.geometry.arrays import Bytes
from trompe.geometry.transforms import project
from trompe.gpu.buffers import upload_buffer
from trompe.gpu.device import max_texture_side
from trompe.gpu.recorder import Recorder, Resources
from trompe.gpu.shaders import flags_of
from trompe.gpu.textures import sampler
from trompe.models.image_atlas import pack
from trompe.render.image_cells import image_cells
from trompe.render.painter import FrameJob
from trompe.render.textures import upload_with_mips
from trompe.render.view import View

if TYPE_CHECKING:
    from trompe.billboards.billboards import Billboards

MAX_SHEET_SIDE = 8192


class Batch:
    """threshold: at which the pictures are cut out, or None if they are blended.

    After `upload`, `shown` are the members to draw, and `flags` and `resources` what pose.wgsl needs.
    """

    def __init__(self, collections: Mapping["Billboards", int], threshold: float | None) -> None:
        self.collections, self.threshold = collections, threshold
        self.store = Store(list(collections))
        distinct = list(dict.fromkeys(billboards.pictures for billboards in collections))
        self._first_pictures = dict(zip(distinct, accumulate(map(len, distinct), initial=0), strict=False))
        self.picture_count = sum(map(len, distinct))
        self._sheet = _upload_sheet([array for pictures in distinct for array in pictures.arrays], threshold)
        self._styled: dict[Billboards, tuple[int, bytes, frozenset[str]]] = {}

    def upload(self, job: FrameJob) -> None:
        store = self.store
        store.upload_changes(job.view.origin)
        self.shown = [member for member in store.members if _is_shown(member.billboards, job.view)]
        stage = STAGE.pack(anchor=store.anchor - job.view.origin, gust_phase=job.time / GUST_PERIOD % 1)
        self._arrays = {"styles": self._styles(job), "stage": stage, "camera": job.view.record()}
        self.flags = flags_of(SEVERAL=len(store.members) > 1).union(
            *(self._styled[member.billboards][2] for member in self.shown)
        )
        self.resources: Resources = {
            **self._sheet,
            **{name: job.recorder.put(array) for name, array in self._arrays.items()},
            "positions": store.positions.buffer,
            "looks": store.looks.buffer,
        }

    def snapshot(self) -> tuple[Resources, dict[str, NDArray[np.generic]]]:
        """`resources` for use after later uploads: those that last, and arrays for the rest."""
        store = self.store
        return self._sheet, {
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
            if self._styled.get(billboards, (None,))[0] != billboards.settings_revision:
                style = style_of(billboards, self._first_pictures[billboards.pictures])
                self._styled[billboards] = (
                    billboards.settings_revision,
                    style.tobytes(),
                    flags_for(billboards),
                )
        styles = np.frombuffer(bytearray().join(style for _, style, _ in self._styled.values()), STYLE.dtype)
        styles["pixels_per_unit"] *= job.pixel_ratio
        styles["shown"] = [_is_shown(billboards, job.view) for billboards in self.collections]
        styles["first_hit"] = [
            job.hit_ids.claim(np.array([object_id]), billboards.items.next_id)
            for billboards, object_id in self.collections.items()
        ]
        for index, billboards in enumerate(self.collections):
            if billboards.fps:
                styles["clock"][index] = flipbook_clock(billboards, job.time)
        return styles


def _is_shown(billboards: "Billboards", view: View) -> bool:
    return billboards.visible and len(billboards) > 0 and billboards.layers & view.layers != 0


def _slots_of(member: Member) -> NDArray[np.uint32]:
    return (member.first + np.flatnonzero(member.billboards.items.alive)).astype(np.uint32)


def _centred_on(threshold: float) -> Bytes:
    """A table that moves this alpha to one half.

    Filtering then puts a hard edge midway between its texels, so a thin line covers as much close up as its
    mips do from afar. Cut at 0.3, it would be 40% wider.
    """
    first = math.ceil(255 * threshold)
    return (
        np.append(np.linspace(0, 127, first), np.linspace(255, 128, 256 - first)[::-1])
        .round()
        .astype(np.uint8)
    )


def _upload_sheet(pictures: list[Bytes], threshold: float | None) -> Resources:
    packing, recorder = pack(pictures, min(MAX_SHEET_SIDE, max_texture_side())), Recorder()
    pixels = packing.sheet(pictures)
    if threshold is not None:
        pixels[..., 3] = _centred_on(threshold)[pixels[..., 3]]
    cutoff = None if threshold is None else 0.5
    sheet = upload_with_mips(recorder, pixels, srgb=True, has_alpha=True, cutoff=cutoff)
    recorder.submit()
    scale = upload_buffer(1 / np.array(packing.size, np.float32), "UNIFORM")
    return {
        "sheet": sheet,
        "sheet_sampler": sampler(),
        "sheet_scale": scale,
        "cells": upload_buffer(image_cells(packing)),
    }
