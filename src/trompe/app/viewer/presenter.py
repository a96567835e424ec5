"""Putting frames and the panel on a canvas, without their leaving the GPU."""

from collections.abc import Callable, Sequence
from typing import Any

import wgpu

from trompe.app.viewer.stage import Picture
from trompe.gpu.device import device
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Attachment, Recorder, Resources
from trompe.gpu.records import Record
from trompe.models.color import linear_color

# Behind a scene with no background of its own. Both pale and dark models show against it.
BACKDROP = "#8b9099"
PRESENTATION = Record("Presentation", backdrop="vec3f", corner="vec2f")


class Presenter:
    def __init__(self, canvas: Any) -> None:
        self._context = canvas.get_wgpu_context()
        self.format: str = self._context.get_preferred_format(device().adapter)
        self._context.configure(device=device(), format=self.format)
        self._pipeline = Pipeline("app/viewer/present.wgsl", (Output(self.format),))
        self._backdrop = linear_color("the backdrop", BACKDROP)
        self._recorder = Recorder()

    def present(
        self, pictures: Sequence[Picture], draw_panel: Callable[[wgpu.GPURenderPassEncoder], None]
    ) -> None:
        recorder = self._recorder
        target = Attachment(self._context.get_current_texture().create_view()).cleared((*self._backdrop, 1))
        with recorder.render_pass([target]) as drawing:
            for picture in pictures:
                settings = PRESENTATION.pack(backdrop=self._backdrop, corner=picture.area[:2])
                resources: Resources = {
                    "presentation": recorder.put(settings),
                    "picture": picture.frame.texture,
                }
                drawing.encoder.set_scissor_rect(*picture.area)
                drawing.use(self._pipeline, resources).draw(3)
            draw_panel(drawing.encoder)
        recorder.submit()
