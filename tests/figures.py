"""An animated model, and a small bake of it."""

from functools import cache

import numpy as np

import trompe as tp
from trompe.app.demos.crowd.people import KEYS, keyed, person, stride


@cache
def walker():
    """1.75 m tall. "Walk" loops in 1 s, and travels 1.25 m along +Z. "Fall" plays once, in 0.8 s."""
    tilt = np.radians(85 * KEYS**2)
    fall = keyed(0.8, (0, 0.93 * (np.cos(tilt) - 1), -0.93 * np.sin(tilt)), {"hips": (-85 * KEYS**2, 0, 0)})
    return person(animations={"Walk": stride(1.0, 1.25, 0), "Fall": fall})


@cache
def baked_walker():
    poses = {"Walk": 8, "Fall": 4}
    return tp.bake(walker(), animations=["Walk", "Fall"], poses=poses, views=13, resolution=(24, 32))
