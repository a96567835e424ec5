"""Where labels fall in the picture, and which of them show.

The host needs this to cull, sort and declutter them. label.wgsl computes the same positions to draw them.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.transforms import project
from trompe.labels.labels import Labels
from trompe.labels.text.layout import ASCENT, DESCENT
from trompe.render.painter import FrameJob
from trompe.scene.quads import fade_limits
from trompe.scene.view import View

# The pixels by which snapping and smoothing may take ink out of its box.
CULL_MARGIN = 2
# Under this many pixels to the em, text is only a speck.
MIN_READABLE_EM = 4
# A label that shows less than this gives way to any that shows more, whatever their priorities.
FAINT = 0.1
# Decluttering probes this many boxes at once.
CHUNK = 256
# Where a box is probed, as shares of its width and height.
_PROBES = np.array([(x, y) for x in (0, 1 / 3, 2 / 3, 1) for y in (0, 1)]).T[..., None]


class Placement(NamedTuple):
    """The labels of one collection that may show.

    rows: of its items. ems: the pixels to an em.
    boxes: (4, n), the left, top, right and bottom pixel of the text with its outline.
    """

    rows: Ints
    distances: Floats
    ems: Floats
    boxes: Floats

    def only(self, which: Ints | Bools) -> "Placement":
        return Placement(self.rows[which], self.distances[which], self.ems[which], self.boxes[:, which])


def place(labels: Labels, view: View, pixel_ratio: float) -> Placement:
    items = labels.items
    x, y, back = project(view.axes, (items["positions"] - view.origin).T)
    distances = -back
    depths = np.maximum(distances, view.near) if view.perspective else 1
    x_per_metre, y_per_metre = (focal_length / depths for focal_length in view.focal_lengths)
    per_unit = y_per_metre if labels.units == "m" else pixel_ratio
    ems = items["size"] * per_unit

    left, bottom, right, top = ink_boxes(labels, slice(None))
    box_height = ASCENT + DESCENT + (items["lines"] - 1) * labels.line_spacing
    pivot_x, pivot_y = items["pivot"].T
    across = ((left + right) / 2 - pivot_x * items["width"]) * ems
    up = ((bottom + top) / 2 + (1 - pivot_y) * box_height - ASCENT) * ems
    width, height = (right - left) * ems, (top - bottom) * ems
    if items["roll"].any():
        roll = np.radians(items["roll"])
        cos, sin = np.cos(roll), np.sin(roll)
        across, up = across * cos - up * sin, across * sin + up * cos
        width, height = abs(width * cos) + abs(height * sin), abs(width * sin) + abs(height * cos)
    offset_x, offset_y = items["offset"].T * per_unit
    centres = np.array([x * x_per_metre + offset_x + across, -(y * y_per_metre + offset_y + up)])
    centres += view.principal_point[:, None]
    half_sizes = np.array([width, height]) / 2

    half_picture = np.array(view.size)[:, None] / 2
    shows = (np.abs(centres - half_picture) < half_picture + half_sizes + CULL_MARGIN).all(axis=0)
    shows &= items.alive & (items["letters"] > 0) & (ems > 0) & (items["opacity"] > 0)
    shows &= (distances >= view.near) & (distances <= view.far)
    if labels.fade_near or labels.fade_far:
        ranges = np.sqrt(x * x + y * y + back * back) if view.perspective else distances
        nearest, _, _, farthest = fade_limits(labels.fade_near, labels.fade_far)
        shows &= (ranges >= nearest) & (ranges <= farthest)
    boxes = np.concatenate([centres - half_sizes, centres + half_sizes])
    return Placement(np.arange(len(ems)), distances, ems, boxes).only(np.flatnonzero(shows))


def visibility(labels: Labels, placement: Placement, job: FrameJob) -> Floats:
    """From 0 to 1: how much each shows, for its opacity, fading, fog, size and the picture's edges."""
    view, fog, (left, top, right, bottom) = job.view, job.scene.fog, placement.boxes
    is_inside = (right > 0) & (bottom > 0) & (left < view.size[0]) & (top < view.size[1])
    shares = (
        labels.items["opacity"][placement.rows]
        * is_inside
        * np.minimum(placement.ems / MIN_READABLE_EM, 1) ** 2
    )
    if labels.fade_near or labels.fade_far:
        offsets = labels.items["positions"][placement.rows] - view.origin
        ranges = np.linalg.norm(offsets, axis=1) if view.perspective else placement.distances
        limits = fade_limits(labels.fade_near, labels.fade_far)
        shares *= np.interp(ranges, limits[:2], (0, 1)) * np.interp(ranges, limits[2:], (1, 0))
    if labels.fog and fog:
        clarity = np.interp(placement.distances, (fog.near, fog.far), (1, 0))
        shares *= clarity**2 * (3 - 2 * clarity)
    return np.asarray(shares)


def ink_boxes(labels: Labels, rows: Ints | slice) -> Floats:
    """(4, n) in ems: left, bottom, right and top with the outline, from the start of the first baseline."""
    items = labels.items
    left, down, right, up = items["ink"][rows].T + items["outline"][rows]
    lowest_line = (items["lines"][rows] - 1) * labels.line_spacing
    return np.array([-left, -down - lowest_line, items["width"][rows] + right, up])


def declutter_together(
    placements: Mapping[Labels, Placement], visibilities: Mapping[Labels, Floats], job: FrameJob
) -> dict[Labels, Placement]:
    """Declutter all collections as one. Faint labels lose; then priority, distance and age decide."""
    outwards = np.array([-0.5, -0.5, 0.5, 0.5])[:, None] * job.pixel_ratio
    boxes = np.hstack([each.boxes + outwards * labels.spacing for labels, each in placements.items()])
    priorities = np.hstack([labels.items["priority"][each.rows] for labels, each in placements.items()])
    distances = np.hstack([each.distances for each in placements.values()]).astype(np.float32)
    faintness = -np.minimum(np.hstack(list(visibilities.values())), FAINT)
    order = np.lexsort([distances, -priorities, faintness])
    stays = np.empty(len(order), bool)
    stays[order] = declutter(boxes[:, order], job.view.size)
    parts = np.split(stays, np.cumsum([len(each.rows) for each in placements.values()]))
    return {labels: each.only(part) for (labels, each), part in zip(placements.items(), parts, strict=False)}


def declutter(boxes: Floats, size: tuple[int, int]) -> Bools:
    """Which boxes stay. In order, each stays unless it shares a pixel of the picture with an earlier one.

    boxes: (4, n), left, top, right and bottom.

    A few probes in each box rule out most of them. Only the rest are tested in full.
    """
    limits = np.array([*size, *size])[:, None]
    pixels = np.concatenate([np.floor(boxes[:2]), np.ceil(boxes[2:])]).clip(0, limits).astype(np.int64)
    # Those outside the picture are in nobody's way.
    stays: Bools = (pixels[0] >= pixels[2]) | (pixels[1] >= pixels[3])
    taken = np.zeros(size[::-1], bool)
    inside = np.flatnonzero(~stays)
    for start in range(0, len(inside), CHUNK):
        chunk = inside[start : start + CHUNK]
        low, high = pixels[:2, None, chunk], pixels[2:, None, chunk]
        x, y = low + (_PROBES * (high - low - 1)).astype(np.int64)
        chunk = chunk[~taken[y, x].any(axis=0)]
        for index, (left, top, right, bottom) in zip(chunk, pixels[:, chunk].T.tolist(), strict=True):
            if not (area := taken[top:bottom, left:right]).any():
                area[:] = stays[index] = True
    return stays
