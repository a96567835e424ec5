"""The layer that impostors with fractional coverage are gathered in.

A slice is blended far to near on a sheet of its own, where a depth buffer settles the places at which cards
pass through each other. The sheet then goes over or under the layer, pixel by pixel, as its distance says.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from trompe.geometry.arrays import Area
from trompe.gpu.pipelines import Output, Pipeline
from trompe.render.painter import FrameJob
from trompe.render.targets import HIT_FORMAT, LAYER_FORMAT, Canvas

SHEET_OUTPUTS = (Output(LAYER_FORMAT, "over"), Output(HIT_FORMAT))
MERGE = Pipeline("impostors/drawing/merge.wgsl", (Output(LAYER_FORMAT), Output(HIT_FORMAT)))


class Layer:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self._layer, self._sheet, self._merged = (Canvas(size, LAYER_FORMAT) for _ in range(3))

    @contextmanager
    def sheet(self, job: FrameJob, area: Area) -> Iterator[Canvas]:
        """A clean canvas, whose `area` is added to the job's layer afterwards."""
        # The first sheet has nothing to be merged with.
        sheet = self._sheet if job.layer else self._layer
        sheet.clear((0, 0, 0, 0))
        yield sheet
        if job.layer:
            merged = self._merged
            resources = {
                "sheet_color": sheet.color.view,
                "sheet_hits": sheet.hits.view,
                **job.layer_resources,
            }
            job.recorder.fill(MERGE, resources, [merged.color, merged.hits], area=area)
            job.recorder.copy(merged.color, job.layer.color, area)
            job.recorder.copy(merged.hits, job.layer.hits, area)
        else:
            job.layer = sheet
