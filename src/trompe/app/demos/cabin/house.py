"""A log cabin at the origin, with its footprints, lamplight and smoke. Its gable and porch face +Z."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from trompe.app.demos.painting import normal_map, radii_of, white
from trompe.app.demos.timber import grid_surface, log, plank, stone
from trompe.billboards.billboards import Billboards
from trompe.decals.decals import Decals
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize
from trompe.models.material import Material, Texture
from trompe.models.model import Model
from trompe.models.painting import opaque, ramp, tileable_noise
from trompe.models.terrain import Terrain

HALF_WIDTH, BACK, FRONT, PORCH = 2.7, -3.2, 1.6, 4.2
FLOOR = 0.42
CHIMNEY_TOP = (1.25, 5.55, -1.2)
# Each window's centre, and the level direction that it faces.
WINDOWS = (
    ((-1.65, 1.75, FRONT), (0, 0, 1)),
    ((1.65, 1.75, FRONT), (0, 0, 1)),
    ((HALF_WIDTH, 1.75, 0.1), (1, 0, 0)),
    ((-HALF_WIDTH, 1.75, -0.8), (-1, 0, 0)),
)
LANTERN = (0.62, 2.5, PORCH - 0.25)

_LOG_RADIUS, _COURSE, _COURSES = 0.15, 0.265, 9
_WALL_TOP = FLOOR + _COURSE * _COURSES
_PITCH = 0.68
_RIDGE = _WALL_TOP + _PITCH * HALF_WIDTH + 0.2
_EAVES = HALF_WIDTH + 0.85
_ROOF_ENDS = BACK - 0.6, PORCH + 0.55
_PAINTED = Material(name="paint", roughness=0.7)
_RED, _CREAM, _IRON = (0.55, 0.16, 0.12), (0.9, 0.85, 0.74), (0.12, 0.11, 0.11)
_UP = np.array([0.0, 1.0, 0.0])

_STEP, _STANCE = 0.48, 0.14
_PUFFS, _PUFF_SECONDS = 26, 9.0


def log_cabin(rng: np.random.Generator) -> Model:
    parts = [*_walls(rng), *_roof(rng), *_porch(rng), *_door(), *_chimney(rng), *_woodpile(rng), *_lantern()]
    parts += [part for centre, facing in WINDOWS for part in _window(np.array(centre), np.array(facing))]
    return Model.merged(parts, name="cabin")


def snow_on_roof() -> Model:
    """Lying snow only colours a surface, so its thickness on the roof is modelled."""
    steps = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 61))
    along, across = np.meshgrid(-steps, steps, indexing="ij")
    x, z = across * (_EAVES + 0.12), np.mean(_ROOF_ENDS) + along * (np.ptp(_ROOF_ENDS) / 2 + 0.12)
    rim = np.sqrt((1 - across**30) * (1 - along**70))
    thickness = rim * (0.34 + 0.03 * np.sin(1.7 * z + x) + 0.02 * np.sin(2.9 * x - 2.3 * z))
    y = _RIDGE + 0.07 - _PITCH * np.hypot(x, 0.22 * rim) + thickness
    return grid_surface(np.stack([x, y, z], axis=-1), Material(name="snow", base_color=(0.88, 0.88, 0.88, 1)))


def _walls(rng: np.random.Generator) -> Iterator[Model]:
    yield plank((0, 0, BACK - 0.1), (0, 0, FRONT), 2 * HALF_WIDTH + 0.2, 2 * FLOOR - 0.1, 0.7, stone())
    for y in np.arange(FLOOR + 0.05, _RIDGE - 0.45, _COURSE):
        half = min(HALF_WIDTH + rng.uniform(0.3, 0.45), (_RIDGE - 0.12 - y) / _PITCH)
        for z, shade in ((BACK, 1), (FRONT, 0.88)):
            yield log((-half, y, z), (half, y, z), _LOG_RADIUS, shade * rng.uniform(0.8, 1))
        for x in (-HALF_WIDTH, HALF_WIDTH) if y < _WALL_TOP - _COURSE else ():
            back, front = BACK - rng.uniform(0.3, 0.45), FRONT + rng.uniform(0.3, 0.45)
            yield log(
                (x, y + _COURSE / 2, back), (x, y + _COURSE / 2, front), _LOG_RADIUS, rng.uniform(0.8, 1)
            )


def _roof(rng: np.random.Generator) -> Iterator[Model]:
    back, front = _ROOF_ENDS
    boards, width = np.linspace(back + 0.15, front - 0.15, 31, retstep=True)
    for side in (-1, 1):
        eaves = side * _EAVES, _RIDGE - _PITCH * _EAVES
        for index, z in enumerate(boards):
            lap, color = 0.03 * (index % 2), rng.uniform(0.5, 0.68) * np.array([0.85, 0.95, 1.15])
            yield plank((0, _RIDGE + lap, z), (eaves[0], eaves[1] + lap, z), 1.15 * width, 0.05, color)
        for z in (back, front + 0.002 * side):
            yield plank((0, _RIDGE - 0.03, z), (eaves[0], eaves[1] - 0.03, z), 0.06, 0.22, 0.75)
    for x in np.linspace(-HALF_WIDTH, HALF_WIDTH, 5):
        y = _RIDGE - _PITCH * abs(x) - 0.21
        yield log((x, y, back + 0.1), (x, y, front - 0.1), 0.14, 0.85)
    yield plank((0, _RIDGE + 0.04, back), (0, _RIDGE + 0.04, front), 0.24, 0.08, 0.5)


def _porch(rng: np.random.Generator) -> Iterator[Model]:
    for x in np.linspace(-HALF_WIDTH, HALF_WIDTH, 25):
        yield plank(
            (x, FLOOR - 0.03, FRONT), (x, FLOOR - 0.03, PORCH + 0.15), 0.215, 0.06, rng.uniform(0.8, 1)
        )
    yield plank((0, 0, FRONT), (0, 0, PORCH + 0.05), 2 * HALF_WIDTH + 0.1, 2 * FLOOR - 0.14, 0.6, stone())
    for y, z in ((0.2, PORCH + 0.33), (0.06, PORCH + 0.66)):
        yield plank((-0.85, y, z), (0.85, y, z), 0.36, 0.15, 0.85)

    z, beam = PORCH - 0.05, _WALL_TOP - 0.02
    yield log((-HALF_WIDTH - 0.3, beam - 0.1, z), (HALF_WIDTH + 0.3, beam - 0.1, z), 0.13)
    yield log((0, beam, z), (0, _RIDGE - 0.3, z), 0.1)
    for side in (-1, 1):
        corner, gate = side * HALF_WIDTH, side * 0.95
        yield log((corner, FLOOR, z), (corner, beam, z), 0.13)
        yield log((gate, FLOOR, z), (gate, FLOOR + 1, z), 0.085)
        yield log((0, beam, z), (corner / 2, _RIDGE - _PITCH * HALF_WIDTH / 2 - 0.25, z), 0.08)
        yield log((corner, beam - 0.75, z), (corner - side * 0.65, beam - 0.12, z), 0.06)
        for y in (FLOOR + 0.42, FLOOR + 0.84):
            yield log((corner, y, z), (gate, y, z), 0.05)
            yield log((corner, y, z), (corner, y, FRONT), 0.05)
    yield plank((-2.3, FLOOR + 0.45, FRONT + 0.45), (-1.0, FLOOR + 0.45, FRONT + 0.45), 0.42, 0.06)
    for x in (-2.1, -1.2):
        yield log((x, FLOOR, FRONT + 0.45), (x, FLOOR + 0.43, FRONT + 0.45), 0.13)


def _door() -> Iterator[Model]:
    z, top = FRONT + _LOG_RADIUS, FLOOR + 1.95
    yield plank((0, FLOOR, z), (0, top + 0.1, z), 1.15, 0.05, _CREAM, _PAINTED)
    for x in np.linspace(-0.38, 0.38, 5):
        yield plank((x, FLOOR, z), (x, top, z), 0.18, 0.1, _RED, _PAINTED)
    for y, end in ((FLOOR + 0.35, 0.1), (top - 0.35, 0.1)):
        yield plank((-0.46, y, z), (end, y, z), 0.13, 0.06, _IRON, _PAINTED)
    yield plank((0.35, FLOOR + 0.9, z), (0.35, FLOOR + 1.1, z), 0.04, 0.18, _IRON, _PAINTED)


def _window(centre: Floats, facing: Floats) -> Iterator[Model]:
    """Lit from within, in a frame, between shutters."""
    right, centre = np.cross(_UP, facing), centre + facing * _LOG_RADIUS

    def board(x: float, y: float, width: float, height: float, out: float, color: ArrayLike) -> Model:
        middle = centre + right * x + _UP * y
        return plank(middle - facing * 0.1, middle + facing * out, width, height, color, _PAINTED)

    yield plank(centre - facing * 0.1, centre + facing * 0.02, 0.8, 0.9, 1, _lamplight())
    for share, width in ((-1, 0.08), (0, 0.035), (1, 0.08)):
        yield board(0.4 * share, 0, width, 0.9, 0.05, _CREAM)
        yield board(0, 0.45 * share, 0.88, width, 0.055 + 0.08 * (share < 0), _CREAM)
    for side in (-1, 1):
        yield board(0.62 * side, 0, 0.32, 0.94, 0.03, _RED)


def _lantern() -> Iterator[Model]:
    at = LANTERN - 0.25 * _UP
    yield plank(at - 0.12 * _UP, at + 0.12 * _UP, 0.15, 0.15, 1, _lamplight())
    for y, height, width in ((-0.15, 0.03, 0.18), (0.12, 0.04, 0.22), (0.16, 0.3, 0.02)):
        yield plank(at + y * _UP, at + (y + height) * _UP, width, width, _IRON, _PAINTED)


@cache
def _lamplight() -> Material:
    tones = 1 - radii_of(16) / 1.5
    glow = Texture(opaque(ramp(("#f08828", "#ffc058", "#fff0b8"), tones)))
    return Material(name="lamplight", base_color_texture=glow, unlit=True)


def _chimney(rng: np.random.Generator) -> Iterator[Model]:
    x, top, z = CHIMNEY_TOP
    for y in np.arange(top - 2.1, top - 0.1, 0.21):
        cut = rng.uniform(-0.15, 0.15)
        for start, end in ((-0.36, cut - 0.01), (cut + 0.01, 0.36)):
            width, tone = rng.uniform(0.68, 0.75), rng.uniform(0.7, 1)
            yield plank((x, y, z + start), (x, y, z + end), width, 0.195, tone, stone())
    yield plank((x, top - 2.1, z), (x, top - 0.1, z), 0.62, 0.62, 0.4, stone())
    yield plank((x, top - 0.11, z), (x, top, z), 0.88, 0.88, 0.8, stone())


def _woodpile(rng: np.random.Generator) -> Iterator[Model]:
    """Under the eaves."""
    for row in range(6):
        for z in np.arange(BACK + 0.4 + 0.1 * row, -0.7 - 0.1 * row, 0.2):
            y, end = 0.1 + 0.175 * row, HALF_WIDTH + rng.uniform(0.6, 0.72)
            yield log((HALF_WIDTH, y, z), (end, y, z), rng.uniform(0.08, 0.105), rng.uniform(0.8, 1))


def footprints(trail: Floats, ground: Terrain, *, in_mud: bool) -> Decals:
    """Of someone who walked along the (n, 2) points of `trail`."""
    rng = np.random.default_rng(2)
    walked = np.concatenate([[0], np.linalg.norm(np.diff(trail, axis=0), axis=1).cumsum()])
    stations = np.arange(0, walked[-1], _STEP)
    x, z = (np.interp(stations + rng.normal(0, 0.03, len(stations)), walked, axis) for axis in trail.T)
    ahead = normalize(np.gradient(np.column_stack([x, 0 * x, z]), axis=0))
    sides = (-1) ** np.arange(len(x))
    x, z = x - ahead[:, 2] * sides * _STANCE, z + ahead[:, 0] * sides * _STANCE

    depths = _boot_depths()
    palette = ("#705838", "#30241a", "#3c4044") if in_mud else ("#e8eefa", "#bcc8e2", "#a4b2d4")
    image = opaque(ramp(palette, depths))
    image[..., 3] = 255 * np.clip(5 * np.abs(depths), 0, 1)
    return Decals(
        image,
        np.column_stack([x, ground.height_at(x, z), z]),
        normal_map=normal_map(-9 * depths),
        size=(0.25, 0.48, 0.25),
        up=ahead,
        roll=-8 * sides + rng.normal(0, 4, len(x)),
        roughness=0.15 if in_mud else None,
    )


def mud(trail: Floats, ground: Terrain) -> Decals:
    """Where the grass is worn away along `trail`."""
    rng = np.random.default_rng(6)
    noise = tileable_noise(rng, 128, (9, 9)) + 0.7 * tileable_noise(rng, 128, (50, 50))
    image = opaque(ramp(("#6c5438", "#a08460"), 0.5 + 0.15 * noise))
    image[..., 3] = 255 * np.clip(2.2 - 3 * radii_of(128) + 0.25 * noise, 0, 1)
    x, z = trail[::3].T
    return Decals(
        image,
        np.column_stack([x, ground.height_at(x, z), z]),
        size=(2, 2, 0.3),
        roll=rng.uniform(0, 360, len(x)),
    )


def lamplight(ground: Terrain) -> Decals:
    """Pools of light under the windows and the lantern, and its glow on the wall."""
    radii = radii_of(64)
    image = opaque(np.broadcast_to(ramp(["#ffb040"], 0), (64, 64, 3)))
    image[..., 3] = 255 * np.clip(1 - radii**2, 0, 1) ** 3
    outside = [np.add(centre, np.multiply(facing, 1.9)) for centre, facing in WINDOWS if facing[0]]
    pools = [(x, float(ground.height_at(x, z)), z) for x, _, z in outside]
    decals = Decals(image, pools, size=(4.5, 4.5, 0.6), paint=0, emission=0.3)
    decals.add([(0, FLOOR / 2, LANTERN[2] + 0.2)], size=(7.5, 7.5, 1.2), emission=0.3)
    decals.add([(0, 2, FRONT + 0.1)], (0, 0, -1), size=(8, 5.5, 0.8), emission=0.12, fade_angles=(50, 110))
    return decals


def smoke(wind: Floats, color: str) -> tuple[Billboards, Callable[[float], None]]:
    """A plume from the chimney, and the function that puts it in its state for a time."""
    rng = np.random.default_rng(3)
    radii = radii_of(64)
    image = white((1 - radii).clip(0) * (0.9 + 0.25 * tileable_noise(rng, 64, (5, 5))))
    strays, rolls = rng.normal(0, 0.35, (_PUFFS, 3)), rng.uniform(0, 360, _PUFFS)
    puffs = Billboards(image, np.zeros((_PUFFS, 3)), alpha="blend", color=color, threshold=1)

    def animate(time: float) -> None:
        ages = (time / _PUFF_SECONDS + np.arange(_PUFFS) / _PUFFS) % 1
        rise = (
            np.outer(ages, (0, 4.5, 0)) + np.outer(ages**1.8, 3.2 * normalize(wind)) + ages[:, None] * strays
        )
        puffs.update(
            positions=rise + CHIMNEY_TOP,
            size=0.6 + 2.4 * ages,
            roll=rolls + 60 * ages,
            opacity=0.6 * np.minimum(12 * ages, 1) * (1 - ages) ** 2,
        )

    animate(0)
    return puffs, animate


def _boot_depths() -> Floats:
    """(96, 60), toe upward: 1 under the sole, and below 0 on the lip that it pushed up."""
    y, x = np.indices((96, 60)) / np.reshape((47.5, 29.5), (2, 1, 1)) - 1
    sole, heel = np.hypot(x / 0.56, (y + 0.22) / 0.52), np.hypot(x / 0.46, (y - 0.45) / 0.3)
    outside = np.minimum(sole, heel) + 0.04 * tileable_noise(np.random.default_rng(4), 96, (12, 9))[:, :60]
    tread = 0.93 + 0.07 * np.sin(38 * y)
    return np.asarray(
        np.clip((1.1 - outside) / 0.35, 0, 1) * tread - 0.15 * np.exp(-(((outside - 1.22) / 0.12) ** 2))
    )
