"""Clipping decals on the knot beside three.js with three-mesh-bvh, and casting rays at it."""

from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import TypeVar

import numpy as np

import trompe as tp
from benchmarks.browser import encode_model, open_page, start
from benchmarks.decal_scenes import DECAL_SIZE, EYE, Spots, knot, knot_spots
from benchmarks.tables import print_table
from trompe.models.triangles import triangle_bvh

IMAGE = np.full((8, 8, 4), 255, np.uint8)
RUNS = 5
RAYS = 100_000

T = TypeVar("T")


def report_clipping() -> None:
    spots = knot_spots(knot())
    theirs, ours = _peer_runs(spots), [_own_run(spots) for _ in range(RUNS)]
    rows = []
    for name, runs in (("three.js with three-mesh-bvh", theirs), ("trompe", ours)):
        build, clip, triangles = map(median, zip(*runs, strict=True))
        rows.append([name, f"{build:.0f}", f"{clip:.0f}", f"{build + clip:.0f}", f"{triangles:,}"])
    header = ["ms", "Build the BVH", "Clip 1,000", "Both", "Triangles"]
    print_table("Clipping decals on the knot", header, rows)

    scene = tp.Scene()
    scene.add(tp.Actor(knot()))
    projector = tp.Decals.from_camera(IMAGE, tp.Camera(EYE, (0, 0, 0)))
    directions = np.random.default_rng(0).uniform(-15, 15, (RAYS, 3)) - EYE
    scene.raycast(EYE, directions[0])
    tasks: dict[str, Callable[[], object]] = {
        "Clip one projector over all of it, with occlusion": lambda: tp.clip_decals(projector, scene),
        f"Cast {RAYS:,} rays at it": lambda: scene.raycast(EYE, directions),
        "Cast one ray": lambda: scene.raycast(EYE, (0.2, 0.1, -1)),
    }
    print_table(
        "The knot without a GPU",
        ["", "ms"],
        ([name, f"{median(_timed(task)[0] for _ in range(3)):.1f}"] for name, task in tasks.items()),
    )


def _own_run(spots: Spots) -> tuple[float, float, int]:
    model = knot()
    build, _ = _timed(lambda: triangle_bvh(model.meshes[0]))
    clip, mesh = _timed(lambda: tp.clip_decals(tp.Decals(IMAGE, *spots, size=(DECAL_SIZE,) * 3), model))
    return build, clip, len(mesh.indices)


def _peer_runs(spots: Spots) -> list[tuple[float, float, int]]:
    job = {"positions": spots.positions.tolist(), "directions": spots.directions.tolist(), "size": DECAL_SIZE}
    with open_page({"/knot.glb": encode_model(knot())}) as page:
        peer = start(page, "clipping.js", job)
        runs = [peer.evaluate("clipAll => clipAll()") for _ in range(RUNS)]
    return [(run["build"], run["clip"], run["triangles"]) for run in runs]


def _timed(task: Callable[[], T]) -> tuple[float, T]:
    started = perf_counter()
    result = task()
    return 1000 * (perf_counter() - started), result
