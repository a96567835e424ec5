"""How long a bake takes, in Python and through the command line."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter

import trompe as tp
from benchmarks import yardstick
from benchmarks.forest_scene import forest
from benchmarks.forests import OAK
from benchmarks.ring_peer import RingPeer
from benchmarks.tables import print_table

RUNS = 3
# The octahedral peer bakes the oak in the time of this many of the ring peer's frames of a million trees.
PEER_BAKE_IN_FRAMES = 20


def report_baking(peer: RingPeer) -> None:
    budget = PEER_BAKE_IN_FRAMES * median(peer.frame_times(forest(10**6), "eye", frames=7, warmup=2)) / 1000
    path = yardstick.model_path(OAK)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "oak.impostor.glb"
        command = [sys.executable, "-m", "trompe", "bake", path, "-o", output]
        jobs = {
            "`tp.load_model` and `tp.bake`": lambda: tp.bake(tp.load_model(path)),
            "`trompe bake`, from start to exit": lambda: subprocess.run(
                command, check=True, capture_output=True
            ),
        }
        times = {name: _seconds(job) for name, job in jobs.items()}
        rows = [[name, f"{seconds:.2f}", f"{seconds / budget:.2f}"] for name, seconds in times.items()]
        print_table("Baking the oak", ["", "s", "ratio"], [["Octahedral peer", f"{budget:.2f}", 1], *rows])
        print(f"\nIts file is {output.stat().st_size / 1e6:.2f} MB.")


def _seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(RUNS):
        started = perf_counter()
        job()
        times.append(perf_counter() - started)
    return median(times)
