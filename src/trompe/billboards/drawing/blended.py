"""One frame's blended billboards, in order from far to near."""

from functools import partial

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.billboards.drawing.batch import Batch
from trompe.billboards.drawing.records import FRAME_FLAGS, SHADER
from trompe.billboards.drawing.stamps import TILE, Stamper, fewest_worth_stamping, lay
from trompe.gpu.buffers import Scratch
from trompe.gpu.pipelines import Pipeline
from trompe.gpu.recorder import Pass, Resources
from trompe.render.blending import BLENDED_OUTPUTS, HIT_OUTPUTS, Draw
from trompe.render.painter import FrameJob
from trompe.render.quads import draw_quads

# Each stamped stretch is a pass over the whole picture, with a buffer to itself.
MAX_STAMPED = 4


class Blended:
    def __init__(self, job: FrameJob, batch: Batch, order_buffer: Scratch, stamper: Stamper) -> None:
        self._job, self._batch, self._stamper = job, batch, stamper
        self._flags = batch.flags | batch.weather_flags(job) | {"BLENDED"}
        self._order, self.distances = batch.far_to_near(job.view)
        self._resources = {**batch.resources, "order": order_buffer.holding(self._order)}
        # The start of each stamped stretch, with its stop and its result.
        self._stamped: dict[int, tuple[int, wgpu.GPUBuffer]] = {}

    def prepare(self, start: int, stop: int) -> None:
        """Stamp the long stretches that have nothing large among them."""
        fewest = fewest_worth_stamping(self._job, self._batch)
        if fewest is None or stop - start < fewest:
            return
        large = start + np.flatnonzero(self._spans(start, stop) > TILE)
        starts, stops = np.append(start, large + 1), np.append(large, stop)
        for first, end in np.column_stack([starts, stops])[stops - starts >= fewest].tolist():
            if len(self._stamped) < MAX_STAMPED:
                stamped = self._stamper.stamp(self._job, self._batch, self._resources, first, end)
                self._stamped[first] = end, stamped

    def draw(self, start: int, stop: int, drawing: Pass, flags: frozenset[str], resources: Resources) -> None:
        pipeline = Pipeline(SHADER, BLENDED_OUTPUTS, self._flags | flags & FRAME_FLAGS, "test")
        resources = {**resources, **self._resources}
        for first, (end, stamped) in self._stamped.items():
            if start <= first < stop:
                if start < first:
                    draw_quads(drawing.use(pipeline, resources), start, first)
                lay(stamped, drawing, resources)
                start = end
        if start < stop:
            draw_quads(drawing.use(pipeline, resources), start, stop)

    def late_hits(self) -> Draw:
        lasting, arrays = self._batch.snapshot()
        return partial(_draw_hits, self._batch.flags, lasting, {**arrays, "order": self._order})

    def _spans(self, start: int, stop: int) -> NDArray[np.float32]:
        """The most pixels that each may cover, across or down."""
        view = self._job.view
        spans = self._batch.store.spans[self._order[start:stop]]
        distances = np.maximum(self.distances[start:stop], view.near) if view.perspective else 1
        return np.asarray(np.maximum(spans * view.focal_length / distances, -spans * self._job.pixel_ratio))


def _draw_hits(
    own_flags: frozenset[str],
    lasting: Resources,
    arrays: dict[str, NDArray[np.generic]],
    drawing: Pass,
    flags: frozenset[str],
    resources: Resources,
) -> None:
    pipeline = Pipeline(SHADER, HIT_OUTPUTS, own_flags - {"LIT"} | flags | {"BLENDED"}, "write")
    uploaded = {name: drawing.recorder.put(array) for name, array in arrays.items()}
    draw_quads(drawing.use(pipeline, {**resources, **lasting, **uploaded}), 0, len(arrays["order"]))
