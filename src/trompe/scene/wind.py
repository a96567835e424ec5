"""The wind of a scene. render/shading/wind_maths.wgsl is what the GPU makes of it."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import number, rows, vector
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.scene.lights import set_fields

# Metres a second. No storm is faster.
FASTEST = 150.0
# Gusts come down from the faster air above, so they cross the land this many times as fast as the wind.
GUST_SPEEDUP = 2
# The pattern of gusts repeats over a *span* of this many gust sizes, and every swing after these seconds.
# So float32 can hold them at any place and any date.
GUSTS_IN_SPAN, CLOCK_SECONDS = 16, 256.0
# The pattern is four waves: their cycles in a span along the wind and across it, and their weights.
WAVES_ALONG, WAVES_ACROSS, WAVE_WEIGHTS = (
    (13.0, 17.0, 29.0, 47.0),
    (4.0, -7.0, 13.0, -22.0),
    (0.3, 0.35, 0.2, 0.15),
)
# A plant leans by at most MOST_LEAN of its height. One of a metre leans half as far at HALF_LEAN_SPEED.
MOST_LEAN, HALF_LEAN_SPEED = 0.6, 15.0
# The most times as far as usual that anything bends.
MAX_SWAY = 10.0
# At full gustiness a plant swings by these shares of its lean, along the wind and across it.
SWINGS = (0.33, 0.25)


@dataclass(frozen=True)
class Wind:
    """Wind that moves trees, grass, snow and rain together. To change it, give the scene a new one.

    velocity: the mean, in metres a second. Its Y moves only snow and rain.
    gustiness: from 0, a steady wind, to 1, where it runs from a calm to twice the mean.
    gust_size: about how many metres lie between one gust and the next.
    """

    velocity: ArrayLike = (4, 0, 0)
    _: KW_ONLY
    gustiness: float = 0.7
    gust_size: float = 30.0
    mean: Floats = field(init=False, repr=False, compare=False)
    # Over the ground: the speed, and the direction's X and Z.
    speed: float = field(init=False, repr=False, compare=False)
    direction: Floats = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        mean = vector("the wind's velocity", self.velocity)
        if (whole := math.hypot(*mean)) > FASTEST:
            raise TrompeError(f"the wind's velocity must be at most {FASTEST:g} m/s, not {whole:g}")
        speed = math.hypot(*mean[::2])
        set_fields(
            self,
            gustiness=number("gustiness", self.gustiness, 0, 1),
            gust_size=number("gust_size", self.gust_size, 1, 1e4),
            mean=mean,
            speed=speed,
            direction=mean[::2] / speed if speed else np.array([1.0, 0.0]),
        )

    def velocity_at(self, positions: ArrayLike, time: float = 0.0) -> Floats:
        """(n, 3) metres a second at (n, 3) positions, gusts included, for moving things of your own."""
        along, across = self.places(rows("positions", positions, 3)).T
        along = along - self.travel(number("time", time))
        phases = math.tau * (np.outer(along, WAVES_ALONG) + np.outer(across, WAVES_ACROSS))
        gusts = self.gustiness * np.sin(phases) @ WAVE_WEIGHTS
        return np.asarray(self.mean + np.outer(gusts, self.mean * (1, 0, 1)))

    def places(self, positions: Floats) -> Floats:
        """(..., 2): where (..., 3) positions lie in their span, along the wind and across it, from 0 to 1."""
        x, z = self.direction
        return np.asarray(positions[..., ::2] @ [[x, -z], [z, x]] / (GUSTS_IN_SPAN * self.gust_size) % 1)

    def travel(self, time: float) -> float:
        """How far the gusts have come through their span, from 0 to 1."""
        return GUST_SPEEDUP * self.speed * time / (GUSTS_IN_SPAN * self.gust_size) % 1

    @property
    def surge(self) -> float:
        """The most metres by which gusts carry a drifting thing ahead of where the mean wind would."""
        spans = np.divide(WAVE_WEIGHTS, WAVES_ALONG).sum() / math.tau / (GUST_SPEEDUP - 1)
        return float(spans * GUSTS_IN_SPAN * self.gust_size * self.gustiness) if self.speed else 0.0

    def most_lean(self, height: Floats | float, sway: Floats | float) -> Floats:
        """The most that `wind_lean` gives at any place and time."""
        push = sway * self.speed * (1 + self.gustiness)
        lean = MOST_LEAN * push / (push + HALF_LEAN_SPEED * np.maximum(height, 0.1) ** 0.75)
        return np.asarray(lean * math.hypot(1 + SWINGS[0] * self.gustiness, SWINGS[1] * self.gustiness))

    def pace(self, height: float, sway: float) -> float:
        """About how many metres a second the top of a plant moves as it swings."""
        swing = height * self.most_lean(height, sway) * SWINGS[0] * self.gustiness / (1 + self.gustiness) ** 2
        return float(swing * math.tau / math.sqrt(max(height, 0.1)))
