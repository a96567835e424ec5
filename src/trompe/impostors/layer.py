"""The layer that impostors with fractional coverage are gathered in.

A slice is blended far to near on a sheet of its own, where a depth buffer settles the places at which cards
pass through each other. The sheet then goes over or under the layer, pixel by pixel, as its distance says.
"""

from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Attachment, Resources
from trompe.gpu.shaders import flags_of
from trompe.render.painter import FrameJob
from trompe.render.targets import HIT_FORMAT, LAYER_FORMAT, Canvas, attachment


class Layer:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self._sheet = Canvas(size, LAYER_FORMAT)
        self._picks = attachment(size, LAYER_FORMAT)
        self._turns = [Canvas(size, LAYER_FORMAT), Canvas(size, LAYER_FORMAT)]

    def fresh_sheet(self) -> tuple[list[tuple[Attachment, Output]], Attachment]:
        """The outputs of sheet.wgsl, and a depth buffer."""
        self._sheet.clear((0, 0, 0, 0))
        outputs = [
            (self._sheet.color, Output(LAYER_FORMAT, "over")),
            (self._sheet.hits, Output(HIT_FORMAT)),
            (self._picks.cleared(), Output(LAYER_FORMAT, "choose")),
        ]
        return outputs, self._sheet.depth

    def merge_sheet(self, job: FrameJob, resources: Resources) -> None:
        """Add the sheet to the job's layer. `resources` hold the cards that it was drawn from."""
        merged = self._turns[job.layer is self._turns[0]]
        sheet = {
            "sheet_color": self._sheet.color.view,
            "sheet_hits": self._sheet.hits.view,
            "picks": self._picks.view,
        }
        outputs = Output(LAYER_FORMAT), Output(HIT_FORMAT)
        pipeline = Pipeline("impostors/merge.wgsl", outputs, flags_of(LAYER=job.layer))
        job.recorder.fill(
            pipeline, {**resources, **sheet, **job.layer_resources}, [merged.color, merged.hits]
        )
        job.layer = merged
