"""Where an impostor is judged from: directions all over its band, none of them near a baked view."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.impostors.grid import ViewGrid

Band = tuple[float, float]

# The elevations that a ring is meant for: those of a camera on roughly level ground.
RING_BAND = (-5.0, 10.0)
# Steps of this angle never repeat, and spread evenly however many are taken.
GOLDEN_ANGLE = 180 * (3 - math.sqrt(5))
FIRST_AZIMUTH = 11.0
# A viewpoint keeps this share of the grid's spacing from every baked view.
CLEARANCE = 0.25
# Ways to step aside from one, in degrees of azimuth and of elevation, the shortest first.
_STEPS = (0, 2, -2, 4, -4, 8, -8, 16, -16, 32, -32)
SIDESTEPS = np.array(sorted(itertools.product(_STEPS, _STEPS), key=lambda step: math.hypot(*step)))


class Viewpoint(NamedTuple):
    """In degrees. Azimuth runs from +Z towards +X."""

    azimuth: float
    elevation: float

    @property
    def direction(self) -> Floats:
        return _directions(np.array(self))


def band_of(grid: ViewGrid) -> Band:
    return RING_BAND if grid.layout == "ring" else (grid.low, grid.high)


def unbaked_viewpoints(grid: ViewGrid, count: int, band: Band) -> list[Viewpoint]:
    """A spiral up `band`, even by area. It depends on the grid only where it has to step aside."""
    low, high = np.sin(np.radians(band))
    elevations = np.degrees(np.arcsin(low + (high - low) * (np.arange(count) + 0.5) / count))
    azimuths = FIRST_AZIMUTH + GOLDEN_ANGLE * np.arange(count)
    return [_step_aside(grid, place, band) for place in np.column_stack([azimuths, elevations])]


def _step_aside(grid: ViewGrid, place: Floats, band: Band) -> Viewpoint:
    places = place + SIDESTEPS
    places = places[(places[:, 1] >= band[0]) & (places[:, 1] <= band[1]) | ~SIDESTEPS.any(axis=1)]
    # A ring chooses its sides by azimuth alone.
    looked_up = places * (1, grid.layout != "ring")
    nearest = (_directions(looked_up) @ grid.axes[:, 2].T).max(axis=1)
    clearances = np.degrees(np.arccos(nearest.clip(-1, 1)))
    azimuth, elevation = places[np.minimum(clearances, CLEARANCE * grid.spacing).argmax()].tolist()
    return Viewpoint(azimuth % 360, elevation)


def _directions(places: Floats) -> Floats:
    """(..., 2) azimuths and elevations as (..., 3) unit vectors."""
    azimuths, elevations = np.moveaxis(np.radians(places), -1, 0)
    girths = np.cos(elevations)
    return np.stack([np.sin(azimuths) * girths, np.sin(elevations), np.cos(azimuths) * girths], axis=-1)
