"""The curve that a camera's setting follows through its keyframes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trompe.geometry.arrays import Floats


@dataclass(frozen=True, eq=False)
class Spline:
    """A cubic curve through keyframes, which keeps a steady speed and never overshoots a stop.

    times: (n,) seconds, rising. values: (n, k). smooth: False runs straight from each to the next.
    """

    times: Floats
    values: Floats
    smooth: bool = True

    def at(self, time: float) -> Floats:
        """(k,). It rests before the first keyframe and after the last."""
        if not self.times[0] < time < self.times[-1]:
            return np.array(self.values[0 if time <= self.times[0] else -1])
        leg = int(np.searchsorted(self.times, time, "right")) - 1
        span = self.times[leg + 1] - self.times[leg]
        t, step = (time - self.times[leg]) / span, self.values[leg + 1] - self.values[leg]
        value: Floats = self.values[leg] + t * step
        if self.smooth:
            leaving, arriving = self._velocities[leg : leg + 2] * span - step
            value += t * (1 - t) * ((1 - t) * leaving - t * arriving)
        return value

    @cached_property
    def _velocities(self) -> Floats:
        """At each keyframe, the mean of those of its two legs. A path that ends where it began is a loop."""
        legs = np.diff(self.values, axis=0) / np.diff(self.times)[:, None]
        is_loop = len(legs) > 1 and (self.values[0] == self.values[-1]).all()
        first, last = (legs[-1], legs[0]) if is_loop else (legs[0], legs[-1])
        before, after = np.vstack([first, legs]), np.vstack([legs, last])
        mean = (before + after) / 2
        # Within three times the slower leg's speed, a cubic never runs past its end (Fritsch and Carlson).
        limit = 3 * np.minimum(np.linalg.norm(before, axis=1), np.linalg.norm(after, axis=1))
        speeds = np.maximum(np.linalg.norm(mean, axis=1), 1e-300)
        return np.asarray(mean * (np.minimum(limit, speeds) / speeds)[:, None])
