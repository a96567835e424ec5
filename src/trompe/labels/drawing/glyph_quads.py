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

# Above this many pixels to the em, a distance field's corners look round, so the curves are used.
MAGNIFIED_EM = 40.0
# The host gives the first quad of each block of this many labels. The kernel counts on from there.
BLOCK = 32
# How many glyphs on each side of one may overlap it. Marks count as glyphs.
NEIGHBOURS = 2
share_constants("GlyphConstants", MAGNIFIED_EM=MAGNIFIED_EM, BLOCK=BLOCK, NEIGHBOURS=NEIGHBOURS)

QUAD = Record(
    "GlyphQuad",
    corner="vec2f",  # the pixel where the cell's corner falls
    step="vec2f",  # the pixels that one texel to the right goes
    color="vec2u",  # premultiplied, in 16 bits each
    widening="vec2f",  # in texels: of the glyph, and of the fill that will cover it
    distance="f32",
    cell="u32",
    row="u32",
    overlaps="u32",  # for translucent labels: a bit for each neighbouring quad that overlaps this one
)
# As many as any adapter can bind.
MAX_QUADS = (1 << 27) // QUAD.size

GLYPH_SHADER = "labels/drawing/glyph.wgsl"


class GlyphQuads:
    """The quads of labels, in the order given. `starts` has each label's first quad, and then `count`."""

    def __init__(self, labels: Labels, placement: Placement) -> None:
        items = labels.items
        layers = 1 + (items["outline"][placement.rows] > 0)
        self.starts = np.concatenate([[0], np.cumsum(items["letters"][placement.rows] * layers)])
        self._label_count, self.count = len(placement.rows), int(self.starts[-1])
        self.flags = flags_of(
            MAGNIFIED=placement.ems.max() > 0.99 * MAGNIFIED_EM,
            TRANSLUCENT=labels.fade_near or labels.fade_far or items["opacity"][placement.rows].min() < 1,
        )
        if self.count > MAX_QUADS:
            raise TrompeError(
                f"the labels in view need {self.count:,} quads, past the limit of {MAX_QUADS:,}; "
                "thin them out with declutter=True or fade_far"
            )

    def lay_out(
        self, recorder: Recorder, flags: frozenset[str], resources: Resources, scratch: Scratch
    ) -> Resources:
        """Returns the resources to draw with."""
        resources = {
            **resources,
            "blocks": recorder.put(np.append(self._label_count, self.starts[::BLOCK]).astype(np.uint32)),
            "quads": Span(scratch.of(self.count * QUAD.size), 0, self.count * QUAD.size),
        }
        kernel = Kernel("labels/drawing/lay_out.wgsl", flags=flags | self.flags & {"TRANSLUCENT"})
        recorder.dispatch(kernel, resources, self._label_count)
        return resources
