"""Shading fine meshes once a sample, rather than once for each triangle that comes near one.

Rasterizers shade blocks of pixels, so triangles of a few pixels run their shader several times over. Where a
modifier makes that dear, they only write their surface, and one pass afterwards modifies and lights it.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Attachment, Pass
from trompe.render.targets import COLOR_FORMAT, HIT_FORMAT, attachment

if TYPE_CHECKING:
    from trompe.render.painter import FrameJob

# As kept_surface.wgsl packs them.
KEPT_FORMATS = ("rgba32uint", "rg32uint")
LATE_OUTPUTS = tuple(map(Output, (*KEPT_FORMATS, HIT_FORMAT)))
# A mesh is fine if the square round it has fewer samples than this to a triangle.
FINE_SAMPLES = 16
# The pass pays for itself if there is a fine triangle to this many of the picture's samples.
WORTHWHILE_SAMPLES = 32


def worth_shading_late(job: "FrameJob", triangles: Ints, heights: Floats) -> Bools:
    """Which of some modified meshes, given their sizes as shares of the picture's height."""
    samples = math.prod(job.canvas.size)
    is_fine: Bools = FINE_SAMPLES * triangles > ((heights * job.canvas.size[1]) ** 2).clip(max=samples)
    return is_fine & bool(WORTHWHILE_SAMPLES * triangles[is_fine].sum() > samples)


class LateShading:
    def __init__(self) -> None:
        self._size, self._kept = (0, 0), list[Attachment]()

    @contextmanager
    def drawing(self, job: "FrameJob") -> Iterator[Pass]:
        """A pass for meshes with the flag LATE. They are shaded when it ends."""
        canvas = job.canvas
        if self._size != canvas.size:
            self._size, self._kept = canvas.size, [attachment(canvas.size, format) for format in KEPT_FORMATS]
        main, rest = self._kept
        with job.recorder.render_pass([main.cleared(), rest, canvas.hits], canvas.depth) as drawing:
            yield drawing
        resources = {
            **job.resources,
            "kept_main": main.view,
            "kept_rest": rest.view,
            "hits": canvas.hits.view,
        }
        pipeline = Pipeline(
            "render/shade_late.wgsl", (Output(COLOR_FORMAT, "over"),), job.flags, depth="behind"
        )
        job.recorder.fill(pipeline, resources, [canvas.color], canvas.depth)
