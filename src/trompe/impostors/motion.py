"""How far and how fast a scatter's instances sway or play, for culling and for the shadow maps."""

import math

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.impostors.impostor import Impostor
from trompe.impostors.instances import Instances
from trompe.scene.view import View
from trompe.scene.wind import Wind

# A shadow map is drawn again when what moves in it may have gone this many texels. If that would take longer
# than the second number of seconds, it stands still there. If less than the third, it follows every frame.
SHADOW_STEP_TEXELS, LONGEST_STEP, SHORTEST_STEP = 0.5, 1 / 8, 1 / 60


def most_bends(impostor: Impostor, instances: Instances, wind: Wind | None) -> Floats:
    """For each chunk, how many metres the wind may move any point of it."""
    heights = instances.chunks.radii * _slenderness(impostor)
    # The GPU's sways are rounded.
    leans = wind.most_lean(heights, 1.01 * instances.range_of("sway")[1] + 0.01) if wind else 0
    return np.asarray(heights * leans)


def pace_of(impostor: Impostor, instances: Instances, wind: Wind | None) -> float:
    """About how many metres a second their quickest parts move, as a power of two; or 0."""
    radius = float(instances.chunks.radii.max(initial=0))
    # A hand or a foot covers about the figure's height in a second.
    pace = 2 * radius * max(map(abs, instances.range_of("speed"))) if impostor.clips else 0
    if wind:
        pace += wind.pace(radius * _slenderness(impostor), instances.range_of("sway")[1])
    return pace and _power_of_two(pace)


def shadow_moment(impostor: Impostor, pace: float, view: View, time: float) -> float | None:
    """As `Drawable.moment_in`."""
    if not pace:
        return None
    step = _power_of_two(SHADOW_STEP_TEXELS / (view.focal_length * pace))
    # A clip that is played once leaves another shape behind, which shows however coarse the map is.
    if step > LONGEST_STEP and all(clip.loops for clip in impostor.clips):
        return None
    return time if step < SHORTEST_STEP else round(time / step) * step


def _slenderness(impostor: Impostor) -> float:
    """Its height over its radius."""
    return float(impostor.bounds[1, 1] - impostor.bounds[0, 1]) / impostor.radius


def _power_of_two(value: float) -> float:
    """The nearest."""
    return float(2.0 ** round(math.log2(value)))
