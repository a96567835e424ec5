"""Drawing every collection of labels."""

from typing import TYPE_CHECKING

from trompe.render.painter import Painter

if TYPE_CHECKING:
    from trompe.billboards.labels import Labels

ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}


class LabelPainter(Painter["Labels"]):
    pass
