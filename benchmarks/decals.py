"""What decals add to a frame, beside three.js's merged meshes; editing them; and finding their receivers."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from time import perf_counter

import numpy as np

import trompe as tp
from benchmarks.browser import encode_model, open_page, start
from benchmarks.decal_scenes import DECAL_SIZE, EYE, knot, knot_spots
from benchmarks.forest_scene import SIZE
from benchmarks.tables import print_table
from trompe.decals.receivers import DecalQueries, find_receivers, receivers_among, touch
from trompe.models.images import encode_png
from trompe.scene.actor_table import ActorTable

WARMUP, FRAMES, ROUNDS = 3, 15, 41
MANY = 100_000
WALL_SIDE, DISC_SIZE = 300, (0.5, 0.5, 0.3)


def report_decals() -> None:
    print_table('Decals at "fast", in ms', ["Scene", "bare", "with decals", "added", "ratio"], _frame_rows())
    print_table("Editing the wall's 100,000, the next frame's update included", ["", "ms"], _edit_rows())
    print_table(
        "Finding receivers among 100,000 actors",
        ["Decals", "ms", "all by 15 axes, ms", "ratio", "all by boxes first, ms", "ratio"],
        _search_rows(),
    )


def disc() -> np.ndarray:
    radii = np.hypot(*np.indices((64, 64)) - 31.5)
    return np.dstack([np.full((64, 64, 3), 255), 255 * np.clip(32 - radii, 0, 1)]).astype(np.uint8)


def _frame_rows() -> Iterator[list[str]]:
    def row(name: str, bare: float, painted: float) -> list[str]:
        return [name, f"{bare:.1f}", f"{painted:.1f}", f"{painted - bare:.1f}", f"{painted / bare:.2f}"]

    model = knot(color="grey")
    spots = knot_spots(model)
    ours = _timers(model, tp.Decals(disc(), *spots, size=(DECAL_SIZE,) * 3), tp.Camera(EYE))
    job = {"positions": spots.positions.tolist(), "directions": spots.directions.tolist(), "size": DECAL_SIZE}
    with open_page({"/knot.glb": encode_model(model), "/disc.png": encode_png(disc())}) as page:
        peer = start(page, "decals.js", {**job, "picture": SIZE, "eye": EYE})
        theirs = [partial(peer.evaluate, "(time, shown) => time(shown)", shown) for shown in (False, True)]
        times = _in_turns([*theirs, *ours])
    yield row("Knot, 1,000, three.js", *times[:2])
    yield row("Knot, 1,000", *times[2:])
    yield row("Wall, 100,000", *_in_turns(_timers(*_wall())))
    yield row("Hills at eye level, 100,000", *_in_turns(_timers(*hills())))


def _wall() -> tuple[tp.Model, tp.Decals, tp.Camera]:
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * WALL_SIDE / 2
    model = tp.Model.from_arrays(corners, [0, 1, 2, 0, 2, 3], color="grey")
    return model, tp.Decals(disc(), _spread(), (0, 0, -1), size=DISC_SIZE), tp.Camera((0, 0, 150))


def hills() -> tuple[tp.Model, tp.Decals, tp.Camera]:
    x, z = np.meshgrid(*[np.linspace(-WALL_SIDE / 2, WALL_SIDE / 2, 129)] * 2)
    terrain = tp.Terrain(6 * np.sin(x / 23) * np.cos(z / 31) + 2 * np.sin((x + z) / 9), WALL_SIDE, detail=0)
    x, z, _ = _spread().T
    positions = np.column_stack([x, terrain.height_at(x, z), z])
    decals = tp.Decals(disc(), positions, -terrain.normal_at(x, z), size=DISC_SIZE)
    eye = float(terrain.height_at(0, 0)) + 1.7
    return terrain.model, decals, tp.Camera((0, eye, 0), (0, eye, -10))


def _spread() -> np.ndarray:
    return np.random.default_rng(0).uniform(-0.5, 0.5, (MANY, 3)) * (WALL_SIDE, WALL_SIDE, 0)


def _timers(model: tp.Model, decals: tp.Decals, camera: tp.Camera) -> list[Callable[[], float]]:
    """Each draws a frame and gives its time: bare, and with the decals."""

    def timer(*more: tp.Decals) -> Callable[[], float]:
        scene, renderer = tp.Scene(), tp.Renderer(SIZE, "fast")
        for drawable in (tp.Actor(model), *more):
            scene.add(drawable)
        return partial(_milliseconds, lambda: renderer.render(scene, camera).wait())

    return [timer(), timer(decals)]


def _in_turns(timers: list[Callable[[], float]]) -> list[float]:
    """Their medians. What is added is a small difference, so all must meet the same machine."""
    return np.median(
        [[timer() for timer in timers] for _ in range(WARMUP + ROUNDS)][WARMUP:], axis=0
    ).tolist()


def _edit_rows() -> Iterator[list[str]]:
    model, decals, camera = _wall()
    decals.clear()
    scene, renderer = tp.Scene(), tp.Renderer((16, 16), "fast")
    scene.add(tp.Actor(model))
    scene.add(decals)
    positions, rng = _spread(), np.random.default_rng(1)

    def then_draw(edit: Callable[[], object]) -> Callable[[], object]:
        return lambda: (edit(), renderer.render(scene, camera).wait())

    # The first decal compiles the shader.
    then_draw(lambda: decals.add((0, 0, 0)))()
    yield ["Add them all", f"{_milliseconds(then_draw(lambda: decals.add(positions))):.0f}"]
    ids = decals.ids
    edits: dict[str, Callable[[], object]] = {
        "Change nothing": lambda: None,
        "Add one": lambda: decals.add(rng.choice(positions)),
        "Move one": lambda: decals.update([rng.choice(ids)], positions=rng.choice(positions)),
    }
    for name, edit in edits.items():
        yield [name, f"{_median(then_draw(edit)):.1f}"]


def _search_rows() -> Iterator[list[str]]:
    """Both ways of testing them all are vectorised too."""
    rng, scene = np.random.default_rng(0), tp.Scene()
    crate = tp.Model.from_arrays([(-1, 0, -1), (1, 0, -1), (0, 2, 1)])
    for position, yaw in zip(
        rng.uniform(0, 1, (MANY, 3)) * (1500, 10, 1500), rng.uniform(0, 360, MANY), strict=True
    ):
        scene.add(tp.Actor(crate, position, rotation=yaw))
    table = scene.actors.refreshed()
    for count in (1, 100):
        decals = tp.Decals(disc(), rng.uniform(0, 1, (count, 3)) * (1500, 10, 1500), size=(8, 8, 8))
        yield [f"{count}", *_search_times(table, decals.queries(slice(None), scene))]


def _search_times(table: ActorTable, queries: DecalQueries) -> Iterator[str]:
    ours, everyone = _median(lambda: find_receivers(table, queries)), np.arange(MANY)
    yield f"{ours:.2f}"
    each = [np.full(MANY, decal) for decal in range(len(queries.masks))]
    by_axes = _milliseconds(lambda: [touch(table, queries.volumes, decal, everyone) for decal in each])
    by_boxes = _milliseconds(lambda: [receivers_among(table, queries, decal, everyone) for decal in each])
    for theirs in (by_axes, by_boxes):
        yield from (f"{theirs:.0f}", f"{theirs / ours:.0f}")


def _median(task: Callable[[], object]) -> float:
    return median([_milliseconds(task) for _ in range(WARMUP + FRAMES)][WARMUP:])


def _milliseconds(task: Callable[[], object]) -> float:
    started = perf_counter()
    task()
    return 1000 * (perf_counter() - started)
