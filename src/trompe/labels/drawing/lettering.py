"""Labels drawn glyph by glyph.

A kernel lays out each label's quads in the order of drawing: its outlines first, so that none covers a
neighbouring letter, and then its fills.
"""

import numpy as np

from trompe.errors import TrompeError
from trompe.gpu.buffers import Scratch, Span
from trompe.gpu.pipelines import Kernel
from trompe.gpu.recorder import Recorder, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.shaders import flags_of
from trompe.labels.drawing.placement import Placement
from trompe.labels.labels import Labels

# From this many pixels to the em, a field's rounded corners would show, and the curves take over.
MAGNIFIED_EM = 40.0
# The host tells where the quads of every so many labels start, and the kernel counts on from there.
BLOCK = 32
share_constants("LetteringConstants", MAGNIFIED_EM=MAGNIFIED_EM, BLOCK=BLOCK)

QUAD = Record(
    "GlyphQuad",
    corner="vec2f",  # the pixel where the cell's corner falls
    step="vec2f",  # the pixels that one texel to the right goes
    color="vec2u",  # premultiplied, in 16 bits each
    widening="vec2f",  # in texels: of the glyph, and of the fill that will cover it
    distance="f32",
    cell="u32",
    row="u32",
)
# As many as any adapter can bind.
MAX_QUADS = (1 << 27) // QUAD.size

GLYPH_SHADER = "labels/drawing/glyph.wgsl"


class Lettering:
    """The quads of labels, in the order given. `starts` has each label's first, and then their number."""

    def __init__(self, labels: Labels, placement: Placement) -> None:
        items = labels.items
        layers = 1 + (items["outline"][placement.rows] > 0)
        self.starts = np.concatenate([[0], np.cumsum(items["letters"][placement.rows] * layers)])
        self._count, self.quads = len(placement.rows), int(self.starts[-1])
        self.flags = flags_of(
            MAGNIFIED=placement.ems.max() > 0.99 * MAGNIFIED_EM,
            TRANSLUCENT=labels.fade_near or labels.fade_far or items["opacity"][placement.rows].min() < 1,
        )
        if self.quads > MAX_QUADS:
            raise TrompeError(
                f"the labels in view need {self.quads:,} quads, past the limit of {MAX_QUADS:,}; "
                "thin them out with declutter=True or fade_far"
            )

    def lay_out(
        self, recorder: Recorder, flags: frozenset[str], resources: Resources, room: Scratch
    ) -> Resources:
        """Returns the resources to draw with."""
        resources = {
            **resources,
            "blocks": recorder.put(np.append(self._count, self.starts[::BLOCK]).astype(np.uint32)),
            "quads": Span(room.of(self.quads * QUAD.size), 0, self.quads * QUAD.size),
        }
        recorder.dispatch(Kernel("labels/drawing/lay_out.wgsl", flags=flags), resources, self._count)
        return resources
