"""Keyframes, and the values between them, as glTF defines them."""

import math
from typing import Literal, NamedTuple

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize

Channel = Literal["translation", "rotation", "scale", "weights"]
Interpolation = Literal["STEP", "LINEAR", "CUBICSPLINE"]


class Track(NamedTuple):
    """One channel of one node over time.

    times: (k,) seconds, in order.
    values: (k, width). For a spline, (k, 3, width): the slope into each key, its value, and the slope out.
    """

    node: int
    channel: Channel
    times: Floats
    values: Floats
    interpolation: Interpolation = "LINEAR"

    def at(self, time: float) -> Floats:
        """(width,). Before the first key and after the last, their values hold."""
        times, is_spline = self.times, self.interpolation == "CUBICSPLINE"
        values = self.values[:, 1] if is_spline else self.values
        # Files hold float32, so a time such as 0.1 must be rounded alike to land on its key.
        key = int(times.searchsorted(times.dtype.type(time), "right")) - 1
        if not 0 <= key < len(times) - 1 or self.interpolation == "STEP":
            return np.asarray(values[max(key, 0)])
        span = float(times[key + 1] - times[key])
        share, (start, end) = (time - float(times[key])) / span, values[key : key + 2]
        if is_spline:
            slopes = (1 - share) * self.values[key, 2] - share * self.values[key + 1, 0]
            eased = start + (end - start) * share**2 * (3 - 2 * share)
            return np.asarray(eased + span * share * (1 - share) * slopes)
        if self.channel == "rotation":
            return _slerp(start, end, share)
        return np.asarray(start + (end - start) * share)


class Animation(NamedTuple):
    seconds: float
    tracks: tuple[Track, ...]


def _slerp(start: Floats, end: Floats, share: float) -> Floats:
    """At an even speed, the shorter way round. The result is not of unit length."""
    start, end = normalize([start, end])
    cosine = float(start @ end)
    angle = max(math.acos(min(abs(cosine), 1)), 1e-6)
    return np.asarray(
        start * math.sin((1 - share) * angle) + end * math.copysign(math.sin(share * angle), cosine)
    )
