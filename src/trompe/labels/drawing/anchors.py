"""Which labels' anchors are clear of everything opaque, in one frame."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
import wgpu

from trompe.geometry.arrays import Bools
from trompe.gpu.buffers import Span, create_buffer, read_buffer
from trompe.gpu.pipelines import Kernel
from trompe.gpu.recorder import Resources
from trompe.gpu.shaders import flags_of
from trompe.labels.labels import Labels
from trompe.render.painter import FrameJob
from trompe.render.targets import no_hits


class Anchors:
    """A word for each row of the collections that something may hide, each from its place in `firsts`.

    The buffer is the frame's own, since the frame's ids may be drawn after later frames.
    """

    def __init__(self, job: FrameJob, shown: Sequence[Labels]) -> None:
        self._job = job
        can_hide = bool(job.layer) or not job.canvas.is_blank
        tested = [labels for labels in shown if labels.depth_test and can_hide]
        *firsts, total = accumulate((labels.items.rows_used for labels in tested), initial=0)
        self.firsts = dict(zip(tested, firsts, strict=True))
        self._size = 4 * total

    @cached_property
    def buffer(self) -> wgpu.GPUBuffer:
        return create_buffer(self._size)

    @cached_property
    def _impostor_ids(self) -> Span:
        job = self._job
        scatters = {id for each, id in job.scene.others().items() if each.takes_decals}
        return job.recorder.put(np.array(job.hit_ids.span_of(scatters), np.uint32))

    def test(self, own: Resources, count: int, *, counted: bool) -> None:
        """The first `count` labels of the "order" in `own`. counted: whether the clear go in `Stats`."""
        job = self._job
        resources = {
            **job.resources,
            **job.layer_resources,
            **own,
            "count": job.recorder.put(np.array([count], np.uint32)),
            "opaque_hits": no_hits() if job.canvas.is_blank else job.canvas.hits.view,
            "clear_anchors": self.buffer,
            "impostor_ids": self._impostor_ids,
            "counters": job.counters.buffer,
        }
        flags = flags_of(SUPERSAMPLED=job.quality.supersampled, LAYER=job.layer, COUNTED=counted)
        job.recorder.dispatch(Kernel("labels/drawing/find_clear.wgsl", flags=flags), resources, count)

    def read(self) -> dict[Labels, Bools]:
        """By row. It waits for all that the frame has drawn so far."""
        self._job.recorder.submit(midway=True)
        are_clear = read_buffer(self.buffer, np.uint32) > 0
        return {labels: are_clear[first:] for labels, first in self.firsts.items()}
