"""A campfire: flames that play a flipbook, streaking sparks and smoke. All are painted from noise."""

import numpy as np

from trompe.app.demos.field.land import rise
from trompe.app.demos.painting import fractal_noise, radii_of, with_alpha
from trompe.app.demos.timber import boulder, log
from trompe.billboards.billboards import Billboards
from trompe.geometry.arrays import Bytes, Floats
from trompe.models.model import Model
from trompe.models.painting import ramp, tileable_noise
from trompe.scene.actor import Actor
from trompe.scene.scene import Scene

FLAME_PICTURES = 16
_FLAME_COLORS = ("#000000", "#a01800", "#f06008", "#ffb030", "#fff0b0")

_PUFFS, _PUFF_SECONDS = 44, 13.0
_SPARKS, _SPARK_SECONDS = 50, 2.4
_SMOKE_COLORS = ("#77685e", "#b4b0b4", "#dcdce4", "#f0f0f4", "#f8f8fc")
_UP = np.array([0.0, 1, 0])


def smoke(rng: np.random.Generator) -> Bytes:
    billows, radii = fractal_noise(rng, 128, 3), radii_of(128)
    density = rise(1 - radii + 0.16 * billows, 0.05, 0.85) * rise(1 - radii, 0, 0.25)
    return with_alpha(ramp(("#b8b8c0", "#ffffff"), 0.6 + 0.25 * billows), density)


def flames(rng: np.random.Generator) -> list[Bytes]:
    """A flipbook that loops, since its noise rises by exactly one tile."""
    side = 128
    licks, bends = fractal_noise(rng, side, 4), tileable_noise(rng, side, (2, 3))
    up, across = np.linspace(1, 0, side)[:, None], np.linspace(-1, 1, side)
    pictures = []
    for shift in np.arange(FLAME_PICTURES) * side // FLAME_PICTURES:
        lick, bend = (np.roll(noise, -shift, axis=0) for noise in (licks, bends))
        heat = 1.05 - 1.15 * up - 2.6 * (across + 0.16 * up * bend) ** 2 + 0.24 * up**0.5 * lick
        heat *= rise(up, 0, 0.14) * rise(1 - up, 0, 0.15) * rise(1 - np.abs(across), 0.1, 0.5)
        pictures.append(with_alpha(ramp(_FLAME_COLORS, 0.25 + heat), rise(heat, 0, 0.3)))
    return pictures


def glow() -> Bytes:
    return with_alpha(np.full((64, 64, 3), 255.0), np.clip(1 - radii_of(64), 0, 1) ** 2.5)


class Campfire:
    """It stands at the origin. Each puff and spark lives the same life over and over."""

    def __init__(self, scene: Scene, wind: Floats, rng: np.random.Generator) -> None:
        self._wind = wind
        self._puff_drifts, self._spark_drifts = rng.normal(size=(_PUFFS, 3)), rng.normal(size=(_SPARKS, 3))
        scene.add(Actor(_hearth(rng)))
        scene.add(_flame_billboards(rng))
        scene.add(_halo())
        self._smoke = scene.add(
            Billboards(
                [smoke(rng) for _ in range(4)],
                np.zeros((_PUFFS, 3)),
                image_index=np.arange(_PUFFS) % 4,
                alpha="blend",
                softness=0.5,
                fade_near=(0.5, 3),
            )
        )
        self._sparks = scene.add(
            Billboards(
                glow(), np.zeros((_SPARKS, 3)), size=0.07, facing="velocity", stretch=0.09, alpha="add"
            )
        )

    def burn(self, time: float) -> None:
        age, drifts = _ages(time, _PUFFS, _PUFF_SECONDS), self._puff_drifts
        along = age[:, None]
        curl = np.sin(7 * along + (0, 1, 2) - 0.5 * time)
        plume = _UP * (0.9 + 7.5 * along**0.9) + self._wind * 8.5 * along**1.7
        self._smoke.update(
            positions=plume + along**0.8 * (0.45 * drifts + 0.35 * curl),
            size=0.7 + 3.9 * age,
            roll=360 * drifts[:, 0] + 110 * drifts[:, 1] * age,
            color=ramp(_SMOKE_COLORS, age**0.7) / 255,
            opacity=0.85 * rise(age, 0, 0.05) * (1 - age) ** 1.6,
        )

        age, drifts = _ages(time, _SPARKS, _SPARK_SECONDS), self._spark_drifts
        along = age[:, None]
        launch, push = 2.3 * _UP + 0.35 * drifts, 0.9 * self._wind + 0.3 * drifts[::-1]
        self._sparks.update(
            positions=0.4 * _UP + 0.08 * drifts + launch * along + push * along**2,
            velocity=(launch + 2 * push * along) / _SPARK_SECONDS,
            color=ramp(("#fff0b0", "#ffa030", "#ff4010"), age) / 255,
            opacity=1 - age**3,
        )


def _ages(time: float, count: int, lifetime: float) -> Floats:
    """From 0 to 1, evenly staggered."""
    return (time / lifetime + np.arange(count) / count) % 1


def _flame_billboards(rng: np.random.Generator) -> Billboards:
    count = 5
    angles = 2 * np.pi * np.arange(count) / count
    return Billboards(
        flames(rng),
        np.column_stack([0.17 * np.sin(angles), np.full(count, 0.05), 0.17 * np.cos(angles)]),
        size=np.outer(rng.uniform(1.2, 1.8, count), (0.62, 1)),
        pivot=(0.5, 0),
        born=rng.random(count),
        opacity=0.75,
        fps=FLAME_PICTURES * 1.2,
        crossfade=True,
        facing="upright",
        alpha="blend",
        softness=0.08,
    )


def _halo() -> Billboards:
    return Billboards(glow(), (0, 0.55, 0), size=3.4, color="#ff7420", opacity=0.4, alpha="add", softness=0.8)


def _hearth(rng: np.random.Generator) -> Model:
    def ring(count: int) -> Floats:
        angles = 2 * np.pi * (np.arange(count) + 0.3 * rng.random(count)) / count
        return np.column_stack([np.sin(angles), np.zeros(count), np.cos(angles)])

    stones = [boulder(0.72 * out + 0.07 * _UP, rng.uniform(0.13, 0.2, 3), rng) for out in ring(13)]
    logs = [log(0.5 * out, 0.55 * _UP + 0.04 * out, 0.055, tone=0.35) for out in ring(7)]
    seats = [log((-2.1, 0.2, -0.2), (-1.3, 0.2, -1.6), 0.21), log((1.2, 0.18, -1.7), (2.1, 0.18, -0.5), 0.19)]
    return Model.merged([*stones, *logs, *seats])
