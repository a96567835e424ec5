"""Blending crowds of small billboards in kernels, for adapters that have no rasterizer in hardware.

Such an adapter takes longer to set up two triangles than to fill 8 x 8 pixels. So instead:

1. Each billboard becomes a *stamp*: a map from pixels to a *die*, which is its picture filtered for its size
   and finely resampled, so that one load stands for the sampler's eight.
2. A stable counting sort lists the stamps, near to far, in each tile of 16 x 16 pixels that they touch.
3. A thread blends a tile's list on 4 x 4 of its pixels, and stops once they are opaque.
4. The result is laid over the picture, in the turn of those billboards.
"""

import wgpu

from trompe.billboards.billboards import MAX_BILLBOARDS
from trompe.billboards.drawing.batch import Batch
from trompe.billboards.drawing.sheet import Sheet
from trompe.gpu.adapters import is_software
from trompe.gpu.buffers import Scratch, create_buffer
from trompe.gpu.device import device
from trompe.gpu.pipelines import Kernel, Output, Pipeline
from trompe.gpu.recorder import Attachment, Pass, Recorder, Resources
from trompe.gpu.records import Record, share_constants
from trompe.render.blending import BLENDED_OUTPUTS
from trompe.render.painter import FrameJob
from trompe.render.targets import attachment

# In pixels. No stamp is wider than a tile, so none touches more than four.
TILE = 16
PATCHES_PER_TILE = 16
# A picture has a die for each quarter of a mip level from a tile's size down to one pixel.
DIE_SIDE, DIES_PER_LEVEL, DIES_PER_PICTURE = 64, 4.0, 21
DIE_FORMAT = "rgba8unorm"
MAX_PICTURES = 128
# The sort takes the stamps in this many blocks.
BLOCKS = 128
# Mesa ends a thread's loops after 65,535 turns in all, so a dispatch blends no more of a list than this.
ROUND = 24_576
MAX_CROWDED = 4 * MAX_BILLBOARDS // ROUND
# Stamping has a cost for each pixel of the picture, which fewer stamps than this do not repay.
STAMPS_PER_PIXEL, MIN_STAMPS = 0.01, 1000
# With more, the sort's counts or the result would be past what every adapter can bind.
MAX_PIXELS = 16_000_000

share_constants(
    "StampConstants",
    STAMP_TILE=TILE,
    DIE_SIDE=DIE_SIDE,
    DIES_PER_LEVEL=DIES_PER_LEVEL,
    DIES_PER_PICTURE=DIES_PER_PICTURE,
    BLOCKS=BLOCKS,
    ROUND=ROUND,
)
STAMP = Record(
    "Stamp",
    steps="vec4f",  # across the die for a pixel to the right, and for one down
    origin="vec2f",  # the pixel of the die's corner
    color="vec2u",  # premultiplied, in 16 bits each
    die="u32",  # its corner, in 16 bits a coordinate
    depth="f32",
    distance="f32",
    softness="f32",
)
STAMP_JOB = Record("StampJob", stop="u32", count="u32", block_length="u32", skipped="u32", tiles="vec2u")

# What makes a quad more than a flat, tinted copy of one picture.
_BEYOND_STAMPS = frozenset({"TURNING", "SWAYING", "CROSSFADE", "LIT"})
_CUT_DIES = Pipeline("billboards/drawing/cut_dies.wgsl", (Output(DIE_FORMAT),))
_LAY = Pipeline("billboards/drawing/lay_stamps.wgsl", BLENDED_OUTPUTS, depth="test")


def fewest_worth_stamping(job: FrameJob, batch: Batch) -> int | None:
    """How many small billboards must follow each other to be stamped, or None if these cannot be."""
    pixels = job.view.size[0] * job.view.size[1]
    is_fogged = job.scene.fog and any(member.billboards.fog for member in batch.shown)
    # Added light is clipped to white before what is in front dims it, which near to far cannot imitate.
    is_mixed = len({member.billboards.alpha for member in batch.shown}) > 1
    is_plain = not (is_fogged or is_mixed or batch.flags & _BEYOND_STAMPS)
    is_wanted = job.shortcuts and not job.quality.supersampled and is_software(device().adapter)
    if is_plain and is_wanted and pixels <= MAX_PIXELS and batch.sheet.picture_count <= MAX_PICTURES:
        return max(int(pixels * STAMPS_PER_PIXEL), MIN_STAMPS)
    return None


class Stamper:
    def __init__(self) -> None:
        self._stamps, self._boxes, self._counts, self._lists, self._entries = (Scratch() for _ in range(5))
        self._entries_used, self._crowded = create_buffer(4), create_buffer(4 * (1 + MAX_CROWDED))
        self._results: list[Scratch] = []
        self._results_used = 0
        self._dies: tuple[Sheet, wgpu.GPUTextureView] | None = None
        self._last_target: Attachment | None = None

    def begin_frame(self) -> None:
        self._results_used = 0

    def stamp(self, job: FrameJob, batch: Batch, own: Resources, start: int, stop: int) -> wgpu.GPUBuffer:
        """Blend a stretch of the "order" in `own`, and return what to `lay` over the picture."""
        recorder, count = job.recorder, stop - start
        across, down = (-(-side // TILE) for side in job.view.size)
        tiles = across * down
        result = self._next_result(job).of(8 * tiles * TILE * TILE)
        settings = STAMP_JOB.pack(
            stop=stop, count=count, block_length=-(-count // BLOCKS), tiles=(across, down)
        )
        resources = {
            **job.resources,
            **own,
            "job": recorder.put(settings),
            "dies": self._dies_of(batch.sheet),
            "stamps": self._stamps.of(count * STAMP.size),
            "boxes": self._boxes.of(count * 8),
            "counts": self._counts.of(4 * tiles * BLOCKS),
            "entries_used": self._entries_used,
            "crowded": self._crowded,
            "lists": self._lists.of(8 * tiles),
            "entries": self._entries.of(16 * count),
            "stamped": result,
            "depths": job.canvas.depth.view,
            "opaque_hits": job.canvas.hits.view,
        }
        recorder.encoder.clear_buffer(resources["counts"], 0, 4 * tiles * BLOCKS)
        recorder.encoder.clear_buffer(self._entries_used)
        recorder.encoder.clear_buffer(self._crowded)
        recorder.dispatch(Kernel("billboards/drawing/make_stamps.wgsl", flags=batch.flags), resources, count)
        for entry_point, threads in (("count", BLOCKS), ("allot", tiles), ("place", BLOCKS)):
            recorder.dispatch(Kernel("billboards/drawing/list_stamps.wgsl", entry_point), resources, threads)
        flags = frozenset() if job.canvas.is_blank else batch.flags & {"SOFT"} | {"CANVAS"}
        blend = Kernel("billboards/drawing/blend_stamps.wgsl", flags=flags)
        for skipped in range(0, count, ROUND):
            settings["skipped"] = skipped
            threads = PATCHES_PER_TILE * (4 * count // ROUND if skipped else tiles)
            recorder.dispatch(blend, {**resources, "job": recorder.put(settings)}, threads)
        return result

    def _next_result(self, job: FrameJob) -> Scratch:
        if self._results_used == 0 and self._last_target:
            # Mesa's OpenGL would overwrite the results before the last frame had been shaded from them.
            job.recorder.wait_for(self._last_target)
        self._last_target = job.canvas.color
        if self._results_used == len(self._results):
            self._results.append(Scratch())
        self._results_used += 1
        return self._results[self._results_used - 1]

    def _dies_of(self, sheet: Sheet) -> wgpu.GPUTextureView:
        if self._dies is None or self._dies[0] is not sheet:
            # In a submit of their own, so that they are there even if this frame fails.
            dies = attachment((DIES_PER_PICTURE * DIE_SIDE, sheet.picture_count * DIE_SIDE), DIE_FORMAT)
            recorder = Recorder()
            recorder.fill(_CUT_DIES, sheet.resources, [dies.cleared()])
            recorder.submit()
            self._dies = sheet, dies.view
        return self._dies[1]


def lay(stamped: wgpu.GPUBuffer, drawing: Pass, resources: Resources) -> None:
    drawing.use(_LAY, {**resources, "stamped": stamped}).draw(3)
