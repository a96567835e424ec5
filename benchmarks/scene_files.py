"""How long a large table takes to read, and `trompe render` with and without its bake cached."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

import trompe as tp
from benchmarks.tables import print_table
from trompe.app.scene_files.tables.table import read_table

ROWS = 1_000_000
COLUMNS = ("z", "height", "yaw", "species")
SCENE = '[[scatter]]\nmodel = "oak.glb"\ntable = "{}"\n'


def report_scene_files() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        text = _table(ROWS)
        print_table(f"Reading a table of {ROWS:,} rows and 6 columns", ["", "s"], _reads(folder, text))
        (folder / "small.csv").write_text(_table(1000))
        (folder / "large.csv").write_text(text)
        print_table("`trompe render` at 1280x720, from start to exit", ["", "s"], _renders(folder))


def _table(rows: int) -> str:
    """One tree to 40 square metres, in map coordinates."""
    random = np.random.default_rng(0)
    spots = random.uniform(0, (40 * rows) ** 0.5, (rows, 2)) + np.array([500_000, 4_100_000])
    values = np.column_stack([spots, random.uniform(8, 24, rows), random.uniform(0, 360, rows)]).tolist()
    lines = (f"{id},{x:.2f},{y:.2f},{h:.1f},{yaw:.0f},oak\n" for id, (x, y, h, yaw) in enumerate(values))
    return "id,x,y,height,yaw,species\n" + "".join(lines)


def _reads(folder: Path, text: str) -> Iterator[list[str]]:
    path = folder / "trees.csv"
    path.write_text(text)
    numbers_alone = partial(np.loadtxt, path, delimiter=",", skiprows=1, usecols=(1, 2, 3, 4))
    yield ["Peer: `numpy.loadtxt`, the four columns of numbers alone", _seconds(numbers_alone)]
    forms = {
        "Commas": text.encode(),
        "Semicolons and decimal commas": text.replace(",", ";").replace(".", ",").encode(),
        "Quoted text, as R writes it": text.replace("oak", '"oak"').encode(),
        "UTF-16 with tabs": text.replace(",", "\t").encode("utf-16"),
    }
    for form, data in forms.items():
        path.write_bytes(data)
        yield [form, _seconds(partial(read_table, path, COLUMNS))]


def _renders(folder: Path) -> Iterator[list[str]]:
    oak = tp.tree("oak")
    oak.save(folder / "oak.glb")
    command = [sys.executable, "-m", "trompe", "render", "stand.toml"]
    variables = os.environ | {"TROMPE_CACHE": str(folder / "cache")}
    render = partial(subprocess.run, command, cwd=folder, env=variables, check=True, capture_output=True)
    for case, table in (
        (f"1,000 trees, baking one of {oak.triangle_count:,} triangles", "small.csv"),
        ("1,000 trees, cached", "small.csv"),
        (f"{ROWS:,} trees, cached", "large.csv"),
    ):
        (folder / "stand.toml").write_text(SCENE.format(table))
        yield [case, _seconds(render)]


def _seconds(job: Callable[[], object]) -> str:
    started = perf_counter()
    job()
    return f"{perf_counter() - started:.2f}"
