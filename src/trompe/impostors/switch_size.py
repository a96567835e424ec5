"""The size on screen up to which an impostor passes for its mesh.

There are two limits. It blurs once a texel is larger than a pixel. It tears or ghosts once the gaps between
its views move edges by more than about 0.6 pixels. A mean error such as FLIP barely grows with size, so it
shows neither. Both limits are therefore computed from the bake, and nothing is drawn.
"""

import math

import numpy as np

from trompe.impostors.impostor import Impostor, sharp_size

# Degrees between views, and that spacing times the size at which the worst directions begin to tear. The
# wider the gap, the less of it parallax can bridge. Measured on trees, rocks, houses, cars and characters.
SPACINGS, TEARING_PRODUCTS = (12, 28, 53), (2200, 1550, 650)
MAX_EDGE_SHIFT = 0.6
# A ring's card ignores the eye's height. This many degrees are usual for a camera on roughly level ground.
RING_TILT = 6
# The share of a ring's spacing that shifts its edges. A depth map takes some of it back.
RING_GAP_WITH_DEPTH, RING_GAP = 0.19, 0.25


def estimate_switch_size(impostor: Impostor) -> float:
    """The diameter of its sphere, in pixels."""
    if impostor.layout == "ring":
        tearing = _ring_size(impostor)
    else:
        tearing = float(np.interp(impostor.grid.spacing, SPACINGS, TEARING_PRODUCTS)) / impostor.grid.spacing
    return float(max(round(min(sharp_size(impostor), tearing)), 1))


def _ring_size(impostor: Impostor) -> float:
    """An edge shifts by its distance from the card, times the angle by which the view is wrong."""
    gap = impostor.grid.spacing * (RING_GAP_WITH_DEPTH if "normal" in impostor.maps else RING_GAP)
    angle = math.radians(math.hypot(RING_TILT, gap))
    # What is far from the card in one view is far to the side in another, so no depth map is needed.
    left, right = impostor.frames[:, :, 0].astype(np.float64).T[..., None]
    columns = impostor.cells.split(impostor.maps["albedo"][..., 3]).sum(axis=1) * (right - left)
    x = left + (right - left) * (np.arange(columns.shape[1]) + 0.5) / columns.shape[1]
    distance = math.sqrt((columns * x**2).sum() / (columns.sum() or 1))
    return MAX_EDGE_SHIFT * 2 * impostor.radius / (distance * angle) if distance else math.inf
