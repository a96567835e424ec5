"""Blending many small billboards in compute kernels. Only software adapters run this.

A software adapter takes longer to set up two triangles than to fill 8 x 8 pixels. So instead:

1. setup.wgsl turns each billboard into a *sprite*: a map from pixels to texels of the *sprite cache*. The
   cache holds each picture filtered for every size and finely resampled, so one load replaces eight.
2. bin.wgsl lists the sprites that touch each tile of 16 x 16 pixels, from near to far, by a counting sort.
3. blend.wgsl blends a tile's list. Each thread takes a *patch* of 4 x 4 pixels, and stops when it is opaque.
4. composite.wgsl draws the result over the picture, at those billboards' place in the blending order.

`TiledBlender.speed_up` is the only way in. Without that call, the same billboards are drawn as triangles.
"""

from weakref import WeakKeyDictionary

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.billboards.billboards import Billboards
from trompe.billboards.drawing.atlas import Atlas
from trompe.billboards.drawing.batch import Batch
from trompe.geometry.arrays import Floats
from trompe.gpu.buffers import Scratch, create_buffer
from trompe.gpu.costs import costs
from trompe.gpu.pipelines import Kernel, Output, Pipeline
from trompe.gpu.recorder import Attachment, Pass, Recorder, Resources
from trompe.gpu.records import Record, share_constants
from trompe.render.blending import BLENDED_OUTPUTS, TransparentRun
from trompe.render.painter import FrameJob
from trompe.render.targets import attachment

# In pixels. No sprite is wider than a tile, so none touches more than four.
TILE = 16
PATCHES_PER_TILE = 16
# The cache has a copy of each picture for each quarter of a mip level, from a tile's size down to one pixel.
CACHE_SIDE, COPIES_PER_LEVEL, COPIES_PER_PICTURE = 64, 4.0, 21
CACHE_FORMAT = "rgba8unorm"
MAX_PICTURES = 128
# Sprites are sorted and blended a chunk at a time, and one thread sorts each of a chunk's blocks.
# That bounds a thread's work, however many sprites there are. Smaller chunks were slower.
CHUNK, BLOCKS = 1 << 20, 128
# Mesa ends a thread's loops after 65,535 iterations in all, so one dispatch blends this much of a list.
ROUND = 24_576
# Each tiled range of the blending order is a pass over the whole picture, with its own buffer.
MAX_RANGES = 4
# With more, the sort's counts or the result would be larger than some adapters can bind.
MAX_PIXELS = 16_000_000

share_constants(
    "TileConstants",
    TILE=TILE,
    CACHE_SIDE=CACHE_SIDE,
    COPIES_PER_LEVEL=COPIES_PER_LEVEL,
    COPIES_PER_PICTURE=COPIES_PER_PICTURE,
    BLOCKS=BLOCKS,
    ROUND=ROUND,
)
SPRITE = Record(
    "Sprite",
    steps="vec4f",  # in the cache's texels, for one pixel to the right and for one down
    origin="vec2f",  # the pixel of the picture's top left corner
    color="vec2u",  # premultiplied, in 16 bits each
    cache_corner="u32",  # in 16 bits a coordinate
    depth="f32",
    distance="f32",
    softness="f32",
)
TILE_JOB = Record(
    "TileJob",
    stop="u32",  # the chunk's end in the blending order
    count="u32",
    skipped="u32",  # the entries of each list that earlier rounds have blended
    resumes="u32",  # whether the result already holds nearer sprites
    tiles="vec2u",
)

# With these shader features, a billboard is more than a flat, tinted copy of one picture.
_UNSUPPORTED = frozenset({"OWN_AXES", "SWAYING", "WIND", "CROSSFADE", "LIT"})
_SHADERS = "billboards/drawing/tiled"
_FILL_CACHE = Pipeline(f"{_SHADERS}/cache.wgsl", (Output(CACHE_FORMAT),), frozenset({"FILL_CACHE"}))
_COMPOSITE = Pipeline(f"{_SHADERS}/composite.wgsl", BLENDED_OUTPUTS, depth="test")


class TiledBlender:
    def __init__(self) -> None:
        self._sprites, self._boxes, self._counts, self._lists, self._entries = (Scratch() for _ in range(5))
        self._entries_used, self._crowded = create_buffer(4), create_buffer(4 * (1 + 4 * CHUNK // ROUND))
        self._results = [Scratch() for _ in range(MAX_RANGES)]
        self._caches = WeakKeyDictionary[Atlas, wgpu.GPUTextureView]()
        self._sizes = WeakKeyDictionary[Batch, tuple[object, NDArray[np.float32]]]()
        self._last_target: Attachment | None = None

    def speed_up(
        self,
        triangles: TransparentRun,
        job: FrameJob,
        batch: Batch,
        order: NDArray[np.uint32],
        own: Resources,
    ) -> TransparentRun:
        """A run that draws the same, but tiles each long range that has only small billboards.

        order: the batch's slots from far to near. own: the resources that `triangles` draws with.
        """
        if not _can_tile(job, batch):
            return triangles
        width, height = job.view.size
        shortest = max(int(width * height * costs().tiled_sprites_per_pixel), costs().min_tiled_sprites)
        tiled: list[tuple[int, int, wgpu.GPUBuffer]] = []

        def prepare(start: int, stop: int) -> None:
            if stop - start < shortest:
                return
            view, sizes = job.view, self._sizes_of(batch)[order[start:stop]]
            distances = np.maximum(triangles.distances[start:stop], view.near) if view.perspective else 1
            pixels = np.maximum(sizes * view.focal_length / distances, -sizes * job.pixel_ratio)
            large = start + np.flatnonzero(pixels > TILE)
            starts, stops = np.append(start, large + 1), np.append(large, stop)
            ranges = np.column_stack([starts, stops])[stops - starts >= shortest]
            for first, end in ranges[: MAX_RANGES - len(tiled)].tolist():
                tiled.append((first, end, self._blend(job, batch, own, len(tiled), first, end)))

        def draw(start: int, stop: int, drawing: Pass, flags: frozenset[str], resources: Resources) -> None:
            for first, end, result in tiled:
                if start <= first < stop:
                    if start < first:
                        triangles.draw(start, first, drawing, flags, resources)
                    drawing.use(_COMPOSITE, {**resources, "result": result}).draw(3)
                    start = end
            if start < stop:
                triangles.draw(start, stop, drawing, flags, resources)

        return TransparentRun(triangles.distances, draw, prepare)

    def _blend(
        self, job: FrameJob, batch: Batch, own: Resources, index: int, start: int, stop: int
    ) -> wgpu.GPUBuffer:
        """Blend a range of the order into the result buffer that has this index, and return that."""
        recorder, most = job.recorder, min(stop - start, CHUNK)
        if index == 0 and self._last_target:
            # Mesa's OpenGL would overwrite the results while the last frame was still reading them.
            recorder.wait_for(self._last_target)
        self._last_target = job.opaque.color
        across, down = (-(-side // TILE) for side in job.view.size)
        tiles = across * down
        result = self._results[index].of(8 * tiles * TILE * TILE)
        resources = {
            **job.resources,
            **own,
            "sprite_cache": self._cache_of(batch.atlas),
            "sprites": self._sprites.of(most * SPRITE.size),
            "boxes": self._boxes.of(most * 8),
            "counts": self._counts.of(4 * tiles * BLOCKS),
            "entries_used": self._entries_used,
            "crowded": self._crowded,
            "lists": self._lists.of(8 * tiles),
            "entries": self._entries.of(16 * most),
            "result": result,
            "depths": job.opaque.depth.view,
            "opaque_hits": job.opaque.hits.view,
        }
        flags = frozenset() if job.opaque.is_blank else batch.flags & {"SOFT"} | {"OPAQUE_TARGET"}
        blend = Kernel(f"{_SHADERS}/blend.wgsl", flags=flags)
        for end in range(stop, start, -CHUNK):
            count = min(end - start, CHUNK)
            settings = TILE_JOB.pack(stop=end, count=count, resumes=end < stop, tiles=(across, down))
            resources["job"] = recorder.put(settings)
            recorder.encoder.clear_buffer(resources["counts"], 0, 4 * tiles * BLOCKS)
            recorder.encoder.clear_buffer(self._entries_used)
            recorder.encoder.clear_buffer(self._crowded)
            recorder.dispatch(Kernel(f"{_SHADERS}/setup.wgsl", flags=batch.flags), resources, count)
            for entry_point, threads in (("count", BLOCKS), ("allocate", tiles), ("place", BLOCKS)):
                recorder.dispatch(Kernel(f"{_SHADERS}/bin.wgsl", entry_point), resources, threads)
            for skipped in range(0, count, ROUND):
                settings["skipped"], settings["resumes"] = skipped, end < stop or skipped > 0
                threads = PATCHES_PER_TILE * (4 * count // ROUND if skipped else tiles)
                recorder.dispatch(blend, {**resources, "job": recorder.put(settings)}, threads)
        return result

    def _cache_of(self, atlas: Atlas) -> wgpu.GPUTextureView:
        if atlas not in self._caches:
            # In a submit of its own, so that the cache is filled even if this frame fails.
            size, recorder = (COPIES_PER_PICTURE * CACHE_SIDE, atlas.picture_count * CACHE_SIDE), Recorder()
            cache = attachment(size, CACHE_FORMAT)
            recorder.fill(_FILL_CACHE, atlas.resources, [cache.cleared()])
            recorder.submit()
            self._caches[atlas] = cache.view
        return self._caches[atlas]

    def _sizes_of(self, batch: Batch) -> NDArray[np.float32]:
        """For each slot, the most that its billboard covers across or down. Sizes in pixels are negative."""
        state = [
            (each, each.settings_revision, *map(each.billboards.items.column_revisions.get, ("size", "roll")))
            for each in batch.shown
        ]
        if batch not in self._sizes or self._sizes[batch][0] != state:
            sizes = np.zeros(batch.slots, np.float32)
            for member in batch.shown:
                sizes[member.first : member.first + member.used] = _largest_sides(member.billboards)
            self._sizes[batch] = state, sizes
        return self._sizes[batch][1]


def _largest_sides(billboards: Billboards) -> Floats:
    widths, heights = billboards.items["size"].T
    widths = np.where(widths < 0, heights * billboards.pictures.aspects.max().item(), widths)
    sides = np.where(billboards.items["roll"] == 0, np.maximum(widths, heights), np.hypot(widths, heights))
    return np.asarray(np.multiply(sides, billboards.max_scale * (-1 if billboards.units == "px" else 1)))


def _can_tile(job: FrameJob, batch: Batch) -> bool:
    if not job.shortcuts or job.quality.needs_resolve or not costs().tiles_sprites:
        return False
    is_fogged = job.scene.fog and any(member.billboards.fog for member in batch.shown)
    # Added light is clipped to white before nearer items dim it. Blending from near to far cannot do that.
    is_mixed = len({member.billboards.alpha for member in batch.shown}) > 1
    fits = job.view.size[0] * job.view.size[1] <= MAX_PIXELS and batch.atlas.picture_count <= MAX_PICTURES
    return fits and not (is_fogged or is_mixed or batch.flags & _UNSUPPORTED)
