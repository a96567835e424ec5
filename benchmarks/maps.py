"""From a large elevation model and inventory to the picture, beside rasterio reading the same file."""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import numpy as np
import rasterio
from rasterio.warp import transform

from benchmarks.tables import print_table
from benchmarks.terrain import LANDS, rough_land

SIDE, ROWS = 5000, 1_000_000
UTM, WEST, NORTH, CELL = "EPSG:32633", 495_000, 5_300_000, 2

READ = "import rasterio; rasterio.open('{}').read(1)"
TERRAIN = "import trompe; trompe.Terrain('{}')"
GROUND = '[sun]\nshadows = true\n[terrain]\nheights = "{}"\n'
TREES = '[[scatter]]\nmodel = { tree = "spruce" }\ntable = "trees.csv"\n'


def report_maps() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_maps(folder := Path(name))
        title = f"A GeoTIFF of {SIDE} x {SIDE} heights, from start to exit; pictures are 1280x720"
        print_table(title, ["", "s", "CPU s"], _rows(folder))


def write_maps(folder: Path) -> None:
    heights = 600 + rough_land(LANDS["hills"], SIDE)
    rows, columns = np.ogrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    clipped = np.where(np.hypot(rows, columns) < 1, heights, np.float32(-9999))
    clipped[::97, ::89] = -9999
    in_metres = rasterio.Affine(CELL, 0, WEST, 0, -CELL, NORTH)
    options = {"width": SIDE, "height": SIDE, "count": 1, "dtype": "float32", "nodata": -9999}
    options |= {"tiled": True, "compress": "deflate", "predictor": 3, "zlevel": 1}
    for name, values, placing, crs in (
        ("whole", heights, in_metres, UTM),
        ("clipped", clipped, in_metres, UTM),
        ("degrees", heights, rasterio.Affine(2.7e-5, 0, 14.93, 0, -1.8e-5, 47.85), "EPSG:4326"),
    ):
        with rasterio.open(folder / f"{name}.tif", "w", transform=placing, crs=crs, **options) as file:
            file.write(values, 1)

    random = np.random.default_rng(0)
    east, south = random.uniform(CELL, CELL * (SIDE - 1), (2, ROWS))
    places = transform(UTM, "EPSG:4326", WEST + east, NORTH - south)
    lines = map("{:.7f},{:.7f},{:.1f}\n".format, *places, random.uniform(10, 60, ROWS).tolist())
    (folder / "trees.csv").write_text("longitude,latitude,dbh_cm\n" + "".join(lines))


def _rows(folder: Path) -> Iterator[list[str]]:
    def run(*arguments: str) -> list[str]:
        variables = os.environ | {"TROMPE_CACHE": str(folder / "cache")}
        started, used = perf_counter(), _children_seconds()
        subprocess.run(
            [sys.executable, *arguments], cwd=folder, env=variables, check=True, capture_output=True
        )
        return [f"{perf_counter() - started:.2f}", f"{_children_seconds() - used:.2f}"]

    def render(scene: str) -> list[str]:
        (folder / "place.toml").write_text(scene)
        return run("-m", "trompe", "render", "place.toml")

    yield ["Peer: rasterio reads it", *run("-c", READ.format("whole.tif"))]
    yield ["`Terrain`", *run("-c", TERRAIN.format("whole.tif"))]
    yield ["`Terrain`, clipped to a circle and with gaps", *run("-c", TERRAIN.format("clipped.tif"))]
    yield ["`Terrain`, in degrees", *run("-c", TERRAIN.format("degrees.tif"))]
    forest = GROUND.format("whole.tif") + TREES
    render(forest)  # This bakes the tree, and fills the driver's cache of shaders.
    yield ["`trompe render`, the ground", *render(GROUND.format("whole.tif"))]
    yield [f"`trompe render`, with {ROWS:,} trees by longitude, latitude and DBH", *render(forest)]


def _children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
